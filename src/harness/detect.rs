//! Which harness a command runs in, and which of its sessions.

use std::collections::BTreeMap;

use super::Harness;
use crate::model::text::slug;
use crate::model::{Digest, Name, Session, Twin};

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

impl HarnessMarkers {
    fn variables(&self) -> impl Iterator<Item = &'static str> {
        let markers = self.markers.iter().copied();
        let names = markers.map(|marker| marker.split_once('=').map_or(marker, |(name, _)| name));
        names.chain(self.session)
    }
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
    let of_harnesses = HARNESSES.iter().flat_map(HarnessMarkers::variables);
    of_harnesses.chain(["HANDOFF_AGENT", "HANDOFF_SESSION", "HANDOFF_HARNESS"])
}

/// The variables that tell one session from another, which Codex has to be asked to pass on to an
/// MCP server.
pub fn variables_of_launchers() -> Vec<&'static str> {
    let others = HARNESSES
        .iter()
        .filter(|known| known.name != Harness::Codex.name());
    let mut names = Vec::from_iter(others.flat_map(HarnessMarkers::variables));
    names.sort_unstable();
    names.dedup();
    names
}

/// What the environment says of who is calling.
#[derive(Debug, Default)]
pub struct Environment {
    /// Each harness that has left its mark, by its place in [`HARNESSES`], with its session's id.
    marks: BTreeMap<usize, Option<String>>,
    /// The harness that has said that the call is its own.
    caller: Option<usize>,
}

impl Environment {
    /// `variable` gives a variable's value, unless that is unset or empty.
    pub fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let is_set = |marker: &&str| match marker.split_once('=') {
            Some((name, value)) => variable(name).is_some_and(|actual| actual == value),
            None => variable(marker).is_some(),
        };
        let mut found = Self::default();
        for (position, harness) in HARNESSES.iter().enumerate() {
            if harness.markers.iter().any(is_set) {
                found
                    .marks
                    .insert(position, harness.session.and_then(&variable));
            }
        }
        found
    }

    pub fn harness(&self) -> Option<Name> {
        let position = self.caller.or(self.marks.keys().next().copied())?;
        Some(Name::known(HARNESSES[position].name))
    }

    /// The session's key is made of every harness's part, so an agent that another launched is not
    /// its parent.
    ///
    /// Codex hides its launcher's marks from an MCP server, so its thread is a key by itself too. A
    /// shell cannot see which of two harnesses launched the other, but a session that is known
    /// without Codex's mark was not launched by Codex.
    pub fn session(&self) -> Option<Session> {
        let key = key_of(self.marks.iter())?;
        let codex = position_of(Harness::Codex);
        let others = || {
            self.marks
                .iter()
                .filter(|(position, _)| **position != codex)
        };
        let thread = self.marks.get(&codex).cloned().flatten().map(Digest::of);
        let twin = match (thread, self.caller) {
            (Some(thread), _) if thread == key => None,
            (Some(thread), Some(caller)) if caller == codex => Some((thread, None)),
            (Some(thread), None) => key_of(others()).map(|launcher| (thread, Some(launcher))),
            _ => None,
        };
        let twin = twin.map(|(key, if_known)| Twin { key, if_known });
        Some(Session { key, twin })
    }

    /// Takes in the session that a hook or an MCP call was told of, and returns the keys that the
    /// session's shell will arrive at.
    pub fn told_of(&mut self, id: &str, harness: Option<Harness>) -> Session {
        let mut marks = self.marks.iter();
        let marked = marks.find(|(_, session)| session.as_deref() == Some(id));
        self.caller = marked.map(|(position, _)| *position);
        match (self.caller, harness) {
            (Some(_), _) => {}
            // Its hooks have no mark of its own, though its shell does.
            (None, Some(Harness::Codex)) => {
                self.caller = Some(position_of(Harness::Codex));
                self.marks
                    .insert(position_of(Harness::Codex), Some(id.to_owned()));
            }
            // Other harnesses read the hooks of these two, so a mark says more.
            (None, Some(Harness::Claude | Harness::Vscode)) => return Digest::of(id).into(),
            (None, harness) => {
                self.caller = harness.map(position_of);
                return Digest::of(id).into();
            }
        }
        self.session().unwrap_or(Digest::of(id).into())
    }
}

fn position_of(harness: Harness) -> usize {
    let position = HARNESSES
        .iter()
        .position(|known| known.name == harness.name());
    position.expect("every harness that can be named has markers")
}

/// Nothing, if none of the marks has a session.
fn key_of<'m>(marks: impl Iterator<Item = (&'m usize, &'m Option<String>)>) -> Option<Digest> {
    let mut has_session = false;
    let mut parts = Vec::new();
    for (position, session) in marks {
        has_session |= session.is_some();
        parts.push(session.as_deref().unwrap_or(HARNESSES[*position].name));
    }
    has_session.then(|| Digest::of(parts.join("\n")))
}
