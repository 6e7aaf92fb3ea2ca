//! Titles that several kinds of store give to their snapshots.

/// A title such as "Before “Add a test”".
pub(crate) fn of_prompt(when: &str, text: Option<&String>) -> String {
    text.map_or_else(
        || format!("{when} a prompt"),
        |text| format!("{when} “{text}”"),
    )
}
