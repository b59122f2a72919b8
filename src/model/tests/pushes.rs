//! What a server refuses and what it lets through.

use super::samples::{
    accept, actor, aliased, approve, defer, done, needing, note, open_sprint, parse, reject,
    with_paths,
};
use super::world::World;
use crate::model::invariants::{self, Accounts, Dangling, Index, Violation};
use crate::model::{
    Action, AliasKey, Case, Claim, DefinitionKey, Digest, Draft, Edit, GateKey, InboxKey, NameKey,
    NoteKey, RecordId, SessionKey, SprintKey, State, Task, TaskId, TaskState, TotalsKey, rules,
};

/// What the server says to a change that was made with no event.
fn by_hand(server: &mut World, change: impl FnOnce(&mut Draft<'_>)) -> Vec<Violation> {
    let mut clone = server.fork();
    clone.tamper(change);
    clone.push_to(server)
}

/// The same where the push also holds `action`, as one from release 0.1 would.
fn beside(
    server: &mut World,
    who: &str,
    action: Action,
    change: impl FnOnce(&mut Draft<'_>),
) -> Vec<Violation> {
    let mut clone = server.fork();
    let event = clone.event(who, action, |_| ());
    clone.log.push(vec![event]);
    clone.tamper(change);
    clone.push_to(server)
}

fn approved_copy(server: &mut World, task: TaskId) -> Task {
    let mut clone = server.fork();
    clone.does("user", approve(task, None));
    Task {
        owner: server.task(task).owner,
        ..clone.task(task)
    }
}

#[test]
fn a_gate_that_was_left_by_force_passes() {
    let mut server = World::new();
    let task = server.add_at_gate(false);
    let mut clone = server.fork();
    clone.forces("ann", defer(task));
    clone.does("ann", Action::Reopen { task });
    clone.does("ann", done(task));
    assert_eq!(clone.push_to(&server), []);
}

#[test]
fn a_rejection_that_never_saw_the_task_passes() {
    let mut server = World::new();
    let brief = server.brief("ann", "bo", None);
    let brief = server.sends(brief);
    let mut offline = server.fork();
    offline.does("bo", reject(&brief));
    server.does("bo", accept(&brief));
    let mut merged = server.fork();
    merged.merge(&offline);
    assert_eq!(
        (merged.owner(brief.id.cast()), merged.push_to(&server)),
        ("ann".into(), vec![])
    );
}

#[test]
fn a_record_vanishes_only_in_a_purge() {
    let mut server = World::new();
    server.does("ann", open_sprint("s1"));
    let gone = |draft: &mut Draft<'_>| draft.set(SprintKey::of(&parse("s1")), None);
    assert_eq!(
        by_hand(&mut server, gone),
        [Violation::Vanished(RecordId::Sprint(parse("s1")))]
    );
    let purge = server.purge();
    assert_eq!(beside(&mut server, "ann", purge, gone), []);
}

#[test]
fn a_removal_hides_no_other_reference_that_leads_nowhere() {
    let mut server = World::new();
    let [task, removed] = [(); 2].map(|()| server.add(Edit::default()));
    let unknown = server.id();
    let mut violations = by_hand(&mut server, |draft| {
        draft.set(removed, None);
        draft
            .update(task, |task| task.needs = vec![unknown, removed])
            .unwrap();
    });
    violations.retain(|violation| matches!(violation, Violation::Dangling(_)));
    let dangling = |to: TaskId| {
        Violation::Dangling(Dangling {
            from: task.into(),
            to: to.into(),
        })
    };
    assert_eq!(violations, [unknown, removed].map(dangling));
}

#[test]
fn a_session_is_never_forgotten() {
    let mut server = World::new();
    let session = Digest::of("session");
    server.does(
        "ann",
        Action::Join {
            session: Some(session),
            place: None,
        },
    );
    let violations = by_hand(&mut server, |draft| draft.set(SessionKey(session), None));
    assert_eq!(violations, [Violation::Forgotten(Index::Sessions)]);
}

#[test]
fn an_owner_changes_only_with_an_event_that_can_move_the_task() {
    let mut server = World::new();
    let task = server.add(Edit::default());
    let claim = Claim::new(actor("bo"), server.id(), server.now, None);
    let take = |draft: &mut Draft<'_>| draft.update(task, |task| task.owner = Some(claim)).unwrap();
    assert_eq!(
        beside(&mut server, "bo", note(task), take),
        [Violation::OwnerUnaccounted(task)]
    );
}

#[test]
fn what_is_derived_must_agree_whatever_the_events() {
    let mut server = World::new();
    let task = server.add_for("ann", aliased("one"));
    let mut brief = server.brief("ann", "bo", Some(task));
    brief.git.commit = Some(parse(&"a".repeat(40)));
    server.sends(brief);
    let (alias, name, inbox, noted) = (
        server.keys::<AliasKey>()[0],
        server.keys::<NameKey>()[0],
        server.keys::<InboxKey>()[0],
        server.keys::<NoteKey>()[0],
    );
    let violations = beside(&mut server, "ann", note(task), |draft| {
        draft
            .update(TotalsKey, |totals| totals.steps.total += 1)
            .unwrap();
        draft.set(alias, None);
        draft.set(name, None);
        draft.set(inbox, None);
        draft.set(noted, None);
    });
    let all = [
        Index::Totals,
        Index::Aliases,
        Index::Names,
        Index::Inboxes,
        Index::Notes,
    ];
    assert_eq!(violations, all.map(Violation::Disagrees));
}

#[test]
fn old_damage_stops_no_push_and_neither_does_its_repair() {
    let mut server = World::new();
    server.add(Edit::default());
    server.tamper(|draft| {
        draft
            .update(TotalsKey, |totals| totals.steps.total = 7)
            .unwrap()
    });
    let mut clone = server.fork();
    clone.add(Edit::default());
    assert_eq!(clone.push_to(&server), []);
    let repairs = rules::repairs(&clone.ledger).unwrap();
    State::save(&mut clone.ledger, repairs).unwrap();
    assert_eq!(clone.push_to(&server), []);
    assert_eq!(
        by_hand(&mut server, |draft| draft
            .update(TotalsKey, |totals| totals.steps.total = 8)
            .unwrap()),
        []
    );
}

#[test]
fn what_the_first_release_can_break_is_refused_only_when_no_event_comes_with_it() {
    let mut server = World::new();
    let held = server.add_for("ann", with_paths(&["src"]));
    let task = server.add_for("bo", needing(held));
    let gated = server.add_at_gate(false);
    server.sends_request("ann", "bo", held);
    let (gone, mut testing) = (server.id(), server.get(TotalsKey).unwrap());
    testing.states = [(TaskState::InProgress, 1), (TaskState::Testing, 2)].into();
    let damage = |draft: &mut Draft<'_>| {
        draft
            .update(task, |task| task.paths = with_paths(&["src"]).paths)
            .unwrap();
        draft
            .update(task, |task| task.state = TaskState::Testing)
            .unwrap();
        draft.put(TotalsKey, testing.clone());
        draft
            .update(held, |held| held.needs = vec![task, gone])
            .unwrap();
        draft.update(held, |held| held.handoffs.clear()).unwrap();
        draft
            .update(GateKey(gated), |gate| gate.bases.clear())
            .unwrap();
        draft.update(gated, |gated| gated.flow = None).unwrap();
    };
    let refused = by_hand(&mut server, damage)
        .iter()
        .map(|violation| format!("{violation}\n"))
        .collect::<String>();
    for words in [
        "holds src",
        "refers to",
        "cycle",
        "its handoffs",
        "behind the back",
        "no longer need",
    ] {
        assert!(refused.contains(words), "{words:?} is not in {refused}");
    }
    assert_eq!(beside(&mut server, "cy", note(task), damage), []);
}

#[test]
fn a_gate_keeps_its_branches() {
    let mut server = World::new();
    let task = server.add_at_gate(false);
    server.does("ann", server.purge());
    let violations = by_hand(&mut server, |draft| {
        draft
            .update(GateKey(task), |gate| gate.branches.clear())
            .unwrap()
    });
    assert_eq!(violations, [Violation::GateLifted(task)]);
}

#[test]
fn an_approval_needs_a_ruling_of_the_user_who_is_named_in_it() {
    let mut server = World::new();
    let task = server.add_at_gate(false);
    let approved = approved_copy(&mut server, task);
    let forge = |draft: &mut Draft<'_>| {
        draft
            .update(task, |task| task.flow = approved.flow.clone())
            .unwrap();
        draft
            .update(task, |task| {
                task.flow
                    .as_mut()
                    .unwrap()
                    .approval
                    .as_mut()
                    .unwrap()
                    .commit = None
            })
            .unwrap();
    };
    assert_eq!(
        beside(&mut server, "ann", note(task), forge),
        [Violation::GatePassed(task)]
    );
    assert_eq!(
        beside(&mut server, "ann", approve(task, None), forge),
        [Violation::GatePassed(task)]
    );
    assert_eq!(
        beside(&mut server, "user", approve(task, Some("Yes")), forge),
        [Violation::GatePassed(task)]
    );
    assert_eq!(beside(&mut server, "user", approve(task, None), forge), []);
}

#[test]
fn a_flow_leaves_a_gate_only_with_a_ruling() {
    let mut server = World::new();
    let task = server.add_at_gate(false);
    let passed = approved_copy(&mut server, task).flow.unwrap();
    for keeps_the_step in [false, true] {
        let violations = beside(&mut server, "ann", note(task), |draft| {
            let skip = |task: &mut Task| {
                let flow = task.flow.as_mut().unwrap();
                if keeps_the_step {
                    flow.moves = passed.moves.clone()
                } else {
                    flow.step = passed.step.clone()
                }
            };
            draft.update(task, skip).unwrap();
        });
        assert_eq!(violations, [Violation::GatePassed(task)]);
    }
}

#[test]
fn no_flow_appears_already_past_its_gate() {
    let mut server = World::new();
    let model = server.add_at_gate(false);
    let mut flow = approved_copy(&mut server, model).flow.unwrap();
    flow.approval = None;
    let task = server.add(Edit::default());
    let violations = by_hand(&mut server, |draft| {
        draft.update(task, |task| task.flow = Some(flow)).unwrap()
    });
    assert_eq!(violations, [Violation::GatePassed(task)]);
}

#[test]
fn a_definition_never_changes() {
    let mut server = World::new();
    server.add_at_gate(false);
    let key = server.keys::<DefinitionKey>()[0];
    let violations = by_hand(&mut server, |draft| {
        draft.update(key, |workflow| workflow.relay = true).unwrap()
    });
    assert_eq!(
        violations,
        [Violation::Redefined(RecordId::Definition(key.0))]
    );
}

#[test]
fn an_event_of_a_later_release_vouches_only_for_the_records_that_it_names() {
    let mut server = World::new();
    let [named, other] = [(); 2].map(|()| server.add_for("ann", Edit::default()));
    let mut draft = server.view();
    for task in [named, other] {
        draft.update(task, |task| task.owner = None).unwrap();
    }
    let mut accounts = Accounts::default();
    accounts.add_unknown(&format!("op: abandon\ntask: {named}\n"));
    let violations =
        invariants::check_push(&draft, &accounts, server.now, Case::Sensitive).unwrap();
    assert_eq!(violations, [Violation::OwnerUnaccounted(other)]);
}

#[test]
fn an_event_of_a_later_release_may_pass_only_the_gate_that_it_names() {
    let mut server = World::new();
    let [named, other] = [(); 2].map(|()| server.add_at_gate(false));
    let mut draft = server.view();
    for task in [named, other] {
        let skip = |task: &mut Task| task.flow.as_mut().unwrap().step = parse("land");
        draft.update(task, skip).unwrap();
    }
    let mut accounts = Accounts::default();
    accounts.add_unknown(&format!("op: waive\ntask: {named}\n"));
    let violations =
        invariants::check_push(&draft, &accounts, server.now, Case::Sensitive).unwrap();
    assert_eq!(violations, [Violation::GatePassed(other)]);
}
