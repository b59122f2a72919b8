//! `board`.

use crate::support::{Repo, has};

#[test]
fn board_once_prints_tasks_and_agents_and_writes_nothing() {
    let repo = Repo::new();
    repo.ok("add Retry --claim --as ann");
    let before = repo.tip();
    let board = repo.text("board --once");
    has(&board, "Retry");
    has(&board, "ann");
    assert_eq!(repo.tip(), before);
}

/// Opens the board in a terminal made by util-linux's `script`, and types `keys` once it shows
/// `Retry`.
#[cfg(target_os = "linux")]
fn type_into_board(repo: &Repo, flags: &str, keys: &str) {
    use std::io::{Read, Write};

    let args =
        format!("60 script -qec 'stty rows 24 cols 100; git-handoff board {flags}' /dev/null");
    let mut terminal = repo
        .env("TERM", "xterm")
        .command("timeout", &args)
        .spawn()
        .unwrap();
    let mut keyboard = terminal.stdin.take().unwrap();
    let mut screen = terminal.stdout.take().unwrap();
    let mut drawn = Vec::new();
    while !String::from_utf8_lossy(&drawn).contains("Retry") {
        let mut chunk = [0; 4096];
        let length = screen.read(&mut chunk).unwrap();
        assert_ne!(
            length,
            0,
            "the board ended: {}",
            String::from_utf8_lossy(&drawn)
        );
        drawn.extend(&chunk[..length]);
    }
    has(&String::from_utf8_lossy(&drawn), "\x1b[?2004h");
    keyboard.write_all(keys.as_bytes()).unwrap();
    screen.read_to_end(&mut drawn).unwrap();
    assert!(
        terminal.wait().unwrap().success(),
        "{}",
        String::from_utf8_lossy(&drawn)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_key_nudges_the_selected_owner_unless_the_board_is_read_only() {
    let repo = Repo::new();
    repo.ok("add Retry --claim --as ann");
    let before = repo.tip();
    type_into_board(&repo, "--read-only", "nq");
    assert_eq!(repo.tip(), before);
    // A `q` that is pasted is no key.
    type_into_board(&repo, "", "\x1b[200~q\x1b[201~nq");
    assert_eq!(
        crate::support::each(&repo.ok("inbox --as ann")["messages"], "kind"),
        ["nudge"]
    );
}

#[test]
fn the_status_line_keeps_tmux_from_reading_a_name_as_a_style_or_a_command() {
    let repo = Repo::new().by("#[bold]#(date)");
    repo.ok("add Retry");
    has(&repo.text("statusline"), " ##[bold]##(date)");
}
