//! The facts in the state of one editing session.

use serde_json::Value;
use sha1::{Digest, Sha1};

use super::requests::Request;
use crate::model::{
    AbsPath, Dropped, EditForm, FileFact, Method, RelPath, Store, Text, hex, is_among,
};
use crate::sources::kit::editors::Resource;
use crate::sources::kit::transcripts::{Facts, Found, copy_at};

/// The endings of the files that Windows' tools start with a BOM, whatever is in them.
const OFTEN_WITH_BOM: &str = "txt cs vb fs ps1 psm1 psd1 csv sln csproj vbproj vcxproj props targets xaml resx cshtml razor config rc reg";

pub(super) struct EditingSession<'a> {
    pub store: &'a Store,
    pub folder: &'a AbsPath,
    pub state: &'a Found<'a>,
}

/// The editor's text has neither the file's BOM nor its encoding. Those make no difference to most plain ASCII.
fn dropped_from(path: &AbsPath, bytes: &[u8]) -> Dropped {
    let ending = path
        .name()
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    if bytes.is_ascii() && !is_among(OFTEN_WITH_BOM, &ending) {
        Dropped::Nothing
    } else {
        Dropped::Endings
    }
}

impl EditingSession<'_> {
    /// A URI is given as its text, or as an object.
    pub fn path(&self, uri: &Value) -> Option<AbsPath> {
        let resource = uri
            .as_str()
            .map_or_else(|| Resource::of_parts(uri), Resource::parse)?;
        resource
            .local_path(self.store)
            .filter(|path| !path.name().ends_with(".ipynb"))
    }

    /// A text's name is the start of its SHA-1. A new file is empty, so that proves nothing.
    fn named_text(&self, path: &AbsPath, name: &Value) -> Option<FileFact> {
        let name = RelPath::parse(name.as_str()?).ok()?;
        let (text, bytes) = copy_at(self.folder.child("contents").join(&name), Method::Editor)?;
        let is_sound = !bytes.is_empty() && hex(&Sha1::digest(&bytes)).starts_with(name.as_str());
        is_sound.then(|| {
            FileFact::Had(Text {
                dropped: dropped_from(path, &bytes),
                ..text
            })
        })
    }

    /// `written` is when the state was. The edits have no times, so each follows its request by its place in the order.
    pub fn read(&self, facts: &mut Facts<'_>, requests: &[Request], written: i64) {
        let started = requests.first().map_or(written - 1, |first| first.time);
        let mut ended = started + 1;
        let list = |pointer| {
            self.state
                .value
                .pointer(pointer)
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
        };
        let look = |facts: &mut Facts<'_>, uri: &Value, name: &Value, time| {
            if let Some((fact, path)) = self
                .path(uri)
                .and_then(|path| Some((self.named_text(&path, name)?, path)))
            {
                facts.work_around(path.as_str(), time);
                facts.look(path.as_str(), time, vec![(path.as_str(), fact)]);
            }
        };
        for pair in list("/initialFileContents") {
            look(facts, &pair[0], &pair[1], started);
        }
        for request in requests {
            facts.prompt(&request.id, request.time, &request.text);
            ended = ended.max(self.add_edits(facts, request));
        }
        for entry in list("/recentSnapshot/entries").filter(|entry| entry["isDeleted"] != true) {
            look(facts, &entry["resource"], &entry["currentHash"], ended + 1);
        }
    }

    /// Edits stream in, so all that lie between two checkpoints are one step. Returns the time of the last.
    fn add_edits(&self, facts: &mut Facts<'_>, request: &Request) -> i64 {
        let timeline = self.state.at("/timeline");
        let epoch = |found: &Found<'_>| found.value["epoch"].as_u64().unwrap_or_default();
        let stops = Vec::from_iter(timeline.items("/checkpoints").iter().map(epoch));
        let baselines = timeline.items("/fileBaselines");
        let mut events = Vec::from_iter(
            baselines
                .iter()
                .map(|pair| pair.at("/1"))
                .chain(timeline.items("/operations")),
        );
        events.retain(|event| event.str("/requestId") == Some(&request.id));
        events.sort_by_key(epoch);
        let mut time = request.time;
        for step in events.chunk_by(|a, b| {
            !stops
                .iter()
                .any(|stop| epoch(a) < *stop && *stop <= epoch(b))
        }) {
            let mut files = Vec::<(AbsPath, FileFact)>::new();
            for event in step {
                self.add_event(&mut files, event);
            }
            time += 1;
            let id = format!("{} {}", request.id, epoch(&step[0]));
            if let Some((first, _)) = files.first() {
                facts.work_around(first.as_str(), time);
            }
            facts.edit(
                &id,
                time,
                files
                    .iter()
                    .map(|(path, fact)| (path.as_str(), fact.clone()))
                    .collect(),
            );
        }
        time
    }

    fn add_event(&self, files: &mut Vec<(AbsPath, FileFact)>, event: &Found<'_>) -> Option<()> {
        let path = self.path(event.value.get("newUri").unwrap_or(&event.value["uri"]))?;
        let text = |pointer| {
            let piece = event.piece(pointer)?;
            piece.whole(dropped_from(&path, piece.text.as_bytes()), Method::Editor)
        };
        let new = match event.str("/type") {
            None => vec![FileFact::Had(
                text("/content").filter(|text| text.content.size > 0)?,
            )],
            Some("create") => vec![
                FileFact::WasMissing,
                FileFact::Wrote(text("/initialContent")?),
            ],
            Some("delete") => Vec::from_iter(
                text("/finalContent")
                    .map(FileFact::Had)
                    .into_iter()
                    .chain([FileFact::Deleted(None)]),
            ),
            Some("rename") => vec![FileFact::MovedFrom(self.path(&event.value["oldUri"])?)],
            Some("textEdit") => vec![FileFact::Edited(vec![
                event.at("/edits").edit(EditForm::Ranges),
            ])],
            Some(_) => Vec::new(),
        };
        files.extend(new.into_iter().map(|fact| (path.clone(), fact)));
        Some(())
    }
}
