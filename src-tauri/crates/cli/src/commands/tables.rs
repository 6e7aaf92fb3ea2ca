//! `diff --db`, and how a plan's tables are shown.

use std::path::Path;

use backtrail_engine::{
    Change, Result, RowDiff, RowStatus, TableAction, TableChange, TableDiff, TablePage, TableStatus,
};

use crate::Done;
use crate::args::Diff;
use crate::output::{BOLD, DIM, GREEN, Line, PLAIN, RED, YELLOW};
use crate::session::Session;
use crate::words::count;

pub fn diff(session: &Session<'_>, args: &Diff, database: &Path) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let paths = [session.path(database)?];
    let limit = if args.no_hunks {
        0
    } else if args.limit == 0 {
        usize::MAX
    } else {
        args.limit
    };
    let page = TablePage {
        tables: args.tables.clone(),
        offset: args.offset,
        limit,
    };
    let diff = if Change::is_id(&args.snapshot) {
        engine.change_tables(&args.snapshot, &paths[0], &page)?
    } else {
        let old = session.snapshot_to_read(&args.snapshot, &paths)?;
        let new = args
            .to
            .as_ref()
            .map(|name| session.snapshot_to_read(name, &paths));
        engine.compare_tables(&paths[0], &old, new.transpose()?.as_ref(), &page)?
    };
    if output.is_json {
        output.json(&diff);
        return Ok(Done::Fully);
    }
    let differing = Vec::from_iter(
        diff.tables
            .iter()
            .filter(|table| table.status != TableStatus::Identical),
    );
    for table in &differing {
        output.line(heading(table));
        table
            .notes
            .iter()
            .for_each(|note| output.line(Line::new(DIM, format!("  {note}"))));
        table
            .rows
            .iter()
            .for_each(|row| output.line(cells(table, row)));
        let more = (table.missing + table.changed + table.extra)
            .saturating_sub(args.offset + table.rows.len());
        if more > 0 && !args.no_hunks {
            output.line(Line::new(
                DIM,
                format!(
                    "  {more} more, from --offset {}",
                    args.offset + table.rows.len()
                ),
            ));
        }
    }
    diff.notes.iter().for_each(|note| output.note(note));
    if !diff.captured.is_empty() {
        output.note(format!(
            "A restore takes only the captured tables unless you name others: {}.",
            diff.captured.join(", ")
        ));
    }
    if differing.is_empty() {
        output.note("There are no differences in its tables.");
    }
    Ok(Done::Fully)
}

fn counts(parts: [(usize, &str); 3]) -> String {
    let parts = parts
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, verb)| format!("{} {verb}", count(*rows, "row")));
    Vec::from_iter(parts).join(", ")
}

fn heading(table: &TableDiff) -> Line {
    let (style, word) = match table.status {
        TableStatus::Dropped => (RED, "dropped"),
        TableStatus::Added => (GREEN, "added"),
        TableStatus::Altered => (YELLOW, "altered"),
        TableStatus::Modified => (YELLOW, "modified"),
        TableStatus::Identical => (DIM, "identical"),
    };
    let rows = counts([
        (table.missing, "missing"),
        (table.changed, "changed"),
        (table.extra, "extra"),
    ]);
    Line::new(style, format!("{word:<9}"))
        .and(BOLD, &table.name)
        .and(DIM, format!("  {rows}"))
}

/// One row's line. For a changed row, it has only the cells that differ.
fn cells(table: &TableDiff, row: &RowDiff) -> Line {
    let (style, word) = match row.status {
        RowStatus::Missing => (RED, "missing"),
        RowStatus::Extra => (GREEN, "extra"),
        RowStatus::Changed => (YELLOW, "changed"),
    };
    let start = Line::new(style, format!("  {word:<8}")).and(BOLD, &row.key);
    table
        .columns
        .iter()
        .zip(&row.cells)
        .fold(start, |line, (column, cell)| {
            let name = format!("  {}: ", column.name);
            match (cell.old.as_ref(), cell.new.as_ref()) {
                (Some(old), new) if cell.changed => line
                    .and(DIM, name)
                    .and(RED, old)
                    .and(DIM, " → ")
                    .and(GREEN, new.map_or("(gone)", |new| new)),
                (Some(only), None) | (None, Some(only))
                    if row.status != RowStatus::Changed && !column.is_key =>
                {
                    line.and(DIM, name).and(PLAIN, only)
                }
                _ => line,
            }
        })
}

pub fn change(change: &TableChange) -> Line {
    let (style, verb) = match change.action {
        TableAction::Create => (GREEN, "create"),
        TableAction::Drop => (RED, "drop"),
        TableAction::Alter => (YELLOW, "alter"),
        TableAction::Change => (YELLOW, "change"),
    };
    let rows = counts([
        (change.inserted, "put back"),
        (change.updated, "changed back"),
        (change.deleted, "deleted"),
    ]);
    let details = Vec::from_iter(
        change
            .alterations
            .iter()
            .chain([&rows])
            .filter(|part| !part.is_empty())
            .cloned(),
    );
    Line::new(style, format!("    {verb:<7}"))
        .and(PLAIN, &change.table)
        .and(DIM, format!("  {}", details.join("; ")))
}
