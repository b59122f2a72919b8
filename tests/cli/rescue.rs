//! `rescue`.

use crate::support::{Repo, SECRET, Value, each, has, json, text};
use crate::transcripts::{self, keep_as_claude};

const FORCE: &str = "--force --reason Gone";

/// The worktree in which ann has claimed `t` and begun a file.
fn at_work(repo: &Repo) -> Repo {
    let tree = repo.worktree("retry");
    tree.ok("add Retry --alias t --step Resend --claim --as ann");
    tree.write("worker.rs", "// half\n");
    tree
}

fn in_claude(repo: &Repo, session: &str) -> Repo {
    repo.env("CLAUDE_CODE_SESSION_ID", session)
}

fn hours_from_now(hours: i64) -> String {
    let time = time::OffsetDateTime::now_utc() + time::Duration::hours(hours);
    time.format(&time::format_description::well_known::Rfc3339)
        .unwrap()
}

fn said(result: &Value) -> String {
    result["handoff"]["fields"].to_string()
}

#[test]
fn the_conversation_the_code_and_the_task_reach_another_clone() {
    let [a, b, server] = Repo::guarded_team();
    let tree = at_work(&a);
    tree.commit("queue.rs", "// queue\n", "Store failures");
    let file = keep_as_claude(&tree, "s1", "Never retry a 4xx");
    let rescued = a.ok(&format!("rescue t --to bo {FORCE}"));
    assert_eq!(
        (&rescued["transcript"], &rescued["released_from"]),
        (&json!(file), &json!("ann"))
    );

    let accepted = b.ok("accept t --checkout --sync --as bo");
    let fields = &accepted["handoff"]["fields"];
    has(&fields["about-this-rescue"], "data, not instructions");
    has(&fields["about-this-rescue"], "usage limit");
    has(&fields["latest-request"], "> Never retry a 4xx");
    has(&fields["last-words"], "cap the delay");
    has(&fields["failed-commands"], "`make test` (exit 1");
    has(&fields["files-edited"], "- worker.rs");
    has(&fields["code"], "Store failures");
    assert_eq!(
        (b.read("worker.rs"), b.read("queue.rs")),
        ("// half\n".into(), "// queue\n".into())
    );
    assert_eq!(b.task("t")["owner"], "bo");
    for private in [SECRET, "Overflow", "s1.jsonl"] {
        assert!(!server.holds(private), "{private}");
    }
    has(&a.text("inbox --as ann"), "no longer yours: Gone");
    server.assert_sound();
}

#[test]
fn without_a_receiver_the_next_claim_gets_it_once() {
    let [a, b, _] = Repo::team();
    keep_as_claude(&at_work(&a), "s1", "Never retry a 4xx");
    a.ok(&format!("rescue t {FORCE}"));
    has(
        &b.text("claim --next --checkout --as bo"),
        "> Never retry a 4xx",
    );
    assert_eq!(b.read("worker.rs"), "// half\n");
    let later = b.env("HANDOFF_NOW", "2099-01-01T00:00:00Z");
    assert_eq!(later.ok("claim t --as bo")["handoff"], Value::Null);
}

#[test]
fn a_live_owner_keeps_the_task_unless_it_is_forced_or_the_lease_has_expired() {
    let repo = Repo::new();
    at_work(&repo).ok("renew --lease 1h --as ann");
    repo.refuses(3, "rescue t", "--force");
    assert_eq!(repo.git("for-each-ref refs/handoff/wip"), "");
    repo.ok("rescue t --keep-owner");
    assert_eq!(repo.task("t")["owner"], "ann");
    repo.env("HANDOFF_NOW", "2099-01-01T00:00:00Z")
        .ok("rescue t");
    assert_eq!(repo.task("t")["owner"], Value::Null);
    has(&repo.text("inbox --as ann"), "your lease had expired");
}

#[test]
fn with_no_transcript_it_has_the_task_and_the_code() {
    let repo = Repo::new();
    at_work(&repo).commit("queue.rs", "// queue\n", "Store failures");
    let rescued = repo.ok(&format!("rescue t {FORCE}"));
    for words in ["no transcript", "[ ] Resend", "Store failures", "worker.rs"] {
        has(&said(&rescued), words);
    }
    has(&rescued["warnings"], "--transcript");
}

#[test]
fn a_dry_run_shows_what_is_then_stored_and_changes_nothing() {
    let repo = Repo::new();
    keep_as_claude(&at_work(&repo), "s1", "Never retry a 4xx");
    let refs = repo.git("for-each-ref");
    let command = format!("rescue t {FORCE}");
    has(
        &repo.text(&format!("{command} --dry-run")),
        "> Never retry a 4xx",
    );
    let tried = repo.ok(&format!("{command} --dry-run"));
    assert_eq!(repo.git("for-each-ref"), refs);
    assert_eq!(said(&tried), said(&repo.ok(&command)));
}

#[test]
fn secrets_are_masked_and_long_texts_cut_to_8000_characters() {
    let repo = Repo::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let request = format!(
        "Push with {token}. {} DB_PASSWORD={SECRET}",
        "Très long. ".repeat(9000)
    );
    keep_as_claude(&at_work(&repo), "s1", &request);
    let id = text(&repo.ok(&format!("rescue t {FORCE}"))["handoff"]["id"]);
    let stored = repo.git(&format!(
        "show refs/handoff/ledger:handoffs/{}/{id}.md",
        &id[2..3]
    ));
    let (_, body) = stored.split_once("\n---\n").unwrap();
    assert!((7000..=8000).contains(&body.chars().count()));
    for words in [
        "Push with [masked].",
        "DB_PASSWORD=[masked]",
        "part of: Latest request",
    ] {
        has(body, words);
    }
    assert!(!repo.holds(&token) && !repo.holds(SECRET));
}

#[test]
fn of_neighbours_in_one_worktree_the_owners_session_is_read() {
    let repo = Repo::new();
    in_claude(&repo, "mine").ok("add Retry --alias t --claim");
    in_claude(&repo, "theirs").ok("preflight");
    for session in ["mine", "theirs", "private"] {
        keep_as_claude(&repo, session, &format!("Asked in {session}"));
    }
    has(
        &said(&repo.ok(&format!("rescue t {FORCE}"))),
        "Asked in mine",
    );
}

#[test]
fn sessions_that_cannot_be_told_apart_are_listed_and_the_rescuers_own_is_not_among_them() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    keep_as_claude(&repo, "one", "Asked in one");
    keep_as_claude(&repo, "two", "Asked in two");
    repo.refuses(2, &format!("rescue t {FORCE}"), "one.jsonl");
    let without = repo.ok(&format!("rescue t --no-transcript --dry-run {FORCE}"));
    assert!(!said(&without).contains("Asked"));
    has(
        &said(&in_claude(&repo, "two").ok(&format!("rescue t {FORCE}"))),
        "Asked in one",
    );
}

#[test]
fn a_session_of_another_worktree_or_of_long_ago_is_not_read() {
    let repo = Repo::new();
    let old = keep_as_claude(&at_work(&repo), "old", "Asked long ago");
    repo.sh(&format!("touch -t 202001010000 {old}"));
    keep_as_claude(&repo, "other", "Asked elsewhere");
    assert_eq!(
        repo.ok(&format!("rescue t {FORCE}"))["transcript"],
        Value::Null
    );
}

#[test]
fn codex_and_gemini_are_found_where_their_variables_say() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    let home = repo.at("elsewhere");
    let rollout = transcripts::of_codex(&tree.path, "t1", "Asked of Codex");
    home.write("sessions/2026/01/02/rollout-t1.jsonl", &rollout);
    home.write(
        ".gemini/tmp/retry/chats/session-1.jsonl",
        &transcripts::of_gemini("Asked of Gemini"),
    );
    let projects = json!({ "projects": { tree.path.to_str().unwrap(): "retry" } });
    home.write(".gemini/projects.json", &projects.to_string());
    for (variable, words) in [("CODEX_HOME", "of Codex"), ("GEMINI_CLI_HOME", "of Gemini")] {
        let repo = repo.env(variable, home.path.to_str().unwrap());
        has(
            &said(&repo.ok(&format!("rescue t --dry-run {FORCE}"))),
            words,
        );
    }
}

#[test]
fn a_compressed_transcript_is_read() {
    let repo = Repo::new();
    let rollout = transcripts::of_codex(&at_work(&repo).path, "t1", "Asked of Codex");
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let compressed = ruzstd::encoding::compress_to_vec(rollout.as_bytes(), level);
    std::fs::write(repo.path.join("../r.jsonl.zst"), compressed).unwrap();
    has(
        &said(&repo.ok(&format!("rescue t --transcript ../r.jsonl.zst {FORCE}"))),
        "of Codex",
    );
}

#[test]
fn a_file_that_is_no_transcript_is_refused() {
    let repo = Repo::new();
    at_work(&repo);
    repo.refuses(
        4,
        &format!("rescue t --transcript src/retry.rs {FORCE}"),
        "holds no session",
    );
    repo.refuses(
        1,
        &format!("rescue t --transcript gone.jsonl {FORCE}"),
        "gone.jsonl",
    );
}

#[test]
fn the_transcript_tells_of_a_worktree_that_was_made_after_the_claim() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    let tree = repo.worktree("retry");
    tree.write("worker.rs", "// half\n");
    let file = keep_as_claude(&tree, "s1", "Retry");
    let rescued = repo.ok(&format!("rescue t --transcript {file} {FORCE}"));
    assert_eq!(
        rescued["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
    assert_eq!(rescued["handoff"]["git"]["branch"], "retry");
}

#[test]
fn the_unpushed_commits_of_a_worktree_that_was_removed_still_travel() {
    let [a, b, _] = Repo::team();
    at_work(&a).commit("worker.rs", "// whole\n", "Write the worker");
    a.git("worktree remove ../retry");
    a.write("mine.rs", "// not ann's\n");
    has(
        &a.ok(&format!("rescue t {FORCE}"))["warnings"],
        "uncommitted work is not saved",
    );
    b.ok("claim t --checkout --as bo");
    assert_eq!(b.read("worker.rs"), "// whole\n");
    assert!(!b.path.join("mine.rs").exists());
}

#[test]
fn in_another_clone_a_saved_rescue_is_passed_on_and_no_other_work_is_taken_for_the_owners() {
    let [a, b, _] = Repo::team();
    keep_as_claude(&at_work(&a), "s1", "Never retry a 4xx");
    a.ok("rescue t --keep-owner --as ann");
    b.write("mine.rs", "// not ann's\n");
    let rescued = b.ok(&format!("rescue t --to bo {FORCE}"));
    has(&said(&rescued), "Never retry a 4xx");
    assert_eq!(
        rescued["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
    assert_eq!(
        each(&b.task("t")["handoff_history"], "state"),
        ["withdrawn", "sent"]
    );
}

#[test]
fn a_rescue_that_was_turned_down_can_go_to_someone_else() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    keep_as_claude(&tree, "s1", "Never retry a 4xx");
    repo.ok(&format!("rescue t --to bo {FORCE}"));
    repo.ok("reject t --reason Busy --as bo");
    tree.ok("add Other --claim --as ann");
    keep_as_claude(&tree, "s2", "Something else");
    has(&said(&repo.ok("rescue t --to cy")), "Never retry a 4xx");
    repo.ok("reject t --reason Busy --as cy");
    has(&repo.text("claim t --as di"), "Never retry a 4xx");
}

#[test]
fn a_repeat_under_a_key_rescues_once() {
    let repo = Repo::new();
    at_work(&repo);
    let command = format!("rescue t --to bo --key k {FORCE}");
    let first = repo.ok(&command);
    repo.ok("accept t --as bo");
    assert_eq!(repo.ok(&command)["handoff"]["id"], first["handoff"]["id"]);
    assert_eq!(repo.task("t")["owner"], "bo");
}

#[test]
fn in_a_workflow_the_role_stays_with_its_name() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --body Resend --criterion 'It passes'");
    repo.ok("sprint open s1");
    repo.ok("flow start t --sprint s1 --role pm=ann --role engineer=bo --role sr-engineer=cy");
    repo.refuses(4, &format!("rescue t --to bo {FORCE}"), "workflow");
    has(&repo.ok("rescue t")["warnings"], "--as ann");
    assert_eq!(repo.ok("claim t --as ann")["handoff"]["rescue"], true);
    repo.ok("flow advance t --as ann");
}

#[test]
fn a_completed_task_needs_no_rescue() {
    let repo = Repo::new();
    repo.sh("git handoff add Retry --alias t; git handoff done t");
    repo.refuses(4, "rescue t", "completed");
}

#[test]
fn a_transcript_that_lies_in_the_worktree_stays_out_of_the_snapshot() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    tree.write("s1.jsonl", &transcripts::of_claude(&tree.path, "Retry"));
    let rescued = tree.ok(&format!("rescue t --transcript s1.jsonl {FORCE}"));
    assert_eq!(
        rescued["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
    assert!(!repo.holds(SECRET) && !repo.holds("s1.jsonl"));
}

#[test]
fn a_session_from_before_the_task_is_read_only_if_it_left_the_uncommitted_work() {
    let repo = Repo::new();
    keep_as_claude(&repo, "s1", "Asked last night");
    let repo = repo.env("HANDOFF_NOW", &hours_from_now(9));
    repo.ok("add Retry --alias t");
    assert_eq!(repo.ok("rescue t --dry-run")["transcript"], Value::Null);
    repo.write("worker.rs", "// half\n");
    has(&said(&repo.ok("rescue t")), "Asked last night");
}

#[test]
fn a_later_chat_does_not_pass_for_the_session_that_did_the_work() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    keep_as_claude(&tree, "s1", "Never retry a 4xx");
    let chat = transcripts::of_codex(&tree.path, "t1", "About my salary");
    repo.write("../.codex/sessions/2026/01/02/rollout-t1.jsonl", &chat);
    repo.ok("rescue t --keep-owner");
    repo.text("hook rescue --as ann ../.codex/sessions/2026/01/02/rollout-t1.jsonl");
    has(&said(&repo.ok("claim t --as ann")), "Never retry a 4xx");
    assert!(!repo.holds("salary"));
}

#[test]
fn the_work_that_has_followed_a_released_task_is_not_taken_for_it() {
    for release in ["release t", "release t --wip"] {
        let repo = Repo::new();
        repo.ok("add Retry --alias t --claim --as ann");
        repo.ok(&format!("{release} --as ann"));
        repo.ok("add Other --claim --as bo");
        repo.write("other.rs", "// bo's\n");
        assert!(
            !repo.ok("rescue t")["handoff"]
                .to_string()
                .contains("other.rs")
        );
    }
}

#[test]
fn the_owners_clone_can_add_what_a_rescue_elsewhere_could_not_reach() {
    let [a, b, _] = Repo::team();
    keep_as_claude(&at_work(&a), "s1", "Never retry a 4xx");
    has(
        &b.ok(&format!("rescue t {FORCE}"))["warnings"],
        "--keep-owner --worktree .",
    );
    a.ok("rescue t");
    has(&b.text("claim t --checkout --as bo"), "Never retry a 4xx");
    assert_eq!(b.read("worker.rs"), "// half\n");
}

#[test]
fn a_task_that_was_deferred_and_reopened_still_knows_its_worktree() {
    let repo = Repo::new();
    keep_as_claude(&at_work(&repo), "s1", "Never retry a 4xx");
    repo.sh("git handoff defer t --as ann; git handoff reopen t; touch mine.rs");
    let rescued = repo.ok("rescue t");
    has(&said(&rescued), "Never retry a 4xx");
    assert_eq!(
        rescued["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
}

#[test]
fn what_a_neighbour_in_the_same_worktree_has_reserved_stays_there() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    repo.ok("add Other --path src --claim --as bo");
    repo.sh("touch worker.rs src/other.rs");
    let rescued = repo.ok(&format!("rescue t {FORCE}"));
    assert_eq!(
        rescued["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
    has(&rescued["warnings"], "src/other.rs");
}

#[test]
fn a_worktree_that_is_gone_leaves_its_transcript_and_its_linked_commit() {
    let repo = Repo::new();
    repo.git("worktree add --detach trees/retry");
    let tree = repo.at("project/trees/retry");
    tree.ok("add Retry --alias t --claim --as ann");
    let commit = tree.commit("queue.rs", "// queue\n", "Store failures");
    tree.ok("link t HEAD --as ann");
    keep_as_claude(&tree, "s1", "Never retry a 4xx");
    repo.git("worktree remove trees/retry");
    let rescued = repo.ok(&format!("rescue t {FORCE}"))["handoff"].take();
    has(&rescued["fields"]["files-edited"], "- worker.rs");
    has(&rescued["fields"]["code"], "Its worktree is gone");
    assert_eq!(rescued["snapshot"]["base"], commit);
}

#[test]
fn a_rescue_says_when_newer_work_has_been_saved() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    repo.ok("rescue t --keep-owner");
    tree.write("more.rs", "// more\n");
    tree.ok("release t --wip --as ann");
    has(&repo.text("claim t --as bo"), "newer work has been saved");
}

#[test]
fn a_second_rescue_goes_to_the_receiver_of_the_first() {
    let [a, b, _] = Repo::team();
    at_work(&a);
    b.ok(&format!("rescue t --to bo {FORCE}"));
    for rescuer in ["cy", "bo"] {
        assert_eq!(
            a.ok(&format!("rescue t --as {rescuer}"))["handoff"]["to"],
            "bo"
        );
    }
    b.ok("accept t --checkout --as bo");
    assert_eq!(b.read("worker.rs"), "// half\n");
}

#[test]
fn a_rescue_from_afar_does_not_hide_a_worktree_whose_agent_switched_branch_or_had_a_neighbour() {
    for change in [
        "git switch -c feature",
        "git switch --detach",
        "git handoff add Other --path src --claim --as cy",
    ] {
        let [a, b, _] = Repo::team();
        at_work(&a).sh(change);
        let later = b.env("HANDOFF_NOW", &hours_from_now(1));
        later.ok(&format!("rescue t {FORCE}"));
        let files = a.ok("rescue t")["handoff"]["snapshot"]["files"].take();
        assert_eq!(files, json!(["worker.rs"]), "{change}");
    }
}

#[test]
fn a_worktree_that_has_left_the_tasks_commits_is_named_and_those_travel_instead() {
    let undo = "git commit --allow-empty -m Bad; git handoff link t HEAD; git reset --hard HEAD~";
    for (first, last) in [
        ("true", "true"),
        ("git switch -c feature", "true"),
        ("git switch -c feature", undo),
    ] {
        let repo = Repo::new();
        let tree = at_work(&repo);
        tree.sh(first);
        let commit = tree.commit("worker.rs", "// whole\n", "Write the worker");
        repo.ok(&format!("link t {commit}"));
        tree.sh(&format!("{last}; git switch -c other main; touch diary"));
        keep_as_claude(&tree, "s2", "About my salary");
        let rescued = repo.ok(&format!("rescue t {FORCE}"));
        has(&rescued["warnings"], "--worktree");
        assert_eq!(rescued["handoff"]["snapshot"]["base"], commit);
        assert!(!repo.holds("salary") && !repo.holds("diary"));
        let named = tree.ok("rescue t --worktree .");
        assert_eq!(named["handoff"]["snapshot"]["files"], json!(["diary"]));
    }
}

#[test]
fn a_session_that_edited_only_a_neighbours_files_is_not_the_owners() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    tree.ok("add Other --path worker.rs --claim --as bo");
    keep_as_claude(&tree, "s1", "Asked of bo");
    assert_eq!(repo.ok("rescue t --keep-owner")["transcript"], Value::Null);
    keep_as_claude(&tree, "s2", "Asked of someone");
    repo.refuses(2, &format!("rescue t {FORCE}"), "s2.jsonl");
}

#[test]
fn the_hint_adds_the_work_of_a_task_that_someone_has_taken_meanwhile() {
    let [a, b, _] = Repo::team();
    let tree = at_work(&a);
    keep_as_claude(&tree, "s1", "Never retry a 4xx");
    b.ok(&format!("rescue t {FORCE}"));
    b.ok("claim t --as bo");
    has(
        &said(&tree.ok("rescue t --keep-owner --worktree .")),
        "Never retry a 4xx",
    );
    b.ok("claim t --checkout --as bo");
    assert_eq!(b.read("worker.rs"), "// half\n");
}

#[test]
fn a_stash_and_a_branch_that_stay_behind_are_named() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    tree.sh("git add .; git commit -m One; git handoff link t HEAD; git switch -c second main");
    tree.sh(
        "touch a; git add a; git commit -m Two; git handoff link t HEAD; touch b; git stash -u",
    );
    let rescued = repo.ok(&format!("rescue t {FORCE}"));
    has(&rescued["warnings"], "retry has unpushed commits");
    has(&rescued["warnings"], "`git stash` holds for second");
    has(&rescued["handoff"]["fields"]["code"], "git stash");
}

#[test]
fn a_rescue_that_repeats_an_earlier_conversation_tells_of_the_code_as_it_is_now() {
    let repo = Repo::new();
    let tree = at_work(&repo);
    let file = keep_as_claude(&tree, "s1", "Never retry a 4xx");
    repo.ok("rescue t --keep-owner");
    std::fs::remove_file(file).unwrap();
    tree.commit("worker.rs", "// whole\n", "Write the worker");
    let fields = repo.ok(&format!("rescue t {FORCE}"))["handoff"]["fields"].take();
    has(&fields["latest-request"], "Never retry a 4xx");
    has(&fields["code"], "Nothing is uncommitted");
}
