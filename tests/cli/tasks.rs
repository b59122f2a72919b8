use crate::support::{LEDGER, Repo, Value, each, has, json, page, text};

#[test]
fn done_needs_every_step_checked() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias R1 --step one --step two --claim");
    repo.refuses(4, "done r1", "unchecked steps: 1, 2");
}

#[test]
fn steps_are_added_moved_dropped_and_checked_by_position() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias R1 --step one --step two --claim");
    repo.refuses(2, "step check r1 3", "no step 3");
    repo.ok("step add r1 three");
    repo.ok("step move r1 3 1");
    repo.ok("step drop r1 3");
    assert_eq!(
        repo.ok("step check r1 1 2")["task"]["steps"],
        json!([{"text": "three", "done": true}, {"text": "one", "done": true}])
    );
}

/// A repository in which ann has just completed the task `r1`, and the version before that.
fn with_a_completed_task() -> (Repo, String) {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias R1 --claim");
    let before = repo.tip();
    repo.ok("done r1 --commit HEAD");
    (repo, before)
}

#[test]
fn a_completed_task_leaves_the_list_and_a_note_on_its_commit() {
    let (repo, _) = with_a_completed_task();
    has(
        &repo.git("notes --ref=handoff show HEAD"),
        "completed: Retry",
    );
    assert_eq!(repo.ok("list")["tasks"], json!([]));
}

#[test]
fn history_keeps_a_task_as_it_was_before_it_was_completed() {
    let (repo, before) = with_a_completed_task();
    assert_eq!(
        repo.ok(&format!("show r1 --at {before}"))["task"]["state"],
        "in_progress"
    );
    has(&repo.text("diff"), "+state: completed");
}

#[test]
fn a_task_that_someone_else_reopens_has_no_owner() {
    let (repo, _) = with_a_completed_task();
    assert_eq!(repo.by("bo").ok("reopen r1")["task"]["owner"], Value::Null);
    assert_eq!(
        each(&repo.ok("log r1 -n 2")["events"], "op"),
        ["reopen", "done"]
    );
}

#[test]
fn ownership_yields_only_to_force_and_the_loser_is_told() {
    let repo = Repo::new();
    repo.ok("add One --alias one --path src --claim --as Ann");
    repo.at("project/src")
        .ok("add Two --alias two --path retry.rs");
    repo.ok("claim one --as ANN");
    repo.refuses(3, "update one --title X --as bo", "owned by Ann");
    repo.refuses(3, "claim two --as bo", "reserved by Ann");
    repo.refuses(2, "claim one --force --as bo", "--reason");
    repo.ok("note one Hello --as bo");
    repo.ok("claim one --force --reason gone --as bo");
    has(
        &repo.ok("inbox --as ann")["messages"],
        "no longer yours: gone",
    );
    assert_eq!(repo.ok("release --all --as bo")["task"]["state"], "pending");
}

#[test]
fn next_goes_by_order_then_urgency_and_skips_what_is_blocked() {
    let repo = Repo::new().by("ann");
    for task in [
        "a --priority 3",
        "b --priority 1",
        "c --priority 0 --needs a",
        "d --priority 4",
    ] {
        repo.ok(&format!("add {0} --alias {task}", &task[..1]));
    }
    repo.refuses(4, "update a --needs c", "cycle");
    assert_eq!(repo.ok("claim --next")["task"]["alias"], "b");
    repo.ok("release b");
    assert_eq!(each(&repo.ok("preflight")["ask"]["tasks"], "title"), ["b"]);
    repo.ok("order d --leave b");
    let next = repo.ok("claim --next");
    assert_eq!(
        (&next["task"]["alias"], &next["ask"]),
        (&json!("d"), &Value::Null)
    );
    assert_eq!(repo.ok("claim --next")["task"]["alias"], "a");
    repo.refuses(3, "claim --next", "no task is ready");
}

#[test]
fn a_lease_is_renewed_by_writes_and_taken_over_once_expired() {
    let repo = Repo::new();
    let at = |hour: &str| repo.env("HANDOFF_NOW", &format!("2026-01-01T{hour}:00:00Z"));
    at("01").ok("add One --alias one --claim --lease 2h --as ann");
    at("02").ok("add Other --as ann");
    at("04").refuses(3, "claim one --as bo", "owned by ann");
    at("05").ok("claim one --as bo");
    at("05").refuses(3, "renew --as ann", "bo has taken it over");
}

#[test]
fn a_repeat_with_the_same_key_returns_the_first_result() {
    let repo = Repo::new();
    let first = repo.ok("add One --alias one --key k");
    assert_eq!(
        repo.ok("add One --alias one --key k")["task"],
        first["task"]
    );
    assert_eq!(repo.tip(), first["version"]);
}

#[test]
fn a_key_is_refused_for_another_request_or_actor() {
    let repo = Repo::new();
    repo.ok("add One --key k");
    repo.refuses(4, "add Else --key k", "key");
    repo.refuses(4, "add One --key k --as bo", "key");
}

#[test]
fn a_dry_run_gives_its_warnings_and_writes_nothing() {
    let repo = Repo::new();
    let first = repo.ok("add 'Fix the login page'");
    has(
        &repo.ok("add 'fix login pages' --dry-run")["warnings"],
        "similar",
    );
    assert_eq!(repo.tip(), first["version"]);
}

#[test]
fn expect_ignores_changes_to_other_tasks() {
    let repo = Repo::new();
    let version = repo.ok("add One --alias one")["version"].take();
    repo.ok("add Unrelated");
    assert_eq!(
        repo.ok(&format!("update one --body a --expect {version}"))["task"]["body"],
        "a"
    );
}

#[test]
fn expect_refuses_a_write_to_what_has_changed() {
    let repo = Repo::new();
    let version = repo.ok("add One --alias one")["version"].take();
    repo.ok("update one --body a");
    repo.refuses(
        3,
        &format!("purge --confirm purge --expect {version}"),
        "has changed",
    );
    repo.refuses(
        3,
        &format!("update one --body b --expect {version}"),
        "has changed",
    );
}

#[test]
fn a_title_or_a_list_of_steps_over_its_limit_is_refused() {
    let repo = Repo::new();
    repo.refuses(4, &format!("add {}", "x".repeat(501)), "500 characters");
    repo.refuses(
        4,
        &format!("add X {}", "--step s ".repeat(1001)),
        "1,000 steps",
    );
}

#[test]
fn a_blank_title_is_refused() {
    Repo::new().refuses(2, "add ' '", "empty");
}

#[test]
fn a_path_outside_the_work_tree_is_refused() {
    Repo::new().refuses(2, "add X --path ../out", "inside the work tree");
}

#[test]
fn a_beginning_that_fits_several_ids_is_refused() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.ok("add Two");
    repo.refuses(2, "show t-", "matches several");
}

#[test]
fn a_commit_of_the_project_is_not_a_version() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.refuses(2, "list --at HEAD", "not a version");
}

#[test]
fn an_alias_names_one_task_in_any_case() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.refuses(4, "add X --alias ONE", "already names");
}

#[test]
fn a_password_is_refused_in_the_ledger_and_goes_in_a_snapshot() {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim");
    let url = "postgres://admin:tulip-4471-anvil@db.example.invalid/app";
    repo.refuses(4, &format!("note one {url}"), "a password in a URL");
    repo.ok("note one 'Set postgres://admin:$PASSWORD@db/app, and never log the password'");
    repo.write(
        "src/retry.rs",
        &format!("// {url}\n// API_TOKEN=8d2f1c0b9a7e\n"),
    );
    assert_eq!(repo.ok("snapshot one")["warnings"].to_string(), "[]");
    assert!(repo.holds(url));
}

#[test]
fn the_text_of_a_note_or_a_message_is_in_the_log_and_in_no_subject() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.ok("note one Private");
    repo.ok("tell bo Private");
    repo.ok("done one --superseded --reason Private");
    let subjects = repo.git("log -g --format='%B %gs' refs/handoff/ledger");
    assert!(!subjects.contains("Private"), "{subjects}");
    assert_eq!(repo.text("log").matches("Private").count(), 3);
}

#[test]
fn a_credential_is_written_only_with_allow_secret() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let note = format!("note one ghp_{}", "a1".repeat(18));
    repo.refuses(4, &note, "GitHub token");
    has(
        &repo.ok(&format!("{note} --allow-secret"))["task"]["notes"],
        "ghp_",
    );
}

#[test]
fn outside_a_repository_the_error_says_how_to_make_one() {
    has(&Repo::folder().exits(1, "list")["error"], "git init");
}

#[test]
fn text_never_drives_the_terminal_and_a_closed_pipe_is_quiet() {
    let repo = Repo::new();
    repo.ok("add 'Red \x1b[31m\x07' --alias red --body '\x1b]0;title'");
    assert!(
        !repo
            .sh(&format!(
                "for c in list 'show red' log diff preflight render board; \
         do git handoff $c; done; git log {LEDGER}"
            ))
            .contains('\x1b')
    );
    repo.feed("import -", &page(3000));
    assert_eq!(
        repo.sh("set -o pipefail; git handoff list 2>err | head -1 >/dev/null; cat err"),
        ""
    );
}

#[test]
fn sessions_get_names_of_their_own_past_the_roster() {
    let repo = Repo::new();
    let names: std::collections::HashSet<_> = (0..103)
        .map(|n| text(&repo.ok(&format!("preflight --session s{n}"))["agent"]["name"]))
        .collect();
    assert_eq!(names.len(), 103);
    let codex = repo.env("CODEX_THREAD_ID", "s1");
    let before = repo.tip();
    assert_eq!(repo.ok("preflight --session s1")["version"], before);
    codex.ok("preflight --as Kept");
    assert_eq!(
        codex.ok("preflight")["agent"],
        json!({"name": "Kept", "harness": "Codex"})
    );
    repo.env("GEMINI_CLI", "1").refuses(2, "add X", "--as");
    assert_eq!(
        repo.env("CLAUDECODE", "1").ok("add X --claim")["task"]["owner"],
        "Tester"
    );
}

#[test]
fn preflight_fits_its_budget_with_my_work_first() {
    let repo = Repo::new().by("ann");
    repo.feed("import -", &page(400));
    repo.ok(&format!(
        "add Mine --claim --next-action Continue {}",
        "--step 'A step of some length' ".repeat(200)
    ));
    for _ in 0..12 {
        repo.by("bo")
            .ok(&format!("tell ann {}", "word".repeat(200)));
    }
    for (flags, budget) in [
        ("", 8000),
        ("--json", 8000),
        ("--budget 1000", 1000),
        ("--json --budget 3000", 3000),
    ] {
        let output = repo.text(&format!("preflight {flags}"));
        assert!(
            output.chars().count() <= budget,
            "{flags}: {}",
            output.len()
        );
        has(&output.chars().take(2000).collect::<String>(), "Continue");
        has(&output.to_lowercase(), "omitted");
    }
    assert_eq!(
        each(&repo.ok("preflight --budget 0")["open"], "id").len(),
        401
    );
}

/// A value for each field that both `add` and `update` take.
const EVERY_FIELD: &str = "--alias one --step Resend --body Why --criterion Works --verify true \
    --path src --needs base --priority 0 --parent epic --estimate 45K --branch retry --summary \
    Begun --next-action Write";

fn with_a_base_and_an_epic() -> Repo {
    let repo = Repo::new();
    repo.ok("add Base --alias base");
    repo.ok("add Epic --alias epic");
    repo
}

#[track_caller]
fn assert_has_every_field(repo: &Repo) {
    let expected = json!({
        "alias": "one",
        "steps": [{"text": "Resend", "done": false}],
        "body": "Why",
        "criteria": ["Works"],
        "verify": ["true"],
        "paths": ["src"],
        "needs": [repo.task("base")["id"]],
        "priority": 0,
        "parent": repo.task("epic")["id"],
        "estimate": 45_000,
        "branch": "retry",
        "summary": "Begun",
        "next_action": "Write",
    });
    let task = repo.task("one");
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&task[key], value, "{key}");
    }
}

#[test]
fn add_sets_every_field() {
    let repo = with_a_base_and_an_epic();
    repo.ok(&format!("add One {EVERY_FIELD}"));
    assert_has_every_field(&repo);
}

#[test]
fn update_sets_every_field() {
    let repo = with_a_base_and_an_epic();
    let id = repo.ok("add One")["task"]["id"].take();
    repo.ok(&format!("update {id} {EVERY_FIELD}"));
    assert_has_every_field(&repo);
}

#[test]
fn update_changes_the_title_and_the_state() {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim");
    let task = repo.ok("update one --title Other --state testing")["task"].take();
    assert_eq!(task["title"], "Other");
    assert_eq!(task["state"], "testing");
}

#[test]
fn each_drop_flag_removes_only_the_item_that_it_names() {
    let repo = with_a_base_and_an_epic();
    repo.ok(
        "add One --alias one --criterion a --criterion b --verify true --verify false --path src \
         --path docs --needs base --needs epic",
    );
    assert_eq!(
        repo.ok("update one --drop-criterion a")["task"]["criteria"],
        json!(["b"])
    );
    assert_eq!(
        repo.ok("update one --drop-verify false")["task"]["verify"],
        json!(["true"])
    );
    assert_eq!(
        repo.ok("update one --drop-path src")["task"]["paths"],
        json!(["docs"])
    );
    assert_eq!(
        repo.ok("update one --drop-need base")["task"]["needs"],
        json!([repo.task("epic")["id"]])
    );
}

#[test]
fn a_body_or_a_note_comes_from_a_file_or_from_stdin() {
    let repo = Repo::new();
    repo.write("body.md", "From a file");
    assert_eq!(
        repo.ok("add One --alias one --file body.md")["task"]["body"],
        "From a file"
    );
    repo.feed("update one --file -", "From stdin");
    assert_eq!(repo.task("one")["body"], "From stdin");
    assert_eq!(
        each(&repo.ok("note one --file body.md")["task"]["notes"], "text"),
        ["From a file"]
    );
}

#[test]
fn uncheck_opens_a_step_again() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a --step b");
    repo.ok("step check one 1 2");
    assert_eq!(
        each(&repo.ok("step uncheck one 2")["task"]["steps"], "done"),
        ["true", "false"]
    );
}

#[test]
fn done_records_how_the_work_was_verified() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let task = repo.ok("done one --verified '3 tests pass'")["task"].take();
    assert_eq!(each(&task["verifications"], "text"), ["3 tests pass"]);
}

#[test]
fn a_superseded_task_needs_a_reason_and_no_checked_steps() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a");
    repo.refuses(2, "done one --superseded", "reason");
    let task = repo.ok("done one --superseded --reason 'Not needed'")["task"].take();
    assert_eq!(task["state"], "completed");
    assert_eq!(task["superseded"], "Not needed");
}

#[test]
fn a_deferred_task_keeps_its_reason_and_waits_until_it_is_reopened() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let task = repo.ok("defer one --reason 'After the release'")["task"].take();
    assert_eq!(task["state"], "deferred");
    has(&task["notes"], "After the release");
    repo.exits(3, "claim --next");
    assert_eq!(repo.ok("reopen one")["task"]["state"], "pending");
    assert_eq!(repo.ok("claim --next")["task"]["alias"], "one");
}

#[test]
fn restore_brings_back_one_task_and_leaves_the_others() {
    let repo = with_a_base_and_an_epic();
    repo.ok("update base --title Changed");
    repo.ok("update epic --title Kept");
    repo.ok("restore ~2 base");
    assert_eq!(repo.titles(), ["Base", "Kept"]);
}

#[test]
fn each_limit_has_a_hint_of_its_own() {
    let repo = Repo::new();
    repo.write("long.md", &"x".repeat(300_000));
    for (command, hint) in [
        (format!("add {}", "x".repeat(501)), "in the body"),
        (format!("add T --as {}", "x".repeat(81)), "a shorter one"),
        (
            format!("add T {}", "--step s ".repeat(1001)),
            "several tasks",
        ),
        ("add T --file long.md".to_owned(), "in a file"),
    ] {
        has(&repo.exits(4, &command)["error"]["hint"], hint);
    }
}

#[test]
fn words_that_begin_with_a_dash_are_text_and_a_misspelt_flag_is_not() {
    let repo = Repo::new();
    repo.ok("add '--force is ignored' --alias one --body '- a body'");
    repo.ok("note one '- first\n- second'");
    repo.ok("step add one '-5 degrees' --as ann");
    let task = repo.task("one");
    assert_eq!(
        [&task["title"], &task["body"]],
        ["--force is ignored", "- a body"]
    );
    assert_eq!(task["notes"][0]["text"], "- first\n- second");
    assert_eq!(task["steps"][0]["text"], "-5 degrees");
    repo.refuses(2, "note one --fiel", "--fiel");
    repo.refuses(2, "note one '--fiel=a b'", "--fiel");
}
