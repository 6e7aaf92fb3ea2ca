//! Text from agents and people: reading it, and keeping secrets out of it. Nothing here touches the disk.

pub(crate) mod diff;
pub(crate) mod json;
mod mask;
mod secrets;

pub use diff::{Hunk, Status};
pub(crate) use mask::{MASK, command_label, first_line, mask};
pub(crate) use secrets::{has_secret_name, holds_secret};
