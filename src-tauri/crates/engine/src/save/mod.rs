//! Saving files into the vault: before a restore replaces them, at a checkpoint, and from other tools' stores.

mod attributes;
mod budget;
mod checkpoint;
mod copy;
mod databases;
mod delivery;
mod git_objects;
pub(crate) mod import;
mod intake;
mod live_databases;
mod new_row;
mod online_only;
pub(crate) mod pins;
mod pre_restore;
mod progress;
mod reading;
mod repositories;
mod request;
mod scan;
mod survey;

pub(crate) use attributes::attributes_on_disk;
pub(crate) use budget::{LARGE_FILE, MOST_NAMED_BYTES};
pub use checkpoint::CheckpointReport;
pub(crate) use checkpoint::{Taken, checkpoint, record_without_state, take};
#[cfg(test)]
pub(crate) use intake::Intake;
pub use pins::PinReport;
pub(crate) use pre_restore::{Saved, Steps, cannot_save, changed, expect, save_first};
pub(crate) use progress::Ticking;
pub use request::CheckpointRequest;
pub(crate) use request::{CheckpointOptions, NamedFiles};
pub(crate) use scan::Scan;
