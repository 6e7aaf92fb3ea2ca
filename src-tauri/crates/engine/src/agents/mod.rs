//! Agents' hooks: installing them, and recording each call with the files that it concerns.
//!
//! To add an agent, write one file that implements `adapter::Adapter`, and give it a line in `list.rs`.

mod adapter;
mod answer;
mod caption;
mod deadline;
mod failures;
mod findings;
mod install;
mod list;
mod named;
mod own_folders;
mod question;
mod reach;
mod rows;
mod session;
mod tool_paths;

mod claude_code;
mod opencode;

pub(crate) use answer::catch_up;
#[cfg(test)]
pub(crate) use answer::record_call;
pub(crate) use deadline::answer_hook;
pub use deadline::{HookAnswer, HookFollowUp};
pub(crate) use failures::{problems, stamp as failures_stamp};
#[cfg(test)]
pub(crate) use findings::Findings;
pub use install::{HookPlan, HookStatus};
pub(crate) use install::{apply, plan_hook, statuses};
pub use list::Agent;
pub(crate) use own_folders::without_own_folders;
