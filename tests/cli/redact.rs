//! `redact`, with the clones that follow it.

use std::time::Duration;

use crate::gates::GATED;
use crate::released::frozen;
use crate::rewrites::{Tool, filter_server};
use crate::support::{
    BINARY, BRIEF, LEDGER, Repo, SECRET, Value, each, has, json, page, rounds, text, together,
};

pub const REDACT: &str = "redact --file ../texts --confirm redact";

fn redact(repo: &Repo, texts: &str) -> Value {
    repo.write("../texts", texts);
    repo.ok(REDACT)
}

#[track_caller]
fn assert_gone(repos: &[&Repo], text: &str) {
    for repo in repos {
        assert!(!repo.holds(text), "{} has {text}", repo.path.display());
        repo.assert_sound();
        repo.git("fsck --no-dangling");
    }
}

fn export(repo: &Repo) -> String {
    repo.text("export")
}

/// A guarded team that allows it, with the secret in a synced note on `t`.
fn team_with_a_leak() -> [Repo; 3] {
    let [a, b, server] = Repo::guarded_team();
    server.git("config handoff.allowRedact true");
    a.ok("add Retry --alias t");
    a.ok(&format!("note t 'The code is {SECRET}.' --sync"));
    b.ok("sync");
    [a, b, server]
}

#[test]
fn every_kind_of_record_loses_the_text_and_nothing_else() {
    let [a, b, server] = team_with_a_leak();
    let ann = a.by("ann");
    let flow = GATED.replace("Write.", &format!("Use {SECRET}"));
    assert_eq!(a.feed("flow add -", &flow).code, 0);
    let template = format!("name: own\nfields: [{{ label: 'With {SECRET}' }}]");
    assert_eq!(a.feed("template add -", &template).code, 0);
    for command in [
        format!("add 'Try {SECRET}' --alias u-{SECRET} --step {SECRET} --path {SECRET}/x --claim"),
        format!("link u-{SECRET} HEAD"),
        format!("link t https://host/{SECRET}"),
        format!("send u-{SECRET} --to bo {BRIEF} --field 'constraints=Keep {SECRET}'"),
        format!("tell bo '{SECRET}: \"quoted\" # and not a comment' --key k"),
        format!("agent report waiting --note {SECRET}"),
        format!("sprint open s-{SECRET}"),
        format!("flow start t --workflow gated --role dev=ann --sprint s-{SECRET}"),
        "flow advance t --sync".to_owned(),
    ] {
        ann.ok(&command);
    }
    b.ok("sync");
    let before = export(&a);

    let result = redact(&a, SECRET);
    assert_eq!(result["confirmed"], true);
    b.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);
    let without_digests = |text: &str| {
        let digest = regex_lite::Regex::new("x-[0-9a-z]{10}").unwrap();
        let mut lines = Vec::from_iter(text.lines().map(|line| digest.replace_all(line, "x")));
        lines.sort();
        lines.join("\n")
    };
    assert_eq!(
        without_digests(&export(&b)),
        without_digests(&before.replace(SECRET, "REDACTED"))
    );

    let accepted = b.by("bo").ok("accept u-REDACTED");
    assert_eq!(accepted["drift"]["task_edited"], false, "{accepted}");
    ann.ok("flow advance t --sync");
    has(&b.git("notes --ref=handoff show HEAD"), "Try REDACTED");
    let record = &server.ok("log")["events"];
    let record = record
        .as_array()
        .unwrap()
        .iter()
        .find(|e| e["op"] == "redact");
    assert_eq!(record.unwrap()["by"], "Tester");
    has(record.unwrap(), &text(&a.task("t")["id"]));
}

#[test]
fn it_finds_a_text_however_yaml_has_written_it() {
    let repo = Repo::new();
    repo.ok("add One --alias t");
    let secrets = [
        "it's a \"key\": #1",
        "back\\slash\u{85}é",
        "123456",
        "two  spaces",
    ];
    for secret in secrets {
        for note in [
            secret.to_owned(),
            format!("'{secret}\n\u{1}x"),
            format!(" {secret}\nx"),
        ] {
            assert_eq!(repo.feed("note t --file -", &note).code, 0);
        }
    }
    repo.ok("note t 'folded over lines'");
    repo.tamper(
        "sed -i.old 's/folded over lines/folded\\\n    over lines/' tasks/*/*; rm tasks/*/*.old",
    );
    redact(&repo, &(secrets.join("\r\n") + "\r\nfolded over"));

    let mut expected = ["REDACTED", "'REDACTED\n\u{1}x", " REDACTED\nx"].repeat(4);
    expected.push("REDACTED lines");
    assert_eq!(each(&repo.task("t")["notes"], "text"), expected);
    for part in [
        "s a \"key",
        "s a \\\"key",
        "slash",
        "123456",
        "spaces",
        "folded",
    ] {
        assert!(!repo.holds(part), "{part}");
    }
}

#[test]
fn no_part_of_the_text_is_left_in_a_subject_or_in_a_file_of_the_clone() {
    let repo = Repo::new();
    repo.ok(&format!("add '{} {SECRET} and more'", "x".repeat(92)));
    assert_eq!(repo.feed("import -", &page(5)).code, 0);
    repo.ok("list");
    has(&repo.git(&format!("log {LEDGER}")), "tulip");
    redact(&repo, SECRET);
    repo.git("gc -q --prune=now");
    assert!(!repo.holds("tulip"));
    assert_eq!(repo.run("grep", "-rl tulip .git", "").out, "");
    assert!(
        !repo
            .git("cat-file --batch-all-objects --batch")
            .contains("tulip")
    );
}

#[test]
fn a_dry_run_says_where_it_stands_and_changes_nothing() {
    let [a, _, server] = team_with_a_leak();
    a.write("notes.txt", SECRET);
    a.ok("snapshot t");
    let state = || [&a, &server].map(|repo| repo.sh("git for-each-ref; git count-objects -v"));
    let before = state();
    let ran = a.feed("--json redact --file - --dry-run", SECRET);
    let found: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(found["records"], json!([a.task("t")["id"]]));
    assert_eq!(found["snapshots"][0]["files"], json!(["notes.txt"]));
    assert_eq!([&found["dry_run"], &found["shared"]], [true, true]);
    assert!(!ran.out.contains(SECRET));
    assert_eq!(state(), before);
}

#[test]
fn it_takes_no_text_from_the_command_line_and_does_nothing_unconfirmed() {
    let [a, _, _] = team_with_a_leak();
    a.write("../texts", SECRET);
    a.refuses(2, "redact --file ../texts", "--confirm");
    for args in [format!("{REDACT} {SECRET}"), format!("redact {SECRET}")] {
        let ran = a.feed(&args, "");
        assert!(ran.code == 2 && !ran.err.contains(SECRET), "{}", ran.err);
    }
}

#[test]
fn a_text_that_is_not_there_changes_nothing() {
    let [a, _, _] = team_with_a_leak();
    let state = || a.sh("git for-each-ref; git reflog --all");
    let before = state();
    assert_eq!(redact(&a, "never written")["found"], false);
    assert_eq!(state(), before);
}

#[test]
fn a_text_that_only_a_reflog_or_a_withheld_write_has_goes_too() {
    let [a, _, server] = Repo::team();
    server.write(
        "hooks/pre-receive",
        "#!/bin/sh\nread old new ref; ! git grep -q swordfish $new\n",
    );
    a.ok("add One --alias t --sync");
    a.ok("note t 'Try swordfish99'");
    has(&a.ok("sync")["warnings"], "is undone");
    assert_eq!(redact(&a, "swordfish99")["found"], true);
    assert_gone(&[&a], "swordfish");
    assert!(a.holds("Try REDACTED"));
}

#[test]
fn a_clone_that_redacts_before_it_joins_leaves_the_teams_history_as_it_is() {
    let [a, _, server] = Repo::guarded_team();
    a.ok("add One --sync");
    let late = server.cloned("late", "");
    late.ok(&format!("add {SECRET}"));
    has(
        &redact(&late, SECRET)["warnings"],
        "origin is not looked at",
    );
    late.ok("init");
    assert_eq!(a.ok("sync")["warnings"], json!([]));
    assert_eq!(a.titles(), ["One", "REDACTED"]);
    assert!(!server.holds(SECRET));
}

#[test]
fn a_guarded_server_drops_its_cache() {
    let [a, _, server] = team_with_a_leak();
    let page = page(5).replace("Module", SECRET);
    assert_eq!(a.feed("import - --sync", &page).code, 0);
    server.ok("list");
    server.sh("grep -rq tulip handoff");
    redact(&a, SECRET);
    assert_eq!(server.run("grep", "-rl tulip handoff", "").out, "");
}

#[test]
fn a_clone_follows_with_its_offline_work_scrubbed() {
    let [a, b, server] = team_with_a_leak();
    a.ok(&format!("update t --body 'Was {SECRET}' --sync"));
    b.ok("sync");
    b.ok(&format!("add 'Rotate {SECRET}' --alias r"));
    b.ok("update r --title 'Rotate it'");
    b.ok("update t --body Reworded");
    b.by("bo").ok("claim t --no-sync");
    a.by("ann").ok("claim t");
    a.ok(&format!("note t 'Also {SECRET}, unsynced'"));
    redact(&a, SECRET);

    let synced = b.ok("sync");
    has(&synced["warnings"], "this clone has followed");
    a.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);
    assert_eq!(a.titles(), ["Retry", "Rotate it"]);
    assert_eq!(a.task("t")["owner"], "ann");
    assert_eq!(
        each(&a.task("t")["notes"], "text")[1],
        "Also REDACTED, unsynced"
    );
    let reasons = each(&synced["conflicts"], "reason");
    assert!(
        reasons.iter().all(|why| why.contains("owned by ann")),
        "{reasons:?}"
    );
}

#[test]
fn an_offline_edit_of_a_scrubbed_text_is_no_conflict() {
    let [a, b, _] = team_with_a_leak();
    a.ok(&format!("update t --body 'Was {SECRET}' --sync"));
    b.ok("sync");
    b.ok("update t --body Reworded");
    redact(&a, SECRET);
    assert_eq!(b.ok("sync")["conflicts"], json!([]));
    assert_eq!(b.task("t")["body"], "Reworded");
}

#[test]
fn a_clone_follows_two_redactions_at_once() {
    let [a, b, server] = team_with_a_leak();
    b.ok("note t 'Or swordfish99' --sync");
    b.ok(&format!("note t '{SECRET} swordfish99'"));
    redact(&a, SECRET);
    redact(&a, "swordfish99");
    b.git("push origin HEAD:other");
    assert_gone(&[&b, &server], SECRET);
    assert_gone(&[&b, &server], "swordfish99");
    assert_eq!(
        each(&server.task("t")["notes"], "text")[2],
        "REDACTED REDACTED"
    );
}

#[test]
fn a_guarded_server_takes_it_only_where_that_is_allowed_and_never_takes_the_old_one_back() {
    let [a, b, server] = team_with_a_leak();
    a.write("notes.txt", SECRET);
    a.ok("snapshot t");
    server.git("config --unset handoff.allowRedact");
    a.write("../texts", SECRET);
    let refs = server.git("for-each-ref");
    a.refuses(1, REDACT, "handoff.allowRedact");
    assert_eq!(server.git("for-each-ref"), refs);
    a.ok("add Still --sync");

    server.git("config handoff.allowRedact true");
    a.ok(REDACT);
    let forced = b.run("git", &format!("push --force origin {LEDGER}"), "");
    has(&forced.err, "has been redacted");
    let as_branch = format!("push origin {LEDGER}:refs/heads/handoff-ledger");
    has(&b.run("git", &as_branch, "").err, "has been redacted");
    assert!(!server.holds(SECRET));
}

#[test]
fn a_remote_that_was_put_back_by_force_is_redacted_again_with_its_new_writes() {
    let [a, b, server] = Repo::team();
    a.ok(&format!("add {SECRET} --sync"));
    b.ok("sync");
    redact(&a, SECRET);
    b.ok(&format!("add 'More {SECRET}'"));
    b.git(&format!("push --force origin {LEDGER}"));
    a.ok("sync");
    b.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);
    assert_eq!(server.titles(), ["More REDACTED", "REDACTED"]);
}

#[test]
fn a_version_from_before_can_be_restored_only_as_it_was_rewritten() {
    let [a, _, _] = team_with_a_leak();
    let old = a.tip();
    redact(&a, SECRET);
    a.refuses(2, &format!("restore {old}"), "not a version");
    a.ok("restore ~2 t");
    assert_eq!(a.task("t")["notes"], json!([]));
}

#[test]
fn a_text_that_never_left_the_clone_needs_nothing_of_the_remote() {
    let [a, b, server] = Repo::guarded_team();
    a.ok("add One --alias t --sync");
    a.ok(&format!("note t {SECRET}"));
    assert_eq!(redact(&a, SECRET)["shared"], false);
    a.ok("sync");
    assert_eq!(b.ok("sync")["warnings"], json!([]));
    assert_gone(&[&a, &b, &server], SECRET);
    assert_eq!(each(&b.task("t")["notes"], "text"), ["REDACTED"]);
}

#[test]
fn an_unreachable_remote_changes_nothing() {
    let [a, _, server] = team_with_a_leak();
    a.write("../texts", SECRET);
    server.sh("mv ../server ../away");
    a.refuses(1, REDACT, "the redaction is not done");
}

#[test]
fn a_snapshot_is_scrubbed_and_still_restores_the_rest() {
    let [a, b, server] = team_with_a_leak();
    b.write("staged.txt", &format!("key {SECRET}\n"));
    b.write(&format!("{SECRET}.sh"), "#!/bin/sh\n");
    b.sh("git add staged.txt; echo more >> staged.txt");
    b.by("bo").ok("claim t");
    b.by("bo").ok(&format!("send t --to ann --wip {BRIEF}"));
    redact(&a, SECRET);
    b.sh("git reset -q --hard; git clean -qf");
    b.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);

    a.by("ann").ok("accept t --checkout");
    assert_eq!(a.git("status --porcelain"), "AM staged.txt\n?? REDACTED.sh");
    assert_eq!(a.read("staged.txt"), "key REDACTED\nmore\n");
    a.sh("test -x REDACTED.sh");
}

#[test]
fn a_text_that_was_only_in_snapshots_is_scrubbed_from_an_offline_one_too() {
    let [a, b, server] = Repo::team();
    b.ok("add One --alias t --claim");
    b.write("config.txt", &format!("key = {SECRET}\n"));
    b.ok("snapshot t");
    b.write("more.txt", "offline work");
    b.ok("snapshot t --no-sync");
    redact(&a, SECRET);
    b.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);

    a.ok("claim t --checkout");
    assert_eq!(a.read("config.txt"), "key = REDACTED\n");
    assert_eq!(a.read("more.txt"), "offline work");
}

#[test]
fn a_deleted_snapshot_is_scrubbed_and_can_still_be_had_back() {
    let repo = Repo::new();
    repo.ok("add One --alias t --claim");
    repo.write("config.txt", &format!("key = {SECRET}"));
    repo.ok("snapshot t");
    repo.ok("done t");
    assert_eq!(redact(&repo, SECRET)["found"], true);
    assert_gone(&[&repo], SECRET);
    assert!(repo.holds("key = REDACTED"));
}

#[test]
fn it_says_so_if_the_projects_commits_hold_the_text_or_an_id_derives_from_it() {
    let repo = Repo::new();
    repo.commit("config.txt", SECRET, "Configure");
    assert_eq!(
        repo.feed("import -", &format!("- [ ] Try {SECRET}\n")).code,
        0
    );
    let result = redact(&repo, SECRET);
    has(&result["warnings"], "commits of the project hold it too");
    assert_eq!(result["derived_ids"], result["records"]);
}

#[test]
fn a_ledger_on_a_branch_is_redacted_under_both_names() {
    let [a, b, server] = team_with_a_leak();
    a.ok(&format!("add {SECRET} --alias u"));
    a.ok("link u HEAD --sync");
    a.write("early.txt", SECRET);
    a.ok("snapshot t");
    a.ok("init --branch");
    a.write("late.txt", SECRET);
    a.ok("snapshot u");
    b.git("fetch");
    b.ok("add Offline");
    a.git("fetch");
    redact(&a, SECRET);
    b.ok("sync");
    assert_gone(&[&a, &b, &server], SECRET);
    let fresh = server.joined("fresh");
    assert_eq!(fresh.titles(), ["Offline", "REDACTED", "Retry"]);
    fresh.ok("claim u --checkout");
    assert_eq!(fresh.read("late.txt"), "REDACTED");
}

#[test]
fn it_works_in_repositories_that_are_not_plain() {
    let [a, _, server] = team_with_a_leak();
    server.git("config uploadpack.allowFilter true");
    a.commit("more.txt", "more", "Add more");
    a.git("push origin main");
    for (name, flags) in [
        ("partial", "--filter=tree:0"),
        ("shallow", "--depth=1"),
        ("logged", "-c core.logAllRefUpdates=always"),
        ("bare", "--bare"),
    ] {
        let secret = format!("secret-of-{name}");
        a.write("src/work.txt", &secret);
        a.ok("snapshot t");
        a.ok(&format!("note t {secret} --sync"));
        let clone = server.cloned(name, flags);
        clone.ok("init --remote origin");
        redact(&clone, &secret);
        assert!(!server.holds(&secret), "{name}");
        a.ok("sync");
        assert!(!a.holds(&secret) && !clone.holds(&secret), "{name}");
    }
}

#[test]
fn a_second_remote_is_redacted_at_the_next_sync_with_it_and_cannot_lead() {
    let [a, b, server] = Repo::team();
    let backup = server.cloned("backup", "--bare");
    a.ok(&format!("add {SECRET} --sync"));
    a.ok("sync ../backup");
    b.ok("sync");
    redact(&a, SECRET);
    a.ok("sync ../backup");
    assert_gone(&[&a, &backup], SECRET);
    b.refuses(1, "sync ../backup", "different epochs");
    b.ok("sync");
    b.ok("sync ../backup");
}

#[test]
fn a_queued_write_is_scrubbed_before_it_is_taken_in() {
    let [a, b, server] = team_with_a_leak();
    let before = b.tip();
    b.ok(&format!("note t 'Queued {SECRET}'"));
    let queued = b.git(&format!("show {LEDGER}:change.yaml"));
    b.git(&format!("update-ref {LEDGER} {before}"));
    redact(&a, SECRET);
    b.git("fetch");
    b.write(".handoff/outbox/1-a.yaml", &(queued + "\n"));
    b.ok("sync");
    assert_gone(&[&b, &server], SECRET);
    assert_eq!(
        each(&server.task("t")["notes"], "text")[1],
        "Queued REDACTED"
    );
}

#[test]
fn writes_that_race_it_are_kept() {
    let [a, b, server] = team_with_a_leak();
    a.write("../texts", SECRET);
    together(3, |who| {
        for n in 0..if who == 0 { 1 } else { 6 } {
            match who {
                0 => a.ok(REDACT),
                1 => a.ok(&format!("add Here-{n}")),
                _ => b.ok(&format!("add There-{n} --sync")),
            };
        }
    });
    for clone in [&a, &b, &a] {
        clone.ok("sync");
    }
    assert_eq!(server.titles().len(), 13);
    assert_gone(&[&a, &b, &server], SECRET);
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b, server] = Repo::team();
    a.ok("add One --alias t --claim");
    let kill = |repo: &Repo, args: &str, random: &mut fastrand::Rng| {
        let mut child = repo.command(BINARY, args).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(random.u64(..400)));
        child.kill().unwrap();
        child.wait_with_output().unwrap();
        // Its git may live on for a moment.
        std::thread::sleep(Duration::from_millis(100));
        repo.feed("doctor --fix", "");
    };
    let all = rounds("HANDOFF_KILLS", 4);
    for round in 0..all {
        let secret = format!("secret-{round}-of-all");
        a.write("work.txt", &format!("{round} {secret}"));
        a.ok(&format!("note t {secret}"));
        a.ok("snapshot t");
        b.ok("sync");
        for clone in [&a, &b] {
            clone.ok(&format!("add 'Offline {secret}'"));
        }
        a.write("../texts", &secret);
        kill(&a, REDACT, &mut random);
        a.ok(REDACT);
        kill(&b, "sync", &mut random);
        for clone in [&b, &a, &b] {
            clone.ok("sync");
        }
        assert_gone(&[&a, &b, &server], &secret);
        assert!(server.holds(&format!("{round} REDACTED")));
    }
    assert_eq!(server.titles().len() as u64, 1 + 2 * all);
}

#[test]
fn a_ledger_that_was_redacted_before_it_had_a_remote_joins_a_team_like_any_other() {
    for has_the_team_redacted in [false, true] {
        let [a, _, server] = team_with_a_leak();
        if has_the_team_redacted {
            redact(&a, SECRET);
        }
        server.git("config --unset handoff.allowRedact");
        let late = a.at("late");
        late.git("init");
        late.ok("add swordfish99");
        redact(&late, "swordfish99");
        let before = server.tip();
        late.git("remote add origin ../server");
        late.ok("init");
        server.git(&format!("merge-base --is-ancestor {before} {LEDGER}"));
        assert_eq!(a.ok("sync")["warnings"], json!([]));
        assert_eq!(a.titles(), ["REDACTED", "Retry"]);
    }
}

#[test]
fn two_clones_with_the_same_offline_write_follow_without_a_false_alarm() {
    let [a, b, server] = team_with_a_leak();
    let c = server.joined("c");
    b.ok("add Shared");
    c.ok("sync ../b");
    redact(&a, SECRET);
    c.git("fetch");
    c.ok("list");
    a.ok("add Between --sync");
    b.ok("sync");
    assert_eq!(c.ok("sync")["warnings"], json!([]));
    assert_eq!(c.titles(), ["Between", "Retry", "Shared"]);
}

#[test]
fn a_clone_says_so_if_it_cannot_tell_the_texts_apart() {
    let [a, b, _] = Repo::team();
    a.ok("add 'correct horse swordfish99' --alias t --sync");
    b.ok("sync");
    b.ok("note t 'It is correct to use swordfish99'");
    redact(&a, "correct horse\nswordfish99");
    has(&b.ok("sync")["warnings"], "cannot tell them apart");
    assert_eq!(
        each(&b.task("t")["notes"], "text"),
        ["It is correct to use REDACTED"]
    );
}

#[test]
fn it_names_a_line_that_stood_nowhere_and_two_names_that_became_one() {
    let repo = Repo::new();
    repo.ok("add One --alias k-aaaa1 --claim");
    repo.ok("add Two --alias k-bbbb2");
    repo.write("k-aaaa1.txt", "first");
    repo.write("k-bbbb2.txt", "second");
    repo.ok("snapshot k-aaaa1");
    let result = redact(&repo, "aaaa1\n\nmistyped\nbbbb2");
    assert_eq!(result["unmatched_lines"], json!([3]));
    has(&result["warnings"], "after the redaction");
    let copy = text(&result["snapshots"][0]["new"]);
    let files = repo.git(&format!("ls-tree --name-only {copy}"));
    assert_eq!(files, "2-k-REDACTED.txt\nk-REDACTED.txt\nsrc");
    repo.git("fsck --strict");
}

#[test]
fn the_digest_of_a_linked_line_of_code_goes_too() {
    let repo = Repo::new();
    repo.ok("add One --alias t");
    repo.commit("db.rs", &format!("const KEY = \"{SECRET}\";\n"), "Connect");
    repo.ok("link t HEAD");
    let digest = regex_lite::Regex::new("x-[0-9a-z]{10}").unwrap();
    let digest = digest.find(&export(&repo)).unwrap().as_str().to_owned();
    redact(&repo, SECRET);
    assert!(!repo.holds(&digest));
}

#[test]
fn the_refs_that_an_earlier_filter_left_go_too() {
    let [a, b, server] = Repo::team();
    a.ok(&format!("add {SECRET} --sync"));
    b.ok("sync");
    filter_server(&server, |mirror| {
        let before = mirror.tip();
        Tool::FilterBranch.remove_file(mirror, "leaked.txt");
        mirror.git(&format!("update-ref refs/replace/{before} {LEDGER}"));
        mirror.git(&format!("update-ref refs/original/{LEDGER} {LEDGER}"));
        mirror.git(&format!(
            "update-ref refs/handoff-remotes/origin/ledger {LEDGER}"
        ));
        mirror.git("update-ref refs/original/refs/heads/main main");
    });
    for clone in [&a, &b] {
        clone.git("fetch origin 'refs/replace/*:refs/replace/*' 'refs/original/*:refs/original/*'");
    }
    server.git("update-ref refs/handoff/wip/odd main^{tree}");
    redact(&a, SECRET);
    b.ok("sync");
    for repo in [&a, &b, &server] {
        assert!(!repo.holds(SECRET));
        repo.git("rev-parse refs/original/refs/heads/main");
    }
}

#[test]
fn a_local_redaction_that_was_cut_short_is_finished_by_the_next() {
    let [a, b, _] = Repo::team();
    a.ok("add One --alias t --claim");
    a.write("work.txt", &format!("key {SECRET}"));
    a.ok("snapshot t --no-sync");
    a.write("../texts", SECRET);
    a.write(".git/refs/handoff/ledger.lock", "");
    a.exits(1, REDACT);
    a.ok("doctor --fix");
    assert_eq!(a.ok(REDACT)["found"], true);
    a.ok("sync");
    b.ok("claim t --checkout");
    assert_eq!(b.read("work.txt"), "key REDACTED");
}

#[test]
fn a_second_remote_loses_a_text_that_the_authority_never_had() {
    let [a, _, server] = Repo::team();
    let backup = server.cloned("backup", "--bare");
    a.ok("add One --alias t --sync");
    a.ok(&format!("note t {SECRET}"));
    a.ok("sync ../backup");
    redact(&a, SECRET);
    a.ok("sync ../backup");
    assert_gone(&[&a, &backup, &server], SECRET);
}

#[test]
fn a_second_remote_loses_its_copy_of_a_snapshot_that_was_filtered_and_then_scrubbed() {
    let [a, _, server] = Repo::team();
    let backup = server.cloned("backup", "--bare");
    a.ok("add One --alias t --claim");
    a.write("leaked.txt", "x");
    a.write("work.txt", &format!("key {SECRET}"));
    a.ok("snapshot t");
    filter_server(&server, |mirror| {
        Tool::FilterBranch.remove_file(mirror, "leaked.txt")
    });
    a.ok("sync");
    a.ok("sync ../backup");
    redact(&a, SECRET);
    a.ok("sync ../backup");
    assert_gone(&[&a, &backup, &server], SECRET);
    assert!(backup.holds("key REDACTED"));
}

#[test]
fn the_frozen_ledger_is_sound_whatever_is_erased_from_it() {
    for text in ["completed", "2026", "main", "Freya"] {
        let repo = frozen("format-1.bundle");
        repo.ok("doctor --fix");
        let titles = repo.titles().len();
        redact(&repo, text);
        assert_eq!(repo.titles().len(), titles);
        repo.assert_sound();
    }
}

#[test]
fn a_clone_that_was_filtered_by_itself_can_redact() {
    for tool in Tool::installed() {
        for init in ["init", "init --branch"] {
            let [a, _, server] = Repo::team();
            a.commit("leaked.txt", "x", "Add a file");
            a.ok(init);
            a.ok(&format!("add {SECRET} --alias t --claim"));
            a.write("work.txt", &format!("key {SECRET}"));
            a.ok("snapshot t");
            a.git("fetch");
            tool.remove_file(&a, "leaked.txt");
            a.ok(init);
            redact(&a, SECRET);
            a.ok("sync");
            assert_gone(&[&a, &server], SECRET);
            assert!(server.holds("key REDACTED"), "{tool:?} {init}");
        }
    }
}

#[test]
fn a_clone_that_is_not_plain_follows() {
    let [a, _, server] = team_with_a_leak();
    server.git("config uploadpack.allowFilter true");
    a.write("src/work.txt", SECRET);
    a.ok("snapshot t");
    let mut kinds = vec!["--filter=blob:none", "--filter=tree:0", "--depth=1"];
    if a.run("git", "init --ref-format=reftable ../tried", "").code == 0 {
        kinds.push("--ref-format=reftable");
    }
    let join = |(n, flags): (usize, &&str)| {
        let clone = server.cloned(&format!("clone-{n}"), flags);
        clone.ok("init");
        clone.ok(&format!("note t {SECRET}"));
        clone
    };
    let clones = Vec::from_iter(kinds.iter().enumerate().map(join));
    redact(&a, SECRET);
    for clone in &clones {
        clone.ok("sync");
        assert!(!clone.holds(SECRET) && !server.holds(SECRET));
    }
    assert_eq!(
        each(&server.task("t")["notes"], "text").len(),
        1 + kinds.len()
    );
}

#[test]
fn a_write_with_a_key_is_not_made_again_with_the_text() {
    let repo = Repo::new();
    let add = format!("add {SECRET} --key once");
    repo.ok(&add);
    redact(&repo, SECRET);
    assert_eq!(repo.ok(&add)["repeated"], true);
    assert_eq!(repo.titles(), ["REDACTED"]);
}
