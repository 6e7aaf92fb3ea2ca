//! Why a plan, a checkpoint or a pruning skips something, leaves it, or warns of it.

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::path::AbsPath;

/// Code and tests match on the variant. Its `Display` is a phrase that both programs show after the path. That phrase
/// names no command and no button: each program adds its own hint. A `String` is a name, or the words of whichever
/// store, database or system call failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    // The copy cannot be used.
    #[error("{0}")]
    Unavailable(String),
    #[error("no store has a copy of it from that time")]
    NeverCopied,
    #[error("it looks lost, and no whole copy of it was found")]
    NoCopy,
    #[error("its only copy is approximate")]
    OnlyApproximate,
    #[error("this version is approximate: {0}")]
    Approximate(String),
    #[error("this version is rebuilt: {0}")]
    Rebuilt(String),
    #[error(
        "it has staged work that was dropped, whose files' names are not known; a search in contents finds it"
    )]
    HasUnnamedWork,
    #[error("what it held then has been pruned; its history has the versions that remain")]
    Pruned,
    #[error(
        "it lies outside the folder that the agent worked in, so the snapshot does not say what it held then"
    )]
    NotInSnapshotsFolder,
    #[error(
        "this copy of the database is corrupt, most likely because it was being written. Choose another version, or restore this one into another folder"
    )]
    CorruptDatabase,
    #[error("the file did not exist then")]
    DidNotExist,
    #[error("it was edited before that time, and no store has a copy from after that edit")]
    NoCopyAfterEdit,
    #[error("it may have existed then, but its first copy is from later")]
    OnlyLaterCopy,
    #[error(
        "its last copy is older than the file, and its folder has changed, so nothing shows what it held then"
    )]
    UnknownAtThatTime,
    #[error("the ignore rules left it out of every checkpoint, so it cannot come back whole")]
    NeverSaved,
    #[error("{0}")]
    UnsafePath(String),

    #[error("it was not saved before the change, so it cannot come back")]
    NotSavedBeforeChange,

    // The place may not be written.
    #[error("it is inside a store of snapshots, which a restore never changes")]
    InStore,
    #[error("it is a store of snapshots, which a restore never changes")]
    IsStore,
    #[error(
        "it is inside a repository's own folder, where only Backtrail's own record of git is ever written"
    )]
    InRepository,
    #[error("its name is kept for Backtrail's temporary files")]
    TemporaryName,
    #[error("its name is not allowed on this system")]
    NameNotAllowed,
    #[error("its name is too long for this disk")]
    NameTooLong,
    #[error("it goes by a short name, which could lead to any folder or file")]
    ShortName,
    #[error("it came from outside its project, and its store is not trusted to say where to write")]
    UntrustedPlace,
    #[error("it came from outside its project, so it can only be restored into another folder")]
    OutsideProject,
    #[error("it lies outside the folder that is being restored")]
    OutsideRestoredFolder,
    #[error("it is in another project")]
    OtherProject,
    #[error("it is ignored or looks secret, so only the user can restore it")]
    Secret,

    // Something is in the way.
    #[error("a pipe, socket or device is in its place, and that cannot be saved first")]
    SpecialFileInTheWay,
    #[error("a folder with other files in it is in its place; move it aside, or purge")]
    FolderInTheWay,
    #[error("the folder in its place cannot be listed: {0}")]
    UnlistedFolderInTheWay(String),
    #[error("{0} is a file now, where a folder is needed; move it aside, or purge")]
    FileInTheWay(String),
    #[error("the folder {0} is a link now, and nothing is written through a link")]
    LinkInTheWay(String),
    #[error("the snapshot also has {0} as a file")]
    FolderIsFileInSnapshot(String),
    #[error("a newer copy has a file where this needs a folder, or a folder where this is a file")]
    NewerCopyInTheWay,
    #[error("another file has the same name")]
    DuplicateName,
    #[error("this disk takes it for the same file as {0}")]
    SameNameOnThisDisk(String),
    #[error("this folder cannot be listed: {0}")]
    UnlistedFolder(String),
    #[error("it has been changed since the restore was interrupted, so it is left as it is")]
    EditedSinceInterruption,
    #[error(
        "the file's encoding has changed, and cannot hold the old lines; restore the whole file"
    )]
    CannotEncode,
    #[error(
        "the change was only to its line endings, encoding or permissions, and it has been edited since"
    )]
    FormatChangeEditedSince,

    // Databases.
    #[error(
        "it is part of a SQLite database that may be in use ({0} is there); restore it by table, or close the program that uses it, or restore into another folder"
    )]
    DatabaseInUse(String),
    #[error(
        "it is a SQLite database that another program has open; restore it by table, or close that program, or restore into another folder"
    )]
    DatabaseOpen,
    #[error("it is part of one SQLite database with {0}, which was skipped")]
    DatabasePartSkipped(String),
    #[error("it is part of a SQLite database that has been written since; restore that by table")]
    DatabaseWrittenSince,
    #[error("the database is gone; restore it from the pre-restore snapshot")]
    DatabaseGone,
    #[error("its other tables, which were not captured")]
    TablesNotCaptured,
    #[error("{0}")]
    Tables(String),

    // Git. The path is a git directory, and the name is of a ref or a file in it.
    #[error("{0} has changed again since, so it stays as it is")]
    GitChangedSince(String),
    #[error("{0} has been pushed, so it stays as it is")]
    GitPushed(String),
    #[error("{0} has moved since then, and a restore never moves a branch or a tag")]
    GitRefStays(String),
    #[error("{0} is still checked out, so it stays")]
    GitCheckedOut(String),
    #[error("another branch or tag is in the way of the name {0}")]
    GitNameTaken(String),
    #[error("the new worktree {0} stays, and `git worktree remove` takes it away")]
    GitWorktreeStays(String),
    #[error("you may have changed {0} yourself while the command waited or ran")]
    GitMayBeThePersons(String),
    #[error("git's file {0} cannot be put back: {1}")]
    GitFileUnavailable(String, String),
    #[error(
        "this repository was too large to save whole, so only what no remote had comes back. Run `git fetch --refetch --all` for the rest"
    )]
    GitHistoryNotSaved,
    #[error("some large files did not fit in the budget. Run `git lfs fetch --all` for them")]
    GitLargeFilesNotSaved,
    #[error("only the user can put git's branches, stashes and index back")]
    GitOnlyForThePerson,
    #[error("it changed only because git moved to another commit, and that move stays")]
    ChangedWithHead,

    // It is left as it is on purpose.
    #[error("it is not in the snapshot")]
    NotInSnapshot,
    #[error("the prompt created it")]
    CreatedByPrompt,
    #[error(
        "it has changed since, but nothing shows that this prompt did it; restoring the snapshot brings it back"
    )]
    ChangedByUnknown,
    #[error("you may have changed it yourself while the command waited or ran")]
    MayBeThePersons,
    #[error("it is ignored, the command did not name it, and it has changed again since")]
    IgnoredAndChangedAgain,
    #[error(
        "it is an ignored database, and the rows that the command changed have changed again since"
    )]
    IgnoredDatabaseChangedAgain,
    #[error(
        "the command may have moved it here from a place that was not saved, so this may be its only copy"
    )]
    MayBeMovedFromUnsaved,
    #[error("it did not exist then")]
    AddedSince,
    #[error("it may not have existed then")]
    MaybeAddedSince,
    #[error("no store has ever had it, so nothing says when it was added")]
    NeverRecorded,
    #[error("no store has it from that time, and it may not have existed then")]
    NotRecordedThen,
    #[error("it has not been written since then, and its last copy is older")]
    NotWrittenSince,
    #[error("only its line endings differ, and git did not store which it had")]
    OnlyLineEndingsDiffer,
    #[error("only its permissions differ, and a restore never lets more people read a file")]
    OnlyPermissionsDiffer,
    #[error("it has taken the place of a folder that the restore made")]
    ReplacedOurFolder,
    #[error("this folder has other files in it now")]
    FolderHasOtherFiles,
    #[error("the ignore rules match it, so a purge spares it")]
    IgnoredSoSpared,
    #[error("it is in a repository that was added since, so a purge spares it")]
    InNewRepository,
    #[error("it may be what keeps other files ignored, so a purge spares it")]
    KeepsOthersIgnored,

    // It is restored, with a warning.
    #[error("it lies outside the project")]
    WritesOutsideProject,
    #[error(
        "it lies outside the folder that the agent worked in, so this copy may be older than the snapshot"
    )]
    MayBeOlderThanSnapshot,
    #[error("{0}")]
    SpoiledByItsTool(String),
    #[error("a closer version is unavailable: {0}")]
    CloserVersionUnavailable(String),
    #[error("its last copy is empty, so this is the one before")]
    LastCopyEmpty,
    #[error(
        "it is a link now; the link is replaced by a file, and what it points to is not touched"
    )]
    ReplacesLink,
    #[error("it is read-only")]
    ReadOnly,
    #[error("it is a hard link; its other names keep the present content")]
    HardLink,
    #[error(
        "this copy of the database is corrupt, most likely because it was being written. Another version may be sound"
    )]
    RestoresCorruptDatabase,
    #[error("this copy of the database was saved without its -wal, so it may lack its newest rows")]
    DatabaseLacksLog,
    #[error("only working files come back, since no repository was saved with them")]
    RepositoryNotRestored,
    #[error(
        "this snapshot does not list the whole project, so it cannot tell what was added, and nothing is purged"
    )]
    NothingPurged,
    #[error("the prompt may have changed or deleted other files, of which its tool kept no record")]
    PromptRecordIncomplete,
    #[error("not all that this change did was recorded, so other files may have changed too")]
    ChangeIncomplete,
    #[error("you, or another command, may have made it meanwhile")]
    MayBeMadeByAnother,
    #[error("no store has a later version of it, so any later edits go with it")]
    LaterEditsGoToo,
    #[error("the change also altered its encoding or line endings, and those stay as they are now")]
    FormatStaysAsItIs,
    #[error(
        "this folder is gone, and would be made again; if it has moved, restore the pre-restore snapshot into its new place instead"
    )]
    FolderMadeAgain,

    // Checkpoints leave it out.
    #[error("it is too large to save whole, so only the commits that no remote has are saved")]
    RepositoryPartlySaved,
    #[error(
        "its commits, branches and stashes are not saved, because it cannot be read or is in .backtrailignore"
    )]
    RepositoryNotSaved,
    #[error("only the tracked files, repositories and exceptions in it are saved")]
    PartlySaved,
    #[error("it is a folder of dependencies or caches")]
    Dependencies,
    #[error("it is in .backtrailignore")]
    Excluded,
    #[error("it is in .backtrailignore, whose last copy counts until there is a new one")]
    ExcludedBySavedRules,
    #[error("its rules were not applied, because {0}")]
    RulesNotApplied(String),
    #[error("it is ignored, and a build makes it again")]
    BuildOutput,
    #[error("it did not fit in the project's budget for ignored and large files")]
    OverBudget,
    #[error("it is ignored, and has too many files to look through before each command")]
    TooManyIgnored,
    #[error("it is an ignored folder")]
    IgnoredFolder,
    #[error("it is ignored, and larger than 1 MiB")]
    IgnoredAndLarge,

    // Forgetting does not reach it.
    #[error("this store of {0} has its own copy, which Backtrail leaves alone")]
    HeldByTool(String),
    #[error(
        "this damaged vault, which a repair kept, may have a copy; delete the file to erase that"
    )]
    HeldByDamagedVault,
    #[error("the vault has the same bytes under this name; forget it too")]
    SameBytesElsewhere,
    #[error(
        "if git ever had the file, the vault's copies of this repository still do. Take it out of git's history, then forget this path too"
    )]
    InSavedRepository,
    #[error(
        "it is still on disk, and is saved again once it changes, unless a .backtrailignore names it"
    )]
    StillOnDisk,

    // Pruning spares it.
    #[error("it is pinned")]
    Pinned,
    #[error("it is a checkpoint that was asked for")]
    ManualCheckpoint,
    #[error("it is one of its project's last 20 undo points")]
    RecentUndoPoint,
    #[error("it shows how a step ended, and the snapshot from before that step stays")]
    EndsKeptStep,
    #[error("its restore was interrupted, and is not settled yet")]
    RestoreInterrupted,
    #[error("it is less than 48 hours old")]
    TooRecent,
    #[error("it has {0} as it is on disk now")]
    OnDiskNow(String),
    #[error("what it holds may have been on disk until {0}, and it ages from then")]
    OnDiskUntil(String),
    #[error("it has one of the newest versions of {0}")]
    AmongNewestVersions(String),
    #[error("it has {among} last copy of {file}, which is deleted")]
    LastCopy { file: String, among: Among },
    #[error("it has {among} newest version of {file} that differs from the disk")]
    NewestThatDiffers { file: String, among: Among },
    #[error(
        "it has {among} last or next to last version of {file}, which cannot be compared with the disk"
    )]
    LastIncomparable { file: String, among: Among },
    #[error("its copy of {0} cannot be read just now, and may be the newest")]
    UnreadableMayBeNewest(String),
    #[error("it has changed or gone since the plan was made")]
    ChangedSincePlan,
    #[error("{0}")]
    StoreObjects(String),
}

impl Reason {
    /// Whether it tells of something in a git directory.
    pub fn names_a_ref(&self) -> bool {
        <&str>::from(self).starts_with("git_") && *self != Self::GitOnlyForThePerson
    }
}

/// Among which copies a version is the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Among {
    /// Those in every store that does not expire by itself.
    #[error("the")]
    LastingStores,
    #[error("the vault's")]
    Vault,
}

/// In JSON a reason is its phrase.
impl Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A path, and why a plan or a report mentions it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    test,
    derive(ts_rs::TS),
    ts(type = "{ path: AbsPath, reason: string, code: string }")
)]
pub struct Remark {
    pub path: AbsPath,
    pub reason: Reason,
}

impl Remark {
    pub(crate) fn new(path: AbsPath, reason: Reason) -> Self {
        Self { path, reason }
    }
}

/// `code` is the variant's name, for programs to switch on.
impl Serialize for Remark {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut remark = serializer.serialize_struct("Remark", 3)?;
        remark.serialize_field("path", &self.path)?;
        remark.serialize_field("reason", &self.reason)?;
        remark.serialize_field("code", <&str>::from(&self.reason))?;
        remark.end()
    }
}
