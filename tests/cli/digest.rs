//! `digest`, and what the board and the page share with it.

use crate::mcp::Client;
use crate::support::{Repo, each, has, json, page, text};

fn at(repo: &Repo, time: &str) -> Repo {
    repo.env("HANDOFF_NOW", &format!("2026-01-{time}:00:00Z"))
}

/// Ann has finished one task, left another and asked about a third. Bo wrote a moment ago.
fn the_morning_after() -> Repo {
    let repo = Repo::new();
    let earlier = at(&repo, "01T08").by("ann");
    earlier.ok("add Old --alias old");
    earlier.ok("note old Settled --decision");
    earlier.ok("effort record old --tokens 5K");
    earlier.ok("done old");
    let ann = at(&repo, "02T22").by("ann");
    for task in ["store", "evict", "labels"] {
        ann.ok(&format!("add 'Work on {task}' --alias {task} --claim"));
    }
    ann.ok("note store 'One file a tile' --decision");
    ann.ok("note store 'Only a note'");
    ann.ok("effort record store --tokens 40K");
    ann.ok("done store");
    ann.ok("tell user 'Which font?' --blocks labels");
    let morning = at(&repo, "03T09");
    morning.ok("add Fonts --alias fonts --priority 0 --needs evict --claim --as bo");
    morning.ok("tell bo 'Between agents?' --question --as cy");
    morning
}

#[test]
fn the_digest_has_the_night_and_what_still_stands() {
    let repo = the_morning_after();
    let digest = repo.ok("digest");
    assert_eq!(each(&digest["needs_you"], "text"), ["Which font?"]);
    assert_eq!(each(&digest["finished"], "title"), ["Work on store"]);
    assert_eq!(digest["finished"][0]["doubt_kinds"], json!(["no_commit"]));
    assert_eq!(
        each(&digest["quiet"], "quiet_seconds"),
        [(11 * 3600).to_string()]
    );
    assert_eq!(
        each(&digest["quiet"][0]["tasks"], "title"),
        ["Work on evict"]
    );
    assert_eq!(each(&digest["decisions"], "text"), ["One file a tile"]);
    assert_eq!(digest["tokens"]["billable_tokens"], 40_000);
    has(
        &Client::start(&repo).ok("list", json!({ "action": "digest" })),
        "Which font?",
    );

    let question = text(&digest["needs_you"][0]["id"]);
    repo.ok(&format!("tell ann Noto --reply-to {question}"));
    has(&repo.text("digest"), "Nothing needs you.");
}

#[test]
fn since_takes_a_time_as_people_write_it() {
    let repo = the_morning_after();
    for (since, finished) in [
        ("2h", 0),
        ("Today", 0),
        ("yesterday", 1),
        ("'12 hours ago'", 1),
        ("thursday", 2),
        ("'1 Jan 2026'", 2),
    ] {
        let digest = repo.ok(&format!("digest --since {since}"));
        assert_eq!(each(&digest["finished"], "id").len(), finished, "{since}");
        let log = repo.ok(&format!("log --since {since}"));
        let done = each(&log["events"], "op")
            .into_iter()
            .filter(|op| op == "done");
        assert_eq!(done.count(), finished, "{since}");
    }
    repo.refuses(2, "digest --since 01/02/2026", "year first");
}

#[test]
fn a_busy_night_still_fits_on_one_screen() {
    let repo = the_morning_after();
    for n in 0..12 {
        let ann = at(&repo, "02T23").by("ann");
        let long = "配送ログを翻訳する".repeat(9);
        ann.ok(&format!("add {long}{n} --alias t{n}"));
        ann.ok(&format!("add Held --claim --as agent{n}"));
        ann.ok(&format!("note t{n} '{long}\nmore' --decision"));
        ann.ok(&format!("done t{n}"));
        ann.ok(&format!("tell user {long} --question"));
    }
    let screen = repo.text("digest");
    assert!(screen.lines().count() <= 24, "{screen}");
    assert!(
        screen
            .lines()
            .all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
        "{screen}"
    );
    has(&screen, "Needs you, 9 of 13");
    has(&screen, "Finished, 2 of 13");
    has(&screen, "Which font?");
    assert!(repo.text("digest --all").lines().count() > 50);
}

#[test]
fn an_import_of_old_work_is_not_last_nights() {
    let repo = Repo::new();
    assert_eq!(
        repo.feed("import -", "## Done\n- [x] Sign webhooks\n").code,
        0
    );
    assert_eq!(repo.ok("digest")["finished"], json!([]));
}

#[test]
fn the_board_and_the_page_show_the_same_needs() {
    let repo = the_morning_after();
    assert_eq!(
        repo.ok("board")["needs_you"],
        repo.ok("digest")["needs_you"]
    );
    has(&repo.text("board --once"), "wrote 11h ago");
    repo.ok("tell ann 'Seen it'");
    let page = repo.text("render --format html");
    let (top, tasks) = page.split_once("<h2>Tasks").unwrap();
    for words in [
        "Needs you",
        "Which font?",
        "waits for Work on evict",
        "last wrote",
    ] {
        has(top, words);
    }
    for words in [
        "Only a note",
        "Decided: </b>One file a tile",
        "P0",
        "blocked",
    ] {
        has(tasks, words);
    }
    assert!(!page.contains("Between agents?"));
}

#[test]
fn only_the_users_own_conflicts_need_the_user() {
    let [a, b, _] = Repo::team();
    a.ok("add One --alias one --sync");
    a.ok("add Two --alias two --sync");
    b.ok("sync");
    b.ok("claim one --no-sync --as bo");
    b.ok("claim two --no-sync");
    a.ok("assign one two ann");
    b.feed("sync", "");
    assert_eq!(each(&b.ok("conflicts")["conflicts"], "id").len(), 2);
    assert_eq!(each(&b.ok("board")["needs_you"], "who"), ["Tester"]);
}

#[test]
fn an_imported_owner_has_its_harness() {
    let repo = Repo::new();
    let owned = page(1).replace("Module 0", "Module 0 (owner: Freya) (harness: Codex)");
    assert_eq!(repo.feed("import -", &owned).code, 0);
    let agents = repo.ok("agent list")["agents"].take();
    assert_eq!(
        [&agents[0]["name"], &agents[0]["harness"]],
        ["Freya", "Codex"]
    );
    has(&repo.text("board --once"), "Codex");
}

#[test]
fn a_long_question_is_shown_whole_if_the_screen_has_room() {
    let repo = Repo::new();
    let question = "Which of these fonts? ".repeat(6) + "Or none?";
    repo.ok(&format!("tell user '{question}' --question --as ann"));
    has(&repo.text("digest"), &question);
    repo.ok("tell ann Later");
    has(&repo.text("render --format html"), &question);
}

#[test]
fn whoever_leaves_a_task_blocked_is_told_and_its_present_owner_hears_the_answer() {
    let repo = the_morning_after();
    let question = text(&repo.ok("digest")["needs_you"][0]["id"]);
    let reply = format!("tell Noto --reply-to {question} --as bo");
    has(
        &repo.ok(&reply)["warnings"],
        "stays blocked until Tester answers",
    );
    repo.ok("assign labels cy --as ann");
    let forced = repo.ok(&format!("{reply} --force --reason Away"));
    assert_eq!(forced["message"]["to"], "ann");
    has(&repo.ok("inbox --as cy"), "bo has answered the question");
    assert_eq!(repo.ok("digest")["needs_you"], json!([]));

    let asked = repo.ok("tell Testre Which? --blocks evict --as ann");
    has(&asked["warnings"], "Testre has never written here");
    repo.ok("tell user Which? --blocks evict --as ann");
    has(
        &repo.ok("done evict --as ann")["warnings"],
        "still waiting for an answer",
    );
    assert!(!repo.text("digest").contains("blocking"));
}

#[test]
fn an_owner_who_waits_for_another_agent_counts_as_quiet() {
    let repo = the_morning_after();
    at(&repo, "02T22").ok("tell bo Ready? --blocks evict --as ann");
    assert_eq!(
        each(&repo.ok("digest")["quiet"][0]["tasks"], "title"),
        ["Work on evict"]
    );
}
