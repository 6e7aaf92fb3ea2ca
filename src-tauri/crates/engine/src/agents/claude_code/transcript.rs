//! What the end of a transcript says of calls that were refused or interrupted, for which Claude Code fires no hook.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::adapter::{PastResult, text_of};
use crate::agents::transcripts::tail_of;
use crate::text::json;

/// Such a result is among the last lines when the next hook runs, but one line can be 100 KiB long.
const SHORT_TAIL_BYTES: u64 = 128 << 10;
const LONG_TAIL_BYTES: u64 = 1 << 20;
const MOST_SUBAGENTS: usize = 8;

/// How the results of calls that never ran begin. A person's refusal is not here, because an interruption begins
/// with the same words. Only `toolDenialBeforeRun`, which older versions lack, tells them apart.
const NEVER_RAN: [&str; 3] = ["<tool_use_error>", "PreToolUse:", "Permission "];
const STOPPED: [&str; 3] = [
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "[Request interrupted by user",
];

/// Nothing if the transcript cannot be read: the steps then end at the next state.
pub(super) fn recent_errors(transcript: &Path, is_thorough: bool) -> Vec<PastResult> {
    if !is_thorough {
        return errors_in_tail(transcript, SHORT_TAIL_BYTES);
    }
    let mut errors = errors_in_tail(transcript, LONG_TAIL_BYTES);
    for subagent in latest_subagents(transcript) {
        errors.extend(errors_in_tail(&subagent, SHORT_TAIL_BYTES));
    }
    errors
}

/// Each subagent has a transcript of its own.
fn latest_subagents(transcript: &Path) -> Vec<PathBuf> {
    let listed = transcript.with_extension("").join("subagents").read_dir();
    let paths = listed
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.path());
    let mut paths = Vec::from_iter(
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl")),
    );
    paths.sort_by_cached_key(|path| {
        Reverse(path.metadata().and_then(|found| found.modified()).ok())
    });
    paths.truncate(MOST_SUBAGENTS);
    paths
}

fn errors_in_tail(transcript: &Path, bytes: u64) -> Vec<PastResult> {
    let tail = tail_of(transcript, bytes).unwrap_or_default();
    String::from_utf8_lossy(&tail)
        .lines()
        .filter(|line| line.contains(r#""is_error":true"#))
        .filter_map(|line| json::parse(line.as_bytes()).ok())
        .filter(|line: &Value| line["type"] == "user")
        .flat_map(|line| errors_in(&line))
        .collect()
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
