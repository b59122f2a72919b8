//! The preflight, fitted to a budget of characters with the caller's own work first.

mod budget;
mod items;

use serde_json::{Value, json};

use self::budget::{Budget, Item};
use self::items::Items;
use super::ask::Ask;
use super::doubts;
use super::format::ago;
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::text::{clip, count, listed};
use crate::model::{DonePolicy, Timestamp};
use crate::ops::agents::preflight::Preflight;
use crate::warning::Warning;

/// For the keys, the headings, the line on what was left out, and a warning or two.
const FRAME: usize = 450;
/// What the caller's tasks and inbox may take at the least, so that with the name they fit in 2,000
/// characters.
const OWN: usize = 1650;
/// About what an inbox item takes, and what the inbox gets however much the tasks have taken.
const INBOX_ITEM: usize = 170;
const INBOX: usize = 400;
/// The question for the user does not fit in a smaller budget.
const ASKS_FROM: usize = 2000;

/// How much is shown of why a push failed.
const CAUSE: usize = 120;

/// The budget of a caller who names none.
pub const USUAL_BUDGET: usize = 8000;

/// The items that fit.
struct Chosen {
    own: Vec<Item>,
    approvals: Vec<Item>,
    handoffs: Vec<Item>,
    conflicts: Vec<Item>,
    messages: Vec<Item>,
    problems: Vec<Item>,
    recent: Vec<Item>,
    others: Vec<Item>,
}

/// Shows the preflight in at most `characters`, or with 0 all of it.
pub fn show(out: &mut Report, preflight: &Preflight, characters: usize, now: Timestamp) {
    let Preflight {
        me,
        harness,
        totals,
        ..
    } = preflight;
    let items = Items {
        backlog: &preflight.backlog,
        adviser: out.adviser,
        now,
        whole: characters == 0,
        as_json: out.wants_json(),
    };
    let characters = if items.whole { usize::MAX } else { characters };

    let agent = json!({ "name": me.as_ref().map(|me| &me.name), "harness": harness });
    let mut head = Screen::default();
    if let Some(remote) = &preflight.unjoined {
        let notice = out.adviser.word_warning(&Warning::Unjoined(remote.clone()));
        if !out.wants_text() {
            out.warn(notice.clone());
        }
        head.say(notice);
    } else {
        head.line([
            Tone::Plain.of("You are"),
            me.as_ref().map_or_else(
                || Tone::Plain.of("not named yet"),
                |me| Tone::Name.of(&me.name),
            ),
            Tone::Faint.maybe(harness.as_ref().map(|harness| format!("({harness})"))),
            Tone::Faint.of(format!("- {} tasks done", totals.tasks())),
        ]);
    }
    let mut tail = Screen::default();
    let (git, sync) = git_state(&mut tail, preflight, items.whole, now);
    if preflight.policy != DonePolicy::Anything {
        tail.say(format!("Policy: {}", doubts::requirement(preflight.policy)));
    }
    let ask = Ask::new(
        if characters >= ASKS_FROM {
            &preflight.undecided
        } else {
            &[]
        },
        out.adviser,
    );
    ask.show(&mut tail);

    let fixed: usize = if items.as_json {
        [&agent, &git, &sync, &ask.json()]
            .iter()
            .map(|value| value.to_string().chars().count())
            .sum()
    } else {
        [&head, &tail]
            .iter()
            .map(|screen| screen.plain().chars().count())
            .sum()
    };
    let mut budget = Budget::new(characters.saturating_sub(fixed + FRAME), items.as_json);
    budget.omit("ask", preflight.undecided.len() - ask.tasks.len());
    let chosen = Chosen::within(preflight, items, &mut budget);

    out.set("agent", agent);
    chosen.set(out);
    out.set("policy", json!({ "done": preflight.policy }));
    out.set("git", git);
    out.set("sync", sync);
    out.set("unjoined", &preflight.unjoined);
    out.set("ask", ask.json());
    out.set("omitted", &budget.omitted);

    let screen = &mut out.screen;
    screen.append(head);
    chosen.show(screen);
    screen.gap();
    screen.append(tail);
    if !budget.omitted.is_empty() {
        let omitted = listed(
            budget
                .omitted
                .iter()
                .map(|(kind, number)| format!("{number} {kind}")),
        );
        screen.gap();
        screen.say(format!(
            "Omitted: {omitted}. See {}.",
            out.adviser.suggest(Suggestion::WholePreflight)
        ));
    }
}

impl Chosen {
    /// A quarter goes to the caller's tasks and inbox, an eighth each to problems and finished
    /// work, and the rest to the other open tasks.
    fn within(preflight: &Preflight, items: Items<'_>, budget: &mut Budget) -> Self {
        let Preflight {
            me,
            mine,
            inbox,
            backlog,
            recent,
            problems,
            ..
        } = preflight;
        let all = budget.left;
        let own_share = (all / 4).max(OWN).min(all);
        let waiting = inbox.unanswered() + inbox.owed.len();
        let task_share = own_share - (waiting * INBOX_ITEM).min(own_share / 3);

        let each = task_share / mine.len().max(1);
        let (own, steps_cut): (Vec<_>, Vec<_>) = mine
            .iter()
            .map(|(task, guidance)| items.own_task(task, guidance.as_ref(), each))
            .unzip();
        let own = budget.fit(task_share, own.into_iter());
        budget.omit("steps", steps_cut[..own.len()].iter().sum());

        // The inbox may spend until this much is left.
        let floor = (all - own_share).min(budget.left.saturating_sub(INBOX));
        let approvals = budget.take(
            "inbox",
            budget.left - floor,
            inbox.approvals.iter().map(|task| items.task(task)),
        );
        let handoffs: Vec<_> = inbox.handoffs.iter().chain(&inbox.owed).collect();
        let handoffs = budget.take(
            "inbox",
            budget.left - floor,
            handoffs.iter().map(|handoff| items.handoff(handoff)),
        );
        let conflicts = budget.take(
            "inbox",
            budget.left - floor,
            inbox
                .conflicts
                .iter()
                .map(|details| items.conflict(&details.conflict)),
        );
        let messages = budget.take(
            "inbox",
            budget.left - floor,
            inbox.messages.iter().map(|message| items.message(message)),
        );
        budget.omit("inbox", inbox.unread.len() - inbox.messages.len());
        let problems = budget.take(
            "problems",
            all / 8,
            problems.iter().map(|problem| items.problem(problem)),
        );
        let recent = budget.take(
            "recent",
            all / 8,
            recent.iter().map(|task| items.task(task)),
        );

        // Those of the caller's tasks that did not fit come first among the rest.
        let shown = &mine[..own.len()];
        let mut others: Vec<_> = backlog
            .open()
            .filter(|open| shown.iter().all(|(task, _)| task.id != open.id))
            .collect();
        others.sort_by_key(|task| (task.owner.is_none(), task.owner != *me));
        let others = budget.take("open", all, others.iter().map(|task| items.task(task)));
        Self {
            own,
            approvals,
            handoffs,
            conflicts,
            messages,
            problems,
            recent,
            others,
        }
    }

    fn set(&self, out: &mut Report) {
        fn values(items: &[Item]) -> Vec<&Value> {
            items.iter().map(|item| &item.json).collect()
        }
        let inbox = json!({
            "handoffs": values(&self.handoffs),
            "messages": values(&self.messages),
            "conflicts": values(&self.conflicts),
            "approvals": values(&self.approvals),
        });
        out.set("inbox", inbox);
        out.set("open", [values(&self.own), values(&self.others)].concat());
        out.set("recent", values(&self.recent));
        out.set("problems", values(&self.problems));
    }

    fn show(self, screen: &mut Screen) {
        if !self.own.is_empty() {
            screen.heading("Your tasks");
        }
        for item in self.own {
            screen.table("  ", [item.cells]);
            screen.append(item.details);
        }
        let sections = [
            ("Waiting for your approval", self.approvals),
            ("Handoffs for you", self.handoffs),
            ("Conflicts", self.conflicts),
            ("Messages from peers", self.messages),
            ("Other open tasks", self.others),
            ("Recently finished", self.recent),
            ("Problems", self.problems),
        ];
        for (heading, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
            screen.heading(heading);
            screen.table("  ", items.into_iter().map(|item| item.cells));
        }
    }
}

fn git_state(
    screen: &mut Screen,
    preflight: &Preflight,
    whole: bool,
    now: Timestamp,
) -> (Value, Value) {
    let git = &preflight.git;
    let (files, length) = if whole {
        (usize::MAX, usize::MAX)
    } else {
        (3, 50)
    };
    let changed: Vec<_> = git
        .changes
        .iter()
        .take(files)
        .map(|change| clip(&change.path, length))
        .collect();
    let branch = git
        .branch
        .as_deref()
        .map(|branch| clip(branch, length.max(100)));
    let at = git.head.map(|head| {
        format!(
            "{} at {}",
            branch.as_deref().unwrap_or("detached"),
            head.short()
        )
    });
    let divergence = git
        .divergence
        .filter(|counts| *counts != (0, 0))
        .map(|(ahead, behind)| format!("{ahead} ahead and {behind} behind"));
    let changes = if changed.is_empty() {
        "clean".to_owned()
    } else {
        format!(
            "{} ({})",
            count(git.changes.len(), "changed file"),
            listed(&changed)
        )
    };
    screen.say(format!(
        "Git: {}",
        listed(
            [at.unwrap_or_else(|| "no commit".to_owned())]
                .into_iter()
                .chain(divergence)
                .chain([changes])
        )
    ));
    if let Some(sync) = &preflight.sync {
        let last = sync.last_synced.map_or("never synced".to_owned(), |at| {
            format!("last synced {}", ago(at, now))
        });
        let silence = if sync.is_stale {
            "which did not answer; "
        } else {
            ""
        };
        screen.say(format!(
            "Sync: {} ahead of {}, {silence}{last}",
            count(sync.ahead, "write"),
            sync.remote
        ));
        if let Some(cause) = &sync.push_failure {
            screen.say(format!("The last push failed: {}", clip(cause, CAUSE)));
        }
    }
    let (ahead, behind) = git.divergence.unzip();
    let git = json!({
        "branch": branch,
        "commit": git.head,
        "ahead": ahead,
        "behind": behind,
        "changes": git.changes.len(),
        "changed": changed,
    });
    let sync = preflight.sync.as_ref().map(|sync| {
        json!({
            "remote": sync.remote,
            "ahead": sync.ahead,
            "last_synced": sync.last_synced,
            "stale": sync.is_stale,
            "push_failure": sync.push_failure.as_deref().map(|cause| clip(cause, CAUSE)),
        })
    });
    (git, json!(sync))
}
