//! Gathers the facts of one session, and follows its transcript as that grows.

use std::cmp::Reverse;
use std::fs::File;
use std::io;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::found::Found;
use crate::disk;
use crate::model::{
    AbsPath, Deed, Fact, FileFact, Problem, ProblemKind, Within, count_of, is_among,
};
use crate::sources::kit::jsonl::{Bookmark, JsonLines};
use crate::sources::{Inventory, Output, Placer, Stamp};
use crate::text::{first_line, json};

/// Far more calls than ever wait for their results at once.
const MOST_WAITING: usize = 64;

/// What has to be known of a session to go on reading it. This is the part's memo.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Session {
    pub id: String,
    /// Where it started, as that was recorded.
    pub project: Option<AbsPath>,
    /// Where its relative paths start from now.
    pub folder: Option<AbsPath>,
    /// It is in the older of two formats, which only its first row shows.
    pub is_older_format: bool,
    started: Option<i64>,
    last_ended: i64,
    bookmark: Bookmark,
    /// The calls that have no result yet, each with the offset of its row.
    waiting: Vec<(String, u64)>,
    damaged: usize,
    unknown: usize,
}

#[derive(Deserialize)]
pub(crate) struct Typed {
    #[serde(rename = "type")]
    pub kind: String,
}

pub(crate) struct Facts<'a> {
    pub session: Session,
    pub(super) placer: &'a Placer<'a>,
    pub(super) home: AbsPath,
    all: Vec<Fact>,
}

pub(crate) fn millis(time: &str) -> Option<i64> {
    Some(time.parse::<Timestamp>().ok()?.as_millisecond())
}

/// Parses one field of a row whose other fields may never be needed.
pub(crate) fn field<T: DeserializeOwned>(raw: Option<&RawValue>) -> Option<T> {
    let text = raw?.get();
    serde_json::from_str(text)
        .or_else(|_| json::parse(text.as_bytes()))
        .ok()
}

impl<'a> Facts<'a> {
    pub fn new(placer: &'a Placer<'a>, id: &str) -> Self {
        Self {
            session: Session {
                id: id.into(),
                ..Session::default()
            },
            placer,
            home: placer.home(),
            all: Vec::new(),
        }
    }

    /// The first folder that is named is the session's project.
    pub fn work_in(&mut self, folder: Option<&str>) {
        if let Some(folder) = folder.and_then(AbsPath::recorded) {
            self.session.project.get_or_insert_with(|| folder.clone());
            self.session.folder = Some(folder);
        }
    }

    /// A path that the agent named, as it was then.
    pub fn recorded(&self, named: &str) -> Option<AbsPath> {
        let start = self.session.folder.as_ref()?.to_path();
        AbsPath::recorded(start.join(named).to_str().filter(|_| !named.is_empty())?)
    }

    /// Notes that the row at `offset` is needed again until the call has its result.
    pub fn await_result(&mut self, call: &str, offset: u64) {
        let waiting = &mut self.session.waiting;
        if !waiting.iter().any(|(known, _)| known == call) {
            waiting.push((call.into(), offset));
            waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
        }
    }

    pub fn got_result(&mut self, call: &str) {
        self.session.waiting.retain(|(known, _)| known != call);
    }

    pub fn count_damaged_row(&mut self, row: &[u8]) {
        self.session.damaged += usize::from(!row.trim_ascii().is_empty());
    }

    /// Parses a row in full only if its type is among the `wanted`. Counts it if it is damaged, or if its type is not
    /// among the `others` either.
    pub fn row_of_type(
        &mut self,
        [wanted, others]: [&str; 2],
        file: &AbsPath,
        bytes: &[u8],
        offset: u64,
    ) -> Option<Found<'static>> {
        if let Ok(Typed { kind }) = serde_json::from_slice(bytes)
            && !is_among(wanted, &kind)
        {
            self.count_unless_among(others, &kind);
            return None;
        }
        let row = json::parse(bytes).inspect_err(|_| self.count_damaged_row(bytes));
        Some(Found::new(file, Within::Row(offset), "", row.ok()?))
    }

    /// A newer release of the tool may write rows of a new type, and those may be all that records an edit.
    pub fn count_unless_among(&mut self, known_types: &str, kind: &str) {
        self.session.unknown += usize::from(!is_among(known_types, kind));
    }

    /// A newer release of the tool may record a call in another shape.
    pub fn count_unknown_call(&mut self) {
        self.session.unknown += 1;
    }

    /// For a tool that names no folder: the project that this file is in.
    pub fn work_around(&mut self, path: &str, time: i64) {
        let time = Timestamp::from_millisecond(time).unwrap_or_default();
        let around = AbsPath::recorded(path).filter(|_| self.session.project.is_none());
        if let Some((project, _)) =
            around.and_then(|path| self.placer.project_and_path(&path, time, &[]))
        {
            self.work_in(Some(project.as_str()));
        }
    }

    pub fn prompt(&mut self, id: &str, time: i64, text: &str) {
        self.add(id, [time, time], Deed::Prompt, first_line(text), Vec::new());
    }

    pub fn look(&mut self, id: &str, time: i64, files: Vec<(&str, FileFact)>) {
        let files = self.resolve(files);
        if !files.is_empty() {
            self.add(id, [time, time], Deed::Look, None, files);
        }
    }

    pub fn edit(&mut self, id: &str, time: i64, files: Vec<(&str, FileFact)>) {
        let files = self.resolve(files);
        if !files.is_empty() {
            self.add(id, [time, time], Deed::Edit, None, files);
        }
    }

    pub(super) fn resolve(&self, files: Vec<(&str, FileFact)>) -> Vec<(AbsPath, FileFact)> {
        let resolved = files.into_iter();
        resolved
            .filter_map(|(named, fact)| Some((self.recorded(named)?, fact)))
            .collect()
    }

    pub(super) fn add(
        &mut self,
        id: &str,
        [time, ended]: [i64; 2],
        mut deed: Deed,
        label: Option<String>,
        mut files: Vec<(AbsPath, FileFact)>,
    ) {
        let session = &mut self.session;
        let (Some(project), Ok(when)) = (&session.project, Timestamp::from_millisecond(ended))
        else {
            return;
        };
        // Calls that were made together run one after another.
        let time = time.max(session.last_ended).min(ended);
        if deed != Deed::Look {
            session.last_ended = ended;
        }
        let session_started = *session.started.get_or_insert(time);
        let workdir = self.placer.workdir(project, when);
        for (path, fact) in &mut files {
            *path = workdir.place(path);
            if let FileFact::MovedFrom(from) = fact {
                *from = workdir.place(from);
            }
        }
        if let Deed::Command(reach) = &mut deed {
            for target in [&mut reach.removed, &mut reach.written, &mut reach.suspected]
                .into_iter()
                .flatten()
            {
                if let Some(path) = AbsPath::recorded(&target.path) {
                    target.path = crate::model::Target::spelling_of(&workdir.place(&path));
                }
            }
        }
        self.all.push(Fact {
            id: id.into(),
            time,
            ended,
            session: session.id.clone(),
            session_started,
            project: workdir.project,
            deed,
            label,
            files,
        });
    }

    /// Hands over the facts of a part that was read from its start.
    pub fn finish(self, output: &mut Output<'_>) {
        output.facts = self.all;
    }

    /// Passes `take` each row that is new since `earlier` was kept, and before them the calls that still waited then.
    /// Returns the memo, and whether the file ends in a row that is cut short.
    pub fn read_on(
        mut self,
        file: &AbsPath,
        earlier: Option<Session>,
        output: &mut Output<'_>,
        mut take: impl FnMut(&mut Self, &[u8], u64),
    ) -> io::Result<(Session, bool)> {
        let mut lines = JsonLines::new(File::open(file.to_path())?);
        if let Some(earlier) = earlier
            && earlier.can_resume(&mut lines)?
        {
            let mut waiting = Vec::from_iter(earlier.waiting.iter().map(|(_, offset)| *offset));
            waiting.dedup();
            self.session = earlier;
            let (folder, calls) = (self.session.folder.clone(), self.session.waiting.clone());
            for offset in waiting {
                take(&mut self, lines.row_at(offset)?, offset);
            }
            (self.session.folder, self.session.waiting) = (folder, calls);
            self.all.clear();
            output.has_only_new_facts = true;
        }
        let mut bookmark = std::mem::take(&mut self.session.bookmark);
        let is_torn = lines.read_on(&mut bookmark, |row, offset| take(&mut self, row, offset))?;
        output.facts = self.all;
        Ok((
            Session {
                bookmark,
                ..self.session
            },
            is_torn,
        ))
    }
}

impl Session {
    /// Whether the file has only grown since it was read.
    pub fn can_resume(&self, lines: &mut JsonLines) -> io::Result<bool> {
        lines.can_resume(&self.bookmark)
    }

    pub fn report_damage(&self, file: &AbsPath, output: &mut Output<'_>) {
        if self.unknown > 0 {
            let message = format!(
                "{} here cannot be understood. A newer Backtrail may read them.",
                count_of(self.unknown, "row")
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Unused, file, message));
        }
        if self.damaged > 0 {
            let message = format!(
                "{} cannot be read. The rest of this session is unaffected.",
                count_of(self.damaged, "row")
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Damaged, file, message));
        }
    }
}

/// Reads on in a transcript whose memo is only its [`Session`].
pub(crate) fn follow<'a>(
    facts: Facts<'a>,
    file: &AbsPath,
    output: &mut Output<'_>,
    take: impl FnMut(&mut Facts<'a>, &[u8], u64),
) -> Result<(), Problem> {
    let read = facts.read_on(file, output.memo_to_resume(), output, take);
    let (session, is_torn) = read.map_err(|error| Problem::unreadable(file, &error))?;
    session.report_damage(file, output);
    if is_torn && Stamp::of_files([file.clone()]) != Stamp::Busy {
        let message = "The last row is cut short. The rest of this session is unaffected.";
        output
            .problems
            .push(Problem::new(ProblemKind::Unfinished, file, message));
    }
    output.set_memo(&session);
    Ok(())
}

/// Adds each file beneath `top` for which `part_of` gives a part, with the other paths that its stamp is made of.
/// The newest comes first, as it is the likeliest to hold what was just lost.
pub(crate) fn add_transcripts<T>(
    inventory: &mut Inventory<T>,
    top: &AbsPath,
    deepest: usize,
    mut part_of: impl FnMut(&AbsPath, usize) -> Option<(T, Vec<AbsPath>)>,
) {
    let mut found = Vec::new();
    let walk = walkdir::WalkDir::new(top.to_path())
        .follow_links(true)
        .max_depth(deepest);
    for step in walk.sort_by_file_name() {
        match step {
            Ok(entry) if entry.file_type().is_file() => {
                let path = AbsPath::new(entry.path());
                if let Some((part, others)) = part_of(&path, entry.depth()) {
                    let stat = entry.metadata().ok();
                    let age = Reverse(stat.as_ref().and_then(|stat| stat.modified().ok()));
                    found.push((age, stat.map_or(0, |stat| stat.len()), path, part, others));
                }
            }
            Ok(_) => {}
            Err(error) => {
                if let Some((path, cause)) = error.path().zip(error.io_error())
                    && !disk::is_missing(cause)
                {
                    inventory
                        .problems
                        .push(Problem::unreadable(&AbsPath::new(path), cause));
                }
            }
        }
    }
    found.sort_by_key(|(age, ..)| *age);
    for (_, size, path, part, others) in found {
        let name = path.shown_from(top);
        inventory.add_large(
            name,
            Stamp::of_files([path].into_iter().chain(others)),
            size,
            part,
        );
    }
}
