//! History that `git filter-repo` or `git filter-branch` has been through.

use crate::support::{BRIEF, LEDGER, Repo, SECRET, each, has, is_installed};

#[derive(Clone, Copy, Debug)]
pub enum Tool {
    FilterBranch,
    FilterRepo,
}

impl Tool {
    pub fn installed() -> Vec<Self> {
        let repo = is_installed("git-filter-repo").then_some(Self::FilterRepo);
        [Self::FilterBranch].into_iter().chain(repo).collect()
    }

    /// Takes a file out of every commit of every ref.
    pub fn remove_file(self, repo: &Repo, file: &str) {
        self.run(
            repo,
            &format!("--prune-empty --index-filter 'git rm -q --cached --ignore-unmatch {file}'"),
            &format!("--invert-paths --path {file}"),
        );
    }

    /// `filter-repo` leaves its own mark where the text was.
    pub fn replace_text(self, repo: &Repo, text: &str) {
        repo.sh(&format!("echo '{text}' > ~/texts"));
        self.run(
            repo,
            &format!(
                "--tree-filter 'for f in $(grep -rl {text} .); do \
                 sed -i.old s/{text}/gone/g $f; rm $f.old; done' \
                 --msg-filter 'sed s/{text}/gone/g'"
            ),
            "--replace-text ~/texts --replace-message ~/texts",
        );
    }

    fn run(self, repo: &Repo, for_branch: &str, for_repo: &str) {
        let url = repo.run("git", "remote get-url origin", "").out;
        repo.sh(&match self {
            Self::FilterBranch => format!(
                "FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch -f {for_branch} -- --all
                 git for-each-ref --format='delete %(refname)' refs/original |
                    git update-ref --stdin"
            ),
            Self::FilterRepo => format!("git filter-repo --force {for_repo}"),
        });
        // filter-repo removes the remote, and its manual says to add it again.
        if !url.is_empty() && repo.git("remote").is_empty() {
            repo.git(&format!("remote add origin {url}"));
        }
    }
}

/// Filters a mirror of the server, and forces that on it.
pub fn filter_server(server: &Repo, filter: impl FnOnce(&Repo)) {
    server.sh("rm -rf ../mirror");
    let mirror = server.cloned("mirror", "--mirror");
    filter(&mirror);
    mirror.git(&format!("push --mirror {}", server.path.display()));
}

fn team_with_a_leak() -> [Repo; 3] {
    let [a, b, server] = Repo::team();
    a.commit("leaked.txt", SECRET, "Add a file");
    a.commit("later.txt", "later", "Add another");
    a.git("push origin main");
    b.git("pull");
    [a, b, server]
}

fn notes(repo: &Repo, task: &str) -> Vec<String> {
    each(&repo.task(task)["notes"], "text")
}

#[test]
fn a_filtered_clone_keeps_its_unsynced_writes() {
    for tool in Tool::installed() {
        let [a, b, server] = team_with_a_leak();
        a.ok("add Synced --alias t --sync");
        a.ok("note t Once --sync");
        a.ok("add Unsynced");
        b.ok("add Elsewhere --sync");
        tool.remove_file(&a, "leaked.txt");
        assert_eq!(a.titles(), ["Synced", "Unsynced"]);

        has(
            &a.ok("sync")["warnings"],
            "this clone's ledger was rewritten",
        );
        assert_eq!(server.titles(), ["Elsewhere", "Synced", "Unsynced"]);
        assert_eq!(notes(&server, "t"), ["Once"]);
        assert_eq!(a.ok("sync")["warnings"].to_string(), "[]");
        a.ok("doctor --fix");
    }
}

#[test]
fn a_filtered_remote_gets_nothing_twice_and_its_later_writes_stand() {
    for tool in Tool::installed() {
        let [a, b, server] = team_with_a_leak();
        let ann = a.by("ann");
        ann.ok("add Retry --alias t --claim");
        ann.ok("note t Once --sync");
        b.ok("note t Merged --sync");
        b.ok("note t Offline");
        let before = server.tip();
        filter_server(&server, |mirror| tool.remove_file(mirror, "leaked.txt"));
        server.joined("fresh").by("ann").ok("release t");

        for clone in [&a, &b, &a] {
            assert_eq!(clone.ok("sync")["conflicts"].to_string(), "[]");
        }
        assert!(server.task("t")["owner"].is_null());
        assert_eq!(notes(&a, "t"), ["Once", "Merged", "Offline"]);
        for repo in [&a, &b, &server] {
            let all = repo.git("rev-list --all --reflog");
            assert!(!all.contains(&before), "{tool:?}: the old history is back");
            repo.assert_sound();
        }
    }
}

#[test]
fn the_log_outlives_a_filter_without_a_remote() {
    for tool in Tool::installed() {
        let repo = Repo::new();
        repo.commit("leaked.txt", SECRET, "Add a file");
        repo.ok("add One --alias t --claim");
        repo.ok("note t Once");
        let log = |repo: &Repo| each(&repo.ok("log")["events"], "id");
        let before = log(&repo);
        tool.remove_file(&repo, "leaked.txt");
        assert_eq!(log(&repo), before);
        repo.ok("note t Twice");
        assert_eq!(log(&repo)[1..], before);
        assert_eq!(repo.ok("restore ~1 t")["restored"], 1);
        repo.assert_sound();
    }
}

#[test]
fn a_replaced_text_stays_out_through_two_rewrites() {
    for tool in Tool::installed() {
        let [a, b, server] = Repo::team();
        a.ok(&format!("add 'Use {SECRET}' --alias t --body {SECRET}"));
        a.ok("note t 'Or swordfish99' --sync");
        b.ok("sync");
        b.ok(&format!("note t 'Offline with {SECRET} and swordfish99'"));
        b.ok("update t --body Reworded");

        filter_server(&server, |mirror| tool.replace_text(mirror, SECRET));
        a.ok("note t Between --sync");
        filter_server(&server, |mirror| tool.replace_text(mirror, "swordfish99"));
        for clone in [&b, &a] {
            assert_eq!(clone.ok("sync")["conflicts"].to_string(), "[]", "{tool:?}");
        }
        for repo in [&a, &b, &server] {
            assert!(
                !repo.holds(SECRET) && !repo.holds("swordfish99"),
                "{tool:?}"
            );
        }
        assert_eq!(
            notes(&a, "t")[1..],
            ["Between", "Offline with REDACTED and REDACTED"]
        );
        assert_eq!(a.task("t")["body"], "Reworded");
    }
}

#[test]
fn a_commit_that_a_filter_pruned_is_not_replayed() {
    let [a, b, server] = Repo::team();
    a.ok("add One");
    a.ok("add Pruned");
    a.ok("add Three --sync");
    b.ok("sync");
    b.ok("add Offline");
    filter_server(&server, |mirror| {
        mirror.sh(&format!(
            r#"FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --commit-filter '
                if git log -1 --format=%s $GIT_COMMIT | grep -q Pruned
                then skip_commit "$@"; else git commit-tree "$@"; fi' -- {LEDGER}
            git update-ref -d refs/original/{LEDGER}"#
        ));
    });
    b.ok("sync");
    let subjects = server.git(&format!("log --format=%s {LEDGER}"));
    assert!(subjects.contains("Offline") && !subjects.contains("Pruned"));
}

#[test]
fn a_filter_that_removes_the_events_repeats_none() {
    for tool in Tool::installed() {
        let [a, _, server] = Repo::team();
        a.ok("add One --alias t");
        // These three commits have one author, time and subject.
        let at_once = a.env("HANDOFF_NOW", "2026-01-05T09:00:00Z");
        at_once.ok("note t Once");
        at_once.ok("note t Twice --sync");
        at_once.ok("note t Offline");
        a.ok("add Offline");
        filter_server(&server, |mirror| tool.remove_file(mirror, "change.yaml"));
        a.ok("sync");
        assert_eq!(server.titles(), ["Offline", "One"]);
        assert_eq!(notes(&server, "t"), ["Once", "Twice", "Offline"]);
    }
}

#[test]
fn a_write_that_a_stale_mirror_lacks_is_put_back() {
    let [a, _, server] = Repo::team();
    a.ok("add Early --sync");
    filter_server(&server, |mirror| {
        a.ok("add Late --sync");
        Tool::FilterBranch.remove_file(mirror, "leaked.txt");
    });
    a.ok("sync");
    assert_eq!(server.titles(), ["Early", "Late"]);
}

#[test]
fn a_plain_fetch_and_any_command_follow_a_rewrite_but_a_status_line_does_not() {
    let [a, _, server] = Repo::team();
    a.ok("add One --sync");
    a.ok("add Offline");
    filter_server(&server, |mirror| {
        Tool::FilterBranch.remove_file(mirror, "x")
    });
    a.git("fetch");
    let before = a.tip();
    a.text("statusline");
    a.ok("add Tried --dry-run");
    assert_eq!(a.tip(), before);
    has(&a.ok("add Next")["warnings"], "this clone has followed");
    a.git("push origin HEAD:other");
    assert_eq!(server.titles(), ["Next", "Offline", "One"]);
}

#[test]
fn a_peer_or_a_bundle_from_before_the_rewrite_gives_only_its_own_writes() {
    let [a, b, server] = Repo::team();
    a.ok(&format!("add {SECRET} --sync"));
    b.ok("sync");
    b.ok("add Offline");
    b.git(&format!("bundle create -q ../bundle {LEDGER}"));
    filter_server(&server, |mirror| {
        Tool::FilterBranch.replace_text(mirror, SECRET)
    });
    a.ok("sync");
    a.ok("sync ../bundle");
    a.ok("sync");
    b.ok("sync");
    assert_eq!(b.titles(), ["Offline", "gone"]);
    assert_eq!(b.ok("log")["events"].as_array().unwrap().len(), 2);
    assert!(!server.holds(SECRET));
}

#[test]
fn a_filtered_snapshot_can_still_be_checked_out() {
    for tool in Tool::installed() {
        let [a, _, server] = team_with_a_leak();
        a.write("work.txt", "half done");
        a.by("ann").ok("add Retry --alias t --claim");
        a.by("ann").ok(&format!("send t --to bo --wip {BRIEF}"));
        filter_server(&server, |mirror| tool.remove_file(mirror, "leaked.txt"));
        a.ok("sync");

        let fresh = server.joined("fresh").by("bo");
        fresh.ok("accept t --checkout");
        assert_eq!(fresh.git("status --porcelain"), "?? work.txt");
        assert_eq!(fresh.ok("snapshot t")["warnings"].to_string(), "[]");
        assert!(!server.holds(SECRET) && !fresh.holds(SECRET));
    }
}

#[test]
fn a_snapshot_goes_up_once_a_branch_that_was_lost_is_pushed_again() {
    let [a, _, server] = Repo::team();
    a.git("switch -c topic");
    a.commit("topic.txt", "topic", "Begin the topic");
    a.git("push origin topic");
    a.ok("add One --alias t --claim");
    server.sh(&format!("git branch -D topic; git update-ref -d {LEDGER}"));
    a.write("work.txt", "half done");
    a.exits(5, "snapshot t");
    a.git("push origin topic");
    a.ok("sync");
    assert!(server.holds("half done"));
}

#[test]
fn a_snapshot_does_not_take_filtered_commits_back_to_the_remote() {
    for tool in Tool::installed() {
        let [a, _, server] = team_with_a_leak();
        a.ok("add Retry --alias t --claim");
        a.write("work.txt", "half done");
        a.ok("snapshot t --no-sync");
        filter_server(&server, |mirror| tool.remove_file(mirror, "leaked.txt"));
        a.git("fetch");

        has(
            &a.exits(5, "sync")["warnings"],
            "commits that origin has lost",
        );
        assert!(!server.holds(SECRET));
        a.git("reset -q --hard origin/main");
        a.ok("snapshot t");
        a.ok("sync");
        assert!(server.holds("half done") && !server.holds(SECRET));
    }
}

#[test]
fn a_filters_own_replacement_changes_nothing_but_the_text() {
    if !is_installed("git-filter-repo") {
        return;
    }
    let [a, b, server] = Repo::team();
    a.ok("add One --alias t");
    a.ok("note t 'db.internal.acme is down'");
    a.ok(&format!("note t '{SECRET} is the code' --sync"));
    b.ok("sync");
    b.ok("note t 'The internal host is db.internal.acme'");
    b.write("main.go", "import \"internal\" // db.internal.acme");
    b.ok("snapshot t --no-sync");
    let list = format!("db.internal.acme==>db.example.acme\n{SECRET}==>[gone]\n");
    server.write("../texts", &list);
    filter_server(&server, |mirror| {
        mirror.git("filter-repo --force --replace-text ../texts");
    });

    has(&b.ok("sync")["warnings"], "this clone's snapshots: main.go");
    assert_eq!(
        notes(&server, "t"),
        [
            "db.example.acme is down",
            "[gone] is the code",
            "The internal host is REDACTED"
        ]
    );
    assert!(server.holds("import \"internal\" // REDACTED"));
}

#[test]
fn a_ledger_that_was_moved_into_a_folder_goes_on() {
    if !is_installed("git-filter-repo") {
        return;
    }
    let [a, _, server] = Repo::team();
    a.ok("add One --alias t");
    a.ok("note t Once --sync");
    a.ok("note t Offline");
    filter_server(&server, |mirror| {
        mirror.git("filter-repo --force --to-subdirectory-filter libs/old");
    });
    let fresh = server.joined("fresh");
    assert_eq!(fresh.ok("log")["events"].as_array().unwrap().len(), 2);
    a.ok("sync");
    assert_eq!(notes(&server, "t"), ["Once", "Offline"]);
    a.assert_sound();
}

#[test]
fn records_that_a_filter_took_along_can_be_restored() {
    let [a, _, server] = Repo::team();
    a.ok("add One --alias t --sync");
    a.ok("note t Offline");
    filter_server(&server, |mirror| {
        Tool::FilterBranch.remove_file(mirror, "-r tasks");
    });
    let warnings = a.ok("sync")["warnings"].to_string();
    has(&warnings, "removed 1 record");
    let kept = a.git("for-each-ref --format='%(refname)' refs/handoff-damaged");
    has(&warnings, &format!("restore {kept}"));
    a.ok(&format!("restore {kept} --sync"));
    let conflict = each(&a.ok("conflicts")["conflicts"], "id").remove(0);
    a.ok(&format!("conflicts retry {conflict} --sync"));
    assert_eq!(notes(&server, "t"), ["Offline"]);
}

#[test]
fn a_commit_made_by_hand_with_a_synced_event_is_no_rewrite_of_the_writes_below_it() {
    let [a, b, server] = Repo::team();
    a.ok("add Synced --sync");
    a.git(&format!("show {LEDGER}:change.yaml > ~/synced"));
    a.ok("add Mine");
    a.tamper("cp ~/synced change.yaml");
    b.ok("add Theirs --sync");
    a.ok("sync");
    assert_eq!(server.titles(), ["Mine", "Synced", "Theirs"]);
    assert_eq!(a.ok("log")["events"].as_array().unwrap().len(), 3);
}

#[test]
fn a_second_filter_of_one_clone_is_not_taken_for_one_of_the_remote() {
    let [a, _, server] = Repo::team();
    a.ok(&format!("add {SECRET} --alias t --sync"));
    filter_server(&server, |mirror| {
        Tool::FilterBranch.remove_file(mirror, "x")
    });
    a.ok("sync");
    a.ok("note t 'It is gone now'");
    Tool::FilterBranch.replace_text(&a, SECRET);
    has(
        &a.ok("sync")["warnings"],
        "this clone's ledger was rewritten",
    );
    assert_eq!(notes(&server, "t"), ["It is gone now"]);
}

#[test]
fn a_new_remote_gets_every_snapshot() {
    let [a, _, _] = Repo::team();
    a.ok("add One --alias t --claim");
    a.write("work.txt", "half done");
    a.ok("snapshot t");
    a.sh("git init -q --bare ../new; git remote set-url origin ../new");
    a.ok("sync");
    assert!(a.at("new").holds("half done"));
}

#[test]
fn a_filtered_clone_checks_out_its_filtered_snapshot() {
    let [a, _, _] = team_with_a_leak();
    a.ok("add One --alias t --claim");
    a.write("work.txt", "half done");
    a.ok("snapshot t");
    Tool::FilterBranch.remove_file(&a, "leaked.txt");
    a.sh("rm work.txt; git push --force origin main");
    a.ok("claim t --checkout");
    assert_eq!(a.sh("ls"), "later.txt\nsrc\nwork.txt");
}

#[test]
fn a_write_below_one_that_came_across_a_rewrite_is_not_taken_for_delivered() {
    let [a, b, server] = Repo::team();
    a.ok("add Early --sync");
    b.ok("sync");
    filter_server(&server, |mirror| {
        Tool::FilterBranch.remove_file(mirror, "x")
    });
    b.ok("sync");
    b.ok("add Theirs --sync");
    b.git(&format!("bundle create -q ../bundle {LEDGER}"));
    a.ok("add Mine");
    a.ok("sync ../bundle");
    a.ok("sync");
    assert_eq!(server.titles(), ["Early", "Mine", "Theirs"]);
}
