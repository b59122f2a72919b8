//! Advice as tools to call. A caller here has no flags, and cannot override an owner.

use crate::error::{Error, Noun};
use crate::front::advice::{Adviser, ShellAdviser, Suggestion, common_hint};
use crate::front::failure::Code;
use crate::model::text::listed;
use crate::model::{DoubtKind, Refusal, TaskId};
use crate::ops::workflow::guidance::{Exit, Prerequisite};
use crate::warning::{Overlapping, Warning};

pub struct ToolAdviser;

fn ask_user(command: &str) -> String {
    format!("ask the user to run `git handoff {command}`")
}

impl Adviser for ToolAdviser {
    fn hint(&self, error: &Error) -> String {
        if let Some(hint) = common_hint(error) {
            return hint.to_owned();
        }
        match error {
            Error::Refused(refusal) => refusal_hint(refusal),
            Error::NotFound {
                noun: Noun::Task, ..
            } => "call list with all".into(),
            Error::NotFound {
                noun: Noun::Template,
                ..
            } => "call list with the action templates".into(),
            Error::NotFound { .. } | Error::NoOpenHandoff(_) => "call inbox".into(),
            Error::NoSuchStep { task, .. } => format!("call show with the id {task}"),
            Error::SeveralAgents { .. } => {
                "ask the user which is meant, then pass that name as to".into()
            }
            Error::Anonymous(_) => {
                "call preflight, and pass the name that it gives as actor".into()
            }
            Error::NothingToUpdate => "pass a field to change, or another action".into(),
            Error::NothingReady => "call list".into(),
            Error::NoLease(_) => "pass lease to start one".into(),
            Error::NotAnOpening(_) => {
                "call answer with the action complete and the same message".into()
            }
            Error::Chore { task, .. } => {
                format!("call flow for {task}, to see what the step needs")
            }
            Error::Lost { .. } | Error::Declined(_) => {
                "your change is kept; call inbox to see it".into()
            }
            _ if Code::of(error) == Code::Unreachable => {
                format!("a later sync will carry it, or {}", ask_user("sync"))
            }
            _ => ask_user("doctor"),
        }
    }

    fn remedy(&self, warning: &Warning) -> Option<String> {
        match warning {
            Warning::SetAside(_) | Warning::ConflictsWait(_) | Warning::AppliedInPart(_) => {
                Some("call inbox".into())
            }
            Warning::Overlap(Overlapping {
                owner: Some(owner), ..
            }) => Some(format!("call tell to let {owner} know")),
            Warning::RescueWaits { task, .. } => Some(format!("claim {task} to read it")),
            Warning::Stuck(_) => Some("call list with the action graph".into()),
            Warning::Unpushed { .. } => Some("push it, or send with wip".into()),
            Warning::OlderSnapshotGoes(_) | Warning::ChangesStay(_) => {
                Some("send again with wip".into())
            }
            _ => None,
        }
    }

    fn suggest(&self, suggestion: Suggestion<'_>) -> String {
        match suggestion {
            Suggestion::Order(task) => {
                format!("claim with the action order, and {task} as task or in leave")
            }
            Suggestion::WholeDigest => "the structured result".into(),
            Suggestion::WholePreflight => "the tools list and inbox".into(),
            Suggestion::AcceptWork(_) | Suggestion::ClaimWork(_) => {
                format!("in a shell, {}", ShellAdviser.suggest(suggestion))
            }
            Suggestion::RuleAtGate => ask_user("approve"),
            Suggestion::SettleConflict => "make them again, or ask the user".into(),
            Suggestion::Reply => "tell with reply_to".into(),
            Suggestion::FlowNext(task) => format!("flow with the task {task}"),
            Suggestion::First(task, Prerequisite::Accept) => {
                format!("answer with the action accept and the id {task}")
            }
            Suggestion::First(task, Prerequisite::Sign) => {
                ask_user(&format!("approve {task} --sign"))
            }
            Suggestion::First(task, Prerequisite::ApproveAgain) => {
                ask_user(&format!("approve {task}"))
            }
            Suggestion::LeaveStep(task, exit) => advance(task, exit),
            Suggestion::LeaveGate(task, _) => {
                format!("only the user can rule, with `git handoff approve {task}`")
            }
            Suggestion::UrlArgument => "the argument url".into(),
        }
    }
}

fn advance(task: TaskId, exit: &Exit) -> String {
    let mut call = format!(
        "flow with the action advance, the task {task} and the outcome {}",
        exit.outcome
    );
    if exit.needs_message {
        call += ", and the fields next-action, context, issues-blockers";
    }
    if exit.needs_effort {
        call += ", agent-id, total-tokens, duration";
    }
    call
}

fn refusal_hint(refusal: &Refusal) -> String {
    let show = |id: &dyn std::fmt::Display| format!("call show with the id {id}");
    match refusal {
        Refusal::Owned { by, .. } | Refusal::TakenOver { by, .. } => {
            format!("call tell to ask {by} to hand it over, or ask the user")
        }
        Refusal::Reserved(taken) => format!(
            "call tell to ask {} to release it, or ask the user",
            taken.by
        ),
        Refusal::NotOwner { task, .. } => format!("call claim with the task {task}"),
        Refusal::Gone(_) | Refusal::StepGone(_) => "call list with all".into(),
        Refusal::Stale(id) => show(id),
        Refusal::Overwrites { task, .. } | Refusal::BadState { task, .. } => show(task),
        Refusal::Answered { handoff, .. } | Refusal::Replaced { by: handoff, .. } => show(handoff),
        Refusal::NotAddressee { .. } => "call inbox for what is yours".into(),
        Refusal::NotSender { .. } => "its receiver can reject it".into(),
        Refusal::Unchecked { .. } => {
            "call update with the action check, or pass superseded and a reason".into()
        }
        Refusal::OpenChildren { task, .. } => {
            format!("complete or defer them first; call list with the parent {task}")
        }
        Refusal::Unproven { task, doubts, .. } => match doubts.first().map(|doubt| doubt.kind) {
            Some(DoubtKind::NoCommit) => "pass its commits".into(),
            Some(DoubtKind::NotMerged | DoubtKind::Reverted) => "merge its work first".into(),
            Some(DoubtKind::ShallowHistory) => "in a shell, run `git fetch --unshallow`".into(),
            Some(DoubtKind::NoMainBranch) => "ask the user to set handoff.mainBranch".into(),
            Some(DoubtKind::NoVerifyCommand) => format!(
                "no tool takes a command; in a shell, run `git handoff update {task} --verify \
                 COMMAND`, or ask the user"
            ),
            _ => format!(
                "no tool runs a command; commit its work, then in a shell run `git handoff verify \
                 {task}`"
            ),
        },
        Refusal::Closed { .. } => "call update with the action reopen".into(),
        Refusal::Cycle { .. } => "leave that task out of needs".into(),
        Refusal::NeedsReply { question, .. } => format!("call tell with reply_to {question}"),
        Refusal::Challenge(_) => "call tell to ask for a new challenge".into(),
        Refusal::Incomplete {
            template, to_give, ..
        } => {
            let show = format!("call show with the action template and the id {template}");
            if to_give.is_empty() {
                return show;
            }
            let names = listed(to_give.iter().map(|(name, _)| name));
            format!("pass {names} in fields, or {show}")
        }
        Refusal::Secret(_) => "take it out".into(),
        Refusal::HeldByRun(_) => "end your session, or ask the user a question".into(),
        Refusal::InFlow { task, .. } | Refusal::WrongMove { task, .. } => {
            format!("call flow with the task {task}")
        }
        Refusal::NoFlow(task) => ask_user(&format!("flow start {task}")),
        Refusal::NoPlan { .. } => "call update with a body and criteria".into(),
        _ => ask_user("doctor"),
    }
}
