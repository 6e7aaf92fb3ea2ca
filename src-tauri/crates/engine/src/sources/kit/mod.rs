//! Helpers that several readers share.

mod copies;
pub(crate) mod editors;
mod files;
pub(super) mod ids;
mod json;
pub(super) mod jsonl;
pub(super) mod opencode;
pub(super) mod shadow_git;
mod titles;
pub(super) mod transcripts;

pub(super) use copies::{Copies, present, wrong_length};
pub(super) use files::{beside, children, own_store, size_beneath, store_inside};
pub(super) use json::{Fields, read_json, time_from};
pub(super) use titles::of_prompt;
