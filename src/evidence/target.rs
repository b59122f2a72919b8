//! The place in which a task's work is looked for.

use std::cell::OnceCell;

use crate::git::Repo;
use crate::model::{Branch, CommitId, Task};

#[derive(Clone, Default, PartialEq)]
pub struct Target {
    pub name: String,
    /// This clone's copy of the branch, and each remote's. Work that any of them holds is merged.
    pub tips: Vec<CommitId>,
    /// Nothing says that it is the main branch, but that it is checked out.
    pub is_a_guess: bool,
}

impl Target {
    pub fn head(repo: &Repo) -> Self {
        Self {
            name: "HEAD".to_owned(),
            tips: Vec::from_iter(repo.head()),
            is_a_guess: false,
        }
    }

    pub fn main(repo: &Repo) -> Self {
        let main = match repo.main_branch() {
            Some(main) => Self::branch(repo, &main),
            None => Self::head(repo),
        };
        Self {
            is_a_guess: repo.main_branch_is_a_guess(),
            ..main
        }
    }

    /// The name of a task's target. A sprint's branch is deleted once it is merged, and then the
    /// main branch has its work.
    pub fn branch_of(repo: &Repo, task: &Task) -> Option<Branch> {
        match Self::own(repo, task) {
            Some(_) => task.target().cloned(),
            None => repo.main_branch(),
        }
    }

    /// The branch that a task names, if that exists.
    fn own(repo: &Repo, task: &Task) -> Option<Self> {
        let own = Self::branch(repo, task.target()?);
        (!own.tips.is_empty()).then_some(own)
    }

    pub fn branch(repo: &Repo, name: &Branch) -> Self {
        Self {
            name: name.to_string(),
            tips: repo.branch_tips(name),
            is_a_guess: false,
        }
    }
}

/// The targets of many tasks, most of which share the main branch.
pub(super) struct Targets<'r> {
    repo: &'r Repo,
    main: OnceCell<Target>,
}

impl<'r> Targets<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        let main = OnceCell::new();
        Self { repo, main }
    }

    pub fn of(&self, task: &Task) -> Target {
        match Target::own(self.repo, task) {
            Some(own) => own,
            None => self.main.get_or_init(|| Target::main(self.repo)).clone(),
        }
    }
}
