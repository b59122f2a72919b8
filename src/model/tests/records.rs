//! Import, restore and purge.

use super::samples::{
    actor, aliased, claim, claim_for, done, needing, note, open_sprint, parse, review_workflow,
    tell, with_paths,
};
use super::world::World;
use crate::model::{
    Action, AliasKey, Edit, HandoffId, Message, MessageId, MessageKind, Order, OrderKey, Record,
    SprintKey, Task, TaskId, TotalsKey,
};

fn imports(world: &World) -> Vec<Action> {
    let records = world.view().all_records().unwrap().into_iter();
    records.map(|content| Action::Import { content }).collect()
}

fn import(task: Task) -> Action {
    Action::Import {
        content: Record::Task(Box::new(task)),
    }
}

#[test]
fn records_that_refer_to_one_another_come_in_together() {
    let mut old = World::new();
    let parent = old.add(Edit::default());
    let child = old.add(Edit {
        parent: Some(parent),
        ..Edit::default()
    });
    old.does("ann", Action::edit(parent, needing(child)));
    old.does("ann", claim_for(child, 1));
    old.sends_brief("ann", "bo", child);

    let mut new = World::new();
    assert_eq!(new.write_all("lead", imports(&old)), Ok(vec![]));
    for task in [parent, child] {
        assert_eq!(
            Task {
                rev: old.task(task).rev,
                ..new.task(task)
            },
            old.task(task)
        );
    }
    assert_eq!(
        (new.inbox("bo"), new.violations()),
        (old.inbox("bo"), vec![])
    );
}

#[test]
fn imported_tasks_are_numbered_after_the_others_in_their_order() {
    let mut world = World::new();
    world.add(Edit::default());
    let tasks = [(); 3].map(|()| Task::new(world.id(), parse("Imported"), world.now));
    world
        .write_all("ann", tasks.iter().cloned().map(import).collect())
        .unwrap();
    assert_eq!(tasks.map(|task| world.task(task.id).number), [2, 3, 4]);
}

#[test]
fn an_import_leaves_a_record_that_is_there() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let before = import(world.task(task));
    world.does("ann", note(task));
    world.does("ann", before);
    assert_eq!(world.task(task).notes.len(), 1);
}

#[test]
fn an_imported_agent_whose_name_is_taken_gets_another() {
    let mut world = World::new();
    world.add(Edit::default());
    let mut namesake = world.get(actor("lead").id).unwrap();
    namesake.id = world.id();
    let content = Record::Agent(Box::new(namesake.clone()));
    assert_eq!(
        world
            .write_all("lead", vec![Action::Import { content }])
            .unwrap()
            .len(),
        1
    );
    assert_ne!(world.get(namesake.id).unwrap().name, namesake.name);
}

#[test]
fn of_two_imported_tasks_only_one_gets_an_alias() {
    let mut world = World::new();
    let tasks = [(); 2].map(|()| Task {
        alias: Some(parse("same")),
        ..Task::new(world.id(), parse("T"), world.now)
    });
    assert_eq!(
        world
            .write_all("ann", tasks.map(import).into())
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        world
            .all::<TaskId>()
            .iter()
            .filter(|task| task.alias.is_some())
            .count(),
        1
    );
}

#[test]
fn of_two_imported_owners_of_a_path_the_later_comes_without_its_task() {
    let mut old = World::new();
    let earlier = old.add_for("ann", with_paths(&["src"]));
    old.wait(1);
    let [second, third] = ["bo", "cy"].map(|who| old.add_for(who, Edit::default()));
    old.tamper_with(second, |task| {
        task.paths = with_paths(&["src", "docs"]).paths
    });
    old.wait(1);
    old.does("cy", Action::edit(third, with_paths(&["x"])));
    old.tamper_with(third, |task| task.paths = with_paths(&["docs"]).paths);

    let mut new = World::new();
    assert_eq!(new.write_all("lead", imports(&old)).unwrap().len(), 1);
    assert_eq!(
        [earlier, second, third].map(|task| new.owner(task)),
        ["ann", "", "cy"]
    );
}

#[test]
fn a_restore_needs_ownership_only_of_an_open_task() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let restore = world.restoration(task);
    world.does("ann", claim(task));
    world.refuses("bo", restore.clone(), "owned by ann");
    world.does("ann", done(task));
    world.does("bo", restore);
    world.was_told("ann", "is no longer yours");
}

#[test]
fn a_restored_task_gives_way_to_whoever_holds_its_path_now() {
    let mut world = World::new();
    let task = world.add_for("ann", with_paths(&["src"]));
    let restore = world.restoration(task);
    world.does("ann", done(task));
    world.add_for("bo", with_paths(&["src"]));
    let omitted = world.write_all("ann", vec![restore]).unwrap();
    assert!(
        omitted[0]
            .to_string()
            .contains("without its owner: src is reserved by bo")
    );
    assert_eq!(world.owner(task), "");
}

#[test]
fn a_restored_task_comes_without_what_would_close_a_cycle() {
    let parented = |parent| Edit {
        parent: Some(parent),
        ..Edit::default()
    };
    let mut world = World::new();
    let [first, other] = [(); 2].map(|()| world.add(Edit::default()));
    let second = world.add(Edit {
        needs: vec![first, other],
        ..parented(first)
    });
    let restore = world.restoration(second);
    world.does(
        "ann",
        Action::edit(
            second,
            Edit {
                drop_needs: vec![first],
                ..parented(other)
            },
        ),
    );
    world.does(
        "ann",
        Action::edit(
            first,
            Edit {
                needs: vec![second],
                ..parented(second)
            },
        ),
    );
    assert_eq!(world.write_all("ann", vec![restore]).unwrap().len(), 2);
    assert_eq!(
        (world.task(second).needs, world.task(second).parent),
        (vec![other], None)
    );
}

#[test]
fn a_restored_task_comes_without_its_references_to_what_was_purged() {
    let mut world = World::new();
    let need = world.add(Edit::default());
    let task = world.add(Edit {
        parent: Some(need),
        ..needing(need)
    });
    let restore = world.restoration(task);
    world.does("ann", world.purge());
    let omitted = world.write_all("ann", vec![restore]).unwrap();
    assert!(
        omitted[0]
            .to_string()
            .contains(&format!("{need} is not in the ledger"))
    );
    assert_eq!(
        (world.task(task).needs, world.task(task).parent),
        (vec![], None)
    );
}

#[test]
fn a_restored_task_keeps_the_handoffs_that_came_since() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let restore = world.restoration(task);
    let brief = world.sends_brief("ann", "bo", task);
    world.does("ann", restore);
    assert_eq!(world.task(task).handoffs[0].id, brief.id);
}

#[test]
fn a_restore_can_swap_two_aliases() {
    let mut world = World::new();
    let tasks = [world.add(aliased("a")), world.add(aliased("b"))];
    let restores = tasks.map(|task| world.restoration(task)).into();
    for (task, alias) in [(tasks[0], "spare"), (tasks[1], "a"), (tasks[0], "b")] {
        world.does("ann", Action::edit(task, aliased(alias)));
    }
    assert_eq!(world.write_all("ann", restores), Ok(vec![]));
    assert_eq!(world.get(AliasKey::of(&parse("a"))), Some(tasks[0]));
}

#[test]
fn a_purge_clears_the_work_and_all_that_lists_it() {
    let mut world = World::new();
    let task = world.add(aliased("one"));
    world.does("ann", claim_for(task, 1));
    world.does("ann", open_sprint("s1"));
    world.does(
        "ann",
        Action::Order {
            order: Order {
                first: vec![task],
                ..Order::default()
            },
        },
    );
    world.sends_brief("ann", "bo", task);
    world.does("ann", world.purge());
    assert_eq!(
        (
            world.keys::<TaskId>(),
            world.keys::<AliasKey>(),
            world.keys::<SprintKey>()
        ),
        (vec![], vec![], vec![])
    );
    assert_eq!(
        (world.inbox("bo"), world.get(OrderKey).unwrap().first),
        (vec![], vec![])
    );
    assert!(world.get(TotalsKey).unwrap().states.is_empty());
}

#[test]
fn a_purge_tells_each_owner_once() {
    let mut world = World::new();
    for _ in 0..22 {
        world.add_for("ann", Edit::default());
    }
    for _ in 0..20 {
        world.add_for("bo", Edit::default());
    }
    world.does("lead", world.purge());
    assert!(world.notices("ann").concat().ends_with("\nand 2 more"));
    assert_eq!(
        (
            world.notices("bo").len(),
            world.notices("bo")[0].matches("was purged").count()
        ),
        (1, 20)
    );
    assert_eq!(world.notices("bo")[0].lines().count(), 20);
}

#[test]
fn a_replayed_purge_spares_a_task_that_changed_with_all_that_it_needs() {
    let mut ours = World::new();
    let [deepest, cleared] = [(); 2].map(|()| ours.add(Edit::default()));
    let need = ours.add(needing(deepest));
    let task = ours.add_for("ann", needing(need));
    let request = ours.sends_request("ann", "bo", task);
    let mut theirs = ours.fork();
    theirs.does("cy", theirs.purge());
    ours.does("bo", note(task));
    ours.merge(&theirs);
    assert_eq!(
        [task, need, deepest, cleared].map(|task| ours.get(task).is_some()),
        [true, true, true, false]
    );
    assert_eq!(
        (ours.keys::<HandoffId>(), ours.violations()),
        (vec![request.id], vec![])
    );
}

#[test]
fn a_spared_sprint_lists_only_the_tasks_that_were_spared() {
    let mut ours = World::new();
    ours.does("ann", open_sprint("s1"));
    let tasks = [(); 2].map(|()| ours.add(Edit::default()));
    for task in tasks {
        let mut start = ours.start(task, review_workflow(), "ann", "bo");
        if let Action::StartFlow { flow, .. } = &mut start {
            flow.sprint = Some(parse("s1"));
        }
        ours.does("ann", start);
    }
    let mut theirs = ours.fork();
    theirs.does("ann", theirs.purge());
    ours.does("bo", note(tasks[0]));
    ours.merge(&theirs);
    assert_eq!(
        (
            ours.keys::<TaskId>(),
            ours.all::<SprintKey>().remove(0).tasks
        ),
        (vec![tasks[0]], vec![tasks[0]])
    );
}

#[test]
fn what_is_added_after_a_purge_comes_without_its_references_to_the_purged() {
    let mut ours = World::new();
    let need = ours.add(Edit::default());
    let asked = ours.message(MessageKind::Question, "ann", None);
    ours.does("ann", tell(&asked));
    let mut theirs = ours.fork();
    let task = theirs.add(needing(need));
    let reply = Message {
        reply_to: Some(asked.id),
        ..theirs.message(MessageKind::Message, "bo", None)
    };
    theirs.does("bo", tell(&reply));
    ours.does("ann", ours.purge());
    ours.merge(&theirs);
    assert_eq!(
        (ours.task(task).needs, ours.all::<MessageId>()[0].reply_to),
        (vec![], None)
    );
    assert_eq!(
        ours.conflicts()
            .iter()
            .filter(|conflict| conflict.label_only)
            .count(),
        2
    );
}

#[test]
fn a_restore_tells_only_an_agent_who_regains_a_task_by_anothers_hand() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let restoration = world.restoration(task);
    world.does("ann", note(task));
    world.forces("bo", restoration.clone());
    world.does("ann", Action::Release { task });
    world.does("ann", restoration.clone());
    assert_eq!(world.notices("ann"), [""; 0]);

    world.does("ann", Action::Release { task });
    world.does("bo", restoration);
    world.was_told("ann", "is yours again: bo restored it");
}
