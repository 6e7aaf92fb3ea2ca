//! Works out which line endings a file had, if git normalized them when it stored the file.
//!
//! A tree cannot say. The project's own index often can, since it has the length that each file had on disk.

use std::io::Read;

use gix::ObjectId;

use super::repository::ShadowRepository;
use crate::disk::Tree;
use crate::git::{LineEnding, Repository};
use crate::model::AbsPath;

/// Enough of a file to show its line endings.
const SAMPLE_BYTES: u64 = 8 << 10;

pub(super) struct Evidence<'a> {
    pub shadow: &'a ShadowRepository,
    /// The folder whose files the shadow directory holds, and its own repository if it has one.
    pub worktree: &'a AbsPath,
    pub project: Option<&'a Repository>,
}

impl Evidence<'_> {
    /// `None` leaves the choice to the shadow directory's own settings. `is_normalized` is whether those settings
    /// normalized the file.
    pub fn line_ending(
        &self,
        path: &AbsPath,
        blob: ObjectId,
        is_normalized: bool,
    ) -> Option<LineEnding> {
        let may_be_borrowed = self
            .project
            .is_some_and(|project| project.normalizes_by_default);
        if !is_normalized && !may_be_borrowed {
            return None;
        }
        let tracked = self
            .project
            .and_then(|project| project.tracked_version(path));
        let in_index = tracked.and_then(|(id, length_on_disk)| {
            let is_longer = length_on_disk > self.shadow.size(id).ok()?;
            Some(if is_longer {
                LineEnding::CrLf
            } else {
                LineEnding::Lf
            })
        });
        if tracked.is_some_and(|(id, _)| id == blob) {
            return in_index;
        }
        // OpenCode stores files as they are, but borrows the blobs that the project's git has normalized.
        if !is_normalized && !self.shadow.has_borrowed(blob) {
            return None;
        }
        // Agents write LF into CRLF files, so LF on disk says nothing of what was there before.
        let is_crlf = self.is_crlf_on_disk(path)
            || in_index == Some(LineEnding::CrLf)
            || (!is_normalized && self.project.is_some_and(|project| project.checks_out_crlf));
        is_crlf.then_some(LineEnding::CrLf)
    }

    fn is_crlf_on_disk(&self, path: &AbsPath) -> bool {
        let mut sample = Vec::new();
        let file = Tree::open(self.worktree)
            .ok()
            .and_then(|tree| tree.open_file(&path.relative_to(self.worktree)?).ok());
        if file.is_none_or(|file| file.take(SAMPLE_BYTES).read_to_end(&mut sample).is_err()) {
            return false;
        }
        let lines = memchr::memchr_iter(b'\n', &sample).count();
        lines > 0 && memchr::memmem::find_iter(&sample, b"\r\n").count() == lines
    }
}
