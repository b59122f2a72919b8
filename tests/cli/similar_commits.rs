use crate::support::{Repo, text};

fn verdict(repo: &Repo, task: &str) -> String {
    text(&repo.ok(&format!("audit {task}"))["tasks"][0]["verdict"])
}

#[test]
fn one_shared_word_raises_no_doubt_in_a_short_history() {
    let repo = Repo::new();
    repo.ok("add 'Cache fonts' --alias fonts");
    repo.commit("a.rs", "x", "Cache tiles");
    assert_eq!(verdict(&repo, "fonts"), "unfinished");
    repo.commit("b.rs", "x", "Cache the fonts");
    assert_eq!(verdict(&repo, "fonts"), "unknown");
}

#[test]
fn a_commit_must_stand_out_from_others_on_the_same_subject() {
    let repo = Repo::new();
    repo.ok("add 'Sync daemon retries uploads' --alias retries");
    for part in 0..12 {
        let subject = format!("Sync daemon: tidy part {part}");
        repo.commit("a.rs", &subject, &subject);
    }
    assert_eq!(verdict(&repo, "retries"), "unfinished");
    repo.commit("a.rs", "x", "Sync daemon: retry uploads");
    assert_eq!(verdict(&repo, "retries"), "unknown");
}
