//! Which path to this program will still be right after an upgrade.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::config::Context;
use crate::disk;
use crate::error::{Code, Error, Result};

/// A path that runs `program`, for a hook or a login entry. `typed` is the name that the program was started by.
///
/// Homebrew, Nix and others keep each version in a folder of its own, and move a link. So a link is preferred.
pub fn lasting_path(context: &Context, program: &Path, typed: Option<&OsStr>) -> Result<PathBuf> {
    let real = disk::real_path(program).to_path();
    if real
        .components()
        .any(|part| part.as_os_str() == "AppTranslocation")
        || is_on_disk_image(&real)
    {
        let message = "Backtrail is running from a place that will go away. Move it to Applications, and open it there.";
        return Err(Error::new(Code::Refused, message));
    }
    let names = typed.into_iter().chain(real.file_name());
    let found = names.flat_map(|name| {
        let paths = which::which_in_all(name, context.env_text("PATH"), &context.home);
        Vec::from_iter(paths.into_iter().flatten())
    });
    let mut links = found.filter(|path| path.is_absolute() && *path != real);
    Ok(links
        .find(|path| disk::real_path(path).to_path() == real)
        .unwrap_or_else(|| program.into()))
}

/// The .dmg is mounted under the app's name.
fn is_on_disk_image(program: &Path) -> bool {
    program.to_string_lossy().starts_with("/Volumes/Backtrail")
}
