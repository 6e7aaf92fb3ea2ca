//! Walking two versions of a table together, in the order of their keys.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::sync::mpsc;
use std::thread::Scope;

use super::layout::Layout;
use super::row::Row;
use super::{Database, Fault, Result};

const BATCH_BYTES: usize = 128 << 10;

pub(super) type Rows<'a> = Box<dyn Iterator<Item = Result<Row>> + 'a>;

pub(super) fn no_rows<'a>() -> Rows<'a> {
    Box::new(std::iter::empty())
}

/// A table's rows, read on a thread of their own.
pub(super) fn rows_of<'scope>(
    scope: &'scope Scope<'scope, '_>,
    database: &'scope mut Database,
    name: &str,
    layout: &Layout,
) -> Rows<'scope> {
    let Some(table) = database.table(name).filter(|table| !table.columns.is_empty()) else { return no_rows() };
    let sql = format!("{} {}", layout.select(table), layout.order_by(table, database.is_utf16));
    let (presence, (sender, batches)) = (layout.presence(table), mpsc::sync_channel(4));
    scope.spawn(move || {
        let (mut batch, mut bytes, mut last) = (Vec::new(), 0, 0);
        let connection = &mut database.connection;
        let mut read = || {
            let mut statement = connection.prepare(&sql)?;
            let mut found = statement.query([])?;
            while let Some(row) = found.next()? {
                let row = Layout::row_from(row, &presence, (last + 16).min(1024))?;
                last = row.bytes.len();
                bytes += last + size_of::<Result<Row>>();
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
        let failure = read().err();
        batch.extend(failure.map(Err));
        // The merge may have stopped already.
        let _ = sender.send(batch);
    });
    Box::new(batches.into_iter().flatten())
}

/// Hands `visit` the rows that each side has for one key, for every key in turn.
pub(super) fn merge<const SIDES: usize>(
    layout: &Layout,
    sides: [Rows<'_>; SIDES],
    mut visit: impl FnMut(&[Vec<Row>; SIDES]) -> Result<()>,
) -> Result<()> {
    let mut sides = sides.map(Iterator::peekable);
    let mut group = [const { Vec::new() }; SIDES];
    loop {
        let mut least = None::<(usize, &Row)>;
        for (place, side) in sides.iter_mut().enumerate() {
            if let Some(row) = peek(side)?.filter(|row| least.is_none_or(|(_, least)| layout.order(row, least).is_lt()))
            {
                least = Some((place, row));
            }
        }
        let Some((first, _)) = least else { return Ok(()) };
        group.iter_mut().for_each(Vec::clear);
        group[first].extend(sides[first].next().transpose()?);
        for (place, side) in sides.iter_mut().enumerate().skip(first) {
            while let Some(row) = peek(side)? {
                match layout.order(row, &group[first][0]) {
                    Ordering::Equal => group[place].extend(side.next().transpose()?),
                    Ordering::Greater => break,
                    Ordering::Less => {
                        let why = "the rows of a table are out of order, so its index may be corrupt. Restore it as a whole file";
                        return Err(Fault::Refused(why.into()));
                    }
                }
            }
        }
        visit(&group)?;
    }
}

fn peek<'a>(side: &'a mut Peekable<Rows<'_>>) -> Result<Option<&'a Row>> {
    side.next_if(Result::is_err).transpose()?;
    Ok(side.peek().and_then(|row| row.as_ref().ok()))
}

/// The common case, told without pairing anything.
pub(super) fn is_unchanged(old: &[Row], live: &[Row]) -> bool {
    matches!((old, live), ([old], [live]) if old.bytes == live.bytes)
}
