//! `--checkout`: the receiver gets what the sender had, or nothing changes.

use crate::support::{BRIEF, Repo, has, json};

/// Two clones. From the first, ann has released `one` with the work that `script` left.
fn released_after(script: &str) -> [Repo; 2] {
    let [a, b, _] = Repo::guarded_team();
    let ann = a.by("ann");
    ann.ok("add One --alias one --claim");
    ann.sh(script);
    ann.ok("release one --wip");
    [ann, b.by("bo")]
}

#[track_caller]
fn assert_arrives(script: &str) {
    let [ann, bo] = released_after(script);
    bo.ok("claim one --checkout");
    assert_eq!(bo.work(), ann.work());
}

/// Checks that neither the task nor any file has moved.
#[track_caller]
fn assert_refused(bo: &Repo, code: i32, words: &str) {
    let before = bo.work();
    bo.refuses(code, "claim one --checkout", words);
    assert_eq!(bo.task("one")["owner"], json!(null));
    assert_eq!(bo.work(), before);
}

#[test]
fn a_checkout_never_hides_later_commits() {
    let repo = Repo::new();
    repo.sh(
        "git handoff add One --alias one --claim; echo old > work; git handoff release one --wip",
    );
    let later = repo.commit("work", "new", "Later");
    has(&repo.ok("claim one --checkout")["warnings"], "newer work");
    assert_eq!(
        (repo.git("rev-parse HEAD"), repo.read("work")),
        (later, "new".into())
    );
}

#[test]
fn staged_and_unstaged_edits_stay_apart() {
    assert_arrives(
        "echo one >> src/retry.rs; git add src; echo two >> src/retry.rs
         echo x > gone; git add gone; rm gone; echo y > later; touch given-up
         git add -N later given-up; rm given-up",
    );
}

#[test]
fn a_file_that_is_no_longer_tracked_stays_on_disk() {
    assert_arrives("git rm -q --cached src/retry.rs");
}

#[test]
fn a_file_and_a_folder_may_trade_places() {
    assert_arrives(
        "echo x > file; git add file; git commit -qm File
         rm -r src file; echo y > src; mkdir file; echo z > file/inside",
    );
}

#[test]
fn a_conflict_arrives_as_one() {
    let [ann, bo] = released_after(
        "git switch -qc other; echo theirs > src/retry.rs; git commit -qam Theirs
         git switch -q main; echo ours > src/retry.rs; git commit -qam Ours; ! git merge other",
    );
    has(&bo.ok("claim one --checkout")["warnings"], "git merge");
    assert_eq!(bo.work(), ann.work());
}

#[test]
fn work_before_the_first_commit_arrives() {
    assert_arrives("git switch -q --orphan fresh; echo x > staged; git add staged; echo y > new");
}

#[test]
fn git_knows_the_way_back_and_runs_the_users_hook() {
    let [_, bo] = released_after("git switch -qc work; git commit -q --allow-empty -m Work");
    bo.write(
        ".git/hooks/post-checkout",
        "#!/bin/sh\necho \"$@\" > ../seen\n",
    );
    bo.ok("claim one --checkout");
    assert_eq!(
        bo.read("../seen"),
        bo.sh("echo $(git rev-parse main work) 1") + "\n"
    );
    assert_eq!(bo.sh("git switch -q -; git branch --show-current"), "main");
}

#[test]
fn a_branch_of_the_receivers_own_is_never_moved() {
    for own in ["work", "work/mine"] {
        let [ann, bo] = released_after("git switch -qc work; echo x > new");
        bo.git(&format!("switch -qc {own}"));
        let tip = bo.commit("new", "mine", "Mine");
        has(
            &bo.ok("claim one --checkout")["checkout"]["branch"],
            "handoff/t-",
        );
        assert_eq!(bo.work(), ann.work());
        assert_eq!(bo.git(&format!("rev-parse {own}")), tip);
    }
}

const TWO_FOLDERS: &str = "mkdir docs; echo a > docs/a; echo b > docs/b; echo c > docs/c
    git add docs; git commit -qm Docs; git push -q";

#[test]
fn a_sparse_sender_removes_nothing_outside_its_cone() {
    let [_, bo] = released_after(&format!(
        "{TWO_FOLDERS}; git sparse-checkout set --sparse-index src; echo x >> src/retry.rs"
    ));
    bo.ok("claim one --checkout");
    assert_eq!(bo.git("status --porcelain"), "M src/retry.rs");
    assert_eq!(bo.read("docs/a"), "a\n");
}

#[test]
fn a_sparse_receiver_gets_the_changes_outside_its_cone() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let [ann, bo] = released_after(&format!(
            "{TWO_FOLDERS}; echo x >> docs/a; rm docs/b; echo n > docs/new
             echo s > docs/staged; git add docs/staged"
        ));
        bo.sh(&format!("git pull -q; git sparse-checkout set {index} src"));
        bo.ok("claim one --checkout");
        assert_eq!(bo.git("status --porcelain"), ann.git("status --porcelain"));
        assert_eq!(bo.sh("ls docs"), "a\nnew\nstaged");
        bo.git("sparse-checkout disable");
        assert_eq!(bo.work(), ann.work());
    }
}

#[test]
fn an_ignored_file_is_never_overwritten() {
    let [_, bo] = released_after("echo theirs > local.cfg");
    bo.sh("echo local.cfg >> .git/info/exclude; echo mine > local.cfg");
    assert_refused(&bo, 4, "would overwrite local.cfg");
}

#[test]
fn an_unfinished_command_of_the_receiver_is_left_alone() {
    let [_, bo] = released_after("touch new");
    bo.git("-c sequence.editor='echo break >' rebase -qi HEAD");
    assert_refused(&bo, 4, "git rebase is not finished");
}

#[test]
fn a_locked_index_stops_the_claim() {
    let [_, bo] = released_after("touch new");
    bo.sh("touch .git/index.lock");
    assert_refused(&bo, 1, "index.lock");
}

#[test]
fn a_commit_that_was_not_pushed_stops_the_accept() {
    let [a, b, _] = Repo::team();
    a.commit("local", "x", "Local");
    a.ok("add One --alias one --claim --as ann");
    a.ok(&format!("send one --to bo {BRIEF} --as ann"));
    b.refuses(1, "accept one --checkout --as bo", "not in this clone");
    assert_eq!(b.task("one")["owner"], "ann");
}

/// Work whose middle file goes through a filter, on an unpushed commit.
fn released_with_a_filter() -> [Repo; 2] {
    released_after(
        "git switch -qc work; echo 'm filter=slow' > .gitattributes; git add .; git commit -qm F
         echo a > a; git add a; echo more >> a; echo m > m; echo z > z; rm src/retry.rs",
    )
}

fn set_filter(repo: &Repo, smudge: &str) {
    repo.write("../smudge", &format!("#!/bin/sh\n{smudge}\n"));
    repo.sh(
        "git config filter.slow.smudge $HOME/smudge; git config filter.slow.clean cat
         git config filter.slow.required true",
    );
}

#[test]
fn a_filter_that_fails_stops_the_claim() {
    let [_, bo] = released_with_a_filter();
    set_filter(&bo, "exit 1");
    assert_refused(&bo, 1, "cannot be checked out");
}

#[test]
#[cfg(unix)]
fn the_same_command_finishes_a_checkout_that_failed_or_was_killed() {
    use std::os::unix::process::CommandExt;

    use crate::support::finish;

    for (trouble, command) in [
        ("exit 1", "claim one --checkout"),
        ("kill -INT 0", "claim one --checkout --key once"),
        ("kill -KILL 0", "claim --next --checkout"),
    ] {
        let [ann, bo] = released_with_a_filter();
        // The trial goes well, and the checkout itself does not.
        set_filter(
            &bo,
            &format!("if test -e ../tried; then {trouble}; fi; touch ../tried; cat"),
        );
        let mut in_a_group = bo.command("git-handoff", command);
        in_a_group.process_group(0);
        assert_ne!(finish(&mut in_a_group, "").code, 0);
        assert_eq!(bo.task("one")["owner"], "bo");
        assert_ne!(bo.work(), ann.work());

        set_filter(&bo, "cat");
        bo.ok("add Urgent --priority 0");
        bo.ok(command);
        assert_eq!(bo.work(), ann.work(), "{trouble}");
    }
}

#[test]
fn a_dry_run_and_a_repeat_change_nothing() {
    let [ann, bo] = released_after("git switch -qc work; touch new; git add new; echo x > new");
    let before = bo.work();
    bo.sh("git handoff sync; git handoff claim one --checkout --dry-run");
    assert_eq!(bo.work(), before);
    for _ in 0..2 {
        assert_eq!(bo.ok("claim one --checkout")["checkout"]["branch"], "work");
        assert_eq!(bo.work(), ann.work());
    }
}

#[test]
fn a_repeat_under_a_key_leaves_later_edits_alone() {
    let [_, bo] = released_after("touch new");
    let first = bo.ok("claim one --checkout --key once");
    bo.write("new", "mine");
    assert_eq!(
        bo.ok("claim one --checkout --key once")["checkout"],
        first["checkout"]
    );
    assert_eq!(bo.read("new"), "mine");
}

#[test]
fn commits_that_were_pushed_since_are_fetched_and_never_passed_over() {
    let [ann, bo] = released_after("git switch -qc work; echo old > draft");
    ann.commit("other", "x", "Other");
    ann.git("push -q origin work");
    has(
        &bo.ok("claim one --checkout")["warnings"],
        "work has newer commits",
    );
    assert_eq!(bo.git("rev-parse --abbrev-ref @{upstream}"), "origin/work");

    let finished = ann.commit("draft", "new", "Finished");
    ann.git("push -q origin work");
    has(&bo.ok("claim one --checkout")["warnings"], "newer work");
    assert_eq!(bo.git("rev-parse HEAD"), finished);
}

#[test]
fn a_partial_or_shallow_clone_gets_the_work() {
    let [ann, _] = released_after(
        "for n in 1 2 3 4; do echo $n > pushed; git add .; git commit -qm $n; done; git push -q
         git switch -qc work HEAD~3; echo a >> src/retry.rs; git commit -qam Work; touch new",
    );
    let server = ann.at("server");
    server.git("config uploadpack.allowFilter true");
    for (number, flags) in ["--filter=tree:0", "--filter=blob:none", "--depth=1"]
        .iter()
        .enumerate()
    {
        let clone = server.cloned(&format!("c{number}"), &format!("--single-branch {flags}"));
        clone.sh("git handoff init; git handoff claim one --checkout --as bo");
        assert_eq!(clone.work(), ann.work(), "{flags}");
    }
}

#[test]
fn an_ignored_file_counts_wherever_it_stands_and_whatever_it_holds() {
    for (sent, own, words) in [
        ("printf 'a\\nb\\n' > local", "echo a > local", "local"),
        ("mkdir local; touch local/x", "touch local", "local"),
        ("touch local", "mkdir local; touch local/x", "local/x"),
        (
            "mkdir -p local/p; touch local/p/x",
            "git init -q local; mkdir local/p; echo a > local/p/x",
            "local/p/x",
        ),
    ] {
        let [_, bo] = released_after(sent);
        bo.sh(&format!("echo local >> .git/info/exclude; {own}"));
        assert_refused(&bo, 4, &format!("would overwrite {words},"));
    }
}

#[test]
fn finishing_a_checkout_undoes_no_edit_that_was_made_meanwhile() {
    for edit in ["rm src/retry.rs", ": > src/retry.rs"] {
        let [_, bo] = released_after("git switch -qc work; touch new");
        bo.sh("touch .git/refs/heads/work.lock");
        has(
            &bo.exits(1, "claim one --checkout")["error"],
            "not finished",
        );
        bo.sh(&format!("rm .git/refs/heads/work.lock; {edit}"));
        bo.refuses(4, "claim one --checkout", "src/retry.rs");
    }
}

#[test]
fn a_branch_that_another_worktree_is_rebasing_is_not_taken() {
    let [_, bo] = released_after("git switch -qc work; git commit -q --allow-empty -m Work");
    bo.worktree("work")
        .git("-c sequence.editor='echo break >' rebase -qi HEAD");
    has(
        &bo.ok("claim one --checkout")["checkout"]["branch"],
        "handoff/t-",
    );
}

#[test]
fn a_commit_on_a_detached_head_is_named_when_it_is_left() {
    let [_, bo] = released_after("touch new");
    bo.git("switch -q --detach");
    let own = bo.commit("mine", "x", "Mine");
    has(&bo.ok("claim one --checkout")["warnings"], &own[..8]);
}

#[test]
fn a_clone_that_ignores_modes_still_knows_what_it_was_sent() {
    let [_, bo] = released_after("touch tool; chmod +x tool");
    bo.sh("git config core.fileMode false; git handoff claim one --checkout");
    bo.ok("claim one --checkout");
}
