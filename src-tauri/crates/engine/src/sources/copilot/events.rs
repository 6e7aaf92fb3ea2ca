//! The facts in one session's events.

use std::collections::HashMap;

use crate::model::{AbsPath, Dropped, EditForm, FileFact, Method};
use crate::shell::Grammar;
use crate::sources::kit::transcripts::{Facts, Found, Ran, millis, patch_facts};

const WANTED: &str =
    "session.start user.message tool.execution_start tool.execution_complete permission.requested";
/// The types of row that say nothing of files.
const OTHERS: &str = "abort assistant.message assistant.reasoning assistant.turn_start assistant.turn_end hook.start hook.end \
    permission.completed session.info session.error session.model_change session.resume session.shutdown \
    session.usage_record system.message";
/// No release up to this one is known to leave the numbers off the lines that it shows.
const LAST_THAT_NUMBERS: u32 = 101;

pub(super) struct Events<'a> {
    file: &'a AbsPath,
    /// By id, when each call was made, and the call.
    waiting: HashMap<String, (i64, Found<'static>)>,
    /// By the call's id, what the person was asked to allow.
    asked: HashMap<String, Found<'static>>,
}

impl<'a> Events<'a> {
    pub fn new(file: &'a AbsPath) -> Self {
        Self {
            file,
            waiting: HashMap::new(),
            asked: HashMap::new(),
        }
    }

    pub fn take(&mut self, facts: &mut Facts<'_>, bytes: &[u8], offset: u64) {
        let Some(row) = facts.row_of_type([WANTED, OTHERS], self.file, bytes, offset) else {
            return;
        };
        let (Some(time), data) = (row.str("/timestamp").and_then(millis), row.at("/data")) else {
            return;
        };
        let id = data
            .str("/toolCallId")
            .or(data.str("/permissionRequest/toolCallId"))
            .unwrap_or_default()
            .to_owned();
        match row.str("/type").unwrap_or_default() {
            "session.start" => {
                let patch = data
                    .str("/copilotVersion")
                    .and_then(|version| version.strip_prefix("1.0.")?.parse::<u32>().ok());
                facts.session.is_older_format =
                    patch.is_none_or(|patch| patch <= LAST_THAT_NUMBERS);
                facts.work_in(data.str("/context/cwd"));
            }
            "user.message" => facts.prompt(
                row.str("/id").unwrap_or_default(),
                time,
                data.str("/content").unwrap_or_default(),
            ),
            "tool.execution_start" => {
                facts.await_result(&id, offset);
                self.waiting.insert(id, (time, data.into_owned()));
            }
            "permission.requested" => {
                facts.await_result(&id, offset);
                self.asked
                    .insert(id, data.at("/permissionRequest").into_owned());
            }
            "tool.execution_complete" => {
                facts.got_result(&id);
                let asked = self.asked.remove(&id);
                if let Some((started, call)) = self
                    .waiting
                    .remove(&id)
                    .filter(|_| data.value["success"] == true)
                    && succeeded(facts, &id, [started, time], &call, asked.as_ref(), &data)
                        .is_none()
                {
                    facts.count_unknown_call();
                }
            }
            _ => {}
        }
    }
}

/// `None` if the call has a shape that is not known.
fn succeeded(
    facts: &mut Facts<'_>,
    id: &str,
    times: [i64; 2],
    call: &Found<'_>,
    asked: Option<&Found<'_>>,
    result: &Found<'_>,
) -> Option<()> {
    let (arguments, time) = (call.at("/arguments"), times[1]);
    let path = arguments.str("/path");
    let allowed = |pointer| asked?.piece(pointer);
    match call.str("/toolName")? {
        "view" => {
            let fact = viewed(facts, &arguments, result, path?);
            facts.look(id, time, Vec::from_iter(path.zip(fact)));
        }
        "create" => {
            let text = arguments.piece("/file_text")?;
            facts.edit(
                id,
                time,
                vec![
                    (path?, FileFact::WasMissing),
                    (path?, text.wrote(Dropped::Nothing)),
                ],
            );
        }
        "edit" => {
            let before = allowed("/fileEdits/0/before/content")
                .map(|text| text.had(Dropped::Nothing, Method::Copy));
            let edit = arguments.edit(EditForm::Replace {
                old: "old_str".into(),
                new: "new_str".into(),
            });
            let after = allowed("/newFileContents").map_or(FileFact::Edited(vec![edit]), |text| {
                text.wrote(Dropped::Nothing)
            });
            let path = path?;
            facts.edit(
                id,
                time,
                before
                    .into_iter()
                    .chain([after])
                    .map(|fact| (path, fact))
                    .collect(),
            );
        }
        "apply_patch" => {
            let patch = arguments.piece("")?;
            facts.edit(id, time, patch_facts(&patch, facts));
        }
        tool @ ("bash" | "powershell") => facts.command(Ran {
            id,
            times,
            command: arguments.piece("/command")?,
            grammar: if tool == "bash" {
                Grammar::Bash
            } else {
                Grammar::Windows
            },
            folder: None,
            has_failed: result.value["shellExecution"]["exitCode"] != 0
                && !result
                    .str("/result/content")
                    .is_some_and(|said| said.ends_with("exit code 0>")),
            printed: None,
            noticed: Vec::new(),
        }),
        _ => {}
    }
    Some(())
}

/// Viewing a folder lists it, and viewing a large file gives a notice. Only a file's view comes with a diff.
fn viewed(
    facts: &Facts<'_>,
    arguments: &Found<'_>,
    result: &Found<'_>,
    path: &str,
) -> Option<FileFact> {
    let text = result.piece("/result/content")?;
    let is_folder = facts.recorded(path)?.to_path().is_dir();
    let has_diff = result
        .str("/result/detailedContent")
        .is_some_and(|diff| diff.trim_start().starts_with("diff --git"));
    if is_folder || !has_diff {
        return None;
    } else if arguments.value.get("view_range").is_some() || text.text.starts_with("File too large")
    {
        return Some(FileFact::Existed);
    }
    Some(
        match text
            .unnumbered(". ")
            .filter(|(first, _)| facts.session.is_older_format && *first == 1)
        {
            Some((_, text)) => text.had(Dropped::Nothing, Method::Read),
            None => text.had(Dropped::Nothing, Method::Read),
        },
    )
}
