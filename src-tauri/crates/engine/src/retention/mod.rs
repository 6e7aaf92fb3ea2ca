//! How long snapshots and versions are kept. Pruning is a plan, then that plan applied; only the vault is ever pruned unasked.

mod ageing;
mod apply;
mod automatic;
mod cap;
mod expendable;
pub(crate) mod forget;
mod limits;
mod needs;
mod notes;
mod old_versions;
mod over_cap;
mod plan;
mod planning;
mod records;
mod step_ends;
mod survey;
mod tools;
mod vault_rules;

pub use forget::{ForgetPlan, LabelPlan};
pub use limits::Limits;
pub(crate) use limits::note_limits;

pub use apply::PruneReport;
pub(crate) use apply::apply;
pub(crate) use automatic::{is_prune_due, prune_if_due};
pub use cap::{CapCut, VaultUse};
pub(crate) use cap::{cap_cuts, set_cap, vault_use, warnings as cap_warnings};
pub use plan::{OldVersion, PrunePlan, StorePrune, Verdict};
pub(crate) use planning::plan_prune;
pub use tools::ToolRetention;
pub(crate) use tools::{set_tool_retention, tool_retention};
