//! Git LFS, with the real program.

use crate::support::{BRIEF, Repo, has, is_installed, json, text};

const TRACK: &str = "git lfs track '*.bin'; echo old > atlas.bin; git add .; git commit -qm Atlas";

/// Two clones that had Git LFS before they joined, and their server. Ann has claimed `one`.
fn team_with_lfs() -> [Repo; 3] {
    let server = Repo::new().cloned("server", "--bare");
    let [ann, bo] = ["ann", "bo"].map(|name| server.cloned(name, "").by(name));
    ann.sh(&format!("git lfs install --local; {TRACK}; git push -q"));
    bo.sh("git lfs install --local; git pull -q; git handoff init");
    ann.sh("git handoff init; git handoff add One --alias one --claim");
    [ann, bo, server]
}

#[test]
fn content_travels_with_the_snapshot() {
    if !is_installed("git-lfs") {
        return;
    }
    let [ann, bo, _] = team_with_lfs();
    ann.commit("unpushed.bin", "first", "Unpushed");
    ann.commit("unpushed.bin", "second", "Unpushed again");
    ann.sh("echo staged > atlas.bin; git add .; echo new > atlas.bin; echo more > new.bin");
    ann.ok(&format!("send one --to bo --wip {BRIEF}"));
    bo.ok("accept one --checkout");
    assert_eq!(bo.work(), ann.work());
    bo.git("config lfs.url file:///nowhere");
    assert_eq!(bo.git("cat-file --filters :atlas.bin"), "staged");
    assert_eq!(bo.git("cat-file --filters HEAD~:unpushed.bin"), "first");
    bo.git("config --unset lfs.url");
    bo.sh("echo back > new.bin; git handoff reject one --reason Stuck --wip; git push -q");
    ann.ok("claim one --checkout");
    assert_eq!(ann.read("new.bin"), "back\n");
}

#[test]
fn content_that_cannot_be_had_stops_the_claim() {
    if !is_installed("git-lfs") {
        return;
    }
    let [ann, bo, server] = team_with_lfs();
    ann.sh("echo new > atlas.bin; git handoff release one --wip");
    let without_lfs = server.joined("cy");
    without_lfs.refuses(1, "claim one --checkout", "git lfs install");
    server.sh("mv lfs ../away");
    bo.refuses(1, "claim one --checkout", "atlas.bin");
    assert_eq!(bo.task("one")["owner"], json!(null));
    assert_eq!(bo.read("atlas.bin"), "old\n");
    server.sh("rm -rf lfs; mv ../away lfs");
    bo.ok("claim one --checkout");
    assert_eq!(bo.work(), ann.work());
}

#[test]
fn a_snapshot_is_not_pushed_without_its_content() {
    if !is_installed("git-lfs") {
        return;
    }
    let [ann, _, server] = team_with_lfs();
    ann.sh("echo new > atlas.bin; git config lfs.url file:///nowhere");
    has(&ann.exits(5, "snapshot one")["warnings"], "lfs push");
    assert_eq!(server.git("for-each-ref refs/handoff/wip"), "");
    ann.sh("git config --unset lfs.url; git handoff sync");
    has(&server.git("for-each-ref"), "refs/handoff/wip");
}

fn uploads(server: &Repo) -> bool {
    !server.sh("find lfs/objects -type f || true").is_empty()
}

#[test]
fn git_push_uploads_when_lfs_comes_after_our_hook() {
    if !is_installed("git-lfs") {
        return;
    }
    for storage in ["true", "git config lfs.storage ../../storage"] {
        let [a, _, server] = Repo::team();
        a.sh(&format!(
            "{storage}; git lfs install --local || true; {TRACK}"
        ));
        a.assert_sound();
        a.env("HANDOFF_HOOKS", "0").git("push -q");
        assert!(uploads(&server));
    }
}

#[test]
fn doctor_finds_that_nothing_is_uploaded() {
    if !is_installed("git-lfs") {
        return;
    }
    let [a, _, server] = Repo::team();
    // As release 0.1.0 wrote it, in short.
    let old = "#!/bin/sh\n# Installed by git-handoff.\ngit-handoff hook pre-push \"$@\"\n";
    a.write(".git/hooks/pre-push", old);
    a.sh(&format!("git lfs install --local || true; {TRACK}"));
    has(
        &a.exits(1, "doctor")["problems"],
        "uploads no Git LFS content",
    );
    a.sh("git handoff doctor --fix; git push -q");
    assert!(uploads(&server));
}

#[test]
fn doctor_brings_back_the_hook_that_lfs_was_told_to_overwrite() {
    if !is_installed("git-lfs") {
        return;
    }
    let [ann, _, server] = team_with_lfs();
    ann.sh("git lfs update --force; git handoff doctor --fix; git handoff add Two; git push -q");
    assert_eq!(server.tip(), ann.tip());
}

#[test]
fn uninstalling_gives_lfs_its_own_hook() {
    if !is_installed("git-lfs") {
        return;
    }
    let [a, _, server] = Repo::team();
    a.sh(&format!("git lfs install --local || true; {TRACK}"));
    a.sh("git handoff hook uninstall; git push -q");
    assert!(uploads(&server));
}

#[test]
fn our_line_leaves_lfs_its_input_in_a_script_of_the_users() {
    if !is_installed("git-lfs") {
        return;
    }
    let [a, _, server] = Repo::team();
    a.sh(&format!(
        "git config core.hooksPath ../hooks; git lfs install --local; {TRACK}"
    ));
    let ours = text(&a.ok("hook install")["hooks"][0]["line"]);
    let theirs = "git lfs pre-push \"$@\"";
    a.write(
        "../hooks/pre-push",
        &format!("#!/bin/sh\n{theirs}\n{ours}\n"),
    );
    has(&a.exits(1, "doctor")["problems"], "move our line above");
    a.write(
        "../hooks/pre-push",
        &format!("#!/bin/sh\n{ours}\n{theirs}\n"),
    );
    a.sh("git handoff add One; git push -q");
    assert!(uploads(&server));
    assert_eq!(server.tip(), a.tip());
}
