//! The items in a Trash, and where each came from. Each system's Trash is known by its shape, so all are read anywhere.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use percent_encoding::percent_decode_str;

use super::ds_store;
use crate::config::Context;
use crate::disk::{self, Tree};
use crate::model::{AbsPath, Problem, ProblemKind, RelPath, Store};
use crate::sources::spots::read_file;

/// Windows counts steps of 100 ns from 1601.
const MILLISECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600_000;

pub(crate) struct Item {
    /// Within the store.
    pub place: RelPath,
    /// `None` if nothing says where it was, or says so safely.
    pub origin: Option<AbsPath>,
    pub time: Timestamp,
}

/// The top of the volume, for a Trash that is not the home's. Whoever had that volume wrote its records, so they may name
/// nothing outside it.
fn volume_of(trash: &AbsPath) -> Option<AbsPath> {
    let parent = trash.parent()?;
    match [trash.name(), parent.name()] {
        [name, _] if name.starts_with(".Trash-") => Some(parent),
        [_, ".Trash" | ".Trashes" | "$Recycle.Bin"] => parent.parent(),
        _ => None,
    }
}

fn origin(trash: &AbsPath, recorded: &[u8]) -> Option<AbsPath> {
    let volume = volume_of(trash);
    let whole = str::from_utf8(recorded).ok().and_then(AbsPath::recorded);
    let relative = || RelPath::parse(recorded.strip_prefix(b"/").unwrap_or(recorded)).ok();
    let path = match (whole, &volume) {
        (Some(path), _) => path,
        (None, Some(volume)) if !recorded.starts_with(b"/") => volume.join(&relative()?),
        (None, _) if recorded.starts_with(b"/") => AbsPath::new(Path::new("/")).join(&relative()?),
        (None, _) => trash.parent()?.join(&relative()?),
    };
    (volume.is_none_or(|volume| volume.contains(&path)) && !trash.overlaps(&path)).then_some(path)
}

pub(super) fn list(store: &Store, context: &Context) -> Result<Vec<Item>, Problem> {
    let trash = &store.path;
    let unreadable = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::PermissionDenied if cfg!(target_os = "macos") => {
            let message = "macOS lets Backtrail look in the Trash only with Full Disk Access. Turn that on in System Settings, under Privacy & Security.";
            Problem::new(ProblemKind::Unreadable, trash, message)
        }
        _ => Problem::unreadable(trash, &error),
    };
    let tree = Tree::open(trash).map_err(unreadable)?;
    let files = RelPath::from_stored("files")
        .filter(|files| tree.kind(files).is_some() && trash.child("info").to_path().is_dir());
    let names = tree.children(files.as_ref()).map_err(unreadable)?;
    let is_windows = names.iter().any(|(name, _)| name.name().starts_with("$R"));
    let put_back = read_file(&trash.child(".DS_Store"))
        .ok()
        .and_then(|bytes| ds_store::origins(&bytes))
        .unwrap_or_default();
    let mut items = Vec::new();
    for (place, _) in names {
        let name = place.name();
        let record = match name.strip_prefix("$R") {
            _ if files.is_some() => freedesktop(
                &trash.child("info").child(&format!("{name}.trashinfo")),
                context,
            ),
            Some(id) => windows(&trash.child(&format!("$I{id}"))),
            None if is_windows
                || name.starts_with("$I")
                || ["desktop.ini", ".DS_Store", "info"].contains(&name) =>
            {
                continue;
            }
            None => put_back.get(name).map(|path| {
                let start = if volume_of(trash).is_some() { "" } else { "/" };
                (
                    format!(
                        "{start}{}",
                        path.trim_start_matches('/')
                            .trim_start_matches("System/Volumes/Data/")
                    )
                    .into_bytes(),
                    None,
                )
            }),
        };
        let item = trash.join(&place);
        let origin = record
            .as_ref()
            .and_then(|(recorded, _)| origin(trash, recorded));
        let time = record
            .and_then(|(_, time)| time)
            .or_else(|| disk::last_disturbed(&item));
        items.push(Item {
            place,
            origin,
            time: time.unwrap_or_default(),
        });
    }
    Ok(items)
}

/// The path is percent-encoded bytes, and the time is local.
fn freedesktop(record: &AbsPath, context: &Context) -> Option<(Vec<u8>, Option<Timestamp>)> {
    let text = disk::read_text_file(&record.to_path()).ok()??;
    let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
    let time = field("DeletionDate=").and_then(|time| {
        context
            .time_zone
            .to_timestamp(time.trim().parse::<DateTime>().ok()?)
            .ok()
    });
    Some((percent_decode_str(field("Path=")?).collect(), time))
}

fn windows(record: &AbsPath) -> Option<(Vec<u8>, Option<Timestamp>)> {
    let bytes = read_file(record).ok()?;
    let number = |start: usize| {
        Some(i64::from_le_bytes(
            bytes.get(start..start + 8)?.try_into().ok()?,
        ))
    };
    let path = bytes.get(if number(0)? == 1 { 24.. } else { 28.. })?;
    let (path, _) = encoding_rs::UTF_16LE.decode_without_bom_handling(path);
    let time =
        Timestamp::from_millisecond(number(16)? / 10_000 - MILLISECONDS_FROM_1601_TO_1970).ok();
    Some((path.split('\0').next()?.into(), time))
}
