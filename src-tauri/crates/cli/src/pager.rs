//! Long output goes through a pager at a terminal, as git's does.

use std::process::{Child, Command, Stdio};

/// `None` if the user wants none, or it cannot be started.
pub fn start() -> Option<Child> {
    let chosen = ["BACKTRAIL_PAGER", "PAGER"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok());
    let words = shlex::split(chosen.as_deref().unwrap_or("less"))?;
    let (program, arguments) = words.split_first()?;
    let mut pager = Command::new(program);
    if std::env::var_os("LESS").is_none() {
        // It ends at once if all fits on the screen, passes colours on, and leaves the text there.
        pager.env("LESS", "FRX");
    }
    pager.args(arguments).stdin(Stdio::piped()).spawn().ok()
}
