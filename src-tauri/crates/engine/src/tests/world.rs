//! A scratch home, and stores written into it the way their tools write them. Paths are relative to the home.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR_STR, PathBuf};

use rusqlite::{Connection, params};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::system;
pub use crate::*;

const JOURNAL_SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS checkpoints (id INTEGER PRIMARY KEY AUTOINCREMENT, created_at INTEGER NOT NULL,
        root TEXT NOT NULL, label TEXT, source TEXT NOT NULL DEFAULT 'cli', status TEXT NOT NULL DEFAULT 'open',
        file_count INTEGER NOT NULL DEFAULT 0, total_bytes INTEGER NOT NULL DEFAULT 0, db_count INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE IF NOT EXISTS blobs (sha TEXT PRIMARY KEY, bytes BLOB NOT NULL, size INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY AUTOINCREMENT,
        checkpoint_id INTEGER NOT NULL REFERENCES checkpoints(id) ON DELETE CASCADE, path TEXT NOT NULL,
        kind TEXT NOT NULL DEFAULT 'file', mode INTEGER NOT NULL, size INTEGER NOT NULL, sha TEXT NOT NULL,
        UNIQUE (checkpoint_id, path));";

pub fn sha256(bytes: &[u8]) -> String {
    crate::model::hex(&Sha256::digest(bytes))
}

/// Bytes that do not compress.
pub fn noise(seed: u8, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new()
        .update(&[seed])
        .finalize_xof()
        .fill(&mut bytes);
    bytes
}

/// Each path's mode, and its bytes or target.
pub type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub struct World {
    pub engine: Engine,
    pub context: Context,
    last_time: Cell<i64>,
    _folder: tempfile::TempDir,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let context = Context::within(&dunce::canonicalize(folder.path()).unwrap());
        Self {
            engine: Engine::open(context.clone(), |_| {}),
            context,
            last_time: Cell::new(1_700_000_000_000),
            _folder: folder,
        }
    }

    /// As after quitting and starting again, with any change to `context`.
    pub fn restart(&mut self) {
        self.engine = Engine::open(self.context.clone(), |_| {});
    }

    pub fn path(&self, path: &str) -> PathBuf {
        let path = self
            .context
            .home
            .join(path.replace('/', MAIN_SEPARATOR_STR));
        assert!(
            path.starts_with(&self.context.home),
            "{path:?} is outside the scratch home"
        );
        path
    }

    pub fn abs(&self, path: &str) -> AbsPath {
        AbsPath::new(&self.path(path))
    }

    pub fn names<'a>(&self, paths: impl IntoIterator<Item = &'a AbsPath>) -> Vec<String> {
        paths
            .into_iter()
            .map(|path| path.shown_from(&self.abs("")))
            .collect()
    }

    /// Each as "path: reason".
    pub fn remarks(&self, remarks: &[Remark]) -> Vec<String> {
        remarks
            .iter()
            .map(|remark| {
                format!(
                    "{}: {:?}",
                    remark.path.shown_from(&self.abs("")),
                    remark.reason
                )
            })
            .collect()
    }

    /// Each as "path: message".
    pub fn problems(&self) -> Vec<String> {
        let problems = self.engine.problems(None).unwrap();
        problems
            .iter()
            .map(|problem| {
                format!(
                    "{}: {}",
                    problem.path.shown_from(&self.abs("")),
                    problem.message
                )
            })
            .collect()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<std::path::Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        system::link(target.as_ref(), &self.path(path));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn remove(&self, path: &str) {
        system::remove(&self.path(path));
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        system::set_mode(&self.path(path), mode);
    }

    pub fn mode(&self, path: &str) -> u32 {
        system::mode(&self.path(path).symlink_metadata().unwrap()) & 0o7777
    }

    /// All beneath `folder` but a journal, whose bytes move when it is merely read.
    pub fn tree(&self, folder: &str) -> Tree {
        let walk = walkdir::WalkDir::new(self.path(folder))
            .min_depth(1)
            .into_iter();
        let entries = walk
            .filter_entry(|entry| entry.file_name() != ".preimage")
            .map(Result::unwrap);
        let describe = |entry: walkdir::DirEntry| {
            let bytes = match fs::read_link(entry.path()) {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) if entry.file_type().is_file() => fs::read(entry.path()).unwrap(),
                Err(_) => Vec::new(),
            };
            (
                entry
                    .path()
                    .strip_prefix(self.path(folder))
                    .unwrap()
                    .to_owned(),
                (system::mode(&entry.metadata().unwrap()), bytes),
            )
        };
        entries.map(describe).collect()
    }

    /// The time of the next snapshot, and with it of those that follow.
    pub fn go_back(&self, days: i64) {
        self.last_time
            .set(self.context.now().as_millisecond() - days * 86_400_000);
    }

    /// Makes everything beneath `folder` an hour old, so that nothing looks as if it were still being written.
    pub fn age(&self, folder: &str) {
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(3600);
        for entry in walkdir::WalkDir::new(self.path(folder)) {
            system::open_for_times(entry.unwrap().path())
                .set_modified(then)
                .unwrap();
        }
    }

    pub fn set_modified(&self, path: &str, time: std::time::SystemTime) {
        system::open_for_times(&self.path(path))
            .set_modified(time)
            .unwrap();
    }

    pub fn cache_holds(&self, text: &str) -> bool {
        system::holds(&self.path(".cache"), text.as_bytes())
    }

    /// Restarts with a clock that is this far ahead.
    pub fn wait(&mut self, days: i64) {
        let clock = self.context.clock.clone();
        self.context.clock =
            std::sync::Arc::new(move || clock() + jiff::SignedDuration::from_hours(24 * days));
        self.restart();
    }

    /// Having read every store in the home.
    pub fn plan_prune(&self, days: u32, keep: u32) -> PrunePlan {
        self.engine
            .add_root(&self.path(""))
            .and_then(|()| self.engine.scan())
            .unwrap();
        self.engine.plan_prune(Limits::new(days, keep)).unwrap()
    }

    /// Also holds the report to the plan.
    pub fn prune(&self, plan: &PrunePlan) {
        let report = self.engine.prune(plan).unwrap();
        assert_eq!(
            (report.removed.len(), report.bytes, report.skipped.len()),
            (plan.snapshots, plan.bytes, 0),
            "{report:?}"
        );
    }

    /// What each version of a file says, newest first.
    pub fn texts(&self, path: &str) -> Vec<String> {
        let versions = self.engine.versions(&self.abs(path)).unwrap().into_iter();
        let present = versions.filter(|version| version.state == Presence::Present);
        present
            .map(|version| {
                self.cat(&SnapshotRef::new(version.snapshot, version.project), path)
                    .unwrap()
            })
            .collect()
    }

    pub fn last_time(&self) -> i64 {
        self.last_time.get()
    }

    pub fn next_time(&self) -> i64 {
        self.last_time.update(|time| time + 60_000);
        self.last_time.get()
    }

    pub fn backup(&self, project: &str, files: &[(&str, &str)]) -> SnapshotRef {
        self.backup_with(project, files, |_| {})
    }

    /// A `.backups` snapshot, whose manifest `change` may alter before it is written.
    pub fn backup_with(
        &self,
        project: &str,
        files: &[(&str, &str)],
        change: impl FnOnce(&mut Value),
    ) -> SnapshotRef {
        let time = self.next_time();
        let name = format!(
            "{}_auto-edit-file",
            jiff::Timestamp::from_millisecond(time)
                .unwrap()
                .strftime("%Y-%m-%d_%H-%M-%S")
        );
        let listed = files.iter().map(|(path, text)| {
            self.write(&format!("{project}/.backups/{name}/{path}"), text);
            json!({ "relativePath": path, "originalPath": self.path(project).join(path), "size": text.len(), "mtimeMs": 1.5 })
        });
        let mut manifest = json!({
            "id": name, "timeMs": time, "slug": "auto-edit-file", "tool": "edit", "root": self.path(project),
            "files": listed.collect::<Vec<_>>(),
        });
        change(&mut manifest);
        self.write(
            &format!("{project}/.backups/{name}/.backup-meta.json"),
            manifest.to_string(),
        );
        SnapshotRef::new(name, self.abs(project))
    }

    pub fn journal(&self, project: &str) -> Connection {
        fs::create_dir_all(self.path(project).join(".preimage")).unwrap();
        let journal = Connection::open(self.path(project).join(".preimage/journal.db")).unwrap();
        journal.execute_batch(JOURNAL_SCHEMA).unwrap();
        journal
    }

    /// A preimage checkpoint of the project as it is on disk.
    pub fn checkpoint(&self, project: &str) -> SnapshotRef {
        let mut journal = self.journal(project);
        let journal = journal.transaction().unwrap();
        let mut files = self.tree(project);
        files.retain(|path, (mode, _)| {
            *mode & 0o170_000 != 0o40_000
                && path
                    .iter()
                    .all(|name| name != ".git" && name != "node_modules")
        });
        let sql = "INSERT INTO checkpoints (created_at, root, file_count) VALUES (?1, ?2, ?3)";
        journal
            .execute(
                sql,
                params![self.next_time(), self.abs(project), files.len()],
            )
            .unwrap();
        let number = journal.last_insert_rowid();
        for (path, (mode, bytes)) in files {
            let kind = if mode & 0o170_000 == 0o120_000 {
                "symlink"
            } else {
                "file"
            };
            journal
                .execute(
                    "INSERT OR IGNORE INTO blobs VALUES (?1, ?2, ?3)",
                    params![sha256(&bytes), bytes, bytes.len()],
                )
                .unwrap();
            let name = path.to_str().unwrap().replace(MAIN_SEPARATOR_STR, "/");
            let row = params![number, name, kind, mode, bytes.len(), sha256(&bytes)];
            journal
                .execute(
                    "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)",
                    row,
                )
                .unwrap();
        }
        journal.commit().unwrap();
        SnapshotRef::new(format!("{number:04}"), self.abs(project))
    }

    pub fn vault(&self) -> Connection {
        Connection::open(self.context.data_dir.to_path().join("vault.db")).unwrap()
    }

    /// What `list` would show in that folder.
    pub fn list(&self, folder: &str) -> Vec<Snapshot> {
        self.engine.refresh(&self.abs(folder), false).unwrap();
        self.engine
            .snapshots(
                &Filter {
                    project: Some(self.abs(folder)),
                    ..Filter::default()
                },
                0,
                None,
            )
            .unwrap()
    }

    pub fn cat(&self, snapshot: &SnapshotRef, path: &str) -> Result<String> {
        self.engine.refresh(&snapshot.project, false)?;
        let mut bytes = Vec::new();
        let written = self
            .engine
            .write_stored(snapshot, &self.abs(path), &mut bytes);
        assert!(
            written.is_ok() || bytes.is_empty(),
            "a failed read gave bytes"
        );
        written.map(|_| String::from_utf8(bytes).unwrap())
    }

    /// Each entry as "name status".
    pub fn statuses(&self, snapshot: &SnapshotRef) -> Vec<String> {
        self.engine.refresh(&snapshot.project, false).unwrap();
        let comparison = self
            .engine
            .compare(snapshot, None, &[], Detail::Full)
            .unwrap();
        comparison
            .entries
            .iter()
            .map(|change| format!("{} {:?}", change.name, change.status))
            .collect()
    }

    pub fn plan_with(
        &self,
        snapshot: &SnapshotRef,
        change: impl FnOnce(&mut RestoreRequest),
    ) -> Result<Plan> {
        self.engine.refresh(&snapshot.project, false)?;
        let mut request = RestoreRequest::new(snapshot.clone());
        change(&mut request);
        self.engine.plan(&Request::Restore(request))
    }

    pub fn plan(&self, snapshot: &SnapshotRef) -> Plan {
        self.plan_with(snapshot, |_| {}).unwrap()
    }

    /// Also holds the report to the plan.
    pub fn apply(&self, plan: &Plan) -> Report {
        let report = self.engine.apply(plan).unwrap();
        assert_eq!(
            (&report.written, &report.deleted),
            (&plan.preview().write, &plan.preview().delete)
        );
        report
    }

    pub fn restore_with(
        &self,
        snapshot: &SnapshotRef,
        change: impl FnOnce(&mut RestoreRequest),
    ) -> Report {
        self.apply(&self.plan_with(snapshot, change).unwrap())
    }

    pub fn restore(&self, snapshot: &SnapshotRef) -> Report {
        self.apply(&self.plan(snapshot))
    }

    pub fn purge(&self, snapshot: &SnapshotRef) -> Report {
        self.restore_with(snapshot, |request| request.purge = true)
    }

    pub fn plan_undo(&self) -> Result<Plan> {
        self.engine.plan(&Request::Reverse(
            self.engine.undo_state(None)?.undo.unwrap().number,
        ))
    }

    pub fn undo(&self) -> Report {
        self.apply(&self.plan_undo().unwrap())
    }

    pub fn redo(&self) -> Report {
        self.apply(
            &self
                .engine
                .plan(&Request::Reverse(
                    self.engine.undo_state(None).unwrap().redo.unwrap().number,
                ))
                .unwrap(),
        )
    }
}

/// Asserts that there is one line for each pattern, and that each holds the pieces between its pattern's "…".
#[track_caller]
pub fn assert_lines(lines: &[String], patterns: &[&str]) {
    let matches =
        |(line, pattern): (&String, &&str)| pattern.split('…').all(|piece| line.contains(piece));
    assert!(
        lines.len() == patterns.len() && lines.iter().zip(patterns).all(matches),
        "{lines:#?} is not {patterns:#?}"
    );
}

#[track_caller]
pub fn failure<T>(result: Result<T>) -> Error {
    result.err().expect("it should have failed")
}
