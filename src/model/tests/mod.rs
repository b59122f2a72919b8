//! The model's tests. Each rule has a small one, and `properties` tries random sequences of all.

mod agents;
mod damage;
mod fallbacks;
mod flows;
mod gates;
mod handoffs;
mod ownership;
mod parents;
mod paths;
mod plans;
mod policy;
mod properties;
mod pushes;
mod questions;
mod random;
mod records;
mod repairs;
mod replay;
mod rescues;
mod samples;
mod scrubbing;
mod snapshots;
mod sprints;
mod tasks;
mod unknown_fields;
mod world;
