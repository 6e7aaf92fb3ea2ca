//! Loads git's configuration from the files that git reads, in git's order.

use std::path::{Path, PathBuf};

use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};

use crate::config::Context;
use crate::disk;
use crate::error::cause;
use crate::model::AbsPath;

pub(super) struct Config {
    file: File,
    home: PathBuf,
    /// Why some of the settings are missing from this. It completes "Cannot read git's settings: …".
    pub failure: Option<String>,
}

/// Parses one configuration file, without following its includes.
pub(crate) fn read_config_file(path: &AbsPath) -> Option<File> {
    parse(&path.to_path(), Source::Api).ok()?
}

fn parse(path: &Path, source: Source) -> Result<Option<File>, String> {
    let bytes = disk::read_small_file(path)
        .map_err(|error| format!("{}: {}", path.display(), cause(&error)))?;
    let parse = |bytes: Vec<u8>| {
        File::from_bytes_no_includes(&bytes, Metadata::from(source).at(path), Default::default())
    };
    bytes
        .map(parse)
        .transpose()
        .map_err(|_| format!("{} is not laid out as git requires", path.display()))
}

/// The system's and the user's configuration files, lowest precedence first.
fn personal_files(context: &Context) -> Vec<(PathBuf, Source)> {
    let mut files = Vec::new();
    if context
        .env_text("GIT_CONFIG_NOSYSTEM")
        .is_none_or(|value| ["", "0", "false"].contains(&value))
    {
        let usual = || match context.env_path("ProgramFiles") {
            Some(programs) => programs.join("Git/etc/gitconfig"),
            None => "/etc/gitconfig".into(),
        };
        files.push((
            context.env_path("GIT_CONFIG_SYSTEM").unwrap_or_else(usual),
            Source::System,
        ));
    }
    match context.env_path("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push((file, Source::User)),
        None => {
            files.push((context.xdg_config_dir().join("git/config"), Source::Git));
            files.push((context.home.join(".gitconfig"), Source::User));
        }
    }
    // People name /dev/null to have none.
    files.retain(|(file, _)| file.is_file());
    files
}

impl Config {
    /// Loads the configuration. `directories` is the git directory and the common directory, which differ in a linked
    /// worktree. It is `None` outside a repository.
    pub fn load(directories: Option<(&Path, &Path)>, context: &Context) -> Self {
        let mut config = Self {
            file: File::new(Metadata::api()),
            home: context.home.clone(),
            failure: None,
        };
        for (path, source) in personal_files(context) {
            config.append(&path, source);
        }
        if let Some((git_dir, common_dir)) = directories {
            config.append(&common_dir.join("config"), Source::Local);
            if config.is_true("extensions.worktreeConfig") {
                config.append(&git_dir.join("config.worktree"), Source::Worktree);
            }
        }
        config.follow_includes(directories.map(|(git_dir, _)| git_dir));
        config.add_variables(context);
        config
    }

    fn append(&mut self, path: &Path, source: Source) {
        match parse(path, source) {
            Ok(Some(file)) if self.file.append(file.clone()).is_err() => {
                self.failure = Some(format!("{} is too large", path.display()));
            }
            Ok(_) => {}
            Err(failure) => self.failure = Some(failure),
        }
    }

    fn follow_includes(&mut self, git_dir: Option<&Path>) {
        let head = git_dir.and_then(|git_dir| disk::read_text_file(&git_dir.join("HEAD")).ok()?);
        let branch = head
            .and_then(|head| gix::refs::FullName::try_from(head.strip_prefix("ref:")?.trim()).ok());
        let conditions = includes::conditional::Context {
            git_dir,
            branch_name: branch.as_ref().map(AsRef::as_ref),
        };
        let includes = includes::Options {
            // Outside a repository, a condition on one is simply not met.
            err_on_missing_config_path: false,
            ..includes::Options::follow(home_for_tilde(&self.home), conditions)
        };
        if self
            .file
            .resolve_includes(init::Options {
                includes,
                ..Default::default()
            })
            .is_err()
        {
            self.failure = Some("a file that they include cannot be read".into());
        }
    }

    /// Applies the `GIT_CONFIG_KEY_n` and `GIT_CONFIG_VALUE_n` variables, which override every file.
    fn add_variables(&mut self, context: &Context) {
        let count: usize = context
            .env_text("GIT_CONFIG_COUNT")
            .and_then(|count| count.parse().ok())
            .unwrap_or(0);
        let variable =
            |part: &str, number: usize| context.env_text(&format!("GIT_CONFIG_{part}_{number}"));
        for (key, value) in
            (0..count).map_while(|number| variable("KEY", number).zip(variable("VALUE", number)))
        {
            if key.contains('.') && self.file.set_raw_value(key, value).is_err() {
                self.failure = Some(format!("the environment sets {key}, which is not a key"));
            }
        }
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.file.string(key).map(|value| value.to_string())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.file
            .boolean(key)
            .is_ok_and(|value| value == Some(true))
    }

    /// `None` if it is not set. A key that is set to nothing gives an empty path.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        Some(
            self.file
                .path(key)?
                .interpolate(home_for_tilde(&self.home))
                .unwrap_or_default(),
        )
    }
}

fn home_for_tilde(home: &Path) -> interpolate::Context<'_> {
    interpolate::Context {
        home_dir: Some(home),
        ..Default::default()
    }
}
