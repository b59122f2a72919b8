//! The lines that we print for husky, lefthook and pre-commit, in the real programs.

use crate::hooks::assert_link_follows_amend_and_rebase;
use crate::support::{REQUEST, Repo, Value, each, has, is_installed, json, text};

/// A clone that has not joined yet, and its server.
fn clone_and_server() -> [Repo; 2] {
    let server = Repo::new().cloned("server", "--bare");
    [server.cloned("clone", "").by("ann"), server]
}

/// Each hook with what is to be added for it.
fn advice(repo: &Repo) -> Vec<Value> {
    repo.ok("init");
    let said = repo.ok("hook install --guard");
    let lists = ["hooks", "helpers"].map(|key| said[key].as_array().unwrap().clone());
    let all = lists.concat();
    for hook in &all {
        has(&text(&hook["advice"]), &text(&hook["line"]));
    }
    has(
        &repo.exits(1, "doctor")["problems"],
        "the pre-push hook does not run",
    );
    all
}

/// Checks all that the hooks are for.
fn assert_hooks_work(repo: &Repo, server: &Repo) {
    repo.assert_sound();
    assert!(
        each(&repo.ok("hook install")["hooks"], "advice")
            .iter()
            .all(|advice| advice == "null")
    );
    repo.sh("git add -A; git commit -qm Hooks; git handoff add One --alias one --claim");
    assert_link_follows_amend_and_rebase(repo, "new");

    repo.sh("echo Area: > ../template; ! GIT_EDITOR=true git commit --allow-empty -t ../template");
    repo.ok("update one --path new");
    repo.by("bo").sh("echo y > new; ! git commit -am Intrude");
    repo.sh("git reset -q --hard; git push -q origin work");
    assert_eq!(server.tip(), repo.tip());

    repo.sh("git handoff add Two; git commit -q --allow-empty -m Empty; git push -q origin work");
    assert_eq!(server.tip(), repo.tip());

    repo.git("config handoff.pushPolicy true");
    repo.ok(&format!("send one --to bo --urgency blocking {REQUEST}"));
    repo.commit("new", "z", "More");
    let refused = repo.run("git", "push origin work", "");
    assert_ne!(refused.code, 0);
    has(&(refused.out + &refused.err), "waits for bo");

    let without_us = repo.env("PATH", &std::env::var("PATH").unwrap());
    without_us.git("config handoff.binary /gone");
    without_us.sh("git commit -q --allow-empty -m Alone; git push -q origin work");
}

#[test]
fn the_lines_work_in_husky() {
    if !is_installed("husky") {
        return;
    }
    let [repo, server] = clone_and_server();
    repo.sh("husky");
    for hook in advice(&repo) {
        repo.write(&text(&hook["file"]), &text(&hook["line"]));
    }
    assert_hooks_work(&repo, &server);
}

#[test]
fn the_lines_work_in_lefthook() {
    if !is_installed("lefthook") {
        return;
    }
    for (file, start, part, joint, end) in [
        ("lefthook.yml", "", "HOOK:\n  commands:\n    LINE", "\n", ""),
        (".lefthook.toml", "", "[HOOK.commands]\nLINE", "\n", ""),
        (
            "lefthook.json",
            "{",
            r#""HOOK": {"commands": {LINE}}"#,
            ",",
            "}",
        ),
    ] {
        let [repo, server] = clone_and_server();
        repo.write(file, "");
        let fill = |hook: Value| {
            part.replace("HOOK", &text(&hook["hook"]))
                .replace("LINE", &text(&hook["line"]))
        };
        let parts = Vec::from_iter(advice(&repo).into_iter().map(fill));
        repo.write(file, &[start, &parts.join(joint), end].concat());
        has(
            &repo.exits(1, "doctor")["problems"],
            "run `lefthook install`",
        );
        repo.sh("lefthook install");
        assert_hooks_work(&repo, &server);
    }
}

#[test]
fn the_lines_work_in_pre_commit() {
    if !is_installed("pre-commit") {
        return;
    }
    let [repo, server] = clone_and_server();
    let mut settings = "repos:\n".to_owned();
    repo.write(".pre-commit-config.yaml", &settings);
    for hook in advice(&repo) {
        settings += &format!("{}\n", text(&hook["line"]));
        repo.sh(text(&hook["advice"]).split('`').nth(1).unwrap());
    }
    repo.write(".pre-commit-config.yaml", &settings);
    assert_hooks_work(&repo, &server);
}

#[test]
fn our_hooks_go_on_running_when_pre_commit_comes_later() {
    if !is_installed("pre-commit") {
        return;
    }
    let [repo, server] = clone_and_server();
    repo.write(".git/hooks/pre-push", "#!/bin/sh\ntouch ../seen\n");
    repo.ok("init");
    repo.commit(".pre-commit-config.yaml", "repos: []\n", "Hooks");
    repo.sh("pre-commit install -t pre-push; git handoff init; git handoff add One; git push -q");
    assert_eq!(
        (server.tip(), repo.read("../seen")),
        (repo.tip(), String::new())
    );
    repo.assert_sound();
    assert_eq!(repo.ok("hook uninstall")["removed"], json!(["pre-push"]));
    has(&repo.read(".git/hooks/pre-push.legacy"), "touch ../seen");
}
