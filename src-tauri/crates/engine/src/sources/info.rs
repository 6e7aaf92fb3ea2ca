//! The fixed facts about a kind of store: what it is called, and how the window shows it.

use serde::Serialize;

pub(crate) struct StoreInfo {
    /// The name that the command line, the JSON output and the index use. It must never change.
    pub kind: &'static str,
    /// The name that the window shows.
    pub title: &'static str,
    /// One sentence that says what such a store holds.
    pub description: &'static str,
    pub colour: Colour,
    /// Pairs of an agent and a title. A snapshot that one of these agents took is shown under that title instead.
    pub agent_titles: &'static [(&'static str, &'static str)],
}

/// A CSS colour for each of the window's two themes.
#[derive(Debug, Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Colour {
    pub light: &'static str,
    pub dark: &'static str,
}
