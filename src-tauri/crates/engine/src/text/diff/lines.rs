//! Finds the differences between two sequences of lines or words.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashMapExt};
use similar::{Algorithm, DiffOp};

/// After this long, the rest of a diff is shown as replaced. That is still correct, only less precise.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(2);
/// How many unchanged lines a patch shows around each change.
pub(super) const CONTEXT_LINES: usize = 3;

/// Splits bytes into lines, each with its newline if it has one.
pub(super) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes)
        .map(|newline| newline + 1)
        .chain([bytes.len()]);
    ends.map(|end| &bytes[std::mem::replace(&mut start, end)..end])
        .filter(|line| !line.is_empty())
        .collect()
}

/// Finds the pieces that occur on both sides. Returns, for each side, their indexes and their numbers. Equal pieces
/// have the same number, which is the index of the first of them in `old`.
fn shared(old: &[&[u8]], new: &[&[u8]]) -> [(Vec<usize>, Vec<u32>); 2] {
    let mut numbers = HashMap::<&[u8], u32>::with_capacity(old.len());
    let old_numbers = Vec::from_iter(
        (0..)
            .zip(old)
            .map(|(index, piece)| *numbers.entry(piece).or_insert(index)),
    );
    let mut is_in_new = vec![false; old.len()];
    let mut expected = 0;
    let of_new = new.iter().enumerate().filter_map(|(index, piece)| {
        // Most pieces follow the previous match, and so need no hash lookup.
        let found = if old.get(expected) == Some(piece) {
            expected
        } else {
            *numbers.get(piece)? as usize
        };
        expected = found + 1;
        is_in_new[old_numbers[found] as usize] = true;
        Some((index, old_numbers[found]))
    });
    let of_new = of_new.unzip();
    [
        old_numbers
            .into_iter()
            .enumerate()
            .filter(|(_, number)| is_in_new[*number as usize])
            .unzip(),
        of_new,
    ]
}

/// Diffs two sequences. Only the pieces that occur on both sides are searched, which after most edits leaves little to
/// do. Between two equal runs there is one replacement, either side of which may be empty.
pub(super) fn diff(old: &[&[u8]], new: &[&[u8]], deadline: Instant) -> Vec<DiffOp> {
    let [(old_indexes, old_shared), (new_indexes, new_shared)] = shared(old, new);
    let found = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old_shared,
        &new_shared,
        Some(deadline),
    );
    let equal = found
        .iter()
        .filter(|op| matches!(op, DiffOp::Equal { .. }))
        .flat_map(|op| op.old_range().zip(op.new_range()));

    let mut ops = Vec::new();
    let mut old_index = 0;
    let mut new_index = 0;
    for (old_at, new_at) in equal
        .map(|(old, new)| (old_indexes[old], new_indexes[new]))
        .chain([(old.len(), new.len())])
    {
        let old_len = old_at - old_index;
        let new_len = new_at - new_index;
        if old_len + new_len > 0 {
            ops.push(DiffOp::Replace {
                old_index,
                old_len,
                new_index,
                new_len,
            });
        }
        if old_at == old.len() {
            break;
        }
        match ops.last_mut() {
            Some(DiffOp::Equal { len, .. }) => *len += 1,
            _ => ops.push(DiffOp::Equal {
                old_index: old_at,
                new_index: new_at,
                len: 1,
            }),
        }
        old_index = old_at + 1;
        new_index = new_at + 1;
    }
    ops
}
