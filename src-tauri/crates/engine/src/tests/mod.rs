//! Tests through [`Engine`](crate::Engine), each in a scratch home. They use modes and links, so they need Unix.
#![cfg(unix)]

mod comparing;
mod databases;
mod discovery;
mod dot_backups;
mod faults;
mod index;
mod preimage;
mod purging;
mod restoring;
mod sources;
mod undoing;
mod untrusted;
mod vault;
mod watching;
mod wire;
mod world;
