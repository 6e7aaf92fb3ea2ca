//! What to do about an error, where the way to do it differs between the command line, MCP and the window.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NextStep {
    /// Look at the files of the snapshot with this id.
    ListFiles(String),
    ListVersions,
    ListSnapshotIds,
    ListChanges,
    /// Look at the files of the change.
    ShowChange,
    /// Choose a side for each conflict.
    SettleConflicts,
    ListOtherProjects,
    /// Choose a snapshot by its id, having seen what it would change.
    ChooseSnapshot,
    /// Look at the places that history refers to.
    ListPlaces,
    ListRoots,
    ListAddedStores,
    ListProtected,
    ListRowKeys,
    /// Check the path, or search for stores again.
    Scan,
    CheckVault,
    /// Finish or undo the interrupted restore.
    Recover,
    ReadNote,
    NameOneTable,
    CheckDatabasesAndTables,
    RestoreAsFile,
    /// Restore this table too.
    AddTable(String),
    /// Restore this table too, and remove what was added to it.
    AddTableExactly(String),
    /// Restore all rows of both tables, and remove those that were added.
    RestoreTablesExactly {
        parent: String,
        child: String,
    },
    RestoreTableExactly,
    RemoveWhatIsInTheWay,
    DropWhatWasAdded,
}

impl NextStep {
    /// The step in words that name no command, tool or button. `None` if it cannot be said without one.
    pub fn in_plain_words(&self) -> Option<String> {
        Some(match self {
            Self::ListVersions => "Try another version of it.".into(),
            Self::ChooseSnapshot => "Choose a snapshot from before the damage.".into(),
            Self::SettleConflicts => "Choose a side for each.".into(),
            Self::Scan => "Check the path.".into(),
            Self::Recover => "Finish it or undo it first.".into(),
            Self::NameOneTable => "Choose that table.".into(),
            Self::CheckDatabasesAndTables => "Check both names.".into(),
            Self::RestoreAsFile => "It can be restored as a whole file.".into(),
            Self::AddTable(table) => format!("Restore the table {table} too."),
            Self::AddTableExactly(table) => {
                format!("Restore the table {table} too, and remove what was added.")
            }
            Self::RestoreTablesExactly { parent, child } => {
                format!("Restore all of {parent} and {child}, and remove what was added.")
            }
            Self::RestoreTableExactly => {
                "Restore the whole table, and remove what was added.".into()
            }
            Self::RemoveWhatIsInTheWay | Self::DropWhatWasAdded => {
                "Restore its tables again, and remove what was added.".into()
            }
            Self::ListFiles(_)
            | Self::ListSnapshotIds
            | Self::ListChanges
            | Self::ShowChange
            | Self::ListOtherProjects
            | Self::ListPlaces
            | Self::ListRoots
            | Self::ListAddedStores
            | Self::ListProtected
            | Self::ListRowKeys
            | Self::CheckVault
            | Self::ReadNote => return None,
        })
    }
}
