//! `git handoff`: tasks and handoffs for coding agents, kept in git.
//!
//! The promised interface is the command line, its JSON and the stored format, so the library shows
//! only its entry point. `docs/architecture.md` is the map of what lies behind it.

mod document;
mod engine;
mod error;
mod evidence;
mod front;
mod git;
mod harness;
mod model;
mod ops;
mod os;
mod store;
mod sync;
mod warning;
mod yaml;

pub use front::main;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
