//! The programs that do the work, which only the user's own git config can name.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::brake::lock;
use crate::error::{Error, Result};
use crate::git::{Repo, Setting};
use crate::model::{Flow, Name, Slug};

/// How long a runner that has reached its limit is passed over.
const REST: Duration = Duration::from_mins(30);

#[derive(Clone)]
pub struct Runner {
    pub name: Name,
    /// For the shell, with the prompt's file as one more word.
    pub command: String,
}

pub fn setting_of(name: &str) -> String {
    format!("handoff.runner.{name}.command")
}

/// The runners called `names` or, with none, all in the order of the config.
pub fn find(repo: &Repo, names: &[Name]) -> Result<Vec<Runner>> {
    let mut commands = IndexMap::<Name, String>::new();
    for Setting { key, value } in repo.users_own_settings(r"^handoff\.runner\..+\.command$")? {
        let name = key.trim_start_matches("handoff.runner.");
        let name = name.strip_suffix(".command").unwrap_or(name);
        commands.insert(name.parse()?, value.unwrap_or_default().trim().to_owned());
    }
    commands.retain(|_, command| !command.is_empty());
    if names.is_empty() && commands.is_empty() {
        return Err(Error::NoRunner(None));
    }
    let all = Vec::from_iter(commands.keys().cloned());
    let runner = |name: &Name| match commands.get(name) {
        Some(command) => Ok(Runner {
            name: name.clone(),
            command: command.clone(),
        }),
        None => Err(Error::NoRunner(Some(name.clone()))),
    };
    let wanted = if names.is_empty() { &all } else { names };
    wanted.iter().map(runner).collect()
}

/// The runners of one run.
pub struct Runners {
    all: Vec<Runner>,
    resting_since: Mutex<HashMap<Name, Instant>>,
}

impl Runners {
    pub fn new(all: Vec<Runner>) -> Self {
        Self {
            all,
            resting_since: Mutex::default(),
        }
    }

    /// Those that are not resting, in the order in which a task tries them. At a step of a
    /// workflow, one that is named for the role comes first, and one named for another stays out.
    pub fn available(&self, flow: Option<&Flow>) -> Vec<&Runner> {
        let mut runners = Vec::from_iter(&self.all);
        if let Some(flow) = flow {
            let is_for = |runner: &Runner, role: &Slug| {
                let names = [&**role, &*flow.roles[role].name];
                names
                    .iter()
                    .any(|name| runner.name.eq_ignore_ascii_case(name))
            };
            let is_for_own =
                |runner: &Runner| flow.holder().is_some() && is_for(runner, &flow.role);
            let is_for_any = |runner: &Runner| flow.roles.keys().any(|role| is_for(runner, role));
            if runners.iter().any(|it| is_for_own(it) || !is_for_any(it)) {
                runners.retain(|runner| is_for_own(runner) || !is_for_any(runner));
            }
            runners.sort_by_key(|runner| !is_for_own(runner));
        }
        let resting = lock(&self.resting_since);
        runners.retain(|runner| {
            resting
                .get(&runner.name)
                .is_none_or(|at| at.elapsed() > REST)
        });
        runners
    }

    pub fn let_rest(&self, runner: &Runner) {
        let mut resting = lock(&self.resting_since);
        resting.insert(runner.name.clone(), Instant::now());
    }
}
