//! The facts in one chat. Its messages are written again each time that they progress.

use memchr::memmem;

use crate::model::{AbsPath, Dropped, Problem, Within};
use crate::sources::kit::transcripts::{Facts, Found, ToolCall, Typed, follow, millis};
use crate::sources::{Input, Output};
use crate::text::json;

const ROW_TYPES: &str = "user gemini info warning error";

pub(super) fn read(
    input: &Input<'_>,
    project: &AbsPath,
    file: &AbsPath,
    output: &mut Output<'_>,
) -> Result<(), Problem> {
    let mut facts = Facts::new(&input.placer, file.name());
    facts.work_in(Some(project.as_str()));
    if file.name().ends_with(".json") {
        let chat = Found::document(file).map_err(|error| Problem::unreadable(file, &error))?;
        take(&mut facts, &chat);
        chat.items("/messages")
            .iter()
            .for_each(|message| take(&mut facts, message));
        facts.finish(output);
        return Ok(());
    }
    follow(facts, file, output, |facts, row, offset| {
        let has = |word: &str| memmem::find(row, word.as_bytes()).is_some();
        if has("\"toolCalls\"")
            || (!has("\"functionResponse\"") && (has("\"user\"") || has("\"sessionId\"")))
        {
            match json::parse(row) {
                Ok(value) => take(facts, &Found::new(file, Within::Row(offset), "", value)),
                Err(_) => facts.count_damaged_row(row),
            }
        } else if let Ok(Typed { kind }) = serde_json::from_slice(row) {
            facts.count_unless_among(ROW_TYPES, &kind);
        }
    })
}

fn take(facts: &mut Facts<'_>, row: &Found<'_>) {
    if let Some(kind) = row.str("/type") {
        facts.count_unless_among(ROW_TYPES, kind);
    }
    if let Some(id) = row.str("/sessionId") {
        facts.session.id = id.into();
    }
    let Some(time) = row.str("/timestamp").and_then(millis) else {
        return;
    };
    if row.str("/type") == Some("user") {
        let id = row.str("/id").unwrap_or_default();
        match row.str("/content") {
            Some(text) => facts.prompt(id, time, text),
            None => facts.gemini_prompt(id, time, &row.items("/content")),
        }
    }
    for call in row.items("/toolCalls") {
        facts.gemini_call(&ToolCall {
            id: call.str("/id").unwrap_or_default(),
            name: call.str("/name").unwrap_or_default(),
            status: call.str("/status").unwrap_or_default(),
            times: [
                time,
                call.str("/timestamp").and_then(millis).unwrap_or(time),
            ],
            arguments: call.at("/args"),
            response: call.at("/result/0/functionResponse/response"),
            display: call.at("/resultDisplay"),
            overwritten: Dropped::Nothing,
        });
    }
}
