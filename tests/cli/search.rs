//! Finding records by their words.

use crate::support::{BRIEF, Repo, SECRET, each, has, json};

fn found(repo: &Repo, words: &str) -> Vec<String> {
    each(&repo.ok(&format!("search {words}"))["results"], "title")
}

#[test]
fn words_are_found_in_any_form_and_order_and_a_title_counts_most() {
    let repo = Repo::new();
    repo.ok("add 'Tidy the cache' --body 'Drop expired tiles at start.' --alias tidy");
    repo.ok("add 'Expire a tile'");
    repo.ok("add 'Draw tiles'");
    repo.ok("done tidy");
    for words in ["tiles expiring", "'the EXPIRES tile'"] {
        assert_eq!(found(&repo, words), ["Expire a tile", "Tidy the cache"]);
    }
    assert_eq!(
        repo.ok("search dropping")["results"][0]["excerpt"],
        "Drop expired tiles at start."
    );
    let first = repo.ok("search tile -n 1");
    assert_eq!(
        (each(&first["results"], "id").len(), &first["total"]),
        (1, &json!(3))
    );
}

#[test]
fn records_with_some_of_the_words_are_given_only_if_none_has_all() {
    let repo = Repo::new();
    repo.ok("add 'Draw tiles'");
    assert_eq!(repo.ok("search draw tiles")["partial"], false);
    assert_eq!(repo.ok("search draw zebras")["partial"], true);
    assert!(found(&repo, "zebras").is_empty());
    repo.refuses(2, "search the", "common");
}

#[test]
fn notes_handoffs_and_messages_are_found() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias retry --claim");
    let note = format!(
        "{}The timeout is the culprit. {}",
        "Then this. ".repeat(40),
        "And so on. ".repeat(40)
    );
    repo.ok(&format!("note retry '{note}'"));
    repo.ok(&format!("send retry --to bo {BRIEF}"));
    repo.ok("tell bo 'Are the schemas final?'");
    for (words, kind, excerpt) in [
        ("timeouts", "task", "The timeout is the culprit"),
        ("webhook delivery", "handoff", "failed webhook deliveries"),
        ("schema", "message", "schemas final"),
    ] {
        let results = repo.ok(&format!("search {words}"))["results"].take();
        assert_eq!(each(&results, "kind"), [kind]);
        has(&results[0]["excerpt"], excerpt);
    }
}

#[test]
fn text_is_found_whatever_its_script_or_spelling() {
    let repo = Repo::new();
    let cases = [
        (
            "古いタイルをキャッシュから削除する",
            &["キャッシュ", "削除", "ｷｬｯｼｭ"][..],
        ),
        ("타일 캐시를 추가", &["캐시"]),
        (
            "Mirror to GitHub with TileCacheManager",
            &["github", "TileCache", "hub"],
        ),
        ("Open the cafe\u{301} in phase 2", &["café", "cafe", "2"]),
        ("Build with -fPIC", &["-- -fpic"]),
    ];
    repo.ok("add 除雪と削減");
    for (title, _) in cases {
        repo.ok(&format!("add '{title}'"));
    }
    for (title, searches) in cases {
        for words in searches {
            assert_eq!(found(&repo, words), [title], "{words}");
        }
    }
}

#[test]
fn a_search_follows_edits_and_redactions() {
    let repo = Repo::new();
    repo.feed("import -", &crate::support::page(8));
    repo.ok(&format!("note item-1 {SECRET}"));
    assert_eq!(found(&repo, SECRET), ["Module 1"]);
    repo.ok("update item-2 --title Zebra");
    assert_eq!(found(&repo, "zebras"), ["Zebra"]);
    repo.write("../texts", SECRET);
    repo.ok("redact --file ../texts --confirm redact");
    assert!(found(&repo, SECRET).is_empty());
}
