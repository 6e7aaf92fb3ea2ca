//! One thing that happened, or is to happen, in a git repository's own folder.

use serde::Serialize;

use super::path::AbsPath;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RefChange {
    /// The git directory, such as the project's `.git`.
    pub repository: AbsPath,
    pub kind: RefKind,
    /// The linked worktree that it belongs to, if it is not the main one's.
    pub worktree: Option<String>,
    /// A ref's short name, a stash's title or a setting's file.
    pub name: String,
    /// A short id, or the branch that `HEAD` names. It is "" for what has neither, and `None` for what is not there.
    pub before: Option<String>,
    pub after: Option<String>,
    /// All of that as one sentence. It never has a setting's value.
    pub words: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RefKind {
    /// All of it.
    Repository,
    Worktree,
    /// The `.git` file that leads from a worktree or a submodule to its repository.
    Pointer,
    Head,
    Branch,
    Tag,
    RemoteBranch,
    OtherRef,
    /// All the refs of a repository that keeps them in a reftable.
    Reftable,
    Stash,
    Index,
    /// A merge, rebase, cherry-pick or bisection that is under way.
    Operation,
    /// `config`, a hook, or a file in `info`.
    Setting,
    Objects,
    /// Only the reflogs.
    Logs,
}

impl RefChange {
    /// The words are an order if it `is_planned`, and otherwise a report.
    pub(crate) fn new(
        repository: &AbsPath,
        kind: RefKind,
        worktree: Option<String>,
        name: &str,
        [before, after]: [Option<String>; 2],
        is_planned: bool,
    ) -> Self {
        let thing = match kind {
            RefKind::Repository => "the repository, with its commits, branches and stashes".into(),
            RefKind::Worktree => format!("the worktree {name}"),
            RefKind::Pointer => format!("the link from {name} to its repository"),
            RefKind::Head => "HEAD".into(),
            RefKind::Branch => format!("the branch {name}"),
            RefKind::Tag => format!("the tag {name}"),
            RefKind::RemoteBranch => format!("the remote-tracking branch {name}"),
            RefKind::OtherRef => format!("the ref {name}"),
            RefKind::Reftable => "the branches, tags and stashes".into(),
            RefKind::Stash => format!("the stash “{name}”"),
            RefKind::Index => "the list of staged files".into(),
            RefKind::Operation => "the merge or rebase in progress".into(),
            RefKind::Setting if name.starts_with("config") => "git's settings".into(),
            RefKind::Setting => format!("git's file {name}"),
            RefKind::Objects => "some of git's stored commits and files".into(),
            RefKind::Logs => "git's logs of where each branch has been".into(),
        };
        let is_rescue = name.starts_with("backtrail/") || name.starts_with("backtrail-");
        let at = |value: &str| match value {
            "" => String::new(),
            value => format!(" ({value})"),
        };
        let (done, planned, tail) = match (&before, &after) {
            (None, Some(new)) if is_rescue => ("Created", "Keep the lost commits in", at(new)),
            (None, Some(new)) => ("Created", "Bring back", at(new)),
            (Some(old), None) => ("Deleted", "Remove", at(old)),
            (Some(old), Some(new)) if !old.is_empty() => {
                ("Moved", "Move", format!(" from {old} to {new}"))
            }
            _ => ("Changed", "Put back", String::new()),
        };
        let verb = if is_planned { planned } else { done };
        let place = worktree
            .as_ref()
            .map_or(String::new(), |name| format!(" in the worktree {name}"));
        Self {
            repository: repository.clone(),
            kind,
            name: name.into(),
            words: format!("{verb} {thing}{tail}{place}"),
            worktree,
            before,
            after,
        }
    }
}
