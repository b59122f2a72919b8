//! The preflight, fitted to a budget of characters with the caller's own work first.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::task::{Ask, Row};
use super::{ago, channel, handoff};
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count, listed};
use crate::model::{Brief, Task, Timestamp};
use crate::ops::flow::Guidance;
use crate::ops::preflight::Preflight;

/// For the keys, the headings, the line on what was left out, and a warning or two.
const FRAME: usize = 420;

/// Something to show, in both forms.
struct Item {
    json: Value,
    cells: Vec<Span>,
    details: Screen,
}

impl Item {
    fn row(json: Value, cells: Vec<Span>) -> Self {
        Self { json, cells, details: Screen::default() }
    }
}

struct Budget {
    left: usize,
    /// There is no limit, so nothing is clipped.
    whole: bool,
    as_json: bool,
    omitted: BTreeMap<&'static str, usize>,
}

impl Budget {
    fn clip<'t>(&self, text: &'t str, most: usize) -> std::borrow::Cow<'t, str> {
        clip(text, if self.whole { usize::MAX } else { most })
    }

    /// The first of `total` items that fit in `share` of what is left.
    fn take(
        &mut self,
        what: &'static str,
        total: usize,
        share: usize,
        items: impl Iterator<Item = Item>,
    ) -> Vec<Item> {
        let (room, mut taken) = (if self.whole { usize::MAX } else { share.min(self.left) }, Vec::new());
        let (mut own, mut used, mut widths) = (0, 0, Vec::<usize>::new());
        for item in items {
            if self.as_json {
                own += item.json.to_string().chars().count() + 1;
            } else if let Some((last, columns)) = item.cells.split_last() {
                // A wide cell pads its column in every row.
                widths.resize(columns.len(), 0);
                widths.iter_mut().zip(columns).for_each(|(width, cell)| {
                    *width = (cell.text().chars().count().max(cell.width()) + 2).max(*width)
                });
                own += last.text().chars().count() + 3 + item.details.render(false).chars().count();
            }
            let cost = own + widths.iter().sum::<usize>() * (taken.len() + 1);
            if cost > room {
                break;
            }
            used = cost;
            taken.push(item);
        }
        self.left = self.left.saturating_sub(used);
        self.omit(what, total - taken.len());
        taken
    }

    fn omit(&mut self, what: &'static str, number: usize) {
        if number > 0 {
            *self.omitted.entry(what).or_default() += number;
        }
    }

    fn listed(&self, task: &Brief, blocked: bool) -> Item {
        let title = self.clip(&task.title, 100);
        let mut cells = Row::new(task, blocked).cells();
        cells.pop();
        cells.push(Tone::Plain.of(&title));
        let owner = task.owner.as_ref().map(|owner| &owner.name);
        Item::row(
            json!({ "id": task.id, "alias": task.alias, "title": title, "state": task.state, "owner": owner }),
            cells,
        )
    }

    /// One of the caller's tasks in about `room` characters, and how many of its steps that leaves out.
    fn own(&self, task: &Task, guidance: Option<&Guidance>, blocked: bool, room: usize) -> (Item, usize) {
        let mut item = self.listed(&Brief::from(task), blocked);
        let next = task.next_action.as_deref().map(|text| self.clip(text, (room / 4).clamp(40, 400)));
        let mut room = room.saturating_sub(
            item.json.to_string().len() + 50 + next.as_ref().map_or(0, |it| it.chars().count()),
        );
        if let Some(guidance) = guidance {
            let ask = format!("git handoff flow next {}", task.id);
            item.json["flow"] = json!({ "step": guidance.step, "role": guidance.role, "work": self.clip(&guidance.work, 120), "next": ask });
            item.details.say(format!(
                "    Step {} ({}): {} See `{ask}`.",
                guidance.step,
                guidance.role,
                self.clip(&guidance.work, 120)
            ));
            room = room.saturating_sub(item.json["flow"].to_string().len());
        }
        // If not all fit, the steps that are still to do matter most.
        let mut steps: Vec<_> =
            (1..).zip(&task.steps).map(|(n, step)| (n, step.done, self.clip(&step.text, 160))).collect();
        steps.sort_by_key(|(_, done, _)| *done);
        let mut fits = |text: &str| {
            room.checked_sub(text.chars().count() + if self.as_json { 32 } else { 14 })
                .map(|left| room = left)
                .is_some()
        };
        steps.truncate(steps.iter().take_while(|(_, _, text)| self.whole || fits(text)).count());
        steps.sort_by_key(|(n, ..): &(usize, _, _)| *n);
        steps.iter().for_each(|(n, done, text)| {
            item.details.say(format!("    {n} [{}] {text}", if *done { 'x' } else { ' ' }))
        });
        next.iter().for_each(|next| item.details.say(format!("    Next: {next}")));
        item.json["mine"] = json!(true);
        item.json["next_action"] = json!(next);
        item.json["steps"] =
            steps.iter().map(|(n, done, text)| json!({ "n": n, "text": text, "done": done })).collect();
        (item, task.steps.len() - steps.len())
    }
}

pub fn show(out: &mut Report, preflight: &Preflight<'_>, budget: usize, now: Timestamp) {
    let Preflight { me, harness, mine, inbox, backlog, recent, totals, problems, .. } = preflight;
    let (mut head, mut tail) = (Screen::default(), Screen::default());
    let agent = json!({ "name": me.as_ref().map(|me| &me.name), "harness": harness });
    let name = me.as_ref().map_or_else(|| Tone::Plain.of("not named yet"), |me| Tone::Name.of(&me.name));
    head.line([
        Tone::Plain.of("You are"),
        name,
        Tone::Faint.maybe(harness.as_ref().map(|it| format!("({it})"))),
        Tone::Faint.of(format!("- {} tasks done", totals.tasks())),
    ]);
    let (git, sync) = git_state(&mut tail, preflight, budget == 0, now);
    let ask = Ask(if budget == 0 || budget >= 2000 { &preflight.ask } else { &[] });
    ask.show(&mut tail);

    let fixed = match out.wants_json() {
        true => [&agent, &git, &sync, &ask.json()].iter().map(|it| it.to_string().chars().count()).sum(),
        false => head.render(false).chars().count() + tail.render(false).chars().count(),
    };
    let (left, whole, as_json) = (budget.saturating_sub(fixed + FRAME), budget == 0, out.wants_json());
    let mut budget = Budget { left, whole, as_json, omitted: BTreeMap::new() };
    budget.omit("ask", preflight.ask.len() - ask.0.len());

    // The first quarter of the usual budget holds the name, the caller's tasks and the inbox.
    let own_share = (left / 4).max(1650).min(left);
    let waiting = inbox.unanswered() + inbox.owed.len();
    let task_share = own_share - (waiting * 170).min(own_share / 3);
    let each = if whole { usize::MAX } else { task_share / mine.len().max(1) };
    let detail = |(task, guidance): &(Task, Option<Guidance>)| {
        budget.own(task, guidance.as_ref(), backlog.is_blocked(&Brief::from(task)), each)
    };
    let (items, cut): (Vec<_>, Vec<_>) = mine.iter().map(detail).unzip();
    let own = budget.take("mine", mine.len(), task_share, items.into_iter());
    budget.omit("steps", cut[..own.len()].iter().sum());
    // Those of the caller's tasks that did not fit come first among the rest.
    budget.omitted.remove("mine");

    let most = if whole { usize::MAX } else { 80 };
    let handoffs = inbox.handoffs.iter().chain(&inbox.owed).map(|it| {
        let (title, mut cells) = (clip(&it.title, most), handoff::cells(it, now));
        cells[4] = Tone::Plain.of(&title);
        Item::row(json!({ "id": it.id, "from": it.from.name, "state": it.state, "urgency": it.urgency, "task": it.task, "title": title }), cells)
    });
    let messages = inbox.messages.iter().map(|it| {
        let (text, mut cells) = (clip(&it.text, most.saturating_mul(2)), channel::message_cells(it, now));
        cells[4] = Tone::Plain.of(format!("> {text}"));
        Item::row(json!({ "id": it.id, "from": it.from.name, "text": text }), cells)
    });
    let conflicts = inbox.conflicts.iter().map(|it| {
        let reason = clip(&it.reason, most.saturating_mul(2));
        Item::row(
            json!({ "id": it.event.id, "reason": reason }),
            vec![Tone::Id.of(it.event.id), Tone::Bad.of("conflict"), Tone::Plain.of(&reason)],
        )
    });
    let inbox_share = (own_share - (left - budget.left)).max(400);
    let before = budget.left;
    let handoffs = budget.take("inbox", inbox.handoffs.len() + inbox.owed.len(), inbox_share, handoffs);
    let conflicts = budget.take(
        "inbox",
        inbox.conflicts.len(),
        inbox_share.saturating_sub(before - budget.left),
        conflicts,
    );
    let messages = budget.take(
        "inbox",
        inbox.messages.len(),
        inbox_share.saturating_sub(before - budget.left),
        messages,
    );

    let problem = |it: &String| {
        Item::row(
            json!(clip(it, most.saturating_mul(3))),
            vec![Tone::Bad.of(clip(it, most.saturating_mul(3)))],
        )
    };
    let problems = budget.take("problems", problems.len(), left / 8, problems.iter().map(problem));
    let finished: Vec<_> = recent.iter().map(|task| budget.listed(task, false)).collect();
    let recent = budget.take("recent", recent.len(), left / 8, finished.into_iter());
    let mut others: Vec<_> = backlog
        .open()
        .filter(|task| mine[..own.len()].iter().all(|(shown, _)| shown.id != task.id))
        .collect();
    others.sort_by_key(|task| (task.owner.is_none(), task.owner != *me));
    let lister = Budget { omitted: BTreeMap::new(), ..budget };
    let others = budget.take(
        "open",
        others.len(),
        left,
        others.iter().map(|task| lister.listed(task, backlog.is_blocked(task))),
    );

    let values = |items: &[Item]| items.iter().map(|item| item.json.clone()).collect::<Vec<_>>();
    out.version(preflight.view.version);
    out.set("agent", agent);
    out.set("inbox", json!({ "handoffs": values(&handoffs), "messages": values(&messages), "conflicts": values(&conflicts) }));
    out.set("open", [values(&own), values(&others)].concat());
    out.set("recent", values(&recent));
    out.set("problems", values(&problems));
    out.set("git", git);
    out.set("sync", sync);
    out.set("ask", ask.json());
    out.set("omitted", &budget.omitted);

    let screen = &mut out.screen;
    screen.append(head);
    for (n, item) in own.into_iter().enumerate() {
        if n == 0 {
            screen.heading("Your tasks");
        }
        screen.table("  ", [item.cells]);
        screen.append(item.details);
    }
    let sections = [
        ("Handoffs for you", handoffs),
        ("Conflicts", conflicts),
        ("Messages from peers", messages),
        ("Other open tasks", others),
        ("Recently finished", recent),
        ("Problems", problems),
    ];
    for (heading, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        screen.heading(heading);
        screen.table("  ", items.into_iter().map(|item| item.cells));
    }
    screen.gap();
    screen.append(tail);
    if !budget.omitted.is_empty() {
        screen.gap();
        screen.say(format!(
            "Omitted: {}. See --budget 0.",
            listed(budget.omitted.iter().map(|(what, number)| format!("{number} {what}")))
        ));
    }
}

fn git_state(screen: &mut Screen, preflight: &Preflight<'_>, whole: bool, now: Timestamp) -> (Value, Value) {
    let git = &preflight.git;
    let (files, length) = if whole { (usize::MAX, usize::MAX) } else { (3, 50) };
    let changed: Vec<_> = git.changes.iter().take(files).map(|change| clip(&change.path, length)).collect();
    let branch = git.branch.as_deref().map(|branch| clip(branch, length.max(100)));
    let at = git.head.map(|head| format!("{} at {}", branch.as_deref().unwrap_or("detached"), head.short()));
    let divergence = git
        .divergence
        .filter(|counts| *counts != (0, 0))
        .map(|(ahead, behind)| format!("{ahead} ahead and {behind} behind"));
    let changes = if changed.is_empty() {
        "clean".to_owned()
    } else {
        format!("{} ({})", count(git.changes.len(), "changed file"), listed(&changed))
    };
    screen.say(format!(
        "Git: {}",
        listed([at.unwrap_or_else(|| "no commit".to_owned())].into_iter().chain(divergence).chain([changes]))
    ));
    if let Some(sync) = &preflight.sync {
        let last =
            sync.last_synced.map_or("never synced".to_owned(), |at| format!("last synced {}", ago(at, now)));
        screen.say(format!("Sync: {} ahead of {}, {last}", count(sync.ahead, "write"), sync.remote));
    }
    let (ahead, behind) = git.divergence.unzip();
    let git = json!({ "branch": branch, "commit": git.head, "ahead": ahead, "behind": behind, "changes": git.changes.len(), "changed": changed });
    (git, json!(preflight.sync))
}
