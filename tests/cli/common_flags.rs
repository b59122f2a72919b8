//! The flags that many commands share, tried on each of them.

use crate::support::{BRIEF, ROOT, Repo, each, has, page};

/// The frozen ledger, with the branches and files that the commands below need.
fn busy_repo() -> Repo {
    let repo = Repo::init("--object-format=sha1").env("HANDOFF_NOW", "2026-11-05T15:30:00Z");
    repo.git(&format!(
        "fetch {ROOT}/fixtures/format-1.bundle 'refs/handoff/*:refs/handoff/*'"
    ));
    repo.sh("git branch int/s1; git branch feature/limit; echo '// worker' >> src/retry.rs");
    repo.write(
        "../t.yaml",
        "{name: fix, extends: brief, fields: [{label: Cause}]}",
    );
    repo.write(
        "../w.yaml",
        "{name: solo, roles: [dev], steps: [{id: 1, role: dev, work: W, then: {ok: completed}}]}",
    );
    repo.write("../in.md", &page(1));
    repo
}

#[test]
fn a_dry_run_of_any_write_changes_no_ref_and_no_file() {
    let repo = busy_repo();
    repo.ok("sprint open empty");
    repo.ok("add Reviewed --alias reviewed");
    repo.ok("flow start reviewed --workflow review --role author=Maat --role reviewer=Maat");
    let nonce = repo.ok("agent challenge Enki")["nonce"].take();
    let state = || repo.sh("git for-each-ref; git status --porcelain; git worktree list");
    let before = state();
    for command in [
        "add New --claim",
        "update translate --body Why",
        "note retry Hello",
        "step check retry 2 --as Enki",
        "done translate --commit HEAD",
        "defer translate",
        "reopen queue",
        "claim docs",
        "release retry --wip --as Enki",
        "assign translate Enki",
        "renew --as Enki",
        "snapshot retry --as Enki",
        "order docs",
        &format!("send docs --to Freya --wip {BRIEF} --as Thoth"),
        "template add ../t.yaml",
        "accept retry --as Freya",
        "reject retry --reason Busy --as Freya",
        "withdraw retry --as Enki",
        "complete retry --field what-was-done=Read --field result=success --field artifacts=None \
         --field follow-up-needed=no --as Freya",
        "tell Enki Hello",
        "ack m-3yzbz9vmys --as Enki",
        "agent report waiting",
        "agent nudge Enki",
        "agent challenge Freya",
        &format!("agent attest {nonce} --as Enki"),
        "audit docs --record",
        "verify retry --trust --as Enki",
        "commit retry -m Work src --as Enki",
        "link retry HEAD --as Enki",
        "sprint open s2",
        "sprint close empty",
        "flow start translate --workflow review --role author=Enki --role reviewer=Freya",
        "flow advance reviewed --as Maat",
        "flow add ../w.yaml",
        "approve limit",
        "effort record retry --tokens 1K",
        "effort label a41c9e2 --task docs",
        "conflicts drop e-emr4ycre0v --as Thoth",
        "import ../in.md",
        "purge --confirm purge",
        "restore ~5",
    ] {
        assert_eq!(
            repo.ok(&format!("{command} --dry-run"))["dry_run"],
            true,
            "{command}"
        );
        assert_eq!(state(), before, "{command}");
    }
}

#[test]
fn any_read_at_an_old_version_answers_as_it_did_then() {
    let repo = busy_repo();
    let reads = [
        "list --all",
        "show retry",
        "log",
        "render",
        "inbox --as Freya",
        "template list",
        "agent list",
        "audit",
        "sprint list",
        "sprint report s1",
        "flow list",
        "flow next limit",
        "effort list",
        "metrics",
        "conflicts",
        "export",
    ];
    let version = repo.tip();
    let answers = reads.map(|read| repo.ok(read));
    repo.ok("template add ../t.yaml");
    repo.ok("flow add ../w.yaml");
    repo.ok("purge --confirm purge");
    for (read, answer) in reads.iter().zip(answers) {
        assert_eq!(repo.ok(&format!("{read} --at {version}")), answer, "{read}");
    }
}

#[test]
fn a_write_refuses_to_start_from_an_old_version() {
    busy_repo().refuses(2, "sprint open s2 --at ~1", "--at");
}

#[test]
fn the_later_of_sync_and_no_sync_decides() {
    let [a, _, _] = Repo::team();
    assert_eq!(a.ok("add One --claim --sync --no-sync")["confirmed"], false);
    assert_eq!(a.ok("add Two --no-sync --sync")["confirmed"], true);
}

#[test]
fn a_forced_write_is_on_the_record_with_its_reason() {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim --as ann");
    assert_eq!(
        repo.ok("update one --title Other --force --reason Typo --as bo")["task"]["title"],
        "Other"
    );
    has(
        &each(&repo.ok("log one")["events"], "forced").join(" "),
        "Typo",
    );
}

#[test]
fn the_flag_names_the_actor_before_the_variable_and_that_before_the_session() {
    let repo = Repo::new();
    repo.ok("preflight --session s --as cy");
    let owner = |repo: &Repo, flags: &str| {
        repo.ok(&format!("add X --claim {flags}"))["task"]["owner"].take()
    };
    assert_eq!(owner(&repo, "--session s"), "cy");
    assert_eq!(owner(&repo.by("bo"), "--session s"), "bo");
    assert_eq!(owner(&repo.by("bo"), "--session s --as ann"), "ann");
}

#[test]
fn version_and_help_work_outside_a_repository() {
    let folder = Repo::folder();
    for flag in ["-V", "--version"] {
        has(&folder.text(flag), env!("CARGO_PKG_VERSION"));
    }
    for request in ["-h", "--help", "help"] {
        has(
            &folder.text(request),
            "See where things stand:\n  preflight ",
        );
    }
}
