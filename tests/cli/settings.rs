//! Git's settings and variables mean to us what they mean to git.

use crate::support::{Repo, has, json, skipped};

#[test]
fn config_on_the_command_line_counts() {
    let [a, _, server] = Repo::team();
    a.write("../quiet", "[handoff]\nautoSync = off\n");
    for setting in ["handoff.autoSync=off", "include.path=$HOME/quiet"] {
        a.git(&format!(
            "-c 'url.a=b.insteadOf=c' -c x.flag -c {setting} handoff add Private --claim"
        ));
        assert_eq!(server.tip(), "");
    }
    a.git("-c \"user.name=O'Neil\" handoff add Shared --alias shared --claim");
    assert_eq!(server.task("shared")["owner"], "O'Neil");
}

#[test]
fn a_namespace_hides_and_overwrites_nothing() {
    let [a, _, server] = Repo::team();
    a.ok("add One --sync");
    let inside = a.env("GIT_NAMESPACE", "x");
    assert_eq!(inside.ok("add Two --sync")["warnings"], json!([]));
    for repo in [&inside, &a, &server] {
        assert_eq!(repo.titles(), ["One", "Two"]);
    }
}

#[test]
fn the_authority_is_where_push_instead_of_sends_pushes() {
    let [a, b, server] = Repo::team();
    server.cloned("mirror", "--bare");
    a.sh("git remote set-url origin file://$HOME/mirror
          git config url.file://$HOME/wrong.pushInsteadOf file://
          git config url.file://$HOME/server.pushInsteadOf file://$HOME/mirror");
    b.ok("add One --alias one --claim --as bo");
    a.exits(3, "claim one --as ann");
    assert_eq!(a.ok("add Two --claim")["confirmed"], true);
    assert_eq!(server.tip(), a.tip());
}

#[test]
#[cfg_attr(windows, ignore = "it needs file modes")]
fn a_shared_repository_stays_writable_for_its_group() {
    let repo = Repo::folder();
    repo.sh(
        "umask 077; git init -q --shared=group; git commit -q --allow-empty -m Start
         git handoff add One --alias one --verify true --claim; git handoff list
         git handoff link one HEAD; touch new; git handoff snapshot one",
    );
    has(&repo.sh("find .git/handoff -type f"), "handoff/");
    let closed = "\\( -type d ! -perm -2070 -o -type f ! -perm -040 \\)";
    assert_eq!(
        repo.sh(&format!(
            "find .git/handoff .git/refs .git/logs .git/objects {closed}"
        )),
        ""
    );
}

#[test]
fn someone_elses_repository_is_used_only_if_it_is_called_safe() {
    let repo = Repo::new();
    if repo.sh("id -u") != "0" {
        return skipped("root, to give a repository away");
    }
    repo.ok("add One --alias one --verify true");
    repo.sh("chown -R 65534 .");
    let refused = repo.exits(1, "add Two")["error"].take();
    has(&refused["message"], "dubious ownership");
    has(&refused["hint"], "safe.directory");
    repo.git("-c \"safe.directory=$PWD\" handoff verify one");
    repo.git("config --global safe.directory \"$PWD\"");
    repo.ok("verify one");
    assert_eq!(repo.titles(), ["One"]);
}

#[test]
fn a_tag_named_like_the_branch_is_not_taken_for_it() {
    let repo = Repo::new().by("ann");
    repo.sh("git switch -qc work; git tag work; git handoff hook install
             git handoff add One --alias one --branch work --claim; git handoff add Two --claim");
    let commit = repo.commit("new", "x", "Work");
    assert_eq!(repo.task("one")["commits"], json!([commit]));
}

#[test]
fn commit_runs_the_users_hooks_as_git_does() {
    let repo = Repo::new();
    repo.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nenv | grep ^GIT_ | cut -d= -f1 | sort > ../variables\necho Checked\n\
         ! git diff --cached --name-only -- '*.py' | grep .\n",
    );
    repo.ok("add One --alias one --claim");
    repo.sh("touch src/bad.py 'src/*' src/other");
    repo.refuses(1, "commit one -m Edit -- src", "src/bad.py");
    assert_eq!(repo.git("diff --name-only"), "");

    has(
        &repo.ok("commit one -m Edit -- 'src/*'")["warnings"],
        "Checked",
    );
    assert_eq!(repo.git("show --format= --name-only"), "src/*");
    let ours = repo.read("../variables");
    repo.sh("git add src/other; git commit -qm Plain -- src/other");
    assert_eq!(ours, repo.read("../variables"));
}

#[test]
fn the_callers_way_of_reading_paths_is_not_ours() {
    let repo = Repo::new().env("GIT_LITERAL_PATHSPECS", "1");
    repo.sh("git handoff add One --alias one --claim; touch new");
    repo.ok("commit one -m Edit -- new");
    assert_eq!(repo.git("show --format= --name-only"), "new");
}

#[test]
fn doctor_names_a_misspelt_key_or_value() {
    let repo = Repo::new();
    for (setting, words) in [
        ("handoff.pushPolcy=true", "rename it to handoff.pushPolicy"),
        ("handof.autoSync=off", "rename it to handoff.autoSync"),
        (
            "handoff.runner.codex.comand=x",
            "handoff.runner.NAME.command",
        ),
        ("handoff.zzz=1", "no setting handoff.zzz"),
        ("handoff.pushPolicy=ture", "true or false"),
        ("handoff.autoSync=al", "shared, all or off"),
        ("handoff.timeout=20s", "number of seconds"),
        ("handoff.mainBranch=mian", "a branch that exists"),
        ("handoff.approvers=missing", "lets nobody approve"),
    ] {
        let ran = repo.run("git", &format!("-c {setting} handoff doctor"), "");
        assert_eq!(ran.code, 1, "{setting}");
        has(&ran.out, words);
    }
    repo.git(
        "-c handoff.PUSHPOLICY -c handoff.background=no \
         -c handoff.allowRedact=1 -c handoff.runner.codex.command=codex handoff doctor",
    );
}
