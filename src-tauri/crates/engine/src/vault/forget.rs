//! Secrets: which files may hold them, and erasing a path's contents, down to the free pages and the log.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::params;

use super::prune::remove_unused_blobs;
use super::{Vault, entry_path};
use crate::disk::{self, GoneRules, OWN_RULES, sqlite};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Hash, Held};

pub(crate) const FORGOTTEN: &str = "it was forgotten on request";

/// Each path that has a blob: which table, the row's owner, the path as stored, what that is relative to, and the hash.
const USES: &str = "
    SELECT 'entries', series, e.path, p.path, hash FROM (SELECT DISTINCT series, project FROM snapshots)
        JOIN entries e USING (series) JOIN blobs ON blobs.id = blob JOIN projects p ON p.id = project
    UNION SELECT 'steps', restore, steps.path, p.path, hash FROM steps JOIN blobs ON blobs.id IN (before_blob, after_blob)
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor";

/// What the vault holds at or beneath one path.
#[derive(Default)]
pub(crate) struct Traces {
    pub contents: HashSet<(AbsPath, Hash)>,
    /// The restores that wrote or replaced any of it.
    pub restores: BTreeSet<i64>,
    /// Other paths that have the very same bytes, and so keep them here.
    pub twins: BTreeSet<AbsPath>,
    rows: BTreeSet<(String, i64, String)>,
}

/// The contents that are not to be saved again unasked.
pub(crate) struct Forgotten(HashSet<i64>);

fn mark(path: &AbsPath, hash: Hash) -> i64 {
    let mut bytes = [0; 8];
    blake3::Hasher::new_keyed(hash.as_bytes()).update(path.as_str().as_bytes()).finalize_xof().fill(&mut bytes);
    i64::from_le_bytes(bytes)
}

impl Forgotten {
    /// What to record in place of such a content.
    pub fn instead_of(&self, path: &AbsPath, hash: Hash) -> Option<Held> {
        (!self.0.is_empty() && self.0.contains(&mark(path, hash)))
            .then(|| Held::Unavailable { reason: FORGOTTEN.into(), size: None })
    }
}

impl Vault {
    pub fn mark_ignored(&self, path: &AbsPath) -> Result<()> {
        self.run(|connection| connection.execute("INSERT OR IGNORE INTO ignored VALUES (?1)", [path]).map(drop))
    }

    pub fn ignored(&self) -> Result<HashSet<AbsPath>> {
        Ok(self.rows::<(AbsPath,)>("SELECT path FROM ignored")?.into_iter().map(|(path,)| path).collect())
    }

    pub fn gone_rules(&self, project: &AbsPath) -> Result<GoneRules> {
        let sql = "SELECT p.path, e.path, hash FROM entries e INDEXED BY own_rules JOIN blobs ON blobs.id = blob
                   JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series AND copied IS NULL)
                   WHERE e.path GLOB '*.backtrailignore' AND e.kind = 'file' ORDER BY since";
        let saved = self.rows::<(AbsPath, String, [u8; 32])>(sql)?.into_iter();
        let newest: HashMap<_, _> = saved.map(|(base, path, hash)| (entry_path(&base, path), hash)).collect();
        let text_if_gone = |(file, hash): (AbsPath, [u8; 32])| {
            let folder = file.parent().filter(|folder| file.name() == OWN_RULES && folder.overlaps(project))?;
            let mut bytes = Vec::new();
            (!matches!(disk::read_rules(&file.to_path()), Ok(Some(_)))
                && self.read_blob(Hash::from_bytes(hash), &mut bytes).is_ok())
            .then(|| (folder, disk::decode_text(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into())))
        };
        Ok(newest.into_iter().filter_map(text_if_gone).collect())
    }

    pub fn forgotten(&self) -> Result<Forgotten> {
        Ok(Forgotten(self.rows::<(i64,)>("SELECT mark FROM forgotten")?.into_iter().map(|(mark,)| mark).collect()))
    }

    pub fn traces(&self, target: &AbsPath) -> Result<Traces> {
        let (mut traces, mut others) = (Traces::default(), Vec::new());
        for (table, owner, stored, base, hash) in self.rows::<(String, i64, String, AbsPath, [u8; 32])>(USES)? {
            let (path, hash) = (entry_path(&base, stored.clone()), Hash::from_bytes(hash));
            if target.contains(&path) {
                traces.restores.extend((table == "steps").then_some(owner));
                traces.contents.insert((path, hash));
                traces.rows.insert((table, owner, stored));
            } else {
                others.push((path, hash));
            }
        }
        let hashes: HashSet<Hash> =
            traces.contents.iter().map(|(_, hash)| *hash).filter(|hash| *hash != blake3::hash(b"")).collect();
        traces.twins = others.into_iter().filter(|(_, hash)| hashes.contains(hash)).map(|(path, _)| path).collect();
        Ok(traces)
    }

    /// Entries stay, as unavailable, so that no purge takes the file for one that was added since. Hold the restore lock.
    pub fn erase(&self, traces: &Traces) -> Result<()> {
        self.run(|connection| connection.pragma_update(None, "secure_delete", true))?;
        self.durably(|| {
            self.run(|connection| {
                let blank =
                    "UPDATE entries SET kind = 'unavailable', mode = NULL, blob = NULL, reason = ?3, stat = NULL
                             WHERE series = ?1 AND path = ?2 AND blob IS NOT NULL";
                for (table, owner, path) in &traces.rows {
                    match table.as_str() {
                        "steps" => connection
                            .execute("DELETE FROM steps WHERE restore = ?1 AND path = ?2", params![owner, path])?,
                        _ => connection.execute(blank, params![owner, path, FORGOTTEN])?,
                    };
                }
                for (path, hash) in &traces.contents {
                    connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?1)", [mark(path, *hash)])?;
                }
                // The command that wrote the file may spell out what it wrote.
                let unlabel = "UPDATE snapshots SET label = NULL, title = 'Before a command'
                               WHERE tool = 'shell' AND origin IS NULL AND instr(label, ?2)
                                 AND project IN (SELECT id FROM projects WHERE instr(?1, path) = 1)";
                for path in traces.contents.iter().map(|(path, _)| path).collect::<BTreeSet<_>>() {
                    connection.execute(unlabel, params![path, path.name()])?;
                }
                connection
                    .execute_batch("UPDATE erasures SET count = count + 1; UPDATE snapshots SET fingerprint = NULL")?;
                remove_unused_blobs(connection)
            })
        })?;
        match self.run(sqlite::scrub)? {
            true => Ok(()),
            false => {
                let message = "The contents are deleted, but another program is reading the vault, so its log could not be wiped. Try again.";
                Err(Error::at(Code::Vault, &self.path, message))
            }
        }
    }

    /// Changes whenever entries that were listed before have been altered.
    pub fn erasures(&self) -> Result<i64> {
        self.run(|connection| connection.query_row("SELECT count FROM erasures", [], |row| row.get(0)))
    }
}
