use crate::support::{LEDGER, REQUEST, Repo, each, has, json, text};

#[test]
fn an_existing_hook_keeps_running_and_comes_back() {
    let server = Repo::new().cloned("server", "--bare");
    let a = server.cloned("a", "");
    let theirs = "#!/bin/sh\necho \"$1\" > ../seen; cat >> ../seen\n";
    a.write(".git/hooks/pre-push", theirs);
    a.ok("hook install");
    assert!(!each(&a.ok("hook install")["hooks"], "changed").contains(&"true".into()));
    let without = a.env("PATH", &std::env::var("PATH").unwrap());
    without.commit("new", "x", "Work");
    without.git("push");
    has(&a.read("../seen"), "origin\nrefs/heads/main ");
    a.ok("hook uninstall");
    assert_eq!(
        (
            a.read(".git/hooks/pre-push"),
            a.sh("ls .git/hooks | grep -vc sample")
        ),
        (theirs.into(), "1".into())
    );
    a.git("config core.hooksPath .husky/_");
    has(&a.text("hook install"), "add this line to .husky/pre-push");
    assert_eq!(a.sh("ls -A"), ".git\nnew\nsrc");
}

#[test]
#[cfg_attr(windows, ignore = "it needs core.symlinks")]
fn an_existing_hook_keeps_its_name_and_its_neighbours() {
    let repo = Repo::new();
    repo.write(
        ".git/hooks/commit-msg",
        "#!/bin/sh\nexec \"$0.d/check\" \"$(basename \"$0\")\"\n",
    );
    repo.write(
        ".git/hooks/commit-msg.d/check",
        "#!/bin/sh\necho \"$1\" > ../seen\n",
    );
    let before = repo.sh("ls .git .git/hooks");
    repo.ok("hook install");
    repo.git("commit --allow-empty -m Work");
    assert_eq!(repo.read("../seen"), "commit-msg\n");
    repo.ok("hook uninstall");
    assert_eq!(repo.sh("ls .git .git/hooks"), before);
}

#[test]
#[cfg_attr(windows, ignore = "it needs file modes")]
fn doctor_mends_hooks_that_git_cannot_run() {
    let repo = Repo::new();
    repo.sh("git handoff hook install; chmod -x .git/hooks/pre-push; rm .git/hooks/post-commit");
    assert_eq!(
        each(&repo.exits(1, "doctor")["problems"], "check"),
        ["hooks", "hooks"]
    );
    repo.sh(
        "git handoff doctor --fix; test -x .git/hooks/pre-push; test -x .git/hooks/post-commit",
    );
}

/// Commits `file` for the task `one` on a new branch `work`, then amends and rebases that.
pub fn assert_link_follows_amend_and_rebase(repo: &Repo, file: &str) {
    repo.git("switch -c work");
    repo.commit(file, "x", "Work");
    has(&repo.git("log -1"), "Handoff-Task: t-");
    repo.sh("git commit --amend -m Reworded; git switch main");
    repo.by("bo").commit("other", "x", "Unrelated");
    repo.git("rebase main work");
    assert_eq!(
        repo.task("one")["commits"],
        json!([repo.git("rev-parse HEAD")])
    );
}

#[test]
fn links_follow_amend_and_rebase_and_the_guard_holds() {
    let repo = Repo::new().by("ann");
    repo.ok("hook install --guard");
    repo.ok("add One --alias one --path src --claim");
    assert_link_follows_amend_and_rebase(&repo, "src/a");
    has(&repo.git("notes --ref=handoff show"), "One");
    has(
        &repo
            .by("bo")
            .run("sh", "-c 'echo y > src/a; git commit -am Intrude'", "")
            .err,
        "reserved by ann",
    );
}

#[test]
fn an_amend_keeps_its_task_and_a_first_commit_finishes_nothing() {
    let repo = Repo::new();
    repo.sh("git handoff hook install; git handoff add One --alias one --step a --claim");
    repo.commit("work", "x", "Work");
    assert_eq!(repo.ok("audit one")["tasks"][0]["verdict"], "partial");
    repo.sh(
        "git handoff release one; git handoff add Two --alias two --claim; git commit --amend -m \
         Reworded",
    );
    assert_eq!(
        (
            repo.task("one")["commits"].take(),
            repo.task("two")["commits"].take()
        ),
        (json!([repo.git("rev-parse HEAD")]), json!([]))
    );
}

#[test]
fn a_blocking_handoff_stops_its_branch_on_either_side() {
    let [a, b, server] = Repo::team();
    server.ok("hook install --server");
    for repo in [&a, &server] {
        repo.git("config handoff.pushPolicy true");
    }
    a.git("switch -c work");
    a.commit("new", "x", "Work");
    a.ok("add One --alias one --claim");
    a.ok(&format!("send one --to bo --urgency blocking {REQUEST}"));
    for flags in ["", "--no-verify"] {
        has(
            &a.run("git", &format!("push {flags} origin work"), "").err,
            "waits for bo",
        );
    }
    b.ok("reject one --reason no --as bo");
    a.git("push origin work");
}

#[test]
fn the_server_publishes_the_page_after_a_merge() {
    let [a, b, server] = Repo::team();
    server.ok("hook install --server --publish ../page.html");
    b.ok("add Two");
    a.ok("add One --alias one --claim --as ann");
    b.ok("sync");
    a.ok("sync");
    has(&a.read("../page.html"), "One");
    has(&a.read("../page.html"), "Two");
}

/// A clone of a server that checks each push. The ledger has two commits, and ann owns a task.
fn clone_of_a_checking_server() -> Repo {
    let server = Repo::new().cloned("server", "--bare");
    let clone = server.joined("a");
    server.ok("hook install --server");
    clone.ok("add Two");
    clone.ok("add One --alias one --claim --as ann");
    clone
}

#[track_caller]
fn assert_push_refused(clone: &Repo, refspec: &str, words: &str) {
    let ran = clone.run("git", &format!("push -f origin {refspec}"), "");
    assert_ne!(ran.code, 0, "{}", ran.err);
    has(&ran.err, words);
}

#[track_caller]
fn assert_forgery_refused(script: &str, words: &str) {
    let clone = clone_of_a_checking_server();
    clone.tamper(script);
    assert_push_refused(&clone, LEDGER, words);
}

#[test]
fn the_server_refuses_to_delete_the_ledger() {
    assert_push_refused(
        &clone_of_a_checking_server(),
        &format!(":{LEDGER}"),
        "cannot be deleted",
    );
}

#[test]
fn the_server_refuses_to_rewind_the_ledger() {
    assert_push_refused(
        &clone_of_a_checking_server(),
        &format!("{LEDGER}~:{LEDGER}"),
        "first-parent",
    );
}

#[test]
fn the_server_refuses_a_ledger_whose_records_vanish() {
    assert_forgery_refused("rm -r tasks", "vanish");
}

#[test]
fn the_server_refuses_a_ledger_with_no_format() {
    assert_forgery_refused("rm format", "format");
}

#[test]
fn the_server_refuses_a_file_over_the_limit() {
    assert_forgery_refused("head -c 5000000 /dev/zero > big", "limit");
}

#[test]
fn the_server_refuses_a_change_of_owner_with_no_event() {
    assert_forgery_refused(
        "for f in tasks/*/*; do sed 's/by: ann <a-.*>/by: eve <a-0000000000>/' $f > x; mv x $f; \
         done",
        "change owner",
    );
}

#[test]
fn the_server_takes_a_purge_and_an_ordinary_branch() {
    let clone = clone_of_a_checking_server();
    assert_eq!(clone.ok("purge --confirm purge --sync")["confirmed"], true);
    clone.git("push origin main:other");
}

#[test]
fn a_dry_run_of_install_or_uninstall_changes_no_hook() {
    let repo = Repo::new();
    has(&repo.ok("hook install --dry-run")["hooks"], "pre-push");
    repo.sh("test ! -e .git/hooks/pre-push");
    repo.ok("hook install");
    has(&repo.ok("hook uninstall --dry-run")["removed"], "pre-push");
    repo.sh("test -x .git/hooks/pre-push");
}

#[test]
fn pre_commit_is_another_name_for_guard() {
    Repo::new().sh("git handoff hook install --pre-commit; test -x .git/hooks/pre-commit");
}

#[test]
fn the_hooks_find_the_binary_when_the_path_lacks_it() {
    let [a, _, server] = Repo::team();
    a.sh("git handoff hook install; git handoff add One --claim; git handoff add Two");
    let desktop = a.env("PATH", &std::env::var("PATH").unwrap());
    desktop.commit("new", "x", "Work");
    desktop.git("push -q");
    has(&a.git("log -1"), "Handoff-Task: t-");
    assert_eq!(server.tip(), a.tip());

    a.git("config handoff.binary /gone/git-handoff");
    has(&a.exits(1, "doctor")["problems"], "/gone/git-handoff");
    a.ok("doctor --fix");
    a.assert_sound();
}

#[test]
fn doctor_finds_hooks_that_git_does_not_look_at() {
    let repo = Repo::new();
    repo.ok("hook install");
    for (folder, words) in [
        ("''", "git runs no hook"),
        ("/dev/null", "git runs no hook"),
        ("elsewhere", "the commit-msg hook does not run"),
        ("tools/hooks", "add this line to tools/hooks/pre-push"),
    ] {
        repo.git(&format!("config core.hooksPath {folder}"));
        has(&repo.exits(1, "doctor --fix")["problems"], words);
    }
    repo.git("config core.hooksPath .git/hooks");
    repo.assert_sound();
}

#[test]
fn doctor_finds_a_line_that_was_never_added() {
    let repo = Repo::new();
    repo.git("config core.hooksPath '~/hooks'");
    for hook in repo.ok("hook install")["hooks"].as_array().unwrap() {
        repo.exits(1, "doctor");
        let script = format!("#!/bin/sh\n{}\n", text(&hook["line"]));
        repo.write(&format!("../hooks/{}", text(&hook["hook"])), &script);
    }
    repo.assert_sound();
}

#[test]
fn our_line_changes_no_verdict_of_the_users_script() {
    let repo = Repo::new();
    repo.git("config core.hooksPath ../hooks");
    let line = text(&repo.ok("hook install --guard")["hooks"][4]["line"]);
    for (script, code) in [
        ("false\nLINE", 1),
        ("LINE\nfalse", 1),
        ("set -e\nfalse && false\nLINE\ntrue", 0),
    ] {
        let script = format!("#!/bin/sh\n{}\n", script.replace("LINE", &line));
        repo.write("../hooks/pre-commit", &script);
        assert_eq!(
            repo.run("git", "commit --allow-empty -m Work", "").code,
            code
        );
    }
    repo.write(
        "../hooks/pre-commit",
        &format!("#!/bin/sh\nexit 0\n{line}\n"),
    );
    has(
        &repo.exits(1, "doctor")["problems"],
        "the pre-commit hook does not run",
    );
}

#[test]
fn doctor_finds_a_guard_that_was_overwritten() {
    let repo = Repo::new();
    repo.ok("hook install --guard");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ntrue\n");
    has(&repo.exits(1, "doctor")["problems"], "pre-commit");
}

#[test]
fn the_guard_lets_the_owners_work_be_merged_in() {
    let [ann, bo] = ["ann", "bo"].map({
        let repo = Repo::new();
        move |name| repo.by(name)
    });
    ann.sh("git handoff hook install --guard; git handoff add One --path src --claim");
    ann.sh("git switch -qc hers; echo a > src/a; echo a > both; git add .; git commit -qm Hers");
    bo.git("switch -q main");
    bo.commit("both", "b", "His");
    bo.sh("git merge hers || git add both; echo b > src/a; git add src; ! git commit --no-edit");
    bo.sh("git checkout hers src; git commit --no-edit");
}

#[test]
fn of_two_tasks_a_commit_belongs_to_the_one_that_was_claimed_on_its_branch() {
    let repo = Repo::new();
    repo.ok("hook install");
    for name in ["one", "two"] {
        let tree = repo.worktree(name);
        let id = text(&tree.ok(&format!("add Work-{name} --claim"))["task"]["id"]);
        tree.commit(name, "x", "Work");
        has(&tree.git("log -1"), &format!("Handoff-Task: {id}"));
    }
}
