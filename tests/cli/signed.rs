//! Signed approvals, against a server that lists the user's key, with real `ssh-keygen` and `gpg`.

use crate::gates::AtTheGate;
use crate::support::{LEDGER, Repo, has, is_installed, text};

/// A task at its gate. The user's clone signs with a listed key, and the agents' with another.
struct Signing {
    user: Repo,
    agent: Repo,
    server: Repo,
}

impl Signing {
    fn new() -> Option<Self> {
        if !is_installed("ssh-keygen") {
            return None;
        }
        let agent = AtTheGate::new().user;
        let [user, server] = ["b", "server"].map(|name| agent.at(name));
        user.sh("git fetch; git switch feature/t");
        for (clone, key) in [(&user, "user"), (&agent, "agent")] {
            clone.sh(&format!(
                "ssh-keygen -q -t ed25519 -N '' -f ~/{key}
                 git config gpg.format ssh; git config user.signingKey ~/{key}"
            ));
        }
        server.sh("echo \"t@example.invalid $(cat ~/user.pub)\" > approvers
             git config handoff.approvers approvers; git config --unset handoff.pushPolicy");
        Some(Self {
            user,
            agent,
            server,
        })
    }

    /// Whether the server takes the task's branch into main. If so, that is undone.
    #[track_caller]
    fn lands(&self) -> bool {
        self.agent.ok("sync");
        let main = self.server.git("rev-parse main");
        let push = self
            .agent
            .run("git", "push --no-verify origin HEAD:main", "");
        if push.code != 0 {
            has(&push.err, "--sign");
        }
        self.server
            .git(&format!("update-ref refs/heads/main {main}"));
        push.code == 0
    }

    #[track_caller]
    fn assert_only_the_users_key_opens_it(&self) {
        assert!(!self.lands());
        self.user.git("pull --ff-only");
        self.user.ok("approve t --sign");
        assert!(self.lands());
    }

    /// Approves, puts the signature of an earlier gate file in by hand, and then runs `script`.
    fn replay_approval(&self, approval: &str, script: &str) {
        self.agent.ok("approve t --no-sync");
        self.agent.write("../signed", &format!("{approval}\n"));
        self.agent.tamper(&format!(
            "gate=$(ls gates/*/*); sed -i.old '/^signature:/,$d' $gate; rm $gate.old
             sed -n '/^signature:/,$p' ~/signed >> $gate; {script}"
        ));
    }

    fn gate_file(&self) -> String {
        self.server.sh(&format!(
            "git show {LEDGER}:$(git ls-tree -r --name-only {LEDGER} gates)"
        ))
    }
}

#[test]
fn an_unsigned_approval_or_another_keys_lets_nothing_through() {
    let Some(gate) = Signing::new() else { return };
    gate.agent.ok("approve t");
    assert!(!gate.lands());
    gate.agent.ok("approve t --sign");
    gate.agent.by("dev").ok("flow advance t");
    gate.assert_only_the_users_key_opens_it();
    gate.agent.ok("approve t");
    assert!(gate.lands(), "an unsigned approval undoes no signed one");
}

#[test]
fn a_signature_is_for_one_commit() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("approve t --sign");
    gate.agent.commit("cache.rs", "// more\n", "Add more");
    gate.agent.git("push origin HEAD");
    assert!(!gate.lands());
    gate.agent.ok("approve t");
    gate.assert_only_the_users_key_opens_it();
}

#[test]
fn a_signature_does_not_outlive_a_denial() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("approve t --sign");
    let signed = gate.gate_file();
    gate.agent.ok("sync");
    gate.replay_approval(&signed, "true");
    assert!(gate.lands(), "the copy is a faithful one");

    gate.user.ok("approve t --deny --reason No");
    gate.agent.by("dev").ok("flow advance t");
    gate.replay_approval(&signed, "true");
    assert!(!gate.lands());
    gate.replay_approval(
        &signed,
        "sed -i.old 's/^  denials 0/  denials 1/' $gate; rm $gate.old",
    );
    assert!(!gate.lands());

    gate.replay_approval(
        &signed,
        "sed -i.old /^denials:/d $gate; sed -i.old s/denied/blocked/ tasks/*/*; rm */*/*.old",
    );
    let forced = gate.agent.run("git", &format!("push origin {LEDGER}"), "");
    has(&forced.err, "weakens the gate");
    gate.assert_only_the_users_key_opens_it();
}

#[test]
fn a_signature_is_for_one_task() {
    let Some(gate) = Signing::new() else { return };
    let t = text(&gate.user.task("t")["id"]);
    let agent = gate.agent.by("dev");
    agent.ok("add Harmless --alias u");
    agent.ok("flow start u --workflow gated --role dev=dev");
    agent.ok("flow advance u");
    agent.ok("flow advance u");
    gate.user.sh("git fetch; git branch feature/u HEAD");
    gate.user.ok("approve u --sign");
    gate.agent.ok("approve t");
    gate.agent.tamper(&format!(
        "sed -n '/^signature:/,$p' $(grep -l ^signature: gates/*/*) > ~/signed
         cat ~/signed >> gates/*/{t}.yaml"
    ));
    gate.assert_only_the_users_key_opens_it();
}

#[test]
fn nothing_unsigned_takes_a_branch_out_from_behind_its_gate() {
    let Some(gate) = Signing::new() else { return };
    gate.agent.git("branch decoy main");
    gate.agent
        .by("dev")
        .ok("update t --branch decoy --force --reason Mine");
    gate.agent.exits(3, "approve t");
    assert!(!gate.lands());

    let empty = Repo::new();
    empty.ok("add Other");
    let to_branch = format!(
        "push {} {LEDGER}:refs/heads/handoff-ledger",
        gate.server.path.display()
    );
    has(&empty.run("git", &to_branch, "").err, "weakens the gate");
}

#[test]
fn a_signature_is_for_one_branch() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("approve t --sign");
    gate.agent.git("branch decoy");
    gate.agent.by("dev").ok("update t --branch decoy --sync");
    gate.agent.exits(3, "approve t");
}

#[test]
fn the_count_of_denials_cannot_be_run_up_to_its_end() {
    let Some(gate) = Signing::new() else { return };
    gate.agent.tamper("echo denials: 4294967295 >> gates/*/*");
    let forced = gate.agent.run("git", &format!("push origin {LEDGER}"), "");
    has(&forced.err, "weakens the gate");
}

#[test]
fn the_user_signs_only_the_commit_that_their_branch_has_and_is_told_which() {
    let Some(gate) = Signing::new() else { return };
    gate.agent.commit("cache.rs", "// more\n", "Add more");
    gate.agent.git("push origin HEAD");
    gate.user.git("fetch");
    gate.user
        .refuses(4, "approve t --sign", "commits that yours lacks");
    gate.user.git("pull");
    has(&gate.user.text("approve t --sign"), "Add more");
    has(&gate.user.text("log t"), "with a signature");
}

#[test]
fn a_replacement_for_a_commit_hides_no_work_from_the_server() {
    let Some(gate) = Signing::new() else { return };
    gate.agent
        .sh("git update-ref refs/replace/$(git rev-parse main) \\
           $(git commit-tree -p HEAD -m Same main^{tree}); git push origin 'refs/replace/*'
         git update-ref -d refs/replace/$(git rev-parse main)");
    gate.assert_only_the_users_key_opens_it();
}

#[test]
fn a_clone_with_approvers_counts_only_their_approvals() {
    let Some(gate) = Signing::new() else { return };
    let listed = gate.user.env(
        "GIT_CONFIG_PARAMETERS",
        "'handoff.approvers=../server/approvers'",
    );
    has(&listed.text("flow next t --sync"), "--sign");
    assert!(listed.ok("approve t --sign --dry-run")["next"]["first"].is_null());
    gate.agent.ok("approve t");
    gate.server.git("config --unset handoff.approvers");
    for clone in [&gate.user, &gate.agent] {
        clone.git("config handoff.approvers ../server/approvers");
    }
    let dev = gate.agent.by("dev");
    gate.agent.refuses(4, "approve t", "only if it is signed");
    gate.agent
        .refuses(4, "approve t --sign", "not among the approvers");
    dev.refuses(4, "flow advance t", "no listed key has signed");
    has(&dev.text("flow next t"), "--sign");
    has(
        &gate.agent.run("git", "push origin HEAD:main", "").err,
        "no listed key",
    );
    assert_eq!(
        gate.user.ok("inbox --sync")["approvals"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    gate.user.ok("approve t --sign");
    gate.agent.git("push origin HEAD:main");
    dev.ok("flow advance t");
}

#[test]
fn a_list_that_cannot_be_read_lets_nothing_through_and_stops_no_sync() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("approve t --sign");
    gate.server.sh("mv approvers away");
    gate.agent.ok("add More --sync");
    has(
        &gate.agent.run("git", "push origin HEAD:main", "").err,
        "approvers",
    );
    has(
        &gate.server.exits(1, "doctor")["problems"],
        "lets nobody approve",
    );
    let key = gate.server.sh("cat ~/user.pub");
    let as_saved = format!("\u{feff}Approvers\r\n\r\n{key}\r\n");
    gate.server.write("approvers", &as_saved);
    assert!(gate.lands());
}

#[test]
fn nothing_is_written_without_a_key_and_nothing_is_signed_for_an_agent() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("sync");
    gate.user.git("config user.signingKey ~/missing");
    gate.user.refuses(1, "approve t --sign", "cannot sign");
    gate.user
        .by("dev")
        .refuses(4, "approve t --sign", "the user's to approve");
    gate.user.ok("approve t --sign --dry-run");
}

#[test]
fn a_signed_approval_survives_a_redaction_and_an_export() {
    let Some(gate) = Signing::new() else { return };
    gate.user.ok("approve t --sign");
    gate.user.ok("note t swordfish99 --sync");
    gate.server.git("config handoff.allowRedact true");
    let redact = "redact --file - --confirm redact";
    assert_eq!(gate.user.feed(redact, "swordfish99").code, 0);
    assert!(gate.lands());
    has(&gate.user.text("export"), "SSH SIGNATURE");
}

#[test]
fn a_gpg_key_is_listed_by_its_fingerprint() {
    let Some(gate) = Signing::new().filter(|_| is_installed("gpg")) else {
        return;
    };
    for (clone, name) in [(&gate.user, "user"), (&gate.agent, "agent")] {
        clone.sh(&format!(
            "gpg -q --batch --passphrase '' --quick-gen-key {name}@example.invalid ed25519
             git config gpg.format openpgp; git config user.signingKey {name}@example.invalid"
        ));
    }
    gate.server
        .sh("gpg --fingerprint user@example.invalid >> approvers");
    gate.agent.ok("approve t --sign");
    gate.assert_only_the_users_key_opens_it();
    gate.user.sh("gpgconf --kill all; mv ~/.gnupg ~/away");
    let push = gate.agent.run("git", "push origin HEAD:main", "");
    has(&push.err, "not in the keyring");
    gate.user.sh("gpgconf --kill all");
}
