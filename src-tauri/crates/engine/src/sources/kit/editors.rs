//! VS Code and the editors that are built on it: where they keep their data, and the URIs by which they name files.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use super::files::children;
use crate::config::Context;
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
pub(crate) struct Resource {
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

    /// For a URI that is recorded as an object.
    pub fn of_parts(uri: &serde_json::Value) -> Option<Self> {
        let part = |name: &str| uri[name].as_str().map(String::from);
        Some(Self {
            scheme: part("scheme")?,
            host: part("authority").unwrap_or_default(),
            path: part("path")?,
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

/// The folders that editors keep their user data in, each of which is then known by its shape.
pub(crate) fn data_folders(context: &Context) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        children(&AbsPath::new(&folder))
            .into_iter()
            .map(|child| child.to_path())
    };
    let home = &context.home;
    let parents = [
        Some(context.xdg_config_dir()),
        Some(home.join(".config")),
        Some(context.xdg_data_dir()),
        Some(home.join("Library/Application Support")),
        Some(
            context
                .env_path("APPDATA")
                .unwrap_or_else(|| home.join("AppData/Roaming")),
        ),
        context.env_path("LOCALAPPDATA"),
        context.env_path("VSCODE_APPDATA"),
    ];
    let flatpaks = inside(home.join(".var/app")).map(|app| app.join("config"));
    let is_hidden = |folder: &PathBuf| {
        folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let servers = inside(home.clone())
        .filter(is_hidden)
        .chain(context.env_path("VSCODE_AGENT_FOLDER"))
        .map(|server| server.join("data"));
    let portable = context
        .env_path("VSCODE_PORTABLE")
        .map(|portable| portable.join("user-data"));
    parents
        .into_iter()
        .flatten()
        .chain(flatpaks)
        .flat_map(inside)
        .chain(servers)
        .chain(portable)
        .collect()
}
