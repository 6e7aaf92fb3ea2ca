//! The calls that the window and the command line make. Only this layer holds all of the engine's parts.

mod background;
mod calls;
mod changes;
mod engine;
mod home;
mod lost;
mod places;
mod plans;
mod relink;
mod repair;
mod safeguards;
mod setup;
mod times;
pub mod words;

pub use calls::AfterPruning;
pub use engine::Engine;
pub use lost::VersionLines;
pub use plans::{Control, Offer, PlanStore};
pub use repair::RepairPlan;
pub use safeguards::{FoundPrograms, ProjectState, Safeguards};
pub use setup::{ProtectAllPlan, SetupReport};
