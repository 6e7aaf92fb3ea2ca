//! One row of a transcript.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Only the first five say anything of files.
pub(super) const ROW_TYPES: &str = "user assistant attachment file-history-snapshot file-history-delta system summary progress \
    queue-operation last-prompt custom-title ai-title tag agent-name pr-link mode permission-mode cost-state tools-used \
    call-started api-request-blob atis-latch";

/// Fields stay unparsed until the row's type shows that they matter, so one of an unknown shape costs nothing.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub uuid: Option<&'a RawValue>,
    #[serde(borrow)]
    pub cwd: Option<&'a RawValue>,
    #[serde(borrow)]
    pub timestamp: Option<&'a RawValue>,
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    pub is_meta: Option<&'a RawValue>,
    #[serde(borrow)]
    pub is_sidechain: Option<&'a RawValue>,
    #[serde(borrow)]
    pub is_compact_summary: Option<&'a RawValue>,
}

/// What the person typed, given a message's content.
pub(super) fn typed_text(content: &Value) -> Option<&str> {
    let blocks = content.as_array().into_iter().flatten();
    let mut texts = content
        .as_str()
        .into_iter()
        .chain(blocks.filter_map(|block| block["text"].as_str()));
    // An editor puts the open file and the selection in blocks of their own, ahead of what was typed.
    let text = texts
        .clone()
        .find(|text| !text.trim_start().starts_with('<'))
        .or(texts.next())?;
    Some(command_in(text).unwrap_or(text))
}

/// The name of a slash command, which is recorded inside tags.
fn command_in(text: &str) -> Option<&str> {
    let (_, rest) = text
        .split_once("<command-name>")
        .filter(|_| text.starts_with("<command-"))?;
    Some(rest.split_once("</command-name>")?.0)
}
