//! Works out a table's shape after a restore: its definition, indexes and triggers. Whatever was added since the
//! snapshot stays, unless the restore may remove it.

use rusqlite::Connection;

use super::definition::{is_same, mentions};
use super::fault::{Result, TableError};
use super::schema::{self, Table, TableKind};
use super::sql::list;
use crate::model::NextStep;

/// The inputs that decide a table's shape after a restore.
pub(super) struct ShapeGoal<'a> {
    /// The table to go back to, or `None` if it did not exist then.
    pub wanted: Option<&'a Table>,
    /// The table in the live database, or `None` if it does not exist now.
    pub present: Option<&'a Table>,
    /// If the table exists, its columns stay as they are and only rows change.
    pub keeps_columns: bool,
    /// Says whether something that `wanted` lacks may be removed. It is given the name of the table itself, or of a
    /// column, index or trigger.
    pub may_remove: &'a dyn Fn(&str) -> bool,
    /// Whether the AUTOINCREMENT counter may go back.
    pub may_rewind: bool,
}

impl ShapeGoal<'_> {
    /// Returns the table as it is to be, or `None` if it is not to exist. Adds a line to `left` for each later addition
    /// that stays.
    pub fn shape(&self, left: &mut Vec<String>) -> Result<Option<Table>> {
        let (wanted, present) = match (self.wanted, self.present) {
            (Some(wanted), Some(present)) => (wanted, present),
            (None, Some(present)) if !(self.may_remove)(&present.name) => {
                if present.owner.is_none() {
                    left.push(format!("the table {} was added since", present.name));
                }
                return Ok(Some(present.clone()));
            }
            (wanted, _) => return Ok(wanted.cloned()),
        };
        let mut table = self.columns(wanted, present)?;
        let mut stays = |kind: &str, name: &str| {
            left.push(format!(
                "the {kind} {name} of {} was added since",
                wanted.name
            ))
        };
        table
            .column_names()
            .iter()
            .filter(|name| !wanted.has_column(name))
            .for_each(|name| stays("column", name));

        table.attached = wanted.attached.clone();
        for added in present
            .attached
            .iter()
            .filter(|one| wanted.attached(&one.name).is_none() && !(self.may_remove)(&one.name))
        {
            stays(&added.kind, &added.name);
            table.attached.push(added.clone());
        }
        table.attached.sort_by(|a, b| a.name.cmp(&b.name));
        let sequence = if self.may_rewind {
            wanted.sequence
        } else {
            wanted.sequence.max(present.sequence)
        };
        table.sequence =
            sequence.filter(|_| table.sql.to_ascii_uppercase().contains("AUTOINCREMENT"));
        Ok(Some(table))
    }

    /// The wanted table, plus the columns that were added since and may not be removed.
    fn columns(&self, wanted: &Table, present: &Table) -> Result<Table> {
        if self.keeps_columns || wanted.sql == present.sql {
            return Ok(present.clone());
        }
        let mut merged = wanted.definition();
        let now = present.definition();
        let stays = |name: &String| !wanted.has_column(name) && !(self.may_remove)(name);
        let added = Vec::from_iter(present.column_names().into_iter().filter(stays));
        if added.is_empty() {
            return Ok(wanted.clone());
        }
        merged.columns.extend(
            now.columns
                .iter()
                .filter(|(name, _)| added.contains(name))
                .cloned(),
        );
        let concerns_added_column = |text: &&str| {
            !merged.has_constraint(text) && added.iter().any(|name| mentions(text, name))
        };
        merged.constraints.extend(Vec::from_iter(
            now.constraints
                .iter()
                .copied()
                .filter(concerns_added_column),
        ));
        let made = match [&wanted.kind, &present.kind] {
            [TableKind::Table, TableKind::Table] if merged.is_equivalent(&now) => {
                Some(present.clone())
            }
            [TableKind::Table, TableKind::Table] => describe_table(&wanted.name, &merged.to_sql()),
            _ => None,
        };
        made.ok_or_else(|| {
            TableError::RefusedUntil(
                format!(
                    "{} cannot be as it was and keep {}",
                    wanted.name,
                    list(added)
                ),
                NextStep::DropWhatWasAdded,
            )
        })
    }
}

/// Has SQLite describe the table that `sql` creates. Returns `None` if the statement is invalid.
fn describe_table(name: &str, sql: &str) -> Option<Table> {
    let mut scratch = Connection::open_in_memory().ok()?;
    schema::create(&mut scratch, name, sql).ok()?;
    schema::read(&scratch)
        .ok()?
        .remove(&name.to_ascii_lowercase())
}

/// Lists the differences between two shapes of a table. Each is a subject, such as "the column age", and a verb:
/// "dropped", "added" or "changed".
pub(super) fn alterations(from: &Table, to: &Table) -> Vec<(String, &'static str)> {
    let mut found = Vec::new();
    let definitions = [from.definition(), to.definition()];
    for (one, other, [own, theirs], verb) in
        [(from, to, [0, 1], "dropped"), (to, from, [1, 0], "added")]
    {
        let unmatched = one
            .column_names()
            .into_iter()
            .filter(|name| !other.has_column(name));
        found.extend(unmatched.map(|name| (format!("the column {name}"), verb)));
        let unmatched = definitions[own]
            .constraints
            .iter()
            .filter(|text| !definitions[theirs].has_constraint(text));
        found.extend(unmatched.map(|text| (format!("the constraint {text}"), verb)));
        let unmatched = one
            .attached
            .iter()
            .filter(|attached| other.attached(&attached.name).is_none());
        found.extend(
            unmatched.map(|attached| (format!("the {} {}", attached.kind, attached.name), verb)),
        );
    }
    for (name, was) in &definitions[0].columns {
        let is = definitions[1].column(name).filter(|is| !is_same(was, is));
        found.extend(is.map(|is| (format!("the column {name} ({was} → {is})"), "changed")));
    }
    let redefined = from
        .attached
        .iter()
        .filter(|one| to.attached(&one.name).is_some_and(|other| other != *one));
    found.extend(redefined.map(|attached| {
        (
            format!("the {} {}", attached.kind, attached.name),
            "changed",
        )
    }));
    if found.is_empty() && from.sql != to.sql {
        found.push(("its definition".into(), "changed"));
    }
    found
}
