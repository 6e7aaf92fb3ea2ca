//! Decodes, compares and splices text, and keeps secrets out of it. Nothing here touches the disk.

mod decode;
pub(crate) mod diff;
pub(crate) mod json;
mod mask;
mod secrets;

pub(crate) use decode::{DecodeError, decode, decode_lossy};
pub use diff::{Hunk, Status};
pub(crate) use mask::{MASK, command_label, first_line, mask};
pub(crate) use secrets::{has_secret_name, holds_secret};
