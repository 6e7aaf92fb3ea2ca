//! Finding again the chunks whose rows are lost. The index of marks says which there were, and the packs have their bytes.

use std::collections::HashMap;

use rusqlite::params;

use super::super::chunks::{LARGEST_CHUNK, cut, mark_of};
use super::super::packs::unpack;
use super::super::transaction::Transaction;
use crate::error::Result;

pub(super) fn mend(transaction: &Transaction<'_>) -> Result<()> {
    // A chunk that is not found keeps its row, so that saving it again mends every blob that needs it.
    let sql = "INSERT OR IGNORE INTO chunk_lists SELECT row_id, runs FROM left_of_sqlite_autoindex_chunk_lists_1;
               INSERT OR IGNORE INTO chunks SELECT row_id, mark, NULL, 0, 0 FROM left_of_chunks_by_mark;
               UPDATE chunks SET pack = NULL WHERE pack NOT IN (SELECT id FROM packs);";
    transaction.run(|connection| connection.execute_batch(sql))?;
    let wanted =
        transaction.rows::<(i64, i64)>("SELECT mark, id FROM chunks WHERE pack IS NULL")?;
    let mut wanted = HashMap::<_, _>::from_iter(wanted);
    let with_gaps =
        "SELECT id FROM packs p WHERE size > (SELECT total(size) FROM chunks WHERE pack = p.id)";
    for (pack,) in transaction.rows::<(i64,)>(with_gaps)? {
        let Some(plain) = transaction.run(|_| unpack(transaction, pack))? else {
            continue;
        };
        let sql =
            format!("SELECT start, start + size FROM chunks WHERE pack = {pack} ORDER BY start");
        let known = transaction.readable_rows::<(usize, usize)>(&sql)?;
        let mut start = 0;
        for (gap_end, next_gap) in known.into_iter().chain([(plain.len(), plain.len())]) {
            while let Some((size, id)) =
                (plain.get(start..gap_end)).and_then(|gap| first_chunk(gap, &mut wanted))
            {
                let sql = "UPDATE chunks SET pack = ?2, start = ?3, size = ?4 WHERE id = ?1";
                transaction.run(|connection| {
                    connection
                        .prepare_cached(sql)?
                        .execute(params![id, pack, start, size])
                })?;
                start += size;
            }
            start = next_gap;
        }
    }
    Ok(())
}

/// The size and id of the wanted chunk that `bytes` start with.
fn first_chunk(bytes: &[u8], wanted: &mut HashMap<i64, i64>) -> Option<(usize, i64)> {
    let bytes = &bytes[..bytes.len().min(LARGEST_CHUNK)];
    let usual = cut(bytes, true).first().filter(|_| !wanted.is_empty())?.end;
    if let Some(id) = wanted.remove(&mark_of(&blake3::hash(&bytes[..usual]))) {
        return Some((usual, id));
    }
    // A file's last chunk can end anywhere.
    let mut hasher = blake3::Hasher::new();
    (1..=bytes.len()).find_map(|size| {
        let mark = mark_of(&hasher.update(&bytes[size - 1..size]).finalize());
        Some((size, wanted.remove(&mark)?))
    })
}
