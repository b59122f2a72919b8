//! The commands by which `run` can start the harnesses that have a mode without a terminal.
//!
//! Each lets its agent edit the worktree and report on its task, and leaves every other check as
//! the user has set it. Each ends in `<`, since the prompt's file comes after it.

use super::Harness;

/// What a prompt asks an agent to run, beside its own work.
const REPORTS: [&str; 6] = ["show", "note", "step", "tell", "flow next", "flow advance"];

/// The runner's name and its command.
pub fn ready_made(harness: Harness) -> Option<(&'static str, String)> {
    let reports = |rule: fn(&str) -> String| REPORTS.map(rule).join(",");
    Some(match harness {
        Harness::Claude => {
            let allowed = reports(|command| format!("Bash(git handoff {command}:*)"));
            let flags = format!("--permission-mode acceptEdits --allowedTools '{allowed}'");
            ("claude", format!("claude --print {flags} <"))
        }
        Harness::Codex => (
            "codex",
            "codex exec --sandbox workspace-write - <".to_owned(),
        ),
        Harness::Gemini => {
            let allowed = reports(|command| format!("run_shell_command(git handoff {command})"));
            let flags = format!("--approval-mode auto_edit --allowed-tools '{allowed}'");
            ("gemini", format!("gemini {flags} <"))
        }
        Harness::Cursor | Harness::Vscode | Harness::Grok | Harness::Kimi => return None,
    })
}
