//! Tests through [`Engine`](crate::Engine), each in a scratch home.

mod checkpoints;
mod claude_code;
mod comparing;
mod databases;
mod discovery;
mod dot_backups;
mod faults;
mod files;
mod forgetting;
mod grep;
mod hooks;
mod index;
mod kilo_nested;
mod moving;
mod notes;
mod opencode;
#[cfg(unix)]
mod outside;
mod past;
mod pins;
mod preimage;
mod protecting;
mod pruning;
mod purging;
mod random_damage;
mod recent;
mod restoring;
mod retention;
mod reverting;
mod sidecars;
mod sources;
mod system;
mod tables;
mod tools;
mod undoing;
mod untrusted;
mod vault;
mod vscode;
mod watching;
#[cfg(windows)]
mod windows;
mod wire;
mod world;
