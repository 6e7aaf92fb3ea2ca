//! Text from agents and people: reading it, and keeping secrets out of it. Nothing here touches the disk.

pub(crate) mod json;
mod mask;
mod secrets;

pub(crate) use mask::{MASK, command_label, first_line, mask};
pub(crate) use secrets::{has_secret_name, holds_secret};
