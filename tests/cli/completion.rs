//! Completion: what the binary offers, and what real shells make of it.

use crate::support::{BRIEF, Repo, each, finish, has, is_installed, skipped, text};

/// A label that does harm if a shell expands it.
const HOSTILE: &str = "x$(touch owned) y";

fn project() -> Repo {
    let repo = Repo::new();
    repo.ok("add 'Retry webhooks' --alias retry --label area:hooks --claim --as 'Ann Lee'");
    repo.ok(&format!("add Resend --alias resend --label '{HOSTILE}'"));
    repo.sh("git handoff add Shipped --alias shipped; git handoff done shipped");
    repo
}

fn offered(repo: &Repo, arguments: &str) -> Vec<String> {
    let line = format!("git handoff {arguments}");
    let line = shlex::try_quote(&line).unwrap();
    let result = repo.ok(&format!("setup completions fish --line {line}"));
    let mut words = each(&result["completions"], "word");
    words.sort();
    words
}

#[test]
fn each_argument_is_offered_the_names_that_it_takes() {
    let repo = project();
    let before = repo.tip();
    for (arguments, words) in [
        ("prefl", &["preflight"][..]),
        ("step ch", &["check"]),
        ("claim --che", &["--checkout"]),
        ("claim ", &["resend", "retry"]),
        ("--json step check ret", &["retry"]),
        ("update retry --needs res", &["resend"]),
        ("show sh", &["shipped"]),
        ("reopen ", &["shipped"]),
        ("list --label ", &["area:hooks", HOSTILE]),
        ("list --label=ar", &["--label=area:hooks"]),
        ("list --label one,ar", &["one,area:hooks"]),
        ("send retry --to A", &["Ann Lee"]),
        ("list --as A", &["Ann Lee"]),
        ("assign retry A", &["Ann Lee"]),
        ("tell A", &["Ann Lee"]),
        ("tell --as Tester a", &["ann Lee"]),
        ("tell Tester A", &[]),
        ("claim RET", &["RETry"]),
        ("accept r", &[]),
        ("commit retry -m Work sr", &["src/"]),
        ("note retry re", &[]),
        ("import sr", &["src/"]),
    ] {
        assert_eq!(offered(&repo, arguments), words, "{arguments}");
    }
    assert_eq!(repo.tip(), before);
}

#[test]
fn ids_are_offered_where_there_is_no_alias() {
    let repo = Repo::new();
    let task = text(&repo.ok("add Plain")["task"]["id"]);
    let handoff = text(&repo.ok(&format!("send --to bo {BRIEF}"))["handoff"]["id"]);
    let message = text(&repo.ok("tell bo Hello")["message"]["id"]);
    assert_eq!(offered(&repo, "claim "), [task]);
    assert_eq!(offered(&repo, "accept h"), [handoff.as_str()]);
    assert_eq!(offered(&repo, "tell --reply-to "), [message.as_str()]);
    assert_eq!(offered(&repo, "ack "), [handoff, message]);
}

#[test]
fn outside_a_repository_it_offers_commands_and_no_error() {
    let folder = Repo::folder();
    assert_eq!(offered(&folder, "cla"), ["claim"]);
    assert_eq!(offered(&folder, "claim "), [""; 0]);
}

#[test]
fn the_other_shells_get_the_commands_and_flags() {
    for shell in ["elvish", "powershell"] {
        let script = Repo::folder().text(&format!("setup completions {shell}"));
        has(&script, "preflight");
    }
}

/// What is typed, with a Tab at its end, and the last word that it becomes.
const TYPED: [(&str, &str); 9] = [
    ("git handoff prefl", "preflight"),
    ("git handoff claim ret", "retry"),
    ("git-handoff claim ret", "retry"),
    ("git handoff send retry --to A", "Ann Lee"),
    ("git handoff send retry --to \"Ann L", "Ann Lee"),
    ("git handoff list --label area:h", "area:hooks"),
    ("git handoff list --label=ar", "--label=area:hooks"),
    ("git handoff list --label x", HOSTILE),
    ("git handoff import src/re", "src/retry.rs"),
];

/// Starts `$1` in a terminal, and types each further argument and a Tab. It prints the words that
/// the shell then reads on that line, each in angle brackets.
const TYPIST: &str = r#"
zmodload zsh/zpty
zpty shell $1
shift
for line; do
    zpty -r shell shown '*ready> *'
    zpty -wn shell "$line"$'\t\C-a'"words "$'\r'
    zpty -r shell shown '*<end>*'
    print -r -- $shown
done
zpty -d shell
"#;

const PROMPT: &str = "PS1='ready> '; words() { printf '<%s>' \"$@\" end; echo; }";

fn assert_completes_in(repo: &Repo, shell: &str) {
    repo.ok("setup completions");
    let source = format!("{}/src/retry.rs", repo.path.display());
    let from_elsewhere = [
        ("git -C ~/project handoff claim ret", "retry"),
        ("git handoff import ~/project/src/re", &source),
    ];
    for (folder, typed) in [("project", &TYPED[..]), ("elsewhere", &from_elsewhere)] {
        let mut typist = repo.at(folder).env("TERM", "dumb").command("zsh", "-fc");
        typist.args([TYPIST, "typist", shell]);
        let shown = finish(typist.args(typed.iter().map(|(line, _)| line)), "").out;
        let lines = Vec::from_iter(shown.lines().filter(|line| line.contains("<end>")));
        assert_eq!(lines.len(), typed.len(), "{shown}");
        for (line, (_, word)) in lines.into_iter().zip(typed) {
            has(line, &format!("<{word}><end>"));
        }
    }
    assert!(!repo.path.join("owned").exists());
}

#[test]
fn bash_completes_after_git_handoff() {
    let loader = "/usr/share/bash-completion/bash_completion";
    if !std::path::Path::new(loader).exists() {
        return skipped("bash-completion");
    }
    if is_installed("zsh") {
        let repo = project();
        repo.write("../.bashrc", &format!("{PROMPT}; . {loader}\n"));
        assert_completes_in(&repo, "bash -i");
    }
}

#[test]
fn zsh_completes_after_git_handoff() {
    if is_installed("zsh") {
        let repo = project();
        let settings = "bindkey -e; fpath=(~/.local/share/zsh/site-functions $fpath)
            autoload -U compinit; compinit -u";
        repo.write("../.zshrc", &format!("{PROMPT}\n{settings}\n"));
        assert_completes_in(&repo, "zsh -di");
    }
}

#[test]
fn fish_completes_after_git_handoff() {
    if !is_installed("fish") {
        return;
    }
    let repo = project();
    repo.ok("setup completions");
    for (line, word) in TYPED {
        let mut fish = repo.command("fish", "-c 'complete -C $argv[1]'");
        let offered = finish(fish.arg(line), "").out;
        let words = Vec::from_iter(offered.lines().filter_map(|line| line.split('\t').next()));
        assert_eq!(words, [word], "{line}");
    }
    assert!(!repo.path.join("owned").exists());
}
