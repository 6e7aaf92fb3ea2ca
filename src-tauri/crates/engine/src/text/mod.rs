//! Decodes, compares and splices text, and keeps secrets out of it. Nothing here touches the disk.

mod decode;
pub(crate) mod diff;
mod edits;
mod hunks;
pub(crate) mod json;
mod mask;
mod secrets;
mod shape;

pub(crate) use decode::{DecodeError, decode, decode_lossy};
pub use diff::{Hunk, Status};
pub(crate) use edits::{Replayed, replay};
pub(crate) use mask::{MASK, command_label, first_line, mask};
pub(crate) use secrets::{has_secret_name, holds_secret};
pub(crate) use shape::{Endings, plain};
