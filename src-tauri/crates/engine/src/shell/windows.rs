//! The commands of PowerShell and cmd that remove, move or overwrite. Their grammars are not parsed, so none is ever
//! proved read-only.

use super::argument::{Argument, Certainty, joined};
use super::effect::Harm;
use super::files::has_wildcard;
use super::parse::LONGEST_COMMAND;
use super::walk::Walk;
use crate::model::is_among;

/// The names of each command, in lower case, and the program that does the same.
const COMMANDS: &[(&str, &str)] = &[
    ("remove-item ri rm del erase rd rmdir", "rm"),
    ("move-item mi mv move", "mv"),
    ("copy-item cpi cp copy", "cp"),
    ("set-content clear-content out-file", "tee"),
    ("set-location sl cd chdir pushd push-location", "cd"),
];
/// Their values are no paths.
const VALUE_PARAMETERS: &str =
    "-erroraction -ea -value -encoding -filter -include -exclude -inputobject";

/// A colon may join these to their values, as in `-Path:a.txt`.
const JOINED_PARAMETERS: &str =
    "-path -literalpath -lp -filepath -destination -filter -include -exclude";

#[derive(Default)]
struct Token {
    text: String,
    /// Single quotes keep PowerShell from expanding variables.
    is_literal: bool,
    is_operator: bool,
}

/// Splits a script into words and the operators `;`, `|`, `=`, `>` and `>>`. All that ends a statement is `;`.
fn tokens(script: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut open = None::<Token>;
    let mut letters = script.chars().peekable();
    while let Some(letter) = letters.next() {
        let operator = match letter {
            '"' | '\'' => {
                let token = open.get_or_insert_default();
                token.is_literal = letter == '\'';
                token
                    .text
                    .extend(letters.by_ref().take_while(|next| *next != letter));
                continue;
            }
            '`' => {
                letters.next_if_eq(&'\r');
                if let Some(next) = letters.next().filter(|next| *next != '\n') {
                    open.get_or_insert_default().text.push(next);
                }
                continue;
            }
            '{' if open.as_ref().is_some_and(|token| token.text.ends_with('$')) => {
                open.get_or_insert_default()
                    .text
                    .extend(letters.by_ref().take_while(|next| *next != '}'));
                continue;
            }
            '#' if open.is_none() => {
                letters.find(|next| *next == '\n');
                ";"
            }
            '>' => {
                open.take_if(|stream| is_among("1 2 *", &stream.text));
                if letters.next_if_eq(&'&').is_some() {
                    letters.next();
                    ""
                } else if letters.next_if_eq(&'>').is_some() {
                    ">>"
                } else {
                    ">"
                }
            }
            '|' if letters.next_if_eq(&'|').is_none() => "|",
            ';' | '\n' | '&' | '|' | '{' | '}' => ";",
            '=' => "=",
            ' ' | '\t' | '\r' | ',' => "",
            ':' if open
                .as_ref()
                .is_some_and(|token| is_among(JOINED_PARAMETERS, &token.text.to_lowercase())) =>
            {
                ""
            }
            _ => {
                open.get_or_insert_default().text.push(letter);
                continue;
            }
        };
        tokens.extend(open.take());
        tokens.extend((!operator.is_empty()).then(|| Token {
            text: operator.into(),
            is_literal: true,
            is_operator: true,
        }));
    }
    tokens.extend(open);
    tokens
}

impl Walk<'_> {
    /// `cmd /c …` or `powershell -Command …`.
    pub fn windows_shell(&mut self, name: &str, arguments: &[Argument]) {
        let flags = if name == "cmd" {
            "/c //c /k"
        } else {
            "-c -command"
        };
        let start = arguments
            .iter()
            .position(|word| is_among(flags, &word.text.to_lowercase()));
        let quote = |word: &Argument| {
            if word.text.contains(' ') {
                word.with_text(format!("\"{}\"", word.text))
            } else {
                word.clone()
            }
        };
        let script = match start.map(|start| &arguments[start + 1..]) {
            Some([script]) => script.known().map(String::from),
            Some(words) => joined(&Vec::from_iter(words.iter().map(quote)), " "),
            None => None,
        };
        self.in_subshell(|walk| walk.windows_script(&script.unwrap_or_default()));
    }

    pub fn windows_script(&mut self, script: &str) {
        self.note_busy_folder();
        if script.len() > LONGEST_COMMAND || !self.spend(8 * script.len()) {
            return;
        }
        let is = |token: &Token, operator: &str| token.is_operator && token.text == operator;
        for statement in tokens(script).split(|token| is(token, ";")) {
            if let [variable, equals, value @ ..] = statement
                && is(equals, "=")
                && let Some(name) = variable.text.strip_prefix('$')
            {
                let value = if let [value] = value {
                    self.windows_word(value)
                } else {
                    Argument::UNKNOWN
                };
                self.set(&name.to_uppercase(), [value]);
                continue;
            }
            let mut listed = Vec::new();
            for stage in statement.split(|token| is(token, "|")) {
                let mut words = Vec::new();
                let mut tokens = stage.iter();
                while let Some(token) = tokens.next() {
                    if !token.text.starts_with('>') || !token.is_operator {
                        words.push(token);
                    } else if let Some(file) = tokens
                        .next()
                        .filter(|file| !file.text.eq_ignore_ascii_case("nul"))
                    {
                        let harm = if token.text == ">" {
                            Harm::Overwrites
                        } else {
                            Harm::Changes
                        };
                        self.affect(&self.windows_word(file), harm, false);
                    }
                }
                self.windows_command(&words, &mut listed);
            }
        }
    }

    /// `listed` is what the stages before it in its pipeline have listed.
    fn windows_command(&mut self, words: &[&Token], listed: &mut Vec<Argument>) {
        let Some((name, words)) = words.split_first() else {
            return;
        };
        let name = name.text.to_lowercase();
        let (mut paths, mut destination) = (Vec::new(), None);
        let (mut is_recursive, mut is_filtered) = (false, false);
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            let flag = word.text.to_lowercase();
            let is_switch = flag.len() <= 2 && flag.starts_with('/')
                || flag.starts_with("/s/") && flag.len() == 4
                || flag == "/q/s";
            match flag.as_str() {
                "-whatif" => return,
                "-destination" => destination = rest.next().map(|to| self.windows_word(to)),
                _ if is_among(VALUE_PARAMETERS, &flag) => {
                    is_filtered |= is_among("-filter -include -exclude", &flag);
                    rest.next();
                }
                _ if flag.starts_with('-') || is_switch => {
                    is_recursive |= flag.starts_with("-r") || flag.contains("/s")
                }
                _ => paths.push(self.windows_word(word)),
            }
        }
        let is_listing = is_among("get-childitem gci ls dir get-item", &name);
        if paths.is_empty() && is_listing {
            paths.push(Argument::plain("."));
        }
        let program = COMMANDS
            .iter()
            .find(|(names, _)| is_among(names, &name))
            .map(|(_, program)| *program);
        // With a pattern, `del /s` goes into every folder beside it.
        let is_search = is_recursive && (is_listing || is_among("del erase", &name));
        for path in paths
            .iter_mut()
            .filter(|_| is_filtered || is_listing || is_search)
        {
            if path.certainty == Certainty::Pattern && is_search {
                *path =
                    Argument::plain(path.text.rsplit_once('/').map_or(".", |(folder, _)| folder));
            }
            if path.certainty != Certainty::Pattern {
                *path = path.clone().at_best(Certainty::Beneath);
            }
        }
        match program {
            _ if is_listing => {
                *listed = Vec::from_iter(
                    self.globbed(&paths)
                        .into_iter()
                        .map(|path| path.at_best(Certainty::Possible)),
                )
            }
            Some(program) => {
                let mut call = vec![Argument::plain(program)];
                // `del` empties a folder that it is given.
                call.extend(
                    (is_recursive || is_among("del erase", &name)).then(|| Argument::plain("-r")),
                );
                if program == "tee" {
                    paths.truncate(1);
                } else {
                    call.append(listed);
                }
                call.extend(paths.into_iter().chain(destination));
                self.call(&call, &[]);
            }
            None if is_among("cmd cmd.exe", &name) => {
                let words = Vec::from_iter(words.iter().map(|word| Argument::plain(&word.text)));
                self.deeper(|walk| walk.windows_shell("cmd", &words));
            }
            None => {}
        }
    }

    /// Expands `~`, `$name`, `$env:NAME` and `%NAME%`, and turns backslashes into slashes.
    fn windows_word(&self, token: &Token) -> Argument {
        let mut rest = token.text.as_str();
        let mut word = Argument::plain("");
        let mut add = |part: Option<Argument>| {
            let part = part
                .filter(|_| word.text.len() < LONGEST_COMMAND)
                .unwrap_or(Argument::UNKNOWN);
            word.text.push_str(&part.text.replace('\\', "/"));
            word.certainty = word.certainty.max(part.certainty);
        };
        let value = |name: &str| {
            let name = name.to_uppercase();
            let value = self.variable(if name == "USERPROFILE" { "HOME" } else { &name })?;
            value.first().cloned()
        };
        if let Some(after) = rest
            .strip_prefix('~')
            .filter(|after| after.is_empty() || after.starts_with(['/', '\\']))
        {
            add(value("HOME"));
            rest = after;
        }
        while let Some(start) = rest.find(['$', '%']).filter(|_| !token.is_literal) {
            add(Some(Argument::plain(&rest[..start])));
            let after = &rest[start + 1..];
            let after = after
                .get(..4)
                .filter(|scope| scope.eq_ignore_ascii_case("env:"))
                .map_or(after, |_| &after[4..]);
            let end = after
                .find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
                .unwrap_or(after.len());
            add(value(&after[..end]));
            let is_cmds = rest[start..].starts_with('%');
            rest = after[end..]
                .strip_prefix('%')
                .filter(|_| is_cmds)
                .unwrap_or(&after[end..]);
        }
        add(Some(Argument::plain(rest)));
        match word {
            _ if word.text.starts_with(['(', '@']) => Argument::UNKNOWN,
            _ if has_wildcard(&word.text) => word.at_best(Certainty::Pattern),
            _ => word,
        }
    }
}
