//! What a shell command would do, worked out from bash's grammar. No part of a command is ever run.
//!
//! `statements` follows a command as the shell would, with `expansion` for its words and `calls` for each program. They
//! share one `walk::Walk`, which collects the effects. To teach Backtrail another program, add a row in `programs`.

mod archives;
mod argument;
mod calls;
mod effect;
mod expansion;
mod files;
mod find;
mod git;
mod inline_scripts;
mod operands;
mod output;
mod parse;
mod paths;
mod plain_forms;
mod preamble;
mod programs;
mod read_only;
mod statements;
mod targets;
#[cfg(test)]
mod tests;
mod walk;
mod windows;
mod word;

pub(crate) use argument::Certainty;
pub(crate) use effect::{Effect, Effects, Harm};
pub(crate) use paths::join;
pub(crate) use plain_forms::{PlainForm, discards, here_documents, plain_form};
pub(crate) use preamble::without_preamble;
pub(crate) use read_only::is_read_only;
pub(crate) use targets::{Grammar, effects, targets, targets_in};
pub(crate) use walk::Surroundings;
