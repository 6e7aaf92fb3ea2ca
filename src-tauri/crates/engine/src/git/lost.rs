//! The commits and blobs of a repository that nothing leads to any more. It is only ever read.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::objs::{FindExt, FindHeader, Kind};
use gix::odb::pack;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::commits::Commits;

/// What the last search found. While commits are only added, the next need not walk the whole history.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Searched {
    packs: Vec<PathBuf>,
    tips: BTreeSet<String>,
    /// The commits outside the usual packs.
    stray: BTreeSet<String>,
    lost: BTreeSet<String>,
}

pub(crate) struct LostObjects {
    pub commits: Vec<ObjectId>,
    /// Each with when it was last staged.
    pub blobs: Vec<(ObjectId, Timestamp)>,
    pub searched: Searched,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path()),
    );
    files.sort();
    files
}

impl Commits {
    /// The folders of the main worktree and of the linked ones, each of which has a `HEAD` and an index.
    fn git_dirs(&self) -> Vec<PathBuf> {
        [
            vec![self.common_dir.clone()],
            files_in(&self.common_dir.join("worktrees")),
        ]
        .concat()
    }

    /// `None` if a ref cannot be read, since all that lies behind it would seem lost.
    fn all_tips(&self) -> Option<HashSet<ObjectId>> {
        let mut tips =
            HashSet::from_iter(self.log("refs/stash").into_iter().map(|line| line.new_oid));
        for reference in self.refs.iter().ok()?.all().ok()? {
            tips.extend(
                reference
                    .ok()?
                    .target
                    .try_id()
                    .map(|id| self.behind_tags(id.into())),
            );
        }
        let heads = self
            .git_dirs()
            .into_iter()
            .filter_map(|folder| std::fs::read(folder.join("HEAD")).ok());
        tips.extend(heads.filter_map(|head| ObjectId::from_hex(head.trim_ascii()).ok()));
        (!self.common_dir.join("reftable").exists()).then_some(tips)
    }

    /// The commits that `HEAD` has been at, in any worktree.
    pub fn visited(&self) -> HashSet<ObjectId> {
        let logs = self
            .git_dirs()
            .into_iter()
            .filter_map(|folder| std::fs::read(folder.join("logs/HEAD")).ok());
        let ids = |log: Vec<u8>| {
            let lines = log.split(|byte| *byte == b'\n');
            Vec::from_iter(lines.filter_map(|line| {
                ObjectId::from_hex(line.split(|byte| *byte == b' ').nth(1)?).ok()
            }))
        };
        logs.flat_map(ids).collect()
    }

    /// The loose objects, and those in the packs that `gc` makes of what is unreachable, each with its time.
    fn strays(&self, indexes: &[PathBuf]) -> Vec<(ObjectId, Timestamp)> {
        let mut strays = Vec::new();
        for folder in files_in(&self.common_dir.join("objects")) {
            let start = folder
                .file_name()
                .and_then(|name| name.to_str())
                .filter(|name| name.len() == 2);
            strays.extend(start.into_iter().flat_map(|start| {
                files_in(&folder).into_iter().filter_map(move |file| {
                    let id = ObjectId::from_hex(
                        format!("{start}{}", file.file_name()?.to_str()?).as_bytes(),
                    )
                    .ok()?;
                    Some((id, file.metadata().ok()?.modified().ok()?.try_into().ok()?))
                })
            }));
        }
        for index in indexes {
            let (Ok(times), Ok(index)) = (
                std::fs::read(index.with_extension("mtimes")),
                pack::index::File::at(index, self.hash_kind),
            ) else {
                continue;
            };
            let seconds = times.get(12..).unwrap_or_default().as_chunks().0.iter();
            let times = seconds.map(|second| {
                Timestamp::from_second(u32::from_be_bytes(*second).into()).unwrap_or_default()
            });
            strays.extend(index.iter().map(|entry| entry.oid).zip(times));
        }
        strays.retain(|(id, _)| id.kind() == self.hash_kind);
        strays
    }

    /// Only the headers are read. A delta is of its base's kind.
    fn commits_in(&self, index: &Path) -> Option<Vec<ObjectId>> {
        let data = pack::data::File::at(index.with_extension("pack"), self.hash_kind).ok()?;
        let index = pack::index::File::at(index, self.hash_kind).ok()?;
        let mut entries = Vec::from_iter(index.iter().map(|entry| (entry.pack_offset, entry.oid)));
        entries.sort_unstable();
        let mut commits = HashMap::new();
        for (offset, id) in entries {
            let is_commit = match data.entry(offset).ok()?.header {
                pack::data::entry::Header::Commit => true,
                pack::data::entry::Header::OfsDelta { base_distance } => {
                    commits.contains_key(&offset.checked_sub(base_distance)?)
                }
                pack::data::entry::Header::RefDelta { .. } => {
                    self.kind_of(id) == Some(Kind::Commit)
                }
                _ => false,
            };
            commits.extend(is_commit.then_some((offset, id)));
        }
        Some(commits.into_values().collect())
    }

    fn kind_of(&self, id: ObjectId) -> Option<Kind> {
        Some(self.objects.try_header(&id).ok()??.kind)
    }

    /// The history of `tips`, up to and with the commits at which it `stops`.
    fn reached(
        &self,
        tips: &HashSet<ObjectId>,
        stops: impl Fn(&ObjectId) -> bool,
    ) -> HashSet<ObjectId> {
        let (mut reached, mut waiting, mut buffer) = (
            tips.clone(),
            Vec::from_iter(tips.iter().copied()),
            Vec::new(),
        );
        while let Some(id) = waiting.pop() {
            if !stops(&id)
                && let Ok(commit) = self.objects.find_commit_iter(&id, &mut buffer)
            {
                waiting.extend(commit.parent_ids().filter(|parent| reached.insert(*parent)));
            }
        }
        reached
    }

    /// `None` if the refs cannot be read.
    pub fn lost_objects(&self, earlier: &Searched) -> Option<LostObjects> {
        let mut packs = files_in(&self.common_dir.join("objects/pack"));
        packs.retain(|file| file.extension().is_some_and(|ending| ending == "idx"));
        // A commit that is made meanwhile is then not among the objects, and is not taken for lost.
        let strays = self.strays(&packs);
        let tips = self.all_tips()?;
        let (mut stray, mut blobs, mut named) = (BTreeSet::new(), Vec::new(), HashSet::new());
        for (id, time) in strays {
            match self.kind_of(id) {
                Some(Kind::Commit) => drop(stray.insert(id.to_string())),
                Some(Kind::Tree) => named.extend(self.entries(id).into_iter().map(|(_, id)| id)),
                Some(Kind::Blob) if !id.is_empty_blob() => blobs.push((id, time)),
                _ => {}
            }
        }
        // A packed tree names only what was packed with it, so no other tree has to be read.
        for folder in self.git_dirs().into_iter().filter(|_| !blobs.is_empty()) {
            let index = gix::index::File::at(
                folder.join("index"),
                self.hash_kind,
                true,
                Default::default(),
            );
            named.extend(
                index
                    .iter()
                    .flat_map(|index| index.entries())
                    .map(|entry| entry.id),
            );
        }
        blobs.retain(|(id, _)| !named.contains(id) && !tips.contains(id));

        let parsed = |id: &String| ObjectId::from_hex(id.as_bytes()).ok();
        let old_tips = HashSet::<ObjectId>::from_iter(earlier.tips.iter().filter_map(parsed));
        let mut reached = self.reached(&tips, |id| old_tips.contains(id));
        let mut commits: HashSet<ObjectId> =
            if !old_tips.is_empty() && earlier.packs == packs && old_tips.is_subset(&reached) {
                stray
                    .difference(&earlier.stray)
                    .chain(&earlier.lost)
                    .filter_map(parsed)
                    .collect()
            } else {
                if !old_tips.is_empty() {
                    reached = self.reached(&tips, |_| false);
                }
                let packed = packs
                    .iter()
                    .filter_map(|index| self.commits_in(index))
                    .flatten();
                packed.chain(stray.iter().filter_map(parsed)).collect()
            };
        commits.retain(|id| !reached.contains(id) && self.kind_of(*id).is_some());
        let spelled = |ids: &HashSet<ObjectId>| ids.iter().map(ObjectId::to_string).collect();
        let searched = Searched {
            packs,
            tips: spelled(&tips),
            stray,
            lost: spelled(&commits),
        };
        Some(LostObjects {
            commits: commits.into_iter().collect(),
            blobs,
            searched,
        })
    }
}
