use std::time::Instant;

use foldhash::{HashMap, HashMapExt};
use similar::{Algorithm, DiffOp};

/// Each line with its newline, if it has one.
pub(super) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1).chain([bytes.len()]);
    ends.map(|end| &bytes[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty()).collect()
}

/// Numbers the distinct pieces, and searches only among those that both sides have, as most edits leave little else
/// to find. Between equal runs there is one replacement, either side of which may be empty.
pub(super) fn diff<'a>(old: &[&'a [u8]], new: &[&'a [u8]], deadline: Instant) -> Vec<DiffOp> {
    let (mut numbers, mut sides_of) = (HashMap::<&[u8], u32>::with_capacity(old.len()), Vec::<u8>::new());
    let numbered = [(old, 1), (new, 2)].map(|(pieces, side)| {
        Vec::from_iter(pieces.iter().map(|piece| {
            let number = *numbers.entry(piece).or_insert(sides_of.len() as u32);
            sides_of.resize(numbers.len(), 0);
            sides_of[number as usize] |= side;
            number
        }))
    });
    let [(old_places, old_shared), (new_places, new_shared)] = numbered.map(|numbers| -> (Vec<usize>, Vec<u32>) {
        numbers.into_iter().enumerate().filter(|(_, number)| sides_of[*number as usize] == 3).unzip()
    });
    let found = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_shared, &new_shared, Some(deadline));
    let equal =
        found.iter().filter(|op| matches!(op, DiffOp::Equal { .. })).flat_map(|op| op.old_range().zip(op.new_range()));

    let (mut ops, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    for (old_at, new_at) in equal.map(|(old, new)| (old_places[old], new_places[new])).chain([(old.len(), new.len())]) {
        let (old_len, new_len) = (old_at - old_index, new_at - new_index);
        ops.extend((old_len + new_len > 0).then_some(DiffOp::Replace { old_index, old_len, new_index, new_len }));
        match ops.last_mut() {
            _ if old_at == old.len() => {}
            Some(DiffOp::Equal { len, .. }) => *len += 1,
            _ => ops.push(DiffOp::Equal { old_index: old_at, new_index: new_at, len: 1 }),
        }
        (old_index, new_index) = (old_at + 1, new_at + 1);
    }
    ops
}
