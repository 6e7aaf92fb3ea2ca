//! The facts in the rows of one rollout.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::script;
use crate::model::{AbsPath, Dropped, EditForm, FileFact, Within};
use crate::shell::Grammar;
use crate::sources::kit::transcripts::{Facts, Found, Piece, Printed, Ran, Typed, field, millis};

const WANTED: [&str; 7] = [
    "user_message",
    "patch_apply_end",
    "item_completed",
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "custom_tool_call_output",
];
const ROW_TYPES: &str =
    "session_meta turn_context event_msg response_item compacted token_usage_record world_state";
const CUTS: [&str; 3] = ["tokens truncated", "output truncated", "chars truncated"];

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    timestamp: Cow<'a, str>,
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

pub(super) struct Rollout<'a> {
    file: &'a AbsPath,
    /// By id, when each call was made, and its row.
    waiting: HashMap<String, (i64, Found<'static>)>,
}

/// How one command ended.
struct Ending<'a> {
    has_failed: bool,
    output: Option<Piece<'a>>,
}

impl<'a> Rollout<'a> {
    pub fn new(file: &'a AbsPath) -> Self {
        Self {
            file,
            waiting: HashMap::new(),
        }
    }

    pub fn take(&mut self, facts: &mut Facts<'_>, bytes: &[u8], offset: u64) {
        let Ok(row) = serde_json::from_slice::<Row<'_>>(bytes) else {
            return facts.count_damaged_row(bytes);
        };
        facts.count_unless_among(ROW_TYPES, &row.kind);
        let kind = field::<Typed>(row.payload).map_or(row.kind, |tagged| tagged.kind.into());
        let is_wanted =
            WANTED.contains(&&*kind) || ["session_meta", "turn_context"].contains(&&*kind);
        let Some(time) = millis(&row.timestamp).filter(|_| is_wanted) else {
            return;
        };
        let payload = Found::new(
            self.file,
            Within::Row(offset),
            "/payload",
            field(row.payload).unwrap_or_default(),
        );
        let id = payload.str("/call_id").unwrap_or(&row.timestamp).to_owned();
        match &*kind {
            "session_meta" => {
                facts.session.id = payload.str("/id").unwrap_or(self.file.name()).into();
                facts.session.is_older_format = payload
                    .str("/history_mode")
                    .is_none_or(|mode| mode == "legacy");
                facts.work_in(payload.str("/cwd"));
            }
            "turn_context" => facts.work_in(payload.str("/cwd")),
            "user_message" => facts.prompt(&id, time, payload.str("/message").unwrap_or_default()),
            "patch_apply_end" => patch(facts, &id, time, &payload),
            "item_completed" => item(facts, time, &payload),
            // The newer format has an item for each command too.
            _ if !facts.session.is_older_format => {}
            "function_call" | "custom_tool_call" => {
                if matches!(
                    payload.str("/name"),
                    Some("exec_command" | "shell_command" | "exec")
                ) {
                    facts.await_result(&id, offset);
                    self.waiting.insert(id, (time, payload));
                }
            }
            _ => {
                if let Some((started, call)) = self.waiting.remove(&id) {
                    facts.got_result(&id);
                    answered(facts, &id, [started, time], &call, &payload);
                }
            }
        }
    }
}

fn item(facts: &mut Facts<'_>, time: i64, payload: &Found<'_>) {
    let item = payload.at("/item");
    let id = item.str("/id").unwrap_or_default();
    match item.str("/type") {
        Some("UserMessage") => {
            facts.prompt(id, time, item.str("/content/0/text").unwrap_or_default())
        }
        Some("FileChange") => patch(facts, id, time, &item),
        Some("CommandExecution") if item.str("/status") != Some("declined") => {
            let folder = item
                .str("/cwd")
                .and_then(|url| url::Url::parse(url).ok()?.to_file_path().ok());
            let ending = Ending {
                has_failed: item.value["exit_code"] != 0,
                output: item.piece("/aggregated_output"),
            };
            let times = [
                payload.value["started_at_ms"].as_i64().unwrap_or(time),
                time,
            ];
            if let Some(script) = item
                .items("/command")
                .last()
                .and_then(|last| last.piece(""))
            {
                command(
                    facts,
                    id,
                    times,
                    script,
                    folder.as_ref().and_then(|folder| folder.to_str()),
                    ending,
                );
            }
        }
        _ => {}
    }
}

/// A patch that was declined lists contents that were never written, or only some of which were.
fn patch(facts: &mut Facts<'_>, id: &str, time: i64, patch: &Found<'_>) {
    let is_completed = patch
        .str("/status")
        .map_or(patch.value["success"] == true, |status| {
            status == "completed"
        });
    let changes = patch.at("/changes");
    let mut files = Vec::new();
    for (path, plain) in patch.value["changes"].as_object().into_iter().flatten() {
        let (path, change) = (path.as_str(), changes.field(path));
        let content = change.piece("/content");
        match (change.str("/type"), content) {
            _ if !is_completed => files.push((path, FileFact::Doubted)),
            (Some("add"), Some(text)) => files.push((path, text.wrote(Dropped::Nothing))),
            (Some("delete"), text) => {
                files.extend(
                    text.map(|text| (path, text.had(Dropped::Nothing, crate::model::Method::Copy))),
                );
                files.push((path, FileFact::Deleted(None)));
            }
            _ => {
                let moved = plain["move_path"].as_str();
                files.extend(moved.zip(facts.recorded(path).map(FileFact::MovedFrom)));
                files.push((
                    moved.unwrap_or(path),
                    FileFact::Edited(vec![change.at("/unified_diff").edit(EditForm::Unified)]),
                ));
            }
        }
    }
    if is_completed {
        facts.edit(id, time, files)
    } else {
        facts.look(id, time, files)
    }
}

fn answered(
    facts: &mut Facts<'_>,
    id: &str,
    times: [i64; 2],
    call: &Found<'_>,
    answer: &Found<'_>,
) {
    let mut run = |id: &str, arguments: &Found<'_>, ending: Ending<'_>| {
        if let Some(text) = arguments.piece("/cmd").or(arguments.piece("/command")) {
            command(facts, id, times, text, arguments.str("/workdir"), ending);
        }
    };
    if let Some(arguments) = call.piece("/arguments").and_then(|text| text.parsed()) {
        let said = answer.piece("/output");
        // A command that never ran has no such header.
        if let Some(said) = said
            .as_ref()
            .filter(|said| said.text.contains("\nOutput:\n"))
        {
            let header = said.before("Output:\n").text.into_owned();
            let has_failed =
                !header.contains("exited with code 0\n") && !header.starts_with("Exit code: 0\n");
            run(
                id,
                &arguments,
                Ending {
                    has_failed,
                    output: said.after("\nOutput:\n"),
                },
            );
        }
    } else if let Some(script) = call.piece("/input") {
        let calls = script::commands(&script);
        let outputs = answer.items("/output");
        let outputs = outputs
            .get(1..)
            .filter(|outputs| outputs.len() == calls.len());
        for (place, arguments) in calls.iter().enumerate() {
            let printed = outputs.and_then(|outputs| outputs[place].piece("/text"));
            let result = printed
                .as_ref()
                .and_then(Piece::parsed)
                .filter(|result| result.value.get("chunk_id").is_some());
            // With no exit code, only the program's name at the start shows an error.
            let is_output = |text: &Piece<'_>| {
                script::prints_only_output(&script.text)
                    && !["cat: ", "sed: ", "nl: ", "mv: "]
                        .iter()
                        .any(|name| text.text.starts_with(name))
            };
            let ending = match &result {
                Some(result) => Ending {
                    has_failed: result.value["exit_code"] != 0,
                    output: result.piece("/output"),
                },
                None => Ending {
                    has_failed: !printed.as_ref().is_some_and(is_output),
                    output: printed.clone(),
                },
            };
            if let Some(arguments) = arguments {
                run(&format!("{id} {place}"), arguments, ending);
            }
        }
    }
}

fn command(
    facts: &mut Facts<'_>,
    id: &str,
    times: [i64; 2],
    command: Piece<'_>,
    folder: Option<&str>,
    ending: Ending<'_>,
) {
    // A patch that is sent through the shell has a row of its own.
    if command.text.starts_with("apply_patch") {
        return;
    }
    let output = ending
        .output
        .filter(|output| !CUTS.iter().any(|cut| output.text.contains(cut)));
    facts.command(Ran {
        id,
        times,
        command,
        grammar: Grammar::NATIVE,
        folder,
        has_failed: ending.has_failed,
        printed: output.map(|output| Printed::Text(output, Dropped::Nothing)),
        noticed: Vec::new(),
    });
}
