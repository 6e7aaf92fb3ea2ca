//! Walks several versions of a table together, in key order.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::sync::mpsc;
use std::thread::Scope;

use super::database::WorkingCopy;
use super::fault::{Result, TableError};
use super::layout::ColumnLayout;
use super::row::{EncodedRow, RowStream};

/// A reading thread sends its rows in batches of about this size.
const BATCH_BYTES: usize = 128 << 10;

/// Streams a table's rows in key order from a thread of their own. A table that the database lacks has no rows.
pub(super) fn rows_of<'scope>(
    scope: &'scope Scope<'scope, '_>,
    database: &'scope mut WorkingCopy,
    name: &str,
    layout: &ColumnLayout,
) -> RowStream<'scope> {
    let Some(table) = database
        .table(name)
        .filter(|table| !table.columns.is_empty())
    else {
        return Box::new(std::iter::empty());
    };
    let sql = format!(
        "{} {}",
        layout.select(table),
        layout.order_by(table, database.is_utf16)
    );
    let presence = layout.presence(table);
    let (sender, batches) = mpsc::sync_channel(4);
    scope.spawn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        let mut last_length = 0;
        let connection = &mut database.connection;
        let mut read = || {
            let mut statement = connection.prepare(&sql)?;
            let mut found = statement.query([])?;
            while let Some(row) = found.next()? {
                let row = ColumnLayout::row_from(row, &presence, (last_length + 16).min(1024))?;
                last_length = row.bytes.len();
                bytes += last_length + size_of::<Result<EncodedRow>>();
                batch.push(Ok(row));
                if bytes >= BATCH_BYTES {
                    let next = Vec::with_capacity(batch.len());
                    bytes = 0;
                    if sender.send(std::mem::replace(&mut batch, next)).is_err() {
                        break;
                    }
                }
            }
            Ok(())
        };
        if let Err(fault) = read() {
            batch.push(Err(fault));
        }
        // Sending fails if the merge has already stopped, which is fine.
        let _ = sender.send(batch);
    });
    Box::new(batches.into_iter().flatten())
}

/// Calls `visit` once for each key, with the rows that each side has for that key.
pub(super) fn merge<const SIDES: usize>(
    layout: &ColumnLayout,
    sides: [RowStream<'_>; SIDES],
    mut visit: impl FnMut(&[Vec<EncodedRow>; SIDES]) -> Result<()>,
) -> Result<()> {
    let mut sides = sides.map(Iterator::peekable);
    let mut group = [const { Vec::new() }; SIDES];
    loop {
        let mut least = None::<(usize, &EncodedRow)>;
        for (place, side) in sides.iter_mut().enumerate() {
            if let Some(row) = peek(side)?
                .filter(|row| least.is_none_or(|(_, least)| layout.order(row, least).is_lt()))
            {
                least = Some((place, row));
            }
        }
        let Some((first, _)) = least else {
            return Ok(());
        };
        group.iter_mut().for_each(Vec::clear);
        group[first].extend(sides[first].next().transpose()?);
        for (place, side) in sides.iter_mut().enumerate().skip(first) {
            while let Some(row) = peek(side)? {
                match layout.order(row, &group[first][0]) {
                    Ordering::Equal => group[place].extend(side.next().transpose()?),
                    Ordering::Greater => break,
                    Ordering::Less => {
                        let why = "the rows of a table are out of order, so its index may be corrupt. Restore it as a whole file";
                        return Err(TableError::Refused(why.into()));
                    }
                }
            }
        }
        visit(&group)?;
    }
}

/// The next row, without consuming it. An error is consumed and returned.
fn peek<'a>(side: &'a mut Peekable<RowStream<'_>>) -> Result<Option<&'a EncodedRow>> {
    side.next_if(Result::is_err).transpose()?;
    Ok(side.peek().and_then(|row| row.as_ref().ok()))
}

/// A quick test for the common case: one row on each side, with identical bytes.
pub(super) fn is_unchanged(old: &[EncodedRow], live: &[EncodedRow]) -> bool {
    matches!((old, live), ([old], [live]) if old.bytes == live.bytes)
}
