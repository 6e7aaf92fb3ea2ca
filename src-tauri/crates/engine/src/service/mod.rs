//! The background service, which runs in the app or as `backtrail record`.
//!
//! The service is a set of jobs. Each job has its own mailbox and runs beside the others, so a slow job delays no other.
//!
//! | Job | What it does | Needs the lease |
//! |---|---|---|
//! | `monitor` | Takes the lease, notices sleep, and sends the other jobs a tick each second while things change | No |
//! | `dispatcher` | Passes the file watcher's events to the follower and the recorder | No |
//! | `follower` | Refreshes the index when a store changes, and announces changes on disk | No |
//! | `searcher` | Searches the roots for new projects | No |
//! | `loss_alarm` | Announces losses of many files | No |
//! | `recorder` | Takes a checkpoint of a protected project after each change | Yes |
//! | `upkeep` | Protects agents' new projects, imports other tools' snapshots and prunes the vault | Yes |

pub(crate) mod agent_projects;
mod budget;
mod detached;
mod dispatcher;
mod follower;
mod handle;
mod job;
mod lease;
pub(crate) mod login;
mod loss_alarm;
mod monitor;
mod pace;
mod parts;
pub(crate) mod protect;
mod recorder;
mod searcher;
mod shared;
mod status;
mod system_watcher;
mod upkeep;
mod watcher;

pub use budget::{Budget, Unfit};
pub use detached::start_detached;
pub use handle::Service;
pub(crate) use parts::EngineParts;
pub use protect::{ProtectReport, Protection};
pub use status::ServiceStatus;
pub(crate) use status::StatusBoard;
