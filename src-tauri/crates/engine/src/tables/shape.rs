//! What a table is to be like after a restore. What has been added to it since stays, unless it may be removed.

use rusqlite::Connection;

use super::schema::{self, Column, Table};
use super::{Fault, Result, list, quoted};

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
                left.extend(present.owner.is_none().then(|| format!("{} was added since", present.name)));
                return Ok(Some(present.clone()));
            }
            (wanted, _) => return Ok(wanted.cloned()),
        };
        let mut table = self.columns(wanted, present)?;
        let mut stays =
            |kind: &str, name: &str| left.push(format!("the {kind} {name} of {} was added since", wanted.name));
        table
            .columns
            .iter()
            .filter(|column| wanted.column(&column.name).is_none())
            .for_each(|added| stays("column", &added.name));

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
        let stays = |column: &&Column| wanted.column(&column.name).is_none() && !(self.may_remove)(&column.name);
        let added: Vec<&Column> = present.columns.iter().filter(stays).collect();
        let is_intact =
            wanted.key == present.key && wanted.columns.iter().all(|old| present.column(&old.name) == Some(old));
        if added.is_empty() {
            Ok(wanted.clone())
        } else if is_intact && !wanted.columns.is_empty() {
            Ok(present.clone())
        } else {
            with_columns(wanted, &added).map_err(|_| {
                let names = list(added.iter().map(|column| column.name.clone()));
                Fault::Refused(format!(
                    "{} cannot be as it was and keep {names}. Add --purge to drop what was added",
                    wanted.name
                ))
            })
        }
    }
}

fn with_columns(table: &Table, added: &[&Column]) -> Result<Table> {
    let mut scratch = Connection::open_in_memory()?;
    schema::create(&mut scratch, &table.name, &table.sql)?;
    for Column { name, declared } in added {
        let is_plain = declared.chars().all(|letter| letter.is_ascii_alphanumeric() || " (),".contains(letter));
        let declared = if is_plain { declared.clone() } else { quoted(declared) };
        scratch.execute(&format!("ALTER TABLE {} ADD COLUMN {} {declared}", quoted(&table.name), quoted(name)), [])?;
    }
    schema::read(&scratch)?.remove(&table.name.to_ascii_lowercase()).ok_or(Fault::Changed)
}
