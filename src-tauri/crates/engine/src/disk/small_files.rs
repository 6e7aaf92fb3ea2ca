//! Reads small files whole: settings, manifests and ignore rules.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use super::stat::is_missing;
use crate::text::{DecodeError, decode};

/// This is far above the size of any real settings file or manifest.
const SIZE_LIMIT: u64 = 16 << 20;

/// Returns the file's bytes, or `None` if there is no such file.
pub(crate) fn read_small_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if is_missing(&error) => Ok(None),
        Err(error) => Err(error),
        // Opening a pipe would wait for ever.
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => read_bounded(fs::File::open(path)?).map(Some),
    }
}

/// Reads a file as [`read_text`] does. Returns `None` if there is no such file.
pub(crate) fn read_text_file(path: &Path) -> io::Result<Option<String>> {
    read_small_file(path)?
        .map(|bytes| unicode_text(&bytes))
        .transpose()
}

/// Reads text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one.
pub(crate) fn read_text(file: impl Read) -> io::Result<String> {
    unicode_text(&read_bounded(file)?)
}

fn read_bounded(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    if file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    Ok(bytes)
}

/// Refuses a guessed encoding, because these files hold paths, and a wrong guess would name another file.
fn unicode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, encoding) = decode(bytes).map_err(io::Error::other)?;
    if encoding.is_guessed() {
        return Err(io::Error::other(DecodeError::NotUnicode));
    }
    Ok(text.into_owned())
}
