use std::collections::HashMap;
use std::time::Instant;

use similar::{Algorithm, DiffOp};

/// Each line with its newline, if it has one.
pub(super) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Numbers the distinct pieces first, so that the search compares integers.
pub(super) fn diff<'a>(old: &[&'a [u8]], new: &[&'a [u8]], deadline: Instant) -> Vec<DiffOp> {
    let mut numbers = HashMap::<&[u8], u32>::with_capacity(old.len());
    let mut number = |pieces: &[&'a [u8]]| -> Vec<u32> {
        let numbered = pieces.iter().map(|piece| {
            let next = numbers.len() as u32;
            *numbers.entry(piece).or_insert(next)
        });
        numbered.collect()
    };
    let (old, new) = (number(old), number(new));
    let found = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));

    // The library leaves the position on the empty side of an insertion or deletion loose; ours must be exact.
    let (mut old_index, mut new_index) = (0, 0);
    let exact = found.iter().map(|op| {
        let (old_len, new_len) = (op.old_range().len(), op.new_range().len());
        let exact = match op {
            DiffOp::Equal { .. } => DiffOp::Equal { old_index, new_index, len: old_len },
            _ => DiffOp::Replace { old_index, old_len, new_index, new_len },
        };
        old_index += old_len;
        new_index += new_len;
        exact
    });
    exact.collect()
}
