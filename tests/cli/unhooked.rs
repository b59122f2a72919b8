//! Commits and sync in a shell that runs no git hooks, and for an agent that git cannot name.

use crate::support::{Repo, json, text};

/// Gemini CLI's shell.
fn unhooked(repo: &Repo) -> Repo {
    let variables = [
        ("GEMINI_CLI", "1"),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "core.hooksPath"),
        ("GIT_CONFIG_VALUE_0", ""),
    ];
    let set = |repo: Repo, (name, value)| repo.env(name, value);
    variables.into_iter().fold(repo.clone(), set)
}

fn with_hooks() -> Repo {
    let repo = Repo::new();
    repo.ok("hook install");
    repo
}

fn linked(repo: &Repo) -> Vec<String> {
    repo.task("t")["commits"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect()
}

#[test]
fn the_next_command_links_the_commits_of_that_shell_and_not_the_users() {
    let repo = with_hooks();
    let gemini = unhooked(&repo);
    gemini.ok("add Retry --alias t --claim --as ann");
    let first = gemini.commit("a.rs", "// a\n", "Store failures");
    repo.commit("notes.md", "Mine\n", "Write a note");
    let second = gemini.commit("b.rs", "// b\n", "Resend them");
    gemini.ok("done t --as ann --key k");
    assert_eq!(linked(&repo), [first, second]);
}

#[test]
fn an_amended_commit_takes_the_place_of_its_link() {
    let repo = with_hooks();
    let gemini = unhooked(&repo);
    gemini.ok("add Retry --alias t --claim --as ann");
    gemini.commit("a.rs", "// a\n", "Store failures");
    gemini.ok("list");
    gemini.git("commit --amend -m 'Store all failures'");
    assert_eq!(linked(&gemini), [repo.git("rev-parse HEAD")]);
}

#[test]
fn the_hook_after_a_command_links_its_commit() {
    let repo = with_hooks();
    repo.ok("add Retry --alias t --claim --session g");
    let commit = unhooked(&repo).commit("a.rs", "// a\n", "Store failures");
    let payload = json!({"session_id": "g", "tool_name": "run_shell_command"});
    assert_eq!(repo.hook("gemini", "post-tool", payload), "");
    assert_eq!(linked(&repo), [commit]);
}

#[test]
fn with_no_background_either_every_write_reaches_the_remote() {
    let [a, _, server] = Repo::guarded_team();
    let gemini = unhooked(&a);
    gemini.ok("add Retry --alias t --claim --as ann");
    let commit = gemini.commit("a.rs", "// a\n", "Store failures");
    gemini.ok("update t --summary Stored --as ann");
    assert_eq!(server.task("t")["summary"], "Stored");
    assert_eq!(linked(&server), [commit]);
}

#[test]
fn an_agent_that_has_only_a_chosen_name_gets_its_trailer_and_its_link() {
    let repo = with_hooks();
    let copilot = repo.env("COPILOT_AGENT", "1");
    copilot.ok("add Retry --alias t --claim --as ann");
    repo.commit("notes.md", "Mine\n", "Write a note");
    let commit = copilot.commit("a.rs", "// a\n", "Store failures");
    assert_eq!(linked(&repo), [commit]);
}

#[test]
fn with_no_mark_of_a_harness_that_holds_in_the_tasks_own_worktree() {
    let repo = with_hooks();
    let tree = repo.worktree("retry");
    tree.ok("add Retry --alias t --claim --as ann");
    repo.commit("notes.md", "Mine\n", "Write a note");
    let commit = tree.commit("a.rs", "// a\n", "Store failures");
    assert_eq!(linked(&repo), [commit]);
}
