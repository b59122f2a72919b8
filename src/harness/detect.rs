//! Which harness a command runs in, and which of its sessions.

use super::Harness;
use crate::model::text::slug;
use crate::model::{Digest, Name};

/// How a harness is recognised.
struct HarnessMarkers {
    name: &'static str,
    /// Variables that it sets for an agent's commands: `NAME`, or `NAME=value`.
    markers: &'static [&'static str],
    /// The variable that holds its session's id.
    session: Option<&'static str>,
    /// Part of what it calls itself as an MCP client.
    client: &'static str,
}

/// Markers are inherited, so the harnesses that mostly launch or host others come last.
const HARNESSES: [HarnessMarkers; 10] = [
    HarnessMarkers {
        name: Harness::Codex.name(),
        markers: &["CODEX_THREAD_ID"],
        session: Some("CODEX_THREAD_ID"),
        client: "codex",
    },
    HarnessMarkers {
        name: Harness::Gemini.name(),
        markers: &["GEMINI_CLI"],
        session: Some("GEMINI_SESSION_ID"),
        client: "gemini",
    },
    HarnessMarkers {
        name: Harness::Grok.name(),
        markers: &["GROK_AGENT=1", "GROK_SESSION_ID"],
        session: Some("GROK_SESSION_ID"),
        client: "grok",
    },
    HarnessMarkers {
        name: Harness::Kimi.name(),
        markers: &[],
        session: None,
        client: "kimi",
    },
    HarnessMarkers {
        name: "Pi",
        markers: &["PI_CODING_AGENT", "AI_AGENT=pi"],
        session: Some("PI_SESSION_ID"),
        client: "pi",
    },
    HarnessMarkers {
        name: "OpenCode",
        markers: &["OPENCODE"],
        session: None,
        client: "opencode",
    },
    HarnessMarkers {
        name: "Copilot CLI",
        markers: &["COPILOT_CLI"],
        session: None,
        client: "copilot",
    },
    // Not CLAUDECODE, which its IDE extensions also set in the human's terminal.
    HarnessMarkers {
        name: Harness::Claude.name(),
        markers: &["CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"],
        session: Some("CLAUDE_CODE_SESSION_ID"),
        client: "claude-code",
    },
    HarnessMarkers {
        name: Harness::Cursor.name(),
        markers: &["CURSOR_AGENT"],
        session: Some("CURSOR_CONVERSATION_ID"),
        client: "cursor",
    },
    HarnessMarkers {
        name: Harness::Vscode.name(),
        markers: &["COPILOT_AGENT", "AI_AGENT=github_copilot_vscode_agent"],
        session: None,
        client: "visual-studio-code",
    },
];

/// The harness behind an MCP client such as `codex-mcp-client`. One that is not known keeps its own
/// name.
pub fn name_of_client(client: &str) -> Option<Name> {
    let words = format!("-{}-", slug(client));
    let known = HARNESSES
        .iter()
        .find(|harness| words.contains(&format!("-{}-", harness.client)));
    known.map_or(client, |harness| harness.name).parse().ok()
}

/// Every variable that says who is calling.
pub fn identifying_variables() -> impl Iterator<Item = &'static str> {
    let mut names = Vec::new();
    for harness in &HARNESSES {
        for &marker in harness.markers {
            names.push(marker.split_once('=').map_or(marker, |(name, _)| name));
        }
        names.extend(harness.session);
    }
    names.extend(["HANDOFF_AGENT", "HANDOFF_SESSION", "HANDOFF_HARNESS"]);
    names.into_iter()
}

/// What the environment says of who is calling.
#[derive(Debug, Default)]
pub struct Environment {
    pub harness: Option<Name>,
    /// For each harness that left its mark, its session id or else its name.
    parts: Vec<String>,
    has_session: bool,
}

impl Environment {
    /// `variable` gives a variable's value, unless that is unset or empty.
    pub fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let is_set = |marker: &&str| match marker.split_once('=') {
            Some((name, value)) => variable(name).is_some_and(|actual| actual == value),
            None => variable(marker).is_some(),
        };
        let mut found = Self::default();
        for harness in HARNESSES
            .iter()
            .filter(|harness| harness.markers.iter().any(is_set))
        {
            let session = harness.session.and_then(&variable);
            found.has_session |= session.is_some();
            found
                .parts
                .push(session.unwrap_or_else(|| harness.name.to_owned()));
            found
                .harness
                .get_or_insert_with(|| Name::known(harness.name));
        }
        found
    }

    /// The session's key. It is made of every harness's part, so an agent that another launched is
    /// not its parent.
    pub fn session(&self) -> Option<Digest> {
        self.has_session.then(|| Digest::of(self.parts.join("\n")))
    }

    /// The key for a session id that a hook was given: the one that the session's shell will arrive
    /// at.
    pub fn session_of(&self, id: &str) -> Digest {
        match self.session() {
            Some(session) if self.parts.iter().any(|part| part == id) => session,
            _ => Digest::of(id),
        }
    }
}
