//! What work cost.

use super::acting::Acting;
use crate::model::{Effort, EffortId, EffortLabel, Result, WithUnknown};

impl Acting<'_, '_> {
    /// Effort from a transcript has the same id wherever it is recorded, and the fuller reading
    /// stands.
    pub(super) fn record_effort(&mut self, effort: &Effort) -> Result<()> {
        if self
            .draft
            .get(&effort.id)?
            .is_none_or(|old| old.usage.total() < effort.usage.total())
        {
            self.draft.put(effort.id, effort.clone());
        }
        Ok(())
    }

    pub(super) fn label_effort(
        &mut self,
        id: EffortId,
        label: &WithUnknown<EffortLabel>,
    ) -> Result<()> {
        let mut effort = self.draft.require(&id)?;
        effort.label = EffortLabel {
            task: label.task.or(effort.label.task),
            sprint: label.sprint.clone().or(effort.label.sprint),
            role: label.role.clone().or(effort.label.role),
        };
        effort.unknown.extend(label.unknown.clone());
        self.draft.put(id, effort);
        Ok(())
    }
}
