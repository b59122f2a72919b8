use crate::support::{LEDGER, Repo, Value, each, has, json, page, text};

#[test]
fn a_task_goes_from_added_to_done_and_back() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias R1 --step one --step two --claim");
    repo.refuses(4, "done r1", "unchecked steps: 1, 2");
    repo.refuses(2, "step check r1 3", "no step 3");
    repo.ok("step add r1 three");
    repo.ok("step move r1 3 1");
    repo.ok("step drop r1 3");
    assert_eq!(
        repo.ok("step check r1 1 2")["task"]["steps"],
        json!([{"text": "three", "done": true}, {"text": "one", "done": true}])
    );
    let before = repo.tip();
    repo.ok("done r1 --commit HEAD");
    has(&repo.git("notes --ref=handoff show HEAD"), "completed: Retry");
    assert_eq!(repo.ok("list")["tasks"], json!([]));
    assert_eq!(repo.ok(&format!("show r1 --at {before}"))["task"]["state"], "in_progress");
    has(&repo.text("diff"), "+state: completed");
    assert_eq!(repo.by("bo").ok("reopen r1")["task"]["owner"], Value::Null);
    assert_eq!(each(&repo.ok("log r1 -n 2")["events"], "op"), ["reopen", "done"]);
}

#[test]
fn ownership_yields_only_to_force_and_the_loser_is_told() {
    let repo = Repo::new();
    repo.ok("add One --alias one --path src --claim --as Ann");
    repo.at("project/src").ok("add Two --alias two --path retry.rs");
    repo.ok("claim one --as ANN");
    repo.refuses(3, "update one --title X --as bo", "owned by Ann");
    repo.refuses(3, "claim two --as bo", "reserved by Ann");
    repo.refuses(2, "claim one --force --as bo", "--reason");
    repo.ok("note one Hello --as bo");
    repo.ok("claim one --force --reason gone --as bo");
    has(&repo.ok("inbox --as ann")["messages"], "no longer yours: gone");
    assert_eq!(repo.ok("release --all --as bo")["task"]["state"], "pending");
}

#[test]
fn next_goes_by_order_then_urgency_and_skips_what_is_blocked() {
    let repo = Repo::new().by("ann");
    for task in ["a --priority 3", "b --priority 1", "c --priority 0 --needs a", "d --priority 4"] {
        repo.ok(&format!("add {0} --alias {task}", &task[..1]));
    }
    repo.refuses(4, "update a --needs c", "cycle");
    assert_eq!(repo.ok("claim --next")["task"]["alias"], "b");
    assert_eq!(each(&repo.ok("preflight")["ask"]["tasks"], "title"), ["b"]);
    repo.ok("order d");
    let next = repo.ok("claim --next");
    assert_eq!((&next["task"]["alias"], &next["ask"]), (&json!("d"), &Value::Null));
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
fn keys_expectations_and_dry_runs() {
    let repo = Repo::new();
    let first = repo.ok("add 'Fix the login page' --alias one --key k");
    assert_eq!(repo.ok("add 'Fix the login page' --alias one --key k")["task"], first["task"]);
    repo.refuses(4, "add Else --key k", "key");
    has(&repo.ok("add 'fix login pages' --dry-run")["warnings"], "similar");
    assert_eq!(repo.tip(), first["version"]);
    repo.ok("add Unrelated");
    repo.ok(&format!("update one --body a --expect {}", first["version"]));
    repo.refuses(3, &format!("purge --confirm purge --expect {}", first["version"]), "has changed");
    repo.refuses(3, &format!("update one --body b --expect {}", first["version"]), "has changed");
}

#[test]
fn bad_input_names_its_cause() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.ok("add Two");
    repo.refuses(4, &format!("add {}", "x".repeat(501)), "500 characters");
    repo.refuses(4, &format!("add X {}", "--step s ".repeat(1001)), "1,000 steps");
    repo.refuses(2, "add ' '", "empty");
    repo.refuses(2, "add X --path ../out", "inside the work tree");
    repo.refuses(2, "show t-", "matches several");
    repo.refuses(2, "list --at HEAD", "not a version");
    repo.refuses(4, "add X --alias ONE", "already names");
    let token = format!("note one ghp_{}", "a1".repeat(18));
    repo.refuses(4, &token, "GitHub token");
    repo.ok(&format!("{token} --allow-secret"));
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
    assert_eq!(repo.sh("set -o pipefail; git handoff list 2>err | head -1 >/dev/null; cat err"), "");
}

#[test]
fn sessions_get_names_of_their_own_past_the_roster() {
    let repo = Repo::new();
    let names: std::collections::HashSet<_> =
        (0..103).map(|n| text(&repo.ok(&format!("preflight --session s{n}"))["agent"]["name"])).collect();
    assert_eq!(names.len(), 103);
    let codex = repo.env("CODEX_THREAD_ID", "s1");
    let before = repo.tip();
    assert_eq!(repo.ok("preflight --session s1")["version"], before);
    codex.ok("preflight --as Kept");
    assert_eq!(codex.ok("preflight")["agent"], json!({"name": "Kept", "harness": "Codex"}));
    repo.env("GEMINI_CLI", "1").refuses(2, "add X", "--as");
    assert_eq!(repo.env("CLAUDECODE", "1").ok("add X --claim")["task"]["owner"], "Tester");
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
        repo.by("bo").ok(&format!("tell ann {}", "word".repeat(200)));
    }
    for (flags, budget) in
        [("", 8000), ("--json", 8000), ("--budget 1000", 1000), ("--json --budget 3000", 3000)]
    {
        let output = repo.text(&format!("preflight {flags}"));
        assert!(output.chars().count() <= budget, "{flags}: {}", output.len());
        has(&output.chars().take(2000).collect::<String>(), "Continue");
        has(&output.to_lowercase(), "omitted");
    }
    assert_eq!(each(&repo.ok("preflight --budget 0")["open"], "id").len(), 401);
}
