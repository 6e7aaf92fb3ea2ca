//! The folders, environment and clock that the host passes to the engine.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::own_folders::{OwnFolders, VAULT_FILE};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;

/// The folders, environment and clock that the engine works with. It looks none of them up by itself.
#[derive(Clone)]
pub struct Context {
    pub(crate) home: PathBuf,
    pub(crate) config_dir: PathBuf,
    pub(crate) data_dir: AbsPath,
    pub(crate) cache_dir: AbsPath,
    /// The system's usual folder for the vault, if the vault is kept elsewhere.
    pub(crate) former_data_dir: Option<AbsPath>,
    pub(crate) _folders_lock: Option<Arc<std::fs::File>>,
    pub(crate) env: HashMap<OsString, OsString>,
    /// Finding it lists the system's zones, which is an eighth of a hook's time, and a hook needs none.
    pub(crate) time_zone: Arc<LazyLock<TimeZone>>,
    pub(crate) clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    /// The clock that the system stamps files with. It is separate because a test that moves `clock` does not move those
    /// stamps, and a checkpoint would then trust the stat of a file that was written a moment ago.
    pub(crate) disk_clock: fn() -> std::time::SystemTime,
    /// The most folders to watch. Linux uses one inotify watch for each, from a limit that is shared with the user's
    /// editors and build tools.
    pub(crate) most_folders_watched: usize,
    #[cfg(test)]
    pub(crate) faults: crate::disk::Faults,
}

impl Context {
    /// The real user's folders and environment. Only a program's `main` calls this.
    pub fn from_system() -> Result<Self> {
        let folders = directories::BaseDirs::new().ok_or_else(|| {
            Error::new(
                Code::Settings,
                "Cannot find your home folder. Set HOME and try again.",
            )
        })?;
        let snap_real_home = std::env::var_os("SNAP_REAL_HOME").map(PathBuf::from);
        let context = Self {
            env: std::env::vars_os().collect(),
            time_zone: Arc::new(LazyLock::new(TimeZone::system)),
            ..Self::within(&Self::real_home(folders.home_dir(), snap_real_home))
        };
        let own = |given, variable, usual| {
            context
                .outside_sandbox(given, variable, usual)
                .join("backtrail")
        };
        let usual = OwnFolders {
            data: own(folders.data_local_dir(), "XDG_DATA_HOME", ".local/share"),
            cache: own(folders.cache_dir(), "XDG_CACHE_HOME", ".cache"),
            lock: None,
        };
        let usual_data = usual.data.clone();
        let OwnFolders { data, cache, lock } =
            usual.settled_on(std::env::consts::OS, &context.home);
        Ok(Self {
            config_dir: own(folders.config_dir(), "XDG_CONFIG_HOME", ".config"),
            data_dir: disk::real_path(&data),
            cache_dir: disk::real_path(&cache),
            former_data_dir: (usual_data != data).then(|| disk::real_path(&usual_data)),
            _folders_lock: lock.map(Arc::new),
            ..context
        })
    }

    /// Uses the vault in `folder`, which may start with `~`, whatever the environment says. If the vault has moved from
    /// there, this follows it.
    pub fn with_vault(self, folder: &Path) -> Self {
        let data_dir = disk::real_path(&self.expand(folder));
        if self.former_data_dir.as_ref() == Some(&data_dir) {
            return self;
        }
        Self { data_dir, ..self }
    }

    /// Keeps everything beneath `home`, with an empty environment, in UTC.
    pub fn within(home: &Path) -> Self {
        Self {
            home: dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned()),
            config_dir: home.join(".config/backtrail"),
            data_dir: disk::real_path(&home.join(".local/share/backtrail")),
            cache_dir: disk::real_path(&home.join(".cache/backtrail")),
            former_data_dir: None,
            _folders_lock: None,
            env: HashMap::new(),
            time_zone: Arc::new(LazyLock::new(|| TimeZone::UTC)),
            clock: Arc::new(Timestamp::now),
            disk_clock: std::time::SystemTime::now,
            most_folders_watched: 8000,
            #[cfg(test)]
            faults: Default::default(),
        }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The folder that holds `settings.json`.
    pub fn config_dir(&self) -> &Path {
        &self.config_dir
    }

    pub fn time_zone(&self) -> &TimeZone {
        &self.time_zone
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub(crate) fn vault_path(&self) -> AbsPath {
        self.data_dir.child(VAULT_FILE)
    }

    /// True for the home folder, a folder above it, and a disk's root. Those are too large to search or save unasked.
    pub(crate) fn is_home_or_above(&self, folder: &AbsPath) -> bool {
        disk::is_home_or_above(folder, &self.home)
    }

    /// The real path of a folder as the settings spell it.
    pub(crate) fn real_folder(&self, written: &str) -> AbsPath {
        let path = self.expand(written);
        disk::real_path(&AbsPath::from(path.to_string_lossy().into_owned()).to_path())
    }

    pub(crate) fn real_folders(&self, written: &[String]) -> Vec<AbsPath> {
        written
            .iter()
            .map(|written| self.real_folder(written))
            .collect()
    }

    /// Makes a writer for `tree`. In a test, the writer fails where the test has asked it to.
    pub(crate) fn writer<'a>(&self, tree: &'a disk::Tree) -> disk::Writer<'a> {
        let writer = disk::Writer::new(tree);
        #[cfg(test)]
        let writer = writer.with_faults(self.faults.clone());
        writer
    }

    pub(crate) fn env_path(&self, name: &str) -> Option<PathBuf> {
        self.env
            .get(&OsString::from(name))
            .filter(|value| !value.is_empty())
            .map(|value| self.expand(value))
    }

    pub(crate) fn env_text(&self, name: &str) -> Option<&str> {
        // On Windows, the names of environment variables are not case-sensitive.
        let has_name = |key: &OsString| {
            if cfg!(windows) {
                key.eq_ignore_ascii_case(name)
            } else {
                key == name
            }
        };
        self.env.iter().find(|(key, _)| has_name(key))?.1.to_str()
    }

    /// The folders to look for programs in.
    pub(crate) fn search_path(&self) -> Option<String> {
        search_path_on(std::env::consts::OS, self.env_text("PATH"))
    }

    /// Where other programs keep their settings by the XDG rule, which some follow on every system.
    pub(crate) fn xdg_config_dir(&self) -> PathBuf {
        self.env_path("XDG_CONFIG_HOME")
            .unwrap_or_else(|| self.home.join(".config"))
    }

    pub(crate) fn xdg_data_dir(&self) -> PathBuf {
        self.env_path("XDG_DATA_HOME")
            .unwrap_or_else(|| self.home.join(".local/share"))
    }

    /// Expands a path from the settings: `~` and relative paths start at the home folder.
    pub(crate) fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.home.join(path.strip_prefix("~").unwrap_or(path))
    }
}

/// On macOS, an app that was not started from a terminal lacks the folders that its user's programs are in.
fn search_path_on(system: &str, path: Option<&str>) -> Option<String> {
    let more = (system == "macos").then_some("/usr/local/bin:/opt/homebrew/bin");
    let parts = Vec::from_iter(path.into_iter().chain(more));
    (!parts.is_empty()).then(|| parts.join(":"))
}

#[test]
fn a_mac_app_finds_what_homebrew_and_editors_install() {
    let paths = ["macos", "linux"].map(|system| search_path_on(system, Some("/usr/bin")).unwrap());
    assert_eq!(
        paths,
        ["/usr/bin:/usr/local/bin:/opt/homebrew/bin", "/usr/bin"]
    );
}
