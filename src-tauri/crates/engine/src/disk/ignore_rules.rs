use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::read_text_file;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::AbsPath;

/// Gitignore patterns that apply beneath one folder.
pub(crate) struct Patterns {
    folder: AbsPath,
    matcher: Gitignore,
}

impl Patterns {
    pub fn new<'a>(folder: &AbsPath, lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut builder = GitignoreBuilder::new("");
        for line in lines {
            // Git passes over a pattern that it cannot parse.
            let _ = builder.add_line(None, line);
        }
        Self { folder: folder.clone(), matcher: builder.build().unwrap_or_else(|_| Gitignore::empty()) }
    }

    /// The pattern for just this path.
    pub fn exactly(path: &str) -> String {
        let escaped =
            path.chars().flat_map(|letter| "\\*?[]{} ".contains(letter).then_some('\\').into_iter().chain([letter]));
        format!("/{}", String::from_iter(escaped))
    }

    /// `None` if no pattern speaks of the path itself.
    pub fn verdict(&self, path: &AbsPath, is_folder: bool) -> Option<bool> {
        let found = self.matcher.matched(path.relative_to(&self.folder)?.as_str(), is_folder);
        (!found.is_none()).then(|| found.is_ignore())
    }
}

/// A project's ignore rules, as one moment has them.
#[derive(Default)]
pub(crate) struct IgnoreRules {
    /// For each folder, the patterns that start there, strongest first.
    by_folder: HashMap<AbsPath, Vec<Patterns>>,
    /// Where to stop looking upward, when rules are read from the disk.
    disk_top: Option<AbsPath>,
}

impl IgnoreRules {
    /// The rules on disk now: `.gitignore` files up to the repository's top, its `info/exclude`, and the user's own.
    pub fn on_disk(project: &AbsPath, context: &Context) -> Result<Self> {
        let top = project.ancestors().find(|folder| folder.to_path().join(".git").exists());
        let top = top.unwrap_or_else(|| project.clone());
        let mut rules = Self { by_folder: HashMap::new(), disk_top: Some(top.clone()) };
        rules.load(&top)?;
        rules.add_file(&top, &personal_rules_file(&top, context))?;
        Ok(rules)
    }

    pub fn add(&mut self, folder: &AbsPath, text: &str) {
        let lines = text.trim_start_matches('\u{feff}').lines();
        self.by_folder.entry(folder.clone()).or_default().push(Patterns::new(folder, lines));
    }

    /// Rules that cannot be read might have spared something, so that is a failure.
    fn add_file(&mut self, folder: &AbsPath, file: &Path) -> Result<()> {
        if let Some(text) =
            read_rules(file).map_err(|error| Error::io("read the ignore rules in", &AbsPath::new(file), &error))?
        {
            self.add(folder, &text);
        }
        Ok(())
    }

    fn load(&mut self, folder: &AbsPath) -> Result<()> {
        if !self.by_folder.contains_key(folder) && self.disk_top.as_ref().is_some_and(|top| top.contains(folder)) {
            self.by_folder.insert(folder.clone(), Vec::new());
            for name in [".gitignore", ".git/info/exclude"] {
                self.add_file(folder, &folder.to_path().join(name))?;
            }
        }
        Ok(())
    }

    /// Whether the path, or a folder between it and `project`, is ignored.
    pub fn ignores(&mut self, project: &AbsPath, path: &AbsPath, is_folder: bool) -> Result<bool> {
        let line: Vec<AbsPath> = path.ancestors().collect();
        for folder in &line[1..] {
            self.load(folder)?;
        }
        let mut inside = line.iter().enumerate().take_while(|(_, part)| *part != project);
        Ok(inside.any(|(height, part)| {
            let mut rules = line[height + 1..].iter().filter_map(|folder| self.by_folder.get(folder)).flatten();
            rules.find_map(|patterns| patterns.verdict(part, is_folder || height > 0)) == Some(true)
        }))
    }
}

/// Git takes any bytes for patterns.
pub(crate) fn read_rules(file: &Path) -> io::Result<Option<String>> {
    match read_text_file(file) {
        Err(error) if error.kind() == io::ErrorKind::Other && file.is_file() => {
            std::fs::read(file).map(|bytes| Some(String::from_utf8_lossy(&bytes).into_owned()))
        }
        text => text,
    }
}

/// The user's own ignore rules, for the repository at `top`.
pub(super) fn personal_rules_file(top: &AbsPath, context: &Context) -> PathBuf {
    let configs = [
        top.to_path().join(".git/config"),
        context.home.join(".gitconfig"),
        context.xdg_config_dir().join("git/config"),
    ];
    let named = configs.iter().find_map(|config| excludes_file(&read_text_file(config).ok()??));
    named.map_or_else(|| context.xdg_config_dir().join("git/ignore"), |path| context.expand(path))
}

/// `core.excludesFile` in the text of a git config.
fn excludes_file(config: &str) -> Option<String> {
    let mut settings = config.lines().rev().filter_map(|line| line.split_once('='));
    let (_, value) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("excludesfile"))?;
    Some(value.trim().trim_matches('"').into())
}
