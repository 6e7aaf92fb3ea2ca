//! Works out the bytes that a checkout would write, for a file that git converted when it stored it.

use std::path::{Path, PathBuf};

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::BStr;
use gix::filter::plumbing::pipeline::convert::to_worktree::{
    Options as ToWorktree, UnknownEncoding,
};
use gix::filter::plumbing::{Pipeline, eol, pipeline};
use gix::glob::pattern::Case;

use super::config::Config;
use super::repository::Repository;
use crate::config::Context;
use crate::disk;
use crate::model::{AbsPath, RelPath, text_to_bytes};

const ATTRIBUTES: [&str; 6] = [
    "crlf",
    "ident",
    "filter",
    "eol",
    "text",
    "working-tree-encoding",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LineEnding {
    Lf,
    CrLf,
}

/// The conversion settings of one git directory.
pub(crate) struct CheckoutRules {
    config: Config,
    auto_crlf: eol::AutoCrlf,
    ends_in_crlf: bool,
    /// The user's global attributes, which a tree's `.gitattributes` files override.
    pub attributes: Attributes,
}

/// Whether git takes the CR out of this file's line endings, so that a copy in a git store cannot say if it had any.
pub(crate) fn converts_line_endings(path: &AbsPath, context: &Context) -> bool {
    let Some(repository) = Repository::around(path, context) else {
        return false;
    };
    let Some(name) = path.relative_to(&repository.top) else {
        return false;
    };
    let rules = CheckoutRules::from_config(repository.config(context), context);
    let mut attributes = rules.attributes.clone();
    for folder in [None].into_iter().chain(name.folders().map(Some)) {
        let place = folder.as_ref().map_or_else(
            || repository.top.clone(),
            |folder| repository.top.join(folder),
        );
        attributes = attributes.with_file(folder.as_ref(), &place.to_path().join(".gitattributes"));
    }
    let attributes = attributes.with_file(None, &repository.info_file("attributes"));
    rules.treatment(&attributes, &name).is_normalized()
}

impl CheckoutRules {
    pub fn of(git_dir: &AbsPath, context: &Context) -> Self {
        let git_dir = git_dir.to_path();
        Self::from_config(Config::load(Some((&git_dir, &git_dir)), context), context)
    }

    fn from_config(config: Config, context: &Context) -> Self {
        let auto_crlf = if config.is_true("core.autocrlf") {
            eol::AutoCrlf::Enabled
        } else if config
            .text("core.autocrlf")
            .is_some_and(|value| value.eq_ignore_ascii_case("input"))
        {
            eol::AutoCrlf::Input
        } else {
            eol::AutoCrlf::Disabled
        };
        let ends_in_crlf = config
            .text("core.eol")
            .filter(|eol| eol != "native")
            .map_or(cfg!(windows), |eol| eol == "crlf");
        let user_attributes = config
            .path("core.attributesFile")
            .unwrap_or_else(|| context.xdg_config_dir().join("git/attributes"));
        let attributes = Attributes::default()
            .with(None, b"[attr]binary -diff -merge -text")
            .with_file(None, &user_attributes);
        Self {
            config,
            auto_crlf,
            ends_in_crlf,
            attributes,
        }
    }

    pub fn treatment(&self, attributes: &Attributes, path: &RelPath) -> Treatment {
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&attributes.names, ATTRIBUTES);
        attributes.match_path(text_to_bytes(path.as_str()).as_slice().into(), &mut outcome);
        let mut attribute_texts = Vec::new();
        let mut filter = None;
        for assignment in outcome.iter_selected().map(|found| found.assignment) {
            match (assignment.name.as_str(), assignment.state) {
                (_, StateRef::Unspecified) => {}
                ("filter", state) => filter = state.as_bstr().map(ToString::to_string),
                _ => attribute_texts.push(assignment.to_string()),
            }
        }
        let is_filtered = filter.as_ref().is_some_and(|filter| {
            ["clean", "process"].iter().any(|key| {
                self.config
                    .text(&format!("filter.{filter}.{key}"))
                    .is_some()
            })
        });
        Treatment {
            attribute_texts,
            auto_crlf: self.auto_crlf,
            ends_in_crlf: self.ends_in_crlf,
            filter,
            is_filtered,
        }
    }
}

/// What git does to one file on its way into a store and out again.
pub(crate) struct Treatment {
    /// Its attributes, as `.gitattributes` spells them.
    attribute_texts: Vec<String>,
    auto_crlf: eol::AutoCrlf,
    ends_in_crlf: bool,
    filter: Option<String>,
    /// Git's settings have a program for that filter.
    is_filtered: bool,
}

impl Treatment {
    fn has(&self, start: &str) -> bool {
        self.attribute_texts
            .iter()
            .any(|word| word.starts_with(start))
    }

    /// Whether line endings are all that git could have changed.
    pub fn is_plain_text(&self) -> bool {
        self.filter.is_none()
            && !["-text", "-crlf", "ident", "working-tree-encoding="]
                .iter()
                .any(|word| self.has(word))
    }

    /// Whether git stored it with LF, whichever line endings it had.
    pub fn is_normalized(&self) -> bool {
        let is_text = self.auto_crlf != eol::AutoCrlf::Disabled
            || ["text", "eol=", "crlf"].iter().any(|word| self.has(word));
        is_text && !self.has("-text") && !self.has("-crlf")
    }

    /// Makes the file come back with the line endings that it is known to have had, whatever a checkout would write.
    pub fn set_line_ending(&mut self, ending: LineEnding) {
        self.auto_crlf = eol::AutoCrlf::Disabled;
        self.attribute_texts = match ending {
            LineEnding::Lf => Vec::new(),
            LineEnding::CrLf => vec!["text=auto".into(), "eol=crlf".into()],
        };
    }

    /// Returns false if the stored bytes are certainly the file's own, so that they need not be read.
    pub fn may_convert(&self) -> bool {
        self.auto_crlf == eol::AutoCrlf::Enabled
            || (self.ends_in_crlf && !self.attribute_texts.is_empty())
            || self.filter.is_some()
            || ["eol=crlf", "ident", "working-tree-encoding="]
                .iter()
                .any(|word| self.has(word))
    }

    fn conversion(&self) -> Conversion {
        let auto_crlf = match self.auto_crlf {
            eol::AutoCrlf::Enabled => 'y',
            eol::AutoCrlf::Input => 'i',
            eol::AutoCrlf::Disabled => 'n',
        };
        Conversion(format!(
            "{auto_crlf}{} {}",
            if self.ends_in_crlf { 'y' } else { 'n' },
            self.attribute_texts.join(" ")
        ))
    }

    /// Returns the length that a checkout would write, and the conversion to apply if that differs from the stored
    /// bytes.
    pub fn measure(self, stored: &[u8]) -> Result<(u64, Option<Conversion>), String> {
        let conversion = self.conversion();
        if let Some(filter) = self
            .filter
            .filter(|_| self.is_filtered || stored.starts_with(b"version https://git-lfs"))
        {
            return Err(format!(
                "git stored it through the filter \"{filter}\", which Backtrail does not run"
            ));
        }
        let written = conversion.apply(stored)?;
        Ok((
            written.len() as u64,
            (written != stored).then_some(conversion),
        ))
    }
}

/// The `.gitattributes` files on the way to one folder.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    search: Search,
    names: MetadataCollection,
}

impl Attributes {
    pub fn with(mut self, folder: Option<&RelPath>, text: &[u8]) -> Self {
        let file = folder.map_or_else(
            || ".gitattributes".into(),
            |folder| PathBuf::from(format!("{folder}/.gitattributes")),
        );
        // Git passes over a file that it cannot parse.
        let _ = self.search.add_patterns_buffer(
            text,
            file,
            Some(Path::new("")),
            &mut self.names,
            folder.is_none(),
        );
        self
    }

    fn with_file(self, folder: Option<&RelPath>, file: &Path) -> Self {
        self.with(
            folder,
            &disk::read_small_file(file)
                .ok()
                .flatten()
                .unwrap_or_default(),
        )
    }

    fn match_path(&self, path: &BStr, outcome: &mut Outcome) {
        self.search
            .pattern_matching_relative_path(path, Case::Sensitive, Some(false), outcome);
    }
}

/// Everything that decides one file's conversion, as a string that can be stored: one letter each for `core.autocrlf`
/// and `core.eol`, then the file's attributes.
pub(crate) struct Conversion(String);

impl Conversion {
    pub fn from_stored(rule: &str) -> Self {
        Self(rule.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn apply(&self, stored: &[u8]) -> Result<Vec<u8>, String> {
        let (settings, attribute_texts) = self.0.split_once(' ').unwrap_or((&self.0, ""));
        let auto_crlf = match settings.chars().next() {
            Some('y') => eol::AutoCrlf::Enabled,
            Some('i') => eol::AutoCrlf::Input,
            _ => eol::AutoCrlf::Disabled,
        };
        let eol = Some(if settings.ends_with('y') {
            eol::Mode::CrLf
        } else {
            eol::Mode::Lf
        });
        let options = pipeline::Options {
            eol_config: eol::Configuration { auto_crlf, eol },
            ..Default::default()
        };
        let attributes =
            Attributes::default().with(None, format!("* {attribute_texts}").as_bytes());
        let mut look_up = |path: &BStr, outcome: &mut Outcome| {
            outcome.initialize_with_selection(&attributes.names, ATTRIBUTES);
            attributes.match_path(path, outcome);
        };
        let mut pipeline = Pipeline::new(Default::default(), gix::hash::Kind::Sha1, options);
        let strictly = ToWorktree {
            unknown_encoding: UnknownEncoding::Fail,
            ..Default::default()
        };
        let written = pipeline
            .convert_to_worktree(stored, "file".into(), &mut look_up, strictly)
            .ok();
        let bytes = written.and_then(|written| written.as_bytes().map(<[u8]>::to_vec));
        bytes.ok_or_else(|| {
            format!("git converted it ({attribute_texts}), and that cannot be turned back")
        })
    }
}
