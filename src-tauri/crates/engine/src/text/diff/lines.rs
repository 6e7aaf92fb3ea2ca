use std::time::Instant;

use foldhash::{HashMap, HashMapExt};
use similar::{Algorithm, DiffOp};

/// Each line with its newline, if it has one.
pub(super) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1).chain([bytes.len()]);
    ends.map(|end| &bytes[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty()).collect()
}

/// For each side, the places and numbers of the pieces that the other has too. A piece's number is its first place in
/// `old`.
fn shared(old: &[&[u8]], new: &[&[u8]]) -> [(Vec<usize>, Vec<u32>); 2] {
    let mut numbers = HashMap::<&[u8], u32>::with_capacity(old.len());
    let old_numbers = Vec::from_iter((0..).zip(old).map(|(place, piece)| *numbers.entry(piece).or_insert(place)));
    let (mut is_in_new, mut expected) = (vec![false; old.len()], 0);
    let of_new = new.iter().enumerate().filter_map(|(place, piece)| {
        // Most follow on from the one before, and need no looking up.
        let found = if old.get(expected) == Some(piece) { expected } else { *numbers.get(piece)? as usize };
        expected = found + 1;
        is_in_new[old_numbers[found] as usize] = true;
        Some((place, old_numbers[found]))
    });
    let of_new = of_new.unzip();
    [old_numbers.into_iter().enumerate().filter(|(_, number)| is_in_new[*number as usize]).unzip(), of_new]
}

/// Searches only among the pieces that both sides have, as most edits leave little else to find. Between equal runs
/// there is one replacement, either side of which may be empty.
pub(super) fn diff(old: &[&[u8]], new: &[&[u8]], deadline: Instant) -> Vec<DiffOp> {
    let [(old_places, old_shared), (new_places, new_shared)] = shared(old, new);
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
