//! What a shell command would do, worked out from bash's grammar. No part of a command is ever run.

mod parse;
mod paths;
mod preamble;
mod programs;
mod read_only;
mod targets;
#[cfg(test)]
mod tests;
mod word;

pub(crate) use paths::join;
pub(crate) use preamble::without_preamble;
pub(crate) use read_only::is_read_only;
pub(crate) use targets::targets;
