//! A path has one holder, whatever action would give it a second.

use super::samples::{
    accept, actor, approve, claim, claim_for, defer, gated_workflow, note, parse, reject,
    with_paths,
};
use super::world::World;
use crate::model::{
    Action, Case, Edit, Order, PathKind, Record, Records, ReservedPath, Span, Task, TaskId,
};

fn overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|path| ReservedPath::new(parse(path), None));
    assert_eq!(
        one.overlaps(&other, Case::Sensitive),
        other.overlaps(&one, Case::Sensitive)
    );
    one.overlaps(&other, Case::Sensitive)
}

fn holder_of(world: &World, file: &str) -> Option<String> {
    let holdings = world.view().holdings(world.now, Case::Sensitive).unwrap();
    holdings
        .holder_of(file)
        .map(|holding| holding.holder.name.to_string())
}

/// Ann's lease on `src` has run out, and bo has taken a task with that path. Returns ann's.
fn lapsed(world: &mut World) -> TaskId {
    let task = world.add(with_paths(&["src"]));
    world.does("ann", claim_for(task, 1));
    world.wait(120);
    world.add_for("bo", with_paths(&["src"]));
    task
}

#[test]
fn plain_paths_overlap_by_whole_parts() {
    assert!(overlap("src", "./src/a.rs") && overlap(".", "a"));
    assert!(!overlap("src/", "src2/a.rs") && !overlap("app/[id]/page.tsx", "app/i/page.tsx"));
}

#[test]
fn a_glob_overlaps_the_files_that_it_matches() {
    for (glob, file) in [
        ("src/*.rs", "src/a.rs"),
        ("**/*.yml", "ci.yml"),
        ("src/**/*.rs", "src/a.rs"),
    ] {
        assert!(overlap(glob, file), "{glob} and {file}");
    }
    assert!(overlap("app/[id]/*.tsx", "app/[id]/page.tsx") && overlap("src/*.[ch]", "src/a.c"));
    assert!(!overlap("src/*.rs", "src/a.md"));
}

#[test]
fn a_glob_overlaps_the_folders_that_it_reaches_into() {
    for folder in [".github", ".github/workflows", "conf.d", "api/v1.2", "src"] {
        assert!(overlap("**/*.yml", folder), "{folder}");
    }
    assert!(!overlap("src/*.rs", "docs"));
}

#[test]
fn two_globs_overlap_unless_their_ends_differ() {
    assert!(
        overlap("src/**", "src/*.md")
            && overlap("*/tests", "src/*.rs")
            && overlap("*.[ch]", "src/*.c")
    );
    assert!(!overlap("src/*.rs", "src/*.md") && !overlap("src/*.rs", "docs/*.rs"));
}

#[test]
fn what_a_path_is_known_to_be_counts_for_more_than_its_name() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["**/*.yml"]));
    let mut known = |path: &str, kind| {
        world.add(Edit {
            path_kinds: [(parse(path), kind)].into(),
            ..with_paths(&[path])
        })
    };
    let [folder, file] = [
        known("app.core", PathKind::Folder),
        known(".gitignore", PathKind::File),
    ];
    world.refuses("bo", claim(folder), "reserved by ann");
    world.does("bo", claim(file));
}

#[test]
fn letter_case_counts_only_where_the_file_system_says_so() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["Src"]));
    let task = world.add(with_paths(&["src/a.rs"]));
    assert!(
        world
            .try_with("bo", claim(task), |event| event.ignore_case = true)
            .is_err()
    );
    world.does("bo", claim(task));
}

#[test]
fn no_way_of_taking_a_task_shares_a_path() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["src"]));
    let task = world.add(with_paths(&["src/a.rs"]));
    let start = world.start(task, gated_workflow(false), "bo", "bo");
    for action in [
        claim(task),
        Action::Assign {
            task,
            to: actor("bo"),
        },
        start,
    ] {
        world.refuses("bo", action, "src is reserved by ann");
    }
    world.does("ann", claim(task));
}

#[test]
fn an_edit_adds_no_path_that_another_holds() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["src/a.rs"]));
    let task = world.add_for("bo", Edit::default());
    world.refuses(
        "bo",
        Action::edit(task, with_paths(&["src"])),
        "reserved by ann",
    );
}

#[test]
fn reopening_takes_no_path_back() {
    let mut world = World::new();
    let task = world.add_for("ann", with_paths(&["src"]));
    world.does("ann", defer(task));
    world.add_for("bo", with_paths(&["src"]));
    world.refuses("ann", Action::Reopen { task }, "reserved by bo");
}

#[test]
fn accepting_shares_no_path_with_the_senders_other_task() {
    let mut world = World::new();
    let [task, _] = [(); 2].map(|()| world.add_for("ann", with_paths(&["src"])));
    let brief = world.sends_brief("ann", "bo", task);
    world.refuses("bo", accept(&brief), "reserved by ann");
}

#[test]
fn a_task_whose_paths_are_free_goes_back_to_its_sender() {
    let mut world = World::new();
    let task = world.add_for("ann", with_paths(&["src"]));
    let brief = world.sends_brief("ann", "bo", task);
    world.does("bo", accept(&brief));
    world.does("bo", reject(&brief));
    assert_eq!(holder_of(&world, "src/a.rs").unwrap(), "ann");
}

#[test]
fn a_task_that_cannot_go_back_to_its_sender_is_released() {
    let mut world = World::new();
    let task = world.add_for("ann", with_paths(&["src"]));
    let brief = world.sends_brief("ann", "bo", task);
    world.does("bo", accept(&brief));
    world.add_for("bo", with_paths(&["src"]));
    world.does("bo", reject(&brief));
    assert_eq!(world.owner(task), "");
    world.was_told("ann", "has no owner now");
}

#[test]
fn an_approval_is_never_refused_over_a_path() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("ann", Action::edit(task, with_paths(&["src"])));
    world.add_for("ann", with_paths(&["src"]));
    world.does("user", approve(task, None));
    assert_eq!(world.owner(task), "ann");
    world.was_told("bo", "was approved");
}

#[test]
fn a_write_revives_no_lease_whose_path_was_taken() {
    let mut world = World::new();
    let task = lapsed(&mut world);
    let free = world.add(Edit::default());
    world.forces("ann", claim_for(free, 1));
    world.wait(10);
    world.does("ann", note(task));
    assert!(world.task(task).lease().unwrap().has_expired(world.now));
    assert_eq!(
        world.task(free).lease().unwrap().expires,
        world.now.after(Span::hours(1))
    );
    assert_eq!(holder_of(&world, "src/a.rs").unwrap(), "bo");
}

#[test]
fn asking_for_a_lapsed_lease_back_is_refused_while_its_path_is_taken() {
    let mut world = World::new();
    let task = lapsed(&mut world);
    world.refuses("ann", claim(task), "reserved by bo");
    world.refuses(
        "ann",
        Action::Renew {
            task,
            lease: Span::hours(1),
        },
        "reserved by bo",
    );
}

#[test]
fn a_write_revives_a_lease_whose_path_is_free() {
    let mut world = World::new();
    let task = world.add(with_paths(&["src"]));
    world.does("ann", claim_for(task, 1));
    world.wait(120);
    assert_eq!(holder_of(&world, "src/a.rs"), None);
    world.does("ann", note(task));
    assert_eq!(holder_of(&world, "src/a.rs").unwrap(), "ann");
    assert_eq!(world.task(task).owner.unwrap().paths_since, Some(world.now));
}

#[test]
fn only_paths_that_come_after_the_claim_get_a_date_of_their_own() {
    let mut world = World::new();
    let task = world.add_for("ann", with_paths(&["src"]));
    assert_eq!(world.task(task).owner.unwrap().paths_since, None);
    world.wait(1);
    world.does("ann", Action::edit(task, with_paths(&["docs"])));
    assert_eq!(world.task(task).owner.unwrap().paths_since, Some(world.now));
}

#[test]
fn a_replayed_write_stretches_no_lease_into_anothers_time() {
    let mut ours = World::new();
    let task = ours.add(with_paths(&["src"]));
    ours.does("ann", claim_for(task, 1));
    let later = ours.add_for("bo", Edit::default());
    let mut offline = ours.fork();
    offline.wait(50);
    offline.does("ann", note(task));
    ours.wait(70);
    ours.does("bo", Action::edit(later, with_paths(&["src"])));
    ours.merge(&offline);
    assert_eq!(
        (holder_of(&ours, "src/a.rs").unwrap(), ours.conflicts()),
        ("bo".into(), vec![])
    );
}

#[test]
fn a_replayed_claim_that_lapsed_before_anothers_began_still_applies() {
    let mut ours = World::new();
    let task = ours.add(with_paths(&["src"]));
    let mut offline = ours.fork();
    offline.does("ann", claim_for(task, 1));
    ours.wait(120);
    ours.add_for("bo", with_paths(&["src"]));
    ours.merge(&offline);
    assert_eq!(
        (ours.owner(task), holder_of(&ours, "src").unwrap()),
        ("ann".into(), "bo".into())
    );
}

#[test]
fn force_takes_a_path_from_its_holder_and_tells_them() {
    let mut world = World::new();
    let held = world.add_for("ann", with_paths(&["src", "docs"]));
    let task = world.add(with_paths(&["src/a.rs"]));
    world.forces("bo", claim(task));
    assert_eq!(world.task(held).paths, [parse("docs")]);
    world.was_told("ann", "which bo has taken");
}

#[test]
fn forcing_ones_own_path_away_sends_no_notice() {
    let mut world = World::new();
    let [task, kept] = [(); 2].map(|()| world.add_for("ann", with_paths(&["src"])));
    world.forces(
        "ann",
        Action::Assign {
            task,
            to: actor("bo"),
        },
    );
    assert_eq!(
        (world.task(kept).paths, world.notices("ann")),
        (vec![], vec![])
    );
}

#[test]
fn of_two_old_holders_the_earlier_has_the_path_and_both_can_still_write() {
    let mut world = World::new();
    let earlier = world.add(with_paths(&["src"]));
    world.does("ann", claim_for(earlier, 1));
    world.wait(1);
    let later = world.add_for("bo", Edit::default());
    world.tamper_with(later, |task| task.paths.push(parse("src")));
    world.does("bo", note(later));
    world.does(
        "ann",
        Action::Renew {
            task: earlier,
            lease: Span::hours(2),
        },
    );
    assert_eq!(
        (
            holder_of(&world, "src/a.rs").unwrap(),
            world.violations().len()
        ),
        ("ann".into(), 1)
    );
}

#[test]
fn two_old_holders_of_one_path_share_no_other() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["src", "docs"]));
    let task = world.add_for("bo", Edit::default());
    world.tamper_with(task, |task| task.paths.push(parse("src")));
    world.refuses(
        "bo",
        Action::edit(task, with_paths(&["docs"])),
        "docs is reserved by ann",
    );
}

#[test]
fn the_next_task_is_one_whose_paths_are_free() {
    let mut world = World::new();
    world.add_for("ann", with_paths(&["src"]));
    let [taken, free] = [
        world.add(with_paths(&["src/a.rs"])),
        world.add(with_paths(&["docs"])),
    ];
    let backlog = world.ledger.backlog().unwrap();
    let next = |who| {
        backlog
            .claimable(&actor(who), &Order::default(), world.now, Case::Sensitive)
            .next()
            .unwrap()
            .id
    };
    assert_eq!((next("ann"), next("bo")), (taken, free));
}

#[test]
fn an_import_keeps_a_holdings_date_though_it_renews_the_importers_lease() {
    let mut elsewhere = World::new();
    let theirs = elsewhere.add_for("ann", with_paths(&["docs"]));
    let task = Task {
        id: TaskId::from_bits(999),
        ..elsewhere.task(theirs)
    };
    let mut world = World::new();
    let own = world.add(with_paths(&["src"]));
    world.does(
        "bo",
        Action::Claim {
            task: own,
            lease: Some(Span::hours(6)),
        },
    );
    world.wait(5);
    world.does(
        "bo",
        Action::Import {
            content: Record::Task(Box::new(task.clone())),
        },
    );
    assert_eq!(world.task(task.id).owner.unwrap().paths_since, None);
}

#[test]
fn of_a_run_of_renewals_only_the_one_whose_path_is_taken_is_set_aside() {
    let mut world = World::new();
    let tasks = ["src", "docs"].map(|path| world.add(with_paths(&[path])));
    for task in tasks {
        world.does("ann", claim_for(task, 1));
    }
    world.wait(90);
    let lease = Span::hours(1);
    let renewals = tasks.map(|task| world.event("ann", Action::Renew { task, lease }, |_| {}));
    world.add_for("bo", with_paths(&["src"]));
    world.replay(&renewals);
    let aside = world.conflicts().into_iter().map(|aside| aside.event.id);
    assert_eq!(Vec::from_iter(aside), [renewals[0].id]);
    assert!(!world.task(tasks[1]).lease().unwrap().has_expired(world.now));
}
