//! The calls that the window and the command line make. Only this layer holds all of the engine's parts.

mod background;
mod calls;
mod engine;
mod places;
mod relink;

pub use engine::Engine;
