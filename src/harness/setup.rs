//! What `setup` writes for each harness, and where.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::detect::variables_of_launchers;
use super::settings::{Content, Setting};
use super::{Harness, Homes};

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
        let end = Hook::on("SessionEnd", "session-end");
        let failure = Hook::on("StopFailure", "stop-failure");
        match self {
            Self::Claude => vec![
                start,
                prompt,
                pre_edit.matching("Edit|MultiEdit|Write|NotebookEdit"),
                subagent_stop,
                end,
                failure,
            ],
            Self::Codex => vec![
                start,
                prompt,
                pre_edit.matching("apply_patch|Edit|Write"),
                subagent_stop,
                end,
            ],
            Self::Grok => vec![
                start,
                prompt,
                pre_edit.matching("Edit|Write"),
                Hook::on("Stop", "stop"),
                end,
                failure,
            ],
            Self::Kimi => vec![start, prompt, pre_edit.matching("Edit|Write")],
            Self::Vscode => vec![start, prompt],
            Self::Cursor => vec![Hook::on("sessionStart", "session-start")],
            Self::Gemini => vec![
                start,
                Hook::on("BeforeAgent", "prompt"),
                Hook::on("AfterTool", "post-tool").matching("write_file|replace|run_shell_command"),
                end,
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
            let timeout = match self {
                // It counts in milliseconds.
                Self::Gemini => 10_000,
                Self::Codex if name == "session-end" => 3,
                _ => 10,
            };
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
    pub homes: Homes,
}

/// With `join`, the start of a session turns sync on in a fresh clone.
pub fn files(harness: Harness, places: &Places, join: bool) -> Vec<(PathBuf, Content)> {
    let home = places.homes.as_seen_by(harness);
    let users_folder = places.homes.folder_of(harness);
    let for_user = places.project.is_none();
    let root = places.project.as_ref().unwrap_or(&home);
    let folder = match &places.project {
        Some(top) => top.join(harness.folder()),
        None => users_folder.clone(),
    };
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
    let versioned = |hooks| [vec![Setting::Preamble("version", json!(1))], hooks].concat();
    let json = Content::Json;
    let toml = Content::Toml;
    match harness {
        Harness::Claude => {
            let servers = match &places.project {
                Some(top) => top.join(".mcp.json"),
                None => places
                    .homes
                    .moved(harness)
                    .unwrap_or(home)
                    .join(".claude.json"),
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
            // Codex gives a server almost no environment. A push over ssh needs the agent's socket,
            // and a session's name depends on the harness that launched it.
            let variables = [vec!["SSH_AUTH_SOCK"], variables_of_launchers()].concat();
            let server =
                json!({ "command": "git-handoff", "args": ["mcp"], "env_vars": variables });
            let servers = toml(vec![entry(&["mcp_servers", "handoff"], server)]);
            vec![
                (folder.join("config.toml"), servers),
                (folder.join("hooks.json"), json(hooks)),
                shared_skill,
            ]
        }
        Harness::Cursor => {
            let hooks = json(versioned(hooks));
            vec![
                (folder.join("mcp.json"), json(vec![standard()])),
                (folder.join("hooks.json"), hooks),
                shared_skill,
            ]
        }
        Harness::Vscode if for_user => {
            vec![
                (users_folder.join("mcp-config.json"), json(vec![standard()])),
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
                (
                    root.join(".github/hooks/handoff.json"),
                    json(versioned(hooks)),
                ),
                shared_skill,
            ]
        }
        Harness::Gemini => {
            // Release 0.1.0 put a hook there, whose words Gemini CLI never shows.
            let former = Setting::Retired(vec!["hooks", "BeforeTool"]);
            vec![
                (
                    folder.join("settings.json"),
                    json([vec![standard(), former], hooks].concat()),
                ),
                shared_skill,
            ]
        }
        Harness::Grok => {
            let server = entry(&["mcp_servers", "handoff"], server.clone());
            let status_line = entry(&["ui", "status_line"], status_line);
            let mut files = vec![
                (folder.join("hooks/handoff.json"), json(hooks)),
                shared_skill,
            ];
            match &places.project {
                Some(_) => {
                    files.push((folder.join("config.toml"), toml(vec![server])));
                    files.push((users_folder.join("config.toml"), toml(vec![status_line])));
                }
                None => files.push((
                    users_folder.join("config.toml"),
                    toml(vec![server, status_line]),
                )),
            }
            files
        }
        Harness::Kimi => vec![
            (folder.join("mcp.json"), json(vec![standard()])),
            (users_folder.join("config.toml"), toml(hooks)),
            (
                users_folder.join("tui.toml"),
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
        homes: Homes::default(),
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
