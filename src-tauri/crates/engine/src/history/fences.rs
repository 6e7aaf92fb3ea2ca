//! Places that no path from a store may enter.

use std::collections::HashSet;

use gix_validate::path::component::{Error as NameFault, Options};

use super::History;
use crate::discover;
use crate::disk;
use crate::error::Result;
use crate::model::{AbsPath, fold};

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

pub(crate) struct Fences {
    own: [AbsPath; 2],
    stores: HashSet<AbsPath>,
}

impl History {
    pub fn fences(&self) -> Result<Fences> {
        let stores = self.index.stores()?.into_iter().map(|store| store.path).collect();
        Ok(Fences { own: [self.data_dir.clone(), self.cache_dir.clone()], stores })
    }

    /// Saving must not depend on the index. Without it, only the stores that are known by name are fenced off.
    pub fn fences_or_own(&self) -> Fences {
        self.fences()
            .unwrap_or_else(|_| Fences { own: [self.data_dir.clone(), self.cache_dir.clone()], stores: HashSet::new() })
    }
}

impl Fences {
    pub const IN_REPOSITORY: &str = "it is inside a repository's own folder, which Backtrail never changes";

    /// Our vault and index are not even read as files: closing one would drop this process's locks on it.
    pub fn is_own(&self, path: &AbsPath) -> bool {
        self.own.iter().any(|folder| folder.contains(path))
    }

    /// Why `path` must not be written.
    pub fn refusal(&self, path: &AbsPath) -> Option<&'static str> {
        path.ancestors().find_map(|part| self.refusal_of_name(&part))
    }

    /// The same, for a path whose folders have passed already.
    pub fn refusal_of_name(&self, path: &AbsPath) -> Option<&'static str> {
        const IN_STORE: &str = "it is inside a store of snapshots, which a restore never changes";
        let name = path.last_part()?;
        // As Windows and macOS would read it, on every system: their disks can be mounted anywhere.
        let read_as = fold(name.as_str().trim_end_matches(['.', ' ']));
        if self.own.contains(path)
            || self.stores.contains(path)
            || discover::is_store(&std::path::Path::new(path.as_str()).with_file_name(&read_as))
        {
            return Some(IN_STORE);
        }
        if disk::is_temporary(name.as_str()) {
            return Some("its name is kept for Backtrail's temporary files");
        }
        let options = Options { protect_windows: cfg!(windows), protect_hfs: true, protect_ntfs: true };
        match gix_validate::path::component(name.as_str().into(), None, options) {
            _ if VERSION_CONTROL.contains(&read_as.as_str()) => Some(Self::IN_REPOSITORY),
            Err(NameFault::DotGitDir) => Some(Self::IN_REPOSITORY),
            Err(_) => Some("its name is not allowed on this system"),
            Ok(_) => None,
        }
    }

    /// Why an entry can only be saved somewhere else. `base` is what its snapshot may speak for.
    pub fn refusal_in_place(&self, base: &AbsPath, path: &AbsPath) -> Option<&'static str> {
        let outside = "it came from outside its project, and its store is not trusted to say where to write";
        if path.relative_to(base).is_none() { Some(outside) } else { self.refusal(path) }
    }
}
