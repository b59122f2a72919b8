//! Every test here runs the real binary and real git, apart from the user's config and environment.
#![cfg(unix)]

mod agents;
mod audit;
mod board;
mod channel;
mod common_flags;
mod damage;
mod declined;
mod effort;
mod faults;
mod gates;
mod handoffs;
mod hooks;
mod invariants;
mod layouts;
mod listing;
mod manual;
mod mcp;
mod naming;
mod ownership;
mod pages;
mod released;
mod settings;
mod simulation;
mod sprints;
mod store;
mod support;
mod sync;
mod tasks;
mod transports;
