//! What a checkout would have written, where git changed a file's bytes on their way in.

use std::path::{Path, PathBuf};

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::BStr;
use gix::config::File as Config;
use gix::filter::plumbing::pipeline::convert::to_worktree::{Options as ToWorktree, UnknownEncoding};
use gix::filter::plumbing::{Pipeline, eol, pipeline};
use gix::glob::pattern::Case;

use super::repository::read_config;
use crate::context::Context;
use crate::disk;
use crate::model::{AbsPath, RelPath, text_to_bytes};

const ATTRIBUTES: [&str; 6] = ["crlf", "ident", "filter", "eol", "text", "working-tree-encoding"];

/// What git's settings say of one git directory.
pub(super) struct Rules {
    /// Strongest first.
    configs: Vec<Config>,
    auto_crlf: eol::AutoCrlf,
    ends_in_crlf: bool,
    /// The user's own, which a tree's `.gitattributes` files override.
    pub attributes: Attributes,
}

impl Rules {
    pub fn of(git_dir: &AbsPath, context: &Context) -> Self {
        let shared = [
            Some(context.home.join(".gitconfig")),
            Some(context.xdg_config_dir().join("git/config")),
            context.env_path("ProgramFiles").map(|programs| programs.join("Git/etc/gitconfig")),
        ];
        let files = shared.into_iter().flatten().map(|file| AbsPath::new(&file));
        let mut configs = Vec::new();
        for file in [git_dir.child("config")].into_iter().chain(files) {
            let Some((config, folder)) = read_config(&file).zip(file.parent()) else { continue };
            let included = config.strings("include.path").into_iter().flatten().rev().map(|path| path.to_string());
            let place =
                |path: String| if path.starts_with('~') { context.expand(path) } else { folder.to_path().join(path) };
            configs.extend(included.filter_map(|path| read_config(&AbsPath::new(&place(path)))));
            configs.push(config);
        }
        let value = |key: &str| configs.iter().find_map(|config| config.string(key)).map(|value| value.to_string());
        let auto_crlf = match value("core.autocrlf").map(|value| value.to_lowercase()).as_deref() {
            Some("true" | "yes" | "on" | "1") => eol::AutoCrlf::Enabled,
            Some("input") => eol::AutoCrlf::Input,
            _ => eol::AutoCrlf::Disabled,
        };
        let ends_in_crlf = value("core.eol").filter(|eol| eol != "native").map_or(cfg!(windows), |eol| eol == "crlf");
        let personal = value("core.attributesFile").map(|path| context.expand(path));
        let personal =
            disk::read_text_file(&personal.unwrap_or_else(|| context.xdg_config_dir().join("git/attributes")));
        let attributes = Attributes::default().with(None, b"[attr]binary -diff -merge -text");
        let attributes = attributes.with(None, personal.ok().flatten().unwrap_or_default().as_bytes());
        Self { configs, auto_crlf, ends_in_crlf, attributes }
    }

    /// `None` where a checkout writes the stored bytes as they are.
    pub fn treatment(&self, attributes: &Attributes, path: &RelPath) -> Option<Treatment> {
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&attributes.names, ATTRIBUTES);
        attributes.match_path(text_to_bytes(path.as_str()).as_slice().into(), &mut outcome);
        let (mut words, mut filter) = (Vec::new(), None);
        for assignment in outcome.iter_selected().map(|found| found.assignment) {
            match (assignment.name.as_str(), assignment.state) {
                (_, StateRef::Unspecified) => {}
                ("filter", state) => filter = state.as_bstr().map(ToString::to_string),
                _ => words.push(assignment.to_string()),
            }
        }
        let may_convert = self.auto_crlf == eol::AutoCrlf::Enabled
            || (self.ends_in_crlf && !words.is_empty())
            || words
                .iter()
                .any(|word| word == "eol=crlf" || word == "ident" || word.starts_with("working-tree-encoding="));
        let is_filtered = filter.as_ref().is_some_and(|filter| {
            let is_set =
                |key| self.configs.iter().any(|config| config.string(&format!("filter.{filter}.{key}")).is_some());
            is_set("clean") || is_set("process")
        });
        let auto_crlf = match self.auto_crlf {
            eol::AutoCrlf::Enabled => 'y',
            eol::AutoCrlf::Input => 'i',
            eol::AutoCrlf::Disabled => 'n',
        };
        let rule = format!("{auto_crlf}{} {}", if self.ends_in_crlf { 'y' } else { 'n' }, words.join(" "));
        (may_convert || filter.is_some()).then_some(Treatment { conversion: Conversion(rule), filter, is_filtered })
    }
}

pub(super) struct Treatment {
    conversion: Conversion,
    filter: Option<String>,
    /// Git's settings have a program for that filter.
    is_filtered: bool,
}

impl Treatment {
    /// The length that a checkout would write, and how to get there unless the bytes are right already.
    pub fn measure(self, stored: &[u8]) -> Result<(u64, Option<Conversion>), String> {
        if let Some(filter) = self.filter.filter(|_| self.is_filtered || stored.starts_with(b"version https://git-lfs"))
        {
            return Err(format!("git stored it through the filter \"{filter}\", which Backtrail does not run"));
        }
        let written = self.conversion.apply(stored)?;
        Ok((written.len() as u64, (written != stored).then_some(self.conversion)))
    }
}

/// The `.gitattributes` files on the way to one folder.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    search: Search,
    names: MetadataCollection,
}

impl Attributes {
    pub fn with(mut self, folder: Option<&RelPath>, text: &[u8]) -> Self {
        let file =
            folder.map_or_else(|| ".gitattributes".into(), |folder| PathBuf::from(format!("{folder}/.gitattributes")));
        // Git passes over a file that it cannot parse.
        let _ = self.search.add_patterns_buffer(text, file, Some(Path::new("")), &mut self.names, folder.is_none());
        self
    }

    fn match_path(&self, path: &BStr, outcome: &mut Outcome) {
        self.search.pattern_matching_relative_path(path, Case::Sensitive, Some(false), outcome);
    }
}

/// All that decides one file's conversion: a letter each for `core.autocrlf` and `core.eol`, then its attributes.
pub(super) struct Conversion(String);

impl Conversion {
    pub fn from_stored(rule: &str) -> Self {
        Self(rule.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn apply(&self, stored: &[u8]) -> Result<Vec<u8>, String> {
        let (settings, words) = self.0.split_once(' ').unwrap_or((&self.0, ""));
        let auto_crlf = match settings.chars().next() {
            Some('y') => eol::AutoCrlf::Enabled,
            Some('i') => eol::AutoCrlf::Input,
            _ => eol::AutoCrlf::Disabled,
        };
        let eol = Some(if settings.ends_with('y') { eol::Mode::CrLf } else { eol::Mode::Lf });
        let options = pipeline::Options { eol_config: eol::Configuration { auto_crlf, eol }, ..Default::default() };
        let attributes = Attributes::default().with(None, format!("* {words}").as_bytes());
        let mut look_up = |path: &BStr, outcome: &mut Outcome| {
            outcome.initialize_with_selection(&attributes.names, ATTRIBUTES);
            attributes.match_path(path, outcome);
        };
        let mut pipeline = Pipeline::new(Default::default(), gix::hash::Kind::Sha1, options);
        let strictly = ToWorktree { unknown_encoding: UnknownEncoding::Fail, ..Default::default() };
        let written = pipeline.convert_to_worktree(stored, "file".into(), &mut look_up, strictly).ok();
        let bytes = written.and_then(|written| written.as_bytes().map(<[u8]>::to_vec));
        bytes.ok_or_else(|| format!("git converted it ({words}), and that cannot be turned back"))
    }
}
