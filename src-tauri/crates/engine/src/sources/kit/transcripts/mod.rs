//! What the readers of agents' transcripts share. A reader only says what happened, as facts; `replay` works out the
//! versions.

mod commands;
mod found;
mod gemini_tools;
mod patches;
mod session;

pub(crate) use commands::{Printed, Ran};
pub(crate) use found::{Found, Piece, copy_at};
pub(crate) use gemini_tools::ToolCall;
pub(crate) use patches::patch_facts;
pub(crate) use session::{Facts, Session, Typed, add_transcripts, field, follow, millis};
