//! Changing a task in git's editor.

use crate::support::{Repo, SECRET, each, has, json};

fn with_a_task() -> Repo {
    let repo = Repo::new().by("ann");
    repo.ok("add Evict --alias evict --body 'Oldest first.' --step Measure --step Delete");
    repo
}

/// With an editor that runs `script` on the file `$1`.
fn typing(repo: &Repo, script: &str) -> Repo {
    repo.write("../editor", &format!("#!/bin/sh\n{script}\n"));
    repo.env("GIT_EDITOR", &repo.path.join("../editor").to_string_lossy())
}

#[test]
fn every_field_can_be_edited() {
    let repo = with_a_task();
    repo.ok("add Cache --alias cache");
    repo.ok("add Store --alias store");
    let sheet = "Title: Evict tiles\nAlias: evict\nPriority: high\nLabels: Disk\nParent: cache\n\
        Needs: store\nNext action: Sort\nStep: [x] Delete\nStep: Log\nStep: Measure\n\
        Criterion: Under 1 GB\nPath: src\nVerify: true\n\nLargest first.\n";
    repo.write("../sheet", sheet);
    let task = typing(&repo, "cp ../sheet $1").ok("edit evict")["task"].take();
    let expected = json!({
        "title": "Evict tiles", "priority": 1, "labels": ["disk"], "next_action": "Sort",
        "parent": repo.task("cache")["id"], "needs": [repo.task("store")["id"]],
        "criteria": ["Under 1 GB"], "paths": ["src"], "body": "Largest first.",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&task[key], value, "{key}");
    }
    assert_eq!(each(&task["steps"], "text"), ["Delete", "Log", "Measure"]);
    assert_eq!(each(&task["steps"], "done"), ["true", "false", "false"]);
    repo.ok("verify evict");
}

#[test]
fn a_file_that_is_unchanged_or_empty_writes_nothing() {
    let repo = with_a_task();
    let before = repo.tip();
    for script in ["true", ": > $1"] {
        assert_eq!(typing(&repo, script).ok("edit evict")["changed"], false);
    }
    assert_eq!(repo.tip(), before);
    assert_eq!(repo.sh("ls .git/handoff/edits"), "");
}

#[test]
fn what_others_change_meanwhile_stays() {
    let repo = with_a_task();
    let script = "git handoff step check evict 1 >&2; git handoff update evict --label disk >&2
        sed -i.old 's/Oldest/Largest/; s/Delete/Unlink/' $1";
    let task = typing(&repo, script).ok("edit evict")["task"].take();
    assert_eq!(task["body"], "Largest first.");
    assert_eq!(task["labels"], json!(["disk"]));
    assert_eq!(each(&task["steps"], "text"), ["Measure", "Unlink"]);
    assert_eq!(task["steps"][0]["done"], true);
}

#[test]
fn a_text_that_loses_a_race_is_kept_and_shown_beside_the_winners() {
    let repo = with_a_task();
    let script =
        "git handoff update evict --body 'At random.' >&2; sed -i.old s/Oldest/Largest/ $1";
    let ran = typing(&repo, script).feed("edit evict", "");
    assert_ne!(ran.code, 0);
    has(&ran.err, "TASK_EDITMSG");
    assert_eq!(repo.task("evict")["body"], "At random.");

    typing(&repo, "cp $1 ../seen").ok("edit evict");
    has(&repo.read("../seen"), "# > At random.");
    assert_eq!(repo.task("evict")["body"], "Largest first.");
}

#[test]
fn a_text_outlives_a_refusal_and_a_failed_editor() {
    let faults = [
        format!("echo API_TOKEN={SECRET} >> $1"),
        "sed -i.old 's/^Needs:/Needs: nothing-like-it/' $1".to_owned(),
        "sed -i.old 's/^Needs:/Wants: more/' $1".to_owned(),
        "exit 1".to_owned(),
    ];
    for fault in faults {
        let repo = with_a_task();
        let script = format!("echo 'An hour of thought.' >> $1; {fault}");
        assert_ne!(
            typing(&repo, &script).feed("edit evict", "").code,
            0,
            "{fault}"
        );
        typing(&repo, "sed -i.old '/^API/d; /^Needs/d; /^Wants/d' $1").ok("edit evict");
        assert_eq!(
            repo.task("evict")["body"],
            "Oldest first.\nAn hour of thought."
        );
    }
}

#[test]
fn anothers_task_is_refused_before_the_editor_opens() {
    let repo = with_a_task();
    repo.ok("claim evict --as bo");
    typing(&repo, "touch ../opened").refuses(3, "edit evict", "bo");
    assert!(!repo.path.join("../opened").exists());
}

#[test]
fn an_edit_that_a_sync_sets_aside_is_kept_as_a_conflict() {
    let [a, b, _server] = Repo::guarded_team();
    a.ok("add Evict --alias evict --body 'Oldest first.' --sync");
    b.ok("sync");
    a.ok("update evict --body 'At random.' --sync");
    typing(&b, "sed -i.old s/Oldest/Largest/ $1").ok("edit evict --no-sync");
    b.ok("sync");
    assert_eq!(b.task("evict")["body"], "At random.");
    let conflict = &each(&b.ok("inbox")["conflicts"], "id")[0];
    has(&b.ok(&format!("show {conflict}")), "Largest first.");
}

#[test]
fn a_step_that_is_reworded_keeps_a_check_made_meanwhile() {
    let repo = with_a_task();
    let script = "git handoff step check evict 1 >&2; sed -i.old s/Measure/Weigh/ $1";
    let steps = typing(&repo, script).ok("edit evict")["task"]["steps"].take();
    assert_eq!(each(&steps, "text"), ["Weigh", "Delete"]);
    assert_eq!(each(&steps, "done"), ["true", "false"]);
}

#[test]
fn a_repeat_under_a_key_opens_no_editor() {
    let repo = with_a_task();
    let mut first = typing(&repo, "echo More >> $1").ok("edit evict --key k");
    first["repeated"] = json!(true);
    assert_eq!(typing(&repo, "exit 1").ok("edit evict --key k"), first);
}
