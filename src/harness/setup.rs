//! What `setup` writes for each harness, and where.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Harness;
use super::settings::{Content, Setting};

const SKILL: &str = include_str!("../../plugin/skills/handoff/SKILL.md");
const COMMANDS: [(&str, &str); 6] = [
    ("init", include_str!("../../plugin/commands/init.md")),
    ("view", include_str!("../../plugin/commands/view.md")),
    ("status", include_str!("../../plugin/commands/status.md")),
    (
        "continue",
        include_str!("../../plugin/commands/continue.md"),
    ),
    ("purge", include_str!("../../plugin/commands/purge.md")),
    ("send", include_str!("../../plugin/commands/send.md")),
];
const STATUS_LINE: &str = "git-handoff statusline";
const TMUX: &str = "set -g status-right-length 120\n\
    set -ga status-right ' #(git -C #{q:pane_current_path} handoff statusline </dev/null)'\n\
    bind-key H new-window -c '#{pane_current_path}' -n handoff 'git handoff board'\n";

/// One of a harness's events, and our hook for it.
#[derive(Clone, Copy)]
struct Hook {
    event: &'static str,
    /// The tools that matter at this event, if not all do.
    matcher: Option<&'static str>,
    /// What follows `git-handoff hook`.
    name: &'static str,
}

impl Hook {
    fn on(event: &'static str, name: &'static str) -> Self {
        Self {
            event,
            matcher: None,
            name,
        }
    }

    fn matching(self, tools: &'static str) -> Self {
        Self {
            matcher: Some(tools),
            ..self
        }
    }
}

impl Harness {
    /// The word by which a hook's command line names it.
    fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn events(self) -> Vec<Hook> {
        let start = Hook::on("SessionStart", "session-start");
        let prompt = Hook::on("UserPromptSubmit", "prompt");
        let pre_edit = Hook::on("PreToolUse", "pre-edit");
        let subagent_stop = Hook::on("SubagentStop", "subagent-stop");
        match self {
            Self::Claude => vec![
                start,
                prompt,
                pre_edit.matching("Edit|MultiEdit|Write|NotebookEdit"),
                subagent_stop,
                Hook::on("SessionEnd", "session-end"),
                Hook::on("StopFailure", "stop-failure"),
            ],
            // Its SessionEnd also fires when a live session has been idle, and allows one second.
            Self::Codex => vec![
                start,
                prompt,
                pre_edit.matching("apply_patch|Edit|Write"),
                subagent_stop,
            ],
            Self::Grok | Self::Kimi => vec![start, prompt, pre_edit.matching("Edit|Write")],
            Self::Vscode => vec![start, prompt],
            Self::Cursor => vec![Hook::on("sessionStart", "session-start")],
            Self::Gemini => vec![
                start,
                Hook::on("BeforeAgent", "prompt"),
                Hook::on("BeforeTool", "pre-edit").matching("write_file|replace"),
            ],
        }
    }

    /// The command lines never change, because Codex distrusts a hook again after any edit.
    fn hooks(self, join: bool) -> Vec<Setting> {
        let mut settings = Vec::new();
        for Hook {
            event,
            matcher,
            name,
        } in self.events()
        {
            let command = format!("git-handoff hook {name} --harness {}", self.word());
            // Gemini counts in milliseconds.
            let timeout = if self == Self::Gemini { 10_000 } else { 10 };
            let handler = json!({ "type": "command", "command": command, "timeout": timeout });
            let (path, mut value) = match self {
                Self::Kimi => (
                    vec!["hooks"],
                    json!({ "event": event, "command": command, "timeout": 10 }),
                ),
                Self::Cursor => (vec!["hooks", event], json!({ "command": command })),
                Self::Vscode => (vec!["hooks", event], handler),
                _ => (vec!["hooks", event], json!({ "hooks": [handler] })),
            };
            if let Some(matcher) = matcher {
                value["matcher"] = matcher.into();
            }
            settings.push(Setting::Item(path.clone(), value));
            if join && name == "session-start" {
                settings.push(Setting::Reworded {
                    path,
                    new: format!("{command} --join"),
                    old: command,
                });
            }
        }
        settings
    }
}

/// Where settings go.
pub struct Places {
    /// The top of the work tree, or none to set the harness up for the user.
    pub project: Option<PathBuf>,
    pub home: PathBuf,
    /// `CLAUDE_CONFIG_DIR`.
    pub claude: Option<PathBuf>,
}

/// With `join`, the start of a session turns sync on in a fresh clone.
pub fn files(harness: Harness, places: &Places, join: bool) -> Vec<(PathBuf, Content)> {
    let home = &places.home;
    let for_user = places.project.is_none();
    let root = places.project.as_ref().unwrap_or(home);
    let entry = |path: &[&'static str], value: Value| Setting::Entry(path.to_vec(), value);
    let server = json!({ "command": "git-handoff", "args": ["mcp"] });
    let standard = || entry(&["mcpServers", "handoff"], server.clone());
    let status_line = json!({ "type": "command", "command": STATUS_LINE });
    let skill = |folder: &Path| {
        (
            folder.join("skills/handoff/SKILL.md"),
            Content::Editable(SKILL),
        )
    };
    let shared_skill = skill(&root.join(".agents"));
    let hooks = harness.hooks(join);
    let json = Content::Json;
    let toml = Content::Toml;
    match harness {
        Harness::Claude => {
            let (folder, servers) = match (&places.project, &places.claude) {
                (Some(top), _) => (top.join(".claude"), top.join(".mcp.json")),
                (None, Some(own)) => (own.clone(), own.join(".claude.json")),
                (None, None) => (home.join(".claude"), home.join(".claude.json")),
            };
            let settings = [hooks, vec![entry(&["statusLine"], status_line)]].concat();
            let mut files = vec![
                (servers, json(vec![standard()])),
                (folder.join("settings.json"), json(settings)),
                skill(&folder),
            ];
            for (name, text) in COMMANDS {
                files.push((
                    folder.join(format!("commands/handoff/{name}.md")),
                    Content::Editable(text),
                ));
            }
            files
        }
        Harness::Codex => {
            // Codex gives a server almost no environment, and a push over ssh needs the agent's
            // socket.
            let server =
                json!({ "command": "git-handoff", "args": ["mcp"], "env_vars": ["SSH_AUTH_SOCK"] });
            let servers = toml(vec![entry(&["mcp_servers", "handoff"], server)]);
            vec![
                (root.join(".codex/config.toml"), servers),
                (root.join(".codex/hooks.json"), json(hooks)),
                shared_skill,
            ]
        }
        Harness::Cursor => {
            let hooks = json([vec![Setting::Preamble("version", json!(1))], hooks].concat());
            vec![
                (root.join(".cursor/mcp.json"), json(vec![standard()])),
                (root.join(".cursor/hooks.json"), hooks),
                shared_skill,
            ]
        }
        Harness::Vscode if for_user => {
            vec![
                (
                    home.join(".copilot/mcp-config.json"),
                    json(vec![standard()]),
                ),
                shared_skill,
            ]
        }
        Harness::Vscode => {
            let server = entry(
                &["servers", "handoff"],
                json!({ "type": "stdio", "command": "git-handoff", "args": ["mcp"] }),
            );
            vec![
                (root.join(".vscode/mcp.json"), json(vec![server])),
                (root.join(".github/hooks/handoff.json"), json(hooks)),
                shared_skill,
            ]
        }
        Harness::Gemini => {
            vec![
                (
                    root.join(".gemini/settings.json"),
                    json([vec![standard()], hooks].concat()),
                ),
                shared_skill,
            ]
        }
        Harness::Grok => {
            let server = entry(&["mcp_servers", "handoff"], server.clone());
            let status_line = entry(&["ui", "status_line"], status_line);
            let mut files = vec![
                (root.join(".grok/hooks/handoff.json"), json(hooks)),
                shared_skill,
            ];
            match &places.project {
                Some(top) => {
                    files.push((top.join(".grok/config.toml"), toml(vec![server])));
                    files.push((home.join(".grok/config.toml"), toml(vec![status_line])));
                }
                None => files.push((
                    home.join(".grok/config.toml"),
                    toml(vec![server, status_line]),
                )),
            }
            files
        }
        Harness::Kimi => vec![
            (root.join(".kimi-code/mcp.json"), json(vec![standard()])),
            (home.join(".kimi-code/config.toml"), toml(hooks)),
            (
                home.join(".kimi-code/tui.toml"),
                toml(vec![entry(&["status_line", "command"], STATUS_LINE.into())]),
            ),
            shared_skill,
        ],
    }
}

/// Those of a project's files that are within its work tree.
pub fn files_in(harness: Harness, top: &Path) -> Vec<(PathBuf, Content)> {
    let places = Places {
        project: Some(top.to_owned()),
        home: PathBuf::new(),
        claude: None,
    };
    let mut files = files(harness, &places, false);
    files.retain(|(path, _)| path.starts_with(top));
    files
}

pub fn tmux(home: &Path) -> (PathBuf, Content) {
    let usual = home.join(".tmux.conf");
    let xdg = home.join(".config/tmux/tmux.conf");
    let file = if !usual.exists() && xdg.exists() {
        xdg
    } else {
        usual
    };
    (file, Content::Block(TMUX))
}
