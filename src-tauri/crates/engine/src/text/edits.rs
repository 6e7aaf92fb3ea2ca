//! Replays one of an agent's edits on a text, forwards or backwards, as its tool did it.

use serde_json::Value;

use super::hunks::Hunks;
use super::shape::{Endings, plain};
use crate::model::EditForm;

pub(crate) struct Replayed {
    pub text: String,
    /// The record leaves no doubt that this is what the tool made of that text.
    pub is_sure: bool,
}

/// `None` if the edit does not fit the text, or cannot be taken back.
pub(crate) fn replay(
    text: &str,
    form: &EditForm,
    record: &Value,
    backwards: bool,
) -> Option<Replayed> {
    let endings = Endings::of(text);
    let pair = |old: &String, new: &String| {
        let pair = [record[old].as_str()?, record[new].as_str()?];
        Some(if backwards { [pair[1], pair[0]] } else { pair })
    };
    let (new, is_sure) = match form {
        EditForm::Unified => {
            let text =
                Hunks::of_unified(record.as_str()?)?.apply(text, backwards, str::to_owned)?;
            return Some(Replayed {
                text,
                is_sure: true,
            });
        }
        EditForm::Hunks => (
            Hunks::of_json(record)?.apply(&plain(text), backwards, str::to_owned)?,
            false,
        ),
        EditForm::Replace { old, new } => {
            let [old, new] = pair(old, new)?;
            // In a file that has LF endings, a CR in the new text is written as it is.
            (
                replace_once(&plain(text), &plain(old), &plain(new))?,
                endings.is_crlf || !new.contains('\r'),
            )
        }
        EditForm::CheckedReplace {
            old,
            new,
            everywhere,
            hunks,
        } => {
            let hunks = match hunks {
                Some(name) => Some(Hunks::of_json(&record[name])?),
                None => None,
            };
            checked_replace(&plain(text), pair(old, new)?, *everywhere, hunks, backwards)?
        }
        _ if backwards => return None,
        EditForm::Insert { line, new } => {
            let (text, new) = (plain(text), plain(record[new].as_str()?));
            let mut lines = Vec::from_iter(text.split('\n'));
            lines.get(..line.checked_sub(1)?)?;
            lines.insert(line - 1, &new);
            (lines.join("\n"), false)
        }
        EditForm::Context => (by_context(&plain(text), record.as_str()?)?, true),
        EditForm::Ranges => (by_ranges(&plain(text), record)?, true),
    };
    Some(Replayed {
        text: endings.put_on(&new),
        is_sure: is_sure && !endings.is_mixed,
    })
}

fn replace_once(text: &str, old: &str, new: &str) -> Option<String> {
    let is_unique = if old.is_empty() {
        text.is_empty()
    } else {
        text.matches(old).count() == 1
    };
    is_unique.then(|| text.replacen(old, new, 1))
}

/// The hunks show each leading tab as two spaces.
fn without_tabs(line: &str) -> String {
    let rest = line.trim_start_matches('\t');
    "  ".repeat(line.len() - rest.len()) + rest
}

fn checked_replace(
    text: &str,
    [old, new]: [&str; 2],
    everywhere: bool,
    hunks: Option<Hunks>,
    backwards: bool,
) -> Option<(String, bool)> {
    let has_cr = new.contains('\r');
    let (mut old, new) = (plain(old), plain(new));
    if new.is_empty() && !backwards && !old.ends_with('\n') && text.contains(&format!("{old}\n")) {
        old.push('\n');
    }
    let replaced = if everywhere && !backwards && !old.is_empty() {
        text.contains(&old).then(|| text.replace(&old, &new))
    } else {
        replace_once(text, &old, &new).filter(|_| !everywhere)
    };
    let Some(hunks) = hunks else {
        // The tool matches straight quotes to curly ones, and only its hunks show that.
        let has_curly_quotes = text.contains(['“', '”', '‘', '’']);
        return Some((replaced?, !has_curly_quotes && !has_cr));
    };
    let patched = hunks.apply(text, backwards, without_tabs)?;
    let shown = |text: &str| String::from_iter(text.split_inclusive('\n').map(without_tabs));
    Some(
        match replaced.filter(|replaced| shown(replaced) == shown(&patched)) {
            Some(replaced) => (replaced, !has_cr),
            None => (
                patched,
                !text.contains('\t') && !new.contains('\t') && !has_cr,
            ),
        },
    )
}

/// Each chunk goes where its old lines are next found.
fn by_context(text: &str, patch: &str) -> Option<String> {
    let mut lines = Vec::from_iter(text.split_terminator('\n'));
    let patch = Vec::from_iter(
        patch
            .lines()
            .filter(|line| !line.starts_with("*** Move to: ")),
    );
    let mut done = 0;
    for chunk in patch.chunk_by(|_, next| !next.starts_with("@@")) {
        if let Some(heading) = chunk[0].strip_prefix("@@ ") {
            done += 1 + lines[done..]
                .iter()
                .position(|line| line.trim() == heading.trim())?;
        }
        let side = |other: char| {
            let own = chunk
                .iter()
                .filter(|line| !line.starts_with([other, '@', '*']));
            Vec::from_iter(own.map(|line| line.get(1..).unwrap_or_default()))
        };
        let (old, new) = (side('+'), side('-'));
        let start = if old.is_empty() || chunk.last() == Some(&"*** End of File") {
            lines.ends_with(&old).then(|| lines.len() - old.len())?
        } else {
            done + lines[done..]
                .windows(old.len())
                .position(|found| found == old)?
        };
        if !new.is_empty() || !old.is_empty() {
            done = start + new.len();
            lines.splice(start..start + old.len(), new);
        }
    }
    let has_last_newline = (text.ends_with('\n') || text.is_empty()) && !lines.is_empty();
    Some(lines.join("\n") + if has_last_newline { "\n" } else { "" })
}

/// All the edits refer to the text as it was before any of them.
fn by_ranges(text: &str, edits: &Value) -> Option<String> {
    let starts = Vec::from_iter(
        [0].into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1)),
    );
    let offset = |line: &Value, column: &Value| {
        let Some(&start) = starts.get(usize::try_from(line.as_u64()?).ok()?.saturating_sub(1))
        else {
            return Some(text.len());
        };
        let mut units = column.as_u64()?.saturating_sub(1);
        let before = text[start..].chars().take_while(|letter| {
            let fits = *letter != '\n' && units > 0;
            units = units.saturating_sub(letter.len_utf16() as u64);
            fits
        });
        Some(start + before.map(char::len_utf8).sum::<usize>())
    };
    let placed = edits.as_array()?.iter().map(|edit| {
        let range = &edit["range"];
        let start = offset(&range["startLineNumber"], &range["startColumn"])?;
        Some((
            start,
            offset(&range["endLineNumber"], &range["endColumn"])?,
            plain(edit["text"].as_str()?),
        ))
    });
    let mut placed: Vec<_> = placed.collect::<Option<_>>()?;
    placed.sort_by_key(|(start, end, _)| (*start, *end));
    let (mut new, mut done) = (String::new(), 0);
    for (start, end, put) in placed {
        new += text.get(done..start)?;
        new += &put;
        done = end.max(start);
    }
    Some(new + &text[done..])
}
