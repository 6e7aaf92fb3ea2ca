//! The names in the store. A snapshot folder is called `YYYY-MM-DD_HH-mm-ss_<slug>`, in the writer's local time.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::model::{Entry, count_of};

pub(super) const KIND: &str = "dot-backups";
pub(super) const FOLDER: &str = ".backups";

const TIME_LENGTH: usize = "YYYY-MM-DD_HH-mm-ss".len();

/// Splits a folder's name into its time and its slug.
pub(super) fn parse<'a>(name: &'a str, zone: &TimeZone) -> Option<(Timestamp, &'a str)> {
    let (time, rest) = name.split_at_checked(TIME_LENGTH)?;
    let time = zone
        .to_timestamp(DateTime::strptime("%Y-%m-%d_%H-%M-%S", time).ok()?)
        .ok()?;
    Some((time, rest.strip_prefix('_').unwrap_or(rest)))
}

/// The tool's slugs lose extensions and every letter outside ASCII, so the title is made from the entries.
pub(super) fn title(slug: &str, tool: &str, entries: &[Entry]) -> String {
    let subject = match entries {
        [only] => only.path.name().into(),
        all => count_of(all.len(), "file"),
    };
    match tool {
        "restore" => format!("Before restore of {subject}"),
        "edit" | "multiedit" => format!("Before edit of {subject}"),
        "write" => format!("Before write of {subject}"),
        "patch" | "apply_patch" => format!("Before patch of {subject}"),
        _ if slug.is_empty() || slug.starts_with("auto-") => format!("Backup of {subject}"),
        _ => slug.into(),
    }
}
