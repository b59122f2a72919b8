//! What git sets up on Windows and macOS, tried on whatever system runs the tests.

use crate::support::{BRIEF, Repo, has, json};

/// What Git for Windows sets in a new clone.
fn as_on_windows(repo: &Repo) {
    repo.sh(
        "git config core.autocrlf true; git config core.safecrlf false
         git config core.fileMode false; git config core.symlinks false
         git config core.ignoreCase true",
    );
}

#[test]
fn work_goes_to_a_clone_with_the_settings_of_windows_and_comes_back() {
    let [unix, windows, _] = Repo::guarded_team();
    let [ann, bo] = [unix.by("ann"), windows.by("bo")];
    as_on_windows(&bo);
    bo.sh("rm src/retry.rs; git checkout .; git handoff hook install --guard");
    ann.ok("add Retry --alias retry --verify 'test -f worker.rs' --claim");
    ann.write("src/retry.rs", "// queue\n// more\n");
    ann.ok(&format!("send retry --to bo --wip {BRIEF}"));

    bo.ok("accept retry --checkout");
    assert_eq!(bo.read("src/retry.rs"), "// queue\r\n// more\r\n");
    bo.write("worker.rs", "// worker\r\n");
    bo.ok("verify retry --trust");
    bo.ok("snapshot retry");
    ann.ok("sync");
    bo.ok("reject retry --wip --reason Unfinished");
    ann.ok("claim retry --checkout");
    assert_eq!(ann.read("worker.rs"), "// worker\n");
    assert_eq!(ann.read("src/retry.rs"), "// queue\n// more\n");
    bo.assert_sound();
}

#[test]
fn a_run_on_files_with_crlf_counts_once_they_are_committed() {
    let repo = Repo::new();
    as_on_windows(&repo);
    repo.ok("add Retry --alias retry --verify true --claim");
    repo.write("worker.rs", "// worker\r\n");
    repo.sh("git handoff verify retry; git add .; git commit -m Work");
    assert_eq!(repo.ok("done retry --commit HEAD")["doubts"], json!([]));
}

#[test]
fn without_symbolic_links_an_earlier_hook_still_runs_and_its_new_name_is_told() {
    let repo = Repo::new();
    as_on_windows(&repo);
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\ntouch ../seen\n");
    let warnings = repo.ok("hook install")["warnings"].take();
    has(&warnings, "commit-msg.before-handoff");
    assert_eq!(repo.ok("hook install")["warnings"], json!([]));
    repo.sh("git commit --allow-empty -m Work; test -e ../seen");
    assert!(!repo.path.join(".git/hooks.before-handoff").exists());
    repo.assert_sound();
}

#[test]
fn a_path_is_reserved_with_its_accents_joined_as_git_joins_them_on_macos() {
    let repo = Repo::new();
    repo.git("config core.precomposeUnicode true");
    let task = repo.ok("add Menu --path cafe\u{301}.md")["task"].take();
    assert_eq!(task["paths"], json!(["caf\u{e9}.md"]));
}

#[test]
fn more_files_than_a_command_line_holds_are_verified_and_compared() {
    let repo = Repo::new();
    let [ann, bo] = ["ann", "bo"].map(|name| repo.worktree(name).by(name));
    let long = "n".repeat(100);
    for (tree, name) in [(&ann, "ann"), (&bo, "bo")] {
        tree.ok(&format!("add {name} --alias {name} --verify true --claim"));
        for number in 0..400 {
            tree.write(&format!("{long}-{number}"), name);
        }
    }
    bo.write("only-bo", "");
    ann.ok("verify ann");
    has(&ann.text("preflight"), "would conflict");
    assert!(!ann.text("preflight").contains("only-bo"));
}

#[test]
fn a_run_starts_in_a_worktree_whose_name_only_begins_like_its_own() {
    let repo = crate::runners::with_one_task("finish");
    repo.worktree("project-run-notes").runs(0, "");
    assert_eq!(repo.merges(), ["a"]);
}

#[test]
#[cfg_attr(windows, ignore = "it needs file modes")]
fn new_scripts_and_links_keep_their_modes_through_a_clone_that_has_none() {
    let [unix, windows, _] = Repo::team();
    as_on_windows(&windows);
    unix.sh("git handoff add One --alias one --claim --as ann
         ln -s src link; ln -s src replaced; echo true >script; chmod +x script
         git handoff release one --wip --as ann");
    windows.sh("git handoff claim one --checkout --as bo
         chmod -x script; echo false >script; echo text >replaced
         git handoff release one --wip --as bo");
    unix.sh("git handoff claim one --checkout --as ann
         test -L link; test ! -L replaced; test -x script; grep false script");
}

#[test]
fn where_case_is_ignored_a_run_leaves_the_checked_out_branch_alone_in_any_case() {
    let repo = crate::runners::with_one_task("finish");
    repo.git("config core.ignoreCase true");
    has(&repo.feed("run --into Main", "").err, "is checked out");
}
