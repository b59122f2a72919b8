//! Plans that are checklists with an id on each item: those of spec-kit, Kiro and OpenSpec.

mod checklist;
pub mod numbered;
mod sequence;
pub mod spec_kit;
