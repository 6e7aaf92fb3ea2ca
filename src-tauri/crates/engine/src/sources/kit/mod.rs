//! Helpers that several readers share.

mod copies;
mod files;
pub(super) mod ids;
mod json;
pub(super) mod jsonl;
pub(super) mod opencode;
pub(super) mod shadow_git;
mod titles;

pub(super) use copies::{Copies, present, wrong_length};
pub(super) use files::{children, size_beneath};
pub(super) use json::{Fields, read_json, time_from};
pub(super) use titles::of_prompt;
