//! From a word as it is typed to the arguments that it becomes: quotes, variables, substitutions, braces and `~`.

use std::rc::Rc;

use tree_sitter::Node;

use super::argument::{Argument, Certainty};
use super::files::{bare_letters, has_wildcard, matches, unescaped};
use super::parse::syntax_tree;
use super::programs::is_writer_mentioned;
use super::walk::Walk;
use crate::model::is_among;

const MOST_FROM_BRACES: usize = 1000;
/// A longer value is no path, and is not searched for a pattern.
const LONGEST_PATH: usize = 4096;
/// The shell sets these by itself, so the environment does not show them.
const SHELLS_OWN: &str = "RANDOM SRANDOM UID EUID PPID HOSTNAME OSTYPE MACHTYPE SECONDS EPOCHSECONDS LINENO REPLY OPTARG \
    OLDPWD BASHPID BASH_REMATCH _";

/// The arguments that one word is growing into. In their texts, each quoted letter that could mean more has a backslash.
#[derive(Default)]
struct Fields {
    done: Vec<Argument>,
    open: Option<Argument>,
}

impl Fields {
    fn add_bare(&mut self, text: &str, certainty: Certainty) {
        let open = self.open.get_or_insert_with(|| Argument::plain(""));
        // What is added to the name of a folder that stands for its files does not name them any better.
        if certainty >= Certainty::Endless || open.certainty < Certainty::Beneath {
            open.text.push_str(text);
        }
        open.certainty = open.certainty.max(certainty);
    }

    fn add_escaping(&mut self, text: &str, special: &str, certainty: Certainty) {
        let mut escaped = String::with_capacity(text.len());
        for letter in text.chars() {
            escaped.extend(special.contains(letter).then_some('\\'));
            escaped.push(letter);
        }
        self.add_bare(&escaped, certainty);
    }

    fn add_quoted(&mut self, text: &str, certainty: Certainty) {
        self.add_escaping(text, "\\{},~*?[", certainty);
    }

    fn end_field(&mut self) {
        self.done.extend(self.open.take());
    }

    /// Outside quotes, a value is split at blanks, and may be a glob.
    fn add_values(&mut self, values: &[Argument], is_quoted: bool) {
        for (place, Argument { text, certainty }) in values.iter().enumerate() {
            if place > 0 {
                self.end_field();
            }
            if *certainty == Certainty::Pattern {
                self.add_bare(text, Certainty::Plain);
            } else if is_quoted || *certainty >= Certainty::Beneath {
                self.add_quoted(text, *certainty);
            } else {
                for (place, part) in text.split_whitespace().enumerate() {
                    if place > 0 {
                        self.end_field();
                    }
                    self.add_escaping(part, "\\{},~", *certainty);
                }
            }
        }
    }
}

/// `a{b,c}` as `ab` and `ac`. `None` if that makes too many.
fn without_braces(pattern: String) -> Option<Vec<String>> {
    let mut pending = vec![pattern];
    let mut done = Vec::new();
    while let Some(pattern) = pending.pop() {
        let braces = (pattern.len() <= LONGEST_PATH).then(|| first_braces(&pattern));
        match braces.flatten() {
            Some((range, choices)) => {
                pending.extend(choices.iter().rev().map(|choice| {
                    [&pattern[..range.start], choice, &pattern[range.end..]].concat()
                }))
            }
            None => done.push(pattern),
        }
        if pending.len() + done.len() > MOST_FROM_BRACES {
            return None;
        }
    }
    Some(done)
}

/// The first pair of braces to close that holds a choice.
fn first_braces(pattern: &str) -> Option<(std::ops::Range<usize>, Vec<String>)> {
    // For each open brace, its place and those of its commas.
    let mut open = Vec::<Vec<usize>>::new();
    for (place, letter) in bare_letters(pattern) {
        match letter {
            '{' => open.push(vec![place]),
            ',' => open
                .last_mut()
                .into_iter()
                .for_each(|marks| marks.push(place)),
            '}' => {
                let Some(mut marks) = open.pop() else {
                    continue;
                };
                marks.push(place);
                let parts = marks
                    .windows(2)
                    .map(|ends| pattern[ends[0] + 1..ends[1]].to_owned());
                let parts = Vec::from_iter(parts);
                let choices = match &parts[..] {
                    [only] => numbers_in(only),
                    _ => Some(parts),
                };
                if let Some(choices) = choices {
                    return Some((marks[0]..place + 1, choices));
                }
            }
            _ => {}
        }
    }
    None
}

fn numbers_in(range: &str) -> Option<Vec<String>> {
    let (first, last) = range.split_once("..")?;
    let width = if first.starts_with('0') {
        first.len()
    } else {
        0
    };
    let numbers = first.parse::<u64>().ok()?..=last.parse().ok()?;
    let numbers = numbers.take(MOST_FROM_BRACES + 1);
    Some(numbers.map(|number| format!("{number:0width$}")).collect())
}

/// `${name%pattern}` and its like.
fn trimmed<'a>(text: &'a str, operator: &str, pattern: &str) -> &'a str {
    let mut cuts = Vec::from_iter((0..=text.len()).filter(|cut| text.is_char_boundary(*cut)));
    if matches!(operator, "%" | "##") {
        cuts.reverse();
    }
    let mut parts = cuts.into_iter().map(|cut| text.split_at(cut));
    let rest = if operator.starts_with('%') {
        parts.find_map(|(rest, end)| matches(pattern, end).then_some(rest))
    } else {
        parts.find_map(|(start, rest)| matches(pattern, start).then_some(rest))
    };
    rest.unwrap_or(text)
}

impl Walk<'_> {
    /// A glob stays a pattern, until a program is found to act on it.
    pub fn expand(&mut self, word: Node<'_>, source: &str) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for field in self.fields_of(word, source, false) {
            let Some(patterns) = without_braces(field.text) else {
                arguments.push(Argument::UNKNOWN);
                continue;
            };
            for text in patterns {
                let Argument { text, certainty } = self.with_home(Argument { text, ..field });
                arguments.push(if certainty <= Certainty::Pattern && has_wildcard(&text) {
                    Argument::plain(text).at_best(Certainty::Pattern)
                } else {
                    Argument::plain(unescaped(&text)).at_best(certainty)
                });
            }
        }
        if self.spend(
            arguments
                .iter()
                .map(|argument| argument.text.len() + 8)
                .sum(),
        ) {
            arguments
        } else {
            vec![Argument::UNKNOWN]
        }
    }

    /// The value of an assignment, which is neither split nor a glob.
    pub fn expand_value(&mut self, word: Node<'_>, source: &str) -> Vec<Argument> {
        let fields = self.fields_of(word, source, true).into_iter();
        let fields = fields.map(|field| self.with_home(field));
        fields
            .map(|field| field.with_text(unescaped(&field.text)))
            .collect()
    }

    fn fields_of(&mut self, word: Node<'_>, source: &str, is_quoted: bool) -> Vec<Argument> {
        let mut fields = Fields::default();
        self.add_part(&mut fields, word, source, is_quoted);
        fields.end_field();
        fields.done
    }

    fn with_home(&self, field: Argument) -> Argument {
        let Some(rest) = field.text.strip_prefix('~') else {
            return field;
        };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let home = self.variable("HOME").and_then(|home| home.first().cloned());
        let Some(home) = home.filter(|home| user.is_empty() || home.name() == user) else {
            return Argument::UNKNOWN;
        };
        let mut fields = Fields::default();
        fields.add_quoted(&home.text, home.certainty);
        fields.add_bare(rest, field.certainty);
        fields.open.unwrap_or(Argument::UNKNOWN)
    }

    fn add_part(&mut self, fields: &mut Fields, node: Node<'_>, source: &str, is_quoted: bool) {
        let typed = &source[node.byte_range()];
        // The parser counts the blanks between two expansions in a string as part of the second.
        let (blanks, typed) = typed.split_at(typed.len() - typed.trim_start().len());
        if is_quoted && !blanks.is_empty() {
            fields.add_quoted(blanks, Certainty::Plain);
        }
        let inside = |start: usize| {
            typed
                .get(start..typed.len().saturating_sub(1))
                .unwrap_or_default()
        };
        let values = match node.kind() {
            "word" | "number" | "brace_expression" | "extglob_pattern" | "$" | "==" => {
                return fields.add_bare(typed, Certainty::Plain);
            }
            "raw_string" => return fields.add_quoted(inside(1), Certainty::Plain),
            "ansi_c_string" if !typed.contains('\\') => {
                return fields.add_quoted(inside(2), Certainty::Plain);
            }
            "string" => return self.deeper(|walk| walk.add_string(fields, node, source)),
            "concatenation" | "command_name" => {
                for part in node.children(&mut node.walk()) {
                    self.deeper(|walk| walk.add_part(fields, part, source, is_quoted));
                }
                return;
            }
            "simple_expansion" => self.parameter(typed.get(1..).unwrap_or_default()),
            "expansion" => self.deeper(|walk| walk.parameter(inside(2))),
            "command_substitution" => self.substitute(node, source),
            _ => {
                self.run(node, source, &[]);
                vec![Argument::UNKNOWN]
            }
        };
        if self.spend(values.iter().map(|value| value.text.len() + 8).sum()) {
            fields.add_values(&values, is_quoted);
        } else {
            fields.add_bare("", Certainty::Unknown);
        }
    }

    fn add_string(&mut self, fields: &mut Fields, node: Node<'_>, source: &str) {
        let add_text = |fields: &mut Fields, range: std::ops::Range<usize>| {
            let mut text = String::new();
            let mut letters = source.get(range).unwrap_or_default().chars().peekable();
            while let Some(letter) = letters.next() {
                match letters.next_if(|next| letter == '\\' && "$`\"\\\n".contains(*next)) {
                    Some('\n') => {}
                    escaped => text.push(escaped.unwrap_or(letter)),
                }
            }
            fields.add_quoted(&text, Certainty::Plain);
        };
        let mut start = node.start_byte() + 1;
        for part in node.named_children(&mut node.walk()) {
            if part.kind() != "string_content" {
                add_text(fields, start..part.start_byte());
                self.add_part(fields, part, source, true);
                start = part.end_byte();
            }
        }
        add_text(fields, start..node.end_byte().saturating_sub(1));
    }

    /// The lines that the commands inside `$( )` or `<( )` print.
    pub fn substitute(&mut self, node: Node<'_>, source: &str) -> Vec<Argument> {
        let is_wanted =
            self.is_output_wanted || (self.spend(source.len() / 16) && is_writer_mentioned(source));
        let lines = self.wanting_output(is_wanted, |walk| {
            walk.in_subshell(|walk| walk.run_children(node, source, &[]))
        });
        // What prints nothing now may print something once the commands before it have run.
        if lines.is_empty() {
            vec![Argument::UNKNOWN]
        } else {
            lines
        }
    }

    /// `None` if it is not set, as far as can be seen.
    pub fn variable(&self, name: &str) -> Option<Rc<[Argument]>> {
        let one = |value: Argument| Some(Rc::from([value]));
        let variables = &self.shell.variables;
        if let Some(values) = variables.get(if name == "*" { "@" } else { name }) {
            return Some(values.clone());
        }
        match (name, name.parse::<usize>()) {
            ("PWD", _) => one(self
                .shell
                .folder
                .clone()
                .map_or(Argument::UNKNOWN, Argument::plain)),
            ("BASH_SOURCE", _) => self.variable("0"),
            (_, Ok(place @ 1..)) => one(variables.get("@")?.get(place - 1)?.clone()),
            _ if is_among(SHELLS_OWN, name)
                || !name.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
            {
                one(Argument::UNKNOWN)
            }
            _ => one(Argument::plain(self.surroundings?.variable(name)?)),
        }
    }

    /// The values of `$text` or `${text}`.
    fn parameter(&mut self, text: &str) -> Vec<Argument> {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let end = text
            .find(|letter| !is_in_name(letter))
            .unwrap_or(text.len());
        let Some((name, mut rest)) = text.split_at_checked(end.max(1)) else {
            return vec![Argument::UNKNOWN];
        };
        let mut values = self.variable(name).map(|values| values.to_vec());
        if let Some((subscript, after)) =
            rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            rest = after;
            values = values.map(|all| match subscript.parse::<usize>() {
                Ok(place) => Vec::from_iter(all.get(place).cloned()),
                Err(_) if matches!(subscript, "@" | "*") => all,
                Err(_) => {
                    Vec::from_iter(all.into_iter().map(|one| one.at_best(Certainty::Possible)))
                }
            });
        }
        let is_empty = values
            .iter()
            .flatten()
            .all(|value| value.known() == Some(""));
        let operators = [
            ":-", ":=", ":?", "-", "=", "?", "%%", "%", "##", "#", "//", "/",
        ];
        let Some((operator, operand)) = operators
            .iter()
            .find_map(|operator| Some((*operator, rest.strip_prefix(operator)?)))
        else {
            let unset = if self.shell.knows_all_variables {
                Argument::plain("")
            } else {
                Argument::UNKNOWN
            };
            return if rest.is_empty() {
                values.unwrap_or(vec![unset])
            } else {
                vec![Argument::UNKNOWN]
            };
        };
        match (operator, values) {
            (":-" | ":=" | "-" | "=", _) if is_empty && self.surroundings.is_some() => {
                let default = self.operand(operand);
                if operator.ends_with('=') {
                    self.set(name, [default.clone()]);
                }
                vec![default]
            }
            (_, Some(values)) if operator.starts_with(['%', '#', '/']) => {
                let (pattern, new) = match operand.split_once('/') {
                    Some(both) if operator.starts_with('/') => both,
                    _ => (operand, ""),
                };
                let [pattern, new] = [pattern, new].map(|text| self.operand(text));
                let edit = |value: &Argument| match (operator, pattern.known().zip(new.known())) {
                    _ if value.text.len() > LONGEST_PATH => Argument::UNKNOWN,
                    ("/" | "//", Some((old, _))) if has_wildcard(old) || old.is_empty() => {
                        Argument::UNKNOWN
                    }
                    ("/", Some((old, new))) => value.with_text(value.text.replacen(old, new, 1)),
                    ("//", Some((old, new))) if new.len() < 256 => {
                        value.with_text(value.text.replace(old, new))
                    }
                    ("%" | "%%" | "#" | "##", Some((pattern, _))) => {
                        value.with_text(trimmed(&value.text, operator, pattern))
                    }
                    _ => Argument::UNKNOWN,
                };
                values.iter().map(edit).collect()
            }
            (_, Some(values)) if !is_empty => values,
            _ => vec![Argument::UNKNOWN],
        }
    }

    /// The word after the operator in `${name:-word}`.
    fn operand(&mut self, text: &str) -> Argument {
        if !text.contains(['$', '"', '\'', '`', '\\', '~']) {
            return Argument::plain(text);
        }
        let source = format!("x={text}");
        let tree = self.spend(1000).then(|| syntax_tree(&source)).flatten();
        let root = tree.as_ref().map(tree_sitter::Tree::root_node);
        let value = root.and_then(|root| root.named_child(0)?.child_by_field_name("value"));
        let value = value.and_then(|value| self.expand_value(value, &source).pop());
        value.unwrap_or(Argument::UNKNOWN)
    }
}
