use crate::support::{Repo, each, has, json, text};

fn verdict(repo: &Repo, task: &str) -> String {
    text(&repo.ok(&format!("audit {task}"))["tasks"][0]["verdict"])
}

#[test]
fn commits_say_more_than_boxes() {
    let repo = Repo::new();
    repo.ok("add Alpha --alias T-1 --step unchecked");
    assert_eq!(verdict(&repo, "T-1"), "unfinished");
    repo.git("switch -c work");
    repo.commit("a", "x", "Closes T-1");
    assert_eq!(verdict(&repo, "T-1"), "partial");
    repo.sh("git switch main; git merge work");
    assert_eq!(verdict(&repo, "T-1"), "complete");
    repo.git("revert --no-edit HEAD");
    assert_eq!(verdict(&repo, "T-1"), "unfinished");
    repo.commit("b", "x", "Prepare for T-1");
    assert_eq!(verdict(&repo, "T-1"), "partial");
    repo.ok("add 'Beta, which supersedes T-1'");
    assert_eq!(verdict(&repo, "T-1"), "superseded");
    repo.ok("audit T-1 --record --verdict complete");
    assert_eq!(
        (verdict(&repo, "T-1"), repo.task("T-1")["state"].take()),
        ("complete".into(), json!("pending"))
    );
}

#[test]
fn a_link_survives_a_squash_and_pruning() {
    let repo = Repo::new();
    repo.ok("add Alpha --alias one");
    repo.git("switch -c work");
    let commit = repo.commit("a.rs", "fn resend_failed() {}\n", "Work");
    repo.ok("link one HEAD");
    repo.sh(
        "git switch main; git merge --squash work; git commit -m 'Other words (#4)'; git \
             branch -D work",
    );
    repo.commit("a.rs", "rewritten since\n", "Later");
    repo.sh(&format!(
        "git reflog expire --expire=now --all; git gc --prune=now; ! git cat-file -e {commit}"
    ));
    assert_eq!(verdict(&repo, "one"), "complete");
}

#[test]
fn a_link_is_followed_into_a_squash_that_lists_it_and_has_none_of_its_lines() {
    let repo = Repo::new();
    repo.ok("add Alpha --alias one");
    repo.git("switch -c work");
    repo.commit(
        "a.rs",
        "fn resend_failed() {}\n",
        "Resend each failed delivery",
    );
    repo.ok("link one HEAD");
    repo.commit("a.rs", "fn retry_later() {}\n", "Rename it");
    repo.sh("git switch main; git merge --squash work
         git commit -m 'Retries (#4)' -m '* Resend each failed delivery'; git branch -D work");
    assert_eq!(verdict(&repo, "one"), "complete");
}

#[test]
fn work_backed_out_in_other_words_is_unfinished_and_moved_work_is_not() {
    let repo = Repo::new();
    for (task, then) in [
        ("gone", "git revert -n HEAD"),
        ("moved", "git mv moved.rs elsewhere.rs"),
    ] {
        repo.ok(&format!("add {task} --alias {task}"));
        repo.commit(&format!("{task}.rs"), "fn throttle() {}\n", "Work");
        repo.sh(&format!(
            "git handoff link {task} HEAD; {then}; git commit -m Tidy"
        ));
    }
    assert_eq!(
        [verdict(&repo, "gone"), verdict(&repo, "moved")],
        ["unfinished", "complete"]
    );
}

#[test]
fn likeness_only_raises_a_doubt_and_a_shallow_history_cannot_tell() {
    let [a, _, server] = Repo::team();
    a.ok("add 'Rotate signing keys monthly' --alias keys");
    a.ok("add 'Translate the manual' --alias manual");
    let commit = a.commit("keys.rs", "x", "Monthly rotation of the signing key");
    let audit = a.ok("audit keys")["tasks"][0].take();
    assert_eq!(
        (&audit["verdict"], &audit["candidates"][0]["commit"]),
        (&json!("unknown"), &json!(commit))
    );
    assert_eq!(verdict(&a, "manual"), "unfinished");
    a.git("push");
    let shallow = server.cloned("shallow", "--depth=1");
    has(&shallow.ok("audit manual --sync")["tasks"], "cannot tell");
}

#[test]
fn verify_runs_only_what_this_clone_trusts() {
    let [a, b, _] = Repo::team();
    a.ok("add Alpha --alias one --verify 'touch ../ran; test -f src/retry.rs' --sync");
    b.ok("audit --sync");
    b.refuses(4, "verify one", "touch ../ran");
    b.sh("test ! -e ../ran");
    assert_eq!(b.ok("verify one --trust")["passed"], true);
    assert_eq!(verdict(&b, "one"), "complete");
    b.sh("git rm src/retry.rs; git commit -m Remove");
    assert_eq!(verdict(&b, "one"), "unknown");
    assert_eq!(b.exits(1, "verify one")["passed"], false);
}

#[test]
fn commit_takes_only_the_named_paths() {
    let repo = Repo::new().by("ann");
    repo.ok("add One --alias one --claim");
    repo.ok("add Two --path src --claim --as bo");
    repo.sh("echo a > mine; echo b > staged; git add staged; echo c > src/retry.rs");
    repo.refuses(
        4,
        &format!("commit one -m ghp_{} -- mine", "a1".repeat(18)),
        "token",
    );
    assert_eq!(repo.git("rev-list --count HEAD"), "1");
    repo.refuses(3, "commit one -m Work -- .", "reserved by bo");
    assert_eq!(
        repo.ok("commit one -m Work -- mine")["task"]["commits"][0],
        repo.git("rev-parse HEAD")
    );
    assert_eq!(repo.git("status --porcelain"), "M src/retry.rs\nA  staged");
}

#[test]
fn a_recorded_audit_is_kept_with_its_task() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a");
    repo.ok("audit");
    assert_eq!(repo.task("one")["audits"], json!([]));
    repo.ok("audit --record");
    assert_eq!(each(&repo.task("one")["audits"], "verdict"), ["unfinished"]);
}

#[test]
fn commit_takes_its_message_from_a_flag_or_a_file() {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim");
    repo.sh("touch a b; echo 'From a file' > ../message");
    repo.ok("commit one --message 'From a flag' -- a");
    repo.ok("commit one --file ../message -- b");
    assert_eq!(repo.git("log -2 --format=%s"), "From a file\nFrom a flag");
}

#[test]
fn link_takes_a_url() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let task = repo.ok("link one https://example.invalid/pull/1")["task"].take();
    assert_eq!(task["urls"], json!(["https://example.invalid/pull/1"]));
}
