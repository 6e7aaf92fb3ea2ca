//! The queries on `journal.db`.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::tables;
use crate::model::{AbsPath, Millis, Problem, ProblemKind, RelPath, Store, Stored, hex};
use crate::sources::{Capture, CapturedRow, OpenStore};
use crate::sqlite;

pub(super) fn journal_path(store: &Store) -> AbsPath {
    AbsPath::new(&store.path.to_path().join("journal.db"))
}

pub(super) struct Journal {
    connection: Connection,
    path: AbsPath,
}

pub(super) struct Checkpoint {
    pub number: i64,
    pub time: Timestamp,
    pub root: String,
    pub label: Option<String>,
    pub source: Option<String>,
    pub is_writing: bool,
    pub file_count: usize,
}

impl Checkpoint {
    pub fn native_id(&self) -> String {
        format!("{:04}", self.number)
    }

    /// The stamp goes on with the number of rows that were found with their blobs.
    pub fn stamp_start(&self) -> String {
        format!("{}:{}:", self.time.as_millisecond(), self.file_count)
    }
}

/// A checkpoint's files, by the bytes of their paths.
pub(super) type Rows = BTreeMap<Vec<u8>, FileRow>;

#[derive(Default, PartialEq)]
pub(super) struct FileRow {
    pub kind: String,
    pub mode: Option<u32>,
    pub size: Option<u64>,
    pub sha: String,
    /// `None` if the blob is missing.
    pub blob_length: Option<u64>,
    /// Whether this is not a row of the journal, but a database that the tool passed over as a file.
    pub is_only_captured: bool,
}

impl Journal {
    /// `None` if the tool has not written a journal yet.
    pub fn open(path: &AbsPath) -> Result<Option<Self>, Problem> {
        match path.to_path().symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Problem::unreadable(path, &error)),
            // SQLite would wait for ever on a pipe.
            Ok(_)
                if sqlite::parts(path).any(|part| {
                    part.to_path()
                        .symlink_metadata()
                        .is_ok_and(|part| !part.is_file())
                }) =>
            {
                Err(Problem::new(
                    ProblemKind::Unreadable,
                    path,
                    "The journal or a companion of it is not a regular file, so it is not opened.",
                ))
            }
            Ok(metadata) if metadata.len() == 0 => Ok(None),
            Ok(_) => {
                let connection = sqlite::open_foreign(path)
                    .map_err(|error| problem(path, "The journal", &error))?;
                Ok(Some(Self {
                    connection,
                    path: path.clone(),
                }))
            }
        }
    }

    pub fn into_connection(self) -> Connection {
        self.connection
    }

    /// Lists the checkpoints, oldest first. This starts the read transaction in which their rows are then read, which ends with the connection.
    pub fn checkpoints(&self) -> Result<Vec<Result<Checkpoint, Problem>>, Problem> {
        let list = || {
            self.connection.execute_batch("BEGIN")?;
            let mut statement = self
                .connection
                .prepare("SELECT * FROM checkpoints ORDER BY id")?;
            let rows = statement.query_map([], |row| {
                let number = row.get("id")?;
                let text = |column| {
                    row.get_ref(column)
                        .ok()?
                        .as_bytes()
                        .ok()
                        .map(|text| String::from_utf8_lossy(text).into_owned())
                };
                let checkpoint = row.get("created_at").map(|Millis(time)| Checkpoint {
                    number,
                    time,
                    root: text("root").unwrap_or_default(),
                    label: text("label").filter(|label| !label.trim().is_empty()),
                    source: text("source"),
                    is_writing: text("status").as_deref() == Some("writing"),
                    file_count: row.get("file_count").unwrap_or_default(),
                });
                let fault =
                    format!("Checkpoint {number:04} has no usable time, so it is left out.");
                Ok(checkpoint.map_err(|_| Problem::new(ProblemKind::Damaged, &self.path, fault)))
            })?;
            rows.collect::<rusqlite::Result<Vec<_>>>()
        };
        list().map_err(|error| problem(&self.path, "The journal", &error))
    }

    /// How many of a checkpoint's rows have their blob.
    pub fn row_count(&self, checkpoint: &Checkpoint) -> rusqlite::Result<usize> {
        let sql = "SELECT count(*) FROM files WHERE checkpoint_id = ?1 AND sha IN (SELECT sha FROM blobs)";
        self.connection
            .prepare_cached(sql)?
            .query_row([checkpoint.number], |row| row.get(0))
    }

    pub fn rows(&self, checkpoint: &Checkpoint) -> Result<Rows, Problem> {
        let list = || {
            let mut statement = self.connection.prepare_cached(
                "SELECT CAST(path AS BLOB), kind, mode, files.size, sha, (SELECT octet_length(bytes) FROM blobs WHERE sha = files.sha)
                 FROM files WHERE checkpoint_id = ?1",
            )?;
            // A value of the wrong type costs its own row, not the checkpoint.
            let rows = statement.query_map([checkpoint.number], |row| {
                let file = FileRow {
                    kind: row.get(1).unwrap_or_default(),
                    mode: row.get(2).ok(),
                    size: row.get(3).ok(),
                    sha: row.get(4).unwrap_or_default(),
                    blob_length: row.get(5).ok(),
                    is_only_captured: false,
                };
                Ok((row.get(0).unwrap_or_default(), file))
            })?;
            let mut rows = rows.collect::<rusqlite::Result<Rows>>()?;
            let captures =
                tables::captures(&self.connection, checkpoint.number).unwrap_or_default();
            for Capture { path, .. } in captures
                .into_iter()
                .filter(|capture| RelPath::parse(&capture.path).is_ok())
            {
                rows.entry(path.into()).or_insert(FileRow {
                    is_only_captured: true,
                    ..FileRow::default()
                });
            }
            Ok(rows)
        };
        list().map_err(|error| {
            problem(
                &self.path,
                &format!("Checkpoint {}", checkpoint.native_id()),
                &error,
            )
        })
    }
}

pub(super) fn problem(journal: &AbsPath, subject: &str, error: &rusqlite::Error) -> Problem {
    let (kind, message) = if sqlite::is_lock(error) {
        (
            ProblemKind::Unreadable,
            format!("{subject} is locked by another program. Try again when that has finished."),
        )
    } else if sqlite::is_damage(error) {
        (
            ProblemKind::Damaged,
            format!(
                "{subject} is corrupt ({error}). The sqlite3 shell's .recover may rescue a copy of it."
            ),
        )
    } else {
        (
            ProblemKind::Unreadable,
            format!(
                "{subject} cannot be read ({error}). Check that you may read it, and that its disk is not full."
            ),
        )
    };
    Problem::new(kind, journal, message)
}

pub(super) const MISSING_BLOB: &str = "its blob is missing from the journal";

impl Journal {
    fn unreadable(&self, error: &rusqlite::Error) -> io::Error {
        io::Error::other(problem(&self.path, "Its journal", error).message)
    }

    fn blob_row(&self, stored: &Stored) -> io::Result<i64> {
        let find = self
            .connection
            .prepare_cached("SELECT rowid FROM blobs WHERE sha = ?1");
        let row = find.and_then(|mut find| {
            find.query_row([&stored.locator], |row| row.get(0))
                .optional()
        });
        row.map_err(|error| self.unreadable(&error))?
            .ok_or_else(|| io::Error::other(MISSING_BLOB))
    }
}

impl OpenStore for Journal {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        self.blob_row(stored).map(drop)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        let unreadable = |error| self.unreadable(&error);
        let _view = self
            .connection
            .unchecked_transaction()
            .map_err(unreadable)?;
        let row = self.blob_row(stored)?;
        let mut blob = self
            .connection
            .blob_open(rusqlite::MAIN_DB, "blobs", "bytes", row, true)
            .map_err(unreadable)?;

        let mut hasher = Sha256::new();
        let mut buffer = vec![0; blob.len().clamp(1, 64 << 10)];
        while let length @ 1.. = blob.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            out.write_all(&buffer[..length])?;
        }
        let found = hex(&hasher.finalize());
        if found == stored.locator {
            Ok(())
        } else {
            Err(io::Error::other("its blob in the journal fails its hash"))
        }
    }

    fn captures(&mut self, key: &str) -> io::Result<Vec<Capture>> {
        tables::captures(&self.connection, key.parse().map_err(io::Error::other)?)
            .map_err(|error| self.unreadable(&error))
    }

    fn captured_rows(
        &mut self,
        key: &str,
        path: &str,
        table: &str,
        take: &mut dyn FnMut(Option<CapturedRow>) -> bool,
    ) -> io::Result<()> {
        let read = tables::read_rows(
            &self.connection,
            key.parse().map_err(io::Error::other)?,
            path,
            table,
            take,
        );
        read.map_err(|error| self.unreadable(&error))
    }
}
