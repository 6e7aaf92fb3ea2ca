//! Where a restore writes.

use super::request::Destination;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, RelPath};

/// The folder to write to, and the one file's name if it is given a new one.
pub(super) fn destination(
    destination: &Destination,
    project: &AbsPath,
) -> Result<(AbsPath, Option<RelPath>)> {
    let (folder, name) = match destination {
        Destination::InPlace => return Ok((project.clone(), None)),
        Destination::Folder(folder) => (disk::real_path(folder), None),
        Destination::File(file) => {
            let file = AbsPath::new(file);
            (
                disk::real_path(&file.parent().unwrap_or_else(|| file.clone()).to_path()),
                file.last_part(),
            )
        }
    };
    if folder
        .ancestors()
        .find_map(|part| part.to_path().metadata().ok())
        .is_some_and(|nearest| !nearest.is_dir())
    {
        return Err(Error::at(
            Code::Refused,
            &folder,
            format!("{folder} is not a folder. Choose a folder, or a new name."),
        ));
    }
    Ok((folder, name))
}
