//! Verifying the whole vault.

use std::io;

use serde::Serialize;

use super::blobs::BlobStore;
use super::database::{Vault, failure};
use super::entries::files_listed;
use super::repositories::shown_path;
use super::rows::entry_path;
use super::spool::Spool;
use crate::error::{Result, cause};
use crate::model::{AbsPath, Problem, ProblemKind, count_of};

/// What `check` read, and what it found wrong.
#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    pub snapshots: usize,
    pub restores: usize,
    pub blobs: usize,
    /// The blobs' total size before compression.
    pub bytes: u64,
    pub problems: Vec<Problem>,
}

/// Every path that needs a blob: the blob, the path's project, and the path.
pub(super) const USES: &str = "
    SELECT blob, p.path AS project, e.path AS path FROM entries e
        JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series) WHERE kind IN ('file', 'link')
    UNION SELECT before_blob, p.path, steps.path FROM steps
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor WHERE before_kind IN ('file', 'link', 'edited')
    UNION SELECT after_blob, p.path, steps.path FROM steps
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor WHERE after_kind IN ('file', 'link', 'edited')
    UNION SELECT blob, p.path, c.path FROM captured_rows c
        JOIN snapshots s ON s.number = snapshot JOIN projects p ON p.id = s.project";

/// Verifies the database, every reference in it, and every blob against its hash.
pub(crate) fn check(vault: &Vault, progress: impl Fn(usize, usize)) -> Result<CheckReport> {
    // One read transaction, so that a restore in another process cannot look like damage.
    let _view = vault
        .connection
        .unchecked_transaction()
        .map_err(|error| failure(&vault.path, &error))?;
    let mut report = CheckReport {
        snapshots: vault.snapshots()?.len(),
        restores: vault.restores()?.len(),
        ..Default::default()
    };
    let count = files_listed();
    let faults = format!("SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
                  UNION SELECT 'a row of ' || \"table\" || ' refers to a missing row of ' || parent FROM pragma_foreign_key_check
                  UNION SELECT 'snapshot ' || id || ' lacks some of its entries' FROM snapshots s WHERE files != ({count})");
    let mut faults = vault.rows::<(String,)>(&faults)?;
    let sql = "SELECT (SELECT count(*) FROM snapshots) + (SELECT count(*) FROM restores)";
    let rows: usize = vault.run(|connection| connection.query_row(sql, [], |row| row.get(0)))?;
    if let unreadable @ 1.. = rows.saturating_sub(report.snapshots + report.restores) {
        faults.push((format!(
            "{} of snapshots or restores cannot be read",
            count_of(unreadable, "record")
        ),));
    }
    // SQLite gives all that it finds in the pages as one text, under a heading.
    for (fault,) in &faults {
        let fault = fault.lines().find(|line| !line.starts_with("***"));
        let fault = fault.unwrap_or_default();
        report.problems.push(Problem::new(
            ProblemKind::Damaged,
            &vault.path,
            format!("The database is damaged: {fault}."),
        ));
    }
    report_uses(
        vault,
        "blob IS NULL OR blob NOT IN (SELECT id FROM blobs)",
        "its copy is missing from the vault",
        &mut report,
    )?;

    for file in Spool::beside(&vault.path).damaged() {
        let message = "What a hook saved here while the vault was busy is damaged, so that one checkpoint is lost.";
        report
            .problems
            .push(Problem::new(ProblemKind::Damaged, &file, message));
    }

    // Reading a blob follows its list through every piece, chunk and pack that it needs.
    let blobs = BlobStore::of(vault).list()?;
    for (done, (blob, content)) in blobs.iter().enumerate() {
        progress(done, blobs.len());
        report.blobs += 1;
        report.bytes += content.size;
        if let Err(error) = BlobStore::of(vault).read(content.hash, &mut io::sink()) {
            report_uses(
                vault,
                &format!("blob = {blob}"),
                &cause(&error),
                &mut report,
            )?;
        }
    }
    Ok(report)
}

fn report_uses(
    vault: &Vault,
    condition: &str,
    fault: &str,
    report: &mut CheckReport,
) -> Result<()> {
    for (project, path) in vault.rows::<(AbsPath, _)>(&format!(
        "SELECT project, path FROM ({USES}) WHERE {condition}"
    ))? {
        let message = format!("A saved version cannot be restored: {fault}.");
        report.problems.push(Problem::new(
            ProblemKind::Damaged,
            &shown_path(&project, entry_path(&project, path)),
            message,
        ));
    }
    Ok(())
}
