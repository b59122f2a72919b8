//! The skill, followed literally by two agents in two clones.

use crate::support::{ROOT, Repo, each, text};

const MESSAGE: &str = "## Task Summary\nResend failures\n## Current Context\nNone\n\
    ## Constraints\nNone\n## Success Criteria\n3 pass\n";

/// Each of the skill's command lines, after the heading that it stands under.
fn command_lines() -> Vec<(String, String)> {
    let skill = std::fs::read_to_string(format!("{ROOT}/plugin/skills/handoff/SKILL.md")).unwrap();
    let mut heading = "";
    let mut lines = Vec::new();
    for line in skill.lines() {
        heading = line.strip_prefix("## ").unwrap_or(heading);
        if let Some(command) = line.strip_prefix("git handoff ") {
            lines.push((heading.to_owned(), command.to_owned()));
        }
    }
    lines
}

/// The sender runs the lines as far as `send`, and the receiver the rest. Each knows only what its
/// own commands have printed.
fn follow(sender: &Repo, receiver: &Repo, receivers_name: &str, file: &str) {
    let mut agent = sender;
    let (mut task, mut id) = (String::new(), String::new());
    for (heading, line) in command_lines() {
        if heading == "Receive" && agent.path != receiver.path {
            sender.sh("rm message.md; git stash -qu");
            (agent, task) = (receiver, String::new());
        }
        match line.split(' ').next().unwrap() {
            "note" => agent.write(file, "// half\n"),
            "send" => agent.write("message.md", MESSAGE),
            _ => {}
        }
        let line = line
            .replace("TASK", &task)
            .replace(" ID", &format!(" {id}"));
        let result = agent.ok(&line.replace("NAME", receivers_name));
        task = result["task"]["id"].as_str().map_or(task, str::to_owned);
        let mut inbox = result["handoffs"].as_array().into_iter().flatten();
        if let Some(waiting) = inbox.find(|handoff| handoff["state"] == "sent") {
            id = text(&waiting["id"]);
        }
    }
    assert_eq!(receiver.git(&format!("show HEAD:{file}")), "// half");
    receiver.git("push -q origin HEAD:main");
    sender.git("pull -q origin main");
}

#[test]
fn each_of_two_agents_can_start_a_task_that_the_other_finishes() {
    let [a, b, server] = Repo::guarded_team();
    let (ann, bo) = (a.by("ann"), b.by("bo"));
    follow(&ann, &bo, "bo", "src/one.rs");
    follow(&bo, &ann, "ann", "src/two.rs");
    assert_eq!(
        each(&server.ok("list --all")["tasks"], "state"),
        ["completed"; 2]
    );
    server.assert_sound();
}
