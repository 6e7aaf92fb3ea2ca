//! The commands and their flags. The doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use backtrail_engine::{Agent, StoreKind};
use clap::builder::PossibleValuesParser;
use clap::{Args as ArgGroup, Parser, Subcommand, ValueEnum};

/// Undo what coding agents did to your files.
///
/// Backtrail finds the copies that agents, editors, git and the Trash have on this computer, and brings any version back.
/// Whatever a restore replaces is saved first, so every restore can be undone.
#[derive(Parser)]
#[command(name = "backtrail", version)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Every command")]
    pub json: bool,
    /// Do not send long output through a pager
    #[arg(long, global = true, help_heading = "Every command")]
    pub no_pager: bool,
    /// Work as if started in DIR
    #[arg(
        short = 'C',
        value_name = "DIR",
        global = true,
        help_heading = "Every command"
    )]
    pub directory: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show or change the folders that are searched for snapshots
    Roots {
        #[command(subcommand)]
        change: Option<RootChange>,
    },
    /// Search every root, and report the stores found and their problems
    Scan,
    /// Show each store, how long its tool keeps it and its problems; or add one by hand
    Stores {
        #[command(subcommand)]
        change: Option<StoreChange>,
    },
    /// Say that a project or home folder has moved, so that its history follows
    Relink { old: PathBuf, new: PathBuf },
    /// Show who did what, newest first: prompts with their steps, your own edits, and restores
    Changes(Changes),
    /// List snapshots, newest first
    List(List),
    /// Show what a change did, or how a snapshot's files compare with the disk, or print a note
    Show {
        /// A change's or a snapshot's id or the start of one, the tool's own id, or "latest"
        #[arg(default_value = "latest", value_name = "ID")]
        snapshot: String,
    },
    /// List a file's distinct versions, newest first
    Log {
        path: PathBuf,
        /// Only the newest N; 0 for all
        #[arg(short = 'n', long, value_name = "N", default_value_t = 0)]
        limit: usize,
    },
    /// List the files that have history and are gone
    Deleted {
        /// Beneath this folder, instead of in the current project
        dir: Option<PathBuf>,
    },
    /// Print a file's stored bytes, or a link's target
    Cat { snapshot: String, path: PathBuf },
    /// Print a patch of what a change did, or from a snapshot to the disk
    Diff(Diff),
    /// Bring back a snapshot, some of its files, or a folder as it was at some time
    Restore(Restore),
    /// Bring back everything that looks lost, with nothing set up before
    Rescue(Rescue),
    /// Undo a change, such as an agent's last step or prompt, and keep later work
    Revert(Revert),
    /// List the versions that contain some text, and say when it went
    Grep(Grep),
    /// Take back the last restore in this project
    Undo(Consent),
    /// Bring back what the last undo replaced
    Redo(Consent),
    /// Settle a restore that was interrupted
    Recover(Recover),
    /// Save the project, or some paths in it, into the vault
    Checkpoint(Checkpoint),
    /// Record every change to a project, and keep other tools' snapshots of it
    Protect { dir: Option<PathBuf> },
    /// Stop recording a project
    Unprotect { dir: Option<PathBuf> },
    /// Record the protected projects in the foreground, with no window
    Record {
        /// What `setup` starts: record in silence, for as long as its login entry exists
        #[arg(long, hide = true)]
        at_login: bool,
    },
    /// Turn on all protection: a hook in every agent, the projects that they work in, and recording from login
    Setup(Setup),
    /// Show whether this project is recorded, which hooks are installed, and what is left out
    Status,
    /// Save files before an agent's edits and shell commands
    #[command(subcommand)]
    Hook(Hook),
    /// Serve this project's history to an agent, as an MCP server on standard input and output
    Mcp,
    /// Erase a file's or folder's contents, or a snapshot's label, for good
    Forget {
        #[arg(required_unless_present = "label")]
        path: Option<PathBuf>,
        /// Erase the text of this change's or snapshot's command or prompt, and keep its files
        #[arg(long, value_name = "ID", conflicts_with = "path")]
        label: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Keep a snapshot for good, even after its own tool has deleted it
    Pin { snapshot: String },
    /// Let a pinned snapshot be pruned again
    Unpin { snapshot: String },
    /// Show or set how long snapshots are kept
    Retention(Retention),
    /// Remove old snapshots from the vault, or from other tools' stores
    Prune(Prune),
    /// Open the window, at the history of these files and folders
    Open {
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Verify everything in the vault, where Backtrail keeps what it replaced
    Check,
    /// Save all that can be read from a damaged vault into a sound one, and name what was lost
    Repair(Consent),
    /// Print the script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder, for the packages
    #[command(hide = true)]
    ManualPages { dir: PathBuf },
}

impl Command {
    /// Whether it only reads, and may print more than a screen.
    pub fn is_paged(&self) -> bool {
        use Command::{Cat, Changes, Deleted, Diff, Grep, List, Log, Show};
        matches!(
            self,
            Changes(_)
                | List(_)
                | Show { .. }
                | Log { .. }
                | Deleted { .. }
                | Cat { .. }
                | Diff(_)
                | Grep(_)
        )
    }

    /// The change's or the snapshot's id that was typed.
    pub fn id(&self) -> Option<String> {
        use Command::{Cat, Diff, Pin, Restore, Revert, Show, Unpin};
        match self {
            Show { snapshot } | Cat { snapshot, .. } | Pin { snapshot } | Unpin { snapshot } => {
                Some(snapshot.clone())
            }
            Diff(args) => Some(args.snapshot.clone()),
            Restore(args) => args.snapshot.to_str().map(String::from),
            Revert(args) => args.words.first()?.to_str().map(String::from),
            _ => None,
        }
    }
}

fn store_kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(StoreKind::all().into_iter().map(|kind| kind.kind))
}

#[derive(Subcommand)]
pub enum RootChange {
    /// Search this folder too
    Add { dir: PathBuf },
    /// Stop searching this folder
    Remove { dir: PathBuf },
}

#[derive(Subcommand)]
pub enum StoreChange {
    /// Read a tool's data folder that is not in its usual place
    Add { dir: PathBuf },
    /// Stop reading a folder that was added
    Remove { dir: PathBuf },
}

#[derive(Subcommand)]
pub enum Hook {
    /// Add the hook to an agent's settings
    Install(HookChange),
    /// Take it out again
    Uninstall(HookChange),
    /// What the hook runs. It reads the agent's JSON, prints nothing unless it has a question for you, and always exits 0
    Run {
        agent: String,
        /// Save into the vault in this folder, whatever the agent's environment says
        #[arg(long, value_name = "DIR")]
        vault: Option<PathBuf>,
    },
}

#[derive(ArgGroup)]
pub struct Setup {
    /// Take all of it out again. The history stays
    #[arg(long)]
    pub remove: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct HookChange {
    #[arg(value_parser = PossibleValuesParser::new(Agent::ALL.iter().map(|agent| agent.name())))]
    pub agent: String,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct Checkpoint {
    /// Only these files and folders, even if they are ignored
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Copy this SQLite database as of one moment, even while it is being written. May be repeated
    #[arg(long = "db", value_name = "PATH")]
    pub databases: Vec<PathBuf>,
    /// Have a restore take only this table of it by default. May be repeated
    #[arg(long = "table", value_name = "TABLE", requires = "databases")]
    pub tables: Vec<String>,
    /// What to call it
    #[arg(short = 'm', long)]
    pub label: Option<String>,
    /// A word to find it by. May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Name a larger file instead of saving it. Without this, files over 50 MiB share the project's budget
    #[arg(long, value_name = "N")]
    pub max_bytes: Option<u64>,
}

#[derive(ArgGroup)]
pub struct List {
    /// Each must be in a path, the project, the label, a tag, the tool or an id
    #[arg(value_name = "TERM")]
    pub terms: Vec<String>,
    /// Every project, not just the current one and those inside it
    #[arg(long)]
    pub all: bool,
    /// Only this kind of store
    #[arg(long, value_name = "KIND", value_parser = store_kinds())]
    pub store: Option<String>,
    /// Only this action, such as edit, write or pre-restore
    #[arg(long)]
    pub tool: Option<String>,
    /// Only pinned snapshots
    #[arg(long)]
    pub pinned: bool,
    /// Only since then: 30m, 24h, 7d, 2026-12-01, or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// At most this many; 0 lists every one
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
}

#[derive(ArgGroup)]
pub struct Diff {
    /// A change's or a snapshot's id or the start of one, the tool's own id, or "latest"
    #[arg(default_value = "latest", value_name = "ID")]
    pub snapshot: String,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare with this snapshot instead of the disk
    #[arg(long, value_name = "SNAPSHOT")]
    pub to: Option<String>,
    /// List the files that differ, without their lines
    #[arg(long)]
    pub no_hunks: bool,
    /// Compare this SQLite database by table and row
    #[arg(long, value_name = "PATH", conflicts_with = "paths")]
    pub db: Option<PathBuf>,
    /// Only this table. May be repeated
    #[arg(long = "table", value_name = "TABLE", requires = "db")]
    pub tables: Vec<String>,
    /// At most this many rows of each table; 0 shows every one
    #[arg(
        short = 'n',
        long,
        value_name = "N",
        default_value_t = 50,
        requires = "db"
    )]
    pub limit: usize,
    /// Pass over this many rows first
    #[arg(long, value_name = "N", default_value_t = 0, requires = "db")]
    pub offset: usize,
}

#[derive(ArgGroup)]
pub struct Changes {
    /// Each must be in a prompt, a command, a path, the agent's name or an id
    #[arg(value_name = "TERM")]
    pub terms: Vec<String>,
    /// Every project, not just the current one
    #[arg(long)]
    pub all: bool,
    /// Only since then: 30m, 2pm, yesterday, 2026-12-01, or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// At most this many, steps included; 0 lists every one
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
}

#[derive(ArgGroup)]
#[command(
    override_usage = "backtrail revert [OPTIONS] <CHANGE> [PATH]...\n       backtrail revert [OPTIONS] --last | --last-prompt [PATH]...\n       backtrail revert [OPTIONS] <SNAPSHOT> [PATH]..."
)]
pub struct Revert {
    /// A change's id, or the snapshot from just before it; then, to undo only a part, some files and folders
    #[arg(value_name = "ID or PATH")]
    pub words: Vec<PathBuf>,
    /// An agent's latest step that changed something and is not undone. Repeat the command to go further back
    #[arg(long, conflicts_with_all = ["last_prompt", "prompt"])]
    pub last: bool,
    /// The same for a whole prompt
    #[arg(long, conflicts_with = "prompt")]
    pub last_prompt: bool,
    /// All that was done for the step's or the snapshot's prompt
    #[arg(long)]
    pub prompt: bool,
    /// Only this hunk of the one file that is named, counting from 1 as `diff CHANGE PATH` prints them. May be repeated
    #[arg(long = "hunk", value_name = "N")]
    pub hunks: Vec<NonZeroUsize>,
    /// Also the files that you may have changed yourself while a command ran
    #[arg(long)]
    pub uncertain: bool,
    /// What to do where later edits overlap the change
    #[arg(long, value_name = "SIDE")]
    pub on_conflict: Option<OnConflict>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OnConflict {
    /// Keep the later edits there
    Keep,
    /// Put back what was there before the change
    Undo,
}

#[derive(ArgGroup)]
pub struct Grep {
    /// Taken literally. After --, it may start with a dash
    pub text: String,
    /// Only this file or folder, instead of the current project
    pub path: Option<PathBuf>,
    /// Take capital and small letters for the same
    #[arg(short, long)]
    pub ignore_case: bool,
    /// Every project
    #[arg(long, conflicts_with = "path")]
    pub all: bool,
}

#[derive(ArgGroup)]
#[command(
    override_usage = "backtrail restore [OPTIONS] <SNAPSHOT> [PATH]...\n       backtrail restore [OPTIONS] --at <TIME> <PATH>...\n       backtrail restore [OPTIONS] <SNAPSHOT> --db <PATH>"
)]
pub struct Restore {
    /// An id or the start of one, or the tool's own id
    pub snapshot: OsString,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// In place of a snapshot: each file as it was then, from any store. 10m, 14:30, now, or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
    /// Only the files that the snapshot's prompt changed, as they were before that prompt
    #[arg(long, conflicts_with_all = ["at", "paths", "into"])]
    pub prompt: bool,
    /// Write beneath DIR, and leave the project as it is
    #[arg(long, value_name = "DIR")]
    pub into: Option<PathBuf>,
    /// Also delete files that were added since, unless they are ignored; with --db, rows, tables, columns and indexes
    #[arg(long, conflicts_with = "into")]
    pub purge: bool,
    /// Restore this SQLite database by table and row, even while a program has it open
    #[arg(long, value_name = "PATH", conflicts_with_all = ["at", "paths", "prompt"])]
    pub db: Option<PathBuf>,
    /// Only this table. May be repeated
    #[arg(long = "table", value_name = "TABLE", requires = "db")]
    pub tables: Vec<String>,
    /// Only the row with this key, as `diff --db` shows it. May be repeated
    #[arg(
        long = "row",
        value_name = "KEY",
        requires = "tables",
        allow_hyphen_values = true
    )]
    pub rows: Vec<String>,
    /// Also delete the rows that were added since
    #[arg(long, requires = "db")]
    pub remove_extra: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct Rescue {
    /// This folder, which may be gone, instead of the current project
    pub dir: Option<PathBuf>,
    /// Leave out the versions that are only approximate
    #[arg(long)]
    pub exact: bool,
    /// Write beneath DIR, and leave the project as it is
    #[arg(long, value_name = "DIR")]
    pub into: Option<PathBuf>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct Recover {
    /// Write the files that it had not reached
    #[arg(long, conflicts_with = "undo")]
    pub finish: bool,
    /// Put back the files that it had already written
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct Retention {
    /// Keep snapshots for this many days; 0 keeps everything
    pub days: Option<u32>,
    /// Keep at most this many versions of each file; 0 is no limit
    #[arg(long, value_name = "N")]
    pub keep: Option<u32>,
    /// Cap the vault at this many MiB; 0 is no cap
    #[arg(long, value_name = "MIB")]
    pub cap: Option<u32>,
    /// Write the days to the .backups plugin's own settings too
    #[arg(long)]
    pub plugin: bool,
    /// With --plugin, do not ask
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(ArgGroup)]
#[command(
    after_help = "With neither --days nor --keep, the limits are those that `backtrail retention` shows."
)]
pub struct Prune {
    /// Remove what is older than this
    #[arg(long, value_name = "N")]
    pub days: Option<u32>,
    /// Remove what is beyond this many versions of a file
    #[arg(long, value_name = "N")]
    pub keep: Option<u32>,
    /// Prune this kind of store, in every known project, instead of the vault: dot-backups, sidecar or preimage. May be repeated
    #[arg(long = "store", value_name = "KIND", value_parser = store_kinds(), hide_possible_values = true)]
    pub stores: Vec<String>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(ArgGroup)]
pub struct Consent {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Show the plan, and write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Go ahead only if the plan is still the one that --dry-run named
    #[arg(long, value_name = "ID", conflicts_with = "dry_run")]
    pub plan: Option<String>,
}
