//! One file of a change, as it was before that change and after it.

use std::rc::Rc;

use super::versions::Versions;
use crate::error::Result;
use crate::history::{ContentRef, Contents, Side};
use crate::index::{IndexedSnapshot, Link};
use crate::model::{AbsPath, ChangedFile};
use crate::text::diff::{Lines, undo_edit};

pub(crate) struct FileSides {
    /// The snapshot that the earlier side comes from.
    pub holder: Rc<IndexedSnapshot>,
    pub before: Side,
    pub after: Side,
    /// The later side is the disk.
    pub is_open: bool,
}

/// `links` are the change's, in the order of their paths.
///
/// If the person edited the file between two of a prompt's steps, the earlier side has that edit too. The two sides then
/// differ only by what the prompt did.
pub(crate) fn sides_of_file(
    file: &ChangedFile,
    links: &[Link],
    versions: &mut Versions<'_>,
    contents: &mut Contents<'_>,
) -> Result<Option<FileSides>> {
    let at = |path: &AbsPath| {
        let start = links.partition_point(|link| link.path < *path);
        &links[start..start + links[start..].partition_point(|link| link.path == *path)]
    };
    let chain = at(&file.path);
    let origin = file.from.as_ref().map_or(chain, at);
    let Some((first, last)) = origin.first().zip(chain.last()) else {
        return Ok(None);
    };
    let mut sides = FileSides {
        holder: versions.snapshot(first.before.snapshot)?,
        before: versions.side(&first.path, &first.before, contents)?,
        after: versions.side(&last.path, &last.after, contents)?,
        is_open: last.after.held.is_on_disk(),
    };
    if file.from.is_none()
        && chain.len() > 1
        && let Some(mode) = sides.before.copy().map(|copy| copy.mode)
        && let Some(bytes) = without_edits(chain, versions, contents)?
    {
        sides.before = Side::Present(ContentRef::computed(bytes).with_mode(mode));
    }
    Ok(Some(sides))
}

/// The file's last text without the chain's edits, other than those that were edited over. `None` if it is not text.
fn without_edits(
    chain: &[Link],
    versions: &mut Versions<'_>,
    contents: &mut Contents<'_>,
) -> Result<Option<Vec<u8>>> {
    let mut result = None::<Vec<u8>>;
    for link in chain.iter().rev() {
        let mut before = versions.side(&link.path, &link.before, contents)?;
        let mut after = versions.side(&link.path, &link.after, contents)?;
        let Some((before, after)) = contents.load(&mut before).zip(contents.load(&mut after))
        else {
            return Ok(None);
        };
        let now = result.unwrap_or_else(|| after.clone());
        let [Some(before), Some(after), Some(now)] =
            [&before, &after, &now].map(|bytes| Lines::new(bytes))
        else {
            return Ok(None);
        };
        result = undo_edit([&before, &after, &now], |_, _, _| false);
        if result.is_none() {
            return Ok(None);
        }
    }
    Ok(result)
}
