//! Builds the page before Tauri embeds it, so that a plain `cargo build` works on a fresh checkout.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

const PAGE_SOURCES: [&str; 5] = [
    "../ui/src",
    "../ui/index.html",
    "../ui/package-lock.json",
    "../ui/vite.config.ts",
    "../icons",
];

fn main() {
    for source in PAGE_SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-changed=../ui/dist/index.html");
    if last_change("../ui/node_modules/.package-lock.json") < last_change("../ui/package-lock.json")
    {
        npm(&["ci", "--no-audit", "--no-fund"]);
    }
    if PAGE_SOURCES
        .iter()
        .any(|source| last_change(source) > last_change("../ui/dist/index.html"))
    {
        npm(&["run", "build"]);
    }
    // Vite does not check types, and a call that Rust lacks must not ship. The check is too slow for debug builds.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        npm(&["run", "check"]);
    }
    tauri_build::build();
}

fn last_change(path: impl AsRef<Path>) -> Option<SystemTime> {
    let path = path.as_ref();
    let inside = path
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| last_change(entry.path()));
    inside
        .chain([path
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()])
        .max()
        .flatten()
}

fn npm(arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program)
        .args(arguments)
        .current_dir("../ui")
        .status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "`npm {}` failed in ui/; its output is above. It needs Node.js 20.19 or later; `scripts/run` sets that up.",
        arguments.join(" ")
    );
}
