//! From a command's text to its syntax tree.

use tree_sitter::{Parser, Tree};

/// Far above any real command. A longer one is not read.
pub(super) const LONGEST_COMMAND: usize = 256 << 10;

/// `None` if the command is too long, or does not parse.
pub(super) fn syntax_tree(source: &str) -> Option<Tree> {
    syntax_tree_with_errors(source).filter(|tree| !tree.root_node().has_error())
}

/// As much as can be made of it. The shell runs the lines before a mistake, and accepts a few forms that the parser lacks.
pub(super) fn syntax_tree_with_errors(source: &str) -> Option<Tree> {
    if source.len() > LONGEST_COMMAND {
        return None;
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    parser.parse(source, None)
}
