//! The diffs of whole turns in Codex's debug log. They have what a patch overwrote, and the blob ids that prove it.

use crate::model::{AbsPath, EditForm, FileFact, Within};
use crate::sources::kit::transcripts::{Facts, Found};
use crate::sources::{Input, Output};
use crate::sqlite;

const HEADING: &str = "diff --git ";

/// The memo is the id of the last row that was read.
pub(super) fn read(
    input: &Input<'_>,
    file: &AbsPath,
    output: &mut Output<'_>,
) -> rusqlite::Result<()> {
    let earlier: Option<i64> = output.memo_to_resume();
    output.has_only_new_facts = earlier.is_some();
    output.set_memo(&earlier);
    let log = sqlite::open_foreign(file)?;
    let last: i64 = log.query_row("SELECT coalesce(max(id), 0) FROM logs", [], |row| {
        row.get(0)
    })?;
    let sql = "SELECT id, ts * 1000 + ts_nanos / 1000000, feedback_log_body FROM logs
               WHERE id > ?1 AND id <= ?2 AND feedback_log_body GLOB 'TurnDiffEvent: *'";
    let mut statement = log.prepare(sql)?;
    let mut facts = Facts::new(&input.placer, "debug log");
    // The log does not say where its relative paths start from.
    facts.work_in(Some(input.store.path.as_str()));
    for row in statement.query_map([earlier.unwrap_or(0), last], |row| row.try_into())? {
        let (id, time, body): (i64, i64, String) = row?;
        let cell = ["logs", "feedback_log_body", "id", &id.to_string()].map(String::from);
        let found = Found::new(file, Within::Cell(cell), "", body.into());
        let Some(body) = found.piece("") else {
            continue;
        };
        let starts = body.text.match_indices(HEADING).map(|(start, _)| start);
        let starts = starts.filter(|start| {
            body.text[..*start].ends_with('\n') || body.text[..*start] == *"TurnDiffEvent: "
        });
        let bounds = Vec::from_iter(starts.chain([body.text.len()]));
        let files = bounds.windows(2).filter_map(|bounds| {
            let diff = &body.text[bounds[0]..bounds[1]];
            let after = |start: &str| {
                diff.lines()
                    .take(5)
                    .find_map(|line| line.strip_prefix(start))
            };
            let (before, blob) = after("index ")?.split(' ').next()?.split_once("..")?;
            let edit = body.cut(bounds[0]..bounds[1])?.edit(EditForm::Unified);
            let name = after("--- a/").filter(|name| after("+++ b/") == Some(name))?;
            Some((
                name,
                FileFact::Patched {
                    edit,
                    name: name.into(),
                    before: before.into(),
                    after: blob.into(),
                },
            ))
        });
        facts.look(&id.to_string(), time, files.collect());
    }
    facts.finish(output);
    output.set_memo(&last);
    Ok(())
}
