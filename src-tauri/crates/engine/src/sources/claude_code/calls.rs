//! The facts in a transcript's prompts, attachments and tool calls.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::row::{Row, typed_text};
use crate::model::{AbsPath, Dropped, EditForm, FileFact, Method, Within};
use crate::shell::Grammar;
use crate::sources::kit::transcripts::{Facts, Found, Printed, Ran, copy_at, field, millis};

const TOOLS: [&str; 7] = [
    "Read",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Bash",
    "PowerShell",
];
/// What the result of a command that never ran says.
const REFUSALS: [&str; 5] = [
    "<tool_use_error>",
    "doesn't want to",
    "ermission to use",
    "hook error",
    "was denied",
];

/// The content stays unparsed, as a result mostly has it again in a better form.
#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: &'a RawValue,
}

#[derive(Deserialize)]
struct Block<'a> {
    name: Option<String>,
    id: Option<String>,
    tool_use_id: Option<String>,
    is_error: Option<bool>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

struct Call {
    tool: String,
    time: i64,
    folder: Option<String>,
    input: Found<'static>,
}

/// A result as the model saw it, and as the tool gave it. An older subagent's row lacks the second.
struct Answer<'a> {
    id: &'a str,
    time: i64,
    is_error: bool,
    words: Found<'static>,
    details: Found<'static>,
}

pub(super) struct Calls<'a> {
    file: &'a AbsPath,
    /// The session's own folder, in which long output is saved.
    session_folder: AbsPath,
    waiting: HashMap<String, Call>,
}

impl<'a> Calls<'a> {
    pub fn new(file: &'a AbsPath, session_folder: AbsPath) -> Self {
        Self {
            file,
            session_folder,
            waiting: HashMap::new(),
        }
    }

    fn found(&self, offset: u64, at: &str, raw: Option<&RawValue>) -> Found<'static> {
        Found::new(
            self.file,
            Within::Row(offset),
            at,
            field(raw).unwrap_or_default(),
        )
    }

    pub fn take(&mut self, facts: &mut Facts<'_>, row: &Row<'_>, offset: u64) {
        let Some(time) = field::<String>(row.timestamp).and_then(|time| millis(&time)) else {
            return;
        };
        let folder: Option<String> = field(row.cwd);
        facts.work_in(folder.as_deref());
        let uuid = || field::<String>(row.uuid).unwrap_or_default();
        if row.kind == "attachment" {
            return attachment(
                facts,
                &uuid(),
                time,
                &self.found(offset, "/attachment", row.attachment),
            );
        }
        let message = row
            .message
            .and_then(|raw| serde_json::from_str::<Message<'_>>(raw.get()).ok());
        let Some(Message { content }) =
            message.filter(|_| ["user", "assistant"].contains(&&*row.kind))
        else {
            return;
        };
        let blocks: Vec<Block<'_>> = serde_json::from_str(content.get()).unwrap_or_default();
        if row.kind == "user" && blocks.iter().all(|block| block.tool_use_id.is_none()) {
            let content: Value = field(Some(content)).unwrap_or_default();
            let is_aside = [row.is_meta, row.is_sidechain, row.is_compact_summary]
                .into_iter()
                .any(|flag| field(flag) == Some(true));
            let is_typed = |text: &&str| {
                !is_aside
                    && !text.trim_start().starts_with('<')
                    && !text.starts_with("[Request interrupted")
            };
            if let Some(text) = typed_text(&content).filter(is_typed) {
                facts.prompt(&uuid(), time, text);
            }
            return;
        }
        for (place, block) in blocks.into_iter().enumerate() {
            if let Some((tool, id)) = block
                .name
                .filter(|name| TOOLS.contains(&name.as_str()))
                .zip(block.id)
            {
                let input = self.found(
                    offset,
                    &format!("/message/content/{place}/input"),
                    block.input,
                );
                facts.await_result(&id, offset);
                self.waiting.insert(
                    id,
                    Call {
                        tool,
                        time,
                        folder: folder.clone(),
                        input,
                    },
                );
            } else if let Some((id, call)) = block
                .tool_use_id
                .and_then(|id| self.waiting.remove_entry(&id))
            {
                facts.got_result(&id);
                let is_error = block.is_error == Some(true);
                let words = block
                    .content
                    .filter(|_| is_error || row.tool_use_result.is_none());
                let answer = Answer {
                    id: &id,
                    time,
                    is_error,
                    words: self.found(offset, &format!("/message/content/{place}/content"), words),
                    details: self.found(offset, "/toolUseResult", row.tool_use_result),
                };
                if self.answered(facts, &call, &answer).is_none() {
                    facts.count_unknown_call();
                }
            }
        }
    }

    /// `None` if the call has a shape that is not known.
    fn answered(&self, facts: &mut Facts<'_>, call: &Call, answer: &Answer<'_>) -> Option<()> {
        let (input, &Answer { id, time, .. }) = (&call.input, answer);
        if ["Bash", "PowerShell"].contains(&call.tool.as_str()) {
            return self.command(facts, call, answer);
        } else if answer.is_error {
            return Some(());
        }
        let path = input.str("/file_path").or(input.str("/notebook_path"))?;
        let at_path = |all: Vec<FileFact>| all.into_iter().map(|fact| (path, fact)).collect();
        match call.tool.as_str() {
            "Read" if answer.details.value.is_object() => {
                facts.look(id, time, at_path(Vec::from_iter(read(&answer.details))))
            }
            "Read" => facts.look(
                id,
                time,
                at_path(vec![
                    numbered_read(input, &answer.words).unwrap_or(FileFact::Existed),
                ]),
            ),
            tool => facts.edit(id, time, at_path(written(tool, input, answer)?)),
        }
        Some(())
    }

    fn command(&self, facts: &mut Facts<'_>, call: &Call, answer: &Answer<'_>) -> Option<()> {
        let Answer { details, words, .. } = answer;
        let said = words.str("").unwrap_or_default();
        if answer.is_error
            && !said.starts_with("Exit code")
            && REFUSALS.iter().any(|refusal| said.contains(refusal))
        {
            return Some(());
        }
        let is_clean = details.str("/stderr") == Some("") && details.value["interrupted"] != true;
        let printed = match details.str("/persistedOutputPath") {
            Some(saved) => {
                let name = saved.rsplit(['/', '\\']).next().unwrap_or_default();
                let copy = copy_at(
                    self.session_folder.child("tool-results").child(name),
                    Method::Printed,
                );
                let is_whole = |text: &crate::model::Text| {
                    details.value["persistedOutputSize"] == text.content.size
                };
                copy.map(|(text, _)| text)
                    .filter(is_whole)
                    .map(Printed::Saved)
            }
            None => details
                .piece("/stdout")
                .filter(|out| !out.text.contains(" truncated] ..."))
                .map(|out| Printed::Text(out, Dropped::Ends)),
        };
        let diffs = details.items("/bashEditDiff/files");
        let mut noticed = Vec::from_iter(diffs.iter().filter_map(|file| {
            let edit = file.at("/hunks").edit(EditForm::Hunks);
            let fact =
                match [&file.value["created"], &file.value["deleted"]].map(|flag| *flag == true) {
                    [true, _] => FileFact::Created(edit),
                    [_, true] => FileFact::Deleted(Some(edit)),
                    _ => FileFact::Edited(vec![edit]),
                };
            Some((file.str("/filePath")?, fact))
        }));
        for (list, fact) in [
            ("deletedFiles", FileFact::Deleted(None)),
            ("changedFiles", FileFact::Edited(Vec::new())),
        ] {
            for path in details.value["bashEditDiff"][list]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
            {
                if noticed.iter().all(|(known, _)| *known != path) {
                    noticed.push((path, fact.clone()));
                }
            }
        }
        facts.command(Ran {
            id: answer.id,
            times: [call.time, answer.time],
            command: call.input.piece("/command")?,
            grammar: if call.tool == "Bash" {
                Grammar::Bash
            } else {
                Grammar::Windows
            },
            folder: call.folder.as_deref(),
            has_failed: answer.is_error,
            printed: printed.filter(|_| is_clean),
            noticed,
        });
        Some(())
    }
}

fn attachment(facts: &mut Facts<'_>, id: &str, time: i64, attachment: &Found<'_>) {
    let instructions = attachment.items("/files");
    let path = attachment.str("/filename");
    let files = match attachment.str("/type") {
        Some("file") => Vec::from_iter(path.zip(read(&attachment.at("/content")))),
        Some("edited_text_file") => Vec::from_iter(path.zip(Some(FileFact::Doubted))),
        Some("instructions") => Vec::from_iter(instructions.iter().filter_map(|file| {
            Some((
                file.str("/path")?,
                file.piece("/content")?.had(Dropped::Ends, Method::Read),
            ))
        })),
        _ => Vec::new(),
    };
    facts.look(id, time, files);
}

fn read(result: &Found<'_>) -> Option<FileFact> {
    let file = result.at("/file");
    let whole = match result.str("/type")? {
        "file_unchanged" => return None,
        "text" if file.value["notText"] != true => file.piece("/content").and_then(|text| {
            let is_as_counted = file.count("/numLines") == Some(text.text.split('\n').count());
            Some(text.lines_read(file.count("/startLine")?, file.count("/totalLines")?))
                .filter(|_| is_as_counted)
        }),
        "image" => file
            .piece("/base64")
            .and_then(|picture| picture.decoded())
            .and_then(|picture| {
                let sizes = &file.value["dimensions"];
                let is_unscaled = sizes["originalWidth"] == sizes["displayWidth"]
                    && sizes["originalHeight"] == sizes["displayHeight"];
                (is_unscaled && file.value["originalSize"] == picture.content.size)
                    .then_some(FileFact::Had(picture))
            }),
        _ => None,
    };
    Some(whole.unwrap_or(FileFact::Existed))
}

/// Without the tool's own result, only a read that asked for no range and met no limit is whole.
fn numbered_read(input: &Found<'_>, words: &Found<'_>) -> Option<FileFact> {
    let words = words.piece("")?;
    let (first, text) = words.before("\n\n<system-reminder>").unnumbered("\t")?;
    let is_whole =
        first == 1 && input.value.get("limit").is_none() && text.text.lines().count() < 2000;
    is_whole.then(|| text.had(Dropped::Endings, Method::Read))
}

fn written(
    tool: &str,
    input: &Found<'_>,
    Answer { details, words, .. }: &Answer<'_>,
) -> Option<Vec<FileFact>> {
    let has_details = details.value.is_object();
    let original = details
        .piece("/originalFile")
        .or(details.piece("/original_file"));
    let is_new = details.str("/type") == Some("create")
        || words
            .str("")
            .is_some_and(|said| said.starts_with("File created"))
        || (input.str("/old_string") == Some("")
            && original.as_ref().is_none_or(|text| text.text.is_empty()));
    let before = match original {
        _ if is_new => Some(FileFact::WasMissing),
        original => original.map(|text| text.had(Dropped::Endings, Method::Copy)),
    };
    let replacement = |edit: &Found<'_>, [old, new, all]: [&str; 3], hunks: Option<&str>| {
        edit.edit(EditForm::CheckedReplace {
            old: old.into(),
            new: new.into(),
            everywhere: edit.value[all] == true,
            hunks: hunks.map(String::from),
        })
    };
    let as_asked =
        |edit: &Found<'_>| replacement(edit, ["old_string", "new_string", "replace_all"], None);
    let after = match tool {
        "Write" => {
            let text = details.piece("/content").or(input.piece("/content"))?;
            // A BOM may stand for UTF-16, and only the tool's own result shows one that it carried over.
            let is_whole = !text.text.starts_with('\u{feff}') && (has_details || is_new);
            text.wrote(if is_whole {
                Dropped::Nothing
            } else {
                Dropped::Endings
            })
        }
        "NotebookEdit" => details
            .piece("/updated_file")
            .map_or(FileFact::Edited(Vec::new()), |text| text.rewrote()),
        "MultiEdit" => FileFact::Edited(input.items("/edits").iter().map(as_asked).collect()),
        _ if is_new => input.piece("/new_string")?.wrote(Dropped::Endings),
        _ if has_details => FileFact::Edited(vec![replacement(
            details,
            ["oldString", "newString", "replaceAll"],
            Some("structuredPatch"),
        )]),
        _ => FileFact::Edited(vec![as_asked(input)]),
    };
    Some(before.into_iter().chain([after]).collect())
}
