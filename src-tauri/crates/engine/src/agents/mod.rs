//! Agents' hooks: installing them, and saving files when one of them runs.
//!
//! To add an agent, write one file that implements `adapter::Adapter`, and give it a line in `list.rs`.

mod adapter;
mod deadline;
mod failures;
mod install;
mod list;
mod save_first;

mod claude_code;
mod opencode;

pub use deadline::HookFollowUp;
pub(crate) use deadline::answer_hook;
pub(crate) use failures::{problems, stamp as failures_stamp};
pub use install::{HookPlan, HookStatus};
pub(crate) use install::{apply, plan_hook, statuses};
pub use list::Agent;
pub(crate) use save_first::catch_up;
#[cfg(test)]
pub(crate) use save_first::save_before_call;
