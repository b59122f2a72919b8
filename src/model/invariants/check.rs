//! All of the invariants, together.

use super::violation::Violation;
use super::{Accounts, agreement, cycles, gates, owners, paths, proofs, references};
use crate::model::{Case, Draft, Result, Timestamp};

/// The invariants that the records have to keep, however they came to be.
pub fn check_records(draft: &Draft<'_>, now: Timestamp, case: Case) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for clash in paths::clashes(draft, now, case)? {
        violations.push(Violation::SharedPath(Box::new(clash)));
    }
    violations.extend(
        references::dangling(draft)?
            .into_iter()
            .map(Violation::Dangling),
    );
    for (edge, tasks) in cycles::cycles(draft)? {
        violations.push(Violation::Cycle { edge, tasks });
    }
    violations.extend(agreement::check(draft)?);
    Ok(violations)
}

/// The invariants that a change has to keep, given the events that account for it.
pub fn check_change(
    draft: &Draft<'_>,
    accounts: &Accounts,
    now: Timestamp,
    case: Case,
) -> Result<Vec<Violation>> {
    let mut violations = check_records(draft, now, case)?;
    violations.extend(owners::check(draft, accounts)?);
    violations.extend(gates::check(draft, accounts)?);
    violations.extend(proofs::check(draft, accounts)?);
    violations.extend(agreement::check_nothing_vanishes(draft, accounts)?);
    Ok(violations)
}

/// What a server refuses: a change's violations, less those that a clone of release 0.1 may have
/// made with ordinary commands. Such a clone cannot set a refused event aside, and would be stuck.
pub fn check_push(
    draft: &Draft<'_>,
    accounts: &Accounts,
    now: Timestamp,
    case: Case,
) -> Result<Vec<Violation>> {
    let mut violations = check_change(draft, accounts, now, case)?;
    if accounts.has_events() {
        violations.retain(|violation| !violation.is_within_reach_of_first_release());
    }
    Ok(violations)
}
