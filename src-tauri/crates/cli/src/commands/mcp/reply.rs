//! Makes a tool's reply fit its client, which would otherwise divert it to a file or refuse it.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

/// Claude Code diverts a reply of 50,000 characters or 25,000 tokens, and OpenCode cuts one at 50 KiB.
const MOST_BYTES: usize = 48_000;
/// The part of that which patches may take, so that there is room to name their files.
pub const MOST_PATCH_BYTES: usize = 40_000;
/// In a reply that is too long, a text keeps this many bytes at each end. An error's next step is at its end.
const KEPT_AT_EACH_END: usize = 500;

/// If the reply is too long, its texts are cut and then its lists, and `omitted` counts what each list lost. A reply that
/// is itself a list has that in a second block.
pub fn reply(mut value: Value, is_error: bool) -> CallToolResult {
    let fits = |blocks: &[String]| blocks.iter().map(String::len).sum::<usize>() <= MOST_BYTES;
    let mut blocks = vec![value.to_string()];
    if !fits(&blocks) {
        cut_texts(&mut value);
        // Most bytes are in a few long lists, so all lists get one limit, and the short ones stay whole.
        let limits =
            std::iter::successors(Some(200), |limit| (*limit > 0).then_some(limit * 3 / 4));
        let mut omitted = Map::new();
        for limit in limits {
            cut_lists(&mut value, "", limit, &mut omitted);
            blocks = with_omitted(value.clone(), &omitted);
            if fits(&blocks) {
                break;
            }
        }
    }
    let content = blocks.into_iter().map(ContentBlock::text).collect();
    if is_error {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    }
}

fn with_omitted(mut value: Value, omitted: &Map<String, Value>) -> Vec<String> {
    match &mut value {
        _ if omitted.is_empty() => {}
        Value::Object(fields) => _ = fields.insert("omitted".into(), json!(omitted)),
        list => return vec![list.to_string(), json!({ "omitted": omitted }).to_string()],
    }
    vec![value.to_string()]
}

fn cut_texts(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > 3 * KEPT_AT_EACH_END => {
            let middle = text.floor_char_boundary(KEPT_AT_EACH_END)
                ..text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END);
            let note = format!("… ({} bytes left out) …", middle.len());
            text.replace_range(middle, &note);
        }
        Value::Array(items) => items.iter_mut().for_each(cut_texts),
        // A patch is of no use in part, and has been kept to its own limit.
        Value::Object(fields) => {
            let texts = fields.iter_mut().filter(|(name, _)| *name != "patch");
            texts.for_each(|(_, field)| cut_texts(field));
        }
        _ => {}
    }
}

/// `place` is such as "preview.write". A reply that is itself a list is called "items".
fn cut_lists(value: &mut Value, place: &str, limit: usize, omitted: &mut Map<String, Value>) {
    match value {
        Value::Array(items) => {
            let place = if place.is_empty() { "items" } else { place };
            if items.len() > limit {
                let earlier = omitted.get(place).and_then(Value::as_u64).unwrap_or(0);
                omitted.insert(place.into(), json!(earlier + (items.len() - limit) as u64));
                items.truncate(limit);
            }
            items
                .iter_mut()
                .for_each(|item| cut_lists(item, place, limit, omitted));
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                cut_lists(
                    field,
                    format!("{place}.{name}").trim_start_matches('.'),
                    limit,
                    omitted,
                );
            }
        }
        _ => {}
    }
}
