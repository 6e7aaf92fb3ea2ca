//! Picks the prompts, copies and edits out of a transcript's rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;

use jiff::Timestamp;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calls::Calls;
use super::row::{ROW_TYPES, Row, typed_text};
use crate::model::AbsPath;
use crate::shell;
use crate::sources::Output;
use crate::sources::kit::jsonl::JsonLines;
use crate::sources::kit::transcripts::{Facts, Session, field};
use crate::text::{first_line, json};

/// How many of the user's messages wait for a snapshot's row. That row may follow its prompt's, but never by much.
const PROMPTS_AWAITED: usize = 8;
/// The tools that can change a tracked file without saying so.
const UNTRACKED_TOOLS: [&str; 4] = ["Bash", "PowerShell", "Task", "Agent"];

/// All that is kept of a session. This is the part's memo.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Transcript {
    pub session: Session,
    /// Where the session started, which relative keys start from.
    pub cwd: Option<String>,
    /// Every copy, listed once, because prompts repeat most of them.
    pub backups: Vec<Backup>,
    pub prompts: Vec<Prompt>,
    /// Where the user's last messages start, if no snapshot has named them yet. They may not be prompts at all, so
    /// their words are read again and not kept.
    awaited_at: Vec<u64>,
    #[serde(skip)]
    awaited: Vec<(u64, String, Typed)>,
    /// How many rows of file history could not be parsed.
    pub damaged: usize,
    #[serde(skip)]
    pub is_torn: bool,
    #[serde(skip)]
    numbers: BTreeMap<Backup, usize>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Backup {
    pub key: String,
    /// `None`: the file did not exist.
    pub blob: Option<String>,
    pub is_first: bool,
    pub time: Option<Timestamp>,
    pub real_folder: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Typed {
    pub text: Option<String>,
    pub time: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Prompt {
    pub id: String,
    pub typed: Option<Typed>,
    pub recorded: Option<Timestamp>,
    /// Positions in `Transcript::backups`, one for each tracked file.
    pub files: Vec<usize>,
    /// The paths that its edits and writes reported, each with the time of the last.
    pub edited: BTreeMap<String, Option<Timestamp>>,
    /// The same for the keys that its shell commands plainly wrote to.
    pub written_by_shell: BTreeMap<String, Option<Timestamp>>,
    pub ran_untracked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edited {
    file_path: String,
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

impl Transcript {
    /// Adds the rows that were written since the last reading, or starts again if the file was rewritten.
    pub fn read_on(
        mut self,
        file: &AbsPath,
        facts: Facts<'_>,
        mut calls: Calls<'_>,
        output: &mut Output<'_>,
    ) -> io::Result<Self> {
        let mut lines = JsonLines::for_single_rows(File::open(file.to_path())?);
        if !self.session.can_resume(&mut lines)? {
            self = Self::default();
        }
        self.numbers = self.backups.iter().cloned().zip(0..).collect();
        for offset in std::mem::take(&mut self.awaited_at) {
            if let Ok(row) = serde_json::from_slice(lines.row_at(offset)?) {
                self.take_message(&row, offset);
            }
        }
        let earlier = Some(std::mem::take(&mut self.session));
        (self.session, self.is_torn) =
            facts.read_on(file, earlier, output, |facts, bytes, offset| {
                match serde_json::from_slice::<Row<'_>>(bytes) {
                    Ok(row) => {
                        facts.count_unless_among(ROW_TYPES, &row.kind);
                        self.take(&row, bytes, offset);
                        calls.take(facts, &row, offset);
                    }
                    Err(_) if memmem::find(bytes, b"\"file-history-").is_some() => {
                        self.damaged += 1
                    }
                    Err(_) => facts.count_damaged_row(bytes),
                }
            })?;
        self.awaited_at = self.awaited.iter().map(|(offset, ..)| *offset).collect();
        Ok(self)
    }

    fn take(&mut self, row: &Row<'_>, bytes: &[u8], offset: u64) {
        let has = |word: &str| memmem::find(bytes, word.as_bytes()).is_some();
        self.cwd = self.cwd.take().or_else(|| field(row.cwd));
        match &*row.kind {
            "user" if row.tool_use_result.is_some() => {
                if let Some(prompt) = self
                    .prompts
                    .last_mut()
                    .filter(|_| has("\"structuredPatch\"") || !has("\"file\":"))
                    && let Some(edited) = row
                        .tool_use_result
                        .and_then(|raw| serde_json::from_str::<Edited>(raw.get()).ok())
                {
                    prompt.edited.insert(edited.file_path, field(row.timestamp));
                }
            }
            "user" => self.take_message(row, offset),
            "assistant" if UNTRACKED_TOOLS.into_iter().any(has) => self.take_calls(
                &field(row.message).unwrap_or_default(),
                field(row.timestamp),
                field::<String>(row.cwd).as_deref(),
            ),
            "file-history-snapshot" | "file-history-delta" => {
                let taken = json::parse(bytes)
                    .ok()
                    .and_then(|row| self.take_history(&row));
                self.damaged += usize::from(taken.is_none());
            }
            _ => {}
        }
    }

    fn take_message(&mut self, row: &Row<'_>, offset: u64) {
        let Some((id, message)) = field::<String>(row.uuid).zip(field::<Value>(row.message)) else {
            return;
        };
        let mut blocks = message["content"].as_array().into_iter().flatten();
        if blocks.any(|block| block["type"] == "tool_result") {
            return;
        }
        let typed = Typed {
            text: typed_text(&message["content"]).and_then(first_line),
            time: field(row.timestamp),
        };
        match self.prompts.iter_mut().rfind(|prompt| prompt.id == id) {
            Some(prompt) => drop(prompt.typed.get_or_insert(typed)),
            None => self.awaited.push((offset, id, typed)),
        }
        self.awaited
            .drain(..self.awaited.len().saturating_sub(PROMPTS_AWAITED));
    }

    /// `folder` is where the shell stood, which follows its earlier `cd`s.
    fn take_calls(&mut self, message: &Value, time: Option<Timestamp>, folder: Option<&str>) {
        let Some(prompt) = self.prompts.last_mut() else {
            return;
        };
        let calls = message["content"].as_array().into_iter().flatten();
        for call in calls.filter(|call| {
            call["type"] == "tool_use" && UNTRACKED_TOOLS.iter().any(|tool| call["name"] == *tool)
        }) {
            prompt.ran_untracked = true;
            let command = call["input"]["command"].as_str().unwrap_or_default();
            let keys = prompt
                .files
                .iter()
                .filter_map(|number| Some(&self.backups.get(*number)?.key));
            let session_folder = self.cwd.as_deref().unwrap_or_default();
            for key in written_keys(
                command,
                folder.unwrap_or(session_folder),
                session_folder,
                keys,
            ) {
                prompt.written_by_shell.insert(key.clone(), time);
            }
        }
    }

    /// Snapshot, update and delta rows all add to their prompt, and the first copy that is named for a file is the one that counts.
    fn take_history(&mut self, row: &Value) -> Option<()> {
        let (id, recorded, files) = match row["snapshot"]["trackedFileBackups"].as_object() {
            Some(files) => {
                let id = row["snapshot"]["messageId"]
                    .as_str()
                    .or(row["messageId"].as_str())?;
                (
                    id,
                    &row["snapshot"]["timestamp"],
                    files
                        .iter()
                        .map(|(key, backup)| (key.as_str(), backup))
                        .collect(),
                )
            }
            None => (
                row["snapshotMessageId"].as_str()?,
                &row["timestamp"],
                vec![(row["trackingPath"].as_str()?, &row["backup"])],
            ),
        };
        let position = self
            .prompts
            .iter()
            .rposition(|prompt| prompt.id == id)
            .unwrap_or_else(|| {
                let typed = self
                    .awaited
                    .extract_if(.., |(_, awaited, _)| awaited == id)
                    .next()
                    .map(|(.., typed)| typed);
                self.prompts.push(Prompt {
                    id: id.into(),
                    typed,
                    recorded: time(recorded),
                    ..Prompt::default()
                });
                self.prompts.len() - 1
            });
        let prompt = &mut self.prompts[position];
        let had: BTreeSet<String> = prompt
            .files
            .iter()
            .filter_map(|number| Some(self.backups.get(*number)?.key.clone()))
            .collect();
        let mut is_sound = true;
        for (key, backup) in files.into_iter().filter(|(key, _)| !had.contains(*key)) {
            // Only a null that is spelled out says that the file did not exist.
            let Some(blob @ (Value::Null | Value::String(_))) = backup.get("backupFileName") else {
                is_sound = false;
                continue;
            };
            let backup = Backup {
                key: key.into(),
                blob: blob.as_str().map(String::from),
                is_first: backup["version"] == 1,
                time: time(&backup["backupTime"]),
                real_folder: backup["realParentDir"].as_str().map(String::from),
            };
            prompt
                .files
                .push(*self.numbers.entry(backup).or_insert_with_key(|backup| {
                    self.backups.push(backup.clone());
                    self.backups.len() - 1
                }));
        }
        is_sound.then_some(())
    }
}

/// Those of the tracked files that a command plainly writes to. A relative key starts from the session's folder.
fn written_keys<'a>(
    command: &str,
    shell_folder: &str,
    session_folder: &str,
    keys: impl Iterator<Item = &'a String>,
) -> Vec<&'a String> {
    let mut keys = keys.peekable();
    if keys.peek().is_none() {
        return Vec::new();
    }
    let with_slashes = |path: &str| path.replace(std::path::MAIN_SEPARATOR, "/");
    let targets = shell::targets(command, &with_slashes(shell_folder), None);
    let is_written = |key: &&String| {
        let path = shell::join(Some(&with_slashes(session_folder)), &with_slashes(key));
        path.is_some_and(|path| targets.iter().any(|target| target.covers(&path)))
    };
    keys.filter(is_written).collect()
}
