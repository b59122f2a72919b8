//! The user's gate, against a guarded server: however a task leaves its flow, its branch stays out.

use crate::support::{Repo, has, text};

pub const GATED: &str = "
name: gated
roles: [dev]
steps:
- { id: start, role: dev, work: Branch., chores: [make-branch], then: { complete: work } }
- { id: work, role: dev, work: Write., then: { complete: gate } }
- { id: gate, role: user, work: Rule., then: { approved: land, denied: work } }
- { id: land, role: dev, work: Land., then: { complete: completed } }
";

/// A clone whose task `t` waits at the gate, with its branch checked out and pushed.
pub struct AtTheGate {
    pub user: Repo,
    dev: Repo,
    /// The version from before the flow began.
    before: String,
}

impl AtTheGate {
    pub fn new() -> Self {
        let [user, _, _] = Repo::guarded_team();
        let dev = user.by("dev").env("HANDOFF_HARNESS", "claude");
        assert_eq!(user.feed("flow add -", GATED).code, 0);
        let before = text(&dev.ok("add Cache --alias t")["version"]);
        dev.ok("flow start t --workflow gated --role dev=dev");
        dev.ok("flow advance t");
        dev.git("switch feature/t");
        dev.commit("cache.rs", "// cache\n", "Cache tiles");
        dev.git("push origin HEAD");
        dev.ok("flow advance t --sync");
        Self { user, dev, before }
    }

    /// Whether the server, once it has the ledger, takes the task's branch into main.
    #[track_caller]
    fn lands(&self) -> bool {
        assert_eq!(self.user.ok("sync")["conflicts"].to_string(), "[]");
        let push = self
            .user
            .run("git", "push --no-verify origin HEAD:main", "");
        if push.code != 0 {
            has(&push.err, "git handoff approve");
        }
        push.code == 0
    }

    #[track_caller]
    fn assert_only_approval_opens_it(&self) {
        assert!(!self.lands());
        self.dev.refuses(4, "approve t", "the user's to approve");
        self.user.ok("approve t");
        assert!(self.lands());
    }
}

#[test]
fn the_users_approval_opens_the_gate() {
    AtTheGate::new().assert_only_approval_opens_it();
}

#[test]
fn deleting_or_rewinding_its_branch_on_the_server_does_not_disown_a_tasks_work() {
    for refspec in [":feature/t", "+main:feature/t"] {
        let gate = AtTheGate::new();
        gate.dev.git(&format!("push origin {refspec}"));
        assert!(!gate.lands(), "the ledger names the commit");

        gate.dev.git("commit -q --amend -m Reworded");
        gate.dev.git("push --force origin HEAD");
        gate.dev.git(&format!("push origin {refspec}"));
        gate.assert_only_approval_opens_it();
    }
}

#[test]
fn commits_that_a_branch_was_once_stacked_on_land_with_their_own_approval() {
    let AtTheGate { user, dev, .. } = AtTheGate::new();
    dev.ok("add Stacked --alias u");
    dev.ok("flow start u --workflow gated --role dev=dev");
    dev.ok("flow advance u");
    dev.git("switch -C feature/u feature/t");
    dev.commit("more.rs", "// more\n", "Add more");
    dev.sh("git push origin HEAD; git rebase -q --onto main feature/t; git push -f origin HEAD");
    user.ok("approve t");
    user.git("push origin feature/t:main");
}

#[test]
fn work_that_was_amended_before_its_approval_lands() {
    let gate = AtTheGate::new();
    gate.dev.write("more.rs", "// more\n");
    gate.dev
        .sh("git add more.rs; git commit -q --amend --no-edit; git push --force origin HEAD");
    gate.assert_only_approval_opens_it();
}

#[test]
fn a_redaction_of_its_branchs_name_leaves_a_gate_shut() {
    let gate = AtTheGate::new();
    gate.dev.git("commit -q --amend -m Reworded");
    gate.dev.git("push --force origin HEAD");
    gate.user
        .at("server")
        .git("config handoff.allowRedact true");
    let ran = gate
        .user
        .feed("redact --file - --confirm redact", "feature");
    has(&ran.err, "refs/heads/REDACTED/t");
    assert!(!gate.lands());
}

#[test]
fn a_task_that_is_deferred_reopened_and_completed_syncs_and_stays_unapproved() {
    let gate = AtTheGate::new();
    for command in ["defer t --force --reason Later", "reopen t", "done t"] {
        gate.dev.ok(&format!("{command} --no-sync"));
    }
    gate.assert_only_approval_opens_it();
}

#[test]
fn not_even_force_completes_a_task_at_the_gate() {
    let gate = AtTheGate::new();
    gate.dev.refuses(
        4,
        "done t --force --reason Hurry",
        "only the workflow moves it",
    );
    gate.dev.refuses(
        4,
        "done t --superseded --force --reason Moot",
        "only the workflow",
    );
    gate.assert_only_approval_opens_it();
}

#[test]
fn a_restore_to_before_the_flow_keeps_the_gate() {
    let gate = AtTheGate::new();
    gate.dev.ok(&format!("restore {} t", gate.before));
    gate.assert_only_approval_opens_it();
}

#[test]
fn a_purge_keeps_the_gate_and_the_user_can_still_approve() {
    let gate = AtTheGate::new();
    gate.dev.ok("purge --confirm purge");
    gate.assert_only_approval_opens_it();
}

#[test]
fn a_quote_does_not_pass_a_gate_without_relay() {
    let gate = AtTheGate::new();
    gate.user.refuses(
        4,
        "approve t --quote yes --session unknown-harness",
        "no agent relay",
    );
    assert!(!gate.lands());
}

#[test]
fn a_session_with_no_known_harness_is_not_the_user() {
    let gate = AtTheGate::new();
    gate.user.refuses(
        4,
        "approve t --session unknown-harness",
        "the user's to approve",
    );
}

#[test]
fn the_user_can_take_an_approval_back_after_the_flow_has_ended() {
    for way_out in ["defer t --force --reason Later", "purge --confirm purge"] {
        let gate = AtTheGate::new();
        gate.user.ok("approve t");
        gate.dev.ok(way_out);
        gate.user.ok("approve t --deny --reason Regret");
        gate.assert_only_approval_opens_it();
    }
}
