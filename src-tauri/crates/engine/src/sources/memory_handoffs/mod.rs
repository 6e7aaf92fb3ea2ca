//! The handoffs and archived lines of opencode-nexusnv-memory. Each is a note, and not a version of any file.

use std::io::{self, Read};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::kit::{self, Copies};
use super::{
    Colour, Input, Inventory, Lifetime, Notes, OpenStore, Output, Parser, Record, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::Context;
use crate::disk::{self, Kind, Stat, Tree};
use crate::model::{AbsPath, Digest, Entry, Problem, RelPath, Snapshot, Store};
use crate::text::first_line;

const KIND: &str = "memory-handoffs";
const MEMORY: &str = ".opencode/memory";
const ARCHIVE: &str = "archive";
const ROTATED_FROM: &str = "activeContext.md";
/// A note has at most 60 lines by default, and its facts are in the first few.
const HEAD_LENGTH: u64 = 64 << 10;

pub(super) struct MemoryHandoffs;

fn utc(format: &str, text: &str) -> Option<Timestamp> {
    TimeZone::UTC
        .to_timestamp(DateTime::strptime(format, text).ok()?)
        .ok()
}

/// The time in a note's name, and its number among those of that second. `None` for any other file.
fn parse_name(native_id: &str) -> Option<(Timestamp, u8)> {
    if let Some(rest) = native_id.strip_prefix("archive/rotated-") {
        Some((
            Timestamp::from_millisecond(rest.split_once("Z-")?.1.split('-').next()?.parse().ok()?)
                .ok()?,
            0,
        ))
    } else if let Some(rest) = native_id.strip_prefix("archive/forgotten-") {
        Some((utc("%Y%m%dT%H%M%S", rest.split_once('Z')?.0)?, 0))
    } else {
        let (time, session) = native_id.split_at_checked(17)?;
        let number = session
            .strip_prefix('-')?
            .split_once('-')
            .and_then(|(_, number)| number.parse().ok());
        Some((utc("%Y-%m-%d-%H%M%S", time)?, number.unwrap_or(0)))
    }
}

/// The value of a line such as "- branch: main".
fn bullet<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| {
            line.strip_prefix("- ")?
                .strip_prefix(key)?
                .strip_prefix(':')
        })
        .map(str::trim)
}

fn record(
    project: &AbsPath,
    tree: &Tree,
    file: &RelPath,
    stat: &Stat,
    named: Timestamp,
) -> io::Result<Record> {
    let mut head = Vec::new();
    tree.open_file(file)?
        .take(HEAD_LENGTH)
        .read_to_end(&mut head)?;
    let text = String::from_utf8_lossy(&head);
    let native_id = file.as_str().trim_end_matches(".md");
    let heading = text
        .trim_start_matches('\u{feff}')
        .lines()
        .next()
        .unwrap_or_default();
    let written = heading
        .strip_prefix("# Handoff ")
        .and_then(|rest| rest.split(' ').next())
        .or(bullet(&text, "When"));
    let time = written.and_then(|time| time.parse().ok()).unwrap_or(named);

    let fact = |key| bullet(&text, key).and_then(first_line);
    let branch = fact("branch").filter(|branch| branch != "unknown");
    let on_branch = branch
        .as_ref()
        .map(|branch| format!(" on {branch}"))
        .unwrap_or_default();
    let (tool, title, label) = if native_id.starts_with("archive/rotated-") {
        (
            "rotated",
            format!("Lines rotated out of {ROTATED_FROM}"),
            Some(ROTATED_FROM.into()),
        )
    } else if native_id.starts_with("archive/") {
        (
            "forgotten",
            format!(
                "Lines forgotten from {}",
                fact("File").as_deref().unwrap_or("memory")
            ),
            fact("File"),
        )
    } else if heading.contains("compaction") {
        (
            "compaction",
            format!("Summary at compaction{on_branch}"),
            branch,
        )
    } else {
        ("handoff", format!("Handoff{on_branch}"), branch)
    };
    let id = Digest::new(KIND, native_id).add(&head).finish();
    let snapshot = Snapshot {
        label,
        title,
        agent: Some("opencode".into()),
        tool: Some(tool.into()),
        session: fact("session").filter(|_| file.parent().is_none()),
        note: true,
        ..Snapshot::new(id, KIND, native_id.into(), project.clone(), time)
    };
    let entries = vec![Entry::new(
        tree.path().join(file),
        kit::present(file, stat, None),
    )];
    Ok(Record {
        bytes: stat.size,
        stamp: format!("{stat:?}"),
        ..Record::with_entries(snapshot, entries)
    })
}

impl Source for MemoryHandoffs {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Memory note",
            description: "Notes on where an OpenCode session stood.",
            colour: Colour {
                light: "#7d6250",
                dark: "#c4a893",
            },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(".opencode/memory/handoffs")
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::with_children(store.path.clone())]
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Copies::beneath(&store.path, "the note has been deleted")
    }

    fn notes(&self) -> Option<&dyn Notes> {
        Some(self)
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Notes stay until you run the plugin's /memory-gc.")
    }
}

impl Notes for MemoryHandoffs {
    fn paths_in(&self, text: &str, project: &AbsPath) -> Vec<AbsPath> {
        let memory_file = match text.lines().next().unwrap_or_default() {
            heading if heading.contains("# Rotated ") => Some(ROTATED_FROM),
            heading if heading.contains("# Forgotten ") => bullet(text, "File"),
            _ => None,
        };
        let section = text
            .lines()
            .skip_while(|line| line.trim_end() != "## Open changes")
            .skip(1)
            .take_while(|line| !line.starts_with('#'));
        let listed = section
            .filter_map(|line| line.strip_prefix("- "))
            .filter(|path| *path != "(clean)" && !path.starts_with("(+"));
        let paths = listed
            .map(|path| path.trim().trim_end_matches('/').to_owned())
            .chain(memory_file.map(|name| format!("{MEMORY}/{name}")));
        paths
            .filter_map(|path| Some(project.join(&RelPath::parse(path).ok()?)))
            .collect()
    }
}

pub(super) struct NoteFile {
    tree: Arc<Tree>,
    path: RelPath,
    stat: Stat,
    /// The time in the file's name.
    named: Timestamp,
}

/// Each note is a part.
impl Parser for MemoryHandoffs {
    type Part = NoteFile;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<NoteFile>, Problem> {
        let tree = Arc::new(
            Tree::open(&store.path).map_err(|error| Problem::unreadable(&store.path, &error))?,
        );
        let mut notes = Vec::new();
        let unlisted = tree.walk(None, |path, kind| {
            if let Some(named) = path
                .as_str()
                .strip_suffix(".md")
                .filter(|_| kind == Kind::File)
                .and_then(parse_name)
            {
                notes.push((named, path.clone()));
            }
            path.as_str() == ARCHIVE
        });
        notes.sort();

        let mut inventory = Inventory::default();
        inventory.problems.extend(
            unlisted
                .iter()
                .map(|(folder, error)| Problem::unreadable(folder, error)),
        );
        for ((named, _), path) in notes {
            let Ok(Some(stat)) = tree.stat(&path) else {
                continue;
            };
            // Early revisions of the plugin wrote in place, which only the file's own time shows.
            let stamp = if disk::is_racy(stat.modified) {
                Stamp::Busy
            } else {
                Stamp::Text(format!("{stat:?}"))
            };
            inventory.add(
                path.to_string(),
                stamp,
                NoteFile {
                    tree: tree.clone(),
                    path,
                    stat,
                    named,
                },
            );
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        &Input { store, .. }: &Input<'_>,
        note: NoteFile,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        if let Some(project) = &store.project {
            let record = record(project, &note.tree, &note.path, &note.stat, note.named);
            output.add(
                record
                    .map_err(|error| Problem::unreadable(&store.path.join(&note.path), &error))?,
            );
        }
        Ok(())
    }
}
