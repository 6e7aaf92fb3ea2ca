//! Git's ignore rules. This is the only implementation, and `tests/ignoring.rs` holds it to `git check-ignore`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

use super::config::Config;
use super::repository::{Repository, personal_excludes};
use crate::config::Context;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, text_to_bytes};

/// The patterns of one file, which apply beneath one folder.
pub(crate) struct Patterns {
    folder: AbsPath,
    patterns: Vec<Pattern>,
    case: Case,
}

impl Patterns {
    /// Parses an ignore file. Patterns are matched as bytes, as git matches them.
    pub(super) fn parse(folder: &AbsPath, bytes: &[u8], case: Case) -> Self {
        // Git adds a newline to the last line, and so strips a CR from that line too.
        let bytes = [bytes, b"\n"].concat();
        let patterns = gix::ignore::parse(&bytes, false)
            .map(|(pattern, ..)| pattern)
            .collect();
        Self {
            folder: folder.clone(),
            patterns,
            case,
        }
    }

    /// Patterns that a snapshot's record lists.
    pub fn listed(folder: &AbsPath, lines: &[String]) -> Self {
        let patterns = lines
            .iter()
            .filter_map(|line| Pattern::from_bytes(&text_to_bytes(line)))
            .collect();
        Self {
            folder: folder.clone(),
            patterns,
            case: Case::Sensitive,
        }
    }

    /// The pattern for just this path.
    pub fn exactly(path: &str) -> String {
        let mut pattern = String::from("/");
        for letter in path.chars() {
            if "\\*?[] ".contains(letter) {
                pattern.push('\\');
            }
            pattern.push(letter);
        }
        pattern
    }

    /// Whether the last pattern that matches the path itself ignores it. `None` if none matches.
    pub fn verdict(&self, path: &AbsPath, is_folder: bool) -> Option<bool> {
        if self.patterns.is_empty() {
            return None;
        }
        let name = text_to_bytes(path.relative_to(&self.folder)?.as_str());
        let last_name = memchr::memrchr(b'/', &name).map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let matches = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(
                name.as_slice().into(),
                last_name,
                Some(is_folder),
                self.case,
                mode,
            )
        };
        self.patterns
            .iter()
            .rfind(matches)
            .map(|pattern| !pattern.is_negative())
    }

    /// Whether it ignores this file, or a folder above it.
    pub fn ignores_file(&self, path: &AbsPath) -> bool {
        path.ancestors()
            .any(|part| self.verdict(&part, part != *path) == Some(true))
    }
}

/// Whether the path is ignored, according to the last list that has a pattern for it. Later lists take precedence.
/// Returns `None` if no pattern matches.
pub(super) fn last_match(lists: &[Arc<Patterns>], path: &AbsPath, is_folder: bool) -> Option<bool> {
    lists
        .iter()
        .rev()
        .find_map(|patterns| patterns.verdict(path, is_folder))
}

/// Git's rules for the things directly in one folder.
#[derive(Clone, Default)]
pub(super) struct FolderRules {
    pub repository: Option<Arc<Repository>>,
    /// The pattern lists, lowest precedence first.
    lists: Vec<Arc<Patterns>>,
    /// This folder or one above it is ignored, by its own repository or an outer one. No pattern can undo that.
    is_in_ignored_folder: bool,
    /// Some rules could not be read.
    failure: Option<Error>,
}

impl FolderRules {
    pub fn case(&self) -> Case {
        self.repository
            .as_ref()
            .map_or(Case::Sensitive, |repository| repository.case)
    }

    /// Whether a pattern of the closest repository ignores this very name.
    pub fn matches(&self, path: &AbsPath, is_folder: bool) -> bool {
        last_match(&self.lists, path, is_folder) == Some(true)
    }

    pub fn ignores(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.is_in_ignored_folder || self.matches(path, is_folder)
    }

    /// The rules in `folder`, which lies directly in this one, if it has no `.git` and no `.gitignore`.
    pub fn in_plain(&self, folder: &AbsPath) -> Self {
        Self {
            is_in_ignored_folder: self.ignores(folder, true),
            ..self.clone()
        }
    }

    /// The rules in `folder`, which lies directly in this one, including the rules that it has on disk.
    pub fn enter(&self, folder: &AbsPath, context: &Context) -> Self {
        let mut rules = self.enter_repository(folder, context);
        let gitignore = folder.to_path().join(".gitignore");
        // Git does not follow a link here.
        if !gitignore.is_symlink() {
            rules.add_file(folder, &gitignore);
        }
        rules
    }

    fn enter_repository(&self, folder: &AbsPath, context: &Context) -> Self {
        let mut rules = self.in_plain(folder);
        if let Some(repository) = Repository::at(folder, context).map(Arc::new) {
            rules.lists.clear();
            rules.repository = Some(repository.clone());
            rules.add_file(folder, &repository.personal_excludes);
            rules.add_file(folder, &repository.info_file("exclude"));
            if let Some(why) = &repository.config_failure {
                let message = format!(
                    "Cannot tell what git ignores in {folder}, as its settings cannot be read: {why}. Mend that, then try again."
                );
                rules.failure = Some(Error::at(Code::Io, folder, message));
            }
        }
        rules
    }

    fn add_file(&mut self, folder: &AbsPath, file: &Path) {
        if !file.is_file() {
            return;
        }
        match disk::read_small_file(file) {
            Ok(bytes) => self.add(folder, &bytes.unwrap_or_default()),
            Err(error) => {
                self.failure = Some(Error::io(
                    "read the ignore rules in",
                    &AbsPath::new(file),
                    &error,
                ))
            }
        }
    }

    fn add(&mut self, folder: &AbsPath, bytes: &[u8]) {
        self.lists
            .push(Arc::new(Patterns::parse(folder, bytes, self.case())));
    }
}

/// What git ignores in and beneath one project.
pub(crate) struct IgnoreRules {
    context: Context,
    /// The repository's top or, outside any repository, the project.
    pub top: AbsPath,
    /// The contents of the `.gitignore` files to use, by folder. With `None`, the files on disk are used.
    gitignores: Option<HashMap<AbsPath, Vec<u8>>>,
    by_folder: HashMap<AbsPath, Arc<FolderRules>>,
}

impl IgnoreRules {
    pub fn on_disk(project: &AbsPath, context: &Context) -> Self {
        let top = project
            .ancestors()
            .find(|folder| folder.child(".git").to_path().exists());
        Self {
            context: context.clone(),
            top: top.unwrap_or_else(|| project.clone()),
            gitignores: None,
            by_folder: HashMap::new(),
        }
    }

    /// The rules as they were when the project had these `.gitignore` files, which are given by folder.
    pub fn with_gitignores(
        project: &AbsPath,
        context: &Context,
        gitignores: HashMap<AbsPath, Vec<u8>>,
    ) -> Self {
        Self {
            gitignores: Some(gitignores),
            ..Self::on_disk(project, context)
        }
    }

    /// The patterns of some version of the `.gitignore` in `folder`.
    pub fn parse(&mut self, folder: &AbsPath, bytes: &[u8]) -> Patterns {
        Patterns::parse(folder, bytes, self.rules_in(folder).case())
    }

    /// Whether the patterns match the path or a folder above it, whether or not git tracks it. Rules that cannot be
    /// read might have matched, so that is a failure.
    pub fn ignores(&mut self, path: &AbsPath, is_folder: bool) -> Result<bool> {
        let Some(folder) = path.parent().filter(|folder| self.top.contains(folder)) else {
            return Ok(false);
        };
        let rules = self.rules_in(&folder);
        rules
            .failure
            .clone()
            .map_or_else(|| Ok(rules.ignores(path, is_folder)), Err)
    }

    fn rules_in(&mut self, folder: &AbsPath) -> Arc<FolderRules> {
        if let Some(rules) = self.by_folder.get(folder) {
            return rules.clone();
        }
        let outer = match folder.parent().filter(|parent| self.top.contains(parent)) {
            Some(parent) => self.rules_in(&parent),
            None => Arc::new(self.personal_rules()),
        };
        let rules = Arc::new(match &self.gitignores {
            None => outer.enter(folder, &self.context),
            Some(gitignores) => {
                let mut rules = outer.enter_repository(folder, &self.context);
                rules.add(folder, gitignores.get(folder).map_or(&[], Vec::as_slice));
                rules
            }
        });
        self.by_folder.insert(folder.clone(), rules.clone());
        rules
    }

    /// The user's global excludes. They apply outside a repository too, since a project may be about to become one, or
    /// may just have lost its `.git`.
    fn personal_rules(&self) -> FolderRules {
        let mut rules = FolderRules::default();
        if !self.top.child(".git").to_path().exists() {
            let config = Config::load(None, &self.context);
            rules.add_file(
                &self.top,
                &personal_excludes(&config, &self.top, &self.context),
            );
        }
        rules
    }
}
