//! Absolute and relative paths, held as text. In a name that is not UTF-8, each invalid byte is escaped as one
//! private-use character, so that a path can pass through SQL and JSON and still name the same file.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{
    Component, MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf, Prefix, PrefixComponent,
};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

const ESCAPED_BYTE_BASE: u32 = 0x10_FE00;

/// The invalid byte that a private-use character stands for, if it stands for one.
fn escaped_byte(letter: char) -> Option<u8> {
    u8::try_from(u32::from(letter).checked_sub(ESCAPED_BYTE_BASE)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

/// Escapes each invalid byte. A character that could be taken for an escape is itself escaped, byte by byte.
fn bytes_to_text(bytes: &[u8]) -> String {
    let escape = |byte: u8| char::from_u32(ESCAPED_BYTE_BASE + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().is_ascii() {
            text.push_str(chunk.valid());
        } else {
            for letter in chunk.valid().chars() {
                match escaped_byte(letter) {
                    Some(_) => text.extend(letter.to_string().bytes().filter_map(escape)),
                    None => text.push(letter),
                }
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(escape));
    }
    text
}

/// The original bytes of a path's text.
pub(crate) fn text_to_bytes(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for letter in text.chars() {
        match escaped_byte(letter) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn text_to_os(text: &str) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(text_to_bytes(text));
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&text_to_bytes(text))
        .into_owned()
        .into();
}

/// Folds text so that it compares without regard to case, Unicode form or, on Windows, the kind of slash. Never store
/// the result in place of the original.
pub(crate) fn fold(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.to_lowercase().replace('ς', "σ").nfc().collect()
    };
    if cfg!(windows) {
        folded.replace('\\', "/")
    } else {
        folded
    }
}

/// Gives each Windows drive and share one spelling. Editors write `c:`, and the system writes `\\?\C:` when a path is
/// long.
fn normalized_prefix(prefix: PrefixComponent<'_>) -> OsString {
    match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
            format!("{}:", char::from(letter.to_ascii_uppercase())).into()
        }
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            format!(r"\\{}\{}\", server.display(), share.display()).into()
        }
        _ => prefix.as_os_str().into(),
    }
}

/// An absolute path with no `.` or `..` in it: a file's identity. Clones share their text, as a checkpoint has each
/// path in several lists.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(from = "String")]
pub struct AbsPath(Arc<str>);

impl AbsPath {
    /// Resolves `.` and `..` by their text alone, as git does. `path` must be absolute.
    pub fn new(path: &Path) -> Self {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::Prefix(prefix) => plain.push(normalized_prefix(prefix)),
                Component::CurDir => {}
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        Self(bytes_to_text(plain.as_os_str().as_encoded_bytes()).into())
    }

    /// Parses a path that a store recorded. Returns `None` unless it is absolute on this system, and of a depth that
    /// a real one could have. Much work is done for each folder of a path.
    pub(crate) fn recorded(text: &str) -> Option<Self> {
        const DEEPEST: usize = 512;
        let is_too_deep =
            text.len() > DEEPEST && Path::new(text).components().nth(DEEPEST).is_some();
        (Path::new(text).is_absolute() && !text.contains('\0') && !is_too_deep)
            .then(|| Self::new(Path::new(text)))
    }

    /// Wraps text that `as_str` returned earlier, without checking it.
    pub(crate) fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_path(&self) -> PathBuf {
        text_to_os(&self.0).into()
    }

    /// The verbatim (`\\?\`) form of the path, which Windows takes literally and at any length.
    pub(crate) fn to_literal_path(&self) -> PathBuf {
        let path = self.to_path();
        match path.components().next() {
            Some(Component::Prefix(prefix)) => match prefix.kind() {
                Prefix::Disk(_) => text_to_os(&format!(r"\\?\{self}")).into(),
                Prefix::UNC(..) => text_to_os(&format!(r"\\?\UNC{}", &self.0[1..])).into(),
                _ => path,
            },
            _ => path,
        }
    }

    pub(crate) fn join(&self, path: &RelPath) -> Self {
        let joined = [
            self.0.trim_end_matches(MAIN_SEPARATOR),
            MAIN_SEPARATOR_STR,
            &path.0,
        ]
        .concat();
        Self(
            if cfg!(windows) {
                joined.replace('/', MAIN_SEPARATOR_STR)
            } else {
                joined
            }
            .into(),
        )
    }

    /// Appends a name without checking it, so use it only for names that are written in the code.
    pub(crate) fn child(&self, name: &str) -> Self {
        self.join(&RelPath(name.into()))
    }

    /// Replaces the leading `from` with `to`. Returns `None` unless this path is `from` or lies beneath it.
    pub(crate) fn rebased(&self, from: &Self, to: &Self) -> Option<Self> {
        if self == from {
            Some(to.clone())
        } else {
            self.relative_to(from).map(|rest| to.join(&rest))
        }
    }

    /// The closest folder at or above this one that holds all of `paths`, ignoring those on another drive. If all are
    /// on other drives, the result is the closest such folder on the first path's drive.
    pub(crate) fn common_folder<'a>(&self, paths: impl IntoIterator<Item = &'a Self>) -> Self {
        let around = |top: &Self, path: &Self| {
            top.ancestors()
                .find(|folder| path.rest_after(folder).is_some())
        };
        let mut here = None;
        let mut elsewhere = None;
        for path in paths {
            match around(here.as_ref().unwrap_or(self), path) {
                Some(top) => here = Some(top),
                None => {
                    elsewhere = elsewhere
                        .map_or_else(|| path.parent(), |top| around(&top, path).or(Some(top)))
                }
            }
        }
        here.or(elsewhere).unwrap_or_else(|| self.clone())
    }

    /// The text that every path beneath this one starts with.
    pub(crate) fn as_prefix(&self) -> String {
        format!(
            "{}{MAIN_SEPARATOR}",
            self.0.trim_end_matches(MAIN_SEPARATOR)
        )
    }

    fn rest_after(&self, folder: &Self) -> Option<&str> {
        let rest = self
            .0
            .strip_prefix(folder.0.trim_end_matches(MAIN_SEPARATOR))?
            .strip_prefix(MAIN_SEPARATOR)?;
        Some(rest).filter(|rest| !rest.is_empty())
    }

    /// Whether `path` is this path or lies beneath it.
    pub fn contains(&self, path: &Self) -> bool {
        self == path || path.rest_after(self).is_some()
    }

    /// Whether both lie directly in one folder.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|path| path.0.rsplit_once(MAIN_SEPARATOR).map(|(folder, _)| folder));
        ours == theirs
    }

    /// Whether either contains the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// `None` unless this lies strictly beneath `folder`.
    pub(crate) fn relative_to(&self, folder: &Self) -> Option<RelPath> {
        let rest = self.rest_after(folder)?;
        Some(RelPath(if cfg!(windows) {
            rest.replace(MAIN_SEPARATOR, "/")
        } else {
            rest.into()
        }))
    }

    /// The path for display: relative if it lies beneath `folder`, and absolute otherwise.
    pub fn shown_from(&self, folder: &Self) -> String {
        self.relative_to(folder)
            .map_or_else(|| self.0.to_string(), |path| path.0)
    }

    pub(crate) fn parent(&self) -> Option<Self> {
        Path::new(self.as_str())
            .parent()
            .and_then(Path::to_str)
            .map(|parent| Self(parent.into()))
    }

    /// This path, then each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    pub fn name(&self) -> &str {
        Path::new(self.as_str())
            .file_name()
            .and_then(OsStr::to_str)
            .unwrap_or(&self.0)
    }

    /// The last name alone; `None` for a disk's root.
    pub(crate) fn last_part(&self) -> Option<RelPath> {
        self.relative_to(&self.parent()?)
    }

    pub(crate) fn with_suffix(&self, suffix: &str) -> Self {
        Self(format!("{self}{suffix}").into())
    }
}

impl From<String> for AbsPath {
    fn from(text: String) -> Self {
        Self::new(Path::new(&text_to_os(&text)))
    }
}

impl fmt::Display for AbsPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A relative path of plain names joined by `/`, which cannot lead out of the folder that it starts in. Files are
/// written only through this kind of path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RelPath(String);

impl RelPath {
    /// Checks a path that came from a store. The error completes "The path …".
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, &'static str> {
        let text = bytes_to_text(bytes.as_ref());
        let has_drive = matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if text.starts_with('/') || has_drive {
            Err("is absolute")
        } else if text.split(['/', '\\']).any(|name| name == "..") {
            Err("leads out of its folder with \"..\"")
        } else if text
            .split('/')
            .any(|name| name.is_empty() || name == "." || name.contains('\0'))
        {
            Err("has an empty or unusable name in it")
        } else if cfg!(windows) && text.contains(['\\', ':']) {
            Err("has a name that Windows cannot hold")
        } else {
            Ok(Self(text))
        }
    }

    /// The path of a name that came from listing `folder`.
    pub fn child_of(folder: Option<&Self>, name: &OsStr) -> Self {
        let name = bytes_to_text(name.as_encoded_bytes());
        Self(match folder {
            Some(folder) => [&folder.0, "/", &name].concat(),
            None => name,
        })
    }

    /// Parses text that `as_str` returned earlier. It is checked again, in case the database that held it was altered.
    pub fn from_stored(text: &str) -> Option<Self> {
        let is_plain = |name: &str| matches!(Path::new(name).components().next(), Some(Component::Normal(part)) if part == name);
        text.split('/').all(is_plain).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self(format!("{self}/{rest}"))
    }

    pub fn parent(&self) -> Option<Self> {
        self.0
            .rsplit_once('/')
            .map(|(parent, _)| Self(parent.into()))
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn os_name(&self) -> OsString {
        text_to_os(self.name())
    }

    /// The folders above this path, outermost first.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.0
            .match_indices('/')
            .map(|(end, _)| Self(self.0[..end].into()))
    }

    pub fn is_beneath(&self, folder: &Self) -> bool {
        self.0
            .strip_prefix(&folder.0)
            .is_some_and(|rest| rest.starts_with('/'))
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self(format!("{self}{suffix}"))
    }

    pub fn without_suffix(&self, suffix: &str) -> Option<Self> {
        Self::from_stored(self.0.strip_suffix(suffix)?)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_name_keeps_its_bytes(bytes: Vec<u8>) {
            assert_eq!(text_to_bytes(&bytes_to_text(&bytes)), bytes);
        }
    }

    #[test]
    fn a_name_that_holds_a_stand_in_keeps_its_bytes() {
        let name = "a\u{10FEE9}b".as_bytes();
        assert_eq!(text_to_bytes(&bytes_to_text(name)), name);
    }

    #[test]
    fn paths_that_could_leave_their_folder_are_refused() {
        for path in [
            "",
            "/etc/passwd",
            "../x",
            "a/../../x",
            "a/./b",
            "a//b",
            "a/",
            "..\\x",
            "C:\\x",
            "c:/x",
            "a\0b",
        ] {
            assert!(RelPath::parse(path).is_err(), "{path:?}");
        }
        for path in ["a", "..notes", "a/b c/é", "app/[locale]/page.tsx"] {
            assert_eq!(RelPath::parse(path).unwrap().as_str(), path);
        }
    }

    #[cfg(unix)]
    #[test]
    fn containment_goes_by_whole_names() {
        let path = |text: &str| AbsPath::new(Path::new(text));
        assert!(path("/a/shop").contains(&path("/a/shop/x")));
        assert!(!path("/a/shop").contains(&path("/a/shop2/x")));
        assert!(!path("/a/shop").contains(&path("/a/shop/../x")));
        assert_eq!(
            path("/a/b").relative_to(&path("/")).unwrap().as_str(),
            "a/b"
        );
    }
}
