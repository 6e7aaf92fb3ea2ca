//! The stores that agents and editors keep, written into a scratch home the way those tools write them.

use std::io::Write;
use std::process::Command;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::world::*;
use crate::sources::vscode_names::{file_uri, folder_name};

pub const OPENCODE: &str = ".local/share/opencode";
pub const HISTORY: &str = ".config/Code/User/History";

const SESSIONS_SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, project_id TEXT, directory TEXT, revert TEXT, time_updated INTEGER);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, data TEXT);";

pub fn sha1(text: &str) -> String {
    crate::model::hex(&<sha1::Sha1 as sha1::Digest>::digest(text))
}

pub fn at(millis: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(millis).unwrap()
}

impl World {
    pub fn git(&self, folder: &str, arguments: &[&str]) -> String {
        let (outcome, said) = self.try_git(folder, arguments);
        assert_eq!(outcome, Ok(()), "git {arguments:?}");
        said.trim().into()
    }

    /// Its standard error if it failed, and its standard output.
    pub fn try_git(&self, folder: &str, arguments: &[&str]) -> (Result<(), String>, String) {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path(""));
        git.env(
            "GIT_COMMITTER_DATE",
            format!("{} +0000", self.last_time() / 1000),
        );
        git.current_dir(self.path(folder)).args([
            "-c",
            "user.name=dev",
            "-c",
            "user.email=dev@example.com",
        ]);
        let done = git.args(arguments).output().unwrap();
        let outcome = if done.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&done.stderr).into())
        };
        (outcome, String::from_utf8(done.stdout).unwrap())
    }

    /// Adds all of `worktree` to a shadow git directory, and returns the tree's id.
    pub fn shadow_tree(&self, git_dir: &str, worktree: &str) -> String {
        if !self.exists(&format!("{git_dir}/HEAD")) {
            std::fs::create_dir_all(self.path(git_dir)).unwrap();
            self.git(
                git_dir,
                &[
                    "--git-dir",
                    ".",
                    "--work-tree",
                    self.abs(worktree).as_str(),
                    "init",
                    "--template=",
                ],
            );
        }
        let git_dir = self.abs(git_dir);
        self.git(worktree, &["--git-dir", git_dir.as_str(), "add", "-A"]);
        self.git(worktree, &["--git-dir", git_dir.as_str(), "write-tree"])
    }

    pub fn opencode_dir(&self, project: &str) -> String {
        format!(
            "{OPENCODE}/snapshot/project-id/{}",
            sha1(self.abs(project).as_str())
        )
    }

    pub fn sessions(&self) -> Connection {
        std::fs::create_dir_all(self.path(OPENCODE)).unwrap();
        let database = Connection::open(self.path(OPENCODE).join("opencode.db")).unwrap();
        database.execute_batch(SESSIONS_SCHEMA).unwrap();
        database
    }

    /// One prompt of OpenCode 1.19, with a step for each piece of work. Returns the tree from before it.
    pub fn opencode(&self, project: &str, prompt: &str, steps: &[&dyn Fn()]) -> SnapshotRef {
        let database = self.sessions();
        let session = format!("ses_{project}").replace('/', "_");
        let sql = "INSERT OR IGNORE INTO session VALUES (?1, 'project-id', ?2, NULL, 0)";
        database
            .execute(sql, params![session, self.abs(project)])
            .unwrap();
        let message = |data: Value| {
            let time = self.next_time();
            database
                .execute(
                    "INSERT INTO message VALUES (?1, ?2, ?3, ?4)",
                    params![format!("msg_{time}"), session, time, data.to_string()],
                )
                .unwrap();
            format!("msg_{time}")
        };
        let part = |message: &str, data: Value| {
            let time = self.next_time();
            let row = params![
                format!("prt_{time}"),
                message,
                session,
                time,
                data.to_string()
            ];
            database
                .execute("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?5)", row)
                .unwrap();
        };
        let tree = || self.shadow_tree(&self.opencode_dir(project), project);
        let user = message(json!({ "role": "user" }));
        let before = tree();
        part(&user, json!({ "type": "text", "text": prompt }));
        for step in steps {
            let reply = message(
                json!({ "role": "assistant", "parentID": user, "path": { "root": self.abs(project) } }),
            );
            part(&reply, json!({ "type": "step-start", "snapshot": tree() }));
            step();
            part(&reply, json!({ "type": "step-finish", "snapshot": tree() }));
        }
        SnapshotRef::new(before, self.abs(project))
    }

    pub fn nested_dir(&self, project: &str) -> String {
        format!(
            "{OPENCODE}/nested-snapshot/project-id/{}",
            &sha1(self.abs(project).as_str())[..16]
        )
    }

    /// A checkpoint of these inner repositories, as a ref alone. `name` is a number or "head".
    pub fn kilo_nested(
        &self,
        project: &str,
        repositories: &[&str],
        name: &str,
        message: &str,
    ) -> SnapshotRef {
        self.next_time();
        for inner in repositories {
            let key = sha1(&inner.replace('/', std::path::MAIN_SEPARATOR_STR));
            let git_dir = format!("{}/repos/{}", self.nested_dir(project), &key[..16]);
            let tree = self.shadow_tree(&git_dir, &format!("{project}/{inner}"));
            let commit = self.git(
                &git_dir,
                &["--git-dir", ".", "commit-tree", &tree, "-m", message],
            );
            self.git(
                &git_dir,
                &[
                    "--git-dir",
                    ".",
                    "update-ref",
                    &format!("refs/kilo-nested/ses_1/{name}"),
                    &commit,
                ],
            );
        }
        SnapshotRef::new(format!("ses_1/{name}"), self.abs(project))
    }

    /// A save in an editor. Returns it, and its copy's path.
    pub fn save(&self, path: &str, text: &str) -> (SnapshotRef, String) {
        self.save_as(HISTORY, &file_uri(&self.abs(path)), text)
    }

    pub fn save_as(&self, history: &str, uri: &str, text: &str) -> (SnapshotRef, String) {
        let folder = format!("{history}/{}", folder_name(uri));
        let time = self.next_time();
        let index = format!("{folder}/entries.json");
        let id = format!("{}.txt", &sha1(&time.to_string())[..6]);
        let mut listed = if self.exists(&index) {
            serde_json::from_str(&self.read(&index)).unwrap()
        } else {
            json!({ "version": 1, "resource": uri, "entries": [] })
        };
        listed["entries"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "id": id, "timestamp": time }));
        self.write(&format!("{folder}/{id}"), text);
        self.write(&index, listed.to_string());
        (
            SnapshotRef::new(&id, self.abs("")),
            format!("{folder}/{id}"),
        )
    }

    pub fn sidecar(&self, project: &str, files: &[(&str, &str)]) -> SnapshotRef {
        let suffix = format!("backup.{}", self.next_time());
        files
            .iter()
            .for_each(|(path, text)| self.write(&format!("{project}/{path}.{suffix}"), text));
        SnapshotRef::new(suffix, self.abs(project))
    }

    pub fn handoff(&self, project: &str, session: &str, body: &str) -> SnapshotRef {
        let time = at(self.next_time());
        let name = format!("{}-{session}", time.strftime("%Y-%m-%d-%H%M%S"));
        let text = format!(
            "# Handoff {time} (source:snapshot)\n\n- session: ses_{session}\n- branch: main\n\n{body}"
        );
        self.write(
            &format!("{project}/.opencode/memory/handoffs/{name}.md"),
            text,
        );
        SnapshotRef::new(name, self.abs(project))
    }

    pub fn claude<'a>(&'a self, project: &'a str, session: &'a str) -> Claude<'a> {
        Claude {
            world: self,
            project,
            session,
        }
    }

    /// Claude Code's hook, before a shell command.
    pub fn hook(&self, folder: &str, command: &str) {
        self.hook_for(folder, "Bash", json!({ "command": command }));
    }

    pub fn hook_before_write(&self, folder: &str, path: &str) {
        self.hook_for(folder, "Write", json!({ "file_path": self.abs(path) }));
    }

    fn hook_for(&self, folder: &str, tool: &str, input: Value) {
        let call = json!({ "cwd": self.abs(folder), "tool_name": tool, "tool_input": input });
        self.engine
            .run_hook(Agent::ClaudeCode, call.to_string().as_bytes(), &|_| {})
            .unwrap();
    }

    /// Each as "title (files)", newest first.
    pub fn titles(&self, folder: &str) -> Vec<String> {
        self.list(folder)
            .iter()
            .map(|snapshot| format!("{} ({})", snapshot.title, snapshot.files))
            .collect()
    }

    pub fn plan_prompt(&self, snapshot: &SnapshotRef, purge: bool) -> Plan {
        self.engine.refresh(&snapshot.project, false).unwrap();
        self.engine
            .plan(&Request::BeforePrompt {
                snapshot: snapshot.clone(),
                purge,
            })
            .unwrap()
    }
}

/// One session of Claude Code.
pub struct Claude<'a> {
    world: &'a World,
    project: &'a str,
    session: &'a str,
}

impl Claude<'_> {
    pub fn transcript(&self) -> String {
        format!(".claude/projects/slug/{}.jsonl", self.session)
    }

    pub fn append(&self, text: &str) {
        std::fs::create_dir_all(self.world.path(".claude/projects/slug")).unwrap();
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.world.path(&self.transcript()));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn row(&self, row: Value) {
        self.append(&format!("{row}\n"));
    }

    /// Copies a file as it is on disk, unless it has that copy already, and returns the record of that.
    pub fn copy(&self, key: &str, version: u32) -> Value {
        let bytes = std::fs::read(self.world.path(self.project).join(key)).ok();
        let name = bytes.map(|bytes| {
            let name = format!(
                "{}@v{version}",
                &sha256(&[key.as_bytes(), &bytes].concat())[..16]
            );
            self.world.write(
                &format!(".claude/file-history/{}/{name}", self.session),
                bytes,
            );
            name
        });
        json!({ "backupFileName": name, "version": version, "backupTime": at(self.world.last_time()) })
    }

    /// The user's message, and the snapshot of the files that are tracked already.
    pub fn prompt(&self, text: &str, tracked: &[&str]) -> SnapshotRef {
        let time = at(self.world.next_time());
        let id = format!("uuid-{}", time.as_millisecond());
        let cwd = self.world.abs(self.project);
        let files = Value::from_iter(tracked.iter().map(|key| (*key, self.copy(key, 2))));
        let snapshot = json!({ "messageId": id, "timestamp": time, "trackedFileBackups": files });
        self.row(json!({ "type": "file-history-snapshot", "messageId": id, "snapshot": snapshot, "isSnapshotUpdate": false }));
        self.row(json!({ "type": "user", "uuid": id, "cwd": cwd, "timestamp": time, "message": { "content": text } }));
        SnapshotRef::new(id, cwd)
    }

    /// A file's first edit in the session.
    pub fn first_edit(&self, prompt: &SnapshotRef, key: &str, text: &str) {
        self.world.next_time();
        self.row(json!({ "type": "file-history-delta", "snapshotMessageId": prompt.id, "trackingPath": key, "backup": self.copy(key, 1) }));
        self.edit(key, text);
    }

    pub fn edit(&self, key: &str, text: &str) {
        let path = self.world.path(self.project).join(key);
        self.world.write(path.to_str().unwrap(), text);
        self.row(
            json!({ "type": "user", "timestamp": at(self.world.last_time()), "toolUseResult": { "filePath": path } }),
        );
    }

    pub fn shell(&self, command: &str) {
        let call = json!({ "type": "tool_use", "name": "Bash", "input": { "command": command } });
        self.row(json!({ "type": "assistant", "message": { "content": [call] } }));
    }
}
