//! The manual is tested too. `HANDOFF_BLESS=1` writes the present output into it.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::{ROOT, Repo, together};

fn is_blessing() -> bool {
    std::env::var_os("HANDOFF_BLESS").is_some()
}

/// Every Markdown file of the manual, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let mut pages = Vec::new();
    for folder in ["", "docs", "docs/guides"] {
        for entry in std::fs::read_dir(format!("{ROOT}/{folder}")).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|end| end == "md") {
                let text = std::fs::read_to_string(&path).unwrap();
                pages.push((path, text));
            }
        }
    }
    pages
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
    let varying = Regex::new(r"\b([a-z]-[0-9a-z]{10}|[0-9a-f]{7,}|\d+s|run-\w{4})\b").unwrap();
    varying
        .replace_all(text, "*")
        .lines()
        .map(str::to_owned)
        .collect()
}

/// A script that prints a page, with the output of each `$` line of its console blocks in place of
/// what the page has there. A command goes on after a backslash, and through a here-document.
fn script_of(page: &str) -> String {
    // A guide's scratch folder goes where the test cleans up, and has the same name each time.
    let mut script = "exec 2>&1; mktemp() { mkdir ~/try && echo ~/try; }\n".to_owned();
    let mut in_block = false;
    let mut command = String::new();
    for line in page.lines() {
        in_block &= line != "```";
        let is_command = in_block && (!command.is_empty() || line.starts_with("$ "));
        if !in_block || is_command {
            script += &format!("printf '%s\\n' {}\n", shlex::try_quote(line).unwrap());
        }
        if is_command {
            command += &format!("{}\n", line.trim_start_matches("$ "));
            let in_document = command.contains("<<'EOF'") && line != "EOF";
            if !in_document && !line.ends_with('\\') {
                script += &std::mem::take(&mut command);
            }
        }
        in_block |= line == "```console";
    }
    script
}

/// Runs a page's commands in one shell. A guide begins in an empty folder, as its reader does, and
/// any other page in a repository with one commit.
fn as_it_really_goes(path: &Path, page: &str) -> String {
    let is_guide = path.parent().unwrap().ends_with("guides");
    let start = if is_guide {
        Repo::folder()
    } else {
        Repo::new()
    };
    start.write("../transcript.sh", &script_of(page));
    let at_nine = start.env("HANDOFF_NOW", "2026-11-05T09:00:00Z");
    let printed = at_nine.run("bash", "../transcript.sh", "").out;
    // On Windows the paths have backslashes, which elsewhere only end a line.
    let in_path = Regex::new(r"\\([\w.])").unwrap();
    let printed = if cfg!(windows) {
        in_path.replace_all(&printed, "/$1").into_owned()
    } else {
        printed
    };
    printed.replace(start.real_home().to_str().unwrap(), "/home/you")
}

#[test]
fn the_transcripts_are_real() {
    let mut pages = pages();
    pages.retain(|(_, page)| page.contains("```console"));
    together(pages.len(), |number| {
        let (path, written) = &pages[number];
        let printed = as_it_really_goes(path, written);
        let (real, shown) = (steady(&printed), steady(written));
        if real != shown && is_blessing() {
            return std::fs::write(path, printed).unwrap();
        }
        for (real, shown) in real.iter().zip(&shown) {
            assert_eq!(real, shown, "{}", path.display());
        }
        assert_eq!(real.len(), shown.len(), "{}", path.display());
    });
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
        words.replace(is_dropped, "").replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = match &found[1] {
                "" => path.clone(),
                file => path.with_file_name(file),
            };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let has_anchor = |anchor: &str| anchors(&text).iter().any(|own| own == anchor);
            if !target.exists()
                || !found
                    .get(2)
                    .is_none_or(|anchor| has_anchor(anchor.as_str()))
            {
                broken.push(format!("{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
