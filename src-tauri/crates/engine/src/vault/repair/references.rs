//! Putting back the lost rows that other rows refer to: from the indexes where those are left, and otherwise as stand-ins.
//!
//! The SQL of [`mend`] runs before a migration too, so it uses only what formats 3 and 4 share.

use rusqlite::{OptionalExtension, params};

use super::super::entries::IS_HELD;
use super::super::rows::project_id;
use super::super::transaction::Transaction;
use super::report::RepairReport;
use super::salvage::Damage;
use crate::config::Context;
use crate::error::Result;
use crate::model::{AbsPath, Digest, Trigger, Unavailability, VersionMark};

const STAND_IN_TITLE: &str = "Recovered by a repair; its time is a guess";

/// Where the files go whose project's folder is no longer known. `relink` moves them.
pub(super) fn stand_in_folder(context: &Context, name: &str) -> AbsPath {
    AbsPath::new(context.home()).child(&format!("Recovered by Backtrail {name}"))
}

pub(super) fn mend(
    transaction: &Transaction<'_>,
    damage: &Damage,
    context: &Context,
    report: &mut RepairReport,
) -> Result<()> {
    // Without the whole index of their ends, an entry is known to be only in the snapshot that it began with.
    let until = if damage.has("entries_by_until") {
        "since + 1"
    } else {
        "until"
    };
    // A lost count of erasures must still differ from the one that the index last saw.
    let sql = format!(
        "INSERT INTO erasures (count) SELECT {now} WHERE NOT EXISTS (SELECT 1 FROM erasures);
         UPDATE erasures SET count = count + 1;
         INSERT OR IGNORE INTO projects SELECT row_id, path FROM left_of_sqlite_autoindex_projects_1;
         INSERT OR IGNORE INTO blobs (id, hash, size) SELECT row_id, hash, 0 FROM left_of_sqlite_autoindex_blobs_1;",
        now = context.now().as_second()
    );
    transaction.run(|connection| connection.execute_batch(&sql))?;
    let entries = format!(
        "INSERT OR IGNORE INTO entries (series, path, since, until, kind, blob, reason)
         SELECT series, path, since, {until}, iif(blob IS NULL, 'unavailable', 'file'), blob, iif(blob IS NULL, ?1, NULL)
         FROM (SELECT series, path, since, blob FROM left_of_entries_by_blob
               UNION ALL SELECT series, path, since, NULL FROM left_of_entries_by_path)
         LEFT JOIN left_of_entries_by_until USING (series, path, since) ORDER BY blob IS NULL"
    );
    let plain = "SELECT count(*) FROM entries WHERE kind = 'file' AND mode IS NULL";
    report.without_modes = transaction.run(|connection| {
        let count = || connection.query_row(plain, [], |row| row.get::<_, usize>(0));
        let before = count()?;
        connection.execute(&entries, [Unavailability::Lost(VersionMark::UNKNOWN)])?;
        Ok(count()? - before)
    })?;
    add_stand_ins(transaction, context, report)
}

/// For rows that were copied, and whose values make no sense. The vault must be of the newest format.
pub(super) fn mend_unreadable(
    transaction: &Transaction<'_>,
    context: &Context,
    report: &mut RepairReport,
) -> Result<()> {
    // Such a snapshot is taken to cover only the files that it lists, so it never says that another was missing.
    let uncover = "UPDATE snapshots SET shared_coverage = NULL, coverage = 'Files', whole = 0
                   WHERE shared_coverage NOT IN (SELECT id FROM coverages WHERE json_valid(json))";
    transaction.run(|connection| connection.execute_batch(uncover))?;
    let snapshots = transaction.snapshots()?.into_iter().map(|row| row.number);
    let restores = transaction.restores()?.into_iter().map(|row| row.number);
    for (table, readable) in [
        ("snapshots", Vec::from_iter(snapshots)),
        ("restores", Vec::from_iter(restores)),
    ] {
        let sql =
            format!("DELETE FROM {table} WHERE number NOT IN (SELECT value FROM json_each(?1))");
        let readable = serde_json::Value::from(readable).to_string();
        transaction.run(|connection| connection.execute(&sql, [readable]))?;
    }
    add_stand_ins(transaction, context, report)
}

fn add_stand_ins(
    transaction: &Transaction<'_>,
    context: &Context,
    report: &mut RepairReport,
) -> Result<()> {
    let projects = "SELECT project FROM snapshots UNION SELECT project FROM left_of_whole_checkpoints
                    UNION SELECT anchor FROM restores UNION SELECT project FROM restores UNION SELECT origin FROM restores
                    EXCEPT SELECT id FROM projects";
    for (id,) in transaction.rows::<(i64,)>(projects)? {
        let folder = stand_in_folder(context, &format!("{id}-{}", context.now().as_second()));
        transaction.run(|connection| {
            connection.execute("INSERT INTO projects VALUES (?1, ?2)", params![id, folder])
        })?;
        report.stand_in_folders.push(folder);
    }
    let lost =
        "SELECT number, min(series) FROM (SELECT series, number FROM left_of_snapshots_by_series
                                                 UNION SELECT series, since FROM entries)
                WHERE number NOT IN (SELECT number FROM snapshots) GROUP BY number ORDER BY number";
    for (number, series) in transaction.rows::<(i64, i64)>(lost)? {
        add_snapshot(transaction, (number, series), context, report)?;
    }
    Ok(())
}

/// It keeps the lost snapshot's files within reach, and its id where that is left. It is dated between its neighbours.
fn add_snapshot(
    transaction: &Transaction<'_>,
    (number, series): (i64, i64),
    context: &Context,
    report: &mut RepairReport,
) -> Result<()> {
    let project = "SELECT project FROM snapshots WHERE series = ?2
                   UNION ALL SELECT project FROM left_of_whole_checkpoints WHERE number = ?1
                   UNION ALL SELECT project FROM restores WHERE pre_restore = ?1";
    let insert = format!(
        "WITH s (number, series) AS (SELECT ?1, ?2),
              before (time) AS (SELECT time FROM snapshots WHERE number < ?1 AND copied IS NULL ORDER BY number DESC LIMIT 1),
              after (time) AS (SELECT time FROM snapshots WHERE number > ?1 AND copied IS NULL ORDER BY number LIMIT 1),
              own (time) AS (SELECT max(coalesce(touched, modified)) FROM entries WHERE since = ?1)
         INSERT INTO snapshots (number, series, project, id, title, tool, trusted, files, time)
         SELECT ?1, ?2, ?3, coalesce((SELECT id FROM left_of_sqlite_autoindex_snapshots_1
                                      WHERE row_id = ?1 AND id NOT IN (SELECT id FROM snapshots)), ?4), ?5, ?6, 0,
                (SELECT count(*) FROM s JOIN entries e ON {IS_HELD} WHERE e.path NOT GLOB '.git/*'),
                min(coalesce((SELECT time FROM after), ?7),
                    coalesce((SELECT max(time) FROM (SELECT time FROM before UNION SELECT time FROM own)), ?7))"
    );
    let now = context.now();
    let mut id = Digest::new("recovered", &now.to_string());
    let id = id.add(number.to_le_bytes()).finish();
    transaction.run(|connection| {
        let has_files = format!(
            "WITH s (number, series) AS (SELECT ?1, ?2) SELECT 1 FROM s JOIN entries e ON {IS_HELD}"
        );
        if !connection
            .prepare_cached(&has_files)?
            .exists([number, series])?
        {
            return Ok(());
        }
        let known = connection
            .query_row(project, [number, series], |row| row.get(0))
            .optional()?;
        let project: i64 = match known {
            Some(project) => project,
            None => {
                let folder = stand_in_folder(context, "files");
                if !report.stand_in_folders.contains(&folder) {
                    report.stand_in_folders.push(folder.clone());
                }
                project_id(connection, &folder)?
            }
        };
        let tool = Trigger::Manual.name();
        let values = params![
            number,
            series,
            project,
            id,
            STAND_IN_TITLE,
            tool,
            now.as_millisecond()
        ];
        connection.prepare_cached(&insert)?.execute(values)?;
        report.rebuilt += 1;
        Ok(())
    })
}

/// Drops each reference that still leads nowhere, or its row if that cannot do without it.
pub(super) fn drop_dangling(transaction: &Transaction<'_>) -> Result<()> {
    let keys = "SELECT t.name, k.\"from\", k.\"table\", c.\"notnull\" OR c.pk FROM sqlite_schema t
                JOIN pragma_foreign_key_list(t.name) k JOIN pragma_table_info(t.name) c ON c.name = k.\"from\"
                WHERE t.type = 'table'";
    for (table, column, parent, is_needed) in
        transaction.rows::<(String, String, String, bool)>(keys)?
    {
        let dangling = format!("\"{column}\" NOT IN (SELECT rowid FROM {parent})");
        let sql = if is_needed {
            format!("DELETE FROM {table} WHERE {dangling}")
        } else {
            format!("UPDATE {table} SET \"{column}\" = NULL WHERE {dangling}")
        };
        transaction.run(|connection| connection.execute_batch(&sql))?;
    }
    Ok(())
}
