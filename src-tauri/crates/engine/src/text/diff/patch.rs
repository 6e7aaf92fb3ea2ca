//! Writes patches in git's format from the files' exact bytes.

use std::time::Instant;

use sha1::{Digest, Sha1};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag};

use super::compare::TextDiff;
use super::lines::{self, CONTEXT_LINES, TIME_LIMIT};
use crate::model::text_to_bytes;

const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// One version of the file in a patch.
#[derive(Clone, Copy)]
pub(crate) struct PatchSide<'a> {
    pub bytes: &'a [u8],
    pub is_link: bool,
    pub is_executable: bool,
}

impl PatchSide<'_> {
    fn git_mode(self) -> &'static str {
        match (self.is_link, self.is_executable) {
            (true, _) => "120000",
            (false, true) => "100755",
            (false, false) => "100644",
        }
    }
}

/// Returns a patch that `git apply` accepts, which is empty if git would see no difference. A side is `None` if the
/// file does not exist there. `known` is the diff of exactly these bytes, if the caller already has it.
pub(crate) fn write(
    name: &str,
    old: Option<PatchSide<'_>>,
    new: Option<PatchSide<'_>>,
    known: Option<&TextDiff>,
) -> Vec<u8> {
    let modes = match (old, new) {
        // Git has no way to say that a file became a link.
        (Some(was), Some(is)) if was.is_link != is.is_link => {
            return [write(name, old, None, None), write(name, None, new, None)].concat();
        }
        (Some(old), Some(new)) if old.git_mode() != new.git_mode() => {
            format!("old mode {}\nnew mode {}\n", old.git_mode(), new.git_mode())
        }
        (Some(old), Some(new)) if old.bytes != new.bytes => String::new(),
        (Some(old), None) => format!("deleted file mode {}\n", old.git_mode()),
        (None, Some(new)) => format!("new file mode {}\n", new.git_mode()),
        _ => return Vec::new(),
    };
    let old_name = quote(&format!("a/{name}"));
    let new_name = quote(&format!("b/{name}"));
    let mut patch = format!("diff --git {old_name} {new_name}\n{modes}").into_bytes();
    let [old_bytes, new_bytes] = [old, new].map(|side| side.map_or(&[][..], |side| side.bytes));
    if old_bytes == new_bytes {
        return patch;
    }
    let kept_mode = old
        .filter(|_| modes.is_empty())
        .map(|old| format!(" {}", old.git_mode()))
        .unwrap_or_default();
    if old_bytes.contains(&0) || new_bytes.contains(&0) {
        patch.extend(
            format!(
                "index {}..{}{kept_mode}\nGIT binary patch\n",
                blob_id(old),
                blob_id(new)
            )
            .bytes(),
        );
        // Both directions are written, so that `git apply -R` works too.
        write_literal(new_bytes, &mut patch);
        write_literal(old_bytes, &mut patch);
    } else {
        // The tab tells git where a name with spaces ends.
        let label = |side: Option<PatchSide<'_>>, name: String| match side {
            None => "/dev/null".into(),
            Some(_) if name.contains(' ') => name + "\t",
            Some(_) => name,
        };
        let mut hunks = Vec::new();
        let ((old_id, new_id), ()) = rayon::join(
            || rayon::join(|| blob_id(old), || blob_id(new)),
            || write_hunks(old_bytes, new_bytes, known, &mut hunks),
        );
        patch.extend(format!("index {old_id:.7}..{new_id:.7}{kept_mode}\n").bytes());
        patch.extend(
            format!(
                "--- {}\n+++ {}\n",
                label(old, old_name),
                label(new, new_name)
            )
            .bytes(),
        );
        patch.extend(hunks);
    }
    patch
}

/// Appends the unified hunks that turn `old` into `new`.
///
/// `similar` groups the changes and writes each header. Its writer for the lines is not used: it takes a lone CR for a
/// line ending, so git would reject the patch, and it accepts only a diff of its own, so `known` would be made twice.
pub(crate) fn write_hunks(old: &[u8], new: &[u8], known: Option<&TextDiff>, patch: &mut Vec<u8>) {
    let old = lines::split(old);
    let new = lines::split(new);
    let ops: Vec<DiffOp> = known.map_or_else(
        || lines::diff(&old, &new, Instant::now() + TIME_LIMIT),
        |diff| diff.ops.clone(),
    );
    for hunk in similar::group_diff_ops(ops, CONTEXT_LINES) {
        if hunk.is_empty() {
            continue;
        }
        patch.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
        let mut write_lines = |sign: u8, lines: &[&[u8]]| {
            for line in lines {
                patch.push(sign);
                patch.extend_from_slice(line);
                if !line.ends_with(b"\n") {
                    patch.extend_from_slice(b"\n\\ No newline at end of file\n");
                }
            }
        };
        for op in &hunk {
            if op.tag() == DiffTag::Equal {
                write_lines(b' ', &old[op.old_range()]);
            } else {
                write_lines(b'-', &old[op.old_range()]);
                write_lines(b'+', &new[op.new_range()]);
            }
        }
    }
}

/// Appends a binary hunk in git's own base85 format: each line starts with a letter for its length, and its last group
/// is padded to five digits. General base85 encoders do neither.
fn write_literal(bytes: &[u8], patch: &mut Vec<u8>) {
    patch.extend(format!("literal {}\n", bytes.len()).bytes());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1).chunks(52) {
        let length = line.len() as u8;
        patch.push(if length <= 26 {
            b'A' + length - 1
        } else {
            b'a' + length - 27
        });
        for group in line.chunks(4) {
            let value = u32::from_be_bytes(std::array::from_fn(|place| {
                group.get(place).copied().unwrap_or(0)
            }));
            patch.extend(
                (0..5)
                    .rev()
                    .map(|place| BASE85[(value / 85_u32.pow(place) % 85) as usize]),
            );
        }
        patch.push(b'\n');
    }
    patch.push(b'\n');
}

/// Git's object id for the file, or zeros if the file does not exist.
fn blob_id(side: Option<PatchSide<'_>>) -> String {
    side.map_or("0".repeat(40), |side| {
        let hasher = Sha1::new_with_prefix(format!("blob {}\0", side.bytes.len()));
        hex::encode(hasher.chain_update(side.bytes).finalize())
    })
}

/// Quotes a name as git does with `core.quotePath` off: letters stay readable, and anything else is escaped.
fn quote(name: &str) -> String {
    let is_plain = |letter: char| !letter.is_control() && !matches!(letter, '"' | '\\');
    let bytes = text_to_bytes(name);
    if bytes == name.as_bytes() && name.chars().all(is_plain) {
        return name.into();
    }
    let escape = |byte: &u8| {
        if byte.is_ascii() && is_plain(char::from(*byte)) {
            char::from(*byte).into()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}
