//! Backtrail's own vault, which is read like any other store. `retention` prunes it.

mod spooled;

use std::io::{self, Write};

use super::kept_rows::RowReader;
use serde::{Deserialize, Serialize};

use super::record::count_gaps;
use super::{
    Capture, CapturedRow, CapturedTable, Colour, Input, Inventory, Lifetime, Listing, OpenStore,
    Output, Parser, Places, Record, Source, Stamp, StoreInfo,
};
use crate::config::{Context, Settings};
use crate::error::Error;
use crate::model::{AbsPath, Content, Problem, ProblemKind, Store, Stored, VAULT_KIND, count_of};
use crate::sqlite;
use crate::vault::{self, BlobStore, SnapshotRow, Spool, SpoolReader, Vault};

pub(super) struct OwnVault;

pub(crate) fn store(context: &Context) -> Store {
    Store {
        kind: VAULT_KIND,
        path: context.data_dir.clone(),
        project: None,
        trusted: true,
    }
}

fn open(store: &Store) -> Result<Vault, String> {
    let vault =
        Vault::open_existing(&Vault::path_in(&store.path)).map_err(|error| error.message)?;
    vault.ok_or_else(|| "the vault is gone".into())
}

impl Source for OwnVault {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: VAULT_KIND,
            title: "Backtrail",
            description: "Backtrail's own checkpoints, pins and undo points.",
            colour: Colour {
                light: "#5f6878",
                dark: "#9ca5b5",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        places.stores.push(store(context));
    }

    fn is_own(&self) -> bool {
        true
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        let spool = Spool::beside(&Vault::path_in(&store.path));
        let vault = open(store);
        if let Some(fault) = vault.as_ref().err().filter(|_| spool.is_empty()) {
            return Err(io::Error::other(fault.clone()));
        }
        Ok(Box::new(OpenVault {
            store: store.clone(),
            vault,
            spool: SpoolReader::new(spool),
        }))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless(
            "Backtrail prunes it to your retention setting, and spares pins and last copies.",
        )
    }
}

const SPOOL_PART: &str = "spool";

pub(super) enum Part {
    /// Unless it `is_alone`, the index has the spool too, which reading only the new snapshots would leave there.
    Database { path: AbsPath, is_alone: bool },
    /// It is listed only while something waits in it.
    Spool(Spool),
}

impl Parser for OwnVault {
    type Part = Part;

    const RECHECKS_CHEAPLY: bool = true;

    fn list(&self, input: &Input<'_>) -> Result<Inventory<Part>, Problem> {
        let path = Vault::path_in(&input.store.path);
        let spool = Spool::beside(&path);
        let waiting = spooled::stamp(&spool);
        let is_alone = input.index.memo(SPOOL_PART).is_none();
        let mut inventory =
            Inventory::single(Stamp::of_database(&path), Part::Database { path, is_alone });
        if let Some(stamp) = waiting {
            inventory.add(SPOOL_PART, stamp, Part::Spool(spool));
        }
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, part: Part, output: &mut Output<'_>) -> Result<(), Problem> {
        let path = match part {
            Part::Database { path, .. } => path,
            Part::Spool(spool) => {
                spooled::parse(&spool, &Vault::path_in(&input.store.path), output);
                return Ok(());
            }
        };
        let unreadable = |error: Error| Problem::new(ProblemKind::Unreadable, &path, error.message);
        measure(&path, output);
        let Some(vault) = Vault::open_existing(&path).map_err(unreadable)? else {
            return Ok(());
        };
        vault
            .in_read_transaction(|| add_snapshots(&vault, &path, output))
            .map_err(unreadable)
    }

    fn parse_appended(&self, part: &Part, memo: &str, output: &mut Output<'_>) -> bool {
        let Part::Database {
            path,
            is_alone: true,
        } = part
        else {
            return false;
        };
        measure(path, output);
        let (Ok(read), Ok(Some(vault))) = (serde_json::from_str(memo), Vault::open_existing(path))
        else {
            return false;
        };
        // A failure is met again, and reported, when the whole vault is parsed.
        vault
            .in_read_transaction(|| add_new_snapshots(&vault, &read, output))
            .unwrap_or(false)
    }
}

fn measure(path: &AbsPath, output: &mut Output<'_>) {
    output.bytes = sqlite::size(path);
    output.is_unsettled = sqlite::is_being_written(path);
}

/// How far the index has the vault. This is the part's memo.
#[derive(Serialize, Deserialize)]
struct ReadUpTo {
    number: i64,
    /// It changes if any snapshot up to that number is removed or altered.
    mark: String,
}

fn finish(vault: &Vault, output: &mut Output<'_>) -> Result<(), Error> {
    output.sort_by_key(|record| vault::number_of(&record.key));
    output.turns = vault.turns()?;
    if output.problems.is_empty() {
        let number = vault.last_number()?;
        output.set_memo(&ReadUpTo {
            number,
            mark: vault.mark_up_to(number)?,
        });
    }
    Ok(())
}

/// Returns false if an older snapshot has changed too, or a new one is damaged.
fn add_new_snapshots(
    vault: &Vault,
    read: &ReadUpTo,
    output: &mut Output<'_>,
) -> Result<bool, Error> {
    if vault.mark_up_to(read.number)? != read.mark {
        return Ok(false);
    }
    let rows = vault.snapshots_after(read.number)?;
    if rows.len() != vault.count_after(read.number)? {
        return Ok(false);
    }
    let erasures = vault.erasures()?;
    for row in &rows {
        output.add(record(
            vault,
            row,
            vault.previous_in_series(row)?.as_ref(),
            erasures,
        )?);
    }
    finish(vault, output).map(|()| true)
}

fn add_snapshots(vault: &Vault, path: &AbsPath, output: &mut Output<'_>) -> Result<(), Error> {
    let mut rows = vault.snapshots()?;
    let erasures = vault.erasures()?;
    let damaged = vault.count_after(0)?.saturating_sub(rows.len());
    if damaged > 0 {
        let message = format!(
            "{} here cannot be read. {}",
            count_of(damaged, "snapshot"),
            vault::REPAIR
        );
        output
            .problems
            .push(Problem::new(ProblemKind::Damaged, path, message));
    }
    rows.sort_by_key(|row| (row.series, row.number));
    let mut failure = None;
    let mut build = |row: &SnapshotRow, base: Option<&SnapshotRow>| {
        record(vault, row, base, erasures).map_err(|error| {
            let problem = Problem::new(ProblemKind::Unreadable, path, error.message.clone());
            failure = Some(error);
            problem
        })
    };
    for series in rows.chunk_by(|a, b| a.series == b.series) {
        output.add_chain(
            series,
            |row| vault::key_of(row.number),
            |row, previous| previous.stamp == stamp(row, erasures),
            &mut build,
        );
    }
    failure.map_or_else(|| finish(vault, output), Err)
}

fn stamp(row: &SnapshotRow, erasures: i64) -> String {
    format!("{}:{}:{erasures}", row.snapshot.id, row.snapshot.pinned)
}

fn record(
    vault: &Vault,
    row: &SnapshotRow,
    base: Option<&SnapshotRow>,
    erasures: i64,
) -> Result<Record, Error> {
    let listing = listing(vault, row, base)?;
    let (Listing::Whole(entries)
    | Listing::Changes {
        changed: entries, ..
    }) = &listing;
    let gaps = count_gaps(entries);
    Ok(Record {
        key: vault::key_of(row.number),
        coverage: row.coverage.clone(),
        is_trusted: row.is_trusted,
        copied: row.copied,
        gaps,
        hook: row.hook.clone(),
        ..Record::new(row.snapshot.clone(), stamp(row, erasures), listing)
    })
}

fn listing(vault: &Vault, row: &SnapshotRow, base: Option<&SnapshotRow>) -> Result<Listing, Error> {
    let Some(base) = base.filter(|base| base.snapshot.project == row.snapshot.project) else {
        return vault.entries(row).map(Listing::Whole);
    };
    let [changed, removed] = vault.changes(base, row)?;
    Ok(Listing::Changes {
        base: vault::key_of(base.number),
        changed,
        removed: removed.into_iter().map(|entry| entry.path).collect(),
    })
}

struct OpenVault {
    store: Store,
    /// The spool can be read even while this cannot.
    vault: Result<Vault, String>,
    spool: SpoolReader,
}

impl OpenVault {
    fn vault(&mut self) -> io::Result<&Vault> {
        if self.vault.is_err() {
            self.vault = open(&self.store);
        }
        (self.vault.as_ref()).map_err(|fault| io::Error::other(fault.clone()))
    }
}

fn content_of(stored: &Stored) -> io::Result<Content> {
    Ok(Content {
        hash: stored.locator.parse().map_err(io::Error::other)?,
        size: stored.size,
    })
}

// The spool is asked first, so a content that is taken in meanwhile is never missed.
impl OpenStore for OpenVault {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        let content = content_of(stored)?;
        if self.spool.has(content) {
            return Ok(());
        }
        BlobStore::of(self.vault()?).find(content.hash).map(drop)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        let content = content_of(stored)?;
        match self.spool.read(content, out) {
            Some(outcome) => outcome,
            None => BlobStore::of(self.vault()?).read(content.hash, out),
        }
    }

    fn captures(&mut self, key: &str) -> io::Result<Vec<Capture>> {
        let Some(number) = vault::number_of(key) else {
            return Ok(Vec::new());
        };
        let vault = self.vault()?;
        let kept = vault.kept_tables(number).map_err(io::Error::other)?;
        let captures = vault.captures_in(number).map_err(io::Error::other)?;
        let captures = captures.into_iter().map(|(path, names)| {
            let kept = Vec::from_iter(kept.iter().filter(|table| table.path == path));
            let table = |name: String| CapturedTable {
                ddl: kept
                    .iter()
                    .find(|table| table.name == name)
                    .and_then(|table| table.ddl.clone()),
                name,
            };
            Capture {
                tables: names.into_iter().map(table).collect(),
                has_rows: !kept.is_empty(),
                path,
            }
        });
        Ok(captures.collect())
    }

    fn captured_rows(
        &mut self,
        key: &str,
        path: &str,
        table: &str,
        take: &mut dyn FnMut(Option<CapturedRow>) -> bool,
    ) -> io::Result<()> {
        let vault = self.vault()?;
        let kept = vault
            .kept_tables(vault::number_of(key).unwrap_or(0))
            .map_err(io::Error::other)?;
        let kept = kept
            .iter()
            .find(|kept| kept.path == path && kept.name == table)
            .ok_or_else(|| {
                io::Error::other(format!(
                    "the rows of {table} could not be copied into the vault"
                ))
            })?;
        BlobStore::of(vault).read(kept.rows.hash, &mut RowReader::new(take))
    }
}
