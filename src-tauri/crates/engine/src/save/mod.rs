//! Saving files into the vault: before a restore replaces them, at a checkpoint, and from other tools' stores.

mod checkpoint;
mod copy;
mod databases;
pub(crate) mod import;
mod intake;
mod live_databases;
pub(crate) mod pins;
mod pre_restore;
mod scan;

pub use checkpoint::{CheckpointReport, CheckpointRequest};
pub(crate) use checkpoint::{Occasion, checkpoint, take};
pub(crate) use copy::Copier;
#[cfg(test)]
pub(crate) use intake::Intake;
pub use pins::PinReport;
pub(crate) use pre_restore::{Saved, Steps, Ticking, cannot_save, changed, expect, save_first};
pub(crate) use scan::Scan;
