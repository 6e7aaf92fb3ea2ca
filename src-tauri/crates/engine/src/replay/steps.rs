//! Takes the facts one by one, and notes what each shows the files to have held before it and after it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::elsewhere::Elsewhere;
use super::files::{Files, Held, SKEW};
use super::records::{self, Shown};
use super::versions::{Body, Versions};
use crate::config::is_temporary;
use crate::error::Result;
use crate::git::is_named_like_dependency;
use crate::history::{Base, History, Rebuilder, Recipe, Step, WriteGuard};
use crate::index::IndexedFact;
use crate::model::{AbsPath, Deed, Dropped, Fact, Fidelity, FileFact, Method, Provenance};
use crate::sources::Record;

/// How many of the commands from before a replay are looked at.
const EARLIER_COMMANDS: usize = 200;

pub(super) struct Player<'a> {
    history: &'a History,
    guard: WriteGuard,
    pub files: Files<'a>,
    pub shown: Shown<'a>,
    /// When each file is last named by a fact.
    pub last_named: HashMap<&'a AbsPath, i64>,
    /// By session, when its last prompt began, and what each file held before that prompt first changed it.
    prompts: HashMap<&'a str, (i64, HashMap<AbsPath, Held>)>,
}

/// The snapshots for `facts`, which are all that there are from `since` on, or the first of them unless `is_last`.
pub(super) fn replay(
    history: &History,
    facts: &[IndexedFact],
    since: i64,
    is_last: bool,
) -> Result<Vec<(i64, Record)>> {
    let (Some(first), Some(last)) = (facts.first(), facts.last()) else {
        return Ok(Vec::new());
    };
    let earlier = history.index.commands_before(since, EARLIER_COMMANDS)?;
    let hook_calls = history.index.hook_calls([
        since.saturating_sub(SKEW),
        last.fact.ended.saturating_add(SKEW),
    ])?;
    let blank = |indexed| Shown {
        indexed,
        before: BTreeMap::new(),
        after: BTreeMap::new(),
        is_unexplained: false,
    };
    let named = facts
        .iter()
        .flat_map(|IndexedFact { fact, .. }| fact.files.iter().map(|(path, _)| (path, fact.time)));
    let mut player = Player {
        history,
        guard: WriteGuard::load(history)?,
        files: Files {
            tracks: BTreeMap::new(),
            versions: Versions::new(Rebuilder::new(&history.context)),
            elsewhere: Elsewhere::new(history, since),
            commands: earlier.iter().rev().collect(),
            horizon: earlier
                .get(EARLIER_COMMANDS - 1)
                .map_or(i64::MIN, |oldest| oldest.time),
        },
        shown: blank(first),
        last_named: named.collect(),
        prompts: HashMap::new(),
    };
    let mut all = Vec::new();
    // A forked session repeats its parent's rows.
    let mut seen = HashSet::new();
    for indexed in facts.iter().filter(|IndexedFact { fact, .. }| {
        seen.insert((&fact.id, fact.ended, std::mem::discriminant(&fact.deed)))
    }) {
        let fact = &indexed.fact;
        let near = &hook_calls[hook_calls.partition_point(|(time, ..)| *time < fact.time - SKEW)..];
        let mut near = near
            .iter()
            .take_while(|(time, ..)| *time <= fact.ended + SKEW);
        // What our own hook saw, it has saved and listed.
        let is_hooked = fact.deed != Deed::Look
            && near.any(|(_, agent, project)| {
                *agent == indexed.kind && project.overlaps(&fact.project)
            });
        player.shown = blank(indexed);
        if !is_hooked {
            player.play(fact)?;
            all.push(std::mem::replace(&mut player.shown, blank(indexed)));
        }
        if matches!(fact.deed, Deed::Command(_)) {
            player.files.commands.push(fact);
        }
    }
    player.files.finish(is_last)?;
    Ok(records::build(&all, &player.files.versions))
}

impl<'a> Player<'a> {
    /// Whether a file is worth a history. Agents also read their tools' own files, and their dependencies'.
    pub fn is_wanted(&self, path: &AbsPath) -> bool {
        let project = &self.shown.indexed.fact.project;
        let is_dependency =
            |part: AbsPath| part.relative_to(project).is_some() && is_named_like_dependency(&part);
        let context = &self.history.context;
        let is_elsewhere = !project.contains(path)
            && (!AbsPath::new(&context.home).contains(path) || is_temporary(context, path));
        let is_only_read = matches!(
            self.shown.indexed.fact.deed,
            Deed::Look | Deed::ReadOnlyCommand
        );
        !(is_elsewhere && (is_only_read || is_temporary(context, path)))
            && !path.ancestors().any(is_dependency)
            && self.guard.refusal(path).is_none()
    }

    fn play(&mut self, fact: &'a Fact) -> Result<()> {
        if fact.deed == Deed::Prompt {
            self.prompts
                .insert(&fact.session, (fact.time, HashMap::new()));
        }
        for (path, what) in &fact.files {
            if let FileFact::Patched {
                edit,
                name,
                before,
                after,
            } = what
            {
                for (since, firsts) in self.prompts.values() {
                    self.files
                        .see_patch(name, edit, [before, after], *since, firsts);
                }
            } else if self.is_wanted(path) {
                self.files.catch_up(path, fact.time)?;
                self.take(path, what, fact)?;
            }
        }
        if let Deed::Command(reach) = &fact.deed {
            self.run_command(fact, reach)?;
        }
        if let Some((_, firsts)) = self.prompts.get_mut(fact.session.as_str()) {
            for (path, (held, _)) in self
                .shown
                .before
                .iter()
                .filter(|(path, _)| self.shown.after.contains_key(*path))
            {
                firsts.entry(path.clone()).or_insert(*held);
            }
        }
        Ok(())
    }

    /// Runs `change` on a file, and notes what it held on either side. A file that nothing has shown yet is not known.
    pub fn change(&mut self, path: &AbsPath, change: impl FnOnce(&mut Files<'a>) -> Option<Held>) {
        let track = self.files.track(path);
        let (known, confirmed) = (track.held, track.confirmed);
        track.is_unlisted = false;
        let time = self.shown.indexed.fact.time;
        let before = change(&mut self.files).or(known);
        let before =
            before.unwrap_or_else(|| Held::Version(self.files.versions.add(path, time, None)));
        if !self.shown.after.contains_key(path) {
            self.shown.before.insert(
                path.clone(),
                (
                    before,
                    if Some(before) == known {
                        confirmed
                    } else {
                        time
                    },
                ),
            );
        }
        self.shown
            .after
            .extend(self.files.track(path).held.map(|held| (path.clone(), held)));
    }

    /// Runs `look`, which returns whether it found the file to be other than was known.
    fn observe(&mut self, path: &AbsPath, look: impl FnOnce(&mut Files<'a>) -> bool) {
        let is_vague = |files: &Files<'_>| {
            files.current(path).is_some_and(|id| {
                files.versions[id].body.as_ref().is_none_or(|body| {
                    body.provenance.is_approximate() || body.provenance.method == Method::Git
                })
            })
        };
        let (was_vague, confirmed) = (is_vague(&self.files), self.files.track(path).confirmed);
        let is_news = look(&mut self.files);
        let track = self.files.track(path);
        let is_unlisted = !track.is_doubted && std::mem::take(&mut track.is_unlisted);
        if let Some(held) = track.held.filter(|_| is_news || is_unlisted) {
            self.shown.is_unexplained |= was_vague || self.files.may_be_written(path, confirmed);
            if self.shown.after.contains_key(path) {
                self.shown.after.insert(path.clone(), held);
            } else {
                self.shown
                    .before
                    .insert(path.clone(), (held, self.shown.indexed.fact.time));
            }
        }
    }

    fn take(&mut self, path: &AbsPath, what: &FileFact, fact: &Fact) -> Result<()> {
        let nothing = |fidelity| {
            Body::unread(
                Recipe::of(Base::Nothing),
                0,
                Provenance::new(fidelity, Method::Written),
            )
        };
        let put = |body: Option<Body>| {
            move |files: &mut Files<'a>| {
                let mode = files
                    .current(path)
                    .and_then(|id| files.versions[id].body.as_ref()?.mode);
                files.hold_new(path, body.map(|body| Body { mode, ..body }), fact.ended);
                None
            }
        };
        match what {
            FileFact::Had(text) => self.observe(path, |files| {
                let seen = files.body_of(path, text);
                files.see(path, seen, fact.time)
            }),
            FileFact::HadLines(page) => {
                let prompted = self
                    .prompts
                    .get(fact.session.as_str())
                    .map_or(fact.session_started, |(time, _)| *time);
                self.observe(path, |files| files.see_page(path, page, fact, prompted));
            }
            FileFact::Existed if self.files.current(path).is_none() => {
                self.observe(path, |files| {
                    files.lose_sight(path, fact.time);
                    true
                })
            }
            FileFact::WasMissing => self.files.hold(path, Held::Absent, fact.time),
            FileFact::HadHash(hash) => self.files.see_hash(path, hash, fact.time),
            FileFact::Doubted => self.files.track(path).is_doubted = true,
            FileFact::Wrote(text) => {
                let written = self.files.body_of(path, text);
                self.change(path, put(Some(written)))
            }
            FileFact::Rewrote(text) => self.change(path, |files| {
                files.rewrite(path, text, fact);
                None
            }),
            FileFact::Edited(edits) => {
                self.change(path, |files| Some(files.edit(path, edits, fact)))
            }
            FileFact::Created(edit) => {
                let body = self.files.versions.derived(
                    &mut nothing(Fidelity::Exact),
                    vec![Step::Apply(edit.clone())],
                    Method::Written,
                    true,
                );
                if self.files.current(path).is_none() {
                    self.files.hold(path, Held::Absent, fact.time);
                }
                self.change(path, put(body));
            }
            FileFact::Deleted(edit) => {
                let steps = edit.iter().cloned().map(Step::TakeBack).collect();
                let text = edit.as_ref().and_then(|_| {
                    self.files.versions.derived(
                        &mut nothing(Fidelity::Approximate),
                        steps,
                        Method::Copy,
                        false,
                    )
                });
                if let Some(text) = text.filter(|text| text.size > 0) {
                    self.observe(path, |files| {
                        files.see(
                            path,
                            Body {
                                dropped: Dropped::Endings,
                                ..text
                            },
                            fact.time,
                        )
                    });
                }
                self.remove(path, fact);
            }
            FileFact::MovedFrom(from) => self.move_files(from, path, fact)?,
            FileFact::Existed | FileFact::Patched { .. } => {}
        }
        Ok(())
    }
}
