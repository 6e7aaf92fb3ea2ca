//! Lines up the columns of two versions of a table, and pairs their rows.

use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::row::{self, Cell, EncodedRow};
use super::schema::{KeyColumn, Table};
use super::sql::{list, quoted};

/// The collation that orders text by its UTF-8 bytes, as [`row::order`] does, in a database that holds UTF-16.
pub(super) const UTF8_COLLATION: &str = "backtrail_utf8";

const MAX_SHOWN_KEY_BYTES: usize = 60;

/// The columns of both versions of a table, in the order in which their rows are encoded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ColumnLayout {
    /// The column names, with the key's columns first.
    pub columns: Vec<String>,
    /// The columns that identify a row. Several rows may share a key, since a key can be NULL and need not be unique on
    /// both sides.
    pub key: Vec<KeyColumn>,
    /// True if there is no usable primary key. A row is then identified by all its values, so a changed row counts as
    /// one missing and one extra.
    pub is_keyless: bool,
    /// True if the old side was captured as JSON. A live value that the captured one may stand for counts as equal, and
    /// is kept.
    #[serde(skip)]
    pub is_inexact: bool,
}

/// How a row of the old side relates to the live side.
pub(super) enum RowPair<'a> {
    Same(&'a EncodedRow),
    Changed(&'a EncodedRow, &'a EncodedRow),
    Missing(&'a EncodedRow),
    Extra(&'a EncodedRow),
}

impl ColumnLayout {
    /// The key is the first primary key whose columns both sides have. Failing that, it is all their shared columns.
    pub fn new(old: Option<&Table>, live: Option<&Table>) -> Self {
        let sides: Vec<&Table> = [old, live]
            .into_iter()
            .flatten()
            .filter(|table| !table.columns.is_empty())
            .collect();
        let is_shared = |name: &str| sides.iter().all(|table| table.column(name).is_some());
        let usable = |key: &&Vec<KeyColumn>| {
            !key.is_empty() && key.iter().all(|column| is_shared(&column.name))
        };
        let declared = sides.iter().map(|table| &table.key).find(usable);
        let key = declared.cloned().unwrap_or_else(|| {
            let names = || {
                sides
                    .first()
                    .into_iter()
                    .flat_map(|table| &table.columns)
                    .map(|column| &column.name)
            };
            let shares_none = !names().any(|name| is_shared(name));
            let whole = names().filter(|name| shares_none || is_shared(name));
            whole
                .map(|name| KeyColumn {
                    name: name.clone(),
                    ignores_case: false,
                })
                .collect()
        });
        let columns = key.iter().map(|column| column.name.clone()).collect();
        let layout = Self {
            columns,
            key,
            is_keyless: declared.is_none(),
            is_inexact: false,
        };
        sides.into_iter().fold(layout, Self::widened)
    }

    /// Adds the columns of `table` that are not in the layout yet.
    pub fn widened(mut self, table: &Table) -> Self {
        for column in &table.columns {
            if !self
                .columns
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&column.name))
            {
                self.columns.push(column.name.clone());
            }
        }
        self
    }

    /// A SELECT of the rowid and then each column, with NULL for those that `table` lacks. [`ColumnLayout::row_from`] reads
    /// its results.
    pub fn select(&self, table: &Table) -> String {
        let cells = self.columns.iter().map(|name| {
            table
                .column(name)
                .map_or("NULL".into(), |column| quoted(&column.name))
        });
        format!(
            "SELECT {}, {} FROM main.{}",
            table.rowid.as_deref().unwrap_or("NULL"),
            list(cells),
            quoted(&table.name)
        )
    }

    /// The ORDER BY clause that sorts rows as [`Self::order`] does.
    pub fn order_by(&self, table: &Table, is_utf16: bool) -> String {
        let terms = self
            .key
            .iter()
            .filter(|column| table.column(&column.name).is_some())
            .map(|column| {
                let collation = if column.ignores_case {
                    "NOCASE"
                } else if is_utf16 {
                    UTF8_COLLATION
                } else {
                    "BINARY"
                };
                format!("{} COLLATE {collation}", quoted(&column.name))
            });
        format!(
            "ORDER BY {}",
            list(
                terms
                    .chain(table.rowid.clone())
                    .chain(["NULL".into()])
                    .take(self.key.len().max(1))
            )
        )
    }

    /// For each column of the layout, whether `table` has it.
    pub fn presence(&self, table: &Table) -> Vec<bool> {
        self.columns
            .iter()
            .map(|name| table.column(name).is_some())
            .collect()
    }

    /// Encodes one result row of [`Self::select`].
    pub fn row_from(
        found: &rusqlite::Row<'_>,
        presence: &[bool],
        capacity: usize,
    ) -> rusqlite::Result<EncodedRow> {
        let mut row = EncodedRow {
            rowid: found.get(0)?,
            bytes: Vec::with_capacity(capacity),
        };
        for (place, is_there) in presence.iter().enumerate() {
            row.push(if *is_there {
                Some(found.get_ref(place + 1)?)
            } else {
                None
            });
        }
        Ok(row)
    }

    /// Orders two rows by their keys.
    pub fn order(&self, a: &EncodedRow, b: &EncodedRow) -> Ordering {
        let mut orders = self
            .key
            .iter()
            .zip(a.cells().zip(b.cells()))
            .map(|(key, (a, b))| row::order(a, b, key.ignores_case));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    /// The row's key as SQL literals or, if that is long or unprintable, a hash of the key.
    pub fn key_of(&self, row: &EncodedRow) -> String {
        let cells = || row.cells().take(self.key.len());
        let text = Vec::from_iter(cells().flatten().map(row::literal)).join(",");
        if text.len() <= MAX_SHOWN_KEY_BYTES
            && !text.contains(|letter: char| letter.is_control() || letter == '\u{fffd}')
        {
            return text;
        }
        let mut key = EncodedRow::default();
        cells().for_each(|cell| key.push(cell));
        format!("#{}", &blake3::hash(&key.bytes).to_hex()[..16])
    }

    pub fn cells_of<'a>(
        &self,
        old: &'a EncodedRow,
        live: &'a EncodedRow,
    ) -> impl Iterator<Item = (Cell<'a>, Cell<'a>)> + use<'a> {
        old.cells().zip(live.cells()).take(self.columns.len())
    }

    /// Whether a restore would leave the cell as it is.
    pub fn keeps(&self, old: Cell<'_>, live: Cell<'_>) -> bool {
        old.is_none_or(|old| {
            live.is_some_and(|live| {
                row::is_same(old, live) || (self.is_inexact && row::may_have_been(old, live))
            })
        })
    }

    /// Whether two rows are equal in every column that both have.
    pub fn agree(&self, old: &EncodedRow, live: &EncodedRow) -> bool {
        old.bytes == live.bytes
            || self
                .cells_of(old, live)
                .all(|(old, live)| live.is_none() || self.keeps(old, live))
    }

    /// The row that a restore writes: the old values, with the live row's rowid and any columns that only the live row
    /// has.
    pub fn restored(&self, old: &EncodedRow, live: &EncodedRow) -> EncodedRow {
        let mut row = EncodedRow {
            rowid: live.rowid.or(old.rowid),
            bytes: Vec::new(),
        };
        self.cells_of(old, live)
            .for_each(|(old, live)| row.push(if self.keeps(old, live) { live } else { old }));
        row
    }

    /// Pairs up old and live rows that all share one key.
    pub fn pairs<'a>(&self, old: &'a [EncodedRow], live: &'a [EncodedRow]) -> Vec<RowPair<'a>> {
        let paired = |old: &'a EncodedRow, live: &'a EncodedRow| {
            let is_same = self
                .cells_of(old, live)
                .all(|(old, live)| self.keeps(old, live));
            if is_same {
                RowPair::Same(live)
            } else {
                RowPair::Changed(old, live)
            }
        };
        if let ([old], [live], false) = (old, live, self.is_keyless) {
            return vec![paired(old, live)];
        }
        // Rows whose rowid occurs on both sides go first, so that among equal rows each is paired with itself.
        let sorted = |rows: &'a [EncodedRow], others: &[EncodedRow]| {
            let rowids: HashSet<_> = others.iter().map(|row| row.rowid).collect();
            let mut rows = Vec::from_iter(rows);
            rows.sort_by_key(|row| (!rowids.contains(&row.rowid), row.rowid));
            rows
        };
        let mut unpaired = VecDeque::from(sorted(live, old));
        let mut pairs = Vec::new();
        for old in sorted(old, live) {
            let partner = unpaired
                .iter()
                .position(|live| self.agree(old, live))
                .and_then(|place| unpaired.remove(place));
            pairs.push(partner.map_or(RowPair::Missing(old), |live| paired(old, live)));
        }
        pairs.extend(unpaired.into_iter().map(RowPair::Extra));
        pairs
    }
}
