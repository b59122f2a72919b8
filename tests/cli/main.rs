//! Every test here runs the real binary and real git, apart from the user's config and environment.
#![cfg(unix)]

mod agents;
mod audit;
mod board;
mod channel;
mod checkout;
mod common_flags;
mod damage;
mod declined;
mod drift;
mod effort;
mod faults;
mod gates;
mod handoffs;
mod hooks;
mod invariants;
mod layouts;
mod lfs;
mod listing;
mod manual;
mod mcp;
mod naming;
mod ownership;
mod pages;
mod released;
mod settings;
mod simulation;
mod snapshots;
mod sprints;
mod store;
mod submodules;
mod support;
mod sync;
mod tasks;
mod transports;
mod trees;
