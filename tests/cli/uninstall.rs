//! `uninstall`.

use crate::support::{LEDGER, Repo, SECRET, has, json};

const UNINSTALL: &str = "uninstall --confirm uninstall";

/// All that we could have touched.
fn state(repo: &Repo) -> String {
    repo.sh(
        "git config --local --list; git for-each-ref; git status --porcelain --ignored
         cd $(git rev-parse --git-common-dir); cksum hooks/*; find . -name '*handoff*'",
    )
}

#[test]
fn it_leaves_the_clone_as_it_was_and_the_remote_alone() {
    let server = Repo::new().cloned("server", "--bare");
    let repo = server.cloned("a", "");
    let other = repo.worktree("other");
    repo.write(".git/hooks/pre-push", "#!/bin/sh\ntrue\n");
    repo.write(".vscode/mcp.json", "// not JSON\n");
    repo.write(
        ".mcp.json",
        "{\n  \"mcpServers\": {\n    \"own\": {}\n  }\n}\n",
    );
    let all = || [state(&repo), state(&other), repo.read(".mcp.json")];
    let before = all();

    for command in [
        "init",
        "hook install --guard",
        "setup claude",
        "add One --alias t --claim",
    ] {
        repo.ok(command);
    }
    other.ok("setup codex");
    repo.git("config handoff.runner.own.command run");
    repo.ok("add Two --alias u --claim");
    repo.ok("snapshot u");
    repo.ok("done u");
    repo.ok("snapshot t");
    repo.ok("link t HEAD --sync");
    let installed = all();
    has(&repo.ok("uninstall --dry-run")["refs"], LEDGER);
    repo.refuses(2, "uninstall", "--confirm");
    assert_eq!(all(), installed);

    let refs = server.git("for-each-ref");
    other.ok(UNINSTALL);
    assert_eq!(all(), before);
    repo.sh("git fetch; git push");
    has(&repo.text(UNINSTALL), "nothing to remove");
    assert_eq!(all(), before);
    assert_eq!(server.git("for-each-ref"), refs);
}

#[test]
fn it_refuses_to_lose_writes() {
    let [a, _, server] = Repo::team();
    a.ok("add One");
    a.refuses(4, UNINSTALL, "the remote lacks 1 write");
    a.refuses(4, UNINSTALL, "git handoff export");
    a.ok("sync");
    server.git(&format!("update-ref -d {LEDGER}"));
    a.refuses(4, UNINSTALL, "1 write");
    a.ok("sync");
    a.ok(UNINSTALL);

    let alone = Repo::new();
    alone.ok("add One");
    alone.refuses(4, UNINSTALL, "1 write");
    alone.ok(&format!("{UNINSTALL} --force"));
    assert_eq!(alone.tip(), "");
}

#[test]
fn it_refuses_to_lose_a_snapshot_or_a_queued_write() {
    let [a, _, server] = Repo::team();
    a.ok("add One --alias t --claim");
    a.write("work.txt", "half done");
    a.ok("snapshot t");
    server.sh(
        "git for-each-ref --format='delete %(refname)' refs/handoff/wip | git update-ref --stdin",
    );
    a.refuses(4, UNINSTALL, "1 snapshot");

    a.ok("note t Queued --sync");
    let queued = a.git(&format!("show {LEDGER}:change.yaml"));
    a.write(".handoff/outbox/.gitignore", "*\n");
    a.write(".handoff/outbox/1-a.yaml", &queued);
    a.refuses(4, UNINSTALL, "1 write");
    a.ok(&format!("{UNINSTALL} --force"));
    assert!(!a.path.join(".handoff").exists());
}

#[test]
fn it_takes_out_the_refspec_that_a_bare_clone_was_given() {
    let [a, _, server] = Repo::team();
    a.ok("add One --sync");
    let bare = server.cloned("bare", "--bare");
    let before = bare.git("config --local --list");
    bare.ok("init");
    bare.ok(UNINSTALL);
    assert_eq!(bare.git("config --local --list"), before);
}

#[test]
fn a_ledger_that_is_removed_from_the_remote_stays_away_and_a_new_one_can_begin() {
    for init in ["init", "init --branch"] {
        let [a, b, server] = Repo::guarded_team();
        b.ok(&format!("add {SECRET} --alias t --claim"));
        b.ok("link t HEAD");
        b.write("work.txt", SECRET);
        b.ok("snapshot t");
        a.ok(init);
        b.ok("sync");
        a.refuses(4, &format!("{UNINSTALL} --remote"), "no copy left");
        let everywhere = format!("{UNINSTALL} --remote --force");
        a.refuses(1, &everywhere, "handoff.allowRedact");
        server.git("config handoff.allowRedact true");
        a.ok(&everywhere);
        assert!(!server.holds(SECRET), "{init}");

        let fresh = server.joined("fresh");
        assert_eq!(fresh.ok("list")["tasks"], json!([]));
        fresh.ok("add New --sync");
        b.refuses(1, "sync", "was removed");
        has(&b.exits(1, "doctor")["problems"], "was removed");
        b.git("push origin HEAD:other");
        assert!(!server.holds(SECRET), "{init}");
        has(&b.text("export"), SECRET);
        b.refuses(4, UNINSTALL, "the remote lacks");
        b.ok(&format!("{UNINSTALL} --force"));
        b.ok("init");
        assert_eq!(b.titles(), ["New"]);
    }
}

#[test]
fn it_says_what_goes_that_is_not_quite_ours_and_leaves_what_is_outside() {
    let [a, _, _] = Repo::team();
    a.ok("add One --alias t --claim");
    a.write("work.txt", "half done");
    a.ok("snapshot t");
    a.ok("done t --sync");
    a.ok("setup claude --user");
    a.sh("ln -s ~/.claude .claude; echo ./lint.sh >> .git/hooks/pre-push");
    let warnings = a.ok(UNINSTALL)["warnings"].to_string();
    has(&warnings, "./lint.sh");
    has(&warnings, "snapshots of completed tasks");
    has(&a.read(".claude/settings.json"), "git-handoff");
}

#[test]
fn it_does_not_take_a_remote_that_it_cannot_reach_on_trust() {
    let [a, _, server] = Repo::team();
    a.ok("add One --sync");
    server.sh("mv ../server ../away");
    a.refuses(1, UNINSTALL, "--force");
    a.ok(&format!("{UNINSTALL} --force"));
}
