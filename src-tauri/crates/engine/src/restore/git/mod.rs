//! Planning what a restore does in git directories.
//!
//! `rewind` takes a change out of a picture of one directory, `objects` finds the objects that the picture then needs,
//! and `planner` turns the difference between that picture and the disk into steps. `locks` is for applying them.

mod locks;
mod objects;
mod planner;
mod refs;
mod rewind;

pub(super) use locks::{GitLocks, remove_stale_locks};
pub(super) use planner::{GitPlan, GitPlanner, StuckCheckout};
