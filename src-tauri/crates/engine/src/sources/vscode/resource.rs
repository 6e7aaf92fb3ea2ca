//! From the URI that an editor recorded to a path, and from a path to its project.

use std::collections::HashMap;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::config::{Context, Moves};
use crate::disk;
use crate::model::{AbsPath, RelPath, Store};
use crate::sources::plain::Fields;
use crate::sources::{Known, plain};

/// What the editor escapes in a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The name of the folder that holds a URI's history.
pub(crate) fn folder_name(uri: &str) -> String {
    let hash = uri.encode_utf16().fold(149_417_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    format!("{}{:x}", if hash < 0 { "-" } else { "" }, hash.unsigned_abs())
}

pub(crate) fn file_uri(path: &AbsPath) -> String {
    let mut text = path.as_str().replace(std::path::MAIN_SEPARATOR, "/");
    if !text.starts_with('/') {
        text = format!("/{}{}", text[..1].to_lowercase(), &text[1..]);
    }
    format!("file://{}", utf8_percent_encode(&text, ESCAPED))
}

pub(super) struct Placer<'a> {
    store: &'a Store,
    context: &'a Context,
    moves: Moves,
    /// The folders that the editor has opened, or an agent has worked in.
    workspaces: Vec<AbsPath>,
    projects: HashMap<AbsPath, (AbsPath, AbsPath)>,
}

impl<'a> Placer<'a> {
    pub fn new(store: &'a Store, known: &Known<'_>, context: &'a Context) -> Self {
        let mut placer = Self {
            store,
            context,
            moves: Moves::load(context),
            workspaces: known.memory.named_projects(),
            projects: HashMap::new(),
        };
        for workspace in store.path.parent().iter().flat_map(|user| plain::children(&user.child("workspaceStorage"))) {
            let about = plain::read_json(&workspace.child("workspace.json").to_path()).unwrap_or_default();
            let folder = about.field("folder").as_str().and_then(|uri| placer.local_path(uri));
            placer.workspaces.extend(folder.iter().flat_map(|folder| placer.moves.places(folder)));
        }
        placer
    }

    /// A server keeps the history of its own machine's files, whatever address the window reached it by.
    fn is_server(&self) -> bool {
        self.store.path.ancestors().skip(2).take(2).any(|folder| folder.name().contains("server"))
            || self.store.path.ancestors().nth(2).is_some_and(|data| data.child("coder.json").to_path().exists())
    }

    fn local_path(&self, uri: &str) -> Option<AbsPath> {
        let (scheme, host, path) = split(uri)?;
        let path = match scheme {
            "file" if !host.is_empty() && host != "localhost" => format!("//{host}{path}"),
            "file" | "vscode-userdata" => path,
            "vscode-remote" if self.is_server() => match self.store.path.to_path().components().next() {
                // A WSL home, read from Windows.
                Some(std::path::Component::Prefix(share)) if !has_drive(&path) => {
                    format!("{}{path}", share.as_os_str().to_str()?)
                }
                _ => path,
            },
            _ => return None,
        };
        match has_drive(&path) {
            true => AbsPath::recorded(&format!("{}{}", path[1..2].to_uppercase(), &path[2..])),
            false => AbsPath::recorded(&path).filter(|_| cfg!(windows) || !path.starts_with("//")),
        }
    }

    /// A project, and the file's path. A file of another machine goes by a path inside the store, which nothing
    /// restores in place.
    pub fn place(&mut self, uri: &str, time: Timestamp) -> Option<(AbsPath, AbsPath)> {
        let Some(recorded) = self.local_path(uri) else {
            let (scheme, host, path) = split(uri)?;
            let plain = |text: &str| RelPath::parse(text.trim_matches('/').replace(':', "_")).ok();
            let machine = self.store.path.join(&plain(if host.is_empty() { scheme } else { &host })?);
            return Some((machine.clone(), machine.join(&plain(&path)?)));
        };
        let path = self.moves.apply(&recorded, time);
        let folder = path.parent()?;
        let (spelled, real) = self.projects.entry(folder).or_insert_with_key(|folder| {
            let mut above = folder.ancestors().take_while(|folder| !disk::is_home_or_above(folder, &self.context.home));
            let named = above.find(|folder| disk::is_project(folder) || self.workspaces.contains(folder));
            // A project that was deleted outright has lost its markers with it.
            let gone = folder.ancestors().take_while(|folder| !folder.to_path().exists()).last();
            let project = named
                .or(gone.filter(|gone| !disk::is_home_or_above(gone, &self.context.home)))
                .unwrap_or_else(|| folder.clone());
            (project.clone(), disk::real_path(&project.to_path()))
        });
        Some((real.clone(), path.rebased(spelled, real)?))
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

/// The scheme, then the host and the path, each decoded once.
fn split(uri: &str) -> Option<(&str, String, String)> {
    let (scheme, rest) = uri.split(['?', '#']).next()?.split_once(':')?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let decode = |text| percent_decode_str(text).decode_utf8().ok().map(String::from);
    Some((scheme, decode(host)?, decode(path)?))
}
