//! The commands by which `run` can start the harnesses that have a mode without a terminal.
//!
//! Each lets its agent edit the worktree, and leaves every other check as the user has set it.
//! Each ends in `<`, since the prompt's file comes after it.

use super::Harness;

/// What a prompt asks an agent to run, beside its own work.
const REPORTS: [&str; 7] = [
    "preflight",
    "show",
    "note",
    "step",
    "tell",
    "flow next",
    "flow advance",
];

/// The runner's name and its command.
pub fn ready_made(harness: Harness) -> Option<(&'static str, String)> {
    Some(match harness {
        Harness::Claude => {
            let allowed = REPORTS
                .map(|command| format!("Bash(git handoff {command}:*)"))
                .join(",");
            let flags = format!("--permission-mode acceptEdits --allowedTools '{allowed}'");
            ("claude", format!("claude --print {flags} <"))
        }
        Harness::Codex => (
            "codex",
            "codex exec --sandbox workspace-write - <".to_owned(),
        ),
        // Its `--allowed-tools` would take the place of the user's own rules.
        Harness::Gemini => ("gemini", "gemini --approval-mode auto_edit <".to_owned()),
        Harness::Cursor | Harness::Vscode | Harness::Grok | Harness::Kimi => return None,
    })
}

/// Whether a runner that has failed has printed that its quota is spent. Gemini CLI keeps that out
/// of its transcript.
pub fn tells_of_limit(output: &str) -> bool {
    output.contains("TerminalQuotaError")
}
