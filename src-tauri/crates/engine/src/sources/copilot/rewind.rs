//! The copies from before each prompt, and the hashes from after it.

use std::fs::File;
use std::io;

use memchr::memmem;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::git::blob_id;
use crate::model::{AbsPath, FileFact, Method, RelPath, hex};
use crate::sources::kit;
use crate::sources::kit::jsonl::{Bookmark, JsonLines};
use crate::sources::kit::transcripts::{Facts, Found, copy_at, millis};
use crate::text::json;

/// Each prompt's id, with when it began and when its last call ended. The index's own times are too late.
fn prompts(facts: &mut Facts<'_>, events: &AbsPath) -> io::Result<Vec<(String, [i64; 2])>> {
    let mut prompts = Vec::<(String, [i64; 2])>::new();
    JsonLines::new(File::open(events.to_path())?).read_on(&mut Bookmark::default(), |row, _| {
        let wanted = [
            "\"session.start\"",
            "\"user.message\"",
            "\"tool.execution_complete\"",
        ];
        let is_wanted = wanted
            .iter()
            .any(|word| memmem::find(row, word.as_bytes()).is_some());
        let row: Value = is_wanted
            .then(|| json::parse(row).ok())
            .flatten()
            .unwrap_or_default();
        let Some(time) = row["timestamp"].as_str().and_then(millis) else {
            return;
        };
        match (row["type"].as_str(), prompts.last_mut()) {
            (Some("session.start"), _) => facts.work_in(row["data"]["context"]["cwd"].as_str()),
            (Some("user.message"), _) => {
                prompts.push((row["id"].as_str().unwrap_or_default().into(), [time; 2]))
            }
            (_, Some((_, [_, ended]))) => *ended = time,
            _ => {}
        }
    })?;
    Ok(prompts)
}

/// Copying races with the agent, so a copy counts only if it has the hash that the index gives.
fn copy(index: &AbsPath, record: &Value) -> Option<FileFact> {
    let name = RelPath::parse(record["backupFile"].as_str()?).ok()?;
    let (text, bytes) = copy_at(kit::beside(index, "backups").join(&name), Method::Copy)?;
    let hash = record["contentHash"].as_str()?;
    let is_sound = match hash.strip_prefix("git-sha1:") {
        Some(blob) => blob_id(&bytes) == blob,
        None => hex(&Sha256::digest(&bytes)) == hash,
    };
    is_sound.then_some(FileFact::Had(text))
}

pub(super) fn read(facts: &mut Facts<'_>, file: &AbsPath, events: &AbsPath) -> io::Result<()> {
    let index = Found::document(file)?;
    let prompts = prompts(facts, events)?;
    for snapshot in index.value["snapshots"].as_array().into_iter().flatten() {
        let Some((id, [started, ended])) = prompts
            .iter()
            .find(|(id, _)| snapshot["eventId"] == *id.as_str())
        else {
            continue;
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (key, record) in snapshot["files"].as_object().into_iter().flatten() {
            let Some(path) = record["path"]
                .as_str()
                .or(index.value["filePathMap"][key].as_str())
            else {
                continue;
            };
            let preimage = record.get("preimage").unwrap_or(record);
            let fact = if preimage["kind"] == "absent" {
                Some(FileFact::WasMissing)
            } else {
                copy(file, preimage)
            };
            before.extend(fact.map(|fact| (path, fact)));
            after.extend(
                record["postimage"]["contentHash"]
                    .as_str()
                    .map(|hash| (path, FileFact::HadHash(hash.into()))),
            );
        }
        facts.look(&format!("before {id}"), started + 1, before);
        facts.look(&format!("after {id}"), ended + 1, after);
    }
    Ok(())
}
