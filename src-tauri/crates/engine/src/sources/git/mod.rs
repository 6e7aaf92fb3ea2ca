//! What a project's own repository has lost sight of: dropped stashes, deleted branches, amended commits, and staged
//! work that was reset.

mod naming;
mod records;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::kit::shadow_git::parse_id;
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Source, Stamp, StoreInfo,
    Watched,
};
use crate::config::Context;
use crate::git::{Commits, Repository, Searched};
use crate::model::{AbsPath, Problem, ProblemKind, Store, Stored};
use records::KIND;

pub(super) struct Git;

#[derive(Default, Serialize, Deserialize)]
struct Memo {
    searched: Searched,
    /// The lost commits that have nothing to offer.
    passed_over: BTreeSet<String>,
}

fn open(store: &Store, context: &Context) -> Option<(Repository, Commits)> {
    let repository = Repository::at(&store.path.parent()?, context)?;
    Commits::of(&repository).map(|commits| (repository, commits))
}

impl Source for Git {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Git",
            description: "Dropped stashes, deleted branches, amended commits, and staged work that was reset.",
            colour: Colour {
                light: "#c2410c",
                dark: "#fdab74",
            },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(".git")
    }

    /// A repository has rules of its own on what is saved and restored.
    fn owns(&self, _: &Path, _: &OsStr) -> bool {
        false
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        [store.path.clone(), store.path.child("refs")]
            .map(Watched::alone)
            .into()
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        let (_, commits) =
            open(store, context).ok_or_else(|| io::Error::other("its repository is gone"))?;
        Ok(Box::new(Blobs(commits)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless(
            "Git may delete these whenever it tidies up, once they are two weeks old.",
        )
    }

    fn has_leftovers(&self) -> bool {
        true
    }
}

/// The repository is one part.
impl Parser for Git {
    type Part = ();

    /// Git renames each object and ref into place, which changes the time of its folder.
    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<()>, Problem> {
        let folders = |name: &str, deepest| {
            let walk = walkdir::WalkDir::new(store.path.child(name).to_path())
                .max_depth(deepest)
                .sort_by_file_name();
            let folders = walk
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_dir());
            folders.map(|entry| AbsPath::new(entry.path()))
        };
        let files =
            ["HEAD", "index", "packed-refs", "logs/refs/stash"].map(|name| store.path.child(name));
        let all = folders("objects", 1)
            .chain(folders("refs", 8))
            .chain(kit::children(&store.path.child("worktrees")));
        Ok(Inventory::single(Stamp::of_files(all.chain(files)), ()))
    }

    fn parse(&self, input: &Input<'_>, (): (), output: &mut Output<'_>) -> Result<(), Problem> {
        let earlier: Memo = output.memo_to_resume().unwrap_or_default();
        let Some((repository, commits)) = open(input.store, input.context) else {
            return Ok(());
        };
        let Some(lost) = commits.lost_objects(&earlier.searched) else {
            let message = "Backtrail cannot read this repository's refs, so it cannot tell what has been lost from it.";
            output.problems.push(Problem::new(
                ProblemKind::Unused,
                &input.store.path,
                message,
            ));
            return Ok(());
        };
        let mut records = records::Records::new(input, &repository, &commits);
        let mut passed_over = BTreeSet::new();
        for id in lost.commits {
            let name = id.to_string();
            if !output.keep(&name) {
                match (!earlier.passed_over.contains(&name))
                    .then(|| records.of_commit(id))
                    .flatten()
                {
                    Some(record) => output.add(record),
                    None => drop(passed_over.insert(name)),
                }
            }
        }
        for (id, time) in lost.blobs {
            if !output.keep(&id.to_string())
                && let Some(record) = records.of_blob(id, time)
            {
                output.add(record);
            }
        }
        output.sort_by_key(|record| (record.snapshot.time, record.key.clone()));
        output.set_memo(&Memo {
            searched: lost.searched,
            passed_over,
        });
        Ok(())
    }
}

struct Blobs(Commits);

fn gone() -> io::Error {
    io::Error::other("git has deleted it, or it is larger than 64 MiB")
}

impl OpenStore for Blobs {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        parse_id(&stored.locator)
            .and_then(|id| self.0.size_of(id))
            .map(drop)
            .ok_or_else(gone)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(
            &parse_id(&stored.locator)
                .and_then(|id| self.0.blob(id))
                .ok_or_else(gone)?,
        )
    }
}
