//! Places that no path from a store may enter.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use gix_validate::path::component::{Error as NameFault, Options};

use super::History;
use crate::config::Context;
use crate::disk;
use crate::error::Result;
use crate::index::discover;
use crate::model::{AbsPath, fold};

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];
const LONGEST_NAME: usize = 255;

/// Its paths are folded, as most disks ignore case.
pub(crate) struct WriteGuard {
    own: [String; 2],
    stores: HashSet<String>,
}

/// The devices that git's rules let through, and that cap-std will not open.
fn is_rare_device(folded_name: &str) -> bool {
    let stem = folded_name.split('.').next().unwrap_or_default().trim_end();
    matches!(stem.split_at_checked(3), Some(("com" | "lpt", "0" | "¹" | "²" | "³")))
}

impl WriteGuard {
    pub fn load(history: &History) -> Result<Self> {
        let mut stores = history.index.stores()?;
        // The source of a store that lies in a project knows better which parts of that folder are the store's.
        stores.retain(|store| store.trusted || discover::store_named(&store.path).is_none());
        let stores = stores.iter().map(|store| fold(store.path.as_str())).collect();
        Ok(Self { stores, ..Self::without_index(&history.context) })
    }

    /// Saving must not depend on the index. If that cannot be read, only stores that are known by name are guarded.
    pub fn load_or_default(history: &History) -> Self {
        Self::load(history).unwrap_or_else(|_| Self::without_index(&history.context))
    }

    pub fn without_index(context: &Context) -> Self {
        Self {
            own: [&context.data_dir, &context.cache_dir].map(|folder| fold(folder.as_str())),
            stores: HashSet::new(),
        }
    }

    pub const IN_REPOSITORY: &str = "it is inside a repository's own folder, which Backtrail never changes";
    pub const TOO_LONG: &str = "its name is too long for this disk";

    /// Our vault and index are not even read as files: closing one would drop this process's locks on it.
    pub fn is_own(&self, path: &AbsPath) -> bool {
        let path = fold(path.as_str());
        let is_within = |rest: &str| rest.is_empty() || rest.starts_with('/');
        self.own.iter().any(|folder| path.strip_prefix(folder).is_some_and(is_within))
    }

    /// Why `path` must not be written.
    pub fn refusal(&self, path: &AbsPath) -> Option<&'static str> {
        path.ancestors().find_map(|part| self.refusal_of_name(&part))
    }

    /// The same, for a path whose folders have passed already.
    pub fn refusal_of_name(&self, path: &AbsPath) -> Option<&'static str> {
        const IN_STORE: &str = "it is inside a store of snapshots, which a restore never changes";
        const NOT_ALLOWED: &str = "its name is not allowed on this system";
        let written = Path::new(path.as_str());
        let (name, folded) = (written.file_name()?.to_str()?, fold(path.as_str()));
        // As Windows and macOS would read it, on every system: their disks can be mounted anywhere.
        let read_as = fold(name.trim_end_matches(['.', ' ']));
        let read_whole = if read_as == name { Cow::from(written) } else { written.with_file_name(&read_as).into() };
        if self.own.contains(&folded)
            || self.stores.contains(&folded)
            || discover::is_store(&read_whole)
            || (read_as != name && discover::is_store(written))
        {
            return Some(IN_STORE);
        }
        if disk::is_temporary(name) {
            return Some("its name is kept for Backtrail's temporary files");
        }
        let options = Options { protect_windows: cfg!(windows), protect_hfs: true, protect_ntfs: true };
        match gix_validate::path::component(name.into(), None, options) {
            _ if VERSION_CONTROL.contains(&read_as.as_str()) => Some(Self::IN_REPOSITORY),
            Err(NameFault::DotGitDir) => Some(Self::IN_REPOSITORY),
            Err(_) => Some(NOT_ALLOWED),
            Ok(_) if cfg!(windows) && is_rare_device(&read_as) => Some(NOT_ALLOWED),
            // The disk says so only once the folder exists, which may be part way through a restore.
            Ok(_) if name.chars().count() > LONGEST_NAME => Some(Self::TOO_LONG),
            Ok(_) if disk::is_short_name(path) => {
                Some("it goes by a short name, which could lead to any folder or file")
            }
            Ok(_) => None,
        }
    }

    /// Why an entry can only be saved somewhere else. `base` is what its snapshot may speak for.
    pub fn refusal_in_place(&self, base: &AbsPath, path: &AbsPath) -> Option<&'static str> {
        let outside = "it came from outside its project, and its store is not trusted to say where to write";
        if path.relative_to(base).is_none() { Some(outside) } else { self.refusal(path) }
    }
}
