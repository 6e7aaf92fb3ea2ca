//! Tells backups by their names. Anything that merely looks like one is the user's own file.

use std::path::Path;

use jiff::Timestamp;

/// The length of a time in Unix milliseconds.
const STAMP_DIGITS: usize = 13;
pub(super) const METADATA: &str = ".meta.json";
/// Earlier versions kept their copies in a folder of this name, beside the file.
pub(super) const OLD_FOLDER: &str = ".smart-ai-bridge-backups";

/// Why the tool made a backup.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Write,
    Request,
    Restore,
}

pub(super) struct Name<'a> {
    pub original: &'a str,
    pub suffix: &'a str,
    pub time: Timestamp,
    pub cause: Cause,
    pub is_in_old_folder: bool,
}

fn millis(digits: &str) -> Option<Timestamp> {
    let is_stamp = digits.len() == STAMP_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    Timestamp::from_millisecond(digits.parse().ok().filter(|_| is_stamp)?).ok()
}

/// The time in a suffix of the form `<ms>_<rand>`.
fn salted(text: &str) -> Option<Timestamp> {
    let (digits, salt) = text.split_once('_')?;
    let is_salt = (1..=9).contains(&salt.len())
        && salt
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z'));
    millis(digits).filter(|_| is_salt)
}

pub(super) fn parse(name: &str, is_in_old_folder: bool) -> Option<Name<'_>> {
    let (stem, last) = name.rsplit_once('.')?;
    let (original, time, cause) = if let Some(rest) = last.strip_prefix("backup_") {
        (stem, salted(rest)?, Cause::Request)
    } else if let Some(rest) = last.strip_prefix("pre_restore_") {
        (stem, millis(rest)?, Cause::Restore)
    } else {
        match stem.rsplit_once('.')? {
            (original, "backup") => (
                original,
                millis(last).or_else(|| salted(last))?,
                Cause::Write,
            ),
            (original, "pre-restore") => (original, millis(last)?, Cause::Restore),
            (original, digits) if last == "bak" && is_in_old_folder => {
                (original, millis(digits)?, Cause::Write)
            }
            _ => return None,
        }
    };
    let suffix = &name[original.len() + 1..];
    let is_in_old_folder = last == "bak";
    // Claude Code keeps copies of its own settings under such names. They are no version of anyone's work.
    let is_agents_own = original.starts_with(".claude") && original.ends_with(".json");
    (!is_agents_own && !["", ".", ".."].contains(&original)).then_some(Name {
        original,
        suffix,
        time,
        cause,
        is_in_old_folder,
    })
}

/// Whether a path is that of a backup, or of the metadata beside one.
pub(super) fn is_sidecar(path: &Path) -> bool {
    // This is asked of every file of a walk, and few have enough digits.
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.iter().filter(|byte| byte.is_ascii_digit()).count() < STAMP_DIGITS {
        return false;
    }
    let Some(name) = path.file_name().map(|name| name.to_string_lossy()) else {
        return false;
    };
    match name.strip_suffix(METADATA) {
        Some(backup) => parse(backup, false).is_some_and(|backup| backup.cause == Cause::Request),
        None => parse(
            &name,
            name.ends_with(".bak")
                && path
                    .parent()
                    .is_some_and(|folder| folder.ends_with(OLD_FOLDER)),
        )
        .is_some(),
    }
}
