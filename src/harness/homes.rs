//! Where each harness keeps the user's settings and sessions.

use std::path::PathBuf;

use super::Harness;

#[derive(Clone, Default)]
pub struct Homes {
    /// The user's home folder.
    pub user: PathBuf,
    /// What the variables say that move a harness's files.
    moved: Vec<(Harness, PathBuf)>,
}

impl Homes {
    /// `variable` gives a variable's value, unless that is unset or empty.
    pub fn detect(user: PathBuf, variable: impl Fn(&str) -> Option<String>) -> Self {
        let variables = [
            (Harness::Claude, "CLAUDE_CONFIG_DIR"),
            (Harness::Codex, "CODEX_HOME"),
            (Harness::Vscode, "COPILOT_HOME"),
            (Harness::Gemini, "GEMINI_CLI_HOME"),
            (Harness::Grok, "GROK_HOME"),
            (Harness::Kimi, "KIMI_CODE_HOME"),
        ];
        let moved = variables
            .into_iter()
            .filter_map(|(harness, name)| Some((harness, variable(name)?.into())));
        Self {
            user,
            moved: moved.collect(),
        }
    }

    pub fn folder_of(&self, harness: Harness) -> PathBuf {
        match self.moved(harness) {
            Some(folder) if harness != Harness::Gemini => folder,
            _ => self.as_seen_by(harness).join(harness.folder()),
        }
    }

    /// Gemini CLI's variable stands for the whole home folder, and the others' only for their own.
    pub fn as_seen_by(&self, harness: Harness) -> PathBuf {
        match self.moved(harness) {
            Some(home) if harness == Harness::Gemini => home,
            _ => self.user.clone(),
        }
    }

    pub fn moved(&self, harness: Harness) -> Option<PathBuf> {
        let (_, folder) = self.moved.iter().find(|(moved, _)| *moved == harness)?;
        Some(folder.clone())
    }
}
