//! Which harness runs a hook, when it shows the model what a hook says, and in what form.

use serde_json::json;

use super::Harness;
use super::payload::Payload;

/// When in a session a hook runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    /// The start of the session that follows `/clear`.
    Cleared,
    Prompt,
    BeforeTool,
    AfterTool,
    /// The end of a turn. Whatever is said then makes the agent go on.
    Stop,
}

#[derive(Clone, Copy)]
pub struct HookRunner {
    pub harness: Option<Harness>,
    /// It reads the hooks of VS Code and of Claude Code.
    is_copilot_cli: bool,
}

impl HookRunner {
    /// `named` is the harness whose settings hold the hook. Cursor and Grok run Claude Code's too.
    pub fn detect(
        named: Option<Harness>,
        payload: &Payload,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let has_this_session = |name| {
            let session = variable(name);
            session.is_some() && session.as_deref() == payload.session()
        };
        let harness = if payload.text(&["cursor_version"]).is_some() {
            Some(Harness::Cursor)
        } else if variable("GROK_HOOK_EVENT").is_some() || has_this_session("GROK_SESSION_ID") {
            Some(Harness::Grok)
        } else {
            named
        };
        let is_copilot_cli = variable("COPILOT_CLI").is_some()
            && matches!(harness, Some(Harness::Vscode | Harness::Claude))
            && !has_this_session("CLAUDE_CODE_SESSION_ID");
        Self {
            harness,
            is_copilot_cli,
        }
    }

    /// Whether the model gets to see what a hook says at this moment.
    pub fn shows(self, moment: Moment) -> bool {
        use Moment::{AfterTool, Cleared, Prompt, Start, Stop};
        match self.harness {
            _ if self.is_copilot_cli => matches!(moment, Start | Cleared | AfterTool),
            Some(Harness::Cursor) => matches!(moment, Start | Cleared | AfterTool),
            Some(Harness::Gemini) => matches!(moment, Start | Prompt | AfterTool),
            Some(Harness::Grok) => moment == Stop,
            Some(Harness::Kimi) => moment == Prompt,
            Some(Harness::Claude | Harness::Codex | Harness::Vscode) | None => true,
        }
    }

    /// Text for the model, in the form in which the harness takes it.
    pub fn reply(self, event: &str, text: String) -> String {
        let mut reply = match self.harness {
            Some(Harness::Kimi) => return text,
            Some(Harness::Cursor) => json!({ "additional_context": text }),
            _ => json!({
                "hookSpecificOutput": { "hookEventName": event, "additionalContext": text },
            }),
        };
        if self.is_copilot_cli || self.harness == Some(Harness::Vscode) {
            reply["additionalContext"] = text.into();
        }
        format!("{reply}\n")
    }
}
