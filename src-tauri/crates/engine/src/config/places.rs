//! The folders outside projects that hold nothing of lasting worth.

use super::context::Context;
use crate::disk;
use crate::model::{AbsPath, is_among};

/// Caches, downloads of packages and installed toolchains, from the home folder.
const IN_HOME: &str = ".cache .npm .yarn/berry .bun/install .nvm .volta .pyenv/versions .rbenv/versions .rustup .cargo/registry \
    .cargo/git .m2/repository .ivy2 .nuget/packages .gem .pub-cache .cocoapods .conda miniconda3 anaconda3 go/pkg .ccache \
    .android/avd .ollama/models .vscode-server .local/share/pnpm .local/share/uv .local/share/virtualenvs \
    Library/Caches Library/pnpm Library/Developer/CoreSimulator Library/Developer/Xcode/DerivedData \
    AppData/Local/npm-cache AppData/Local/pip AppData/Local/Yarn";
/// The kernel's files are not on the disk, and reading one may have effects.
const OF_SYSTEM: &str = "/var/cache /var/lib/apt/lists /proc /sys";

/// Whether `folder` itself is one whose contents can be fetched or made again.
pub(crate) fn is_cache(context: &Context, folder: &AbsPath) -> bool {
    let in_home = folder.relative_to(&AbsPath::new(&context.home));
    in_home.is_some_and(|name| is_among(IN_HOME, name.as_str()))
        || is_among(OF_SYSTEM, folder.as_str())
}

/// Whether `path` is in a folder for temporary files. A home that lies there, with what is beside it, is not temporary.
pub(crate) fn is_temporary(context: &Context, path: &AbsPath) -> bool {
    let home = AbsPath::new(&context.home);
    let usual = ["/tmp", "/var/tmp", "/dev/shm"].map(std::path::PathBuf::from);
    let named = ["TMPDIR", "TEMP"]
        .into_iter()
        .filter_map(|name| context.env_path(name));
    let folders = usual.into_iter().filter(|_| cfg!(unix)).chain(named);
    folders
        .map(|folder| disk::real_path(&folder))
        .any(|folder| {
            let around_home = home
                .ancestors()
                .find(|above| above.parent().as_ref() == Some(&folder));
            folder.contains(path)
                && folder != home
                && !around_home.is_some_and(|around| around.overlaps(path))
        })
}
