use crate::support::{LEDGER, ROOT, Repo, each, json, page, together};

#[test]
fn it_works_in_every_kind_of_repository() {
    let unborn = Repo::folder();
    let reftable = Repo::folder();
    unborn.sh("git init; rm ~/.gitconfig");
    let mut repos = vec![
        unborn,
        Repo::init("--object-format=sha256"),
        Repo::new().cloned("bare", "--bare"),
        Repo::new().worktree("linked"),
    ];
    if reftable.run("git", "init --ref-format=reftable", "").code == 0 {
        repos.push(reftable);
    }
    for repo in repos {
        repo.git("config core.fsync all");
        together(4, |n| repo.ok(&format!("add T{n} --claim")));
        assert_eq!(repo.ok("preflight")["version"], repo.tip());
        assert_eq!(repo.titles(), ["T0", "T1", "T2", "T3"]);
        assert_eq!(
            repo.git(&format!("reflog show {LEDGER}")).lines().count(),
            4
        );
        repo.git("fsck --strict");
        repo.ok("audit");
    }
}

#[test]
fn one_of_sixteen_processes_wins_a_claim() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let codes = together(16, |n| repo.feed(&format!("claim one --as a{n}"), "").code);
    assert_eq!(codes.iter().filter(|code| **code == 3).count(), 15);
    assert_eq!(
        repo.task("one")["owner"],
        format!("a{}", codes.iter().position(|code| *code == 0).unwrap())
    );
}

#[test]
fn a_write_needs_no_lock_but_its_own_and_leaves_none() {
    let repo = Repo::new();
    repo.sh("git pack-refs --all; touch .git/packed-refs.lock");
    assert_eq!(repo.feed("import -", &page(200)).code, 0);
    assert_eq!(
        repo.sh("find .git -name '*.keep' -o -name '*.lock'"),
        ".git/packed-refs.lock"
    );
}

#[test]
fn the_frozen_ledger_opens_whole_and_takes_writes() {
    let repo = Repo::init("--object-format=sha1");
    repo.git(&format!(
        "fetch {ROOT}/fixtures/format-1.bundle 'refs/handoff/*:refs/handoff/*'"
    ));
    assert_eq!(
        repo.text("export"),
        repo.read(&format!("{ROOT}/fixtures/format-1.jsonl"))
    );
    assert!(!repo.text("log").contains("unknown"));
    assert_eq!(
        repo.ok(
            "add 'Sign outgoing webhooks' --alias sign --step 'Add an HMAC header' --key first \
             --as User"
        )["repeated"],
        true
    );
    assert_eq!(
        repo.ok("step check retry 2 --session one")["task"]["owner"],
        "Enki"
    );
    assert_eq!(repo.ok("flow next limit")["task"]["flow"]["step"], "12a");
}

#[test]
fn what_a_later_release_added_survives_and_a_newer_format_asks_for_an_upgrade() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a");
    repo.tamper("echo 'colour: red' >> $(echo tasks/*/*); echo x > future");
    repo.ok("step check one 1");
    assert_eq!(
        repo.git(&format!(
            "grep -c -e 'colour: red' -e '^x$' {LEDGER} | wc -l"
        )),
        "2"
    );
    repo.tamper("sed -i.old 's/min-write: 1/min-write: 99/' format");
    repo.refuses(1, "add Two", "upgrade git-handoff");
    assert_eq!(repo.titles(), ["One"]);
    repo.tamper("sed -i.old 's/min-read: 1/min-read: 99/' format");
    repo.refuses(1, "list", "upgrade git-handoff");
}

#[test]
fn the_cache_never_changes_an_answer() {
    let repo = Repo::new();
    repo.feed("import -", &page(40));
    repo.ok("list");
    repo.ok("claim item-3");
    let expected = repo.ok("list");
    // The trees of another repository's cache are not to be had here.
    let other = repo.at("other");
    other.git("init");
    other.feed("import -", &page(90));
    other.ok("list");
    for damage in [
        "cp ../other/$f $f",
        "printf xx | dd of=$f bs=1 seek=400 conv=notrunc",
        ": > $f",
        "rm -r .git/handoff; touch .git/handoff",
    ] {
        repo.sh(&format!(
            "f=.git/handoff/cache/briefs-of-tasks; test -s $f; {damage}"
        ));
        assert_eq!(repo.ok("list"), expected);
    }
}

#[test]
fn doctor_clears_a_stale_lock_and_recovers_a_lost_tip() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.ok("link one HEAD");
    repo.sh(&format!("touch -t 202001010000 .git/{LEDGER}.lock"));
    repo.refuses(1, "add Two", "doctor --fix");
    let tip = repo.tip();
    let ruin = format!("echo junk > .git/{LEDGER}");
    for damage in [
        "true",
        "git update-ref -d refs/notes/handoff",
        &format!("git update-ref {LEDGER} {LEDGER}~"),
        &ruin,
        &format!("git update-ref -d {LEDGER}"),
    ] {
        repo.sh(damage);
        repo.exits(1, "doctor");
        repo.ok("doctor --fix");
        assert_eq!(
            (repo.tip(), &repo.ok("doctor")["problems"]),
            (tip.clone(), &json!([])),
            "{damage}"
        );
    }
}

#[test]
fn a_dry_run_of_doctor_mends_nothing() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.sh(&format!("touch -t 202001010000 .git/{LEDGER}.lock"));
    assert_eq!(
        each(
            &repo.exits(1, "doctor --fix --dry-run")["problems"],
            "fixed"
        ),
        ["false"]
    );
    repo.sh(&format!("test -e .git/{LEDGER}.lock"));
}
