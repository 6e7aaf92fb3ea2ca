//! Which chunks the blobs use: what dropping some blobs would free, and deleting what none uses.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rusqlite::OptionalExtension;

use super::chunk_lists::ChunkList;
use super::database::Vault;
use super::packs::repack;
use super::transaction::Transaction;
use crate::error::Result;

/// How many lists name each chunk, and each piece of a list. A piece that many blobs share counts its chunks once.
pub(crate) struct Usage<'a> {
    vault: &'a Vault,
    /// By the depth of the lists that name it, and its id.
    counts: HashMap<(u8, i64), u32>,
}

impl<'a> Usage<'a> {
    pub fn load(vault: &'a Vault) -> Result<Self> {
        let mut usage = Self {
            vault,
            counts: HashMap::default(),
        };
        vault.run(|connection| {
            let mut statement = connection.prepare("SELECT chunks, depth FROM blobs")?;
            let mut lists = statement.query_map([], |row| Ok(ChunkList::from_row(row, 0)))?;
            lists.try_for_each(|list| usage.count(&list?))
        })?;
        Ok(usage)
    }

    fn count(&mut self, list: &ChunkList) -> rusqlite::Result<()> {
        for id in list.ids() {
            let count = self.counts.entry((list.depth, id)).or_default();
            *count += 1;
            if *count == 1 && list.depth > 0 {
                self.count(&list.piece(self.vault, id)?)?;
            }
        }
        Ok(())
    }

    /// The room on disk that dropping this blob frees, once those that were released before it have gone too. Nothing is
    /// deleted. Release each blob only once.
    pub fn release(&mut self, blob: i64) -> Result<u64> {
        self.vault.run(|connection| {
            let list = connection
                .prepare_cached("SELECT chunks, depth FROM blobs WHERE id = ?1")?
                .query_row([blob], |row| Ok(ChunkList::from_row(row, 0)))
                .optional()?;
            list.map_or(Ok(0), |list| self.uncount(&list))
        })
    }

    fn uncount(&mut self, list: &ChunkList) -> rusqlite::Result<u64> {
        let mut freed = 0;
        for id in list.ids() {
            let Entry::Occupied(mut count) = self.counts.entry((list.depth, id)) else {
                continue;
            };
            *count.get_mut() -= 1;
            if *count.get() > 0 {
                continue;
            }
            count.remove();
            freed += match list.depth {
                0 => self.share_of_pack(id)?,
                _ => self.uncount(&list.piece(self.vault, id)?)?,
            };
        }
        Ok(freed)
    }

    fn share_of_pack(&self, chunk: i64) -> rusqlite::Result<u64> {
        let sql = "SELECT (c.size * length(data) + p.size - 1) / p.size
                   FROM chunks c JOIN packs p ON p.id = pack WHERE c.id = ?1";
        let mut statement = self.vault.connection.prepare_cached(sql)?;
        let share = statement.query_row([chunk], |row| Ok(row.get(0).unwrap_or_default()));
        share.optional().map(Option::unwrap_or_default)
    }
}

/// Deletes the chunks and pieces that no blob uses, and rewrites every pack that holds a byte of no chunk.
pub(super) fn remove_unused_chunks(transaction: &Transaction<'_>) -> Result<()> {
    let counts = Usage::load(transaction)?.counts;
    let deepest = counts.keys().map(|(depth, _)| *depth).max().unwrap_or(0);
    for (table, depths) in [("chunks", 0..=0), ("chunk_lists", 1..=deepest)] {
        let mut unused = transaction.rows::<(i64,)>(&format!("SELECT id FROM {table}"))?;
        unused.retain(|(id,)| {
            !depths
                .clone()
                .any(|depth| counts.contains_key(&(depth, *id)))
        });
        transaction.run(|connection| {
            let mut delete = connection.prepare(&format!("DELETE FROM {table} WHERE id = ?1"))?;
            unused
                .into_iter()
                .try_for_each(|(id,)| delete.execute([id]).map(drop))
        })?;
    }
    let sql = "SELECT id FROM packs p WHERE size != (SELECT total(size) FROM chunks WHERE pack = p.id) ORDER BY id";
    let packs = Vec::from_iter(transaction.rows::<(i64,)>(sql)?.into_iter().map(|(id,)| id));
    repack(transaction, &packs, transaction.needs_wiping())
}
