//! The ways that large jobs take give the answers that small ones get. Their speed is in the
//! benchmark.

use crate::support::{Repo, each, has, json, text};

#[test]
fn a_full_inbox_is_counted_shown_and_emptied_like_a_small_one() {
    let repo = Repo::new();
    repo.sh("for n in $(seq 60); do git-handoff tell --all News-$n. --as ann; done");
    let bo = repo.by("bo");
    let messages = bo.ok("inbox")["messages"].take();
    assert_eq!(each(&messages, "text")[..2], ["News-1.", "News-2."]);
    bo.ok(&format!("ack {}", text(&messages[0]["id"])));
    for (reader, waiting) in [(&bo, 59), (&repo.by("cy"), 60), (&repo.by("ann"), 0)] {
        assert_eq!(reader.ok("statusline")["waiting"], waiting);
    }

    let preflight = bo.ok("preflight --budget 1500");
    let shown = each(&preflight["inbox"]["messages"], "id").len();
    assert_eq!(preflight["omitted"]["inbox"], 59 - shown);

    let news: String = (0..7).map(|_| bo.text("hook prompt")).collect();
    for n in 2..=60 {
        assert_eq!(news.matches(&format!("News-{n}.")).count(), 1, "{n}");
    }
    assert_eq!(bo.text("hook prompt"), "");
}

#[test]
fn a_status_line_reuses_its_merge_only_while_both_sides_stand() {
    let [a, b, _] = Repo::team();
    b.ok("add Ours");
    let total = || b.ok("statusline")["tasks"]["total"].take();
    for known in 2..4 {
        a.ok("add Theirs --sync");
        b.git("fetch");
        let tip = b.tip();
        assert_eq!([total(), total()], [known, known]);
        assert_eq!(b.tip(), tip);
    }
    let version = b.ok("statusline")["version"].take();
    b.sh("echo damage >>.git/handoff/cache/merge");
    assert_eq!(b.ok("statusline")["version"], version);
    assert_eq!(b.ok("list")["version"], version);
}

#[test]
fn a_merge_that_outgrows_a_record_sets_aside_only_what_does_not_fit() {
    let [a, b, _] = Repo::team();
    a.ok("add One --alias one --sync");
    b.ok("sync");
    a.write("../long", &"x".repeat(250_000));
    for (repo, notes) in [(&a, 15), (&b, 2)] {
        for _ in 0..notes {
            repo.ok("note one --file ../long");
        }
    }
    b.ok("add Two");
    a.ok("sync");
    assert_eq!(each(&b.ok("sync")["conflicts"], "id").len(), 1);
    assert_eq!(each(&b.task("one")["notes"], "by").len(), 16);
    assert_eq!(b.titles(), ["One", "Two"]);
}

#[test]
fn an_import_past_a_limit_is_refused_whole() {
    let repo = Repo::new();
    for (text, limit) in [
        ("- [ ] Task\n".repeat(30_001), "30,000 records"),
        ("Some prose. ".repeat(700_000), "8 MiB of Markdown"),
        (r#"{"record""#.repeat(3_800_000), "32 MiB"),
    ] {
        repo.write("../file", &text);
        repo.refuses(4, "import ../file", limit);
    }
}

#[test]
fn a_line_of_bullets_is_kept_and_a_box_behind_a_few_is_a_task() {
    let repo = Repo::new();
    let page = format!("- - [ ] Nested\n\nText\n\n{}end\n", "- ".repeat(2000));
    repo.write("../file", &page);
    repo.ok("import ../file");
    assert_eq!(repo.titles(), ["Nested", "Notes from file"]);
    has(&repo.text("export"), "- - - end");
}

#[test]
fn an_error_names_a_few_and_counts_the_rest() {
    let repo = Repo::new();
    repo.ok(&format!("add One --alias one {}", "--step Do ".repeat(30)));
    let error = repo.exits(4, "done one")["error"]["message"].take();
    assert!(text(&error).ends_with("9, 10 and 20 more"), "{error}");
    assert_eq!(repo.task("one")["state"], json!("pending"));
}
