#!/bin/sh
# Builds git-handoff and runs its main job in scratch repositories: two clones, one handoff, the rendered page.
# With --installed it builds nothing, and uses the git-handoff that is on the PATH.
set -eu
if [ "${1:-}" != --installed ]; then
	cd "$(dirname "$0")/.."
	cargo build --release --locked
	PATH="$(cd "${CARGO_TARGET_DIR:-target}/release" && pwd):$PATH"
fi
scratch=$(mktemp -d) && trap 'cd / && rm -rf "$scratch" || true' EXIT && cd "$scratch"
export GIT_CONFIG_GLOBAL="$scratch/config" GIT_CONFIG_NOSYSTEM=1
git config --global user.name Demo && git config --global user.email demo@example.invalid

git init -q -b main project && git -C project commit -q --allow-empty -m 'Start the project'
git clone -q --bare project server.git && git clone -q server.git here && git clone -q server.git there
agent() { printf '\n%s, %s$ git handoff %s\n' "$1" "$2" "$3" && name=$1 clone=$2 && shift 2 && HANDOFF_AGENT=$name git -C "$clone" handoff "$@"; }

agent Freya here init --remote origin
agent Freya here add 'Retry webhooks' --alias retry --step 'Store failures' --step 'Resend them' --claim
agent Freya here step check retry 1
echo '// The queue, half written.' >here/retry.rs
agent Freya here send retry --to Enki --wip \
	--field 'task-summary=Resend each delivery that failed with a 5xx answer.' \
	--field 'current-context=retry.rs holds the queue.' \
	--field 'constraints=Never retry a 4xx answer.' \
	--field 'success-criteria=A delivery that fails twice arrives on the third try.'

agent Enki there init --remote origin
agent Enki there preflight
agent Enki there accept retry --checkout
echo '// The worker.' >>there/retry.rs
agent Enki there commit retry -m 'Resend failed deliveries' -- retry.rs
agent Enki there step check retry 2
agent Enki there 'done' retry --sync

agent Freya here render --sync
