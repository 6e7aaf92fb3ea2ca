//! The columns in which two versions of a table are laid side by side, and how their rows pair up.

use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::database::AS_UTF8;
use super::row::{
    Cell, Row, {self},
};
use super::schema::{KeyColumn, Table};
use super::{list, quoted};

const LONGEST_KEY_SHOWN: usize = 60;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    /// The key's come first.
    pub columns: Vec<String>,
    /// Several rows may share one: a key can be NULL, and need not be unique on both sides.
    pub key: Vec<KeyColumn>,
    /// With no key, a row is known by all its values, so one that has changed is one missing and one extra.
    pub is_keyless: bool,
    /// The old side is a capture in JSON. A live value that it may stand for counts as equal, and stays.
    #[serde(skip)]
    pub is_inexact: bool,
}

/// A row as it was, and as it is.
pub(super) enum Pair<'a> {
    Same(&'a Row),
    Changed(&'a Row, &'a Row),
    Missing(&'a Row),
    Extra(&'a Row),
}

impl Layout {
    pub fn new(old: Option<&Table>, live: Option<&Table>) -> Self {
        let sides: Vec<&Table> = [old, live].into_iter().flatten().filter(|table| !table.columns.is_empty()).collect();
        let is_shared = |name: &str| sides.iter().all(|table| table.column(name).is_some());
        let usable = |key: &&Vec<KeyColumn>| !key.is_empty() && key.iter().all(|column| is_shared(&column.name));
        let declared = sides.iter().map(|table| &table.key).find(usable);
        let key = declared.cloned().unwrap_or_else(|| {
            let names = || sides.first().into_iter().flat_map(|table| &table.columns).map(|column| &column.name);
            let shares_none = !names().any(|name| is_shared(name));
            let whole = names().filter(|name| shares_none || is_shared(name));
            whole.map(|name| KeyColumn { name: name.clone(), ignores_case: false }).collect()
        });
        let columns = key.iter().map(|column| column.name.clone()).collect();
        let layout = Self { columns, key, is_keyless: declared.is_none(), is_inexact: false };
        sides.into_iter().fold(layout, Self::widened)
    }

    pub fn widened(mut self, table: &Table) -> Self {
        for column in &table.columns {
            if !self.columns.iter().any(|name| name.eq_ignore_ascii_case(&column.name)) {
                self.columns.push(column.name.clone());
            }
        }
        self
    }

    /// The rowid, then each column. [`Layout::row_from`] reads it.
    pub fn select(&self, table: &Table) -> String {
        let cells =
            self.columns.iter().map(|name| table.column(name).map_or("NULL".into(), |column| quoted(&column.name)));
        format!(
            "SELECT {}, {} FROM main.{}",
            table.rowid.as_deref().unwrap_or("NULL"),
            list(cells),
            quoted(&table.name)
        )
    }

    pub fn order_by(&self, table: &Table, is_utf16: bool) -> String {
        let terms = self.key.iter().filter(|column| table.column(&column.name).is_some()).map(|column| {
            let collation = match column.ignores_case {
                true => "NOCASE",
                false if is_utf16 => AS_UTF8,
                false => "BINARY",
            };
            format!("{} COLLATE {collation}", quoted(&column.name))
        });
        format!(
            "ORDER BY {}",
            list(terms.chain(table.rowid.clone()).chain(["NULL".into()]).take(self.key.len().max(1)))
        )
    }

    /// Which of the columns a table has.
    pub fn presence(&self, table: &Table) -> Vec<bool> {
        self.columns.iter().map(|name| table.column(name).is_some()).collect()
    }

    pub fn row_from(found: &rusqlite::Row<'_>, presence: &[bool], capacity: usize) -> rusqlite::Result<Row> {
        let mut row = Row { rowid: found.get(0)?, bytes: Vec::with_capacity(capacity) };
        for (place, is_there) in presence.iter().enumerate() {
            row.push(if *is_there { Some(found.get_ref(place + 1)?) } else { None });
        }
        Ok(row)
    }

    pub fn order(&self, a: &Row, b: &Row) -> Ordering {
        let mut orders =
            self.key.iter().zip(a.cells().zip(b.cells())).map(|(key, (a, b))| row::order(a, b, key.ignores_case));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// The key as SQL would spell it or, if that is long, a hash of it.
    pub fn key_of(&self, row: &Row) -> String {
        let cells = || row.cells().take(self.key.len());
        let text = Vec::from_iter(cells().flatten().map(row::literal)).join(",");
        if text.len() <= LONGEST_KEY_SHOWN && !text.contains(|letter: char| letter.is_control() || letter == '\u{fffd}')
        {
            return text;
        }
        let mut key = Row::default();
        cells().for_each(|cell| key.push(cell));
        format!("#{}", &blake3::hash(&key.bytes).to_hex()[..16])
    }

    pub fn cells_of<'a>(&self, old: &'a Row, live: &'a Row) -> impl Iterator<Item = (Cell<'a>, Cell<'a>)> + use<'a> {
        old.cells().zip(live.cells()).take(self.columns.len())
    }

    /// Whether a restore would leave the cell as it is.
    pub fn keeps(&self, old: Cell<'_>, live: Cell<'_>) -> bool {
        old.is_none_or(|old| {
            live.is_some_and(|live| row::is_same(old, live) || (self.is_inexact && row::may_have_been(old, live)))
        })
    }

    /// In every column that both have.
    pub fn agree(&self, old: &Row, live: &Row) -> bool {
        old.bytes == live.bytes || self.cells_of(old, live).all(|(old, live)| live.is_none() || self.keeps(old, live))
    }

    /// The old row, with the live one's rowid and whatever only that one has.
    pub fn restored(&self, old: &Row, live: &Row) -> Row {
        let mut row = Row { rowid: live.rowid.or(old.rowid), bytes: Vec::new() };
        self.cells_of(old, live).for_each(|(old, live)| row.push(if self.keeps(old, live) { live } else { old }));
        row
    }

    /// For rows that share one key.
    pub fn pairs<'a>(&self, old: &'a [Row], live: &'a [Row]) -> Vec<Pair<'a>> {
        let paired =
            |old: &'a Row, live: &'a Row| match self.cells_of(old, live).all(|(old, live)| self.keeps(old, live)) {
                true => Pair::Same(live),
                false => Pair::Changed(old, live),
            };
        if let ([old], [live], false) = (old, live, self.is_keyless) {
            return vec![paired(old, live)];
        }
        // Among equal rows, those that have kept their rowid are the same ones.
        let sorted = |rows: &'a [Row], others: &[Row]| {
            let rowids: HashSet<_> = others.iter().map(|row| row.rowid).collect();
            let mut rows = Vec::from_iter(rows);
            rows.sort_by_key(|row| (!rowids.contains(&row.rowid), row.rowid));
            rows
        };
        let (mut unpaired, mut pairs) = (VecDeque::from(sorted(live, old)), Vec::new());
        for old in sorted(old, live) {
            let twin = unpaired.iter().position(|live| self.agree(old, live)).and_then(|place| unpaired.remove(place));
            pairs.push(twin.map_or(Pair::Missing(old), |live| paired(old, live)));
        }
        pairs.extend(unpaired.into_iter().map(Pair::Extra));
        pairs
    }
}
