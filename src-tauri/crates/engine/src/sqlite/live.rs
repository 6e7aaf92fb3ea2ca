//! Opens one of the user's own SQLite databases, which another program may be using.

use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::files::parts;
use crate::disk::DatabaseLock;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;
use crate::model::NextStep;

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// Opens a connection on which triggers never fire and deletions never cascade, so that a restore writes exactly the
/// rows in its plan.
pub(super) fn connect(path: &std::path::Path, access: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_NOFOLLOW | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
    Ok(connection)
}

/// A database that another program may be using.
pub(crate) struct Live {
    pub connection: Connection,
    _lock: DatabaseLock,
}

impl Live {
    fn open(path: &AbsPath, access: OpenFlags) -> Result<Self> {
        // SQLite would wait for ever on a pipe.
        if let Some(part) = parts(path).find(|part| {
            part.to_path()
                .symlink_metadata()
                .is_ok_and(|part| !part.is_file())
        }) {
            let message = format!(
                "{part} is not a regular file, so the database is not opened. If it is a link, name what it points to."
            );
            return Err(Error::at(Code::Refused, path, message));
        }
        let _lock = DatabaseLock::take(path);
        Ok(Self {
            connection: connect(&path.to_path(), access).map_err(|error| failure(path, &error))?,
            _lock,
        })
    }

    pub fn open_to_read(path: &AbsPath) -> Result<Self> {
        // Opening a database can create companions, and only a read-write connection removes them when it closes. But
        // it would also merge companions that were already there into the database, and that is a write.
        let has_companions = parts(path).skip(1).any(|part| part.to_path().exists());
        Self::open(
            path,
            if has_companions {
                OpenFlags::SQLITE_OPEN_READ_ONLY
            } else {
                OpenFlags::SQLITE_OPEN_READ_WRITE
            },
        )
    }

    pub fn open_to_write(path: &AbsPath) -> Result<Self> {
        let live = Self::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let durable = live
            .connection
            .execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON");
        durable
            .map(|()| live)
            .map_err(|error| failure(path, &error))
    }
}

/// What went wrong with a database, and what to do about it.
pub(crate) fn failure(path: &AbsPath, error: &rusqlite::Error) -> Error {
    let failed =
        |code, problem: &str| Error::at(code, path, format!("The database {path} {problem}."));
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => failed(
            Code::Refused,
            "is locked by another program. Try again when that has finished, or close it",
        ),
        Some(ErrorCode::NotADatabase) => failed(
            Code::Unavailable,
            "is encrypted, or is not a SQLite database",
        )
        .then(NextStep::RestoreAsFile),
        Some(ErrorCode::DatabaseCorrupt) => {
            failed(Code::Unavailable, &format!("is corrupt ({error})"))
                .then(NextStep::RestoreAsFile)
        }
        Some(ErrorCode::DiskFull) => failed(
            Code::Io,
            "needs more room. Free some disk space, then try again",
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)
            if path.with_suffix("-journal").to_path().exists() =>
        {
            failed(
                Code::Refused,
                "has a write that was cut short. Open it once in its own program, then try again",
            )
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => failed(
            Code::Io,
            &format!("cannot be used ({error}). Check the permissions of it and its folder"),
        ),
        _ => failed(Code::Io, &format!("cannot be used ({error})")).then(NextStep::RestoreAsFile),
    }
}
