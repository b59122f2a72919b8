//! What asks what waits fetches first, and a fresh clone hears of the team's ledger.

use crate::mcp::Client;
use crate::support::{BRIEF, Repo, each, has, json};
use crate::wire::Wire;

const START: &str = "hook session-start --harness claude";
const SESSION: &str = r#"{"session_id": "one"}"#;

/// A clone of bo's that has yet to hear of a handoff for him, and its server.
fn behind() -> [Repo; 2] {
    let [a, b, server] = Repo::guarded_team();
    a.ok("add Retry --alias one --claim --as ann");
    b.ok("sync");
    a.ok(&format!("send one --to bo {BRIEF} --as ann"));
    [b.by("bo"), server]
}

/// A clone that has not joined, of a server that has a task.
fn newcomer(flags: &str) -> Repo {
    let [a, _, server] = Repo::team();
    a.ok("add Retry --sync");
    server.cloned("new", flags)
}

#[test]
fn each_way_of_asking_what_waits_fetches_first() {
    let asks: [fn(&Repo) -> String; 5] = [
        |bo| bo.text("inbox"),
        |bo| bo.text("preflight"),
        |bo| bo.feed(START, SESSION).out,
        |bo| {
            Client::start(bo)
                .call("inbox", json!({"actor": "bo"}))
                .to_string()
        },
        |bo| {
            Client::start(bo)
                .call("preflight", json!({"actor": "bo"}))
                .to_string()
        },
    ];
    for ask in asks {
        let [bo, server] = behind();
        let wire = Wire::between(&bo, &server);
        has(&ask(&bo), "h-");
        assert_eq!(wire.take(), ["fetch"]);
    }
}

#[test]
fn it_stays_off_the_network_when_told_to() {
    let [bo, server] = behind();
    let wire = Wire::between(&bo, &server);
    for read in ["inbox --no-sync", "preflight --no-sync", "inbox --at ~0"] {
        bo.ok(read);
    }
    bo.git("config handoff.autoSync off");
    bo.sh("git handoff inbox; git handoff preflight");
    bo.feed(START, SESSION);
    assert_eq!(wire.take(), [""; 0]);
}

#[test]
fn a_silent_remote_leaves_an_answer_that_says_how_old_it_is() {
    let [bo, server] = behind();
    bo.sh("git config handoff.autoSync all; git config handoff.timeout 600");
    Wire::between(&bo, &server).before_each("sleep 600");
    let age = "touch -t 202601010000 .git/handoff/synced";
    bo.env("TZ", "UTC").sh(age);
    let later = bo.env("HANDOFF_NOW", "2026-01-01T03:00:00Z");
    has(&later.ok("inbox")["warnings"], "this answer is 3h old");
    has(
        &later.feed(START, SESSION).out,
        "did not answer; last synced 3h",
    );
    assert_eq!(later.by("cy").ok("preflight")["sync"]["stale"], true);
}

#[test]
fn that_fetch_leaves_the_refs_of_the_users_fetch_alone() {
    let [bo, server] = behind();
    let plain = || bo.git("rev-parse refs/handoff-remotes/origin/ledger");
    let before = plain();
    bo.ok("inbox");
    assert_eq!((plain(), bo.tip()), (before, server.tip()));
    assert_eq!(bo.ok("sync --dry-run")["sent"], 0);

    // The next write goes by it, and so does a read once the user has fetched something newer.
    let wire = Wire::between(&bo, &server);
    bo.ok("accept one");
    assert_eq!(wire.take(), ["push"]);
    bo.ok("inbox");
    bo.at("a").ok("add Newer --sync");
    bo.git("fetch --prune");
    assert_eq!(bo.titles(), ["Newer", "Retry"]);
}

#[test]
fn in_a_partial_clone_what_the_users_fetch_left_out_is_not_waited_for_either() {
    let [a, _, server] = Repo::team();
    server.git("config uploadpack.allowFilter true");
    a.ok("add One --sync");
    let bo = server.cloned("partial", "--filter=blob:none").by("bo");
    bo.ok("init");
    a.ok("tell bo Hello");
    bo.git("fetch");
    let wire = Wire::between(&bo, &server);
    wire.before_each("exit 1");
    for read in ["inbox", "preflight"] {
        has(&bo.ok(read)["warnings"], "this answer is");
    }
    assert_eq!(wire.take(), ["fetch", "fetch"]);
    has(&bo.text("inbox"), "Hello");
}

#[test]
fn a_warning_that_a_hook_cannot_show_waits_for_the_next_command() {
    let [bo, server] = behind();
    server.git("update-ref -d refs/handoff/ledger");
    bo.feed(START, SESSION);
    has(&bo.ok("list")["warnings"], "was deleted");
    assert_eq!(bo.ok("list")["warnings"], json!([]));
}

#[test]
fn the_preflight_of_a_fresh_clone_names_init_and_starts_no_ledger() {
    let clone = newcomer("--origin upstream").by("bo");
    for _ in 0..2 {
        has(
            &clone.text("preflight"),
            "git handoff init --remote upstream",
        );
    }
    assert_eq!(clone.ok("preflight")["unjoined"], "upstream");
    has(&clone.ok("inbox")["warnings"], "init --remote upstream");
    assert_eq!(clone.tip(), "");
    let over_mcp = Client::start(&clone).call("preflight", json!({}));
    has(&over_mcp, "git handoff init");

    clone.ok("init --remote upstream");
    assert_eq!(clone.ok("preflight")["unjoined"], json!(null));
}

#[test]
fn a_remote_without_a_ledger_is_not_named() {
    let clone = Repo::new().cloned("clone", "").by("bo");
    has(&clone.text("preflight"), "You are bo");
    assert_eq!(clone.feed(&format!("{START} --join"), SESSION).code, 0);
    assert_eq!(clone.run("git", "config handoff.remote", "").out, "");
}

#[test]
fn a_fresh_clone_says_so_if_it_cannot_ask() {
    let clone = newcomer("").by("bo");
    clone.git("remote set-url origin /nowhere");
    has(
        &clone.ok("preflight")["warnings"],
        "cannot tell whether origin",
    );
    clone.git("remote set-url origin ../server");
    assert_eq!(clone.ok("preflight")["unjoined"], "origin");
}

#[test]
fn a_ledger_that_was_removed_is_not_named() {
    let clone = newcomer("").by("bo");
    clone
        .at("a")
        .ok("uninstall --remote --force --confirm uninstall");
    has(&clone.text("preflight"), "You are bo");
}

#[test]
fn a_clone_with_work_of_its_own_does_not_join_by_itself() {
    let clone = newcomer("");
    clone.ok("add Private");
    clone.feed(&format!("{START} --join"), SESSION);
    assert_eq!(clone.at("server").titles(), ["Retry"]);
}

#[test]
fn with_the_settings_of_setup_a_fresh_clone_joins_by_itself() {
    let clone = newcomer("");
    assert_eq!(clone.feed(START, SESSION).out, "");
    clone.ok("setup claude");
    clone.ok("setup claude --join");
    let changed = each(&clone.ok("setup claude --join")["files"], "changed");
    assert!(changed.iter().all(|changed| changed == "false"));

    let settings: serde_json::Value =
        serde_json::from_str(&clone.read(".claude/settings.json")).unwrap();
    let hooks = each(&settings["hooks"]["SessionStart"][0]["hooks"], "command");
    assert_eq!(hooks, [format!("git-handoff {START} --join")]);
    has(
        &clone.feed(&format!("{START} --join"), SESSION).out,
        "Retry",
    );
    assert_eq!(clone.ok("add Next --claim")["confirmed"], true);

    clone.ok("setup claude --remove");
    assert!(!clone.path.join(".claude/settings.json").exists());
    clone.refuses(2, "setup kimi --join", "in the project");
}
