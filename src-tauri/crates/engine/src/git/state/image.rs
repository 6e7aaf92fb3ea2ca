//! A git directory's files, held in memory, and the refs that they spell. It may be the disk's, a saved one or a planned one.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::rc::Rc;

use gix::bstr::ByteSlice;
use gix::hash::Kind as HashKind;
use gix::index::entry::Flags;

use super::layout::{Listing, Part, split_worktree};
use crate::disk::{self, OnDisk, Tree};
use crate::error::cause;
use crate::model::{AbsPath, Content, Digest, RelPath, State, text_to_bytes};

pub(crate) const STASH: &str = "refs/stash";
const PACKED: &str = "packed-refs";
/// Room for the index of half a million files.
const LARGEST_FILE: u64 = 64 << 20;
/// An end to a circle of symbolic refs.
const MOST_HOPS: usize = 5;

#[derive(Clone)]
pub(crate) struct GitFile {
    pub state: State,
    pub bytes: Rc<[u8]>,
}

#[derive(Clone, Default)]
pub(crate) struct Image {
    /// Every [`Part`].
    pub files: BTreeMap<String, GitFile>,
    /// Known only for a saved image, and without their bytes. One that was there and was not saved has no content.
    pub objects: BTreeMap<String, State>,
    /// The parts that are there and cannot be read, each with the reason.
    pub gaps: BTreeMap<String, String>,
}

/// One line of a reflog.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LogLine<'a>(pub &'a [u8]);

impl<'a> LogLine<'a> {
    /// What the ref was set to.
    pub fn id(self) -> &'a str {
        let id = self.0.split_str(" ").nth(1);
        id.and_then(|id| id.to_str().ok()).unwrap_or_default()
    }

    /// The line without the ref's earlier value, which git rewrites when the line before it is dropped.
    pub fn event(self) -> &'a [u8] {
        self.0.split_once_str(" ").map_or(self.0, |(_, rest)| rest)
    }

    pub fn message(self) -> &'a [u8] {
        self.0.split_once_str("\t").map_or(&[], |(_, rest)| rest)
    }
}

/// A line of `packed-refs`, as its name and its value.
fn packed_ref(line: &[u8]) -> Option<(String, String)> {
    let (id, name) = line.trim_end().split_once_str(" ")?;
    let is_id = matches!(id.len(), 40 | 64) && id.iter().all(u8::is_ascii_hexdigit);
    let name = RelPath::parse(name).ok()?.to_string();
    (is_id && name.starts_with("refs/") && Part::of(&name).is_some())
        .then(|| (name, id.to_str_lossy().into()))
}

impl Image {
    pub fn read(tree: &Tree, listing: &Listing) -> Self {
        let mut image = Self::default();
        for (path, stat) in &listing.files {
            let mut bytes = Vec::new();
            let read = if stat.size > LARGEST_FILE {
                Err(io::ErrorKind::FileTooLarge.into())
            } else {
                tree.read(path, &mut bytes)
            };
            match read {
                Ok(OnDisk::Is(state)) if state.content().is_some() => {
                    let bytes = bytes.into();
                    image
                        .files
                        .insert(path.to_string(), GitFile { state, bytes });
                }
                Err(error) if !disk::is_missing(&error) => {
                    image.gaps.insert(path.to_string(), cause(&error));
                }
                _ => {}
            }
        }
        image
    }

    /// It is empty if the directory is gone.
    pub fn on_disk(place: &AbsPath) -> io::Result<Self> {
        match Tree::open(place) {
            Err(error) if disk::is_missing(&error) => Ok(Self::default()),
            opened => opened.and_then(|tree| Ok(Self::read(&tree, &Listing::of(&tree)?))),
        }
    }

    pub fn state(&self, name: &str) -> State {
        self.files
            .get(name)
            .map_or(State::Absent, |file| file.state)
    }

    pub fn bytes(&self, name: &str) -> &[u8] {
        self.files.get(name).map_or(&[], |file| &file.bytes)
    }

    /// A new file gets the mode of `HEAD`, which shows whether the repository is shared or private.
    pub fn write(&mut self, name: &str, bytes: Vec<u8>) {
        let mode = [name, "HEAD"]
            .iter()
            .find_map(|name| match self.state(name) {
                State::File { mode, .. } => Some(mode),
                _ => None,
            });
        let state = State::File {
            content: Content::of(&bytes),
            mode: mode.unwrap_or(0o644),
        };
        let bytes = bytes.into();
        self.files.insert(name.into(), GitFile { state, bytes });
    }

    /// Makes the files that `is_meant` picks just as `other` has them.
    pub fn adopt(&mut self, other: &Self, is_meant: impl Fn(&str) -> bool) {
        self.files.retain(|name, _| !is_meant(name));
        let files = other.files.iter().filter(|(name, _)| is_meant(name));
        self.files
            .extend(files.map(|(name, file)| (name.clone(), file.clone())));
    }

    /// The prefix of each worktree's files. The main one's is "".
    pub fn worktrees(&self) -> BTreeSet<String> {
        let prefixes = self.files.keys().map(|name| split_worktree(name).0);
        prefixes.map(String::from).collect()
    }

    /// Every ref and each worktree's `HEAD`, as an id or as "ref: NAME".
    pub fn refs(&self) -> BTreeMap<String, String> {
        let packed = self.bytes(PACKED).lines().filter_map(packed_ref);
        let loose = self
            .files
            .iter()
            .filter(|(name, _)| Part::of(name) == Some(Part::Ref));
        let loose =
            loose.map(|(name, file)| (name.clone(), file.bytes.trim().to_str_lossy().into()));
        packed.chain(loose).collect()
    }

    /// The id that a ref leads to.
    pub fn resolve<'a>(refs: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
        let values = std::iter::successors(refs.get(name), |value| {
            refs.get(value.strip_prefix("ref:")?.trim())
        });
        let last = values.take(MOST_HOPS).last()?;
        (!last.starts_with("ref:")).then_some(last)
    }

    /// Whether git could read `packed-refs`.
    pub fn has_sound_packed_refs(&self) -> bool {
        let mut lines = self.bytes(PACKED).lines();
        self.files.contains_key(PACKED)
            && lines.all(|line| {
                line.starts_with(b"# pack-refs")
                    || line.starts_with(b"^")
                    || packed_ref(line).is_some()
            })
    }

    pub fn set_ref(&mut self, name: &str, value: &str) {
        self.write(name, format!("{value}\n").into());
    }

    /// With its log, as git does.
    pub fn delete_ref(&mut self, name: &str) {
        self.files.remove(name);
        self.files.remove(&Self::log_of(name));
        let ending = [b" ", &text_to_bytes(name)[..]].concat();
        let mut is_going = false;
        // A line that starts with "^" belongs to the one before it.
        let kept = self.bytes(PACKED).lines_with_terminator().filter(|line| {
            is_going = line.trim_end().ends_with(&ending) || (is_going && line.starts_with(b"^"));
            !is_going
        });
        let kept = Vec::from_iter(kept).concat();
        if kept.len() < self.bytes(PACKED).len() {
            self.write(PACKED, kept);
        }
    }

    pub fn log_of(name: &str) -> String {
        let (worktree, name) = split_worktree(name);
        format!("{worktree}logs/{name}")
    }

    /// Oldest first.
    pub fn log(&self, name: &str) -> Vec<LogLine<'_>> {
        self.bytes(&Self::log_of(name))
            .lines()
            .map(LogLine)
            .collect()
    }

    /// Oldest first. Git keeps them as the log of one ref, and shows none once that ref is gone.
    pub fn stashes(&self, refs: &BTreeMap<String, String>) -> Vec<LogLine<'_>> {
        let mut stashes = self.log(STASH);
        stashes.retain(|line| refs.contains_key(STASH) && !line.id().is_empty());
        stashes
    }

    pub fn hash_kind(&self) -> HashKind {
        let config = gix::config::File::from_bytes_no_includes(
            self.bytes("config"),
            gix::config::file::Metadata::api(),
            Default::default(),
        );
        let format = config
            .ok()
            .and_then(|config| Some(config.string("extensions.objectFormat")?.to_string()));
        if format.as_deref() == Some("sha256") {
            HashKind::Sha256
        } else {
            HashKind::Sha1
        }
    }

    pub fn index(&self, name: &str) -> Option<gix::index::State> {
        let time = std::time::SystemTime::UNIX_EPOCH.into();
        let decoded = gix::index::State::from_bytes(
            self.bytes(name),
            time,
            self.hash_kind(),
            Default::default(),
        );
        decoded.ok().map(|(index, _)| index)
    }

    /// What an index stages. Git rewrites the file whenever it has looked at a file's times, which changes nothing here.
    pub fn staged(&self, name: &str) -> Option<String> {
        let file = self.files.get(name)?;
        let Some(index) = self.index(name) else {
            return Some(file.state.fingerprint());
        };
        let marks =
            Flags::STAGE_MASK | Flags::ASSUME_VALID | Flags::INTENT_TO_ADD | Flags::SKIP_WORKTREE;
        let mut digest = Digest::new("index", "");
        for entry in index.entries() {
            digest
                .add(entry.path(&index))
                .add(entry.id.as_bytes())
                .add(entry.mode.bits().to_le_bytes())
                .add((entry.flags & marks).bits().to_le_bytes());
        }
        if let Some(link) = index.link() {
            digest.add(link.shared_index_checksum.as_bytes());
        }
        Some(digest.finish())
    }

    /// A digest of all the files of one kind in one worktree. `None` if there are none.
    pub fn digest_of(&self, worktree: &str, part: Part) -> Option<String> {
        let mut digest = None;
        for (name, file) in &self.files {
            if split_worktree(name).0 == worktree && Part::of(name) == Some(part) {
                digest
                    .get_or_insert_with(|| Digest::new("files", ""))
                    .add(name)
                    .add(file.state.fingerprint());
            }
        }
        digest.map(|digest| digest.finish())
    }
}
