//! What the caller should know though the command went through. As with an error, each states a
//! fact, and a front end adds the advice.

use std::path::PathBuf;

use crate::error::Error;
use crate::model::rules::Omission;
use crate::model::text::{clip, count, few_of, first_three, listed};
use crate::model::{
    Branch, CommitId, Doubt, HandoffId, LeftOut, Line, MessageId, Name, Refusal, Slug, Snapshot,
    Span, TaskId, Text, Title,
};

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    /// Something beside the main job failed.
    #[error(transparent)]
    Failed(Error),
    #[error("{0}")]
    Omitted(Omission),

    // Reading and writing.
    #[error("what was fetched is not shown: {0}")]
    FetchNotShown(Error),
    #[error("{} shown here queued in {folder}", count(*.changes, "change"))]
    ShowsQueued {
        changes: usize,
        folder: &'static str,
    },
    #[error("the repository is read-only, so this is queued in {0}")]
    Queued(&'static str),
    #[error("ignoring {}: {why}", .path.display())]
    FileIgnored { path: PathBuf, why: String },
    #[error("cannot write the notes: {0}")]
    NotesNotWritten(Error),

    // Sync.
    #[error("kept in this clone, but not confirmed: {0}")]
    NotConfirmed(Error),
    #[error(
        "this answer is {}: {}",
        .age.map_or("only what this clone has".to_owned(), |age| format!("{} old", age.rough())),
        first_line(.cause)
    )]
    NotFetched { age: Option<Span>, cause: Error },
    #[error("cannot tell whether {remote} has a ledger to join: {}", first_line(.cause))]
    NotAsked { remote: String, cause: Error },
    #[error("{0} has a ledger of tasks and handoffs, which this clone has not joined")]
    Unjoined(String),
    /// A warning, in words, of a sync that nobody was watching.
    #[error("in an earlier sync: {0}")]
    Earlier(String),
    #[error("the handoff ledger was not synced: {0}")]
    NotSynced(Error),
    #[error("the ledger on {0} was rewound; syncing puts back what this clone has")]
    RemoteRewound(String),
    #[error("the ledger on {0} was deleted; syncing puts back what this clone has")]
    RemoteEmptied(String),
    #[error("the ledger on {0} was rewritten; this clone has followed, with its own changes")]
    FollowedRewrite(String),
    #[error(
        "what the rewrite took out is also taken out of {} of this clone's",
        count(*.0, "change")
    )]
    OwnChangesScrubbed(usize),
    #[error(
        "what the rewrite took out is also taken out of this clone's snapshots: {}",
        few_of(.0)
    )]
    OwnFilesScrubbed(Vec<String>),
    #[error("the filter has removed {} from the ledger", count(*.records, "record"))]
    RecordsFiltered { records: usize, kept: String },
    #[error(
        "this clone's ledger was rewritten and that on {0} was not, so it is again as {0} has it, \
         with this clone's own changes"
    )]
    RewriteUndone(String),
    #[error("the history from before the rewrite is not yet gone everywhere: {0}")]
    OldHistoryKept(Error),
    #[error("the snapshot {name} is not pushed, since it stands on commits that {remote} has lost")]
    SnapshotHeldBack { name: String, remote: String },
    #[error("{0} is not looked at, since this clone has never synced with it")]
    NotJoined(String),
    #[error("some of the erased texts stood together, and this clone cannot tell them apart")]
    ErasureUnclear,
    #[error("after the redaction, {0}")]
    FaultAfterRedaction(String),
    #[error("the names of branches hold it too, and only the ledger now calls them {}", few_of(.0))]
    TextInBranches(Vec<String>),
    #[error(
        "commits of the project hold it too; those are not rewritten, and a snapshot may have \
         pushed them"
    )]
    TextInCommits,
    #[error("{0} refused edits that were made to the ledger by hand, so they are undone")]
    HandEditsUndone(String),
    #[error("`{change}` is undone, since {reason}; `git show {kept}:change.yaml` still has it")]
    Withheld {
        change: String,
        reason: String,
        kept: String,
    },
    #[error("the notes were not pushed: {0}")]
    NotesNotPushed(Error),
    #[error("work in progress was not pushed: {0}")]
    SnapshotsNotPushed(Error),
    #[error("finished snapshots were not deleted: {0}")]
    SnapshotsNotDeleted(Error),
    #[error("{} set aside", count(*.0, "change"))]
    SetAside(usize),
    #[error("{} of yours did not apply", count(*.0, "change"))]
    ConflictsWait(usize),
    /// A write applied at the remote without some part, for this reason.
    #[error("{0}")]
    AppliedInPart(String),
    #[error("`git push` will not carry the ledger: {0}")]
    NoPushHook(Error),
    #[error("{0}")]
    HookNotInstalled(String),
    #[error(
        "{} had lines that this release does not write:\n{}",
        .path.display(),
        .lines.join("\n")
    )]
    HookHadOtherLines { path: PathBuf, lines: Vec<String> },
    #[error(
        "your hook now runs as {}, since core.symlinks is off; if it goes by its own file name, \
         adapt it",
        .0.display()
    )]
    HookRunsRenamed(PathBuf),
    #[error(
        "the snapshots of completed tasks go too, unless `git branch NAME COMMIT` keeps them: {}",
        few_of(&Vec::from_iter(.0.iter().map(|commit| commit.short())))
    )]
    DeletedSnapshotsGo(Vec<CommitId>),
    #[error("jj runs no hooks and fetches only branches, so it will not carry the ledger")]
    JjCarriesNothing,
    #[error("Git LFS has no hook now, and uploads nothing until you run `git lfs update`: {0}")]
    LfsHasNoHook(Error),

    // Tasks and agents.
    #[error("{task} has a similar title: {title}")]
    SimilarTitle { task: TaskId, title: Title },
    #[error(
        "{name} already held {task} in another clone, so two agents may be at work on it under \
         that name"
    )]
    HeldInAnotherClone { task: TaskId, name: Name },
    #[error("{reported} had gone to someone else, so your claim of the next task got {instead}")]
    ClaimedInstead { reported: TaskId, instead: TaskId },
    #[error("{task} may not be done: {doubt}")]
    Doubted { task: TaskId, doubt: Doubt },
    #[error("it needs {need} ({title}), whose work is not in this checkout: {whereabouts}")]
    PrerequisiteElsewhere {
        need: TaskId,
        title: Title,
        whereabouts: String,
    },
    #[error(
        "with a policy, release 0.1.0 reads this ledger but cannot write it; every clone and the \
         server need this release"
    )]
    FormatRaised,
    #[error("{0} is blocked")]
    Blocked(TaskId),
    #[error("{0} is part of a task that is deferred or blocked")]
    WaitsForParent(TaskId),
    #[error("{task} is part of {parent}, which is completed")]
    ParentCompleted { task: TaskId, parent: TaskId },
    #[error(
        "parents and dependencies together form a circle, which keeps {} waiting",
        few_of(.0)
    )]
    Stuck(Vec<TaskId>),
    #[error("{task} needs {need}, which is deferred")]
    NeedsDeferred { task: TaskId, need: TaskId },
    #[error(
        "{task} was imported with faults{}{}",
        if .faults.is_empty() { "" } else { ": " },
        few_of(.faults)
    )]
    ImportedWithFaults { task: TaskId, faults: Vec<Line> },
    #[error("{name} was nudged {} ago; this is that nudge", .ago.rough())]
    AlreadyNudged { name: Name, ago: Span },
    #[error("{task} was still waiting for an answer to {question}")]
    Unanswered { task: TaskId, question: MessageId },
    #[error("{task} stays blocked until {by} answers")]
    StillBlocked { task: TaskId, by: Name },
    #[error("{0} has never written here, so check the name; `user` stands for the user")]
    AskedNobody(Name),
    #[error("the parent {task} ({title}) is still open")]
    ParentOpen { task: TaskId, title: Title },
    #[error("{} was already counted", .0.display())]
    AlreadyCounted(PathBuf),

    // Workflows and runs.
    #[error(
        "step {step} asks for tests and a push, but no verify of {task} has passed during it and \
         {branch} is not pushed"
    )]
    UntestedAndUnpushed {
        task: TaskId,
        step: Slug,
        branch: Branch,
    },
    #[error("{} stays, since it holds work that its completed task lacks", .0.display())]
    WorktreeKept(PathBuf),
    #[error("under the policy merged, a guarded server takes no completion before its code")]
    MergedWithoutPush,
    #[error("the ledger is not synced, so another machine could take the same tasks")]
    PushWithoutSync,
    #[error("{0} has left no transcript with token counts, so the budget leaves out its work")]
    TokensUnknown(Name),

    // Rescues.
    #[error("no transcript of the agent's was found, so this has only the task and its code")]
    NoTranscript,
    #[error("this repeats what {0} says, since no newer transcript is within reach")]
    RescueRepeated(HandoffId),
    #[error("the worktree of {0} is not in this clone, so its uncommitted work is not saved now")]
    WorktreeOutOfReach(TaskId),
    #[error(
        "{} may have gone on from {task} to other work, so its files and sessions are left alone",
        .path.display()
    )]
    WorktreeGoneOn { task: TaskId, path: PathBuf },
    #[error("what `git stash` holds for {0} is not part of the rescue")]
    StashStays(Branch),
    #[error("{0} has unpushed commits of the task that are not part of the rescue")]
    BranchStays(Branch),
    #[error("left in the worktree, since {task} has reserved them there: {}", few_of(.paths))]
    LeftToNeighbour { task: TaskId, paths: Vec<String> },
    #[error("the rescue of {task} was not saved: {cause}")]
    NotRescued { task: TaskId, cause: Error },
    #[error("the rescue {rescue} tells where an earlier session left {task}")]
    RescueWaits { task: TaskId, rescue: HandoffId },
    #[error("{task} is in a workflow, whose role stays with the name {name}")]
    RoleStays { task: TaskId, name: Name },

    // Documents. `place` says where in one, and is empty or ends in a colon and a space.
    #[error("{0}")]
    Document(String),
    #[error("the lists under these headings are kept as text: {}", few_of(&quoted(.0)))]
    UnknownHeadings(Vec<String>),
    #[error("no task was recognised, so all of it is kept as text")]
    OnlyText,
    #[error(
        "the file lacks changes to {} that were imported from another work tree; those stay",
        count(*.0, "task")
    )]
    OutdatedFile(usize),
    #[error("your text is kept in {}", .file.display())]
    EditKept { task: TaskId, file: PathBuf },
    #[error("{place}the branch {branch} is not pushed")]
    Unpushed { place: String, branch: String },
    #[error("the branch {0} is not pushed, so its commits do not go back")]
    UnpushedAnswer(Branch),

    // Work trees.
    #[error("{0}")]
    Overlap(Overlapping),
    #[error("cannot tell whether the work of {} overlaps or conflicts: {}", few_of(.tasks), first_line(.cause))]
    NotCompared { tasks: Vec<TaskId>, cause: Error },
    #[error("there is no branch or snapshot to check out")]
    NothingToCheckOut,
    #[error(
        "{branch} has newer work, so the snapshot {} is not applied{}{}",
        .snapshot.short(),
        if .files.is_empty() { "" } else { ", and these differ from it: " },
        few_of(.files)
    )]
    NewerWork {
        task: Option<TaskId>,
        branch: Branch,
        snapshot: CommitId,
        files: Vec<String>,
    },
    #[error(
        "left out of the snapshot{}: {}",
        .why.map(|why| format!(", since {}", why.because())).unwrap_or_default(),
        few_of(.paths)
    )]
    LeftOut {
        why: Option<LeftOut>,
        paths: Vec<String>,
    },
    #[error("{0} more files are left out of the snapshot")]
    MoreLeftOut(usize),
    #[error("this worktree has no work to save, so {0} keeps its last snapshot")]
    LastSnapshotStands(TaskId),
    #[error("this work does not go on from the task's earlier snapshot {}", .0.short())]
    Displaces(CommitId),
    #[error("this saves the worktree that you are in, and {owner} works in {worktree}")]
    NotTheOwnersWorktree { owner: Name, worktree: String },
    #[error(
        "{by}'s snapshot of {} was never restored in this clone, and is deleted with the task; \
         `git branch NAME {}` keeps it",
        count(*.files, "file"),
        .snapshot.short()
    )]
    SnapshotUnopened {
        by: Name,
        snapshot: CommitId,
        files: usize,
    },
    #[error(
        "a snapshot of {} went with that change, and is deleted with the task; \
         `git branch NAME {}` keeps it",
        count(*.files, "file"),
        .snapshot.short()
    )]
    SnapshotDropped { snapshot: CommitId, files: usize },
    #[error("the receiver gets the earlier snapshot {}, not what is here now", .0.short())]
    OlderSnapshotGoes(CommitId),
    #[error("the task moves without this worktree's {}", count(*.0, "uncommitted file"))]
    ChangesStay(usize),
    #[error(
        "{branch} has newer commits than this work; `git merge {}` takes them in",
        .tip.short()
    )]
    BranchIsAhead { branch: Branch, tip: CommitId },
    #[error(
        "HEAD is detached, since each of {} is in use or has other commits; `git switch -c NAME` \
         makes a branch",
        listed(.0)
    )]
    Detached(Vec<Branch>),
    #[error("HEAD was at a commit that is on no branch; `git branch NAME {}` keeps it", .0.short())]
    CommitLeftBehind(CommitId),
    #[error("the sender has no submodule {0}; its folder stays, since it holds files of yours")]
    SubmoduleLeft(String),
    #[error("the submodule {path} is not checked out: {cause}")]
    SubmoduleNotCloned { path: String, cause: Error },
    #[error("the worktree {0} is another clone's; remove it there")]
    ForeignWorktree(String),
    #[error("{0} is in use, so it stays; remove it with `git worktree remove`")]
    WorktreeInUse(String),
    #[error("the worktree {0} is left; remove it with `git worktree remove`")]
    WorktreeLeft(String),
    #[error("git commit said:\n{0}")]
    HooksSaid(String),
    #[error("would run: {0}")]
    WouldRun(Text),
    #[error("cannot remember the trust: {0}")]
    TrustNotSaved(std::io::Error),
}

/// Another task that has changed some of the caller's files.
#[derive(Debug)]
pub struct Overlapping {
    pub task: TaskId,
    pub title: Title,
    /// Absent if it is the caller's too.
    pub owner: Option<Name>,
    pub paths: Vec<String>,
    pub conflicts: Vec<String>,
}

impl std::fmt::Display for Overlapping {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.owner {
            Some(owner) => write!(f, "{owner}'s ")?,
            None => write!(f, "your other task ")?,
        }
        write!(f, "{} ({}) ", self.task, clip(&self.title, 40))?;
        if self.conflicts.is_empty() {
            write!(f, "has also changed {}", first_three(&self.paths))
        } else {
            write!(
                f,
                "would conflict with your work in {}",
                first_three(&self.conflicts)
            )
        }
    }
}

impl Warning {
    /// Whether it tells of something that a sync did or left undone, which no read shows.
    pub fn is_told_once(&self) -> bool {
        matches!(
            self,
            Self::RemoteRewound(_)
                | Self::RemoteEmptied(_)
                | Self::FollowedRewrite(_)
                | Self::OwnChangesScrubbed(_)
                | Self::OwnFilesScrubbed(_)
                | Self::RecordsFiltered { .. }
                | Self::RewriteUndone(_)
                | Self::OldHistoryKept(_)
                | Self::ErasureUnclear
                | Self::SnapshotHeldBack { .. }
                | Self::SnapshotsNotPushed(_)
                | Self::HandEditsUndone(_)
                | Self::Withheld { .. }
                | Self::NotRescued { .. }
        )
    }

    /// What a snapshot lacks. Nobody misses the file that the message came from.
    pub fn of_gaps(snapshot: &Snapshot) -> impl Iterator<Item = Self> {
        let mut gaps = snapshot.gaps();
        gaps.remove(&Some(LeftOut::Message));
        let named = gaps
            .into_iter()
            .map(|(why, paths)| Self::LeftOut { why, paths });
        named
            .chain(snapshot.more_left_out.map(Self::MoreLeftOut))
            .chain(snapshot.displaces.map(Self::Displaces))
    }
}

/// Git follows a cause with lines of advice that is the same for every one.
fn first_line(error: &Error) -> String {
    clip(error.to_string().lines().next().unwrap_or_default(), 160).into_owned()
}

impl From<Refusal> for Warning {
    fn from(refusal: Refusal) -> Self {
        Self::Failed(refusal.into())
    }
}

fn quoted(texts: &[String]) -> Vec<String> {
    texts
        .iter()
        .map(|text| format!("'{}'", clip(text, 60)))
        .collect()
}
