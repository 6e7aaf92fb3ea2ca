//! A path that a shell command names.

use gix::glob::wildmatch;
use serde::{Deserialize, Serialize};

use super::path::AbsPath;

/// A file or folder that a command plainly writes to, replaces or removes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    /// With `/` between its names, and no `.` among them.
    pub path: String,
    /// The path is a pattern, in which the shell would expand `*`, `?` and `[`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_glob: bool,
    /// If the path is a folder, the files in it are changed too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_recursive: bool,
}

impl Target {
    /// An absolute path as a target spells it.
    pub fn spelling_of(path: &AbsPath) -> String {
        path.as_str().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Whether the target is `path`, or a folder above it that is changed recursively.
    pub fn covers(&self, path: &str) -> bool {
        let folders = path
            .match_indices('/')
            .map(|(end, _)| &path[..end])
            .filter(|_| self.is_recursive);
        let mut candidates = folders.chain([path]);
        if self.is_glob {
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            candidates.any(|candidate| wildmatch(self.path.as_str().into(), candidate.into(), mode))
        } else {
            candidates.any(|candidate| candidate == self.path)
        }
    }
}
