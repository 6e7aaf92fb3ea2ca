//! What one commit is, and which files it alone has.

use gix::ObjectId;
use gix::objs::FindExt;
use gix::objs::tree::EntryKind;
use jiff::Timestamp;

use super::commits::Commits;
use crate::model::RelPath;

/// These limits are far above any real commit. A few small trees that repeat one another can stand for endless paths.
const MOST_NAMES: usize = 200_000;
const DEEPEST: usize = 200;

pub(crate) struct About {
    pub time: Timestamp,
    pub subject: String,
    pub committer: String,
    /// Its own tree, and then its parents'.
    pub trees: Vec<ObjectId>,
}

impl Commits {
    pub fn about(&self, id: ObjectId) -> Option<About> {
        let mut buffer = Vec::new();
        let commit = self.objects.find_commit(&id, &mut buffer).ok()?;
        let second = commit.time().ok()?.seconds;
        let parents = commit
            .parents()
            .filter_map(|parent| Some(self.commit(parent)?.tree));
        let trees = Vec::from_iter([commit.tree()].into_iter().chain(parents));
        // A stash is several commits of one second, and the one with several parents is the last.
        let whole = Timestamp::new(second, if trees.len() > 2 { 1_000_000 } else { 0 }).ok()?;
        Some(About {
            time: self
                .written(id)
                .filter(|time| time.as_second() == second)
                .unwrap_or(whole)
                .max(whole),
            subject: commit.message.to_string(),
            committer: commit.committer().ok()?.email.to_string(),
            trees,
        })
    }

    /// The files and links of `tree` that none of the `others` has at the same path.
    pub fn files_only_in(
        &self,
        tree: ObjectId,
        others: &[ObjectId],
    ) -> Vec<(RelPath, EntryKind, ObjectId)> {
        let (mut files, mut names, mut buffer) = (Vec::new(), 0, Vec::new());
        let mut waiting = vec![(None::<RelPath>, tree, others.to_vec(), 0)];
        while let Some((folder, tree, others, depth)) = waiting.pop().filter(|_| names < MOST_NAMES)
        {
            let others =
                Vec::from_iter(others.iter().map(|other| {
                    std::collections::HashMap::<_, _>::from_iter(self.entries(*other))
                }));
            let entries = self
                .objects
                .find_tree_iter(&tree, &mut buffer)
                .into_iter()
                .flatten();
            for entry in entries.map_while(Result::ok) {
                names += 1;
                let theirs = Vec::from_iter(
                    others
                        .iter()
                        .filter_map(|other| other.get(entry.filename).copied()),
                );
                let Some(name) = RelPath::parse(entry.filename)
                    .ok()
                    .filter(|_| !theirs.contains(&entry.oid.into()))
                else {
                    continue;
                };
                let path = folder
                    .as_ref()
                    .map_or_else(|| name.clone(), |folder| folder.join(&name));
                match entry.mode.kind() {
                    EntryKind::Tree if depth < DEEPEST => {
                        waiting.push((Some(path), entry.oid.into(), theirs, depth + 1))
                    }
                    EntryKind::Tree | EntryKind::Commit => {}
                    kind => files.push((path, kind, entry.oid.into())),
                }
            }
        }
        files
    }
}
