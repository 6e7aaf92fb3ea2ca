//! Two rules about special places: where a restore must never write, and what a checkpoint does not save.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use gix_validate::path::component::{Error as NameFault, Options};

use super::History;
use crate::config::Context;
use crate::disk;
use crate::error::Result;
use crate::index::discover;
use crate::model::{AbsPath, Reason, fold};

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];
const LONGEST_NAME: usize = 255;

/// Why a name is special.
#[derive(Clone, Copy)]
enum Special {
    /// A store of snapshots, or one of our own folders.
    Store,
    /// A version control system's own folder.
    Repository,
    OurTemporaryFile,
    NotAllowed,
    TooLong,
    /// One of Windows' 8.3 aliases.
    ShortName,
}

/// The rule "never write here". Its paths are case-folded, because most disks ignore case.
pub(crate) struct WriteGuard {
    own: [String; 2],
    stores: HashSet<String>,
}

/// The Windows device names that git's rules allow, and that cap-std will not open.
fn is_rare_device(folded_name: &str) -> bool {
    let stem = folded_name.split('.').next().unwrap_or_default().trim_end();
    matches!(
        stem.split_at_checked(3),
        Some(("com" | "lpt", "0" | "¹" | "²" | "³"))
    )
}

impl WriteGuard {
    pub fn load(history: &History) -> Result<Self> {
        let mut stores = history.index.stores()?;
        // The source of a store that lies in a project knows better which parts of that folder are the store's.
        stores.retain(|store| store.trusted || discover::store_named(&store.path).is_none());
        let stores = stores
            .iter()
            .map(|store| fold(store.path.as_str()))
            .collect();
        Ok(Self {
            stores,
            ..Self::without_index(&history.context)
        })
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

    /// Whether `path` is in our data or cache folder. Those files are never even read as plain files, because closing one
    /// would drop this process's SQLite locks on it.
    pub fn is_own(&self, path: &AbsPath) -> bool {
        let path = fold(path.as_str());
        let is_within = |rest: &str| rest.is_empty() || rest.starts_with('/');
        self.own
            .iter()
            .any(|folder| path.strip_prefix(folder).is_some_and(is_within))
    }

    /// Why `path` must not be written.
    pub fn refusal(&self, path: &AbsPath) -> Option<Reason> {
        path.ancestors()
            .find_map(|part| self.refusal_of_name(&part))
    }

    /// Like [`Self::refusal`], for a path whose folders have been checked already.
    pub fn refusal_of_name(&self, path: &AbsPath) -> Option<Reason> {
        Some(match self.classify(path)? {
            Special::Store => Reason::InStore,
            Special::Repository => Reason::InRepository,
            Special::OurTemporaryFile => Reason::TemporaryName,
            Special::NotAllowed => Reason::NameNotAllowed,
            Special::TooLong => Reason::NameTooLong,
            Special::ShortName => Reason::ShortName,
        })
    }

    /// Looks only at the last name of `path`.
    fn classify(&self, path: &AbsPath) -> Option<Special> {
        let written = Path::new(path.as_str());
        let name = written.file_name()?.to_str()?;
        let folded = fold(path.as_str());
        // The name as Windows and macOS would read it. That counts on every system, since their disks can be mounted anywhere.
        let read_as = fold(name.trim_end_matches(['.', ' ']));
        let read_whole = if read_as == name {
            Cow::from(written)
        } else {
            written.with_file_name(&read_as).into()
        };
        if self.own.contains(&folded)
            || self.stores.contains(&folded)
            || discover::is_store(&read_whole)
            || (read_as != name && discover::is_store(written))
        {
            return Some(Special::Store);
        }
        if disk::is_temporary(name) {
            return Some(Special::OurTemporaryFile);
        }
        let options = Options {
            protect_windows: cfg!(windows),
            protect_hfs: true,
            protect_ntfs: true,
        };
        let fault = gix_validate::path::component(name.into(), None, options).err();
        if VERSION_CONTROL.contains(&read_as.as_str())
            || matches!(fault, Some(NameFault::DotGitDir))
        {
            Some(Special::Repository)
        } else if fault.is_some() || (cfg!(windows) && is_rare_device(&read_as)) {
            Some(Special::NotAllowed)
        } else if name.chars().count() > LONGEST_NAME {
            // The disk would say so only once the folder exists, which may be part way through a restore.
            Some(Special::TooLong)
        } else {
            disk::is_short_name(path).then_some(Special::ShortName)
        }
    }

    /// Why an entry cannot be restored in place. `base` is the folder that its snapshot is trusted to write in.
    pub fn refusal_in_place(&self, base: &AbsPath, path: &AbsPath) -> Option<Reason> {
        let outside = Reason::UntrustedPlace;
        if path.relative_to(base).is_none() {
            Some(outside)
        } else {
            self.refusal(path)
        }
    }
}

/// The rule "do not save this". It is separate from [`WriteGuard`]'s, because something can be worth saving and still
/// never be written as a plain file. The user's ignore rules come on top of it.
#[derive(Clone, Copy)]
pub(crate) struct SaveFilter<'a>(&'a WriteGuard);

impl<'a> SaveFilter<'a> {
    /// The guard knows where the stores are.
    pub fn new(guard: &'a WriteGuard) -> Self {
        Self(guard)
    }

    /// Why `path` is not saved.
    pub fn exclusion(self, path: &AbsPath) -> Option<&'static str> {
        path.ancestors()
            .find_map(|part| self.exclusion_of_name(&part))
    }

    /// For a path whose folders have been checked already.
    pub fn excludes_name(self, path: &AbsPath) -> bool {
        self.exclusion_of_name(path).is_some()
    }

    fn exclusion_of_name(self, path: &AbsPath) -> Option<&'static str> {
        Some(match self.0.classify(path)? {
            Special::Store => "it is inside a store of snapshots",
            Special::Repository => {
                "it is inside a repository's own folder, which Backtrail does not save"
            }
            Special::OurTemporaryFile => "it is one of Backtrail's temporary files",
            Special::NotAllowed | Special::TooLong | Special::ShortName => {
                "it could never be restored under that name"
            }
        })
    }
}
