use std::io;

use serde::Serialize;

use super::entries::IS_HELD;
use super::{Vault, entry_path};
use crate::error::{Result, cause};
use crate::model::{AbsPath, Hash, Problem, ProblemKind, count_of};

/// What `check` read, and what it found wrong.
#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    pub snapshots: usize,
    pub restores: usize,
    pub blobs: usize,
    /// Of content, before compression.
    pub bytes: u64,
    pub problems: Vec<Problem>,
}

/// Every path that needs a blob: the blob, the path's project, and the path.
const USES: &str = "
    SELECT blob, p.path AS project, e.path AS path FROM entries e
        JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series) WHERE kind IN ('file', 'link')
    UNION SELECT before_blob, p.path, steps.path FROM steps
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor WHERE before_kind IN ('file', 'link', 'edited')
    UNION SELECT after_blob, p.path, steps.path FROM steps
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor WHERE after_kind IN ('file', 'link', 'edited')";

impl Vault {
    /// Verifies the database, every reference in it, and every blob against its hash.
    pub fn check(&self, progress: impl Fn(usize, usize)) -> Result<CheckReport> {
        // One read transaction, so that a restore in another process cannot look like damage.
        let _view = self.connection.unchecked_transaction().map_err(|error| super::failure(&self.path, &error))?;
        let mut report =
            CheckReport { snapshots: self.snapshots()?.len(), restores: self.restores()?.len(), ..Default::default() };
        let count = format!("SELECT count(*) FROM entries e WHERE {IS_HELD}");
        let faults = format!("SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
                      UNION SELECT 'a row of ' || \"table\" || ' refers to a missing row of ' || parent FROM pragma_foreign_key_check
                      UNION SELECT 'snapshot ' || id || ' lacks some of its entries' FROM snapshots s WHERE files != ({count})");
        let mut faults = self.rows::<(String,)>(&faults)?;
        let sql = "SELECT (SELECT count(*) FROM snapshots) + (SELECT count(*) FROM restores)";
        let rows: usize = self.run(|connection| connection.query_row(sql, [], |row| row.get(0)))?;
        if let unreadable @ 1.. = rows.saturating_sub(report.snapshots + report.restores) {
            faults.push((format!("{} of snapshots or restores cannot be read", count_of(unreadable, "record")),));
        }
        for (fault,) in faults {
            report.problems.push(Problem::new(
                ProblemKind::Damaged,
                &self.path,
                format!("The database is damaged: {fault}."),
            ));
        }
        self.report_uses(
            "blob IS NULL OR blob NOT IN (SELECT id FROM blobs)",
            "its copy is missing from the vault",
            &mut report,
        )?;

        let blobs = self.rows::<(i64, [u8; 32], u64)>("SELECT id, hash, size FROM blobs")?;
        for (done, (blob, hash, size)) in blobs.iter().enumerate() {
            progress(done, blobs.len());
            report.blobs += 1;
            report.bytes += size;
            if let Err(error) = self.read_blob(Hash::from_bytes(*hash), &mut io::sink()) {
                self.report_uses(&format!("blob = {blob}"), &cause(&error), &mut report)?;
            }
        }
        Ok(report)
    }

    fn report_uses(&self, condition: &str, fault: &str, report: &mut CheckReport) -> Result<()> {
        for (project, path) in
            self.rows::<(AbsPath, _)>(&format!("SELECT project, path FROM ({USES}) WHERE {condition}"))?
        {
            let message = format!(
                "A saved version cannot be restored: {fault}. If the file still has that content, the next checkpoint mends it."
            );
            report.problems.push(Problem::new(ProblemKind::Damaged, &entry_path(&project, path), message));
        }
        Ok(())
    }
}
