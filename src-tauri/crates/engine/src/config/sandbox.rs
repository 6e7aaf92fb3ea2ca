//! Seeing through a Snap or Flatpak editor, which gives the programs that it starts folders of their own.

use std::path::{Path, PathBuf};

use super::context::Context;

const SANDBOXES: [&str; 2] = ["snap", ".var/app"];

impl Context {
    /// A strictly confined Snap moves the home folder too.
    pub(super) fn real_home(given: &Path, snap_real_home: Option<PathBuf>) -> PathBuf {
        let real = snap_real_home.filter(|real| given.starts_with(real.join("snap")));
        real.unwrap_or_else(|| given.into())
    }

    /// The folder that the XDG `variable` names outside the sandbox, if `given` is inside one.
    pub(super) fn outside_sandbox(&self, given: &Path, variable: &str, usual: &str) -> PathBuf {
        let real = crate::disk::real_path(given).to_path();
        if !SANDBOXES
            .iter()
            .any(|name| real.starts_with(self.home.join(name)))
        {
            return given.into();
        }
        // Flatpak, and VS Code's Snap, pass on what the variable was.
        self.env_path(&format!("HOST_{variable}"))
            .or_else(|| self.env_path(&format!("{variable}_VSCODE_SNAP_ORIG")))
            .unwrap_or_else(|| self.home.join(usual))
    }

    /// The XDG data folders that sandboxed editors give to the agents in them.
    pub(crate) fn sandboxed_data_dirs(&self) -> Vec<PathBuf> {
        let data = |(sandbox, inside): (&str, &'static str)| {
            let apps = self
                .home
                .join(sandbox)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten();
            apps.map(move |app| app.path().join(inside))
        };
        SANDBOXES
            .into_iter()
            .zip(["current/.local/share", "data"])
            .flat_map(data)
            .collect()
    }
}
