//! Verifying every content of the new vault. One that fails is mended if it can be, and otherwise marked as lost.

use std::collections::BTreeMap;
use std::io;

use rusqlite::params;

use super::super::blobs::BlobStore;
use super::super::check::USES;
use super::super::chunks::mark_of;
use super::super::entries::{files_of, held_blob};
use super::super::repositories::shown_path;
use super::super::rows::entry_path;
use super::super::snapshots::SnapshotRow;
use super::super::spool::{Spool, SpoolReader};
use super::super::transaction::Transaction;
use super::references::{drop_dangling, stand_in_folder};
use super::report::{LostVersions, RepairReport};
use super::salvage::Damage;
use crate::config::Context;
use crate::disk::Tree;
use crate::error::Result;
use crate::model::{
    AbsPath, Content, Digest, Entry, Hash, Hashing, Trigger, Unavailability, VersionMark,
};

pub(super) fn mend(
    transaction: &Transaction<'_>,
    damage: &Damage,
    context: &Context,
    progress: &dyn Fn(usize, usize),
    report: &mut RepairReport,
) -> Result<()> {
    // This comes first, because a new blob may get the id of a lost one.
    drop_dangling(transaction)?;
    let sql = "UPDATE blobs SET size = 0 WHERE size < 0";
    transaction.run(|connection| connection.execute_batch(sql))?;
    let blobs = BlobStore::of(transaction);
    let all = blobs.list()?;
    let mut failing = BTreeMap::new();
    for (done, (blob, content)) in all.iter().enumerate() {
        progress(done, all.len());
        if !blobs.holds(*content) {
            relist_if_one_chunk(transaction, content.hash)?;
            failing.insert(*blob, *content);
        }
    }
    // A hook that found the vault damaged has read the files again.
    let mut spool = SpoolReader::new(Spool::beside(&context.vault_path()));
    for content in failing.values() {
        if spool.has(*content) {
            let gone = || Err(io::ErrorKind::NotFound.into());
            let _ = BlobStore::put(transaction, |out| {
                spool.read(*content, out).unwrap_or_else(gone)
            })?;
        }
    }
    failing.retain(|_, content| !blobs.holds(*content));
    let uses = |failing: &BTreeMap<i64, Content>| {
        let ids = serde_json::Value::from_iter(failing.keys().copied());
        let sql = format!(
            "SELECT blob, project, path FROM ({USES}) WHERE blob IS NULL OR blob IN (SELECT value FROM json_each('{ids}'))"
        );
        let rows = transaction
            .rows::<(Option<i64>, AbsPath, String)>(&sql)?
            .into_iter();
        Result::<Vec<_>>::Ok(
            rows.map(|(blob, project, path)| {
                (blob, shown_path(&project, entry_path(&project, path)))
            })
            .collect(),
        )
    };
    let mut suspects = BTreeMap::<AbsPath, Vec<Hash>>::new();
    for (blob, path) in uses(&failing)? {
        suspects
            .entry(path)
            .or_default()
            .extend(blob.map(|blob| failing[&blob].hash));
    }
    for (path, hashes) in &suspects {
        take_from_disk(transaction, path, hashes)?;
    }
    failing.retain(|_, content| !blobs.holds(*content));

    let mut lost = BTreeMap::<AbsPath, usize>::new();
    let nameless = "SELECT p.path, e.path FROM entries e
                    JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series)
                    WHERE kind = 'unavailable' AND claimed_size IS NULL AND reason = 'lost:0'";
    let only_named = transaction.rows::<(AbsPath, String)>(nameless)?.into_iter();
    let only_named =
        only_named.map(|(project, path)| shown_path(&project, entry_path(&project, path)));
    for path in uses(&failing)?
        .into_iter()
        .map(|(_, path)| path)
        .chain(only_named)
    {
        *lost.entry(path).or_default() += 1;
    }
    report.lost = lost
        .into_iter()
        .map(|(path, versions)| LostVersions { path, versions })
        .collect();
    mark_lost(transaction, &failing)?;
    if damage.has("entries") {
        keep_nameless(transaction, context, report)?;
    }
    BlobStore::remove_unused(transaction)?;
    transaction.forget_stats()
}

/// Most files are one chunk, whose mark is the start of their own hash.
fn relist_if_one_chunk(transaction: &Transaction<'_>, hash: Hash) -> Result<()> {
    let sql = "UPDATE blobs SET size = c.size, chunks = json_array(json_array(c.id, 1)), depth = 0
               FROM (SELECT id, size FROM chunks WHERE mark = ?2 AND pack IS NOT NULL) c WHERE hash = ?1";
    let values = params![hash.as_bytes(), mark_of(&hash)];
    transaction.run(|connection| connection.prepare_cached(sql)?.execute(values).map(drop))
}

/// Saves the file again if it is one of these contents. That also mends the older versions that share chunks with it.
fn take_from_disk(transaction: &Transaction<'_>, path: &AbsPath, hashes: &[Hash]) -> Result<()> {
    let copy = |out: &mut dyn io::Write| {
        let (folder, name) = path
            .parent()
            .zip(path.last_part())
            .ok_or(io::ErrorKind::NotFound)?;
        let mut out = Hashing::new(out);
        io::copy(&mut Tree::open(&folder)?.open_file(&name)?, &mut out)?;
        if hashes.contains(&out.content().hash) {
            Ok(())
        } else {
            Err(io::Error::from(io::ErrorKind::InvalidData))
        }
    };
    if !hashes.is_empty() && copy(&mut io::sink()).is_ok() {
        // If it has changed meanwhile, nothing is added.
        let _ = BlobStore::put(transaction, copy)?;
    }
    Ok(())
}

/// The entries stay, so that no snapshot seems to say that the file was not there.
fn mark_lost(transaction: &Transaction<'_>, failing: &BTreeMap<i64, Content>) -> Result<()> {
    let blank = "UPDATE entries SET kind = 'unavailable', mode = NULL, blob = NULL, reason = ?2, claimed_size = ?3
                 WHERE blob IS ?1 AND kind NOT IN ('absent', 'unavailable')";
    transaction.run(|connection| {
        let known = failing.iter().map(|(blob, content)| (Some(blob), Some(content.hash), content.size));
        for (blob, hash, size) in known.chain([(None, None, 0)]) {
            let reason = Unavailability::Lost(VersionMark::of(hash));
            connection.prepare_cached(blank)?.execute(params![blob, reason, size])?;
            connection.prepare_cached("DELETE FROM blobs WHERE id = ?1")?.execute([blob])?;
        }
        // A step that has lost either of its sides can be neither undone nor redone.
        connection.execute_batch(
            "DELETE FROM captured_rows WHERE blob NOT IN (SELECT id FROM blobs);
             DELETE FROM steps
             WHERE (before_kind IN ('file', 'link', 'edited') AND NOT EXISTS (SELECT 1 FROM blobs WHERE id = before_blob))
                OR (after_kind IN ('file', 'link', 'edited') AND NOT EXISTS (SELECT 1 FROM blobs WHERE id = after_blob));
             UPDATE entries SET claimed_size = 0 WHERE reason = 'lost:0'",
        )
    })
}

/// Sound contents whose names are lost get a snapshot of their own, where a search can find them.
fn keep_nameless(
    transaction: &Transaction<'_>,
    context: &Context,
    report: &mut RepairReport,
) -> Result<()> {
    let sql = format!(
        "SELECT hash, size FROM blobs WHERE size > 0 AND id NOT IN (SELECT blob FROM ({USES}) WHERE blob NOT NULL)"
    );
    let folder = stand_in_folder(context, "contents");
    let entries = transaction
        .rows::<([u8; 32], u64)>(&sql)?
        .into_iter()
        .map(|(hash, size)| {
            let hash = Hash::from_bytes(hash);
            Entry::new(
                folder.child(&hash.to_hex()[..16]),
                held_blob(Content { hash, size }, false, Some(0o600)),
            )
        });
    let files = files_of(entries);
    if files.is_empty() {
        return Ok(());
    }
    let now = context.now();
    let id = Digest::new("nameless", &now.to_string()).finish();
    let title = "Contents whose names were lost".into();
    transaction.add_snapshot(
        &mut SnapshotRow::own(id, &folder, now, title, Trigger::Manual),
        &files,
        None,
    )?;
    report.nameless = files.len();
    report.stand_in_folders.push(folder);
    Ok(())
}
