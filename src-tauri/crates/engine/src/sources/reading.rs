//! Drives a [`Parser`] over one store. It skips unchanged parts, finds what was deleted, masks secrets, and keeps one
//! bad part or store from costing any other.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::kit;
use super::output::Output;
use super::parser::{Input, Inventory, ListedPart, Memos, Parser};
use super::placer::Placer;
use super::stamp::Stamp;
use super::update::{IndexView, Indexed, ParsedPart, Recheck, Update};
use crate::config::Context;
use crate::error::Result;
use crate::model::{Digest, Problem, ProblemKind, Store};
use crate::text::mask;

/// The name of the part that holds what [`Parser::combine`] adds.
const COMBINED: &str = "";

/// A request to read one store.
pub(crate) struct ReadRequest<'a> {
    pub store: &'a Store,
    pub context: &'a Context,
    pub index: &'a dyn IndexView,
    /// The store's stamp when it was last read.
    pub cursor: Option<&'a str>,
    pub recheck: Recheck<'a>,
    /// Whether the store's folder is a symbolic link.
    pub is_link: bool,
    /// Whether the labels are Backtrail's own, which were masked when they were saved.
    pub is_masked: bool,
    pub earlier: &'a Batches,
}

/// What the earlier batches of one reading have done.
#[derive(Default)]
pub(crate) struct Batches {
    pub parts: HashSet<String>,
    pub problems: Vec<Problem>,
    pub is_unsettled: bool,
}

impl Batches {
    /// How many bytes the next may read. The first is small, so that the newest history shows at once.
    fn room(&self) -> u64 {
        if self.parts.is_empty() {
            16 << 20
        } else {
            128 << 20
        }
    }
}

pub(crate) enum ReadOutcome {
    Unchanged,
    Gone,
    Changed(Update),
}

/// Every [`Parser`] has this trait, through which the indexer uses it without knowing the type of its parts.
pub(crate) trait ReadChanges: Sync {
    fn rechecks_cheaply(&self) -> bool;

    /// Fails only if the index does. Trouble with the store is among the update's problems.
    fn read_changes(&self, request: &ReadRequest<'_>) -> Result<ReadOutcome>;
}

impl<P: Parser> ReadChanges for P {
    fn rechecks_cheaply(&self) -> bool {
        P::RECHECKS_CHEAPLY
    }

    fn read_changes(&self, request: &ReadRequest<'_>) -> Result<ReadOutcome> {
        let problem = |message| Problem::new(ProblemKind::Unreadable, &request.store.path, message);
        if request.is_link && !request.store.trusted {
            // A clone could bring a link to any folder of the user's, and have its files shown as snapshots.
            let indexed = request.index.indexed()?;
            let message =
                "This store is a link, and links are not followed. Put the folder itself here.";
            return Ok(ReadOutcome::Changed(Update {
                removed_snapshots: indexed.snapshots.into_keys().collect(),
                removed_parts: indexed.parts.into_keys().collect(),
                ..Update::failed(problem(message))
            }));
        }
        // Stores are untrusted, and one that trips up its parser must not hide the others.
        catch_unwind(AssertUnwindSafe(|| read(self, request))).unwrap_or_else(|_| {
            let message = "Backtrail crashed while reading this store. The others are unaffected. Please report this.";
            Ok(ReadOutcome::Changed(Update::failed(problem(message))))
        })
    }
}

fn read<P: Parser>(parser: &P, request: &ReadRequest<'_>) -> Result<ReadOutcome> {
    let ReadRequest {
        store,
        context,
        index,
        ..
    } = *request;
    let is_unchanged = |cursor: Option<&str>| {
        request.recheck == Recheck::None && cursor.is_some() && cursor == request.cursor
    };

    // Every stamp is taken before its part is parsed, so a change that is made meanwhile is seen next time.
    let store_stamp = parser.store_stamp(store);
    if is_unchanged(store_stamp.as_ref().and_then(Stamp::text)) {
        return Ok(ReadOutcome::Unchanged);
    }
    let input = Input {
        store,
        context,
        index,
        placer: Placer::new(store, context, Some(index)),
    };
    let inventory = match parser.list(&input) {
        Ok(inventory) if inventory.is_gone => return Ok(ReadOutcome::Gone),
        Ok(inventory) => inventory,
        Err(problem) => return Ok(ReadOutcome::Changed(Update::failed(problem))),
    };
    let cursor = match store_stamp {
        Some(stamp) => stamp.text().map(String::from),
        None => stamp_of_all(&inventory),
    };
    let cursor = cursor.filter(|_| inventory.problems.is_empty() && !request.is_link);
    if is_unchanged(cursor.as_deref()) {
        return Ok(ReadOutcome::Unchanged);
    }

    let mut update = match parse_appended(parser, &input, &inventory, request.recheck, &cursor) {
        Some(update) => update,
        None => parse_changed_parts(
            parser,
            &input,
            inventory,
            &index.indexed()?,
            request,
            cursor,
        ),
    };
    if !request.is_masked {
        mask_labels(&mut update);
    }
    Ok(ReadOutcome::Changed(update))
}

/// One stamp for a whole listing. `None` if any part of it has none.
fn stamp_of_all<T>(inventory: &Inventory<T>) -> Option<String> {
    let mut digest = Digest::new("parts", inventory.shared_stamp.text()?);
    for listed in &inventory.parts {
        digest.add(&listed.name).add(listed.stamp.text()?);
    }
    for (folder, _) in &inventory.unused {
        digest.add(folder.as_str());
    }
    Some(digest.finish())
}

/// `None` unless the store's one part has only grown.
fn parse_appended<P: Parser>(
    parser: &P,
    input: &Input<'_>,
    inventory: &Inventory<P::Part>,
    recheck: Recheck<'_>,
    cursor: &Option<String>,
) -> Option<Update> {
    let [listed] = &inventory.parts[..] else {
        return None;
    };
    let memo = input
        .index
        .memo(&listed.name)
        .filter(|_| recheck != Recheck::All)?;
    // With nothing known to be in the index, nothing is removed from it.
    let nothing = Indexed::default();
    let mut output = Output::new(listed.name.clone(), &nothing, input.index, recheck);
    if !parser.parse_appended(&listed.part, &memo, &mut output) {
        return None;
    }
    let mut builder = UpdateBuilder::new(Update::default(), &nothing, input.store);
    builder.add_part(&listed.stamp, output);
    let mut update = builder.finish();
    update.cursor = cursor.clone().filter(|_| !update.is_unsettled);
    Some(update)
}

fn parse_changed_parts<P: Parser>(
    parser: &P,
    input: &Input<'_>,
    inventory: Inventory<P::Part>,
    indexed: &Indexed,
    &ReadRequest {
        recheck, earlier, ..
    }: &ReadRequest<'_>,
    cursor: Option<String>,
) -> Update {
    let Inventory {
        parts,
        mut problems,
        unlisted,
        unused,
        is_being_written,
        ..
    } = inventory;
    problems.retain(|problem| !earlier.problems.contains(problem));
    let update = Update {
        problems: [earlier.problems.clone(), problems].concat(),
        is_unsettled: is_being_written || earlier.is_unsettled,
        ..Update::default()
    };
    let mut builder = UpdateBuilder::new(update, indexed, input.store);

    let mut names: Vec<String> = parts.iter().map(|listed| listed.name.clone()).collect();
    let (mut changed, unchanged): (Vec<_>, Vec<_>) = parts.into_iter().partition(|listed| {
        !earlier.parts.contains(&listed.name) && must_parse(listed, indexed, recheck)
    });
    let mut room = Some(earlier.room());
    let fitting = changed.iter().take_while(|listed| {
        room.inspect(|left| room = left.checked_sub(listed.size))
            .is_some()
    });
    let fitting = fitting.count();
    let postponed = changed.split_off(fitting);
    builder.update.batch =
        (!postponed.is_empty()).then(|| changed.iter().map(|listed| listed.name.clone()).collect());
    for listed in unchanged.into_iter().chain(postponed) {
        builder.keep_part(&listed.name);
    }
    for name in indexed
        .parts
        .keys()
        .filter(|name| unlisted.iter().any(|prefix| name.starts_with(prefix)))
    {
        builder.keep_part(name);
        names.push(name.clone());
    }

    let parse = |ListedPart {
                     name, stamp, part, ..
                 }| {
        let mut output = Output::new(name.clone(), indexed, input.index, recheck);
        match catch_unwind(AssertUnwindSafe(|| parser.parse(input, part, &mut output))) {
            Ok(Ok(())) => Ok((stamp, output)),
            Ok(Err(problem)) => Err((name, problem)),
            Err(_) => {
                let message = format!(
                    "Backtrail crashed while reading {name}. The rest of this store is unaffected. Please report this."
                );
                Err((
                    name,
                    Problem::new(ProblemKind::Unreadable, &input.store.path, message),
                ))
            }
        }
    };
    for parsed in map_in_parallel(changed, parse) {
        match parsed {
            Ok((stamp, output)) => builder.add_part(&stamp, output),
            Err((name, problem)) => {
                builder.keep_part(&name);
                builder.update.problems.push(problem);
            }
        }
    }

    let is_complete = builder.update.problems.is_empty();
    let mut combined = Output::new(COMBINED.into(), indexed, input.index, recheck);
    parser.combine(
        input,
        &Memos {
            load: &|| builder.memos(&names, input.index),
            is_complete,
        },
        &mut combined,
    );
    builder.add_part(&Stamp::Unknown, combined);

    let mut update = builder.finish();
    if update.batch.is_some() {
        return update;
    }
    for (folder, reason) in unused {
        update.unused_bytes += kit::size_beneath(&folder);
        update
            .problems
            .push(Problem::new(ProblemKind::Unused, &folder, reason));
    }
    if is_complete && !update.is_unsettled {
        update.cursor = cursor;
    }
    update
}

fn must_parse<T>(listed: &ListedPart<T>, indexed: &Indexed, recheck: Recheck<'_>) -> bool {
    let is_asked_for = match recheck {
        Recheck::None => false,
        Recheck::One(key) => indexed
            .snapshots
            .get(key)
            .is_some_and(|known| known.part == listed.name),
        Recheck::All => true,
    };
    let stamps = listed.stamp.text().zip(indexed.parts.get(&listed.name));
    is_asked_for || stamps.is_none_or(|(new, old)| new != old || old.is_empty())
}

/// Keeps the order. One item alone, which is the usual case in a hook, does not start the thread pool.
fn map_in_parallel<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if items.len() <= 1 {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

fn mask_labels(update: &mut Update) {
    // The facts' labels are masked as they are made.
    let labels = Vec::from_iter(update.labels_of_records().collect::<HashSet<_>>());
    let masked = map_in_parallel(labels, |label| {
        let masked = mask(label);
        (masked != *label).then(|| (label.clone(), masked))
    });
    update.replace_labels(&masked.into_iter().flatten().collect());
    for record in update.parts.iter_mut().flat_map(|part| &mut part.records) {
        for tag in &mut record.snapshot.tags {
            *tag = mask(tag);
        }
    }
}

/// Gathers the parsed parts, and tracks which of the index's rows stay. The rest are removed.
struct UpdateBuilder<'a> {
    update: Update,
    indexed: &'a Indexed,
    is_trusted: bool,
    kept_parts: HashSet<&'a str>,
    kept_snapshots: HashSet<&'a str>,
}

impl<'a> UpdateBuilder<'a> {
    fn new(update: Update, indexed: &'a Indexed, store: &Store) -> Self {
        Self {
            update,
            indexed,
            is_trusted: store.trusted,
            kept_parts: HashSet::new(),
            kept_snapshots: HashSet::new(),
        }
    }

    /// Leaves a part in the index as it is, with all its snapshots.
    fn keep_part(&mut self, name: &str) {
        if let Some((name, _)) = self.indexed.parts.get_key_value(name) {
            self.kept_parts.insert(name);
        }
    }

    fn add_part(&mut self, stamp: &Stamp, mut output: Output<'a>) {
        self.update.is_unsettled |= output.is_unsettled || *stamp == Stamp::Busy;
        let is_final = !output.is_unsettled && !output.is_provisional;
        let stamp = stamp.text().filter(|_| is_final).unwrap_or_default().into();
        let bytes = output.bytes;
        let problems = std::mem::take(&mut output.problems);
        let turns = std::mem::take(&mut output.turns);
        let (facts, has_only_new_facts) =
            (std::mem::take(&mut output.facts), output.has_only_new_facts);
        let mut collected = output.into_collected();

        let is_empty = collected.records.is_empty()
            && collected.unchanged_keys.is_empty()
            && problems.is_empty();
        if collected.part == COMBINED && is_empty && bytes == 0 {
            return;
        }
        // A store that came with a clone must not be able to name files outside its project.
        for record in &mut collected.records {
            record.is_trusted &= self.is_trusted;
        }
        self.kept_snapshots.extend(collected.unchanged_keys);
        self.update.parts.push(ParsedPart {
            name: collected.part,
            stamp,
            memo: collected.memo,
            bytes,
            problems,
            records: collected.records,
            turns,
            facts,
            has_only_new_facts,
        });
    }

    fn memos(&self, names: &[String], index: &dyn IndexView) -> Vec<String> {
        let fresh: HashMap<&String, &String> = self
            .update
            .parts
            .iter()
            .map(|part| (&part.name, &part.memo))
            .collect();
        let memo_of = |name: &String| {
            fresh
                .get(name)
                .map(|memo| memo.to_string())
                .or_else(|| index.memo(name))
        };
        names.iter().filter_map(memo_of).collect()
    }

    fn finish(mut self) -> Update {
        for (key, known) in &self.indexed.snapshots {
            if !self.kept_parts.contains(known.part.as_str())
                && !self.kept_snapshots.contains(key.as_str())
            {
                self.update.removed_snapshots.push(key.clone());
            }
        }
        let parsed: HashSet<&String> = self.update.parts.iter().map(|part| &part.name).collect();
        let is_gone =
            |name: &&String| !self.kept_parts.contains(name.as_str()) && !parsed.contains(name);
        self.update.removed_parts = self.indexed.parts.keys().filter(is_gone).cloned().collect();
        self.update
    }
}

#[cfg(test)]
mod tests;
