//! One of the user's own git repositories: where its files are, and what its index tracks.

use std::path::PathBuf;
use std::sync::OnceLock;

use gix::discover::path::{from_gitdir_file, from_plain_file_relative_to_file};
use gix::glob::pattern::Case;
use gix::hash::Kind as HashKind;
use gix::{ObjectId, index};
use jiff::Timestamp;

use super::config::Config;
use crate::config::Context;
use crate::model::{AbsPath, RelPath, text_to_bytes};

pub(crate) struct Repository {
    /// The working folder.
    pub top: AbsPath,
    pub(super) git_dir: PathBuf,
    /// What a linked worktree shares with the main one. Elsewhere it is the git directory.
    pub(super) common_dir: PathBuf,
    pub(super) case: Case,
    /// `core.autocrlf` is on, so git takes the CR out of line endings as it adds a file.
    pub normalizes_by_default: bool,
    /// `core.autocrlf` is `true`, so git also puts the CR back in a checkout.
    pub checks_out_crlf: bool,
    pub user_email: Option<String>,
    pub(super) personal_excludes: PathBuf,
    pub(super) config_failure: Option<String>,
    pub(super) hash_kind: HashKind,
    index: OnceLock<Option<index::File>>,
}

/// A file as the index has it.
pub(crate) struct Staged {
    pub id: ObjectId,
    /// The file's own time and length on disk when git last looked at it.
    pub time: Timestamp,
    pub size: u64,
    /// `None` for a link.
    pub mode: Option<u32>,
}

impl Staged {
    /// `None` for a submodule, and for an entry that stands for no content on disk.
    fn of(entry: &index::Entry) -> Option<Self> {
        let mode = match entry.mode {
            index::entry::Mode::SYMLINK => None,
            index::entry::Mode::FILE => Some(0o644),
            index::entry::Mode::FILE_EXECUTABLE => Some(0o755),
            _ => return None,
        };
        let written = entry.stat.mtime;
        let time = Timestamp::new(written.secs.into(), written.nsecs.try_into().ok()?).ok()?;
        let is_off_disk = entry
            .flags
            .intersects(index::entry::Flags::SKIP_WORKTREE | index::entry::Flags::INTENT_TO_ADD);
        (!is_off_disk && written.secs > 0).then(|| Self {
            id: entry.id,
            time,
            size: entry.stat.size.into(),
            mode,
        })
    }
}

/// Where `core.excludesFile` points, or git's default for it.
pub(super) fn personal_excludes(config: &Config, top: &AbsPath, context: &Context) -> PathBuf {
    let named = config
        .path("core.excludesFile")
        .map(|path| top.to_path().join(path));
    named.unwrap_or_else(|| context.xdg_config_dir().join("git/ignore"))
}

impl Repository {
    /// `None` unless `top` itself has a `.git`.
    pub fn at(top: &AbsPath, context: &Context) -> Option<Self> {
        let dot_git = top.to_path().join(".git");
        let git_dir = if dot_git.metadata().ok()?.is_dir() {
            dot_git
        } else {
            from_gitdir_file(&dot_git).ok()?
        };
        let git_dir = dunce::canonicalize(&git_dir).unwrap_or(git_dir);
        let shared =
            from_plain_file_relative_to_file(&git_dir.join("commondir")).and_then(Result::ok);
        let common_dir = shared.unwrap_or_else(|| git_dir.clone());
        let config = Config::load(Some((&git_dir, &common_dir)), context);
        let checks_out_crlf = config.is_true("core.autocrlf");
        let is_sha256 = config
            .text("extensions.objectFormat")
            .is_some_and(|format| format == "sha256");
        Some(Self {
            top: top.clone(),
            case: if config.is_true("core.ignoreCase") {
                Case::Fold
            } else {
                Case::Sensitive
            },
            normalizes_by_default: checks_out_crlf
                || config
                    .text("core.autocrlf")
                    .is_some_and(|value| value == "input"),
            checks_out_crlf,
            user_email: config.text("user.email").map(|email| email.to_string()),
            personal_excludes: personal_excludes(&config, top, context),
            config_failure: config.failure,
            hash_kind: if is_sha256 {
                HashKind::Sha256
            } else {
                HashKind::Sha1
            },
            git_dir,
            common_dir,
            index: OnceLock::new(),
        })
    }

    /// The closest one at or above `path`.
    pub fn around(path: &AbsPath, context: &Context) -> Option<Self> {
        path.ancestors()
            .find_map(|folder| Self::at(&folder, context))
    }

    pub(super) fn config(&self, context: &Context) -> Config {
        Config::load(Some((&self.git_dir, &self.common_dir)), context)
    }

    /// A file in `info`, such as `exclude`.
    pub(super) fn info_file(&self, name: &str) -> PathBuf {
        self.common_dir.join("info").join(name)
    }

    /// Where the objects and the refs are.
    pub fn shared_folder(&self) -> AbsPath {
        AbsPath::new(&self.common_dir)
    }

    pub fn staged(&self, path: &AbsPath) -> Option<Staged> {
        let (index, name) = self.index_and_name(path)?;
        Staged::of(index.entry_by_path(name.as_slice().into())?)
    }

    /// The tracked files at or beneath `path`.
    pub fn staged_beneath(&self, path: &AbsPath) -> Vec<(AbsPath, Staged)> {
        let Some(index) = self.index() else {
            return Vec::new();
        };
        let start = path
            .relative_to(&self.top)
            .map_or(Vec::new(), |name| text_to_bytes(name.as_str()));
        let entries = index
            .prefixed_entries(start.as_slice().into())
            .unwrap_or_default()
            .iter();
        let files = entries.filter_map(|entry| {
            Some((
                self.top.join(&RelPath::parse(entry.path(index)).ok()?),
                Staged::of(entry)?,
            ))
        });
        files.filter(|(file, _)| path.contains(file)).collect()
    }

    /// The index, and the name that it would have for `path`.
    fn index_and_name(&self, path: &AbsPath) -> Option<(&index::File, Vec<u8>)> {
        Some((
            self.index()?,
            text_to_bytes(path.relative_to(&self.top)?.as_str()),
        ))
    }

    fn index(&self) -> Option<&index::File> {
        let read = || {
            index::File::at(
                self.git_dir.join("index"),
                self.hash_kind,
                true,
                Default::default(),
            )
            .ok()
        };
        self.index.get_or_init(read).as_ref()
    }

    /// Whether it tracks this file, or anything in this folder.
    pub fn tracks(&self, path: &AbsPath, is_folder: bool) -> bool {
        let Some((index, mut name)) = self.index_and_name(path) else {
            return false;
        };
        if is_folder {
            name.push(b'/');
            index.prefixed_entries(name.as_slice().into()).is_some()
        } else {
            index.entry_by_path(name.as_slice().into()).is_some()
        }
    }

    /// A tracked file's blob, and the length that the file had on disk when git last looked at it.
    pub fn tracked_version(&self, path: &AbsPath) -> Option<(ObjectId, u64)> {
        let (index, name) = self.index_and_name(path)?;
        let entry = index.entry_by_path(name.as_slice().into())?;
        // Git records a size of 0 for a file that it has not checked.
        (entry.stat.size > 0).then_some((entry.id, entry.stat.size.into()))
    }
}

/// The files that a git directory's index lists, as they lie under `top`. None if it cannot be read.
pub(crate) fn tracked_files(git_dir: &AbsPath, top: &AbsPath) -> Vec<AbsPath> {
    let file = git_dir.child("index").to_path();
    let read = |hash_kind| index::File::at(&file, hash_kind, true, Default::default()).ok();
    let Some(index) = read(HashKind::Sha1).or_else(|| read(HashKind::Sha256)) else {
        return Vec::new();
    };
    let names = index.entries().iter().map(|entry| entry.path(&index));
    let files = names.map(|name| AbsPath::new(&top.to_path().join(name.to_string())));
    files.filter(|file| top.contains(file)).collect()
}
