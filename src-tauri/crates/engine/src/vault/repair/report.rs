//! What a repair saved, and what it could not.

use jiff::Timestamp;
use serde::Serialize;

use super::super::entries::{files_listed, tidy_series};
use super::super::transaction::Transaction;
use super::salvage::Damage;
use crate::error::Result;
use crate::model::{AbsPath, Millis, count_of};

/// The tables whose loss costs something other than a version: what they list, and what follows.
const OTHER_LISTS: [(&[&str], &str, &str); 6] = [
    (
        &["forgotten"],
        "what you had Backtrail forget",
        "it may be saved again",
    ),
    (
        &["folders"],
        "folders",
        "empty ones and their permissions may not come back",
    ),
    (
        &["captures", "captured_rows"],
        "saved database rows",
        "some may be missing",
    ),
    (
        &["turns", "reverted", "gaps"],
        "who did what",
        "check the plan before you undo an older change",
    ),
    (
        &["pruned"],
        "pruned versions",
        "going back to a time may give an older one",
    ),
    (
        &["ignored", "saved_rules"],
        "ignored files",
        "a file that is no longer ignored is no longer kept from agents",
    ),
];

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RepairReport {
    /// Where the damaged file is now. `None` if nothing needed repair.
    pub kept: Option<AbsPath>,
    /// How many snapshots and distinct contents the vault now has. Each content has been read back.
    pub snapshots: usize,
    pub contents: usize,
    pub lost: Vec<LostVersions>,
    pub incomplete: Vec<IncompleteSnapshot>,
    /// How many snapshots lost their titles and times, and kept their files.
    pub rebuilt: usize,
    /// How many versions lost their permissions, and kept their bytes.
    pub without_modes: usize,
    /// How many contents lost their names.
    pub nameless: usize,
    /// The made-up folders that stand in for those whose paths were lost.
    pub stand_in_folders: Vec<AbsPath>,
    /// Some snapshots may be gone without a trace.
    pub may_lack_snapshots: bool,
    /// Some restores may no longer be undone in full.
    pub may_lack_restores: bool,
    /// The above in sentences, but for the two lists.
    pub notes: Vec<String>,
}

/// A file of which some versions cannot be read any more.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LostVersions {
    pub path: AbsPath,
    pub versions: usize,
}

/// A snapshot that has lost some files along with their names.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct IncompleteSnapshot {
    pub id: String,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub missing: usize,
}

impl RepairReport {
    pub fn has_losses(&self) -> bool {
        !(self.lost.is_empty() && self.incomplete.is_empty() && self.notes.is_empty())
    }

    /// Adds a second repair, of what the first one made. Its old file holds nothing more than the first one's.
    pub(crate) fn follow_with(&mut self, second: Self) {
        for file in second.lost {
            match self.lost.iter_mut().find(|known| known.path == file.path) {
                Some(known) => known.versions += file.versions,
                None => self.lost.push(file),
            }
        }
        (self.snapshots, self.contents) = (second.snapshots, second.contents);
        // If it stays, `forget` names it like any other.
        let _ = second.kept.map(|kept| std::fs::remove_file(kept.to_path()));
    }

    /// Finds the incomplete snapshots. From now on each covers only what it lists, so that no restore takes a file
    /// whose entry was lost for one that was added later, and deletes it.
    pub(super) fn finish(&mut self, transaction: &Transaction<'_>, damage: &Damage) -> Result<()> {
        let sql = format!(
            "SELECT number, coalesce(origin, s.id), p.path, time, max(files - held, 0), held
             FROM (SELECT *, ({}) AS held FROM snapshots s) s
             JOIN projects p ON p.id = project WHERE files != held ORDER BY number",
            files_listed()
        );
        for (number, id, project, Millis(time), missing, held) in
            transaction.rows::<(i64, _, _, _, _, i64)>(&sql)?
        {
            let sql = "UPDATE snapshots SET files = ?2, shared_coverage = NULL, coverage = 'Files', whole = 0 WHERE number = ?1";
            transaction.run(|connection| connection.execute(sql, [number, held]))?;
            self.incomplete.push(IncompleteSnapshot {
                id,
                project,
                time,
                missing,
            });
        }
        for (series,) in transaction
            .rows::<(i64,)>("SELECT series FROM entries UNION SELECT series FROM folders")?
        {
            transaction.run(|connection| tidy_series(connection, series))?;
        }
        let counts =
            "SELECT (SELECT count(*) FROM snapshots WHERE files > 0), (SELECT count(*) FROM blobs)";
        (self.snapshots, self.contents) =
            transaction.run(|connection| connection.query_row(counts, [], |row| row.try_into()))?;
        // With its name alone lost, a table may well be whole; the index of the same rows then says so.
        let unlisted = "SELECT 1 FROM left_of_snapshots_by_series WHERE number NOT IN (SELECT number FROM snapshots)";
        let is_any_unlisted = !transaction.rows::<(i64,)>(unlisted)?.is_empty();
        self.may_lack_snapshots =
            damage.has("snapshots") && (damage.has("snapshots_by_series") || is_any_unlisted);
        self.may_lack_restores = damage.has("restores") || damage.has("steps");
        self.notes = self.in_sentences(damage);
        Ok(())
    }

    fn in_sentences(&self, damage: &Damage) -> Vec<String> {
        let counted = [
            (
                self.rebuilt,
                "snapshot",
                "lost the title and the exact time. The files that are listed there are sound.",
            ),
            (
                self.without_modes,
                "version",
                "kept the bytes and lost the permissions. A link among them comes back as a plain file.",
            ),
            (
                self.nameless,
                "content",
                "lost the file's name. A search of the contents still finds them.",
            ),
        ];
        let counted = counted.into_iter().filter(|(count, ..)| *count > 0);
        let counted =
            counted.map(|(count, noun, rest)| format!("{} {rest}", count_of(count, noun)));
        let folders = self.stand_in_folders.iter();
        let folders = folders.map(|folder| {
            format!("Files whose folder is no longer known are listed under {folder}.")
        });
        let flagged = [
            (
                self.may_lack_snapshots,
                "Part of the list of snapshots could not be read, so some may be missing.",
            ),
            (
                self.may_lack_restores,
                "Part of the list of restores could not be read, so undoing an earlier one may leave files out.",
            ),
        ];
        let flagged = flagged
            .into_iter()
            .filter(|(is_so, _)| *is_so)
            .map(|(_, words)| words.into());
        let lists = OTHER_LISTS
            .iter()
            .filter(|(tables, ..)| tables.iter().any(|table| damage.has(table)))
            .map(|(_, list, effect)| {
                format!("Part of the list of {list} could not be read, so {effect}.")
            });
        counted.chain(folders).chain(flagged).chain(lists).collect()
    }
}
