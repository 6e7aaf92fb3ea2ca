//! What a table is to be like after a restore. What has been added to it since stays, unless it may be removed.

use rusqlite::Connection;

use super::definition::{is_same, mentions};
use super::schema::{
    Kind, Table, {self},
};
use super::{Fault, Result, list};

pub(super) struct Wish<'a> {
    pub wanted: Option<&'a Table>,
    pub present: Option<&'a Table>,
    /// Only rows change, if the table is there.
    pub keeps_columns: bool,
    /// Asked of the table's own name, and of each column, index and trigger that `wanted` lacks.
    pub may_remove: &'a dyn Fn(&str) -> bool,
    /// The counter of AUTOINCREMENT may go back.
    pub may_rewind: bool,
}

impl Wish<'_> {
    /// Adds a line to `left` for whatever stays that was not there then.
    pub fn shape(&self, left: &mut Vec<String>) -> Result<Option<Table>> {
        let (wanted, present) = match (self.wanted, self.present) {
            (Some(wanted), Some(present)) => (wanted, present),
            (None, Some(present)) if !(self.may_remove)(&present.name) => {
                left.extend(present.owner.is_none().then(|| format!("the table {} was added since", present.name)));
                return Ok(Some(present.clone()));
            }
            (wanted, _) => return Ok(wanted.cloned()),
        };
        let mut table = self.columns(wanted, present)?;
        let mut stays =
            |kind: &str, name: &str| left.push(format!("the {kind} {name} of {} was added since", wanted.name));
        table.column_names().iter().filter(|name| !wanted.has_column(name)).for_each(|name| stays("column", name));

        table.attached = wanted.attached.clone();
        for added in
            present.attached.iter().filter(|one| wanted.attached(&one.name).is_none() && !(self.may_remove)(&one.name))
        {
            stays(&added.kind, &added.name);
            table.attached.push(added.clone());
        }
        table.attached.sort_by(|a, b| a.name.cmp(&b.name));
        let sequence = if self.may_rewind { wanted.sequence } else { wanted.sequence.max(present.sequence) };
        table.sequence = sequence.filter(|_| table.sql.to_ascii_uppercase().contains("AUTOINCREMENT"));
        Ok(Some(table))
    }

    fn columns(&self, wanted: &Table, present: &Table) -> Result<Table> {
        if self.keeps_columns || wanted.sql == present.sql {
            return Ok(present.clone());
        }
        let (mut merged, now) = (wanted.definition(), present.definition());
        let stays = |name: &String| !wanted.has_column(name) && !(self.may_remove)(name);
        let added = Vec::from_iter(present.column_names().into_iter().filter(stays));
        if added.is_empty() {
            return Ok(wanted.clone());
        }
        merged.columns.extend(now.columns.iter().filter(|(name, _)| added.contains(name)).cloned());
        let is_of_added = |text: &&str| !merged.has_constraint(text) && added.iter().any(|name| mentions(text, name));
        merged.constraints.extend(Vec::from_iter(now.constraints.iter().copied().filter(is_of_added)));
        let made = match [&wanted.kind, &present.kind] {
            [Kind::Table, Kind::Table] if merged.is_like(&now) => Some(present.clone()),
            [Kind::Table, Kind::Table] => described(&wanted.name, &merged.to_sql()),
            _ => None,
        };
        made.ok_or_else(|| {
            Fault::Refused(format!(
                "{} cannot be as it was and keep {}. Add --purge to drop what was added",
                wanted.name,
                list(added)
            ))
        })
    }
}

fn described(name: &str, sql: &str) -> Option<Table> {
    let mut scratch = Connection::open_in_memory().ok()?;
    schema::create(&mut scratch, name, sql).ok()?;
    schema::read(&scratch).ok()?.remove(&name.to_ascii_lowercase())
}

/// How a table's definition goes from one to the other, each as a thing and what befalls it: "dropped", "added" or
/// "changed".
pub(super) fn alterations(from: &Table, to: &Table) -> Vec<(String, &'static str)> {
    let (mut found, definitions) = (Vec::new(), [from.definition(), to.definition()]);
    for (one, other, [own, theirs], fate) in [(from, to, [0, 1], "dropped"), (to, from, [1, 0], "added")] {
        let lone = one.column_names().into_iter().filter(|name| !other.has_column(name));
        found.extend(lone.map(|name| (format!("the column {name}"), fate)));
        let lone = definitions[own].constraints.iter().filter(|text| !definitions[theirs].has_constraint(text));
        found.extend(lone.map(|text| (format!("the constraint {text}"), fate)));
        let lone = one.attached.iter().filter(|attached| other.attached(&attached.name).is_none());
        found.extend(lone.map(|attached| (format!("the {} {}", attached.kind, attached.name), fate)));
    }
    for (name, was) in &definitions[0].columns {
        let is = definitions[1].column(name).filter(|is| !is_same(was, is));
        found.extend(is.map(|is| (format!("the column {name} ({was} → {is})"), "changed")));
    }
    let redefined = from.attached.iter().filter(|one| to.attached(&one.name).is_some_and(|other| other != *one));
    found.extend(redefined.map(|attached| (format!("the {} {}", attached.kind, attached.name), "changed")));
    if found.is_empty() && from.sql != to.sql {
        found.push(("its definition".into(), "changed"));
    }
    found
}
