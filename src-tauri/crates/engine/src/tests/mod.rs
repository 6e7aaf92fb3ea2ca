//! Tests through [`Engine`](crate::Engine), each in a scratch home. They use modes and links, so they need Unix.
#![cfg(unix)]

mod comparing;
mod databases;
mod discovery;
mod dot_backups;
mod faults;
mod files;
mod index;
mod outside;
mod pins;
mod preimage;
mod pruning;
mod purging;
mod recent;
mod restoring;
mod retention;
mod sources;
mod undoing;
mod untrusted;
mod vault;
mod watching;
mod wire;
mod world;
