//! What a hook has said when its harness was not listening. It waits in this clone for a hook that
//! is heard.

use serde::{Deserialize, Serialize};

use crate::engine::Context;
use crate::store::local::UNHEARD;

/// How many warnings wait, the newest.
const MOST: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Unheard {
    /// The session has yet to get its name and the preflight.
    pub preflight: bool,
    pub warnings: Vec<String>,
}

fn file(cx: &Context) -> Option<String> {
    Some(format!("{UNHEARD}/{}", cx.caller.session?.key))
}

impl Unheard {
    /// What waits for the caller's session, which then waits no longer.
    pub fn take(cx: &Context) -> Self {
        let read = |file: String| {
            let content = std::fs::read(cx.repo.local_path(&file)).ok()?;
            cx.repo.remove_local(&file).ok()?;
            serde_json::from_slice(&content).ok()
        };
        file(cx).and_then(read).unwrap_or_default()
    }

    /// Adds this to what waits.
    pub fn keep(self, cx: &Context) {
        let Some(file) = file(cx) else { return };
        if !self.preflight && self.warnings.is_empty() {
            return;
        }
        let mut all = Self::take(cx);
        all.preflight |= self.preflight;
        all.warnings
            .retain(|earlier| !self.warnings.contains(earlier));
        all.warnings.extend(self.warnings);
        all.warnings
            .drain(..all.warnings.len().saturating_sub(MOST));
        // If this fails, the agent is no worse off than with no hook.
        let _ = cx
            .repo
            .write_local(&file, &serde_json::to_vec(&all).unwrap_or_default());
    }
}
