//! Takes changes out of a picture of one git directory, each by a three-way merge of `wanted`, which is from before the
//! change, `left`, which is from after it, and the picture. Whatever has moved since stays.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::objects::WantedObjects;
use super::refs::{
    Refs, is_name_taken, is_pushed, is_remote, log_move, mend_log, merge_stashes, pushes_to,
};
use crate::git::{Image, Objects, Part, STASH, short_name, split_worktree};
use crate::model::{AbsPath, Reason};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// All that the change did.
    All,
    /// The same, but a stash that it made stays, since not all of its files come back.
    KeepStashes,
    /// The person may have made the change, so only what it deleted comes back.
    Deletions,
    /// There is no change, and `left` is empty: what is missing comes back.
    Missing,
}

/// A worktree whose `HEAD` the change moved from one commit to another, and that stays where it is.
pub(super) struct StuckHead {
    pub worktree: String,
    pub commits: [String; 2],
}

pub(super) struct Rewind {
    pub now: Image,
    pub picture: Image,
    pub objects: Objects,
    pub wanted_objects: WantedObjects,
    /// The directory goes as a whole, with its objects.
    pub is_going: bool,
    pub left: Vec<Reason>,
    pub skipped: Vec<Reason>,
    /// The refs that could not go back, each with the id that it had.
    lost: Vec<(String, String)>,
    time: Timestamp,
}

/// One change's two images, with their refs.
struct Sides<'a> {
    wanted: &'a Image,
    left: &'a Image,
    wanted_refs: Refs,
    left_refs: Refs,
    reach: Reach,
    /// The worktrees that both the picture and `wanted` have.
    worktrees: BTreeSet<String>,
}

impl Sides<'_> {
    fn may_move(&self) -> bool {
        matches!(self.reach, Reach::All | Reach::KeepStashes)
    }
}

impl Rewind {
    pub fn new(place: &AbsPath, now: Image, wanted: &Image, time: Timestamp) -> Self {
        Self {
            picture: now.clone(),
            now,
            objects: Objects::of(&place.to_path(), wanted.hash_kind()),
            wanted_objects: WantedObjects::default(),
            is_going: false,
            left: Vec::new(),
            skipped: Vec::new(),
            lost: Vec::new(),
            time,
        }
    }

    pub fn undo(&mut self, [wanted, left]: [&Image; 2], reach: Reach) -> Vec<StuckHead> {
        let gaps = [wanted, left, &self.now].map(|image| &image.gaps);
        let gaps = Vec::from_iter(
            gaps.into_iter()
                .flatten()
                .map(|(name, why)| (name.clone(), why.clone())),
        );
        let has_refs = |name: &str| {
            matches!(
                Part::of(name),
                Some(Part::Ref | Part::PackedRefs | Part::Reftable)
            )
        };
        if let Some((name, why)) = gaps.iter().find(|(name, _)| has_refs(name)) {
            self.skipped
                .push(Reason::GitFileUnavailable(name.clone(), why.clone()));
            return Vec::new();
        }
        let earlier = self.picture.clone();
        let stuck = self.merge(wanted, left, reach);
        for (name, why) in gaps {
            self.picture.adopt(&earlier, |other| other == name);
            if !earlier.files.contains_key(&name) && !self.now.gaps.contains_key(&name) {
                self.skipped.push(Reason::GitFileUnavailable(name, why));
            }
        }
        stuck
    }

    fn merge(&mut self, wanted: &Image, left: &Image, reach: Reach) -> Vec<StuckHead> {
        if self.picture.files.is_empty() {
            if left.files.is_empty() {
                self.picture = wanted.clone();
                self.wanted_objects.add(wanted, left);
            } else {
                self.left
                    .push(Reason::GitChangedSince("the repository".into()));
            }
            return Vec::new();
        } else if wanted.files.is_empty() {
            self.left
                .push(Reason::GitChangedSince("the repository".into()));
            return Vec::new();
        } else if wanted.hash_kind() != self.picture.hash_kind()
            && self.picture.files.contains_key("config")
        {
            self.skipped.push(Reason::GitChangedSince(
                "the repository's kind of hash".into(),
            ));
            return Vec::new();
        }
        self.wanted_objects.add(wanted, left);
        let [had, kept, has] = [wanted, left, &self.picture].map(Image::worktrees);
        if reach != Reach::Missing {
            for gone in had
                .iter()
                .filter(|name| !kept.contains(*name) && !has.contains(*name))
            {
                self.picture
                    .adopt(wanted, |name| split_worktree(name).0 == gone);
            }
        }
        for made in kept
            .iter()
            .filter(|name| !had.contains(*name) && has.contains(*name))
        {
            let name = made.trim_start_matches("worktrees/").trim_end_matches('/');
            self.left.push(Reason::GitWorktreeStays(name.into()));
        }
        let sides = Sides {
            wanted,
            left,
            wanted_refs: wanted.refs(),
            left_refs: left.refs(),
            reach,
            worktrees: had.intersection(&has).cloned().collect(),
        };
        let found = self.picture.clone();
        let found_refs = found.refs();
        let made = self.put_back_refs(&sides, &found, &found_refs);
        let mut stuck = Vec::new();
        for worktree in &sides.worktrees {
            stuck.extend(self.put_back_checkout(&sides, worktree, &found_refs));
        }
        self.remove_refs(&made);
        let stashes = [(wanted, &sides.wanted_refs), (left, &sides.left_refs)];
        merge_stashes(
            &mut self.picture,
            stashes,
            reach == Reach::All && stuck.is_empty(),
        );
        self.put_back_settings(&sides);
        let refs = self.picture.refs();
        if wanted.has_sound_packed_refs()
            && !self.picture.has_sound_packed_refs()
            && refs == sides.wanted_refs
        {
            self.picture.adopt(wanted, has_loose_or_packed_refs);
        }
        if reach != Reach::Missing {
            for name in refs.keys().filter(|name| *name != STASH) {
                let log = Image::log_of(name);
                if !left.bytes(&log).starts_with(wanted.bytes(&log)) {
                    mend_log(&mut self.picture, wanted, &log);
                }
            }
        }
        stuck
    }

    /// Moves and brings back all refs but `HEAD` and the stash. Returns those that the change made, and that may go.
    fn put_back_refs(
        &mut self,
        sides: &Sides<'_>,
        found: &Image,
        found_refs: &Refs,
    ) -> Vec<String> {
        let Sides {
            wanted_refs,
            left_refs,
            ..
        } = sides;
        let names = BTreeSet::from_iter(wanted_refs.keys().chain(left_refs.keys()));
        let mut made = Vec::new();
        let mut missing = Vec::new();
        for name in names {
            let (worktree, own) = split_worktree(name);
            let [wanted, left, now] =
                [wanted_refs, left_refs, found_refs].map(|refs| refs.get(name));
            if own == "HEAD"
                || own == STASH
                || wanted == left
                || wanted == now
                || !sides.worktrees.contains(worktree)
            {
                continue;
            }
            let short = || short_name(name).to_string();
            // A remote-tracking branch says what the remote has, which no restore can change.
            if is_remote(name) && (now.is_some() || left.is_some() || sides.reach == Reach::Missing)
            {
                let is_by_push = !pushes_to(name, sides.wanted, found, None).is_empty();
                if is_by_push && sides.reach != Reach::Missing {
                    self.lose(name, wanted);
                }
                continue;
            }
            match (wanted, left, now) {
                (Some(id), None, None) => missing.push((name, id)),
                _ if sides.reach == Reach::Deletions => {
                    self.left.push(Reason::GitMayBeThePersons(short()))
                }
                _ if sides.reach == Reach::Missing => {
                    self.left.push(Reason::GitRefStays(short()));
                    self.lose(name, wanted);
                }
                (_, Some(left), Some(now)) if left == now => {
                    let images = [(sides.wanted, wanted_refs), (found, found_refs)];
                    if is_pushed(now, images, &self.objects) {
                        self.left.push(Reason::GitPushed(short()));
                        self.lose(name, wanted);
                    } else if let Some(id) = wanted {
                        self.picture.set_ref(name, id);
                        mend_log(&mut self.picture, sides.wanted, &Image::log_of(name));
                        log_move(&mut self.picture, name, [now, id], self.time);
                    } else {
                        made.push(name.clone());
                    }
                }
                _ => {
                    self.left.push(Reason::GitChangedSince(short()));
                    self.lose(name, wanted);
                }
            }
        }
        // A branch that is about to go, such as one that was renamed, is in nobody's way.
        let mut staying = found_refs.clone();
        staying.retain(|name, _| !made.contains(name));
        for (name, id) in missing {
            if is_name_taken(name, &staying) {
                self.left
                    .push(Reason::GitNameTaken(short_name(name).into()));
                self.lose(name, Some(id));
            } else {
                self.picture.set_ref(name, id);
                mend_log(&mut self.picture, sides.wanted, &Image::log_of(name));
            }
        }
        made
    }

    fn lose(&mut self, name: &str, id: Option<&String>) {
        self.lost.extend(id.map(|id| (name.into(), id.clone())));
    }

    /// A branch that a worktree is still on stays.
    fn remove_refs(&mut self, made: &[String]) {
        let refs = self.picture.refs();
        for name in made {
            let on_it = format!("ref: {name}");
            let is_checked_out = refs
                .iter()
                .any(|(head, value)| split_worktree(head).1 == "HEAD" && *value == on_it);
            if is_checked_out {
                self.left
                    .push(Reason::GitCheckedOut(short_name(name).into()));
            } else {
                self.picture.delete_ref(name);
            }
        }
    }

    /// One worktree's `HEAD`, its index, and any merge or rebase in it. They go back together or not at all.
    fn put_back_checkout(
        &mut self,
        sides: &Sides<'_>,
        worktree: &str,
        found_refs: &Refs,
    ) -> Option<StuckHead> {
        let Sides {
            wanted,
            left,
            wanted_refs,
            left_refs,
            ..
        } = sides;
        let head = format!("{worktree}HEAD");
        let checkout = |refs: &Refs| {
            let commit = Image::resolve(refs, &head).map(String::from);
            (refs.get(&head).cloned(), commit)
        };
        let [old, new, now] = [wanted_refs, left_refs, found_refs].map(checkout);
        let is_own_table = |name: &str| {
            split_worktree(name).0 == worktree && Part::of(name) == Some(Part::Reftable)
        };
        let tables =
            [*wanted, *left, &self.picture].map(|image| image.digest_of(worktree, Part::Reftable));
        if tables[0] != tables[1] && tables[0] != tables[2] {
            if tables[1] != tables[2] || !(sides.may_move() || tables[2].is_none()) {
                self.skipped
                    .push(Reason::GitChangedSince("the repository's reftable".into()));
                return None;
            }
            self.picture.adopt(wanted, is_own_table);
        }

        let mut refs = self.picture.refs();
        if let Some(value) = old.0.as_ref().filter(|_| old.0 != new.0 && old.0 != now.0) {
            refs.insert(head.clone(), value.clone());
            let may_go = now == new && sides.may_move() && checkout(&refs) == old;
            if may_go || now.0.is_none() {
                self.picture.adopt(wanted, |name| name == head);
                if let (Some(from), Some(to)) = (&now.1, &old.1) {
                    mend_log(&mut self.picture, wanted, &Image::log_of(&head));
                    log_move(&mut self.picture, &head, [from, to], self.time);
                }
            } else if sides.reach == Reach::Deletions {
                self.left.push(Reason::GitMayBeThePersons("HEAD".into()));
            } else {
                if sides.reach != Reach::Missing {
                    self.left.push(Reason::GitChangedSince("HEAD".into()));
                }
                self.lose(
                    "HEAD",
                    Some(value).filter(|value| !value.starts_with("ref:")),
                );
            }
        }
        // An index is of use only with the commit that it was made on.
        let is_back = checkout(&self.picture.refs()).1 == old.1;
        let index = format!("{worktree}index");
        let staged = [*wanted, *left, &self.picture].map(|image| image.staged(&index));
        if staged[0] != staged[1] && staged[0] != staged[2] {
            if staged[2].is_none() || (staged[1] == staged[2] && is_back && sides.may_move()) {
                self.picture.adopt(wanted, |name| name == index);
                let shared = format!("{worktree}sharedindex.");
                self.picture.adopt(wanted, |name| {
                    name.starts_with(&shared) && wanted.files.contains_key(name)
                });
            } else if is_back && sides.reach != Reach::Missing {
                let name = "the list of staged files".into();
                self.left.push(if sides.may_move() {
                    Reason::GitChangedSince(name)
                } else {
                    Reason::GitMayBeThePersons(name)
                });
            }
        }
        let operations =
            [*wanted, *left, &self.picture].map(|image| image.digest_of(worktree, Part::Operation));
        if operations[1] == operations[2] && is_back && sides.may_move() {
            self.picture.adopt(wanted, |name| {
                split_worktree(name).0 == worktree && Part::of(name) == Some(Part::Operation)
            });
        }
        let commits = [old.1?, new.1?];
        (commits[0] != commits[1] && !is_back).then(|| StuckHead {
            worktree: worktree.into(),
            commits,
        })
    }

    fn put_back_settings(&mut self, sides: &Sides<'_>) {
        let Sides { wanted, left, .. } = sides;
        for name in BTreeSet::from_iter(wanted.files.keys().chain(left.files.keys())) {
            let [old, new, now] = [*wanted, *left, &self.picture].map(|image| image.state(name));
            let is_setting = Part::of(name) == Some(Part::Setting)
                && sides.worktrees.contains(split_worktree(name).0);
            if !is_setting || old == new || old == now {
                continue;
            }
            // Each line of `shallow` cuts the history off, so one is only ever put back with the step that removed it.
            let is_missing =
                now.content().is_none() && !(sides.reach == Reach::Missing && name == "shallow");
            if new == now && (sides.may_move() || is_missing) {
                self.picture.adopt(wanted, |other| other == name);
            } else if sides.may_move() {
                self.left
                    .push(Reason::GitChangedSince(format!("git's file {name}")));
            } else if sides.reach == Reach::Deletions {
                self.left
                    .push(Reason::GitMayBeThePersons(format!("git's file {name}")));
            }
        }
    }

    /// Gives a ref under `backtrail/` to each tip that could not go back, unless another ref leads to it.
    pub fn keep_lost_tips(&mut self) {
        for (name, id) in std::mem::take(&mut self.lost) {
            let refs = self.picture.refs();
            let is_id = id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            if !is_id || self.objects.reaches(refs.values().map(String::as_str), &id) {
                continue;
            }
            // A branch can only name a commit.
            let is_branch = name == "HEAD" || name.starts_with("refs/heads/") || is_remote(&name);
            let folder = if is_branch { "refs/heads" } else { "refs/tags" };
            let names = ['/', '-'].map(|joint| {
                format!(
                    "{folder}/backtrail{joint}{}-{}",
                    short_name(&name),
                    &id[..7]
                )
            });
            let is_free = |name: &&String| !refs.contains_key(*name) && !is_name_taken(name, &refs);
            if let Some(name) = names.iter().find(is_free) {
                self.picture.set_ref(name, &id);
            }
        }
    }
}

fn has_loose_or_packed_refs(name: &str) -> bool {
    matches!(Part::of(name), Some(Part::Ref | Part::PackedRefs))
}
