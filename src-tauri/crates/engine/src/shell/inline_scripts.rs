//! The plain paths in a script for Python, Node and the like. Its language is not parsed: a string that is handed
//! straight to a function that removes is a target, and any other may be one if the script writes at all.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::argument::{Argument, Certainty, joined};
use super::effect::Harm;
use super::files::has_wildcard;
use super::operands::Sorted;
use super::programs::is_writer_mentioned;
use super::walk::Walk;
use crate::model::is_among;

const INTERPRETERS: &str = "python pypy node nodejs deno bun tsx ts-node ruby perl php";
const MOST_STRINGS: usize = 200;

const STRING: &str = r#"'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`]*`"#;
/// The ways to say "the home folder" with no string of its own.
const HOME: &str = r#"(?:\w+\.)*(?:home|homedir|home_dir)\(\)|Dir\.home|process\.env\.HOME|\$ENV\{HOME\}|(?:\w+\.)*(?:environ(?:\.get)?|getenv|ENV|env\.get)[\[(]['"]HOME['"][\])]"#;

fn pattern(text: &str) -> Option<Regex> {
    Regex::new(text).ok()
}

static PIECE: LazyLock<Option<Regex>> = LazyLock::new(|| pattern(&format!("{HOME}|{STRING}")));
static WRITES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r#"(?i)rmtree|remove|unlink|\brm|rmdir|rename|\.replace\(|move|copy|\bcp|truncate|write|delete|put_contents|to_csv|\.save|dump|execute|system|exec|subprocess|spawn|['"](?:[wa]b?\+?|r\+|>)"#,
    )
});
/// A variable that is set to a path which starts at the home folder or the root.
static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(&format!(
        r#"\b(\w+) *= *((?:[\w.]+\()*(?:{HOME}|['"][~/])[^\n;]{{0,200}})"#
    ))
});
static STRING_OR_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| pattern(&format!(r"{STRING}|[\w.]+")));
/// What comes just before the path that a call removes.
static REMOVES_NEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r"\b(?:rmtree|os\.remove|unlink|rm|rm_r|rm_rf|remove_tree|Deno\.remove)(?:Sync)?[( ]\s*(?:[\w.]*(?:Path|expanduser|expandvars|expand_path|join)\()*f?$",
    )
});
/// What stands between two parts of one path.
static JOINS: LazyLock<Option<Regex>> =
    LazyLock::new(|| pattern(r"^\)?\s*(?:[,/+.]|\.joinpath\(|\.r?glob\()\s*f?$"));

fn is_match(pattern: &LazyLock<Option<Regex>>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text))
}

pub(super) fn is_interpreter(name: &str) -> bool {
    is_among(
        INTERPRETERS,
        name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'),
    )
}

/// A string, or the home folder, with the script's text between it and the piece before.
struct Piece<'a> {
    text: String,
    before: &'a str,
    after: &'a str,
}

/// The script with each variable that holds a path spelled out wherever it is used.
fn with_paths_spelled_out(script: &str) -> String {
    let assignments = ASSIGNMENT
        .iter()
        .flat_map(|pattern| pattern.captures_iter(script));
    let values = HashMap::<&str, &str>::from_iter(assignments.map(|found| {
        let (_, [name, value]) = found.extract();
        (name, value)
    }));
    let Some(pattern) = STRING_OR_NAME.as_ref().filter(|_| !values.is_empty()) else {
        return script.into();
    };
    let mut uses = 0..MOST_STRINGS;
    let spelled = pattern.replace_all(script, |found: &regex_lite::Captures<'_>| {
        let (name, rest) = found[0].split_at(found[0].find('.').unwrap_or(found[0].len()));
        let is_set_here = found
            .get(0)
            .is_some_and(|all| script[all.end()..].trim_start().starts_with('='));
        match values
            .get(name)
            .filter(|_| !is_set_here && uses.next().is_some())
        {
            Some(value) => format!("{value}{rest}"),
            None => found[0].to_string(),
        }
    });
    spelled.into_owned()
}

fn pieces<'a>(script: &'a str, home: &str) -> Vec<Piece<'a>> {
    let mut end = 0;
    let found = PIECE.iter().flat_map(|pattern| pattern.find_iter(script));
    let piece = |found: regex_lite::Match<'a>| {
        let typed = found.as_str();
        let mut text = match typed.strip_prefix(['\'', '"', '`']) {
            Some(inside) => inside[..inside.len() - 1].replace("\\\\", "/"),
            None => home.into(),
        };
        for spelling in [
            "${HOME}",
            "$HOME",
            "$ENV{HOME}",
            "${process.env.HOME}",
            "${os.homedir()}",
            "{Path.home()}",
            "#{Dir.home}",
            "{home}",
            "${home}",
        ] {
            text = text.replace(spelling, home);
        }
        if text == "~" || text.starts_with("~/") {
            text = text.replacen('~', home, 1);
        }
        let before = &script[std::mem::replace(&mut end, found.end())..found.start()];
        Piece {
            text,
            before,
            after: &script[end..],
        }
    };
    found.take(MOST_STRINGS).map(piece).collect()
}

impl Walk<'_> {
    pub fn interpreter(&mut self, arguments: &[Argument], input: &[Argument]) {
        self.note_busy_folder();
        if self.surroundings.is_none() {
            return;
        }
        let inline_flags = "-c -e -E -p -r --eval";
        let sorted = Sorted::new(arguments, inline_flags);
        let inline = sorted.values_of(inline_flags).next();
        let mut operands = &sorted.operands[..];
        let verb = operands
            .first()
            .filter(|verb| is_among("run eval", &verb.text));
        operands = &operands[usize::from(verb.is_some())..];
        let (script, is_in_file) = match (inline, operands.first()) {
            _ if sorted.has_any("-m") => return,
            (Some(script), _) => (script.known().map(String::from), false),
            (None, Some(script)) if verb.is_some_and(|verb| verb.text == "eval") => {
                (Some(script.text.clone()), false)
            }
            (None, Some(file)) if !sorted.flags.contains(&"-") => {
                operands = &operands[1..];
                (self.text_of_file(file), true)
            }
            _ => (joined(input, "\n"), false),
        };
        let Some(script) =
            script.filter(|script| self.spend(8 * script.len()) && is_match(&WRITES, script))
        else {
            return;
        };
        self.in_subshell(|walk| {
            walk.shell.is_guessing |= is_in_file;
            walk.strings_in(&script, is_in_file);
            for operand in walk.globbed(operands).iter().filter(|_| !is_in_file) {
                walk.affect(operand, Harm::Mentions, true);
            }
        });
    }

    /// A program in a file names many paths that it only reads, so there only the removals count.
    fn strings_in(&mut self, script: &str, is_in_file: bool) {
        let home = self.variable("HOME").unwrap_or_default();
        let script = with_paths_spelled_out(script);
        let pieces = pieces(&script, home.first().map_or("~", |home| &home.text));
        for run in pieces.chunk_by(|_, next| is_match(&JOINS, next.before)) {
            let texts = Vec::from_iter(run.iter().map(|piece| piece.text.as_str()));
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let path = Argument::plain(texts.join("/"));
            let before = first.before.rsplit(['\n', ';']).next().unwrap_or_default();
            if is_match(&REMOVES_NEXT, before) {
                // More may be added to it, from a variable.
                let after = last.after.trim_start_matches([')', ' ']);
                let is_whole = after.is_empty()
                    || after.starts_with(['\n', ';'])
                    || after.starts_with(", {")
                    || after.starts_with(",{")
                    || after.starts_with(", ignore_errors");
                let harm = if is_whole && !path.text.contains(['{', '$']) {
                    Harm::Removes
                } else {
                    Harm::Mentions
                };
                self.affect(&path, harm, true);
            } else if is_writer_mentioned(texts[0].split(' ').next().unwrap_or_default()) {
                // It may be a command for `system` or `subprocess`.
                self.in_subshell(|walk| {
                    walk.shell.is_guessing = true;
                    walk.shell.knows_all_variables = false;
                    match texts[..] {
                        [command] => walk.script(command, &[]),
                        _ => walk.call(
                            &Vec::from_iter(texts.iter().map(|text| Argument::plain(*text))),
                            &[],
                        ),
                    }
                });
            }
            // A comma may part two arguments of a call as well as two names of a path.
            let singles = texts
                .iter()
                .filter(|_| texts.len() > 1)
                .map(|text| Argument::plain(*text));
            for candidate in singles
                .chain([path])
                .filter(|text| !is_in_file && !is_among(". .. / ./ ../", &text.text))
            {
                let certainty = if has_wildcard(&candidate.text) && candidate.text.contains('/') {
                    Certainty::Pattern
                } else {
                    Certainty::Plain
                };
                for path in self.globbed(&[candidate.at_best(certainty)]) {
                    self.affect(&path, Harm::Mentions, true);
                }
            }
        }
    }
}
