//! Turns the URIs that an editor recorded into paths, and back.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::model::{AbsPath, RelPath, Store};

/// What the editor escapes in a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The name of the folder that holds a URI's history.
pub(crate) fn folder_name(uri: &str) -> String {
    let hash = uri.encode_utf16().fold(149_417_i32, |hash, unit| {
        hash.wrapping_mul(31).wrapping_add(unit.into())
    });
    format!(
        "{}{:x}",
        if hash < 0 { "-" } else { "" },
        hash.unsigned_abs()
    )
}

/// A file's URI, byte for byte as the editor spells it, since `folder_name` hashes that spelling. The editor escapes more
/// than `Url` does.
pub(crate) fn file_uri(path: &AbsPath) -> String {
    let mut text = path.as_str().replace(std::path::MAIN_SEPARATOR, "/");
    if !text.starts_with('/') {
        text = format!("/{}{}", text[..1].to_lowercase(), &text[1..]);
    }
    format!("file://{}", utf8_percent_encode(&text, ESCAPED))
}

/// The parts of a URI, each decoded once.
pub(super) struct Resource {
    scheme: String,
    host: String,
    path: String,
}

impl Resource {
    pub fn parse(uri: &str) -> Option<Self> {
        let url = Url::parse(uri).ok()?;
        let decode = |text| {
            percent_decode_str(text)
                .decode_utf8()
                .ok()
                .map(String::from)
        };
        Some(Self {
            scheme: url.scheme().into(),
            host: decode(url.authority())?,
            path: decode(url.path())?,
        })
    }

    /// The path as it was recorded. `None` if the file is on another machine.
    pub fn local_path(&self, store: &Store) -> Option<AbsPath> {
        let Self { scheme, host, path } = self;
        let path = match scheme.as_str() {
            "file" if !host.is_empty() => format!("//{host}{path}"),
            "file" | "vscode-userdata" => path.clone(),
            "vscode-remote" if is_server(store) => match store.path.to_path().components().next() {
                // The store is in a WSL home, and is being read from Windows.
                Some(std::path::Component::Prefix(share)) if !has_drive(path) => {
                    format!("{}{path}", share.as_os_str().to_str()?)
                }
                _ => path.clone(),
            },
            _ => return None,
        };
        if has_drive(&path) {
            AbsPath::recorded(&format!("{}{}", path[1..2].to_uppercase(), &path[2..]))
        } else {
            AbsPath::recorded(&path).filter(|_| cfg!(windows) || !path.starts_with("//"))
        }
    }

    /// A project and a path for a file of another machine. Both lie inside the store, where nothing is restored.
    pub fn inside_store(&self, store: &Store) -> Option<(AbsPath, AbsPath)> {
        let relative = |text: &str| RelPath::parse(text.trim_matches('/').replace(':', "_")).ok();
        let machine = store.path.join(&relative(if self.host.is_empty() {
            &self.scheme
        } else {
            &self.host
        })?);
        let path = machine.join(&relative(&self.path)?);
        Some((machine, path))
    }
}

/// A server keeps the history of its own machine's files, whatever address the window reached it by.
fn is_server(store: &Store) -> bool {
    store
        .path
        .ancestors()
        .skip(2)
        .take(2)
        .any(|folder| folder.name().contains("server"))
        || store
            .path
            .ancestors()
            .nth(2)
            .is_some_and(|data| data.child("coder.json").to_path().exists())
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}
