//! What release 0.1.0 promised: its command line, its MCP tools, its results and the keys that it
//! stored.
//!
//! A later release may only add to this, so each test checks that every pinned line still holds and
//! lists those that do not. The files in `fixtures/released` are frozen, and nothing here rewrites
//! them. Each begins with a description of its lines.

use regex_lite::Regex;

use crate::mcp::Client;
use crate::support::{ROOT, Repo, Value, finish, json, text};

/// The paragraphs of a pinned file, without their comments.
fn paragraphs(file: &str) -> Vec<Vec<String>> {
    let pinned = std::fs::read_to_string(format!("{ROOT}/fixtures/released/{file}")).unwrap();
    let without_comments = |paragraph: &str| -> Vec<String> {
        paragraph
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(str::to_owned)
            .collect()
    };
    let paragraphs: Vec<_> = pinned
        .split("\n\n")
        .map(without_comments)
        .filter(|lines| !lines.is_empty())
        .collect();
    assert!(!paragraphs.is_empty(), "{file} pins nothing");
    paragraphs
}

#[track_caller]
fn assert_none_broken(broken: &[String]) {
    assert!(
        broken.is_empty(),
        "these were released and no longer hold:\n{}",
        broken.join("\n")
    );
}

/// What a command's `-h` shows, spelled as in `commands.txt`.
struct Help {
    /// Flags, and the values that a flag or a positional is said to accept.
    words: Vec<String>,
    positionals: Vec<Positional>,
    required_flags: Vec<String>,
}

struct Positional {
    required: bool,
    repeats: bool,
}

impl Help {
    fn parse(help: &str) -> Self {
        let flag = Regex::new(r"^(?:(-\w)(?:, )?)?(--[\w-]+)?( <)?").unwrap();
        let starts_entry = Regex::new(r"^(  [-<\[]|      --)").unwrap();
        let possible_values = Regex::new(r"\[possible values: ([^\]]*)\]").unwrap();

        // An entry's text may be wrapped over several lines.
        let mut entries: Vec<String> = Vec::new();
        for line in help.lines() {
            if starts_entry.is_match(line) {
                entries.push(line.trim().to_owned());
            } else if let Some(entry) = entries.last_mut() {
                *entry += &format!(" {}", line.trim());
            }
        }

        let mut words = Vec::new();
        let mut positionals = Vec::new();
        for entry in &entries {
            let listed = possible_values
                .captures(entry)
                .map(|found| found[1].to_owned());
            let values = listed.iter().flat_map(|listed| listed.split(", "));
            if entry.starts_with('-') {
                let found = flag.captures(entry).unwrap();
                let suffix = if found.get(3).is_some() { "=*" } else { "" };
                for name in [found.get(1), found.get(2)].into_iter().flatten() {
                    words.push(format!("{}{suffix}", name.as_str()));
                    words.extend(
                        values
                            .clone()
                            .map(|value| format!("{}={value}", name.as_str())),
                    );
                }
            } else {
                let repeats = entry.split(' ').next().unwrap().ends_with("...");
                positionals.push(Positional {
                    required: entry.starts_with('<'),
                    repeats,
                });
                words.extend(values.map(|value| format!("{}={value}", positionals.len())));
            }
        }

        let usage = help
            .lines()
            .find(|line| line.starts_with("Usage:"))
            .unwrap_or_default();
        let mut required_flags: Vec<_> = usage.split(' ').map(str::to_owned).collect();
        required_flags.retain(|word| word.starts_with("--"));
        Self {
            words,
            positionals,
            required_flags,
        }
    }

    /// Whether there is still a positional such as `<1>` or `[2]...`. A required one may become
    /// optional.
    fn has_positional(&self, pinned: &str) -> bool {
        let number: usize = pinned
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .unwrap();
        self.positionals.get(number - 1).is_some_and(|positional| {
            (pinned.starts_with('<') || !positional.required)
                && (positional.repeats || !pinned.ends_with("..."))
        })
    }
}

/// Whether a command takes a flag that its help does not show, such as an alias.
fn takes_hidden_flag(folder: &Repo, command: &str, pinned: &str) -> bool {
    let parses = |flag: &str| folder.feed(&format!("{command} {flag} -h"), "").code == 0;
    match pinned.strip_suffix("=*") {
        Some(flag) => parses(&format!("{flag}=x")) || parses(&format!("{flag}=1")),
        None if pinned.contains('=') => parses(pinned),
        None => parses(pinned) && !parses(&format!("{pinned}=x")),
    }
}

fn broken_in_command(folder: &Repo, command: &str, pinned: &[&str]) -> Vec<String> {
    let ran = folder.feed(&format!("{command} -h"), "");
    if ran.code != 0 {
        return vec!["the command".to_owned()];
    }
    let help = Help::parse(&ran.out);
    let is_positional = |word: &str| word.starts_with(['<', '[']);
    let holds = |word: &str| {
        if is_positional(word) {
            help.has_positional(word)
        } else {
            help.words.iter().any(|shown| shown == word)
                || word.starts_with("required:")
                || word.starts_with('-') && takes_hidden_flag(folder, command, word)
        }
    };
    let mut broken: Vec<_> = pinned
        .iter()
        .filter(|word| !holds(word))
        .map(ToString::to_string)
        .collect();

    let released_positionals = pinned.iter().filter(|word| is_positional(word)).count();
    if help
        .positionals
        .iter()
        .skip(released_positionals)
        .any(|positional| positional.required)
    {
        broken.push("a new positional is required".to_owned());
    }
    for flag in &help.required_flags {
        if !pinned.contains(&format!("required:{flag}").as_str()) {
            broken.push(format!("{flag} has become required"));
        }
    }
    broken
}

#[test]
fn every_command_keeps_its_flags_and_positionals() {
    let folder = Repo::folder();
    let mut broken = Vec::new();
    for lines in paragraphs("commands.txt") {
        let command = lines[0].strip_prefix("git handoff").unwrap();
        let pinned: Vec<_> = lines[1..]
            .iter()
            .flat_map(|line| line.split_whitespace())
            .collect();
        for fault in broken_in_command(&folder, command, &pinned) {
            broken.push(format!("{}: {fault}", lines[0]));
        }
    }
    assert_none_broken(&broken);
}

fn type_name(schema: &Value) -> String {
    match text(&schema["type"]).as_str() {
        "array" => format!("array of {}", type_name(&schema["items"])),
        "object" => format!("object of {}", type_name(&schema["additionalProperties"])),
        name => name.to_owned(),
    }
}

/// What a tool's definition says, spelled as in `mcp-tools.txt`, apart from what is required.
fn describe_tool(tool: &Value) -> Vec<String> {
    let mut lines = vec![format!("read-only {}", tool["annotations"]["readOnlyHint"])];
    let properties = &tool["inputSchema"]["properties"];
    for (name, schema) in properties.as_object().into_iter().flatten() {
        lines.push(format!("argument {name}: {}", type_name(schema)));
    }
    for action in properties["action"]["enum"]
        .as_array()
        .into_iter()
        .flatten()
    {
        lines.push(format!("action {}", text(action)));
    }
    lines
}

#[test]
fn every_mcp_tool_keeps_its_arguments_and_actions() {
    let tools = Client::start(&Repo::folder()).tools();
    let mut broken = Vec::new();
    for lines in paragraphs("mcp-tools.txt") {
        let name = lines[0].strip_prefix("tool ").unwrap();
        let Some(tool) = tools
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == name)
        else {
            broken.push(format!("{name}: the tool"));
            continue;
        };
        let described = describe_tool(tool);
        for line in &lines[1..] {
            if !line.starts_with("required ") && !described.contains(line) {
                broken.push(format!("{name}: {line}"));
            }
        }
        for argument in tool["inputSchema"]["required"]
            .as_array()
            .into_iter()
            .flatten()
        {
            if !lines.contains(&format!("required {}", text(argument))) {
                broken.push(format!("{name}: {argument} has become required"));
            }
        }
    }
    assert_none_broken(&broken);
}

/// Whether `actual` has all that `pinned` has. An object may have gained keys.
fn matches(pinned: &Value, actual: &Value) -> bool {
    match (pinned, actual) {
        (Value::Object(pinned), Value::Object(actual)) => pinned
            .iter()
            .all(|(key, value)| actual.get(key).is_some_and(|found| matches(value, found))),
        (Value::Array(pinned), Value::Array(actual)) => {
            pinned.len() == actual.len()
                && pinned
                    .iter()
                    .zip(actual)
                    .all(|(item, found)| matches(item, found))
        }
        (Value::String(mask), Value::Array(items)) => {
            mask == "<texts>" && items.iter().all(Value::is_string)
        }
        (Value::String(pinned), Value::String(actual)) => match pinned.as_str() {
            "<text>" => true,
            "<hash>" => actual.len() == 40 && actual.chars().all(|c| c.is_ascii_hexdigit()),
            mask if mask.starts_with('<') && mask.ends_with("-id>") => {
                actual.len() == 12 && actual.starts_with(&mask[1..3])
            }
            _ => pinned == actual,
        },
        _ => pinned == actual,
    }
}

/// The value at a path such as `task.steps.0.text`. An array also has a `length`.
fn value_at(result: &Value, path: &str) -> Option<Value> {
    path.split('.')
        .try_fold(result.clone(), |value, key| match value {
            Value::Array(items) if key == "length" => Some(json!(items.len())),
            Value::Array(items) => items.get(key.parse::<usize>().ok()?).cloned(),
            _ => value.get(key).cloned(),
        })
}

/// A repository with one commit and the ledger of a bundle, which is the same on every machine.
pub fn frozen(bundle: &str) -> Repo {
    let repo = Repo::folder()
        .env("HANDOFF_NOW", "2026-11-05T15:30:00Z")
        .env("GIT_AUTHOR_DATE", "2026-11-01T09:00:00Z")
        .env("GIT_COMMITTER_DATE", "2026-11-01T09:00:00Z");
    repo.git("init --object-format=sha1 --template=");
    repo.commit("src/retry.rs", "// queue\n", "Start the project");
    repo.git(&format!(
        "fetch {ROOT}/fixtures/{bundle} 'refs/handoff/*:refs/handoff/*'"
    ));
    repo
}

/// What holds in the place of a pinned line whose result was wrong, or that counted what has
/// been added to since.
fn corrected<'a>(request: &str, line: &'a str) -> &'a str {
    // It asked the user about the caller's own task.
    if request == "$ preflight --budget 0 --as Maat" && line.starts_with("ask.") {
        return "ask = null";
    }
    // The built-in template `free` comes before the team's.
    match line {
        "templates.length = 6" => "templates.length = 7",
        _ if line.starts_with("templates.5 = ") => {
            r#"templates.6 = {"name": "migration", "source": "team", "about": null}"#
        }
        _ => line,
    }
}

/// Runs one paragraph of a file of results, and returns its lines that do not hold.
fn broken_in_case(repo: &Repo, lines: &[String]) -> Vec<String> {
    let mut request = "";
    let mut result = Value::Null;
    let mut broken = Vec::new();
    for line in lines {
        if let Some(script) = line.strip_prefix("% ") {
            repo.sh(script);
        } else if let Some(args) = line.strip_prefix("$ ") {
            let ran = finish(
                repo.command("bash", "-c")
                    .arg(format!("git-handoff --json {args}")),
                "",
            );
            request = line;
            result = serde_json::from_str(&ran.out).unwrap_or_default();
            result["exit"] = json!(ran.code);
        } else if let Some(call) = line.strip_prefix("> ") {
            let (tool, arguments) = call.split_once(' ').unwrap();
            let mut reply =
                Client::start(repo).call(tool, serde_json::from_str(arguments).unwrap());
            request = line;
            result = reply["structuredContent"].take();
            result["isError"] = json!(reply["isError"] == true);
        } else {
            let (path, pinned) = corrected(request, line).split_once(" = ").unwrap();
            match value_at(&result, path) {
                Some(actual) if matches(&serde_json::from_str(pinned).unwrap(), &actual) => {}
                Some(actual) => broken.push(format!("  {line}\n    is now {actual}")),
                None => broken.push(format!("  {line}\n    is missing")),
            }
        }
    }
    if !broken.is_empty() {
        broken.insert(0, request.to_owned());
        broken.extend(
            result
                .get("error")
                .map(|error| format!("  it said: {}", error["message"])),
        );
    }
    broken
}

/// Runs each paragraph of a file on its own copy of a frozen ledger.
#[track_caller]
fn check_results(file: &str, bundle: &str) {
    let original = frozen(bundle);
    let mut broken = Vec::new();
    for (number, lines) in paragraphs(file).iter().enumerate() {
        let copy = original.at(&format!("{number}/project"));
        copy.sh("cp -R ~/project/. .");
        broken.extend(broken_in_case(&copy, lines));
    }
    assert_none_broken(&broken);
}

#[test]
fn reads_keep_their_results() {
    check_results("reads.txt", "format-1.bundle");
}

#[test]
fn writes_keep_their_results() {
    check_results("writes.txt", "format-1.bundle");
}

#[test]
fn errors_keep_their_codes() {
    check_results("errors.txt", "format-1.bundle");
}

#[test]
fn mcp_tools_keep_their_default_actions() {
    check_results("mcp-defaults.txt", "format-1.bundle");
}

#[test]
fn a_key_that_the_release_stored_is_still_a_repeat() {
    check_results("keys.txt", "released/keys.bundle");
}
