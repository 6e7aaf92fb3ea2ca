//! The facts in one session's messages.

use std::collections::HashMap;

use crate::model::{Dropped, EditForm, FileFact, Method};
use crate::shell::Grammar;
use crate::sources::kit::transcripts::{Facts, Found, Ran, patch_facts};

pub(super) fn read(facts: &mut Facts<'_>, document: &Found<'_>) {
    let mut waiting = HashMap::new();
    for message in document.items("/messages") {
        let Some(time) = message.value["ts"].as_i64() else {
            continue;
        };
        for block in message.items("/content") {
            if let Some(id) = block.str("/id").map(String::from) {
                waiting.insert(id, (time, block.into_owned()));
            } else if let Some((id, (started, call))) = block
                .str("/tool_use_id")
                .and_then(|id| waiting.remove_entry(id))
            {
                answered(facts, &id, [started, time], &call, &block);
            } else if let Some((_, typed)) = block
                .str("/text")
                .and_then(|text| text.strip_prefix("<user_input")?.split_once('>'))
            {
                facts.prompt(
                    message.str("/id").unwrap_or_default(),
                    time,
                    typed.trim_end_matches("</user_input>"),
                );
            }
        }
    }
}

fn answered(
    facts: &mut Facts<'_>,
    id: &str,
    times: [i64; 2],
    call: &Found<'_>,
    answer: &Found<'_>,
) -> Option<()> {
    let input = call.at("/input");
    let results = answer.items("/content");
    let has_succeeded = || {
        answer.piece("/content").is_some_and(|content| {
            content
                .parsed()
                .is_some_and(|result| result.value["success"] == true)
        })
    };
    match call.str("/name")? {
        "read_files" => {
            let asked = input.items("/files");
            let read = asked
                .iter()
                .zip(&results)
                .filter(|(_, result)| result.value["success"] == true);
            let files = read.filter_map(|(file, result)| {
                Some((
                    file.str("/path")?,
                    whole_read(file, result).unwrap_or(FileFact::Existed),
                ))
            });
            facts.look(id, times[1], files.collect());
        }
        "editor" if has_succeeded() => {
            let (path, new) = (input.str("/path")?, "new_text".to_owned());
            let form = match (input.str("/old_text"), input.count("/insert_line")) {
                (_, Some(line)) => EditForm::Insert { line, new },
                (Some(_), None) => EditForm::Replace {
                    old: "old_text".into(),
                    new,
                },
                (None, None) => {
                    let wrote = input.piece("/new_text")?.wrote(Dropped::Nothing);
                    facts.edit(
                        id,
                        times[1],
                        vec![(path, FileFact::WasMissing), (path, wrote)],
                    );
                    return Some(());
                }
            };
            facts.edit(
                id,
                times[1],
                vec![(path, FileFact::Edited(vec![input.edit(form)]))],
            );
        }
        "apply_patch" if has_succeeded() => {
            let patch = input.piece("/input").or(input.piece(""))?;
            let files = patch_facts(&patch, facts).into_iter();
            // No real session shows what this tool does with line endings.
            facts.edit(
                id,
                times[1],
                files
                    .flat_map(|(path, fact)| [(path, FileFact::Doubted), (path, fact)])
                    .collect(),
            );
        }
        "run_commands" => {
            for (place, (command, result)) in
                input.items("/commands").iter().zip(&results).enumerate()
            {
                facts.command(Ran {
                    id: &format!("{id} {place}"),
                    times,
                    command: command.piece("")?,
                    grammar: Grammar::NATIVE,
                    folder: None,
                    has_failed: result.value["success"] != true,
                    printed: None,
                    noticed: Vec::new(),
                });
            }
        }
        _ => {}
    }
    Some(())
}

/// A read loses whether the file ended with a newline.
fn whole_read(asked: &Found<'_>, result: &Found<'_>) -> Option<FileFact> {
    let has_range = !asked.value["start_line"].is_null() || !asked.value["end_line"].is_null();
    let shown = result
        .piece("/result")
        .filter(|shown| !has_range && !shown.text.contains("[line truncated]"))?;
    let (first, text) = shown.unnumbered(" | ")?;
    (first == 1).then(|| text.had(Dropped::Ends, Method::Read))
}
