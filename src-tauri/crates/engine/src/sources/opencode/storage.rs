//! Reads sessions from JSON files, where they were kept before version 1.2.

use serde_json::Value;

use super::session::{Heading, Session};
use crate::model::AbsPath;
use crate::sources::Stamp;
use crate::sources::kit::{self, Fields, time_from};

pub(crate) struct Storage(pub AbsPath);

fn stem(file: &AbsPath) -> Option<&str> {
    file.name().strip_suffix(".json")
}

fn json_files(folder: &AbsPath) -> Vec<AbsPath> {
    kit::children(folder)
        .into_iter()
        .filter(|file| stem(file).is_some())
        .collect()
}

impl Storage {
    pub(super) fn folder(&self, kind: &str, owner: &str) -> AbsPath {
        self.0.child(kind).child(owner)
    }

    /// The ids of one project's sessions, each with a stamp that changes when it does.
    pub(super) fn sessions(&self, project_id: &str) -> Vec<(String, Stamp)> {
        let session = |file: AbsPath| {
            let id = stem(&file)?.to_owned();
            let messages = self.folder("message", stem(&file)?);
            // Only the last message can still be gaining parts.
            let last = json_files(&messages).pop();
            let parts = last
                .as_ref()
                .and_then(stem)
                .map(|last| self.folder("part", last));
            Some((
                id,
                Stamp::of_files(
                    [Some(file), Some(messages), last, parts]
                        .into_iter()
                        .flatten(),
                ),
            ))
        };
        json_files(&self.folder("session", project_id))
            .into_iter()
            .filter_map(session)
            .collect()
    }

    pub(super) fn session(&self, project_id: &str, id: &str) -> Session {
        let mut damaged = 0;
        let mut read = |file: &AbsPath| {
            kit::read_json(&file.to_path())
                .inspect_err(|_| damaged += 1)
                .unwrap_or_default()
        };
        let about = read(
            &self
                .folder("session", project_id)
                .child(&format!("{id}.json")),
        );
        let undone = about
            .field("revert")
            .field("snapshot")
            .as_str()
            .map(String::from)
            .zip(time_from(about.field("time").field("updated")));
        let directory = about
            .field("directory")
            .as_str()
            .and_then(AbsPath::recorded);
        let mut session = Session::new(&Heading {
            id: id.into(),
            project_id: project_id.into(),
            directory,
            undone,
        });
        for file in json_files(&self.folder("message", id)) {
            let id = stem(&file).unwrap_or_default();
            let message = read(&file);
            let parts: Vec<(_, Value)> = json_files(&self.folder("part", id))
                .iter()
                .map(|part| (None, read(part)))
                .collect();
            session.add_message(id, &message, &parts);
        }
        Session { damaged, ..session }
    }
}
