//! Importing a large tracker, and finding one's way in it.

use serde_json::json;

use crate::repo::{BINARY, Repo, median, words};

const ISSUES: usize = 10_000;

/// Issues of Beads in epics of ten, where each needs the one before it. The last tenth are open.
fn issues(random: &mut fastrand::Rng) -> String {
    let mut lines = String::new();
    for n in 0..ISSUES {
        let link = |kind: &str, target: usize| {
            let target = format!("map-{target}");
            json!({"type": kind, "depends_on_id": target})
        };
        let mut links = Vec::new();
        links.extend((n % 10 > 0).then(|| link("parent-child", n - n % 10)));
        links.extend((n % 10 > 1).then(|| link("blocks", n - 1)));
        let issue = json!({
            "id": format!("map-{n}"),
            "title": words(random, 6),
            "description": words(random, 100),
            "status": if n < ISSUES / 10 * 9 { "closed" } else { "open" },
            "priority": n % 5,
            "labels": [words(random, 1)],
            "created_at": "2020-01-05T10:00:00Z",
            "dependencies": links,
            "comments": [{"author": "ann", "text": words(random, 20)}],
        });
        lines += &format!("{issue}\n");
    }
    lines
}

pub fn all() {
    let repo = Repo::new();
    let mut random = fastrand::Rng::with_seed(3);
    repo.put("issues.jsonl", &issues(&mut random));
    let search = format!("search {}", words(&mut random, 2));
    for args in ["import ../issues.jsonl", "import ../issues.jsonl", &search] {
        println!("{args}: {:.0} ms", repo.run(BINARY, args));
    }
    for args in [
        &search,
        "show map-9505",
        "list --tree",
        "graph",
        "claim --next",
    ] {
        let time = median((0..21).map(|_| repo.run(BINARY, args)).collect());
        println!("{args}, warm: {time:.0} ms");
    }
}
