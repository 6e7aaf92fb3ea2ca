//! What the end of a transcript says of calls that were refused or interrupted, for which Claude Code fires no hook.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::agents::adapter::{PastResult, text_of};
use crate::text::json;

/// Such a result ends the turn, so it is among the last lines when the next hook runs. One line can be 100 KiB long.
const TAIL_BYTES: u64 = 1 << 20;

/// How the results of calls that never ran begin. A person's refusal is not here, because an interruption begins
/// with the same words. Only `toolDenialBeforeRun`, which older versions lack, tells them apart.
const NEVER_RAN: [&str; 3] = ["<tool_use_error>", "PreToolUse:", "Permission "];
const STOPPED: [&str; 3] = [
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "[Request interrupted by user",
];

/// Nothing if the transcript cannot be read: the steps then end at the next state.
pub(super) fn recent_errors(transcript: &Path) -> Vec<PastResult> {
    let tail = tail_of(transcript).unwrap_or_default();
    String::from_utf8_lossy(&tail)
        .lines()
        .filter(|line| line.contains(r#""is_error":true"#))
        .filter_map(|line| json::parse(line.as_bytes()).ok())
        .filter(|line: &Value| line["type"] == "user")
        .flat_map(|line| errors_in(&line))
        .collect()
}

fn tail_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    // Opening a pipe could wait for ever.
    let found = path.metadata()?;
    if found.is_file() {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(found.len().saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    }
    Ok(tail)
}

fn errors_in(line: &Value) -> Vec<PastResult> {
    let blocks = line["message"]["content"].as_array().into_iter().flatten();
    let errors = blocks.filter(|block| block["is_error"] == true);
    let result = |block: &Value| {
        let content = &block["content"];
        let text = content.as_str().or(content[0]["text"].as_str())?;
        let is_stopped = STOPPED.iter().any(|words| text.contains(words));
        let never_ran = line["toolDenialBeforeRun"] == true
            || (!is_stopped && NEVER_RAN.iter().any(|start| text.starts_with(start)));
        (is_stopped || never_ran).then_some(PastResult {
            id: text_of(&block["tool_use_id"])?,
            may_have_run: !never_ran,
            time: line["timestamp"]
                .as_str()
                .and_then(|time| time.parse().ok()),
        })
    };
    errors.filter_map(result).collect()
}
