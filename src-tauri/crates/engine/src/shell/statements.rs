//! Following a script statement by statement. Every branch is taken, since any of them may be.

use std::rc::Rc;

use tree_sitter::Node;

use super::argument::{Argument, Certainty, joined, lines_of};
use super::effect::Harm;
use super::parse::syntax_tree_with_errors;
use super::programs::is_writer_mentioned;
use super::walk::{Made, Walk};

/// What starting the parser costs, in fuel.
const COST_OF_PARSING: usize = 2000;

fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    Vec::from_iter(node.children_by_field_name(name, &mut node.walk()))
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    Vec::from_iter(node.named_children(&mut node.walk()))
}

/// The command that a redirection after `statement` belongs to.
fn last_command(mut statement: Node<'_>) -> Option<Node<'_>> {
    while matches!(statement.kind(), "list" | "pipeline") {
        statement = children(statement).pop()?;
    }
    Some(statement).filter(|last| last.kind() == "command")
}

/// Each method takes the lines of the statement's input, and returns those of its output.
impl Walk<'_> {
    pub fn script(&mut self, source: &str, input: &[Argument]) -> Vec<Argument> {
        let has_fuel = self.spend(COST_OF_PARSING + 8 * source.len());
        let tree = has_fuel.then(|| syntax_tree_with_errors(source)).flatten();
        let is_broken = tree
            .as_ref()
            .is_none_or(|tree| tree.root_node().has_error());
        if is_broken {
            self.may_write();
            self.shell.is_guessing = true;
        }
        match tree {
            Some(tree) => self.run(tree.root_node(), source, input),
            None => vec![Argument::UNKNOWN],
        }
    }

    pub fn run(&mut self, node: Node<'_>, source: &str, input: &[Argument]) -> Vec<Argument> {
        if self.shell.has_exited {
            return Vec::new();
        }
        self.deeper(|walk| match node.kind() {
            "command" => walk.command(node, source, input),
            "redirected_statement" => walk.redirected(node, source, input),
            "pipeline" => walk.pipeline(node, source, input),
            "for_statement" => walk.for_loop(node, source),
            "while_statement" => walk.while_loop(node, source, input),
            "variable_assignment" => walk.assign(node, source),
            "function_definition" => walk.define(node, source),
            "subshell" | "command_substitution" | "process_substitution" => {
                walk.in_subshell(|walk| walk.run_children(node, source, input))
            }
            kind => {
                // A test may be what keeps an empty variable from doing harm.
                walk.shell.knows_all_variables &= !matches!(
                    kind,
                    "test_command"
                        | "case_statement"
                        | "c_style_for_statement"
                        | "unset_command"
                        | "arithmetic_expansion"
                );
                walk.run_children(node, source, input)
            }
        })
    }

    pub fn run_children(
        &mut self,
        node: Node<'_>,
        source: &str,
        input: &[Argument],
    ) -> Vec<Argument> {
        let mut output = Vec::new();
        for child in children(node) {
            output.extend(self.run(child, source, input));
        }
        output
    }

    /// Defining a function runs none of it.
    fn define(&mut self, node: Node<'_>, source: &str) -> Vec<Argument> {
        let text = |field| Some(&source[node.child_by_field_name(field)?.byte_range()]);
        if let Some((name, body)) = text("name").zip(text("body")) {
            self.shell.functions.insert(name.into(), body.into());
        }
        Vec::new()
    }

    fn assign(&mut self, node: Node<'_>, source: &str) -> Vec<Argument> {
        let mut values = match node.child_by_field_name("value") {
            Some(array) if array.kind() == "array" => self.expand_all(&children(array), source),
            Some(value) => self.expand_value(value, source),
            None => vec![Argument::plain("")],
        };
        let (name, value) = source[node.byte_range()]
            .split_once('=')
            .unwrap_or_default();
        let plain_name = name.split(['[', '+']).next().unwrap_or_default();
        if name.ends_with('+') && value.starts_with('(') {
            let earlier = self.variable(plain_name).unwrap_or_default();
            self.spend(earlier.iter().map(|value| value.text.len() + 8).sum());
            values.splice(..0, earlier.iter().cloned());
        } else if name != plain_name {
            values = vec![Argument::UNKNOWN];
        }
        self.set(plain_name, values);
        Vec::new()
    }

    fn expand_all(&mut self, words: &[Node<'_>], source: &str) -> Vec<Argument> {
        let arguments = Vec::from_iter(words.iter().flat_map(|word| self.expand(*word, source)));
        self.globbed(&arguments)
    }

    fn pipeline(&mut self, node: Node<'_>, source: &str, input: &[Argument]) -> Vec<Argument> {
        let mut lines = self.copy_of(input);
        for stage in children(node) {
            let rest = &source[stage.end_byte()..node.end_byte()];
            let is_wanted =
                self.is_output_wanted || (self.spend(rest.len()) && is_writer_mentioned(rest));
            // The parser puts `cd a && b > c | d` in one pipeline, though the `cd` is in none.
            let is_outside = stage.kind() == "redirected_statement"
                && stage
                    .child_by_field_name("body")
                    .is_some_and(|body| body.kind() == "list");
            let run = |walk: &mut Self| {
                walk.wanting_output(is_wanted, |walk| walk.run(stage, source, &lines))
            };
            lines = if is_outside {
                run(self)
            } else {
                self.in_subshell(run)
            };
        }
        lines
    }

    /// Runs `body` for each item. If they are too many, it runs once more for all that are left.
    pub fn for_each(
        &mut self,
        items: &[Argument],
        mut body: impl FnMut(&mut Self, Argument) -> Vec<Argument>,
    ) -> Vec<Argument> {
        let mut output = Vec::new();
        for (place, item) in items.iter().enumerate() {
            if place > 0 && self.is_tired() {
                let folder = item.text.rsplit_once('/').map_or(".", |(folder, _)| folder);
                output.extend(body(
                    self,
                    item.with_text(folder).at_best(Certainty::Endless),
                ));
                break;
            }
            output.extend(body(self, item.clone()));
        }
        output
    }

    fn for_loop(&mut self, node: Node<'_>, source: &str) -> Vec<Argument> {
        let (Some(variable), Some(body)) = (
            node.child_by_field_name("variable"),
            node.child_by_field_name("body"),
        ) else {
            return Vec::new();
        };
        let items = match &fields(node, "value")[..] {
            [] => self.variable("@").unwrap_or_default().to_vec(),
            words => self.expand_all(words, source),
        };
        self.for_each(&items, |walk, item| {
            walk.set(&source[variable.byte_range()], [item]);
            walk.run(body, source, &[])
        })
    }

    /// One that reads its input goes round once for each line.
    fn while_loop(&mut self, node: Node<'_>, source: &str, input: &[Argument]) -> Vec<Argument> {
        if input.is_empty() {
            return self.run_children(node, source, &[]);
        }
        self.for_each(input, |walk, line| walk.run_children(node, source, &[line]))
    }

    fn command(&mut self, node: Node<'_>, source: &str, input: &[Argument]) -> Vec<Argument> {
        let mut words = [fields(node, "name"), fields(node, "argument")].concat();
        // The parser takes the arguments after a redirection for more destinations.
        let outer = std::iter::successors(node.parent(), Node::parent)
            .find(|outer| !matches!(outer.kind(), "list" | "pipeline"));
        if let Some(outer) = outer.filter(|outer| outer.kind() == "redirected_statement")
            && outer.child_by_field_name("body").and_then(last_command) == Some(node)
        {
            for redirect in fields(outer, "redirect") {
                words.extend(fields(redirect, "destination").into_iter().skip(1));
                words.extend(fields(redirect, "argument"));
            }
        }
        let arguments = Vec::from_iter(words.iter().flat_map(|word| self.expand(*word, source)));
        let parts = children(node);
        // An assignment before a program is for that program alone.
        let mut hidden = Vec::<(&str, Option<Rc<[Argument]>>)>::new();
        for assignment in parts
            .iter()
            .filter(|part| part.kind() == "variable_assignment")
        {
            let name = source[assignment.byte_range()]
                .split('=')
                .next()
                .unwrap_or_default();
            hidden.push((name, self.shell.variables.get(name).cloned()));
            self.assign(*assignment, source);
        }
        let redirected = self.input_from(&parts, source);
        let parent = node.parent().map_or("", |parent| parent.kind());
        let output = match arguments.first().and_then(Argument::known) {
            Some("exit") => {
                self.shell.has_exited = parent == "program";
                Vec::new()
            }
            Some("cd") if parent != "list" && !self.can_enter(&arguments) => Vec::new(),
            _ => self.call(&arguments, redirected.as_deref().unwrap_or(input)),
        };
        for (name, value) in hidden.into_iter().rev() {
            match value {
                Some(value) => self.set(name, value),
                None => drop(self.shell.variables.remove(name)),
            }
        }
        self.output_to(&parts, source, output)
    }

    /// After a `cd` that fails, the next line runs where the shell was. An earlier program may yet make the folder.
    fn can_enter(&mut self, arguments: &[Argument]) -> bool {
        let [_, to] = arguments else { return true };
        let is_missing = to.certainty == Certainty::Plain
            && !to.text.starts_with('-')
            && self.is_folder(to) == Some(false);
        self.shell.is_guessing |= is_missing;
        !is_missing
    }

    fn redirected(&mut self, node: Node<'_>, source: &str, input: &[Argument]) -> Vec<Argument> {
        let mut parts = children(node);
        let body = node.child_by_field_name("body");
        parts.retain(|part| Some(*part) != body);
        let redirected = self.input_from(&parts, source);
        let input = redirected.as_deref().unwrap_or(input);
        let output = body.map(|body| self.run(body, source, input));
        self.output_to(&parts, source, output.unwrap_or_default())
    }

    /// `None` if none of `parts` redirects the input.
    fn input_from(&mut self, parts: &[Node<'_>], source: &str) -> Option<Vec<Argument>> {
        let mut input = None;
        for part in parts {
            let inner = children(*part);
            match (part.kind(), inner.last()) {
                ("heredoc_redirect", _) => {
                    let body = inner.iter().find(|inner| inner.kind() == "heredoc_body");
                    input = body.map(|body| lines_of(&source[body.byte_range()]));
                }
                ("herestring_redirect", Some(word)) => {
                    input = Some(self.expand_value(*word, source))
                }
                ("file_redirect", Some(from)) if has_operator(*part, &["<"]) => {
                    input = Some(if from.kind() == "process_substitution" {
                        self.substitute(*from, source)
                    } else {
                        let file = self.expand(*from, source).pop();
                        let text = file.and_then(|file| self.text_of_file(&file));
                        text.map_or(vec![Argument::UNKNOWN], |text| lines_of(&text))
                    });
                }
                _ => {}
            }
        }
        self.spend(input.iter().flatten().map(|line| line.text.len() + 8).sum());
        input
    }

    /// Returns what is left of `output`.
    fn output_to(
        &mut self,
        parts: &[Node<'_>],
        source: &str,
        mut output: Vec<Argument>,
    ) -> Vec<Argument> {
        for part in parts {
            match part.kind() {
                "file_redirect" => self.write_file(*part, source, &mut output),
                // The rest of the line that begins a here-document is inside it.
                "heredoc_redirect" => {
                    let inner = children(*part);
                    output = self.deeper(|walk| walk.output_to(&inner, source, output));
                    for rest in inner.iter().filter(|inner| inner.kind() != "file_redirect") {
                        let printed = self.run(*rest, source, &output);
                        if rest.kind() == "pipeline" {
                            output = printed;
                        }
                    }
                }
                _ => {}
            }
        }
        output
    }

    fn write_file(&mut self, redirect: Node<'_>, source: &str, output: &mut Vec<Argument>) {
        let harm = match redirect {
            _ if has_operator(redirect, &[">", ">|", "&>", ">&"]) => Harm::Overwrites,
            _ if has_operator(redirect, &[">>", "&>>"]) => Harm::Changes,
            _ => return,
        };
        let Some(to) = redirect.child_by_field_name("destination") else {
            return;
        };
        if to.kind() == "number" && has_operator(redirect, &[">&"]) {
            return;
        }
        let is_of_errors = source[redirect.byte_range()].starts_with('2');
        let written = if is_of_errors {
            Vec::new()
        } else {
            std::mem::take(output)
        };
        for file in self.expand_all(&[to], source) {
            if file.text != "/dev/null" {
                self.may_write();
            }
            let path = self
                .affect(&file, harm, false)
                .map(|effect| effect.path.clone());
            if let Some((path, text)) = path.zip(joined(&written, "\n"))
                && harm == Harm::Overwrites
                && !text.is_empty()
                && self.spend(text.len())
            {
                self.made.insert(path, Made::Text(text));
            }
        }
    }
}

fn has_operator(redirect: Node<'_>, operators: &[&str]) -> bool {
    redirect
        .children(&mut redirect.walk())
        .any(|part| operators.contains(&part.kind()))
}
