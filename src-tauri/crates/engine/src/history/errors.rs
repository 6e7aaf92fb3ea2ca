//! The errors that several queries share.

use crate::error::{Code, Error, Result};
use crate::model::NextStep;
use crate::model::{AbsPath, Snapshot};

pub(crate) fn ensure_available(snapshot: &Snapshot) -> Result<()> {
    let Some(reason) = &snapshot.unavailable else {
        return Ok(());
    };
    let message = format!(
        "Snapshot {} is unavailable: {reason}. Another store may have the same files.",
        snapshot.id
    );
    Err(Error::new(Code::Unavailable, message))
}

pub(crate) fn not_in_snapshot(snapshot: &Snapshot, path: &AbsPath) -> Error {
    let id = &snapshot.id;
    let message = format!("Snapshot {id} has nothing at {path}.");
    Error::at(Code::NotFound, path, message).then(NextStep::ListFiles(id.clone()))
}
