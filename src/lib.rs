#![allow(dead_code, unused_imports)]
mod document;
mod error;
mod git;
mod harness;
mod model;
mod ops;
mod store;
mod sync;
mod yaml;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
