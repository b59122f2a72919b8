//! Random schedules of the real binary, in several clones of a guarded server.
//! `HANDOFF_SCHEDULES=2000` runs it at length, from `HANDOFF_SEED`.

use std::collections::{HashMap, HashSet};

use crate::gates::GATED;
use crate::redact::REDACT;
use crate::rewrites::{Tool, filter_server};
use crate::runners::KILLED;
use crate::support::{BRIEF, LEDGER, REQUEST, Repo, Value, each, json, page, rounds, text};

const TASKS: usize = 3;
/// In the quiet schedules nobody ever gives this task up.
const KEPT: usize = TASKS - 1;

#[test]
fn no_note_or_confirmed_claim_is_ever_lost() {
    for seed in seeds(4) {
        let mut world = World::new(seed);
        let mut notes = Vec::new();
        let mut confirmed = None;
        for step in 0..14 {
            let clone = world.random.usize(..world.clones.len());
            let command = world.daily_command(clone, step);
            match world.run(clone, &command) {
                Some(_) if command.starts_with("note") => notes.push(format!("n{step}")),
                Some(result)
                    if result["confirmed"] == true && command == format!("claim item-{KEPT}") =>
                {
                    assert_eq!(
                        *confirmed.get_or_insert(clone),
                        clone,
                        "seed {seed}: two owners"
                    );
                }
                _ => {}
            }
        }
        world.settle();
        world.assert_has_notes(notes);
        world.assert_claims_are_settled(confirmed);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn in_a_crowd_every_write_applies_once_whoever_carries_it() {
    let [mut killed, mut carried] = [0, 0];
    for seed in seeds(4) {
        let mut world = World::new(seed);
        world.is_crowded = true;
        let mut notes = Vec::new();
        let mut owners = HashMap::new();
        for step in 0..8 {
            let clone = world.random.usize(..world.clones.len());
            let command = match world.random.u8(..3) {
                0 => "claim --next".to_owned(),
                _ => format!("note {} n{step}", world.task()),
            };
            let result = world.run(clone, &command);
            killed += usize::from(result == Some(Value::Null));
            match result {
                Some(_) if command.starts_with("note") => notes.push(format!("n{step}")),
                Some(result) if result["confirmed"] == true => {
                    let earlier = owners.insert(text(&result["task"]["id"]), clone);
                    assert_eq!(earlier, None, "seed {seed}: a task was given twice");
                }
                _ => {}
            }
        }
        world.settle();
        world.assert_has_notes(notes);
        for (task, clone) in owners {
            let owner = &world.clones[0].task(&task)["owner"];
            assert_eq!(*owner, format!("a{clone}"), "seed {seed}: overturned");
        }
        let taken = world.server.git(&format!("ls-tree -r {LEDGER} taken"));
        carried += taken.lines().count();
    }
    println!("{killed} clones were killed, and {carried} events carried");
    assert!(killed > 0 && carried > 0);
}

#[test]
fn handoffs_flows_purges_and_restores_always_sync_and_keep_the_invariants() {
    for seed in seeds(4) {
        let mut world = World::new(seed);
        for step in 0..30 {
            let clone = world.random.usize(..world.clones.len());
            let command = match world.random.u8(..8) {
                0 | 1 => world.daily_command(clone, step),
                2..=4 => world.handoff_command(clone),
                5 | 6 => world.flow_command(clone),
                _ => world.sweeping_command(),
            };
            world.run(clone, &command);
        }
        world.settle();
    }
}

#[test]
fn no_schedule_completes_a_task_past_the_policy_or_leaves_an_answered_one_blocked() {
    for seed in seeds(3) {
        let mut world = World::new(seed);
        world.clones[0].ok("update item-0 item-1 item-2 --verify true --sync");
        for clone in &world.clones {
            clone.ok("sync");
        }
        for step in 0..24 {
            let clone = world.random.usize(..world.clones.len());
            let command = match (step, world.random.u8(..3)) {
                (0, _) => {
                    world.clones[clone].ok("policy --done verified --sync");
                    continue;
                }
                (_, 0) => world.daily_command(clone, step),
                _ => world.finishing_command(clone),
            };
            world.run(clone, &command);
        }
        world.settle();
        for task in 0..TASKS {
            let task = world.clones[0].task(&format!("item-{task}"));
            if task["state"] == "completed" {
                assert_ne!(task["verifications"], json!([]), "seed {seed}: no proof");
            }
            for question in task["questions"].as_array().unwrap() {
                assert_eq!(question["acked"], json!([]), "seed {seed}: it was answered");
            }
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn runs_among_other_commands_merge_nothing_twice_and_complete_only_what_is_merged() {
    for seed in seeds(2) {
        let mut world = World::new(seed);
        world.clones[0].ok("update item-0 item-1 item-2 --verify 'test -f done' --sync");
        for clone in &world.clones {
            clone.ok("sync");
            clone.git("config handoff.runLease 3s");
            clone.runner(
                "agent",
                "echo $turn >$HANDOFF_TASK; git handoff done $HANDOFF_TASK
                 case $turn in 1) exit 1 ;; 2) signal KILL ;; *) touch done ;; esac",
            );
        }
        for step in 0..12 {
            let clone = world.random.usize(..world.clones.len());
            if step % 3 == 2 {
                world.stage_trouble(clone);
                let ran = world.clones[clone].run_as_text("-j 2 --push --trust");
                assert!(
                    [KILLED, 0, 1].contains(&ran.code),
                    "seed {seed}: {}",
                    ran.err
                );
                world.server.sh("rm -f race hooks/reference-transaction");
                // The kill may have left a lock, which only the next run removes by itself.
                world.clones[clone].feed("doctor --fix", "");
            } else {
                let command = world.daily_command(clone, step);
                world.run(clone, &command);
            }
        }
        world.settle();
        for task in (0..TASKS).map(|task| world.clones[0].task(&format!("item-{task}"))) {
            let trailer = format!("'Handoff-Run: {}'", text(&task["id"]));
            let merges = world
                .server
                .git(&format!("rev-list --branches --grep {trailer}"));
            let is_done = task["state"] == "completed" && task["children"] == json!([]);
            let expected = usize::from(is_done)..=1;
            assert!(
                expected.contains(&merges.lines().count()),
                "seed {seed}: {task}"
            );
        }
    }
}

#[test]
fn a_checkout_gives_what_was_saved_and_no_edit_is_ever_lost() {
    for seed in seeds(3) {
        let mut world = World::new(seed);
        let mut saved = HashMap::new();
        let mut edits = Vec::new();
        for step in 0..24 {
            let clone = world.random.usize(..world.clones.len());
            let repo = world.clones[clone].clone();
            if world.random.bool() {
                repo.write(&format!("edit-{step}"), "x");
                edits.push(format!("edit-{step}"));
            }
            let command = world.work_command(clone);
            let before = repo.work();
            let result = world.run(clone, &command).unwrap_or_default();
            if command.ends_with("--checkout") && result["checkout"].is_object() {
                if let Some(work) = saved.get(&text(&result["checkout"]["snapshot"])) {
                    assert_eq!(&repo.work(), work, "seed {seed}: {command}");
                }
                continue;
            }
            assert_eq!(repo.work(), before, "seed {seed}: {command}");
            for commit in repo
                .git("for-each-ref --format='%(objectname)' refs/handoff/wip")
                .lines()
            {
                saved.entry(commit.to_owned()).or_insert(before.clone());
            }
        }
        world.settle();
        let files = |repo: &Repo| repo.sh("git log --all --reflog --format= --name-only; ls");
        let kept = Vec::from_iter(world.clones.iter().map(files)).join("\n");
        for edit in edits {
            let is_kept = kept.lines().any(|line| line == edit);
            assert!(is_kept, "seed {seed}: {edit} is lost");
        }
    }
}

#[test]
fn rewrites_lose_no_write_repeat_none_and_bring_no_text_back() {
    let tools = Tool::installed();
    for seed in seeds(3) {
        let mut world = World::new(seed);
        world.server.git("config handoff.allowRedact true");
        let mut notes = Vec::new();
        let mut secrets = Vec::new();
        // Following a rewrite empties the reflog, which is where `settle` looks.
        let mut written = HashSet::new();
        for step in 0..18 {
            let clone = world.random.usize(..world.clones.len());
            if step % 6 == 4 {
                let tool = *world.random.choice(&tools).unwrap();
                secrets.extend(world.rewrite(clone, tool, format!("secret-{step}-")));
                continue;
            }
            let command = match world.random.u8(..4) {
                0 => world.handoff_command(clone),
                _ => world.daily_command(clone, step),
            };
            if world.run(clone, &command).is_some() && command.starts_with("note") {
                notes.push(format!("n{step}"));
            }
            if !world.clones[clone].tip().is_empty() {
                written.extend(event_ids(&world.clones[clone], LEDGER));
            }
        }
        world.settle();
        let kept = event_ids(&world.server, LEDGER);
        assert!(written.is_subset(&kept), "seed {seed}: a write is lost");
        world.assert_has_notes(notes);
        for secret in secrets {
            assert!(
                !world.server.holds(&secret),
                "seed {seed}: {secret} is back"
            );
        }
    }
}

/// A rewrite may commit a write again, so writes are known by their events.
fn event_ids(repo: &Repo, tips: &str) -> HashSet<String> {
    let log = repo.git(&format!(
        "log -p --no-merges --full-history {tips} -- change.yaml"
    ));
    let ids = log.lines().filter_map(|line| line.strip_prefix("+id: "));
    ids.map(str::to_owned).collect()
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    let first = rounds("HANDOFF_SEED", 0);
    first..first + rounds("HANDOFF_SCHEDULES", usual)
}

struct World {
    seed: u64,
    random: fastrand::Rng,
    server: Repo,
    /// Clone `n` acts as `a{n}`.
    clones: Vec<Repo>,
    /// Every version that a command has reported.
    versions: Vec<String>,
    /// Most commands meet trouble, and not a few.
    is_crowded: bool,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let server = Repo::new().cloned("server", "--bare --template=");
        // Our hook runs the one that was there before it, which is where trouble is staged.
        server.write(
            "hooks/pre-receive",
            "#!/bin/sh\n! test -e race || sh race\n",
        );
        server.sh("git handoff hook install --server; git config handoff.pushPolicy true");
        let join = |n| server.joined(&format!("c{n}")).by(&format!("a{n}"));
        let clones: Vec<_> = (0..random.usize(3..=4)).map(join).collect();
        assert_eq!(clones[0].feed("flow add -", GATED).code, 0);
        assert_eq!(clones[0].feed("import - --sync", &page(TASKS)).code, 0);
        for clone in &clones[1..] {
            clone.git("fetch");
        }
        if random.bool() {
            let clone = random.choice(&clones).unwrap();
            clone.git("config handoff.carry false");
        }
        if random.u8(..6) == 0 {
            server.git("config receive.advertiseAtomic false");
        }
        let versions = vec![server.tip()];
        Self {
            seed,
            random,
            server,
            clones,
            versions,
            is_crowded: false,
        }
    }

    fn task(&mut self) -> String {
        format!("item-{}", self.random.usize(..TASKS))
    }

    fn other_than(&mut self, clone: usize) -> usize {
        (clone + self.random.usize(1..self.clones.len())) % self.clones.len()
    }

    fn daily_command(&mut self, clone: usize, step: usize) -> String {
        let task = self.task();
        match self.random.u8(..18) {
            15 => format!("update {task} {} --label l{}", self.task(), step % 2),
            16 => format!("update {task} --parent {}", self.task()),
            17 => format!("defer item-{} --until 1s", self.random.usize(..KEPT)),
            12 => "claim --next".to_owned(),
            13 => "inbox".to_owned(),
            14 => {
                self.clones[clone].git("hook run pre-push -- origin 2>&1");
                "list".to_owned()
            }
            0..=2 => format!("claim {task}"),
            3 => format!("release item-{}", self.random.usize(..KEPT)),
            4 => format!("update {task} --body b{step} --path p{}", step % 2),
            5 => format!("add Added --alias same{}", step % 3),
            6 | 7 => format!("note {task} n{step}"),
            8 => "sync".to_owned(),
            9 => self.clones[clone].git("fetch --prune") + "list",
            10 => {
                let other = self.other_than(clone);
                self.clones[other].ok("list");
                self.clones[other].git(&format!("bundle create -q ../bundle {LEDGER}"));
                "sync ../bundle".to_owned()
            }
            _ => match each(&self.clones[clone].ok("conflicts")["conflicts"], "id").first() {
                Some(id) if self.random.bool() => format!("conflicts retry {id}"),
                Some(id) => format!("conflicts drop {id}"),
                None => "list".to_owned(),
            },
        }
    }

    fn last_handoff_for(&mut self, clone: usize) -> Option<String> {
        let inbox = *self.random.choice(&["inbox", "inbox --no-sync"]).unwrap();
        each(&self.clones[clone].ok(inbox)["handoffs"], "id").pop()
    }

    fn handoff_command(&mut self, clone: usize) -> String {
        const ANSWER: &str = "--field what-was-done=Read --field result=success \
            --field artifacts=None --field follow-up-needed=no";
        let task = self.task();
        let other = self.other_than(clone);
        let waiting = self.last_handoff_for(clone);
        match (self.random.u8(..8), waiting) {
            (0..=2, Some(handoff)) => format!("accept {handoff}"),
            (3, Some(handoff)) => format!("reject {handoff} --reason Busy"),
            (4, _) => format!("complete {task} {ANSWER}"),
            (5, _) => format!("withdraw {task}"),
            (6, _) => format!("send {task} --to a{other} {REQUEST}"),
            _ => format!("send {task} --to a{other} {BRIEF}"),
        }
    }

    fn work_command(&mut self, clone: usize) -> String {
        let task = format!("item-{}", self.random.usize(..KEPT));
        let other = self.other_than(clone);
        let waiting = self.last_handoff_for(clone);
        match (self.random.u8(..11), waiting) {
            (8, _) => format!("rescue {task} --force --reason Gone"),
            (9, _) => format!("rescue {task} --to a{other} --force --reason Gone"),
            (10, _) => format!("rescue {task} --keep-owner"),
            (0 | 1, Some(handoff)) => format!("accept {handoff} --checkout"),
            (2, Some(handoff)) => format!("reject {handoff} --reason Busy --wip"),
            (3, _) => format!("snapshot {task}"),
            (4, _) => format!("release {task} --wip"),
            (5, _) => format!("send {task} --to a{other} {BRIEF} --wip"),
            (6, _) => {
                self.clones[clone].git("stash -qu");
                "sync".to_owned()
            }
            _ => format!("claim {task} --force --reason Rescue --checkout"),
        }
    }

    fn flow_command(&mut self, clone: usize) -> String {
        let flows: Vec<_> = (0..TASKS)
            .map(|task| format!("item-{task}"))
            .filter(|task| {
                self.clones[clone]
                    .feed(&format!("flow next {task}"), "")
                    .code
                    == 0
            })
            .collect();
        let Some(task) = self.random.choice(flows) else {
            return format!(
                "flow start {} --workflow gated --role dev=a{clone}",
                self.task()
            );
        };
        match self.random.u8(..8) {
            0..=3 => format!("flow advance {task}"),
            4 => format!("approve {task}"),
            5 => format!("approve {task} --deny --reason No"),
            _ => format!("defer {task} --force --reason Later"),
        }
    }

    fn finishing_command(&mut self, clone: usize) -> String {
        let task = self.task();
        let other = self.other_than(clone);
        let inbox = self.clones[clone].ok("inbox --no-sync");
        match (self.random.u8(..10), each(&inbox["messages"], "id").pop()) {
            (0..=2, Some(message)) => format!("tell a{other} Yes --reply-to {message}"),
            (3, _) => format!("tell a{other} Which? --blocks {task}"),
            (4, _) => format!("note {task} Chosen --decision"),
            (5, _) => format!("policy --done {}", ["verified", "merged"][clone % 2]),
            (kind, _) => {
                self.clones[clone].feed(&format!("step check {task} 1 --no-sync"), "");
                format!(
                    "done {task} {}",
                    ["--verify --trust", ""][usize::from(kind % 2)]
                )
            }
        }
    }

    fn sweeping_command(&mut self) -> String {
        let version = self.random.choice(self.versions.clone()).unwrap();
        match self.random.u8(..6) {
            0 => "purge --confirm purge".to_owned(),
            1 | 2 => format!("restore {version}"),
            3 => format!("restore {version} {}", self.task()),
            4 if self.random.bool() => format!("reopen {}", self.task()),
            4 => format!("done {} --superseded --force --reason Moot", self.task()),
            _ => format!("assign {} a0 --force --reason Moved", self.task()),
        }
    }

    /// Rewrites a clone, or the server. Returns the text that the server has then lost.
    fn rewrite(&mut self, clone: usize, tool: Tool, secret: String) -> Option<String> {
        let other = self.other_than(clone);
        let [repo, other] = [&self.clones[clone], &self.clones[other]];
        let kind = self.random.u8(..3);
        if kind == 0 {
            tool.remove_file(repo, "leaked.txt");
            // filter-repo takes our refspecs away with the remote.
            repo.ok("doctor --fix");
            return None;
        }
        repo.ok(&format!("tell everyone {secret} --sync"));
        other.ok("sync");
        other.ok(&format!("tell everyone 'Offline {secret}' --no-sync"));
        if kind == 1 {
            repo.write("../texts", &secret);
            repo.ok(REDACT);
        } else {
            self.server.sh("mv hooks hooks-off");
            filter_server(&self.server, |mirror| tool.replace_text(mirror, &secret));
            self.server.sh("mv hooks-off hooks");
        }
        Some(secret)
    }

    /// Now and then, kills the server as it commits a push, lets another clone's push in first, or
    /// has the clone lose twice and so leave its events waiting.
    fn stage_trouble(&mut self, clone: usize) -> bool {
        let other = self.other_than(clone);
        let racer =
            format!("cd ../c{other}; env -i PATH=$PATH HOME=$HOME git-handoff add Racer --sync\n");
        match self.random.u8(..if self.is_crowded { 5 } else { 14 }) {
            0 => self.server.write(
                "hooks/reference-transaction",
                "#!/bin/sh\ntest $1 != committed || { rm $0; kill -9 $PPID; }\n",
            ),
            1 => self.server.write("race", &format!("rm $0; {racer}")),
            kind @ (2 | 3) => {
                // The other clone takes what this one will, and then gets in first again.
                self.clones[other].feed("add Earlier --sync", "");
                let racer = racer.replace("add Racer", "claim --next");
                self.server.write("race", &format!("rm $0; {racer} true"));
                // It is killed between its own ref and the ledger, or another clone carries it.
                let then = match kind {
                    2 => "kill -9 $(cat ../pid)".to_owned(),
                    _ => racer.replace("claim --next", "add Carrier"),
                };
                let script = format!(
                    "#!/bin/sh\ntest $1 = committed && ! test -e race || exit 0\n\
                     grep -q '^0* [0-9a-f]*[1-9a-f].*waiting/' || exit 0\nrm $0; {then}\n"
                );
                self.server.write("hooks/reference-transaction", &script);
            }
            _ => return false,
        }
        true
    }

    /// The result, if the command succeeded. It may be refused, but may not fail.
    fn run(&mut self, clone: usize, command: &str) -> Option<Value> {
        let has_trouble = self.stage_trouble(clone);
        let sync = match command {
            "inbox" | "list" | "sync" | "sync ../bundle" => "",
            _ if has_trouble || self.random.u8(..4) == 0 => "--sync",
            _ => "--no-sync",
        };
        let with_pid = "-c 'echo $$ >../pid; exec git-handoff \"$@\"' sh";
        let args = format!("{with_pid} --json {command} {sync}");
        let ran = self.clones[clone].run("sh", &args, "");
        for staged in ["race", "hooks/reference-transaction"] {
            let _ = std::fs::remove_file(self.server.path.join(staged));
        }
        if ran.code == KILLED {
            // A clone has its events before it leaves them waiting.
            return Some(Value::Null);
        }
        let result: Value = serde_json::from_str(&ran.out).unwrap();
        let is_refusal = [3, 4].contains(&ran.code)
            || ["not_found", "ambiguous"]
                .map(Value::from)
                .contains(&result["error"]["code"])
            // A bundle cannot lead a clone through a redaction.
            || (command == "sync ../bundle" && ran.out.contains("different epochs"));
        assert!(
            ran.code == 0 || is_refusal,
            "seed {}: {command}: {}",
            self.seed,
            ran.out
        );
        self.versions
            .extend(result["version"].as_str().map(str::to_owned));
        (ran.code == 0).then_some(result)
    }

    /// Syncs every clone, and checks what has to hold after any schedule.
    fn settle(&self) {
        let seed = self.seed;
        for clone in self.clones.iter().chain(&self.clones) {
            clone.ok("sync");
        }
        let tip = self.server.tip();
        for clone in &self.clones {
            assert_eq!(
                clone.ok("sync")["version"],
                tip,
                "seed {seed}: the clones differ"
            );
            let written = event_ids(clone, &format!("{LEDGER} $(git rev-list -g {LEDGER})"));
            assert!(
                written.is_subset(&event_ids(clone, &tip)),
                "seed {seed}: a write is missing"
            );
        }
        let waiting = self.server.git("for-each-ref refs/handoff/waiting");
        assert_eq!(waiting, "", "seed {seed}: events still wait");
        let doctor = self.clones[0].feed("doctor", "");
        assert_eq!(doctor.code, 0, "seed {seed}: {}", doctor.out);

        let log = self.log();
        let ids: HashSet<_> = log.iter().map(|event| text(&event["id"])).collect();
        assert_eq!(ids.len(), log.len(), "seed {seed}: an event stands twice");
        let conflicts = self.server.git(&format!(
            "ls-tree -r --name-only {LEDGER} conflicts closed/conflicts"
        ));
        for event in log.iter().filter(|event| event["set_aside"] == true) {
            assert_eq!(
                conflicts.matches(&text(&event["id"])).count(),
                1,
                "seed {seed}"
            );
        }
        let declined = self
            .server
            .run("git", &format!("grep -h 'origin refused it' {LEDGER}"), "");
        assert_eq!(
            declined.out, "",
            "seed {seed}: the server declined what a client wrote"
        );
    }

    fn log(&self) -> Vec<Value> {
        serde_json::from_value(self.clones[0].ok("log")["events"].take()).unwrap()
    }

    fn assert_has_notes(&self, mut written: Vec<String>) {
        let notes_of = |task| {
            each(
                &self.clones[0].task(&format!("item-{task}"))["notes"],
                "text",
            )
        };
        let mut kept: Vec<_> = (0..TASKS).flat_map(notes_of).collect();
        kept.sort();
        written.sort();
        assert_eq!(
            kept, written,
            "seed {}: a note is missing or doubled",
            self.seed
        );
    }

    /// A confirmed claim of the kept task stands, and every other claim of it is a conflict.
    fn assert_claims_are_settled(&self, confirmed: Option<usize>) {
        let seed = self.seed;
        let task = self.clones[0].task(&format!("item-{KEPT}"));
        if let Some(clone) = confirmed {
            assert_eq!(
                task["owner"],
                format!("a{clone}"),
                "seed {seed}: a claim was overturned"
            );
        }
        for event in self.log() {
            if event["op"] == "claim" && event["task"] == task["id"] && event["by"] != task["owner"]
            {
                assert_eq!(
                    event["set_aside"], true,
                    "seed {seed}: a claim was lost silently"
                );
            }
        }
    }
}
