//! Tests through [`Engine`](crate::Engine), each in a scratch home.

mod accidents;
mod ageing;
mod agent;
mod changes;
mod changes_model;
mod checkpoints;
mod chunks;
mod claude_code;
mod comparing;
mod databases;
mod discovery;
mod dot_backups;
#[cfg(unix)]
mod external_tools;
mod faults;
mod files;
#[cfg(unix)]
mod folders;
mod forgetting;
#[cfg(unix)]
mod git_history;
mod grep;
mod home;
mod hook_records;
mod hooks;
mod ignoring;
#[cfg(target_os = "linux")]
mod ignoring_at_random;
mod index;
mod kilo_nested;
mod layers;
mod live_databases;
mod losses;
mod moving;
mod notes;
mod one_bad_thing;
mod opencode;
mod past;
mod pins;
mod preimage;
mod protecting;
mod pruning;
mod pruning_model;
mod pruning_versions;
mod purging;
mod random_damage;
#[cfg(unix)]
mod reach;
mod recent;
mod repairing;
#[cfg(unix)]
mod repository;
mod restoring;
mod retention;
mod reverting;
mod sidecars;
mod sources;
mod spool;
mod system;
mod tables;
mod tools;
mod undoing;
mod undoing_changes;
mod untrusted;
mod vault;
mod vscode;
mod watching;
#[cfg(windows)]
mod windows;
mod wire;
mod world;
