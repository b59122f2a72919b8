use crate::support::{BRIEF, REQUEST, Repo, each, has, json};

const COMPLETION: &str = "--field what-was-done=Read --field 'result=partial: one leak' --field \
    artifacts=None --field follow-up-needed=no";

#[test]
fn the_main_job_in_either_hash() {
    for format in ["sha1", "sha256"] {
        let server = Repo::init(&format!("--object-format={format}")).cloned("server", "--bare");
        let a = server.joined("a").by("ann");
        let b = server.joined("b").by("bo");
        a.ok("add Retry --alias one --claim");
        a.refuses(
            4,
            "send one --to bo --field task-summary=TBD",
            "placeholder\\n  Current Context is missing",
        );
        assert_eq!(
            a.ok(&format!("send one --to bo {BRIEF}"))["handoff"]["git"]["branch"],
            "main"
        );
        b.exits(3, "accept one --as eve");
        b.ok("accept one");
        b.ok("done one --sync");
        assert_eq!(
            each(&a.ok("inbox --sync")["handoffs"], "state"),
            ["completed"]
        );
        a.ok("ack one");
        assert_eq!(a.ok("inbox")["handoffs"], json!([]));
        assert_eq!(a.text("render"), b.text("render"));
        has(&a.text("render"), "Retry (owner: bo)");
    }
}

/// Two agents in one repository, where ann holds the task `one`.
fn ann_and_bo() -> [Repo; 2] {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim --as ann");
    [repo.by("ann"), repo.by("bo")]
}

#[test]
fn a_newer_handoff_replaces_the_older() {
    let [ann, bo] = ann_and_bo();
    let older = ann.ok(&format!("send one --to bo {BRIEF}"))["handoff"]["id"].take();
    let newer = ann.ok(&format!("send one --to bo {BRIEF}"))["handoff"]["id"].take();
    bo.refuses(4, &format!("accept {older}"), "withdrawn");
    assert_eq!(bo.ok("accept one")["handoff"]["id"], newer);
}

#[test]
fn an_accepted_handoff_cannot_be_withdrawn() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {BRIEF}"));
    bo.ok("accept one");
    ann.refuses(4, "withdraw one", "already accepted");
}

#[test]
fn rejecting_after_accepting_gives_the_task_back() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {BRIEF}"));
    assert_eq!(bo.ok("accept one")["task"]["owner"], "bo");
    bo.ok("reject one --reason busy");
    assert_eq!(ann.task("one")["owner"], "ann");
}

#[test]
fn a_blocking_request_blocks_its_task_until_it_is_completed() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo --urgency blocking {REQUEST}"));
    assert_eq!(ann.task("one")["blocked"], true);
    bo.ok(&format!("complete one {COMPLETION}"));
    let task = ann.task("one");
    assert_eq!(task["blocked"], false);
    assert_eq!(task["owner"], "ann");
}

#[test]
fn accepting_a_handoff_with_no_task_makes_one() {
    let [ann, bo] = ann_and_bo();
    let loose = ann.ok(&format!("send --to bo {BRIEF}"))["handoff"]["id"].take();
    assert_eq!(
        bo.ok(&format!("accept {loose}"))["task"]["title"],
        "Resend failed webhook deliveries"
    );
}

#[test]
fn every_spelling_gives_the_same_fields() {
    let repo = Repo::new();
    let fields = [
        ("What was done", "A queue"),
        ("What’s needed", "Review stored bodies"),
        ("Context", "One\ntwo"),
        ("Artifacts", "None"),
    ];
    for form in [
        "## N\n\nT\n\n",
        "N\n---\nT\n\n",
        "**N:** T\n",
        "**N**: T\r\n",
        "- **N:** T\n",
        "###\u{a0}N:\n\x1b[1mT\x1b[0m\n",
    ] {
        let text = fields
            .map(|(name, text)| {
                form.replace('T', "\0")
                    .replace('N', &name.to_uppercase())
                    .replace('\0', text)
            })
            .concat();
        repo.write("m.md", &format!("\u{feff}# Notes\n\n{text}"));
        let read = repo.ok("validate m.md --strict");
        let expected = json!({
            "what-was-done": "A queue",
            "whats-needed": "Review stored bodies",
            "context": "One\ntwo",
            "artifacts": "None",
        });
        assert_eq!(
            (&read["template"], &read["fields"]),
            (&json!("request"), &expected),
            "{form}"
        );
    }
}

#[test]
fn the_checklist_warns_with_lines() {
    let repo = Repo::new();
    let text = "## Task Summary\nFix the bug\n## Current Context\n\
        See `src/gone.rs` at commit abc1234.\n\
        Create `src/worker.rs`.\nBranch: nope\n## Constraints\nNone\n\
        ## Success Criteria\n- Code is clean\n\
        - `cargo test` passes\n";
    repo.write("m.md", text);
    let warnings = repo.ok("validate m.md")["warnings"].take();
    let lines: Vec<_> = warnings
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning.as_str().unwrap().split(':').next().unwrap())
        .collect();
    assert_eq!(
        lines,
        ["line 2", "line 4", "line 4", "line 6", "line 10"],
        "{warnings}"
    );
    repo.refuses(
        4,
        "send --to bo --file m.md --strict",
        "src/gone.rs does not exist",
    );
    for name in ["brief", "request", "completion", "sprint", "handover"] {
        repo.write("blank.md", &repo.text(&format!("template show {name}")));
        repo.refuses(4, "validate blank.md", &format!("the {name} handoff"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "no variable moves the config folder there")]
fn teams_and_users_extend_templates() {
    let repo = Repo::new();
    let definition =
        "name: migration\nextends: brief\nfields:\n- {label: Schema diff, required: true}\n";
    repo.write("t.yaml", definition);
    let config = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    };
    repo.write(
        &format!("../{config}/git-handoff/templates/own.yaml"),
        &definition.replace("migration", "own"),
    );
    repo.ok("template add t.yaml");
    repo.refuses(
        4,
        &format!("send --to bo --template migration {BRIEF}"),
        "Schema diff is missing",
    );
    assert_eq!(
        repo.ok(&format!("send --to bo {BRIEF} --field schema-diff=None"))["handoff"]["template"],
        "migration"
    );
    assert_eq!(
        repo.ok(&format!("send --to bo {BRIEF}"))["handoff"]["template"],
        "brief"
    );
    #[cfg(target_os = "linux")]
    has(&repo.ok("template list"), "personal");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe")]
fn a_handover_finds_the_agent_in_a_worktree() {
    let repo = Repo::new().by("ann");
    let there = repo.worktree("there");
    let send = "send --to-worktree ../there --field intent=implement --field 'goal=Show failed \
        deliveries' --field state=None --field scope=Table --field out-of-scope=None --field \
        do-not-touch=None --field 'acceptance-criteria=50 rows'";
    repo.refuses(
        4,
        &format!("{send} --field 'open-questions=Which colour?'"),
        "Open Questions",
    );
    let send = format!("{send} --field open-questions=None");
    repo.ok("add Blocker --alias blocker");
    repo.ok("add One --alias one --needs blocker");
    repo.refuses(4, &format!("{send} one"), "not merged");
    repo.sh("mkfifo ../started; git config handoff.start 'pwd > ../started; true'");
    let sent = repo.ok(&format!("{send} --start --key k"));
    assert_eq!(
        (&sent["result"], repo.read("../started").trim()),
        (&json!("queued"), there.path.to_str().unwrap())
    );
    assert_eq!(
        repo.ok(&format!("{send} --start --key k"))["started"],
        false
    );
    assert_eq!(
        there
            .by("bo")
            .ok(&format!("accept {}", sent["handoff"]["id"]))["handoff"]["state"],
        "completed"
    );
    assert_eq!(repo.ok(&send)["handoff"]["to"], "bo");
    there.by("cy").ok("preflight");
    repo.refuses(2, &send, "several agents");
}

#[test]
fn drift_says_what_changed() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.ok(&format!("send one --to bo {BRIEF}"));
    repo.sh("git rm src/retry.rs; git commit -m Remove; git handoff update one --step more");
    let drift = repo.ok("accept one --as bo")["drift"].take();
    assert_eq!(
        drift,
        json!({
            "commits": [repo.git("rev-parse HEAD")],
            "paths": ["src/retry.rs"],
            "gone": ["src/retry.rs"],
            "task_edited": true,
            "unknown": false,
        })
    );
}

const BRIEF_TEXT: &str = "## Task Summary\nResend failed deliveries\n## Current Context\nNone\n\
    ## Constraints\nNone\n## Success Criteria\n3 tests pass\n";
const COMPLETION_TEXT: &str =
    "## What was done\nRead it\n## Result\nsuccess\n## Artifacts\nNone\n## Follow-up needed\nno\n";

#[test]
fn a_handoff_comes_from_a_file_or_from_the_command_line() {
    let [ann, _] = ann_and_bo();
    ann.write("m.md", BRIEF_TEXT);
    for source in [
        "--file m.md".to_owned(),
        format!("--message '{BRIEF_TEXT}'"),
    ] {
        let handoff = ann.ok(&format!("send one --to bo {source}"))["handoff"].take();
        assert_eq!(
            handoff["fields"]["task-summary"], "Resend failed deliveries",
            "{source}"
        );
    }
}

#[test]
fn an_answer_comes_from_a_file_or_from_the_command_line() {
    let [ann, bo] = ann_and_bo();
    bo.write("m.md", COMPLETION_TEXT);
    for source in [
        "--file m.md".to_owned(),
        format!("--message '{COMPLETION_TEXT}'"),
    ] {
        ann.ok(&format!("send one --to bo {REQUEST}"));
        let handoff = bo.ok(&format!("complete one {source}"))["handoff"].take();
        assert_eq!(handoff["answer"]["what-was-done"], "Read it", "{source}");
    }
}

#[test]
fn from_names_who_sends_or_completes() {
    let repo = Repo::new();
    let handoff = repo.ok(&format!("send --to bo --from ann {REQUEST}"))["handoff"].take();
    assert_eq!(handoff["from"], "ann");
    let complete = format!("complete {} {COMPLETION}", handoff["id"]);
    repo.exits(3, &complete);
    assert_eq!(
        repo.ok(&format!("{complete} --from bo"))["handoff"]["state"],
        "completed"
    );
}

#[test]
fn complete_passes_the_answer_and_the_task_to_a_third_agent() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {BRIEF}"));
    bo.ok("accept one");
    bo.ok(&format!("complete one --to cy {COMPLETION}"));
    assert_eq!(bo.task("one")["owner"], "cy");
    assert_eq!(
        each(&bo.ok("inbox --as cy")["handoffs"], "state"),
        ["completed"]
    );
}

#[test]
fn complete_checks_the_answer_against_the_template_that_it_names() {
    let [ann, bo] = ann_and_bo();
    ann.feed(
        "template add -",
        "{name: timed, extends: completion, fields: [{label: Hours, required: true}]}",
    );
    ann.ok(&format!("send one --to bo {REQUEST}"));
    let complete = format!("complete one --template timed {COMPLETION}");
    bo.refuses(4, &complete, "Hours");
    assert_eq!(
        bo.ok(&format!("{complete} --field hours=2"))["handoff"]["answer"]["hours"],
        "2"
    );
}

#[test]
fn a_strict_answer_is_refused_for_a_warning() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {REQUEST}"));
    bo.write("m.md", &COMPLETION_TEXT.replace("None", "`src/gone.rs`"));
    bo.refuses(4, "complete one --file m.md --strict", "src/gone.rs");
    has(
        &bo.ok("complete one --file m.md")["warnings"],
        "src/gone.rs",
    );
}

#[test]
fn validate_checks_against_the_template_that_it_names() {
    let repo = Repo::new();
    repo.write("m.md", BRIEF_TEXT);
    assert_eq!(
        repo.ok("validate m.md --template brief")["template"],
        "brief"
    );
    repo.refuses(4, "validate m.md --template request", "What was done");
}

#[test]
fn validate_strict_refuses_for_a_warning() {
    let repo = Repo::new();
    repo.write("m.md", &BRIEF_TEXT.replacen("None", "See `src/gone.rs`", 1));
    repo.refuses(4, "validate m.md --strict", "src/gone.rs");
}

#[test]
fn a_withdrawn_handoff_leaves_the_receivers_inbox() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {BRIEF}"));
    assert_eq!(each(&bo.ok("inbox")["handoffs"], "state"), ["sent"]);
    assert_eq!(ann.ok("withdraw one")["handoff"]["state"], "withdrawn");
    assert_eq!(bo.ok("inbox")["handoffs"], json!([]));
}

#[test]
fn a_rejection_needs_a_reason_which_its_sender_gets() {
    let [ann, bo] = ann_and_bo();
    ann.ok(&format!("send one --to bo {BRIEF}"));
    bo.refuses(2, "reject one", "reason");
    bo.ok("reject one --reason Busy");
    assert_eq!(each(&ann.ok("inbox")["handoffs"], "reason"), ["Busy"]);
}

#[test]
fn accept_checks_out_the_work_that_was_sent_along() {
    let [ann, bo] = ann_and_bo();
    let there = bo.worktree("there");
    ann.write("draft", "Half done");
    ann.ok(&format!("send one --to bo --wip {BRIEF}"));
    there.ok("accept one --checkout");
    assert_eq!(there.read("draft"), "Half done");
}

#[test]
fn a_templates_yaml_can_be_added_under_another_name() {
    let repo = Repo::new();
    repo.write(
        "t.yaml",
        &repo
            .text("template show request --yaml")
            .replace("name: request", "name: favour"),
    );
    repo.ok("template add t.yaml");
    let sent = repo.ok(&format!("send --to bo --template favour {REQUEST}"));
    assert_eq!(sent["handoff"]["template"], "favour");
}

#[test]
fn a_dry_run_of_send_says_that_nothing_was_sent() {
    let said = Repo::new().text(&format!("send --to bo {BRIEF} --dry-run"));
    has(&said, "It has not been sent.");
    assert!(!said.contains("Do not send it again"), "{said}");
}

#[test]
fn a_definition_is_read_as_it_was_copied_from_a_page() {
    let repo = Repo::new();
    let copied =
        "Here it is:\n\n```yaml\nname:\u{a0}timed\nfields:\n\u{a0}\u{a0}- label: Hours\n```\n";
    assert_eq!(repo.feed("template add -", copied).code, 0);
    has(&repo.text("template show timed"), "Hours");

    repo.write("t.md", &copied.replace("Hours", "Hours: spent"));
    repo.refuses(4, "template add t.md", "line 6 is not YAML");
}
