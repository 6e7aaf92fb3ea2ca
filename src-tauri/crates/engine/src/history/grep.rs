//! Searching inside versions: which of them contain a text, and when the text was removed.

use std::collections::HashMap;
use std::io::{self, Write};

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Serialize;

use super::guard::WriteGuard;
use super::sightings::later_than;
use super::{ContentRef, Contents, History, Side};
use crate::error::{Code, Error, Result};
use crate::index::{Filter, IndexedFile, discover};
use crate::model::{AbsPath, EntryState, Grade, Hash, Phase, Reason, Remark, Stored};
use crate::text::diff::{SIZE_LIMIT, Text};

const LETTERS_BEFORE: usize = 40;
const LONGEST_EXCERPT: usize = 200;

/// One version that contains the text.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Match {
    pub path: AbsPath,
    /// The path within the project.
    pub name: String,
    pub project: AbsPath,
    /// The newest snapshot that holds the version.
    pub snapshot: String,
    pub store: String,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    /// The number of the first line that has the text, counted from 1. `None` if the file is not text, or is very large.
    pub line: Option<usize>,
    pub excerpt: Option<String>,
    #[serde(flatten)]
    pub grade: Grade,
    /// The file on disk has the text too.
    pub on_disk: bool,
    /// When the file was first seen without the text. Set only on the newest match of a file that no longer has it.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub gone_by: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GrepReport {
    pub files: usize,
    /// How many contents were read.
    pub read: usize,
    /// The files with a version that could not be searched.
    pub skipped: Vec<Remark>,
    pub cancelled: bool,
}

/// The line and an excerpt of it, where there is one.
type Hit = Option<(usize, String)>;

struct Grep<'a> {
    text: &'a str,
    ignores_case: bool,
    contents: Contents<'a>,
    go_on: &'a dyn Fn() -> bool,
    by_hash: HashMap<Hash, Option<Hit>>,
    /// The hash of each content that has been read, by store and locator, for stores that give no hash of ours.
    by_locator: HashMap<(AbsPath, String), Hash>,
    read: usize,
}

/// Hands over each file's matches, newest first, as soon as it has been searched. The files that were saved last
/// come first.
pub(crate) fn search_versions(
    history: &History,
    text: &str,
    ignores_case: bool,
    filter: &Filter,
    go_on: &dyn Fn() -> bool,
    take: &mut dyn FnMut(Vec<Match>),
) -> Result<GrepReport> {
    if text.is_empty() {
        return Err(Error::new(
            Code::Usage,
            "The text to look for is empty. Give some.",
        ));
    }
    let guard = WriteGuard::load(history)?;
    let mut files = history.index.files(filter)?;
    let text = text.replace("\r\n", "\n");
    files.retain(|file| {
        !discover::is_in_store(&file.path)
            || filter.paths.iter().flatten().any(|path| *path == file.path)
    });
    files.sort_by(|a, b| (b.time, &a.path).cmp(&(a.time, &b.path)));
    let contents = Contents::new(history, &guard);
    let mut report = GrepReport::default();
    let mut grep = Grep {
        text: &text,
        ignores_case,
        contents,
        go_on,
        by_hash: HashMap::new(),
        by_locator: HashMap::new(),
        read: 0,
    };
    for file in &files {
        history
            .events
            .progress(Phase::Comparing, report.files, Some(files.len()), || {
                Some(file.path.clone())
            });
        let (matches, unreadable) = grep_file(history, &mut grep, file)?;
        if !go_on() {
            report.cancelled = true;
            break;
        }
        report.files += 1;
        report.skipped.extend(
            unreadable.map(|reason| Remark::new(file.path.clone(), Reason::Unavailable(reason))),
        );
        if !matches.is_empty() {
            take(matches);
        }
    }
    Ok(GrepReport {
        read: grep.read,
        ..report
    })
}

fn grep_file(
    history: &History,
    grep: &mut Grep<'_>,
    file: &IndexedFile,
) -> Result<(Vec<Match>, Option<String>)> {
    let path = &file.path;
    let mut matches = Vec::<Match>::new();
    let mut seen = Vec::new();
    let mut unreadable = None;
    for (holder, indexed, _) in history
        .index
        .holders(path)?
        .into_iter()
        .take_while(|_| (grep.go_on)())
    {
        let side = Side::stored(&holder.store, &indexed);
        let searched = match (&indexed.entry.held, side.copy()) {
            (EntryState::Present(stored), Some(copy)) => {
                grep.stored(&holder.store.path, stored, copy)
            }
            (EntryState::Unavailable { reason, .. }, _) => Err(reason.to_string()),
            _ => continue,
        };
        match searched {
            Ok((hash, Some(hit))) if !seen.contains(&hash) => {
                seen.push(hash);
                let (line, excerpt) = hit.unzip();
                let snapshot = holder.snapshot;
                let name = path.shown_from(&snapshot.project);
                let project = snapshot.project;
                let time = snapshot.time;
                let (snapshot, store) = (snapshot.id, snapshot.store);
                matches.push(Match {
                    path: path.clone(),
                    name,
                    project,
                    snapshot,
                    store,
                    time,
                    line,
                    excerpt,
                    grade: side.grade(),
                    on_disk: false,
                    gone_by: None,
                });
            }
            Ok(_) => {}
            Err(reason) => unreadable = Some(format!("a version is unavailable: {reason}")),
        }
    }
    let Some(newest) = matches.first().map(|newest| newest.time) else {
        return Ok((matches, unreadable));
    };
    let disk = grep.contents.on_disk(&file.base, path);
    if disk.copy().is_some_and(|copy| grep.on_disk(copy)) {
        matches.iter_mut().for_each(|found| found.on_disk = true);
    } else {
        let later = later_than(
            history,
            std::slice::from_ref(path),
            newest,
            &WriteGuard::load(history)?,
        )?
        .remove(path);
        let mut without = later
            .into_iter()
            .flatten()
            .filter(|later| !matches!(later.side, Side::Unavailable { .. }));
        let written = disk
            .copy()
            .and_then(|copy| copy.modified()?.try_into().ok())
            .filter(|written| *written > newest);
        let times = [
            without
                .find(|later| later.snapshot_time > newest)
                .map(|later| later.time),
            written,
        ];
        matches[0].gone_by = times.into_iter().flatten().min();
    }
    Ok((matches, unreadable))
}

impl Grep<'_> {
    fn stored(
        &mut self,
        store: &AbsPath,
        stored: &Stored,
        copy: &ContentRef,
    ) -> Result<(Hash, Option<Hit>), String> {
        let key = (store.clone(), stored.locator.clone());
        let hash = stored.hash.or_else(|| self.by_locator.get(&key).copied());
        if let Some((hash, hit)) = hash.and_then(|hash| Some((hash, self.by_hash.get(&hash)?))) {
            return Ok((hash, hit.clone()));
        }
        let (hash, hit) = self.search(copy)?;
        self.by_locator
            .extend(stored.hash.is_none().then_some((key, hash)));
        self.read += 1;
        Ok((hash, hit))
    }

    fn on_disk(&mut self, copy: &ContentRef) -> bool {
        self.search(copy).is_ok_and(|(_, hit)| hit.is_some())
    }

    fn search(&mut self, copy: &ContentRef) -> Result<(Hash, Option<Hit>), String> {
        let mut stream = Stream::new(self.text, self.ignores_case, self.go_on);
        let (hash, hit) = if copy.size > SIZE_LIMIT {
            (
                self.contents.read(copy, &mut stream)?.hash,
                stream.is_found.then_some(None),
            )
        } else {
            let mut bytes = Vec::with_capacity(copy.size as usize);
            let hash = self.contents.read(copy, &mut bytes)?.hash;
            let hit = match Text::decode(&bytes) {
                Some(text) => self.locate(&text.text).map(Some),
                None => (stream.write(&bytes).is_ok() && stream.is_found).then_some(None),
            };
            (hash, hit)
        };
        self.by_hash.insert(hash, hit.clone());
        Ok((hash, hit))
    }

    fn locate(&self, text: &str) -> Hit {
        let (lowered, wanted) = if self.ignores_case {
            (Some(text.to_lowercase()), self.text.to_lowercase())
        } else {
            (None, self.text.into())
        };
        let searched = lowered.as_deref().unwrap_or(text);
        let before = &searched[..memchr::memmem::find(searched.as_bytes(), wanted.as_bytes())?];
        let number = before.matches('\n').count();
        let column = before.rsplit('\n').next()?.chars().count();
        let line = text.split('\n').nth(number)?;
        let passed = column.saturating_sub(LETTERS_BEFORE);
        let excerpt: String = line.chars().skip(passed).take(LONGEST_EXCERPT).collect();
        Some((
            number + 1,
            format!("{}{}", if passed > 0 { "…" } else { "" }, excerpt.trim()),
        ))
    }
}

/// Looks through bytes as they go by, for the text as UTF-8 or UTF-16.
struct Stream<'a> {
    finders: Vec<Finder<'static>>,
    ignores_case: bool,
    /// The last bytes of the previous write, because a match may span two writes.
    window: Vec<u8>,
    is_found: bool,
    go_on: &'a dyn Fn() -> bool,
}

impl<'a> Stream<'a> {
    fn new(text: &str, ignores_case: bool, go_on: &'a dyn Fn() -> bool) -> Self {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let spellings = [
            text.as_bytes().to_vec(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        let finder = |bytes: Vec<u8>| {
            Finder::new(&if ignores_case {
                bytes.to_ascii_lowercase()
            } else {
                bytes
            })
            .into_owned()
        };
        Self {
            finders: spellings.map(finder).into(),
            ignores_case,
            window: Vec::new(),
            is_found: false,
            go_on,
        }
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !(self.go_on)() {
            return Err(io::Error::other("the search was cancelled"));
        } else if !self.is_found {
            let overlap = self
                .finders
                .iter()
                .map(|finder| finder.needle().len())
                .max()
                .unwrap_or(0);
            self.window
                .drain(..self.window.len().saturating_sub(overlap));
            self.window.extend_from_slice(bytes);
            if self.ignores_case {
                self.window.make_ascii_lowercase();
            }
            self.is_found = self
                .finders
                .iter()
                .any(|finder| finder.find(&self.window).is_some());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
