//! Reading the files of a checkpoint that have changed since the previous one.

use std::rc::Rc;

use jiff::Timestamp;

use super::budget::LARGE_FILE;
use super::delivery::Delivery;
use super::intake::Intake;
use super::live_databases::LiveDatabase;
use super::online_only;
use super::survey::Survey;
use crate::config::Moves;
use crate::disk::{self, Kind, Stat};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Coverage, Entry, EntryState, Unavailability};
use crate::sqlite;
use crate::vault::{Files, ForgottenContents, Hold, Pending, by_path, join_by_path};

/// The entries of the new snapshot. `old` has those of the previous checkpoint, which was taken at `since`. Only the
/// files whose size, times or inode differ from those in `old` are read.
pub(super) fn read_changed_files(
    survey: &Survey<'_>,
    delivery: &Delivery<'_>,
    live: &[LiveDatabase],
    old: &Files,
    since: Option<Timestamp>,
    pending: &mut Pending,
) -> Result<Files> {
    let time = pending.row.snapshot.time;
    let mut files = Vec::with_capacity(survey.scan.files.len());
    let mut to_read = Vec::new();
    let limit = survey.allotment.largest;
    let is_deferred = |path: &AbsPath| {
        survey
            .options
            .deferred
            .is_some_and(|deferred| deferred.contains(path))
    };
    let is_named = |path: &AbsPath| {
        let by_command = survey.options.named;
        !survey.coverage.is_whole_checkpoint()
            || by_command.is_some_and(|named| named.files.contains_key(path))
    };
    for (path, stat, before) in join_by_path(&survey.scan.files, old) {
        let known = before.filter(|(_, mark)| is_deferred(path) || *mark == Some(stat.mark()));
        if let Some(known) = known {
            files.push((path.clone(), known.clone()));
        } else if stat.is_online_only && !is_named(path) {
            let entry = online_only::entry(path, stat, before.map(|(entry, _)| entry));
            files.push((path.clone(), (entry, None)));
        } else if let Some(refusal) = survey.allotment.refusal(path, stat.size) {
            files.push(by_path(Entry::new(path.clone(), refusal), None));
        } else {
            to_read.push((path, stat));
        }
    }
    let mut to_copy = Vec::new();
    for database in live {
        let is_deferred = database.parts.iter().any(|(path, _)| is_deferred(path));
        if old
            .get(&database.path)
            .is_some_and(|(_, mark)| is_deferred || *mark == Some(database.mark()))
        {
            let known = sqlite::parts(&database.path)
                .filter_map(|part| Some((part.clone(), old.get(&part)?.clone())));
            files.extend(known);
        } else if let Some(refusal) = survey.allotment.refusal(&database.path, 0) {
            files.push(by_path(Entry::new(database.path.clone(), refusal), None));
        } else {
            to_copy.push(database);
        }
    }
    let databases = to_copy
        .iter()
        .map(|database| (&database.path, database.stat().size.min(limit)));
    let sizes = to_read
        .iter()
        .map(|(path, stat)| (*path, stat.size))
        .chain(databases);
    let ordinary = sizes.filter(|(path, _)| !survey.allotment.is_extra(path));
    ensure_affordable(survey, ordinary.map(|(_, size)| size).sum())?;

    // What was forgotten is saved again only if the user names that very file.
    let is_asked_for = survey.options.is_strict
        && survey.coverage == Coverage::Files
        && survey.request.agent.is_none();
    let forgotten = (delivery.vault.filter(|_| !is_asked_for))
        .map(|vault| ForgottenContents::load(vault, Moves::load(&survey.history.context)))
        .transpose()?;
    let intake = Intake {
        history: survey.history,
        staging: &delivery.staging,
        tree: &survey.tree,
        forgotten: forgotten.as_ref(),
        max_bytes: limit,
    };
    let touched = Some(time)
        .filter(|_| survey.options.is_before_action && survey.coverage == Coverage::Files);
    let mut add = |path: &AbsPath, held: EntryState, stat: &Stat, mark: Option<i64>| {
        if let EntryState::Unavailable { reason, .. } = &held
            && survey.options.is_strict
            && survey.named.contains(path)
        {
            return Err(Error::at(
                Code::NotSaved,
                path,
                format!("Cannot save {path}: {reason}."),
            ));
        }
        if survey.selection.is_ignored(path) {
            pending.ignored.push(path.clone());
        }
        let mark = mark.filter(|_| matches!(held, EntryState::Present(_)));
        let unchanged = old
            .get(path)
            .map(|(entry, _)| entry)
            .filter(|entry| entry.held == held)
            .cloned();
        let entry = unchanged.unwrap_or_else(|| {
            let arrived =
                since.and_then(|since| disk::arrival(path, stat, &survey.request.project, since));
            Rc::new(Entry {
                path: path.clone(),
                held,
                modified: arrived.or(stat.modified_at()),
                touched,
                provenance: None,
            })
        });
        files.push((path.clone(), (entry, mark)));
        Ok(())
    };
    // The agent need not wait while a large file that its command names is read.
    let is_held = |(path, stat): &mut (&AbsPath, &Stat)| {
        let may_link = survey
            .options
            .named
            .and_then(|named| named.files.get(*path));
        let is_worth_it = stat.size > LARGE_FILE && stat.kind == Kind::File;
        may_link
            .is_some_and(|&may_link| is_worth_it && delivery.hold(path, stat, Hold { may_link }))
    };
    for (path, stat) in to_read.extract_if(.., is_held) {
        let held = EntryState::Unavailable {
            reason: Unavailability::Held,
            size: Some(stat.size),
        };
        add(path, held, stat, None)?;
    }
    // A file that changed very recently could change again without its times showing it. Such a file gets no stat mark,
    // so the next checkpoint reads it again. This must be decided before the file is read.
    let now = (survey.history.context.disk_clock)();
    let is_settled = |stat: &Stat| !disk::is_racy_at(stat.changed, now);
    // So could one that is written through a memory map. Only a whole checkpoint's marks are ever used.
    let parts = to_copy
        .iter()
        .flat_map(|database| database.parts_with_rows());
    let to_mark = to_read
        .iter()
        .copied()
        .chain(parts)
        .filter(|(_, stat)| is_settled(stat) && survey.coverage.is_whole_checkpoint());
    let mapped = disk::may_change_unseen(&survey.tree, &Vec::from_iter(to_mark));
    intake.save(&to_read, |place, outcome| {
        let (path, listed) = to_read[place];
        let was_settled = is_settled(listed) && !mapped.contains(path);
        let Some((held, stat)) = outcome else {
            return Ok(());
        };
        add(
            path,
            held,
            &stat,
            (stat == *listed && was_settled).then(|| stat.mark()),
        )
    })?;
    for database in to_copy {
        let is_mapped = database
            .parts_with_rows()
            .any(|(path, _)| mapped.contains(path));
        let mark = (is_settled(&database.stat()) && !is_mapped).then(|| database.mark());
        for (path, held) in database.save(&intake)? {
            add(&path, held, &database.stat(), mark)?;
        }
    }

    let mut files = Files::from_iter(files);
    let absent = survey.absent.iter().map(|path| Entry {
        touched,
        ..Entry::new(path.clone(), EntryState::Absent)
    });
    let unlisted = survey.scan.unlisted.iter().map(|(path, reason)| {
        Entry::new(
            path.clone(),
            EntryState::Unavailable {
                reason: reason.as_str().into(),
                size: None,
            },
        )
    });
    files.extend(absent.chain(unlisted).map(|entry| by_path(entry, None)));
    Ok(files)
}

/// An agent can be started anywhere, and must not fill the disk with a copy of someone's videos.
fn ensure_affordable(survey: &Survey<'_>, bytes: u64) -> Result<()> {
    if bytes <= survey.options.max_total_bytes {
        return Ok(());
    }
    let project = &survey.request.project;
    let size = disk::size_in_words(bytes);
    let message = format!(
        "{project} has {size} to save, which is more than the vault's cap. Protect it, or leave some out with a .backtrailignore."
    );
    Err(Error::at(Code::Refused, project, message))
}
