//! Reads one snapshot folder. The tool makes the folder, copies the files and writes the manifest, none of it
//! atomically, so what the manifest says is checked against what is there.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use jiff::{SignedDuration, Timestamp};

use super::manifest::{self, ListedFile, Manifest, Origin};
use super::name::{self, KIND};
use crate::config::Context;
use crate::disk::{self, Kind, Stat, Tree};
use crate::error::cause;
use crate::model::{
    AbsPath, Digest, Entry, EntryState, Problem, ProblemKind, RelPath, Snapshot, Store,
};
use crate::sources::kit::{self, ids, wrong_length};
use crate::sources::{Placer, Record};

pub(super) const MISSING_COPY: &str = "its copy is missing from the snapshot's folder";

/// How long after its last write a folder with no usable manifest may still be in the making.
pub(super) const WRITER_GRACE: SignedDuration = SignedDuration::from_secs(60);
/// How long a second writer may take to finish in a folder that it shares with the first.
const SHARED_GRACE: SignedDuration = SignedDuration::from_secs(5);

pub(super) struct ParsedFolder {
    /// The error holds whatever there is to say about a folder that has no snapshot to show.
    pub record: Result<Record, Vec<Problem>>,
    /// Whether the plugin may still be writing the folder.
    pub is_unsettled: bool,
    /// Whether something is missing or wrong that may yet be mended.
    pub is_doubtful: bool,
}

impl ParsedFolder {
    fn without_snapshot(problems: Vec<Problem>, is_unsettled: bool) -> Self {
        Self {
            record: Err(problems),
            is_unsettled,
            is_doubtful: true,
        }
    }
}

pub(super) fn read(
    store: &Store,
    store_tree: &Tree,
    name: &RelPath,
    placer: &Placer<'_>,
    context: &Context,
) -> ParsedFolder {
    match SnapshotFolder::open(store, store_tree, name, placer) {
        Ok(folder) => folder.read(context),
        // The folder has been pruned since the store was listed.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            ParsedFolder::without_snapshot(Vec::new(), false)
        }
        Err(error) => ParsedFolder::without_snapshot(
            vec![Problem::unreadable(&store.path.join(name), &error)],
            false,
        ),
    }
}

struct SnapshotFolder<'a> {
    store: &'a Store,
    placer: &'a Placer<'a>,
    /// The folder that holds `.backups`.
    holder: AbsPath,
    name: &'a RelPath,
    tree: Tree,
    modified: Timestamp,
    /// The regular files that are really there, the manifest among them.
    copies: BTreeMap<RelPath, Stat>,
    entries: BTreeMap<AbsPath, Entry>,
    /// Whether the folder holds something that its manifest does not list, or that could not be looked at.
    has_strays: bool,
    /// Why else the folder must not be pruned.
    objection: Option<&'static str>,
    problems: Vec<Problem>,
}

impl<'a> SnapshotFolder<'a> {
    fn open(
        store: &'a Store,
        store_tree: &Tree,
        name: &'a RelPath,
        placer: &'a Placer<'a>,
    ) -> io::Result<Self> {
        let stat = store_tree.stat(name)?.ok_or(io::ErrorKind::NotFound)?;
        let tree = store_tree.subtree(name)?;
        let (found, unlisted) = tree.stat_all();
        let problems = Vec::from_iter(
            unlisted
                .iter()
                .map(|(path, error)| Problem::unreadable(path, error)),
        );
        let stats = || found.iter().map(|(_, stat)| stat).chain([&stat]);
        let has_strays = stats().any(|stat| matches!(stat.kind, Kind::Link | Kind::Special));
        let is_read_only = stats().any(|stat| stat.kind == Kind::Folder && stat.mode & 0o200 == 0);
        let copies = found
            .into_iter()
            .filter(|(_, stat)| stat.kind == Kind::File)
            .collect();
        Ok(Self {
            store,
            placer,
            holder: store.path.parent().ok_or(io::ErrorKind::InvalidFilename)?,
            name,
            tree,
            modified: stat.modified.try_into().unwrap_or_default(),
            copies,
            entries: BTreeMap::new(),
            has_strays: has_strays || !problems.is_empty(),
            // Windows marks folders read-only for its own reasons, and deletes them all the same.
            objection: (is_read_only && cfg!(unix))
                .then_some("it has a read-only folder, so it could be removed only in part"),
            problems,
        })
    }

    fn read(mut self, context: &Context) -> ParsedFolder {
        let named = name::parse(self.name.as_str(), &context.time_zone);
        let last_write = self
            .copies
            .values()
            .filter_map(|stat| stat.modified.try_into().ok())
            .fold(self.modified, Timestamp::max);
        let is_within = |grace, time: Timestamp| context.now().duration_since(time).abs() < grace;
        let was_just_named = |grace| named.is_some_and(|(time, _)| is_within(grace, time));

        let manifest = self.manifest();
        let is_legacy = manifest.files.is_none();
        // Only a name from the last hour can be the tool at work; an older one is a folder that was just copied here.
        if is_legacy
            && is_within(WRITER_GRACE, last_write)
            && was_just_named(SignedDuration::from_hours(1))
        {
            let message = "This snapshot is still being written. It is listed once it is whole, or after a minute.";
            let problem = Problem::new(ProblemKind::Unfinished, self.tree.path(), message);
            return ParsedFolder::without_snapshot(vec![problem], true);
        }

        let id = self.add_entries(&manifest);
        let is_doubtful = is_legacy || !self.problems.is_empty();
        let is_unsettled =
            was_just_named(SHARED_GRACE) || (is_doubtful && is_within(WRITER_GRACE, last_write));
        if is_legacy && self.entries.is_empty() {
            return ParsedFolder::without_snapshot(self.problems, is_unsettled);
        }

        let name_matches_manifest =
            named.is_some() && manifest.id.as_deref() == Some(self.name.as_str());
        let objection = if is_legacy {
            Some("it has no usable manifest, so it may not be a snapshot")
        } else if !name_matches_manifest {
            Some("it is not named as the plugin named it, so someone may be keeping it")
        } else if self.has_strays {
            Some("it holds files that its manifest does not list")
        } else {
            self.objection
        };
        let time = manifest
            .time
            .or(named.map(|(time, _)| time))
            .unwrap_or(self.modified);
        let slug = manifest
            .slug
            .unwrap_or_else(|| named.map_or(self.name.as_str(), |(_, slug)| slug).into());
        let tool = manifest
            .tool
            .filter(|_| !is_legacy)
            .unwrap_or_else(|| "auto".into());
        let is_by_agent = !matches!(tool.as_str(), "auto" | "cli" | "manual");
        let stamp = self.stamp(&id, time);
        let project = self.project();
        let entries: Vec<Entry> = self.entries.into_values().collect();
        let snapshot = Snapshot {
            title: name::title(&slug, &tool, &entries),
            label: Some(slug).filter(|slug| !slug.is_empty()),
            agent: is_by_agent.then(|| "opencode".into()),
            tool: Some(tool),
            before_edit: is_by_agent,
            ..Snapshot::new(id, KIND, self.name.to_string(), project, time)
        };
        let bytes = self.copies.values().map(|stat| stat.size).sum();
        let problems = self.problems;
        let record = Record {
            bytes,
            problems,
            objection,
            stamp,
            ..Record::with_entries(snapshot, entries)
        };
        ParsedFolder {
            record: Ok(record),
            is_unsettled,
            is_doubtful,
        }
    }

    fn manifest_name() -> RelPath {
        RelPath::child_of(None, manifest::FILE_NAME.as_ref())
    }

    /// The manifest, or an empty one if the folder has none that can be used.
    fn manifest(&mut self) -> Manifest {
        let name = Self::manifest_name();
        if !self.copies.contains_key(&name) {
            return Manifest::default();
        }
        let text = self
            .tree
            .open_file(&name)
            .and_then(disk::read_text)
            .map_err(|error| cause(&error));
        text.and_then(|text| Manifest::parse(&text).map_err(|error| error.to_string()))
            .unwrap_or_else(|why| {
                let message = format!(
                    "This manifest cannot be read: {why}. The files beside it are listed unchecked."
                );
                self.problems.push(Problem::new(
                    ProblemKind::Damaged,
                    &self.tree.path().join(&name),
                    message,
                ));
                Manifest::default()
            })
    }

    /// Adds an entry for each file, and returns the snapshot's id.
    fn add_entries(&mut self, manifest: &Manifest) -> String {
        let mut id = Digest::new(KIND, self.name.as_str());
        // The recorded root stays the same when the project moves, and distinguishes snapshots with the same name in sibling projects.
        id.add(
            manifest
                .time
                .map_or(0, Timestamp::as_millisecond)
                .to_le_bytes(),
        )
        .add(manifest.root.as_deref().unwrap_or(""));

        let mut claimed = BTreeSet::from([Self::manifest_name()]);
        // The list is read backwards: where two files share a copy's name, the later one overwrote the earlier.
        for file in manifest.files.iter().flatten().rev() {
            let size = ids::optional(file.size.map(|size| size.to_string()));
            let modified = ids::optional(file.modified_ms.map(ids::float));
            id.add(&file.relative_path)
                .add(format!("{size} {modified}"));
            match RelPath::parse(&file.relative_path) {
                Ok(relative) => self.add_listed(manifest, file, relative, &mut claimed),
                Err(fault) => {
                    let manifest = self.tree.path().join(&Self::manifest_name());
                    self.problems
                        .push(Problem::unsafe_path(&manifest, &file.relative_path, fault));
                }
            }
        }

        self.has_strays |= self.copies.keys().any(|copy| !claimed.contains(copy));
        // What is left are a legacy folder's files, or those of a parallel writer whose manifest was overwritten.
        for (copy, stat) in self
            .copies
            .iter()
            .filter(|(copy, _)| !claimed.contains(copy) && copy.name() != manifest::FILE_NAME)
        {
            id.add(copy.as_str()).add(stat.size.to_le_bytes());
            // At a fixed destination every file is flattened, and only a manifest could say where it came from.
            let base = if self.store.trusted && copy.parent().is_none() {
                self.tree.path()
            } else {
                &self.holder
            };
            let held = self.present(copy, stat);
            self.entries
                .entry(base.join(copy))
                .or_insert_with_key(|path| Entry::new(path.clone(), held));
        }
        id.finish()
    }

    fn add_listed(
        &mut self,
        manifest: &Manifest,
        file: &ListedFile,
        relative: RelPath,
        claimed: &mut BTreeSet<RelPath>,
    ) {
        let (path, copy) = match manifest.origin(file, &relative) {
            Origin::Inside(within) if self.copies.contains_key(&within) => {
                (self.holder.join(&within), within)
            }
            Origin::Inside(within) => (self.holder.join(&within), relative),
            Origin::Outside(Some(path)) if self.store.trusted => (
                disk::in_real_folder(
                    &self
                        .placer
                        .path(&path, manifest.time.unwrap_or_default())
                        .to_path(),
                ),
                relative,
            ),
            Origin::Outside(Some(path)) if !self.holder.contains(&path) => (path, relative),
            // The original path is missing or untrusted, so the entry uses the copy's path, which nothing restores in place.
            Origin::Outside(_) => (self.tree.path().join(&relative), relative),
        };
        if self.entries.contains_key(&path) {
            return;
        }
        let checked = if !claimed.insert(copy.clone()) {
            Err("another file with the same name overwrote its copy".into())
        } else if let Some(stat) = self.copies.get(&copy) {
            match file.size {
                Some(size) if size != stat.size => {
                    self.objection = Some(
                        "it has a copy of the wrong length, which may be worth rescuing by hand",
                    );
                    Err(wrong_length(stat.size, size))
                }
                _ => Ok(self.present(&copy, stat)),
            }
        } else {
            Err(MISSING_COPY.into())
        };
        let held = checked.unwrap_or_else(|reason: String| {
            let message = format!("This version is unavailable: {reason}.");
            self.problems.push(Problem::new(
                ProblemKind::Damaged,
                &self.tree.path().join(&copy),
                message,
            ));
            EntryState::Unavailable {
                reason: reason.into(),
                size: file.size,
            }
        });
        let modified = file
            .modified_ms
            .and_then(|millis| Timestamp::from_millisecond(millis as i64).ok());
        self.entries.insert(
            path.clone(),
            Entry {
                modified,
                ..Entry::new(path, held)
            },
        );
    }

    fn present(&self, copy: &RelPath, stat: &Stat) -> EntryState {
        kit::present(&self.name.join(copy), stat, Some(stat.mode))
    }

    /// A fixed destination is the plugin's `backupRoot`, and the only trusted store of this kind. It serves every project,
    /// so each of its snapshots goes to the project that holds its files.
    fn project(&self) -> AbsPath {
        if !self.store.trusted {
            return self.holder.clone();
        }
        let placed: Vec<&AbsPath> = self
            .entries
            .keys()
            .filter(|path| !self.store.path.contains(path))
            .collect();
        self.placer.project_holding(&placed, &self.holder)
    }

    fn stamp(&self, id: &str, time: Timestamp) -> String {
        let mut stamp = Digest::new(KIND, id);
        stamp
            .add(time.as_millisecond().to_le_bytes())
            .add(self.problems.len().to_le_bytes());
        for (copy, stat) in &self.copies {
            stamp
                .add(copy.as_str())
                .add(format!("{} {:o} {:?}", stat.size, stat.mode, stat.changed));
        }
        stamp.finish()
    }
}
