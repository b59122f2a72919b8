//! Drift is what happened to the sender's work, and never what the receiver did.

use crate::support::{BRIEF, Repo, Value, json, text};

/// Sends a brief that names `src/retry.rs`, and returns its id.
fn sends(ann: &Repo) -> String {
    ann.ok("add One --alias one --claim");
    text(&ann.ok(&format!("send one --to bo --wip {BRIEF}"))["handoff"]["id"])
}

fn drift(repo: &Repo, handoff: &str) -> Value {
    let drift = repo.ok(&format!("show {handoff}"))["drift"].take();
    json!([drift["commits"], drift["paths"]])
}

#[test]
fn the_receivers_own_branch_is_no_drift_whatever_its_name() {
    for (senders, receivers) in [("unpushed", "mine"), ("same", "same"), ("main", "main")] {
        let [a, b, _] = Repo::team();
        a.git(&format!("switch -qC {senders}"));
        b.git(&format!("switch -qC {receivers}"));
        b.commit("src/retry.rs", "// mine\n", "Mine");
        let handoff = sends(&a.by("ann"));
        b.ok("sync");
        assert_eq!(drift(&b.by("bo"), &handoff), json!([[], []]));
    }
}

#[test]
fn on_a_shared_branch_only_the_commits_of_others_count() {
    let [a, b, _] = Repo::team();
    let [ann, bo] = [a.by("ann"), b.by("bo")];
    let handoff = sends(&ann);
    bo.ok("accept one --checkout");
    bo.commit("src/retry.rs", "// mine\n", "Mine");
    let hers = ann.commit("other", "x", "Hers");
    ann.git("push -q");
    bo.sh("git pull -q --rebase; git push -q");
    assert_eq!(drift(&bo, &handoff), json!([[hers], []]));
}

#[test]
fn in_one_worktree_the_commits_are_the_senders_until_the_accept() {
    let repo = Repo::new();
    let [ann, bo] = [repo.by("ann"), repo.by("bo")];
    let handoff = sends(&ann);
    let hers = ann.commit("src/retry.rs", "// hers\n", "Hers");
    bo.ok("accept one");
    bo.commit("other", "x", "Mine");
    assert_eq!(drift(&bo, &handoff), json!([[hers], ["src/retry.rs"]]));
}

#[test]
fn from_another_worktree_the_senders_local_branch_counts() {
    let ann = Repo::new().by("ann");
    let bo = ann.worktree("bo").by("bo");
    let handoff = sends(&ann);
    let hers = ann.commit("other", "x", "Hers");
    bo.commit("src/retry.rs", "// mine\n", "Mine");
    assert_eq!(drift(&bo, &handoff), json!([[hers], []]));
}

#[test]
fn a_commit_that_the_sender_had_replaced_is_no_drift() {
    let [a, b, _] = Repo::team();
    a.git("switch -qc work");
    a.commit("src/retry.rs", "// old\n", "Old");
    a.sh("git push -q origin work; git commit -q --amend -m New");
    let handoff = sends(&a.by("ann"));
    b.sh("git fetch -q");
    assert_eq!(drift(&b.by("bo"), &handoff), json!([[], []]));
}

#[test]
fn a_commit_that_the_sender_had_only_fetched_is_drift() {
    let [a, b, server] = Repo::team();
    let other = server.cloned("other", "");
    let theirs = other.commit("src/retry.rs", "// theirs\n", "Theirs");
    other.git("push -q");
    a.git("fetch -q");
    let handoff = sends(&a.by("ann"));
    b.git("fetch -q");
    assert_eq!(
        drift(&b.by("bo"), &handoff),
        json!([[theirs], ["src/retry.rs"]])
    );
}
