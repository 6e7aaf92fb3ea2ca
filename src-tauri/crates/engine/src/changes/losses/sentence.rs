//! Says in one sentence what a loss is.

use crate::history::StoreKind;
use crate::model::count_of;
use crate::shell::without_preamble;

/// A longer command is cut to this many characters.
const LONGEST_COMMAND: usize = 60;

pub(super) enum Cause<'a> {
    Command(&'a str),
    /// The command was running, but the person had time to do it themselves.
    DuringCommand(&'a str),
    Agent(String),
    Unknown,
}

pub(super) fn agent_title(name: &str) -> String {
    let store = StoreKind::all()
        .into_iter()
        .find(|store| store.kind == name);
    let hooked = crate::model::agent_title(name).unwrap_or("An agent");
    store.map_or(hooked.into(), |store| store.title)
}

/// The counts are of the files that were deleted, emptied and thrown back.
pub(super) fn sentence(cause: &Cause<'_>, counts: [usize; 3], project: &str) -> String {
    let listed = |word: &dyn Fn(usize, usize) -> String| {
        let present = counts
            .into_iter()
            .enumerate()
            .filter(|(_, count)| *count > 0);
        let mut parts = Vec::from_iter(present.map(|(harm, count)| word(harm, count)));
        let last = parts.pop().unwrap_or_default();
        if parts.is_empty() {
            last
        } else {
            format!("{} and {last}", parts.join(", "))
        }
    };
    let active = listed(&|harm, count| {
        let verb = ["deleted", "emptied", "threw away the changes to"][harm];
        format!("{verb} {}", count_of(count, "file"))
    });
    let passive = listed(&|harm, count| {
        let was = if count == 1 { "was" } else { "were" };
        let what = ["deleted", "emptied", "put back to an older version"][harm];
        format!("{} {was} {what}", count_of(count, "file"))
    });
    let from = if counts[1..] == [0, 0] { "from" } else { "in" };
    match cause {
        Cause::Command(command) => format!("{} {active} in {project}.", quoted_command(command)),
        Cause::Agent(agent) => format!("{agent} {active} in {project}."),
        Cause::DuringCommand(command) => format!(
            "{passive} {from} {project} while {} ran.",
            quoted_command(command)
        ),
        Cause::Unknown => format!("{passive} {from} {project}."),
    }
}

/// A command in backticks, short enough for a notification or a menu.
pub fn quoted_command(command: &str) -> String {
    let rest = without_preamble(command);
    let command = if command.chars().count() > LONGEST_COMMAND && rest != command {
        &format!("… {rest}")
    } else {
        command
    };
    match command.char_indices().nth(LONGEST_COMMAND) {
        Some((end, _)) => format!("`{}…`", &command[..end]),
        None => format!("`{command}`"),
    }
}
