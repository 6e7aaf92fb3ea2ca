//! The work that goes on in the background.

mod jobs;
mod problems;
pub(crate) mod protect;
pub(crate) mod record;
pub(crate) mod watch;

pub(crate) use jobs::Jobs;
pub(crate) use problems::JobProblems;
pub use protect::{ProtectReport, Protection};
pub use record::Recorder;
pub use watch::Watch;
