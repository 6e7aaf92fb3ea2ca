//! The commands that a model ran from JavaScript. Only the plainest scripts are understood, and none is run.

use serde::de::IgnoredAny;

use crate::sources::kit::transcripts::{Found, Piece};

const CALL: &str = "tools.exec_command(";

/// The arguments of each call, where they are plain JSON.
pub(super) fn commands(script: &Piece<'_>) -> Vec<Option<Found<'static>>> {
    let calls = script.text.match_indices(CALL).map(|(start, _)| {
        let start = start + CALL.len();
        let mut values =
            serde_json::Deserializer::from_str(&script.text[start..]).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        script.cut(start..start + values.byte_offset())?.parsed()
    });
    calls.collect()
}

/// Whether all that the script prints is one command's output, with nothing done to it.
pub(super) fn prints_only_output(script: &str) -> bool {
    let script = script.trim();
    script.starts_with(&format!("text((await {CALL}"))
        && script.ends_with("})).output);")
        && script.matches(CALL).count() == 1
}
