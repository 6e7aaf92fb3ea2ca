//! What agents put before the part of a command that does something: `set -e`, `cd`, comments and looking around.

use tree_sitter::Node;

use super::parse::syntax_tree;
use super::read_only::is_read_only;

/// Far more statements than any preamble has.
const MOST_SKIPPED: usize = 50;

/// The command from its first statement that may change a file. All of it, if there is none or it does not parse.
pub(crate) fn without_preamble(command: &str) -> &str {
    let Some(tree) = syntax_tree(command) else {
        return command;
    };
    let mut waiting = vec![tree.root_node()];
    let statements = std::iter::from_fn(|| {
        while let Some(node) = waiting.pop() {
            if !matches!(node.kind(), "program" | "list") {
                return Some(node);
            }
            let children = Vec::from_iter(node.named_children(&mut node.walk()));
            waiting.extend(children.into_iter().rev());
        }
        None
    });
    let first = statements
        .take(MOST_SKIPPED)
        .find(|node| !is_preamble(*node, command));
    first.map_or(command, |node| &command[node.start_byte()..])
}

fn is_preamble(statement: Node<'_>, source: &str) -> bool {
    let text = &source[statement.byte_range()];
    let sets_up = matches!(
        statement.kind(),
        "variable_assignment" | "declaration_command"
    ) || (statement.kind() == "command" && text.starts_with("set "));
    statement.kind() == "comment" || (sets_up && !text.contains(['`', '('])) || is_read_only(text)
}

#[cfg(test)]
#[test]
fn only_what_changes_nothing_is_left_off() {
    for (command, rest) in [
        (
            "set -e\n# tidy\nX=1; cd a && ls -la && rm -rf src\nls",
            "rm -rf src\nls",
        ),
        (
            "echo hunter2 | login && rm a",
            "echo hunter2 | login && rm a",
        ),
        ("X=$(rm a); rm b", "X=$(rm a); rm b"),
        ("ls; pwd", "ls; pwd"),
        ("ls; rm 'a", "ls; rm 'a"),
    ] {
        assert_eq!(without_preamble(command), rest);
    }
}
