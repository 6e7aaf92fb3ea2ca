//! The requests of a chat, which give its edits their times and their prompts.

use std::fs::File;

use serde_json::Value;

use crate::model::AbsPath;
use crate::sources::kit::jsonl::{Bookmark, JsonLines};
use crate::sources::kit::transcripts::Found;
use crate::text::json;

pub(super) struct Request {
    pub id: String,
    pub time: i64,
    pub text: String,
}

pub(super) fn files(workspace: &AbsPath, session: &str) -> [AbsPath; 2] {
    ["json", "jsonl"].map(|ending| {
        workspace
            .child("chatSessions")
            .child(&format!("{session}.{ending}"))
    })
}

/// Oldest first. A request that the log later cuts off was still made.
pub(super) fn read(workspace: &AbsPath, session: &str) -> Vec<Request> {
    let mut requests = Vec::new();
    let mut add = |list: &Value| {
        requests.extend(list.as_array().into_iter().flatten().filter_map(|request| {
            Some(Request {
                id: request["requestId"].as_str()?.into(),
                time: request["timestamp"].as_i64()?,
                text: request["message"]["text"]
                    .as_str()
                    .unwrap_or_default()
                    .into(),
            })
        }));
    };
    let [whole, log] = files(workspace, session);
    if let Ok(log) = File::open(log.to_path()) {
        // Without its requests, a session still has its first and its last texts.
        let _ = JsonLines::new(log).read_on(&mut Bookmark::default(), |row, _| {
            let row: Value = json::parse(row).unwrap_or_default();
            add(if row["k"] == serde_json::json!(["requests"]) {
                &row["v"]
            } else {
                &row["v"]["requests"]
            });
        });
    } else if let Ok(chat) = Found::document(&whole) {
        add(&chat.value["requests"]);
    }
    requests.sort_by_key(|request| request.time);
    requests
}
