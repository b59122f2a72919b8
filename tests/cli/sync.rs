use crate::support::{Repo, each, has, json, page, text, together};

fn conflicts(repo: &Repo) -> Vec<String> {
    each(&repo.ok("conflicts")["conflicts"], "id")
}

#[test]
fn what_the_remote_accepted_stands_and_the_loser_keeps_a_conflict() {
    let [a, b, server] = Repo::team();
    assert_eq!(
        a.ok("add One --alias one --step s --sync")["confirmed"],
        true
    );
    b.ok("sync");
    // By its own clock the loser came first, which counts for nothing.
    let late = b.by("bo").env("HANDOFF_NOW", "2020-01-01T00:00:00Z");
    for write in ["claim one --no-sync", "step check one 1", "note one kept"] {
        late.ok(write);
    }
    a.ok("claim one --as ann");
    b.ok("sync");
    let task = b.task("one");
    assert_eq!(
        (
            &task["owner"],
            &task["steps"][0]["done"],
            &task["notes"][0]["text"]
        ),
        (&json!("ann"), &json!(false), &json!("kept"))
    );
    let lost = b.ok("inbox --as bo")["conflicts"].take();
    assert_eq!(each(&lost, "id").len(), 2);

    let claim = text(
        &lost
            .as_array()
            .unwrap()
            .iter()
            .find(|conflict| conflict["event"]["op"] == "claim")
            .unwrap()["id"],
    );
    b.refuses(
        3,
        &format!("conflicts retry {claim} --as bo"),
        "owned by ann",
    );
    a.ok("release one --as ann");
    b.ok(&format!("conflicts retry {claim} --as bo"));
    b.refuses(
        4,
        &format!("conflicts retry {claim} --as bo"),
        "already been applied",
    );
    b.ok(&format!("conflicts drop {} --sync", conflicts(&b)[0]));
    a.ok("sync");
    assert_eq!(
        (a.task("one")["owner"].take(), conflicts(&a).len(), a.tip()),
        (json!("bo"), 0, server.tip())
    );
}

#[test]
fn ledgers_begun_apart_merge_and_only_labels_conflict() {
    let [a, b, _] = Repo::team();
    for (repo, title) in [(&a, "Ours"), (&b, "Theirs")] {
        repo.ok(&format!("add {title} --alias same"));
        repo.feed("import -", &page(1));
        repo.ok(&format!("update item-0 --body {title}"));
    }
    a.ok("sync");
    let found = b.ok("sync")["conflicts"].take();
    assert_eq!(b.titles(), ["Module 0", "Ours", "Theirs"]);
    has(&found, "the alias same already names");
    has(&found, "-Ours\\n+Theirs");
}

#[test]
fn a_renewal_and_a_takeover_have_one_winner() {
    let [a, b, _] = Repo::team();
    let at =
        |repo: &Repo, hour: &str| repo.env("HANDOFF_NOW", &format!("2026-01-01T{hour}:00:00Z"));
    at(&a, "01").ok("add One --alias one --claim --lease 1h --as ann");
    b.ok("sync");
    at(&b, "03").ok("claim one --no-sync --as bo");
    at(&a, "03").ok("renew --as ann");
    b.ok("sync");
    assert_eq!(b.task("one")["owner"], "ann");
    has(&b.ok("add Next --as bo")["warnings"], "did not apply");
}

#[test]
fn sixteen_clones_have_one_winner_and_all_get_through() {
    let [a, _, server] = Repo::team();
    a.ok("add One --alias one --sync");
    let clones = together(16, |n| server.joined(&format!("c{n}")));
    let codes = together(16, |n| {
        clones[n].feed(&format!("claim one --as a{n}"), "").code
    });
    assert_eq!(
        codes.iter().filter(|code| **code == 3).count(),
        15,
        "{codes:?}"
    );
    together(16, |n| {
        (0..20).for_each(|k| {
            drop(clones[n].ok(&format!(
                "add T{n}-{k} {}",
                if k % 10 == 9 { "--sync" } else { "" }
            )))
        })
    });
    assert_eq!(server.titles().len(), 321);
    assert_eq!(
        server.task("one")["owner"],
        format!("a{}", codes.iter().position(|code| *code == 0).unwrap())
    );
}

#[test]
fn plain_push_and_pull_carry_the_ledger() {
    let [a, b, server] = Repo::team();
    let commit = a.commit("new", "x", "Work");
    a.ok("add One --alias one");
    a.ok("link one HEAD");
    b.ok("add Two");
    assert_eq!(a.ok("preflight")["sync"]["ahead"], 2);
    a.git("push");
    b.git("pull --prune --rebase");
    assert_eq!(
        (b.titles(), b.git("rev-parse HEAD")),
        (vec!["One".into(), "Two".into()], commit)
    );
    for repo in [&b, &server] {
        has(&repo.git("notes --ref=handoff show HEAD"), "One");
    }
}

#[test]
fn an_unreachable_remote_keeps_the_write() {
    let [a, _, _] = Repo::team();
    a.git("remote set-url origin /nowhere");
    assert_eq!(
        a.exits(5, "add One --alias one --claim")["confirmed"],
        false
    );
    has(&a.ok("release one")["warnings"], "not confirmed");
    a.refuses(1, "sync", "cannot reach origin");
    a.git("config handoff.autoSync off");
    a.ok("claim one");
}

#[test]
fn init_makes_the_remote_that_it_names_the_authority() {
    let server = Repo::new().cloned("server", "--bare");
    let clone = server.cloned("a", "--origin upstream");
    clone.ok("init --remote upstream");
    assert_eq!(clone.git("config handoff.remote"), "upstream");
    assert_eq!(clone.ok("add One --claim")["version"], server.tip());
}

#[test]
fn a_dry_run_of_init_or_sync_sends_and_configures_nothing() {
    let server = Repo::new().cloned("server", "--bare");
    let clone = server.cloned("a", "");
    clone.ok("add One");
    let config = clone.read(".git/config");
    for command in ["init", "sync"] {
        let result = clone.ok(&format!("{command} --dry-run"));
        assert_eq!(result["sent"], 1, "{command}");
        assert_eq!(result["confirmed"], false, "{command}");
    }
    assert_eq!(server.tip(), "");
    assert_eq!(clone.read(".git/config"), config);
}

#[test]
fn a_setting_of_auto_sync_that_means_nothing_is_named() {
    let repo = Repo::new();
    repo.git("config handoff.autoSync sometimes");
    repo.refuses(2, "add Retry", "shared, all or off");
}

#[test]
fn a_read_with_sync_fetches_first() {
    let [a, b, _] = Repo::team();
    a.ok("add Retry --sync");
    assert_eq!(b.ok("list")["total"], 0);
    assert_eq!(b.ok("list --sync")["total"], 1);
}

#[test]
fn auto_sync_of_all_confirms_any_write() {
    let [a, _, _] = Repo::team();
    a.git("config handoff.autoSync all");
    assert_eq!(a.ok("add Retry")["confirmed"], true);
}
