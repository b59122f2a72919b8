//! The manual is tested too. `HANDOFF_BLESS=1` writes the present output into it.

use crate::support::{ROOT, Repo};

fn is_blessing() -> bool {
    std::env::var_os("HANDOFF_BLESS").is_some()
}

#[test]
fn the_man_pages_are_current() {
    let changes = Repo::folder().text(&format!(
        "setup man --into {ROOT}/man {}",
        if is_blessing() { "" } else { "--dry-run" }
    ));
    assert!(
        is_blessing() || changes == "Nothing to change.\n",
        "{changes}"
    );
}

/// Hides what differs from run to run: ids, hashes and ages.
fn steady(text: &str) -> Vec<String> {
    let varying =
        regex_lite::Regex::new(r"\b([a-z]-[0-9a-z]{10}|[0-9a-f]{8,}|\d+s|run-\w{4})\b").unwrap();
    varying
        .replace_all(text, "*")
        .lines()
        .map(str::to_owned)
        .collect()
}

/// Runs each `$` line of a page's console blocks in one shell, and compares what they print with
/// the page.
fn check_transcripts(page: &str) {
    let repo = Repo::new().env("HANDOFF_NOW", "2026-11-05T09:00:00Z");
    let path = format!("{ROOT}/docs/{page}");
    let written = repo.read(&path);
    let mut script = "exec 2>&1\n".to_owned();
    let mut in_block = false;
    let mut continues = false;
    let mut command = String::new();
    for line in written.lines() {
        in_block &= line != "```";
        if !in_block || continues || line.starts_with("$ ") {
            script += &format!("printf '%s\\n' {}\n", shlex::try_quote(line).unwrap());
        }
        if in_block && (continues || line.starts_with("$ ")) {
            command += &format!("{}\n", line.trim_start_matches("$ "));
            continues = line.ends_with('\\');
            if !continues {
                script += &std::mem::take(&mut command);
            }
        }
        in_block |= line == "```console";
    }
    repo.write("../transcript.sh", &script);
    let printed = repo.run("bash", "../transcript.sh", "").out;
    if is_blessing() {
        repo.write(&path, &printed)
    } else {
        assert_eq!(steady(&printed), steady(&written))
    }
}

#[test]
fn the_transcripts_are_real() {
    [
        "digest.md",
        "finishing.md",
        "handoffs.md",
        "overlap.md",
        "planning.md",
        "rescue.md",
        "running.md",
        "sprints.md",
    ]
    .into_iter()
    .for_each(check_transcripts);
}
