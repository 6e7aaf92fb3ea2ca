//! Agents' hooks: installing them, and recording each call with the files that it concerns.
//!
//! To add an agent, write one file that implements `adapter::Adapter`, and give it a line in `list.rs`.

mod adapter;
mod answer;
mod caption;
mod deadline;
mod failures;
mod findings;
mod health;
mod hook_file;
mod input;
mod install;
mod kit;
mod launch;
mod list;
mod named;
mod own_folders;
mod program;
mod question;
mod reach;
mod rows;
mod session;
mod tool_paths;
mod transcripts;

mod claude_code;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod qwen;

pub(crate) use answer::catch_up;
#[cfg(test)]
pub(crate) use answer::record_call;
pub(crate) use deadline::answer_hook;
pub use deadline::{HookAnswer, HookFollowUp};
pub(crate) use failures::{problems, stamp as failures_stamp};
#[cfg(test)]
pub(crate) use findings::Findings;
pub use health::HookStatus;
pub(crate) use health::{status_of, statuses};
pub use hook_file::HookTrouble;
pub use install::HookPlan;
pub(crate) use install::{apply, plan_hook};
pub use list::Agent;
pub(crate) use own_folders::without_own_folders;
pub use program::lasting_path;
