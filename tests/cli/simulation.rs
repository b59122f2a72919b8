//! Random schedules of the real binary. `HANDOFF_SCHEDULES=2000` runs it at length, from
//! `HANDOFF_SEED`.

use crate::support::*;

const TASKS: usize = 3;

#[test]
fn random_schedules_keep_the_promises() {
    let first = rounds("HANDOFF_SEED", 0);
    (first..first + rounds("HANDOFF_SCHEDULES", 6)).for_each(schedule);
}

fn schedule(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let server = Repo::folder();
    server.git("init --bare --template=");
    let clone = |n| {
        let clone = server.at(&format!("c{n}")).by(&format!("a{n}"));
        clone.sh("git init --template=; git remote add origin ../project; git handoff init");
        clone
    };
    let clones: Vec<_> = (0..random.usize(3..=5)).map(clone).collect();
    clones[0].feed("import - --sync", &page(TASKS));
    for clone in &clones[1..] {
        clone.git("fetch");
    }

    // Nobody ever releases the last task, so whoever is confirmed as its owner must stay so.
    let mut notes = Vec::new();
    let mut confirmed = None;
    for step in 0..14 {
        let n = random.usize(..clones.len());
        let task = random.usize(..TASKS);
        let clone = &clones[n];
        let other = (n + random.usize(1..clones.len())) % clones.len();
        let trouble = match random.u8(..10) {
            0 => Some((
                "reference-transaction",
                "test $1 != committed || { rm $0; kill -9 $PPID; }".to_owned(),
            )),
            1 => Some((
                "pre-receive",
                format!(
                    "rm $0; cd ../c{other}; env -i PATH=$PATH HOME=$HOME git-handoff add Racer \
                     --sync"
                ),
            )),
            _ => None,
        };
        for (hook, script) in trouble.iter() {
            server.write(&format!("hooks/{hook}"), &format!("#!/bin/sh\n{script}\n"));
        }
        let sync = if trouble.is_some() || random.u8(..4) == 0 {
            "--sync"
        } else {
            "--no-sync"
        };
        let command = match random.u8(..12) {
            0..=2 => format!("claim item-{task} {sync}"),
            3 => format!("release item-{} {sync}", task % (TASKS - 1)),
            4 => format!("update item-{task} --body b{step} {sync}"),
            5 => format!("add Added --alias same{task} {sync}"),
            6 | 7 => format!("note item-{task} n{step} {sync}"),
            8 => "sync".to_owned(),
            9 => clone.git("fetch --prune") + "list",
            10 => {
                clones[other].sh(&format!(
                    "git handoff list >/dev/null; git bundle create -q ../bundle {LEDGER}"
                )) + "sync ../bundle"
            }
            _ => match each(&clone.ok("conflicts")["conflicts"], "id").first() {
                Some(id) => format!(
                    "conflicts {} {id} {sync}",
                    if random.bool() { "retry" } else { "drop" }
                ),
                None => "list".to_owned(),
            },
        };
        let ran = clone.feed(&format!("--json {command}"), "");
        // A conflict is gone if the authority turns out to have applied its event, which came by a
        // bundle.
        let is_gone = ran.code == 2 && command.starts_with("conflicts");
        assert!(
            [0, 3, 4].contains(&ran.code) || is_gone,
            "seed {seed}: {command}: {}",
            ran.out
        );
        let _ = std::fs::remove_dir_all(server.path.join("hooks"));
        if ran.code == 0 {
            if command.starts_with("note") {
                notes.push(format!("n{step}"));
            }
            if command == format!("claim item-{} --sync", TASKS - 1) {
                assert_eq!(
                    *confirmed.get_or_insert(n),
                    n,
                    "seed {seed}: two confirmed owners"
                );
            }
        }
    }

    for clone in clones.iter().chain(&clones) {
        clone.ok("sync");
    }
    let tip = server.tip();
    for clone in &clones {
        assert_eq!(
            clone.ok("list")["version"],
            tip,
            "seed {seed}: the clones differ"
        );
    }
    assert_eq!(
        clones[0].ok("sync")["version"],
        tip,
        "seed {seed}: a further sync made a commit"
    );
    let tasks: Vec<_> = (0..TASKS)
        .map(|task| clones[0].task(&format!("item-{task}")))
        .collect();
    let mut kept: Vec<_> = tasks
        .iter()
        .flat_map(|task| each(&task["notes"], "text"))
        .collect();
    kept.sort();
    notes.sort();
    assert_eq!(kept, notes, "seed {seed}: a note is missing or doubled");
    if let Some(n) = confirmed {
        assert_eq!(
            tasks[TASKS - 1]["owner"],
            format!("a{n}"),
            "seed {seed}: a claim was overturned"
        );
    }

    // Every commit that a clone ever wrote is in the final history, each event once, and each
    // refusal is one conflict.
    for clone in &clones {
        assert_eq!(
            clone.git(&format!("rev-list --no-merges --reflog --not {tip}")),
            "",
            "seed {seed}: a write is missing"
        );
    }
    let log = clones[0].ok("log")["events"].take();
    let ids: std::collections::HashSet<_> = each(&log, "id").into_iter().collect();
    assert_eq!(
        ids.len(),
        each(&log, "id").len(),
        "seed {seed}: an event stands twice"
    );
    let conflicts = server.git(&format!(
        "ls-tree -r --name-only {LEDGER} conflicts closed/conflicts"
    ));
    for event in log
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["set_aside"] == true)
    {
        assert_eq!(
            conflicts.matches(&text(&event["id"])).count(),
            1,
            "seed {seed}"
        );
    }
    for (task, event) in tasks.iter().flat_map(|task| {
        log.as_array()
            .unwrap()
            .iter()
            .map(move |event| (task, event))
    }) {
        let is_lost_claim =
            event["op"] == "claim" && event["task"] == task["id"] && event["by"] != task["owner"];
        assert!(
            !is_lost_claim || task != &tasks[TASKS - 1] || event["set_aside"] == true,
            "seed {seed}: a claim was lost silently"
        );
    }
}
