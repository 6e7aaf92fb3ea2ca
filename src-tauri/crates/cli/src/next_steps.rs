//! Words the next step after an error or a result, for a person at the command line and for an agent that uses the MCP tools.

use backtrail_engine::{Change, NextStep};

use crate::args::Command;

/// For the commands whose own words do not end with one.
pub fn after(command: &Command) -> Option<&'static str> {
    Some(match command {
        Command::List(_) => "`backtrail show ID` compares one with the disk.",
        Command::Log { .. } | Command::Grep(_) => {
            "`backtrail diff ID FILE` compares a version with the disk, and `backtrail restore ID FILE` brings it back."
        }
        Command::Show { snapshot } if Change::is_id(snapshot) => return None,
        Command::Show { .. } | Command::Diff(_) => {
            "`backtrail revert ID` undoes a change, and `backtrail restore ID` brings back a snapshot's files."
        }
        Command::Scan | Command::Relink { .. } => {
            "`backtrail changes --all` shows what happened, and `backtrail rescue DIR` brings back what looks lost."
        }
        Command::Pin { .. } | Command::Unpin { .. } => {
            "`backtrail list --pinned` shows what is pinned."
        }
        _ => return None,
    })
}

/// Names the command or the flag.
pub fn as_command(step: &NextStep) -> Option<String> {
    Some(match step {
        NextStep::ListFiles(id) => {
            format!(
                "`backtrail show {id}` lists its files, and `backtrail log` a file's snapshots."
            )
        }
        NextStep::ListVersions => "`backtrail log` shows its other versions.".into(),
        NextStep::ListSnapshotIds => "`backtrail list --all` shows the ids.".into(),
        NextStep::ListChanges => "`backtrail changes` lists what has happened.".into(),
        NextStep::ShowChange => "`backtrail show` with its id lists its files.".into(),
        NextStep::SettleConflicts => {
            "Add `--on-conflict keep` to keep those later edits, or `--on-conflict undo` \
            to replace them, or name only other files."
                .into()
        }
        NextStep::ListOtherProjects => "`backtrail list --all` shows other projects'.".into(),
        NextStep::ChooseSnapshot => {
            "`backtrail list` shows them, and `backtrail diff ID` what each would change.".into()
        }
        NextStep::ListPlaces => {
            "`backtrail list --all` shows the places that do; stores that lie inside a \
            project move with it, and need no relinking."
                .into()
        }
        NextStep::ListRoots => "`backtrail roots` lists them.".into(),
        NextStep::ListAddedStores => "`backtrail stores` shows which were.".into(),
        NextStep::ListProtected => "`backtrail status` shows what is.".into(),
        NextStep::ListRowKeys => "`backtrail diff --db` shows the keys.".into(),
        NextStep::Scan => "Check the path, or run `backtrail scan`.".into(),
        NextStep::CheckVault => {
            "`backtrail check` says more, and `backtrail repair` mends damage.".into()
        }
        NextStep::Recover => "Finish it or undo it first (`backtrail recover`).".into(),
        NextStep::ReadNote => "`backtrail show` prints it, and `--into` saves a copy.".into(),
        NextStep::NameOneTable => "Name it with --table.".into(),
        NextStep::CheckDatabasesAndTables => "Check --db and --table.".into(),
        NextStep::RestoreAsFile => "It can be restored as a whole file, without --db.".into(),
        NextStep::AddTable(table) => format!("Add the table {table} (--table {table})."),
        NextStep::AddTableExactly(table) => format!(
            "Add the table {table} (--table {table}), with --remove-extra, or with --purge if it is new."
        ),
        NextStep::RestoreTablesExactly { parent, child } => {
            format!("Restore all of {parent} and {child}, with --remove-extra.")
        }
        NextStep::RestoreTableExactly => "Restore the whole table, with --remove-extra.".into(),
        NextStep::RemoveWhatIsInTheWay => {
            "Add --remove-extra to delete the rows that are in the way, naming them \
            too if you use --row, or --purge for added indexes and columns."
                .into()
        }
        NextStep::DropWhatWasAdded => "Add --purge to drop what was added.".into(),
    })
}

/// Names the MCP tool. What no tool can do is left to the user.
pub fn as_tool(step: &NextStep) -> Option<String> {
    Some(match step {
        NextStep::ListFiles(_) | NextStep::ListVersions => {
            "Call `list` with the file's name as `search` to find other snapshots of it.".into()
        }
        NextStep::ListSnapshotIds => "The `list` tool shows the ids.".into(),
        NextStep::ChooseSnapshot => {
            "The `list` tool shows them, and `diff` what each would change.".into()
        }
        NextStep::ListChanges => "The `changes` tool lists what has happened.".into(),
        NextStep::ShowChange => "The `diff` tool with its id lists its files.".into(),
        NextStep::SettleConflicts => {
            "Plan it again with on_conflict: \"keep\" to keep those later edits, or \"undo\" to replace them, \
            or with other paths."
                .into()
        }
        NextStep::Recover => "Ask the user to finish it or undo it first.".into(),
        other => return other.in_plain_words(),
    })
}
