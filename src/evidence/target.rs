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
        Self::own_branch(repo, task)
            .cloned()
            .or_else(|| repo.main_branch())
    }

    fn own_branch<'t>(repo: &Repo, task: &'t Task) -> Option<&'t Branch> {
        task.target()
            .filter(|name| !repo.branch_tips(name).is_empty())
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
        match Target::own_branch(self.repo, task) {
            Some(own) => Target::branch(self.repo, own),
            None => self.main.get_or_init(|| Target::main(self.repo)).clone(),
        }
    }
}
