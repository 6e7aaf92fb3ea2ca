//! From a command's text to the programs that it calls.

use tree_sitter::{Node, Parser, Tree};

use super::paths::join;
use super::programs::{self, Effect};
use super::word::Word;

/// Far above any real command. A longer or deeper one is not read.
const LONGEST_COMMAND: usize = 256 << 10;
const DEEPEST: usize = 200;

/// One program with its arguments.
pub(super) struct Call {
    /// Where it runs. `None` after a `cd` that cannot be followed.
    pub folder: Option<String>,
    /// The program, then its arguments. Wrappers such as `sudo` have been taken off.
    pub words: Vec<Word>,
    /// The files that its output is redirected to.
    pub outputs: Vec<Word>,
}

/// In the order in which they are typed. Empty if the command does not parse.
pub(super) fn calls(command: &str, folder: &str, home: Option<&str>) -> Vec<Call> {
    let mut walk = Walk {
        calls: Vec::new(),
        folder: Some(folder.into()),
        home: home.map(String::from),
        has_exited: false,
    };
    walk.script(command, 0);
    walk.calls
}

/// `None` if the command is too long, or does not parse.
pub(super) fn syntax_tree(source: &str) -> Option<Tree> {
    if source.len() > LONGEST_COMMAND {
        return None;
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    parser
        .parse(source, None)
        .filter(|tree| !tree.root_node().has_error())
}

struct Walk {
    calls: Vec<Call>,
    folder: Option<String>,
    home: Option<String>,
    /// An `exit` that no condition guards has ended the shell.
    has_exited: bool,
}

impl Walk {
    fn script(&mut self, source: &str, depth: usize) {
        if let Some(tree) = syntax_tree(source) {
            self.visit(tree.root_node(), source, depth);
        }
    }

    fn visit(&mut self, node: Node<'_>, source: &str, depth: usize) {
        if self.has_exited {
            return;
        } else if depth > DEEPEST {
            self.folder = None;
            return;
        }
        match node.kind() {
            // Defining a function runs none of it.
            "function_definition" => {}
            "command" => {
                self.visit_children(node, source, depth);
                self.command(node, source, depth);
            }
            "file_redirect" => {
                self.visit_children(node, source, depth);
                self.redirect(node, source);
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                self.in_subshell(|walk| walk.visit_children(node, source, depth));
            }
            _ => self.visit_children(node, source, depth),
        }
    }

    fn visit_children(&mut self, node: Node<'_>, source: &str, depth: usize) {
        for child in node.named_children(&mut node.walk()) {
            self.visit(child, source, depth + 1);
        }
    }

    /// A `cd` or an `exit` in a subshell ends with it.
    fn in_subshell(&mut self, run: impl FnOnce(&mut Self)) {
        let folder = self.folder.clone();
        run(self);
        self.folder = folder;
        self.has_exited = false;
    }

    fn command(&mut self, node: Node<'_>, source: &str, depth: usize) {
        let mut cursor = node.walk();
        let name = node
            .child_by_field_name("name")
            .and_then(|name| name.named_child(0));
        let typed = name
            .into_iter()
            .chain(node.children_by_field_name("argument", &mut cursor));
        let typed =
            Vec::from_iter(typed.map(|word| Word::read(word, source, self.home.as_deref())));
        let words = programs::without_wrappers(&typed);
        match programs::effect_on_shell(words) {
            Effect::None => self.calls.push(Call {
                folder: self.folder.clone(),
                words: words.into(),
                outputs: Vec::new(),
            }),
            Effect::ChangesFolder(to) => {
                self.folder = to.and_then(|to| join(self.folder.as_deref(), to))
            }
            Effect::Exits => {
                self.has_exited = node
                    .parent()
                    .is_some_and(|parent| parent.kind() == "program")
            }
            Effect::RunsScript(script) => self.in_subshell(|walk| walk.script(script, depth + 1)),
        }
    }

    fn redirect(&mut self, node: Node<'_>, source: &str) {
        let is_output = node
            .children(&mut node.walk())
            .any(|part| [">", ">>", ">|", "&>", "&>>"].contains(&part.kind()));
        if let Some(file) = node
            .child_by_field_name("destination")
            .filter(|_| is_output)
        {
            let outputs = vec![Word::read(file, source, self.home.as_deref())];
            self.calls.push(Call {
                folder: self.folder.clone(),
                words: Vec::new(),
                outputs,
            });
        }
    }
}
