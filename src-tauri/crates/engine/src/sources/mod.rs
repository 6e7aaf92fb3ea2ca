//! Reads other tools' stores, and the vault. Each kind of store has one folder here and one line in [`SOURCES`].
//! `docs/adding-a-store.md` shows how to add one.

// The readers.
mod claude_code;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod dot_backups;
mod gemini;
mod git;
mod kilo_nested;
mod memory_handoffs;
mod opencode;
mod preimage;
mod qwen;
mod roo;
mod sidecar;
mod trash;
mod vault;
mod vscode;
mod vscode_chat;
mod vscode_unsaved;

// The framework, and the helpers that readers share.
mod info;
mod kept_rows;
mod kit;
mod open_store;
mod output;
mod parser;
mod placer;
mod pruning;
mod reading;
mod record;
mod source;
mod spots;
mod stamp;
mod update;

use std::path::Path;

pub(crate) use info::{Colour, StoreInfo};
pub(crate) use kept_rows::write_rows;
#[cfg(test)]
pub(crate) use kit::editors as vscode_names;
pub(crate) use kit::opencode::config_dir as agent_config_dir;
pub(crate) use open_store::{Capture, CapturedRow, CapturedTable, OpenStore};
pub(crate) use output::Output;
pub(crate) use parser::{Input, Inventory, Memos, Parser};
pub(crate) use placer::Placer;
pub(crate) use pruning::{Candidate, Expiry, ExpirySetting, Lifetime, Objections, Pruner, Removal};
pub(crate) use reading::{Batches, ReadOutcome, ReadRequest};
pub(crate) use record::{Listing, Record};
pub(crate) use source::{Notes, Places, Scattered, Source, Watched};
pub(crate) use spots::Spots;
pub(crate) use stamp::{CONSTANT_STAMP, Stamp};
pub(crate) use update::{IndexView, Indexed, IndexedRecord, ParsedPart, Recheck, Update};
pub(crate) use vault::store as vault_store;

use crate::model::{AbsPath, Store};

/// Every kind of store. Those that name their projects come before those whose projects have to be worked out.
pub(crate) static SOURCES: &[&dyn Source] = &[
    &dot_backups::DotBackups,
    &preimage::Preimage,
    &claude_code::ClaudeCode,
    &opencode::OpenCode,
    &kilo_nested::KiloNested,
    &codex::Codex,
    &gemini::Gemini,
    &qwen::Qwen,
    &copilot::Copilot,
    &cline::Cline,
    &roo::Roo,
    &vscode_chat::VsCodeChat,
    &cursor::Cursor,
    &vscode::VsCode,
    &vscode_unsaved::VsCodeUnsaved,
    &git::Git,
    &trash::Trash,
    &sidecar::Sidecar::skipping(is_named_like_store),
    &memory_handoffs::MemoryHandoffs,
    &vault::OwnVault,
];

pub(crate) fn by_kind(kind: &str) -> Option<&'static dyn Source> {
    SOURCES.iter().copied().find(|source| source.kind() == kind)
}

pub(crate) fn has_leftovers(kind: &str) -> bool {
    by_kind(kind).is_some_and(|source| source.has_leftovers())
}

/// The store that a folder at `path` would be, judged by its name alone.
pub(crate) fn store_named(path: &Path) -> Option<Store> {
    let (source, name) = SOURCES
        .iter()
        .filter_map(|source| Some((source, source.folder_name()?)))
        .find(|(_, name)| path.ends_with(name))?;
    let path = AbsPath::new(path);
    Some(Store {
        kind: source.kind(),
        project: path.ancestors().nth(name.split('/').count()),
        path,
        trusted: false,
    })
}

fn is_named_like_store(path: &Path) -> bool {
    store_named(path).is_some()
}

/// The store at `path`, judged by its name and by what it holds.
pub(crate) fn store_at(path: &Path) -> Option<Store> {
    store_named(path).filter(|store| {
        path.is_dir() && by_kind(store.kind).is_some_and(|source| source.has_shape(&store.path))
    })
}

/// The kind of store whose scattered files have names like this one.
pub(crate) fn scatterer_of(path: &Path) -> Option<&'static dyn Scattered> {
    SOURCES
        .iter()
        .filter_map(|source| source.scattered())
        .find(|files| files.is_store_file(path))
}
