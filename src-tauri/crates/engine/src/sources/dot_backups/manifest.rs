//! `.backup-meta.json`, and where the files that it lists came from.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::model::{AbsPath, RelPath};
use crate::sources::kit::{Fields, time_from};
use crate::text::json;

pub(super) const FILE_NAME: &str = ".backup-meta.json";

/// The manifest is read field by field, so that a field of the wrong type costs only itself.
#[derive(Default)]
pub(super) struct Manifest {
    pub id: Option<String>,
    pub time: Option<Timestamp>,
    pub slug: Option<String>,
    pub tool: Option<String>,
    pub root: Option<String>,
    /// `None` makes the folder a legacy one.
    pub files: Option<Vec<ListedFile>>,
}

pub(super) struct ListedFile {
    pub relative_path: String,
    pub original_path: Option<String>,
    pub size: Option<u64>,
    pub modified_ms: Option<f64>,
}

/// Where a copy came from.
pub(super) enum Origin {
    Inside(RelPath),
    /// The tool kept only the base name. The full path is lost if it is one from another system.
    Outside(Option<AbsPath>),
}

impl Manifest {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let json: Value = json::parse(text.as_bytes())?;
        let text = |value: &Value| value.as_str().map(String::from);
        let listed = |file: &Value| ListedFile {
            relative_path: text(file.field("relativePath")).unwrap_or_default(),
            original_path: text(file.field("originalPath")),
            size: file.field("size").as_u64(),
            modified_ms: file.field("mtimeMs").as_f64(),
        };
        Ok(Self {
            id: text(json.field("id")),
            time: time_from(json.field("timeMs"))
                .or_else(|| json.field("timestamp").as_str()?.parse().ok()),
            slug: text(json.field("slug")),
            tool: text(json.field("tool")),
            root: text(json.field("root")),
            files: json
                .field("files")
                .as_array()
                .map(|files| files.iter().map(listed).collect()),
        })
    }

    /// `root` and `originalPath` only tell inside from outside; they never place a file that was inside, so a moved
    /// project restores into its new place.
    pub fn origin(&self, file: &ListedFile, relative: &RelPath) -> Origin {
        let (Some(root), Some(original)) = (&self.root, &file.original_path) else {
            return Origin::Inside(relative.clone());
        };
        match path_within(root, original).map(RelPath::parse) {
            Some(Ok(within)) if within == *relative => Origin::Inside(within),
            // The tool turns a backslash in a POSIX name into a slash, and flattens a path that starts with "..".
            Some(Ok(within))
                if within.as_str().replace('\\', "/") == relative.as_str()
                    || (within.as_str().starts_with("..")
                        && within.name() == relative.as_str()) =>
            {
                Origin::Inside(within)
            }
            Some(_) => Origin::Outside(None),
            None => {
                let is_plain = Path::new(original).is_absolute() && !original.contains('\0');
                let keeps_name = original.rsplit(['/', '\\']).next() == Some(relative.as_str());
                Origin::Outside((is_plain && keeps_name).then(|| AbsPath::new(Path::new(original))))
            }
        }
    }
}

/// The part of `path` below `root`, with slashes, whichever system wrote them.
fn path_within(root: &str, path: &str) -> Option<String> {
    if root.starts_with('/') {
        return path
            .strip_prefix(root.trim_end_matches('/'))?
            .strip_prefix('/')
            .map(String::from);
    }
    let root = root.replace('\\', "/");
    let path = path.replace('\\', "/");
    let root = root.trim_end_matches('/');
    let (start, rest) = path.split_at_checked(root.len())?;
    start
        .eq_ignore_ascii_case(root)
        .then_some(rest)?
        .strip_prefix('/')
        .map(String::from)
}
