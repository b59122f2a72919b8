//! Finding what is wrong with a clone's ledger, and mending what can be mended without discarding a
//! record.

use super::git_hooks::{self, Fault};
use super::{repair, settings};
use crate::engine::{Answer, Context, Reach};
use crate::error::{Damage, Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::text::{clip, few_of};
use crate::model::{Record, words};
use crate::ops::exchange::sync::{configure, plain_refspecs};
use crate::ops::workflow::approvers::Approvers;
use crate::store::{self, DAMAGED, LEDGER, Ledger, Staged, notes, outbox};
use crate::sync::{BRANCH, Remote, replay};

words! {
    /// What was looked at.
    Check("check") {
        Locks = "locks",
        Config = "config",
        Hooks = "hooks",
        Tip = "tip",
        Format = "format",
        Records = "records",
        Notes = "notes",
        Outbox = "outbox",
    }
}

pub struct Problem {
    pub check: Check,
    pub problem: String,
    pub fixable: bool,
    pub fixed: bool,
}

struct Doctor<'a> {
    cx: &'a Context,
    repo: &'a Repo,
    mode: Mode,
    problems: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Report,
    Mend,
}

pub fn doctor(cx: &Context, mode: Mode) -> Answer<Vec<Problem>> {
    let mut doctor = Doctor {
        cx,
        repo: &cx.repo,
        mode,
        problems: Vec::new(),
    };
    doctor.check_locks();
    doctor.check_config();
    doctor.check_hooks();
    doctor.check_tip();
    match Ledger::stored(&cx.repo) {
        Ok(ledger) => {
            if let Err(error) = doctor.check_contents(&ledger) {
                doctor.report(Check::Records, error.to_string());
            }
        }
        Err(error @ Error::TooNew(_)) => doctor.report(Check::Format, error.to_string()),
        // The check of the tip has said so.
        Err(_) => {}
    }
    Answer {
        value: doctor.problems,
        version: cx.repo.read_ref(LEDGER).ok().flatten(),
    }
}

impl Doctor<'_> {
    fn report(&mut self, check: Check, problem: String) {
        self.problems.push(Problem {
            check,
            problem,
            fixable: false,
            fixed: false,
        });
    }

    fn mend(&mut self, check: Check, problem: String, mend: impl FnOnce() -> Result<()>) {
        let mended = if self.mode == Mode::Mend {
            self.cx.perform(mend)
        } else {
            Ok(None)
        };
        match mended {
            Ok(mended) => self.problems.push(Problem {
                check,
                problem,
                fixable: true,
                fixed: mended.is_some(),
            }),
            Err(error) => self.report(
                check,
                format!("{problem}; it could not be repaired: {error}"),
            ),
        }
    }

    fn check_locks(&mut self) {
        for lock in store::stale_locks(self.repo, &[], &[]) {
            let problem = format!("the lock {} was left behind", lock.display());
            self.mend(Check::Locks, problem, || {
                std::fs::remove_file(&lock).map_err(Error::at(&lock))
            });
        }
    }

    fn check_config(&mut self) {
        let cx = self.cx;
        let repo = self.repo;
        for fault in settings::faults(repo).unwrap_or_else(|error| vec![error.to_string()]) {
            self.report(Check::Config, fault);
        }
        if let Some(Err(error)) = Approvers::of(repo).map(|approvers| approvers.check()) {
            let problem = format!("handoff.approvers lets nobody approve: {error}");
            self.report(Check::Config, problem);
        }
        if let Err(error) = cx.syncs(Reach::Local) {
            self.report(Check::Config, error.to_string());
        }
        let Some(configured) = Remote::configured(repo) else {
            return;
        };
        if let Err(error) = cx.remote(None) {
            return self.report(
                Check::Config,
                format!("{error}; run `git handoff init --remote NAME`"),
            );
        }
        let remote = Remote::authority(repo, &configured.name);
        let present = repo.config_all(&format!("remote.{}.fetch", remote.name));
        let wanted = plain_refspecs(repo, &remote);
        let is_named = repo.remotes().contains(&remote.name);
        if repo.config("handoff.remote").as_ref() != Some(&remote.name) {
            self.mend(
                Check::Config,
                format!("the remote was renamed to {}", remote.name),
                || configure(repo, &remote),
            );
        } else if is_named && !wanted.iter().all(|refspec| present.contains(refspec)) {
            self.mend(
                Check::Config,
                "`git fetch` does not bring the ledger".to_owned(),
                || configure(repo, &remote),
            );
        } else if wanted.is_empty() && present.iter().any(|spec| Remote::is_our_refspec(spec)) {
            self.mend(
                Check::Config,
                "jj warns of the refspecs that fetch the ledger".to_owned(),
                || configure(repo, &remote),
            );
        }
    }

    fn check_hooks(&mut self) {
        let cx = self.cx;
        for Fault { problem, reinstall } in git_hooks::faults(self.repo) {
            if reinstall.is_empty() {
                self.report(Check::Hooks, problem);
            } else {
                self.mend(Check::Hooks, problem, || {
                    git_hooks::install(cx, &reinstall).map(drop)
                });
            }
        }
    }

    /// Whether a commit is a ledger and has every object of its tree.
    fn is_sound(&self, tip: ObjectId) -> bool {
        let opens = matches!(
            Ledger::at(self.repo, Some(tip)),
            Ok(_) | Err(Error::TooNew(_))
        );
        opens && self.repo.has_content(tip)
    }

    fn check_tip(&mut self) {
        let cx = self.cx;
        let repo = self.repo;
        let tip = repo.read_ref(LEDGER);
        let remote = Remote::configured(repo);
        let reflog = repo.reflog(LEDGER);
        let fetched = remote
            .as_ref()
            .and_then(|remote| remote.tips(repo).ok()?.ledger());
        let problem = match tip {
            Ok(Some(tip)) if self.is_sound(tip) => return self.check_reflog(tip, &reflog),
            Ok(Some(tip)) => format!("the ledger's tip {tip} is damaged"),
            // It is a server that keeps the ledger on the branch.
            Ok(None) if remote.is_none() && matches!(repo.read_ref(BRANCH), Ok(Some(_))) => return,
            Ok(None)
                if reflog.is_empty() && fetched.is_none() && self.last_unreferenced().is_none() =>
            {
                return;
            }
            Ok(None) => format!("{LEDGER} has been deleted"),
            Err(ref error) => format!("{LEDGER} cannot be read: {error}"),
        };
        let sound = reflog
            .into_iter()
            .find(|id| self.is_sound(*id))
            .or_else(|| self.last_unreferenced());
        let sound = sound.or(fetched.filter(|id| self.is_sound(*id)));
        self.mend(Check::Tip, problem, || {
            if sound.is_none() && remote.is_none() {
                return Err(Damage::NoSoundVersion.into());
            }
            // Whatever can still be read of the damaged tip stays within reach.
            if let Ok(Some(tip)) = tip
                && repo.has_history(tip)
            {
                repo.set_ref(&format!("{DAMAGED}{tip}"), tip, "doctor")?;
            }
            // Git cannot move a ref that it cannot read, nor fetch while it has one.
            let loose = repo.common_dir().join(LEDGER);
            if tip.is_err() || sound.is_none() {
                std::fs::remove_file(&loose).or_else(|_| repo.delete_ref(LEDGER))?;
            }
            if let Some(sound) = sound {
                repo.set_ref(LEDGER, sound, "doctor: recover")?;
            }
            match remote.map(|_| cx.pull()) {
                Some(Err(error)) if sound.is_none() => Err(error),
                _ => Ok(()),
            }
        });
    }

    /// The deepest commit of the latest epoch that no ref reaches, for when the reflog was deleted
    /// with the ref.
    fn last_unreferenced(&self) -> Option<ObjectId> {
        let lost = self.repo.dangling_commits().into_iter();
        let mut history = store::history::History::new(self.repo);
        let ledgers = lost.filter(|id| {
            store::history::Commit::read(self.repo, *id)
                .is_ok_and(|commit| commit.is_ledgers(self.repo))
                && self.is_sound(*id)
        });
        let epoch = |id| Ledger::at(self.repo, Some(id)).map_or(0, |old| old.format().epoch);
        let ledgers: Vec<_> = ledgers
            .map(|id| ((epoch(id), history.depth(id).unwrap_or(0)), id))
            .collect();
        // A racer that lost the last swap is as deep as the winner, so all that tie are merged.
        let deepest = ledgers.iter().max()?.0;
        let mut tied = ledgers.into_iter().filter(|(depth, _)| *depth == deepest);
        tied.try_fold(None, |merged, (_, id)| {
            replay::from_peer(self.repo, merged, id).map(Some)
        })
        .ok()?
    }

    /// A ref that was moved back by hand, or overwritten by a fetch, leaves writes that only the
    /// reflog has.
    fn check_reflog(&mut self, tip: ObjectId, reflog: &[ObjectId]) {
        let repo = self.repo;
        let has_more = |old: &&ObjectId| {
            matches!(replay::merge(repo, tip, **old), Ok(replay::Merge::Made(_)))
                && self.is_sound(**old)
        };
        let Some(&old) = reflog.iter().take(20).find(has_more) else {
            return;
        };
        self.mend(
            Check::Tip,
            format!("the ledger was moved back, and lacks writes that {old} has"),
            || {
                store::transact(repo, |tip| {
                    let merged = replay::from_peer(repo, tip, old)?;
                    Ok((Some(Staged::new(merged, "doctor: recover")), ()))
                })
            },
        );
    }

    fn check_contents(&mut self, ledger: &Ledger<'_>) -> Result<()> {
        let repo = self.repo;
        match ledger.format().check_writable() {
            Ok(()) => self.check_records(ledger)?,
            // A later format may have other rules.
            Err(error) => self.report(Check::Format, error.to_string()),
        }
        if let Some(remote) = Remote::configured(repo)
            && let Ok(theirs) = Ledger::at(repo, remote.tips(repo)?.ledger())
            && ledger.version().is_some()
            && let Err(error) = theirs.format().check_continues(ledger.format())
        {
            let problem = format!("{error}; `git handoff sync` says how to go on");
            self.report(Check::Tip, problem);
        }
        if !notes::are_current(&Ledger::stored(repo)?).unwrap_or(false) {
            self.mend(
                Check::Notes,
                "the notes do not match the ledger".to_owned(),
                || notes::refresh(repo),
            );
        }
        for ignored in outbox::pending(repo).1 {
            self.report(Check::Outbox, ignored.to_string());
        }
        Ok(())
    }

    fn check_records(&mut self, ledger: &Ledger<'_>) -> Result<()> {
        let cx = self.cx;
        let lost = repair::lost_records(ledger)?;
        if !lost.is_empty() {
            let ids = few_of(&Vec::from_iter(lost.iter().map(Record::id)));
            let problem = format!(
                "a commit made by hand deleted or damaged {}",
                clip(&ids, 500)
            );
            self.mend(Check::Records, problem, || repair::put_back(cx, &lost));
            // Whatever else is wrong may only follow from that.
            if self.problems.last().is_some_and(|problem| !problem.fixed) {
                return Ok(());
            }
        }
        let repair::Faults { mendable, lasting } = repair::faults(cx)?;
        for fault in mendable {
            self.mend(Check::Records, fault, || repair::rebuild(&cx.repo));
        }
        for fault in lasting {
            self.report(Check::Records, fault);
        }
        Ok(())
    }
}
