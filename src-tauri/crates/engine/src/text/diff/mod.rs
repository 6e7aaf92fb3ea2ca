//! Compares two versions of a file, and writes patches. Nothing here reads a store or the disk.

mod compare;
mod lines;
mod marks;
pub(crate) mod patch;
mod picture;
mod splice;
mod text;
mod undo;

pub use compare::Status;
pub(crate) use compare::TextDiff;
pub use marks::Hunk;
pub(crate) use marks::hunks;
pub(crate) use picture::picture_type;
pub(crate) use splice::Lines;
pub(crate) use text::Text;
pub(crate) use undo::undo_edit;

/// Files larger than this are compared by hash alone. They restore like any other file.
pub(crate) const SIZE_LIMIT: u64 = 16 << 20;

#[cfg(test)]
mod tests;
