//! Reading back the edit of a step that changes a database's rows.

use std::io::{self, BufWriter, Write};

use crate::error::Result;
use crate::model::{AbsPath, RowsStep};
use crate::sqlite::TempDatabase;
use crate::vault::{BlobStore, Vault};

/// Copies the edit out of the vault into a temporary file. The inner error is that its blob cannot be read.
pub(super) fn edit_file(
    vault: &Vault,
    step: &RowsStep,
    cache_dir: &AbsPath,
) -> Result<io::Result<TempDatabase>> {
    let file = TempDatabase::new(cache_dir)?;
    let copy = || {
        let mut out = BufWriter::new(file.create_part("")?);
        BlobStore::of(vault).read(step.edit.hash, &mut out)?;
        out.flush()
    };
    Ok(copy().map(|()| file))
}
