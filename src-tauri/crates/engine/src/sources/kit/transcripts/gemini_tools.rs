//! The tools of Gemini CLI, which Qwen Code has too.

use super::commands::{Printed, Ran};
use super::found::Found;
use super::session::Facts;
use crate::model::{Dropped, FileFact, Method};
use crate::shell::Grammar;

/// A call that is over.
pub(crate) struct ToolCall<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub status: &'a str,
    pub times: [i64; 2],
    pub arguments: Found<'a>,
    /// What the model was told, and what the person was shown.
    pub response: Found<'a>,
    pub display: Found<'a>,
    /// What the record of a file that was overwritten drops.
    pub overwritten: Dropped,
}

impl Facts<'_> {
    /// A prompt is its first text. The files that it mentions follow, each after a heading.
    pub fn gemini_prompt(&mut self, id: &str, time: i64, parts: &[Found<'_>]) {
        let Some(text) = parts
            .first()
            .and_then(|part| part.str("/text"))
            .filter(|text| !text.starts_with('<'))
        else {
            return;
        };
        self.prompt(id, time, text);
        let mentions = parts.windows(2).filter_map(|pair| {
            let path = pair[0]
                .str("/text")?
                .strip_prefix("\nContent from ")?
                .strip_suffix(":\n")?;
            let text = pair[1].piece("/text").filter(|text| !is_cut(&text.text))?;
            Some((
                path.strip_prefix('@').unwrap_or(path),
                text.had(Dropped::Endings, Method::Read),
            ))
        });
        self.look(id, time, mentions.collect());
    }

    pub fn gemini_call(&mut self, call: &ToolCall<'_>) {
        let ToolCall {
            id,
            arguments,
            display,
            ..
        } = call;
        let path = display
            .str("/filePath")
            .or(arguments.str("/file_path"))
            .or(arguments.str("/absolute_path"));
        let at_path = |all: Vec<FileFact>| {
            Vec::from_iter(all.into_iter().filter_map(|fact| Some((path?, fact))))
        };
        match (call.name, call.status) {
            ("run_shell_command", "success" | "error") => self.gemini_command(call),
            ("read_file", "success") => self.look(
                id,
                call.times[1],
                at_path(vec![read(call).unwrap_or(FileFact::Existed)]),
            ),
            ("write_file" | "replace" | "edit", "success") => {
                self.edit(id, call.times[1], at_path(written(call)))
            }
            // A refused edit still has the text that it would have written.
            ("write_file" | "replace" | "edit", "cancelled")
                if display.value["truncatedForSession"] != true =>
            {
                let original = display
                    .piece("/originalContent")
                    .filter(|text| !text.text.is_empty());
                self.look(
                    id,
                    call.times[0],
                    at_path(Vec::from_iter(
                        original.map(|text| text.had(Dropped::Endings, Method::Copy)),
                    )),
                );
            }
            _ => {}
        }
    }

    fn gemini_command(&mut self, call: &ToolCall<'_>) {
        let said = call.response.piece("/output");
        let said = said.as_ref().and_then(|said| said.after("Output: "));
        let has_failed = call.status == "error"
            || match call.display.value.get("exitCode") {
                Some(code) => *code != 0,
                None => said.as_ref().is_none_or(|said| {
                    said.text.contains("\nExit Code: ") && !said.text.contains("\nExit Code: 0\n")
                }),
            };
        let printed = call.display.piece("/output").or(said
            .as_ref()
            .map(|said| said.before("\nProcess Group PGID: ")));
        let is_whole = |text: &str| {
            text != "(empty)" && !is_cut(text) && call.display.value["truncated"] != true
        };
        let Some(command) = call.arguments.piece("/command") else {
            return;
        };
        self.command(Ran {
            id: call.id,
            times: call.times,
            command,
            grammar: Grammar::NATIVE,
            folder: call
                .arguments
                .str("/dir_path")
                .or(call.arguments.str("/directory")),
            has_failed,
            printed: printed
                .filter(|printed| is_whole(&printed.text))
                .map(|printed| Printed::Text(printed, Dropped::Ends)),
            noticed: Vec::new(),
        });
    }
}

fn is_cut(text: &str) -> bool {
    [
        "... [truncated]",
        "[CONTENT TRUNCATED]",
        "Output too large",
        "content has been truncated",
        "[WARNING: This file was truncated",
    ]
    .iter()
    .any(|mark| text.contains(mark))
}

fn read(call: &ToolCall<'_>) -> Option<FileFact> {
    let output = call.response.piece("/output")?;
    let output = output.before("\n\n--- Newly Discovered Project Context ---");
    let shown = call.display.str("")?;
    if shown.is_empty() {
        return (!is_cut(&output.text)).then(|| output.had(Dropped::Endings, Method::Read));
    }
    let mut numbers = shown
        .strip_prefix("Read lines ")?
        .split(['-', ' '])
        .filter_map(|word| word.parse::<usize>().ok());
    let (first, last, total) = (numbers.next()?, numbers.next()?, numbers.next()?);
    let page = output
        .after("--- FILE CONTENT (truncated) ---\n")
        .or(output.after("\n\n---\n\n"))?;
    let is_as_counted = last.checked_sub(first) == Some(page.text.matches('\n').count());
    (is_as_counted && !is_cut(&page.text)).then(|| page.lines_read(first, total))
}

fn written(call: &ToolCall<'_>) -> Vec<FileFact> {
    let display = &call.display;
    let Some(new) = display
        .piece("/newContent")
        .filter(|_| display.value["truncatedForSession"] != true)
    else {
        return vec![FileFact::Edited(Vec::new())];
    };
    let said = call.response.str("/output").unwrap_or_default();
    let is_new = display.value["isNewFile"] == true
        || said.contains("wrote to new file")
        || said.starts_with("Created new file");
    let dropped = if call.name == "write_file" {
        call.overwritten
    } else {
        Dropped::Endings
    };
    match display.piece("/originalContent") {
        // On Windows a new file gets CRLF.
        _ if is_new => vec![
            FileFact::WasMissing,
            new.wrote(if cfg!(windows) {
                Dropped::Endings
            } else {
                Dropped::Nothing
            }),
        ],
        Some(old) if dropped == Dropped::Nothing && !old.text.contains("\r\n") => {
            vec![old.had(dropped, Method::Copy), new.wrote(dropped)]
        }
        Some(old) => vec![old.had(dropped, Method::Copy), new.rewrote()],
        None => vec![new.wrote(Dropped::Endings)],
    }
}
