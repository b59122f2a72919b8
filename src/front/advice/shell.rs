//! Advice as commands to type, for the command line, the hooks and the board.

use super::adviser::{Adviser, Suggestion};
use super::common::common_hint;
use crate::error::{Error, Noun};
use crate::git;
use crate::model::text::listed;
use crate::model::workflow::APPROVED;
use crate::model::{DoubtKind, Edge, Refusal, Slug, TaskId};
use crate::ops::workflow::guidance::{Exit, Prerequisite};
use crate::os;
use crate::warning::{Overlapping, Warning};

pub struct ShellAdviser;

fn see(command: impl std::fmt::Display) -> String {
    format!("see `git handoff {command}`")
}

fn run(command: impl std::fmt::Display) -> String {
    format!("run `git handoff {command}`")
}

impl Adviser for ShellAdviser {
    fn hint(&self, error: &Error) -> String {
        if let Some(hint) = common_hint(error) {
            return hint.to_owned();
        }
        match error {
            Error::Refused(refusal) => refusal_hint(refusal),
            Error::Git(git::Error::Storage(_)) => {
                format!("check the disk's free space, then {}", run("doctor"))
            }
            Error::Git(_) | Error::Damaged(_) | Error::Locked(_) | Error::FetchLocked(_) => {
                run("doctor --fix")
            }

            Error::NoRemote => format!("add a remote, then {}", run("init --remote NAME")),
            Error::UnknownRemote(_) => {
                format!("see `git remote -v`, then {}", run("init --remote NAME"))
            }
            Error::Unreachable { .. } => run("sync") + " once it answers",
            Error::PushRefused { is_first: true, .. } => {
                format!("if the host takes only branches, {}", run("init --branch"))
            }
            Error::PushRefused { .. } => format!(
                "your changes are kept; once you may push again, {}",
                run("sync")
            ),
            Error::RemoteBusy(_) | Error::FetchIncomplete | Error::Rewritten => run("sync"),
            Error::DifferentEpochs => run("sync") + " with your usual remote first",
            Error::RewriteRefused { .. } => {
                "have it take a forced push of the ledger, then run this command again".into()
            }
            Error::LedgerRemoved => format!(
                "where the old copy is, `git handoff export` saves its tasks; then {}",
                run("uninstall --force --confirm uninstall")
            ),
            Error::CannotTellIfShared(_) => {
                "fix that, or save the tasks with `git handoff export` and add --force".into()
            }
            Error::Lost { .. } | Error::Declined(_) => {
                format!("your change is kept; {}", see("conflicts"))
            }

            Error::NotFound { noun, .. } => see(listing(*noun)),
            Error::NoOpenHandoff(_) => see("inbox"),
            Error::NoSuchStep { task, .. } | Error::ChangedHands(task) => {
                see(format!("show {task}"))
            }
            Error::NotAVersion(_) => see("log"),
            Error::NoBase(_) => "pass --base BRANCH".into(),
            Error::SeveralAgents { .. } => {
                "ask the user which is meant, then send with --to NAME".into()
            }

            Error::Anonymous(_) => {
                "choose a name, and pass it with --as or set HANDOFF_AGENT".into()
            }
            Error::WriteToThePast => "leave --at out, or use --expect".into(),
            Error::NothingToUpdate => see("update -h"),
            Error::NothingReady => see("list"),
            Error::NoLease(_) => {
                format!(
                    "claim a task with --lease 6h, or {} to start a lease",
                    run("renew --lease 6h")
                )
            }
            Error::NotAnOpening(_) => run("complete ID") + " with the same message",
            Error::NoEditor | Error::EditorFailed(_) => {
                "set core.editor as for `git commit`, or use `git handoff update`".into()
            }
            Error::NoRunner(_) => format!(
                "{}, or the same for codex or gemini, or set handoff.runner.NAME.command",
                run("setup claude --runner")
            ),
            Error::NoStartCommand => {
                "run `git config --global handoff.start COMMAND`; it is given the message's file"
                    .into()
            }
            Error::NothingToRetry { conflict, .. } => {
                format!(
                    "make up for that if you want to, then {}",
                    run(format!("conflicts drop {conflict}"))
                )
            }
            Error::NoTokenCounts(_) => {
                "give a transcript of Claude Code, Codex or Gemini CLI, or figures with --tokens"
                    .into()
            }
            Error::SeveralTranscripts(_) | Error::NoSession(_) => {
                "name the right one with --transcript FILE, or add --no-transcript".into()
            }
            Error::NoVerifyCommand(task) => {
                format!("add one with `git handoff update {task} --verify COMMAND`")
            }
            Error::Untrusted { task, .. } => {
                format!(
                    "if they are safe, {}",
                    run(format!("verify {task} --trust"))
                )
            }
            Error::Unsigned(task) => run(format!("approve {task} --sign")),
            Error::OnlyHere { has_remote, .. } => format!(
                "{}save the tasks with `git handoff export` and each snapshot with `git branch \
                 NAME COMMIT`, then add --force",
                if *has_remote {
                    run("sync") + ", or "
                } else {
                    String::new()
                }
            ),
            Error::RemovesLastCopy(_) => {
                "save the tasks with `git handoff export --sync`, then add --force".into()
            }
            Error::Chore { task, .. } => see(format!("flow next {task}")),
            Error::NoTaskForWork(handoff) => {
                run(format!("accept {handoff}")) + " first, or leave --wip out"
            }
            Error::SnapshotMissing(_) => {
                "have the sender run `git handoff sync`, then run this command again".into()
            }
            Error::NothingToSave(task)
            | Error::WorkElsewhere {
                task,
                has_snapshot: true,
                ..
            } => format!(
                "`git handoff claim {task} --checkout` restores the last snapshot; to save other \
                 work, name its folder with --worktree"
            ),
            Error::WorkElsewhere { task, .. } => {
                run(format!("snapshot {task} --sync"))
                    + " there, or add `--worktree .` to save this one"
            }
            Error::TwoForeignHooks { .. } => {
                format!("merge the two into one, then {}", run("hook install"))
            }
            Error::UnimportedEdits(file) => {
                let file = os::with_slashes(file);
                let file = shlex::try_quote(&file).unwrap_or_default();
                run(format!("import {file}")) + ", or add --force to lose them"
            }
            Error::ForeignFile(_) => "name another file, or add --force to overwrite it".into(),
            _ => run("doctor"),
        }
    }

    fn remedy(&self, warning: &Warning) -> Option<String> {
        match warning {
            Warning::SetAside(_) | Warning::ConflictsWait(_) | Warning::AppliedInPart(_) => {
                Some(see("conflicts"))
            }
            Warning::UnknownHeadings(_) => {
                Some("if they are tasks, name them with --tasks-under or --done-under".into())
            }
            Warning::OnlyText => {
                Some("use checkboxes, a Markdown table, or a list below `## To do`".into())
            }
            Warning::OutdatedFile(_) => {
                Some("bring it up to date, or undo them with --force --reason TEXT".into())
            }
            Warning::ParentCompleted { parent, .. } => Some(run(format!("reopen {parent}"))),
            Warning::EditKept { task, .. } => {
                Some(format!("`git handoff edit {task}` opens it again"))
            }
            Warning::Doubted { task, doubt } if doubt.kind != DoubtKind::WordOnly => {
                Some(against_doubt(*task, doubt.kind))
            }
            Warning::Overlap(Overlapping {
                owner: Some(owner), ..
            }) => Some(format!(
                "say so with `git handoff tell {} TEXT`",
                shlex::try_quote(owner).unwrap_or_default()
            )),
            Warning::NoTranscript => {
                Some("to add one, run this again with --transcript FILE".into())
            }
            Warning::WorktreeOutOfReach(task) => Some(format!(
                "if it still exists, {} in it",
                run(format!("rescue {task} --keep-owner --worktree ."))
            )),
            Warning::WorktreeGoneOn { task, .. } => Some(format!(
                "if they are the task's, {} there",
                run(format!("rescue {task} --keep-owner --worktree ."))
            )),
            Warning::StashStays(_) => Some("to add it, apply it and run this again".into()),
            Warning::BranchStays(_) => Some("push that branch if they are needed".into()),
            Warning::RoleStays { task, name } => Some(format!(
                "the next agent runs `git handoff claim {task} --checkout --as {}`",
                shlex::try_quote(name).unwrap_or_default()
            )),
            Warning::RescueWaits { task, .. } => {
                Some(format!("`git handoff claim {task}` shows it"))
            }
            Warning::Stuck(_) => Some(see("graph")),
            Warning::MergedWithoutPush => Some("add --push".into()),
            Warning::PushWithoutSync => Some(run("init")),
            Warning::UntestedAndUnpushed { task, .. } => {
                Some(run(format!("verify {task}")) + ", and push")
            }
            Warning::Unpushed { .. } => Some("push it, or send with --wip".into()),
            Warning::UnpushedAnswer(_) => Some(format!("push it, or {}", run("snapshot TASK"))),
            Warning::NotFetched { .. } => Some("--sync waits, and may ask for a password".into()),
            Warning::OlderSnapshotGoes(_) | Warning::ChangesStay(_) => {
                Some("send again with --wip".into())
            }
            Warning::NotTheOwnersWorktree { .. } => Some("name that with --worktree".into()),
            Warning::Displaces(snapshot) => Some(format!(
                "`git handoff claim TASK --snapshot {}` restores that",
                snapshot.short()
            )),
            Warning::SnapshotsNotPushed(_) => Some(format!("fix that, then {}", run("sync"))),
            Warning::NewerWork {
                task: Some(task),
                snapshot,
                ..
            } => Some(format!(
                "`git handoff claim {task} --snapshot {}` restores it",
                snapshot.short()
            )),
            Warning::NewerWork { snapshot, .. } => {
                Some(format!("see `git show {}`", snapshot.short()))
            }
            Warning::SubmoduleNotCloned { .. } => {
                Some("fix that, then run this command again".into())
            }
            Warning::RewriteUndone(_) => Some(
                "its snapshots are unfiltered too; filter a mirror of it, or use `git handoff \
                 redact`"
                    .into(),
            ),
            Warning::OldHistoryKept(_) => Some(format!("fix that, then {}", run("sync"))),
            Warning::SnapshotHeldBack { .. } => Some(format!(
                "move the work onto the rewritten branch and {}, or push those commits if they \
                 may go back",
                run("snapshot TASK")
            )),
            Warning::NotJoined(_) => Some(format!("if it has a ledger, {}", run("init"))),
            Warning::RecordsFiltered { kept, .. } => Some(format!(
                "if that was not meant, {}",
                run(format!("restore {kept}"))
            )),
            Warning::ErasureUnclear => Some(format!(
                "if its own changes held one, {} with the same list",
                run("redact")
            )),
            Warning::FaultAfterRedaction(_) => Some("change one with `git handoff update`".into()),
            Warning::TextInBranches(_) => Some("rename them so, here and on the remote".into()),
            Warning::TextInCommits => Some("`git filter-repo --replace-text` does that".into()),
            Warning::JjCarriesNothing => Some(run("sync") + " when you fetch or push"),
            Warning::Queued(_) => Some("any command outside the sandbox takes it in".into()),
            _ => None,
        }
    }

    fn suggest(&self, suggestion: Suggestion<'_>) -> String {
        match suggestion {
            Suggestion::Order(task) => {
                format!("git handoff order {task}, or git handoff order --leave {task}")
            }
            Suggestion::WholeDigest => "--all".into(),
            Suggestion::WholePreflight => "--budget 0".into(),
            Suggestion::AcceptWork(handoff) => {
                format!("`git handoff accept {handoff} --checkout` restores it")
            }
            Suggestion::ClaimWork(task) => {
                format!("`git handoff claim {task} --checkout` restores it")
            }
            Suggestion::RuleAtGate => "approve, or approve --deny".into(),
            Suggestion::SettleConflict => "conflicts retry or drop".into(),
            Suggestion::Reply => "tell --reply-to".into(),
            Suggestion::FlowNext(task) => format!("git handoff flow next {task}"),
            Suggestion::First(task, Prerequisite::Accept) => format!("git handoff accept {task}"),
            Suggestion::First(task, Prerequisite::ApproveAgain) => {
                format!("git handoff approve {task}")
            }
            Suggestion::First(task, Prerequisite::Sign) => {
                format!("git handoff approve {task} --sign")
            }
            Suggestion::LeaveStep(task, exit) => advance(task, exit),
            Suggestion::LeaveGate(task, exit) if &*exit.outcome == APPROVED => {
                format!("git handoff approve {task}")
            }
            Suggestion::LeaveGate(task, _) => {
                format!("git handoff approve {task} --deny --reason TEXT")
            }
            Suggestion::UrlArgument => "--url".into(),
        }
    }
}

fn advance(task: TaskId, exit: &Exit) -> String {
    let mut command = format!("git handoff flow advance {task} --outcome {}", exit.outcome);
    if exit.needs_message {
        command += " --field next-action=TEXT --field context=TEXT --field issues-blockers=None";
    }
    if exit.needs_effort {
        command += " --field agent-id=ID --field total-tokens=N --field duration=TIME";
    }
    command
}

/// The command that lists the things of a kind.
fn listing(noun: Noun) -> &'static str {
    match noun {
        Noun::Task => "list --all",
        Noun::Handoff | Noun::FinishedHandoff | Noun::Message | Noun::Challenge => "inbox",
        Noun::Conflict => "conflicts",
        Noun::Template => "template list",
        Noun::Workflow => "flow list",
        Noun::Sprint => "sprint list",
        Noun::Effort => "effort list",
        Noun::Snapshot => "show TASK",
    }
}

/// What would remove a doubt.
fn against_doubt(task: TaskId, doubt: DoubtKind) -> String {
    match doubt {
        DoubtKind::NoCommit => format!("name its commit with `git handoff link {task} REV`"),
        DoubtKind::NotMerged => format!(
            "merge it, or run `git fetch` if someone has, or put another commit in its place with \
             `git handoff link {task} REV --replaces OLD`"
        ),
        DoubtKind::Reverted => format!(
            "do the work again and {}, or link the revert if it is part of the work",
            run(format!("link {task} REV"))
        ),
        DoubtKind::ShallowHistory => "run `git fetch --unshallow`".into(),
        DoubtKind::NoMainBranch => "run `git config handoff.mainBranch NAME`".into(),
        DoubtKind::NoVerifyCommand | DoubtKind::WordOnly => {
            format!("add one with `git handoff update {task} --verify COMMAND`")
        }
        DoubtKind::NeverVerified => run(format!("verify {task}")),
        DoubtKind::VerifyFailed => format!("fix that, then {}", run(format!("verify {task}"))),
        DoubtKind::OtherCode => format!(
            "commit all of its work, or check out the branch that it is merged into; then {}",
            run(format!("verify {task}"))
        ),
    }
}

fn to_complete(template: &Slug, to_give: &[(String, Vec<Slug>)]) -> String {
    let argument = |(name, values): &(String, Vec<Slug>)| match &values[..] {
        [] => format!("--field {name}=TEXT"),
        _ => format!("--field {name}={}", listed(values).replace(", ", "/")),
    };
    let mut ways = Vec::new();
    if !to_give.is_empty() {
        let arguments = Vec::from_iter(to_give.iter().map(argument));
        ways.push(format!("add {}", arguments.join(" ")));
    }
    if &**template == "brief" && !to_give.is_empty() {
        ways.push("add --template free to send a document as it is".to_owned());
    }
    ways.push(see(format!("template show {template}")) + " for a message to fill in");
    ways.join("\nor ")
}

fn refusal_hint(refusal: &Refusal) -> String {
    const FORCE: &str = "or add --force --reason TEXT";
    match refusal {
        Refusal::Gone(_) | Refusal::StepGone(_) => see("log"),
        Refusal::Unreadable { .. } => {
            format!("upgrade git-handoff if others have, or {}", run("doctor"))
        }

        Refusal::Owned { by, .. } | Refusal::TakenOver { by, .. } => {
            format!("ask {by} to hand it over, {FORCE}")
        }
        Refusal::NotOwner { task, .. } => run(format!("claim {task}")),
        Refusal::Reserved(taken) => format!(
            "{} can release {} or drop the path from it, {FORCE}",
            taken.by, taken.task
        ),
        Refusal::Stale(id) => see(format!("show {id}")) + ", then decide again",
        Refusal::Overwrites { task, .. } | Refusal::BadState { task, .. } => {
            see(format!("show {task}"))
        }
        Refusal::NotAddressee { .. } => see("inbox") + " for what is yours",
        Refusal::NotSender { handoff, .. } => {
            format!(
                "its receiver can {}",
                run(format!("reject {handoff} --reason TEXT"))
            )
        }

        Refusal::Unchecked { task, positions } => {
            let positions: Vec<_> = positions.iter().take(20).map(usize::to_string).collect();
            run(format!("step check {task} {}", positions.join(" ")))
                + ", or add --superseded --reason TEXT"
        }
        Refusal::OpenChildren { task, .. } => {
            format!(
                "complete or defer them first; {}",
                see(format!("list --parent {task}"))
            )
        }
        Refusal::Unproven { task, doubts, .. } => match doubts.first() {
            Some(doubt) => against_doubt(*task, doubt.kind),
            None => run(format!("done {task} --verify")),
        },
        Refusal::LoosensPolicy(_) => {
            format!("ask the user to do it in their own terminal, {FORCE}")
        }
        Refusal::Closed { task, .. } => run(format!("reopen {task}")),
        Refusal::Cycle {
            edge: Edge::Needs, ..
        } => "take one of them out with `git handoff update TASK --drop-need TASK`".into(),
        Refusal::Cycle {
            edge: Edge::Parent, ..
        } => "choose a parent that is not part of this task".into(),
        Refusal::Answered { handoff, .. } | Refusal::Replaced { by: handoff, .. } => {
            see(format!("show {handoff}"))
        }
        Refusal::NeedsReply { question, from, .. } => {
            let from = shlex::try_quote(from).unwrap_or_default();
            run(format!("tell {from} TEXT --reply-to {question}"))
        }
        Refusal::Challenge(_) => "ask for a new `git handoff agent challenge`".into(),
        Refusal::AlreadyApplied(_) | Refusal::CauseSetAside(_) | Refusal::Redefined(_) => {
            see("conflicts")
        }
        Refusal::Incomplete {
            template, to_give, ..
        } => to_complete(template, to_give),
        Refusal::Secret(_) => "take it out, or add --allow-secret if it is harmless".into(),

        Refusal::HeldByRun(_) => "end your session, or ask the user a question".into(),
        Refusal::InFlow { task, .. } | Refusal::WrongMove { task, .. } => {
            see(format!("flow next {task}"))
        }
        Refusal::NoFlow(task) => format!("start one with `git handoff flow start {task}`"),
        Refusal::NotTheUser { relay: true, .. } => {
            "ask the user, or relay their words with --quote".into()
        }
        Refusal::NotTheUser { .. } => {
            "ask the user to approve in their own terminal, under a name that holds no role".into()
        }
        Refusal::Roles { .. } => "give each role with --role ROLE=NAME".into(),
        Refusal::NoPlan { task, .. } => run(format!("update {task} --body TEXT --criterion TEXT")),
        Refusal::SprintExists(_) | Refusal::SprintClosed(_) | Refusal::SprintUnfinished { .. } => {
            see("sprint list")
        }
        _ => run("doctor"),
    }
}
