//! The harnesses that can be named on the command line.

/// The harnesses that `setup` knows.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Harness {
    Claude,
    Codex,
    Cursor,
    Vscode,
    Gemini,
    Grok,
    Kimi,
}

impl Harness {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Gemini => "Gemini CLI",
            Self::Grok => "Grok",
            Self::Kimi => "Kimi Code",
        }
    }

    /// The usual name of its folder in the user's home.
    pub const fn folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Cursor => ".cursor",
            Self::Vscode => ".copilot",
            Self::Gemini => ".gemini",
            Self::Grok => ".grok",
            Self::Kimi => ".kimi-code",
        }
    }
}
