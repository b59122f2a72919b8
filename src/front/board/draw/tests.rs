//! Snapshots of the screens, on the frozen ledger.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use super::draw;
use crate::engine::{Caller, Context, Options};
use crate::front::board::app::App;

fn screens(keys: &[&str], width: u16, height: u16) -> String {
    let folder = tempfile::tempdir().unwrap();
    let bundle = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1.bundle");
    for args in [
        &["init", "--object-format=sha1"][..],
        &["fetch", bundle, "refs/handoff/*:refs/handoff/*"],
    ] {
        let git = crate::git::Git::elsewhere(folder.path(), args);
        git.env("GIT_CONFIG_GLOBAL", folder.path().join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .run()
            .unwrap();
    }
    let options = Options {
        now: "2026-11-05T15:30:00Z".parse().ok(),
        ..Options::default()
    };
    let mut app = App::new(
        &Context::open(folder.path(), Caller::default(), options).unwrap(),
        true,
    )
    .unwrap();
    let mut screen = |keys: &&str| {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        for key in keys.chars() {
            app.press(KeyCode::Char(key).into());
        }
        terminal.draw(|frame| draw(frame, &mut app, true)).unwrap();
        terminal.backend().to_string()
    };
    keys.iter().map(&mut screen).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_view_at_80_by_24() {
    insta::assert_snapshot!(screens(&["", "l", "lx", "4", "5", "?", " 3/retry"], 80, 24));
}

#[test]
fn a_terminal_of_one_cell_shows_what_fits() {
    assert_eq!(screens(&["G"], 1, 1).lines().count(), 1);
}
