//! Finding an agent's latest tool call in its own transcripts, to see whether the hook ran for it.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;
use walkdir::WalkDir;

use crate::text::json;

const MOST_TRANSCRIPTS: usize = 5;
const TAIL_BYTES: u64 = 512 << 10;
/// A transcript that is one JSON document can only be read whole.
const DOCUMENT_BYTES: u64 = 8 << 20;

pub(super) struct Transcripts {
    pub folders: Vec<PathBuf>,
    /// How far beneath a folder they lie.
    pub depth: usize,
    /// How their names end. A `.jsonl` has a row on each line, and any other has its rows in `messages`.
    pub ending: &'static str,
    /// What a row says of edits and commands.
    pub mentions: fn(&Value) -> Vec<Mention<'_>>,
}

/// With the call's id. The hook runs between the two, and may not run for a call that is malformed or refused.
pub(super) enum Mention<'a> {
    Asked(&'a Value),
    Ran(&'a Value),
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Transcripts {
    /// When the model last asked for a call that then ran, if that was after `since`.
    pub fn last_call_after(&self, since: Timestamp) -> Option<Timestamp> {
        let walks = self.folders.iter().flat_map(|folder| {
            WalkDir::new(folder)
                .min_depth(self.depth)
                .max_depth(self.depth)
        });
        let mut written = Vec::from_iter(walks.flatten().filter_map(|file| {
            file.file_name().to_str()?.strip_suffix(self.ending)?;
            let time = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
            (time > since).then(|| (Reverse(time), file.into_path()))
        }));
        written.sort();
        let newest = written.iter().take(MOST_TRANSCRIPTS);
        let last = newest.filter_map(|(_, path)| self.last_call_in(path)).max();
        last.filter(|time| *time > since)
    }

    fn last_call_in(&self, transcript: &Path) -> Option<Timestamp> {
        let rows: Vec<Value> = if self.ending.ends_with(".jsonl") {
            let tail = tail_of(transcript, TAIL_BYTES).ok()?;
            let lines = tail.split(|byte| *byte == b'\n');
            lines.filter_map(|line| json::parse(line).ok()).collect()
        } else {
            let mut whole: Value = json::parse(&tail_of(transcript, DOCUMENT_BYTES).ok()?).ok()?;
            serde_json::from_value(whole.get_mut("messages")?.take()).ok()?
        };
        let mut ran = Vec::new();
        for row in rows.iter().rev() {
            for mention in (self.mentions)(row).into_iter().rev() {
                match mention {
                    Mention::Ran(id) => ran.push(id),
                    Mention::Asked(id) if ran.contains(&id) => return time_of(row),
                    Mention::Asked(_) => {}
                }
            }
        }
        None
    }
}

fn time_of(row: &Value) -> Option<Timestamp> {
    match row["timestamp"].as_str() {
        Some(time) => time.parse().ok(),
        None => Timestamp::from_millisecond(row["ts"].as_i64()?).ok(),
    }
}

pub(super) fn tail_of(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    // Opening a pipe could wait for ever.
    let found = path.metadata()?;
    if found.is_file() {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(found.len().saturating_sub(bytes)))?;
        file.take(bytes).read_to_end(&mut tail)?;
    }
    Ok(tail)
}
