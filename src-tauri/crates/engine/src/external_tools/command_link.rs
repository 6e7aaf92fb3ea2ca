//! Putting the `backtrail` command where a terminal finds it. Linux's packages and Windows' installer do so themselves.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use crate::config::Context;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;

/// The paths are its arguments, so nothing in them is read as script.
const LINK_AS_ADMINISTRATOR: &str = r#"on run {program, link, folderName}
do shell script "/bin/mkdir -p " & quoted form of folderName & " && /bin/ln -sfh " & quoted form of program & " " & quoted form of link with administrator privileges
end run"#;

fn link_on(system: &str, home: &Path) -> Option<PathBuf> {
    match system {
        "windows" => None,
        "macos" => Some("/usr/local/bin/backtrail".into()),
        _ => Some(home.join(".local/bin/backtrail")),
    }
}

fn link(context: &Context) -> Option<PathBuf> {
    link_on(std::env::consts::OS, &context.home)
}

/// Where the `backtrail` command is installed.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommandPlace {
    pub path: AbsPath,
    /// If not, its folder is not on this app's `PATH`, or another `backtrail` comes before it.
    pub is_found: bool,
}

pub(crate) fn command_place(context: &Context, program: &Path) -> Option<CommandPlace> {
    let on_path = which::which_in("backtrail", context.search_path(), &context.home).ok();
    let mut places = on_path.iter().cloned().chain(link(context));
    let place = places.find(|place| disk::real_path(place) == disk::real_path(program))?;
    Some(CommandPlace {
        path: AbsPath::new(&place),
        is_found: on_path == Some(place),
    })
}

/// Replaces only a link that leads nowhere, as one does after the app has moved.
pub(crate) fn link_command(context: &Context, program: &Path) -> Result<()> {
    let folder = |path: &Path| path.parent().unwrap_or(path).to_owned();
    let Some(link) = link(context) else {
        let message = format!(
            "Run Backtrail's installer again, or add {} to your PATH in Windows' settings.",
            folder(program).display()
        );
        return Err(Error::new(Code::Refused, message));
    };
    let shown = AbsPath::new(&link);
    if command_place(context, program).is_some() {
        return Ok(());
    } else if link.exists() {
        let message = format!("{shown} is another program. Remove it, and try again.");
        return Err(Error::at(Code::Refused, &shown, message));
    }
    let made = std::fs::create_dir_all(folder(&link)).and_then(|()| {
        if link.is_symlink() {
            std::fs::remove_file(&link)?;
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(program, &link)?;
        Ok(())
    });
    let is_made_as_administrator = || {
        let mut script = Command::new("/usr/bin/osascript");
        script
            .args(["-e", LINK_AS_ADMINISTRATOR])
            .args([program, &link, &folder(&link)]);
        script.output().is_ok_and(|output| output.status.success())
    };
    match made {
        Err(_) if cfg!(target_os = "macos") && is_made_as_administrator() => Ok(()),
        made => made.map_err(|error| Error::io("create", &shown, &error)),
    }
}

#[test]
fn each_system_has_the_link_where_its_shells_look() {
    let links = ["macos", "linux", "windows"].map(|system| link_on(system, "/h".as_ref()));
    let expected = [
        Some("/usr/local/bin/backtrail"),
        Some("/h/.local/bin/backtrail"),
        None,
    ];
    assert_eq!(links, expected.map(|link| link.map(PathBuf::from)));
}
