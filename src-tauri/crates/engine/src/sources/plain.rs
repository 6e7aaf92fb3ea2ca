//! What the sources that read plain files have in common.

use std::fs::{
    File, {self},
};
use std::io::{
    Write, {self},
};
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::Reader;
use crate::config::is_same_key;
use crate::disk::{
    Stat, Tree, {self},
};
use crate::error::cause;
use crate::model::{AbsPath, Digest, EntryState, RelPath, Stored};
use crate::text::json;

/// Reads whole copies whose locators are their paths beneath one folder.
pub(super) struct Copies {
    tree: Tree,
    if_missing: &'static str,
}

impl Copies {
    pub fn beneath(folder: &AbsPath, if_missing: &'static str) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(Self { tree: Tree::open(folder)?, if_missing }))
    }

    fn open(&self, stored: &Stored) -> io::Result<File> {
        let path = RelPath::from_stored(&stored.locator).ok_or(io::ErrorKind::InvalidFilename)?;
        self.tree.open_file(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other(self.if_missing),
            _ => error,
        })
    }
}

impl Reader for Copies {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        expect_length(self.open(stored)?.metadata()?.len(), stored)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        expect_length(io::copy(&mut self.open(stored)?, out)?, stored)
    }
}

fn expect_length(length: u64, stored: &Stored) -> io::Result<()> {
    if length == stored.size { Ok(()) } else { Err(io::Error::other(wrong_length(length, stored.size))) }
}

pub(super) fn wrong_length(found: u64, expected: u64) -> String {
    let fault = if found < expected { "is truncated" } else { "has the wrong length" };
    format!("its copy {fault} ({found} bytes, not {expected})")
}

/// The entry for a copy that [`Copies`] will read. `mode` is `None` if the tool does not keep it.
pub(super) fn held(copy: &RelPath, stat: &Stat, mode: Option<u32>) -> EntryState {
    EntryState::Present(Stored { is_link: false, mode, size: stat.size, locator: copy.to_string(), hash: None })
}

/// What lies in a folder, in order; nothing if it cannot be listed.
pub(super) fn children(folder: &AbsPath) -> Vec<AbsPath> {
    let entries = fs::read_dir(folder.to_path()).into_iter().flatten().flatten();
    let mut children: Vec<AbsPath> = entries.map(|entry| AbsPath::new(&entry.path())).collect();
    children.sort();
    children
}

/// The length of every file beneath a folder. None of them is opened.
pub(super) fn size_beneath(folder: &AbsPath) -> u64 {
    let entries = walkdir::WalkDir::new(folder.to_path()).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| Some(entry.metadata().ok()?.len())).sum()
}

/// Changes when any of these files or folders does. `None` while a change could hide behind one's time.
pub(super) fn stamp_of(paths: impl IntoIterator<Item = AbsPath>) -> Option<String> {
    let mut stamp = Digest::new("stamp", "");
    for path in paths {
        if let Ok(metadata) = path.to_path().metadata() {
            let modified = metadata.modified().ok().filter(|time| !disk::is_racy(*time))?;
            stamp.add(path.as_str()).add(format!("{} {modified:?} {:?}", metadata.len(), metadata.permissions()));
        }
    }
    Some(stamp.finish())
}

/// One stamp for a store's named parts; `None` if any of them has none.
pub(super) fn joined<'a>(parts: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Option<String> {
    let mut whole = Digest::new("parts", "");
    for (name, stamp) in parts {
        whole.add(name).add(stamp?);
    }
    Some(whole.finish())
}

/// Null if there is no such file. The error completes "It cannot be read: …".
pub(super) fn read_json(path: &Path) -> Result<Value, String> {
    match disk::read_text_file(path).map_err(|error| cause(&error))? {
        Some(text) => json::parse(text.as_bytes()).map_err(|error| error.to_string()),
        None => Ok(Value::Null),
    }
}

pub(super) trait Fields {
    /// Null if it is missing. A script that rewrote the file may have spelled its keys another way.
    fn field(&self, key: &str) -> &Value;
}

impl Fields for Value {
    fn field(&self, key: &str) -> &Value {
        let respelled = || self.as_object()?.iter().find(|(typed, _)| is_same_key(typed, key)).map(|(_, value)| value);
        self.get(key).or_else(respelled).unwrap_or(&Value::Null)
    }
}

pub(super) fn time_from(millis: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(millis.as_f64()? as i64).ok()
}

/// A title such as "Before “Add a test”".
pub(super) fn of_prompt(when: &str, text: Option<&String>) -> String {
    text.map_or_else(|| format!("{when} a prompt"), |text| format!("{when} “{text}”"))
}
