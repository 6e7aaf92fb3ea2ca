//! `diff`, for files.

use backtrail_engine::{ComparedFile, Detail, FilePatch, PatchStyle, Result, Status};
use serde::Serialize;

use crate::args::Diff;
use crate::output::Line;
use crate::session::Session;
use crate::{Done, words};

#[derive(Serialize)]
struct Patched {
    #[serde(flatten)]
    change: ComparedFile,
    /// Null where there is none, or where it is not UTF-8 and so has no exact form in JSON.
    patch: Option<String>,
}

/// Prints the files that differ as they come: for reading at a terminal, as exact patches to a pipe, or as JSON.
pub struct PatchPrinter<'a> {
    session: &'a Session<'a>,
    pub style: PatchStyle,
    has_hunks: bool,
    files: Vec<Patched>,
    left_out: Vec<ComparedFile>,
}

impl<'a> PatchPrinter<'a> {
    pub fn new(session: &'a Session<'a>, has_hunks: bool) -> Self {
        let is_for_reading = session.output.is_terminal() && !session.output.is_json;
        Self {
            session,
            style: if is_for_reading {
                PatchStyle::Readable
            } else {
                PatchStyle::Exact
            },
            has_hunks,
            files: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub fn is_for_reading(&self) -> bool {
        self.style == PatchStyle::Readable
    }

    pub fn take(&mut self, FilePatch { change, patch, .. }: FilePatch) {
        let output = self.session.output;
        let is_left_out = if self.has_hunks {
            patch.is_none()
        } else {
            matches!(change.status, Status::Unavailable | Status::Unknown)
        };
        if is_left_out {
            self.left_out.push(change.clone());
        }
        let mut text = None;
        match patch {
            _ if !self.has_hunks && !output.is_json => output.line(words::change(&change)),
            None => {}
            Some(patch) if output.is_json => text = String::from_utf8(patch).ok(),
            Some(patch) if self.style == PatchStyle::Exact => {
                output.bytes(&patch);
                output.tell_grade(&format!("The old side of {}", change.name), change.grade);
                if let Some(grade) = change.to_grade {
                    output.tell_grade(&format!("The new side of {}", change.name), grade);
                }
            }
            Some(hunks) => {
                output.line(words::change(&change));
                String::from_utf8_lossy(&hunks)
                    .lines()
                    .for_each(|line| output.line(words::patch_line(line)));
                output.line(Line::default());
            }
        }
        self.files.push(Patched {
            change,
            patch: text,
        });
    }

    pub fn finish(self) -> Done {
        let output = self.session.output;
        match (output.is_json, self.has_hunks) {
            (true, true) => output.json(&self.files),
            (true, false) => {
                output.json(&Vec::from_iter(self.files.iter().map(|file| &file.change)))
            }
            (false, _) if self.files.is_empty() => output.note("There are no differences."),
            (false, false) => {}
            (false, true) => {
                for change in &self.left_out {
                    let reason = change
                        .reason
                        .as_deref()
                        .unwrap_or("it is too large to compare");
                    output.warn(format!("{} is left out: {reason}.", change.name));
                }
            }
        }
        Done::unless_any(&self.left_out)
    }
}

pub fn diff(session: &Session<'_>, args: &Diff) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let paths = session.paths(&args.paths)?;
    let from = session.snapshot_to_read(&args.snapshot, &paths)?;
    let to = args
        .to
        .as_ref()
        .map(|name| session.snapshot_to_read(name, &paths))
        .transpose()?;
    let mut printer = PatchPrinter::new(session, !args.no_hunks);
    let compared = if args.no_hunks {
        engine.compare(&from, to.as_ref(), &paths, Detail::Full)
    } else {
        engine.patches(&from, to.as_ref(), &paths, printer.style, &mut |patch| {
            printer.take(patch)
        })
    };
    let comparison = compared
        .map_err(|error| session.explain_if_path(&args.snapshot, || "diff latest", error))?;
    for change in comparison.entries {
        if args.no_hunks && change.status != Status::Identical {
            printer.take(FilePatch {
                change,
                patch: None,
                is_secret: false,
            });
        }
    }
    let done = printer.finish();
    for remark in &comparison.skipped {
        output.warn(format!(
            "{}: {}",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    Ok(if comparison.skipped.is_empty() {
        done
    } else {
        Done::InPart
    })
}
