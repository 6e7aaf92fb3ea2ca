//! What one call of a program does: to the shell, if it is a builtin, and otherwise to the paths that it is given.

use super::argument::{Argument, Certainty, joined};
use super::effect::Harm;
use super::inline_scripts::is_interpreter;
use super::operands::{Sorted, is_flag};
use super::programs::{self, HARMLESS, Operands, Program, SCRIPT_FLAGS, SHELLS};
use super::walk::{Made, Walk};
use crate::model::is_among;

const NO_ACTION_FLAGS: &str = "--help --version --dry-run -WhatIf";
const WRITING_SQL: &str =
    "drop delete update insert replace alter create vacuum .read .restore .import";

/// The program's name without its folder.
fn name_of(arguments: &[Argument]) -> &str {
    let program = arguments
        .first()
        .filter(|program| program.known().is_some());
    program.map_or("", |program| program.name().trim_end_matches(".exe"))
}

fn is_plain(argument: &Argument, text: &str) -> bool {
    argument.known() == Some(text)
}

impl Walk<'_> {
    /// Takes the lines of the program's input, and returns those of its output.
    pub fn call(&mut self, arguments: &[Argument], input: &[Argument]) -> Vec<Argument> {
        self.deeper(|walk| walk.dispatch(arguments, input))
    }

    fn dispatch(&mut self, arguments: &[Argument], input: &[Argument]) -> Vec<Argument> {
        let Some((program, rest)) = arguments.split_first() else {
            return Vec::new();
        };
        let name = name_of(arguments);
        if let Some(body) = self.shell.functions.get(&program.text).cloned() {
            let outer = self.variable("@").unwrap_or_default();
            let parameters = self.globbed(rest);
            self.set("@", parameters);
            let output = self.script(&body, input);
            self.set("@", outer);
            return output;
        } else if let Some((length, value_flags)) = programs::as_wrapper(name, name_of(rest)) {
            return self.unwrap(name, &arguments[length..], value_flags, input);
        } else if self.builtin(name, rest, input) {
            return Vec::new();
        } else if rest
            .iter()
            .any(|flag| is_among(NO_ACTION_FLAGS, &flag.text))
        {
            return vec![Argument::UNKNOWN];
        }
        match name {
            _ if is_among(SHELLS, name) => self.nested_shell(rest, input),
            "xargs" | "parallel" => self.xargs(rest, input),
            "find" | "gfind" => return self.find(rest),
            "fd" | "fdfind" => return self.fd(rest),
            "git" => return self.in_subshell(|walk| walk.git(rest)),
            "cmd" | "powershell" | "pwsh" => self.windows_shell(name, rest),
            _ => {
                self.program(name, program, rest, input);
                return self.output_of(name, rest, input);
            }
        }
        vec![Argument::UNKNOWN]
    }

    fn unwrap(
        &mut self,
        wrapper: &str,
        mut rest: &[Argument],
        value_flags: &str,
        input: &[Argument],
    ) -> Vec<Argument> {
        let outer = self.shell.clone();
        while let Some(text) = rest.first().and_then(Argument::known) {
            let is_duration = wrapper.ends_with("timeout")
                && text.starts_with(|letter: char| letter.is_ascii_digit());
            let takes_value = is_among(value_flags, text);
            match text.split_once('=') {
                // It only says where the program is.
                _ if wrapper == "command" && is_among("-v -V", text) => {
                    return vec![Argument::UNKNOWN];
                }
                _ if takes_value && is_among("-C -D", text) => self.change_folder(rest.get(1)),
                Some(("--chdir", to)) => self.change_folder(Some(&rest[0].with_text(to))),
                Some((name, value)) => self.set(name, [rest[0].with_text(value)]),
                None if text.starts_with('-') || is_duration => {}
                None => break,
            }
            rest = rest
                .get(if takes_value { 2 } else { 1 }..)
                .unwrap_or_default();
        }
        if is_among("command builtin", wrapper) {
            self.shell.functions.remove(name_of(rest));
            return self.call(rest, input);
        }
        let output = self.call(rest, input);
        self.shell = outer;
        output
    }

    /// Returns false if it is none of the builtins that change how the rest of the command is read.
    fn builtin(&mut self, name: &str, rest: &[Argument], input: &[Argument]) -> bool {
        let operands = || Sorted::new(rest, "-d -n -p -t -u").operands;
        match name {
            "popd" => self.shell.folder = self.shell.earlier_folders.pop().flatten(),
            "cd" if rest.iter().any(|word| is_plain(word, "-")) => {
                self.shell.folder = self.shell.earlier_folders.pop().flatten();
            }
            // Some shells stay where they are, and others fail.
            "cd" if rest.iter().any(|word| is_plain(word, "")) => self.shell.is_guessing = true,
            "cd" | "pushd" | "Set-Location" => {
                let home = self
                    .variable("HOME")
                    .filter(|_| name == "cd")
                    .unwrap_or_default();
                let to = self.globbed(&operands());
                self.change_folder(to.first().or(home.first()));
            }
            "read" | "mapfile" | "readarray" => {
                let names = Sorted::new(
                    rest,
                    if name == "read" {
                        "-d -n -p -t -u"
                    } else {
                        "-d"
                    },
                )
                .operands;
                let unknown = [Argument::UNKNOWN];
                for variable in &names {
                    let lines = if name == "read" {
                        input.get(..1)
                    } else {
                        Some(input)
                    };
                    let lines = lines.filter(|_| names.len() == 1).unwrap_or(&unknown);
                    let lines = self.copy_of(lines);
                    self.set(&variable.text, lines);
                }
            }
            "shift" => {
                let parameters = self.variable("@").unwrap_or_default();
                let others = self.copy_of(parameters.get(1..).unwrap_or_default());
                self.set("@", others);
            }
            "set" => {
                self.shell.knows_all_variables &= !rest
                    .iter()
                    .any(|word| is_flag(&word.text, "-u") || word.text == "nounset")
            }
            "getopts" | "let" => self.shell.knows_all_variables = false,
            "eval" | "source" | "." => {
                let script = match rest.first() {
                    Some(file) if name != "eval" => self.text_of_file(file),
                    _ => joined(rest, " "),
                };
                self.shell.knows_all_variables &= name == "eval" && script.is_some();
                match script {
                    Some(script) => drop(self.script(&script, input)),
                    None => self.note_busy_folder(),
                }
            }
            // Its script runs later, when its variables may have other values.
            "trap" => self.in_subshell(|walk| {
                walk.shell.is_guessing = true;
                walk.shell.knows_all_variables = false;
                walk.script(
                    rest.first().and_then(Argument::known).unwrap_or_default(),
                    &[],
                );
            }),
            _ => return false,
        }
        true
    }

    fn nested_shell(&mut self, arguments: &[Argument], input: &[Argument]) {
        let mut rest = arguments;
        let mut flags = Vec::new();
        while let Some(flag) = rest
            .first()
            .and_then(Argument::known)
            .filter(|text| text.starts_with('-'))
        {
            flags.push(flag);
            rest = rest
                .get(if is_flag(flag, "-o") { 2 } else { 1 }..)
                .unwrap_or_default();
        }
        let has = |wanted| flags.iter().any(|flag| is_flag(flag, wanted));
        match rest.split_first() {
            // It only checks the script's syntax.
            _ if has("-n") => {}
            Some((script, parameters)) if has("-c") => self.in_subshell(|walk| {
                walk.shell.knows_all_variables &= !has("-u");
                walk.shell.is_guessing |= script.certainty >= Certainty::Possible;
                walk.run_script(script.known(), parameters, input);
            }),
            Some((file, _)) if !has("-s") => self.script_file(self.text_of_file(file), rest, input),
            _ => self.in_subshell(|walk| walk.run_script(joined(input, "\n").as_deref(), &[], &[])),
        }
    }

    /// `parameters` start with `$0`.
    fn run_script(&mut self, script: Option<&str>, parameters: &[Argument], input: &[Argument]) {
        let Some(script) = script else {
            return self.note_busy_folder();
        };
        let parameters = self.globbed(parameters);
        self.set(
            "0",
            [parameters.first().cloned().unwrap_or(Argument::UNKNOWN)],
        );
        self.set("@", parameters.get(1..).unwrap_or_default());
        self.script(script, input);
    }

    /// A script in a file has branches that this run does not take, so nothing in it is plain.
    fn script_file(&mut self, script: Option<String>, parameters: &[Argument], input: &[Argument]) {
        self.in_subshell(|walk| {
            walk.shell.is_guessing = true;
            walk.shell.knows_all_variables = false;
            walk.run_script(script.as_deref(), parameters, input);
        });
    }

    fn xargs(&mut self, arguments: &[Argument], input: &[Argument]) {
        let mut rest = arguments;
        let mut placeholder = None;
        while let Some(flag) = rest
            .first()
            .and_then(Argument::known)
            .filter(|text| text.starts_with('-'))
        {
            let takes_value = is_among("-I -J -n -P -L -d -s -E -j", flag);
            placeholder = match flag {
                "-I" | "-J" => rest.get(1).and_then(Argument::known),
                _ => flag.strip_prefix("-I").or(placeholder),
            };
            rest = rest
                .get(if takes_value { 2 } else { 1 }..)
                .unwrap_or_default();
        }
        let placeholder = placeholder.or(rest
            .iter()
            .any(|word| word.text.contains("{}"))
            .then_some("{}"));
        let mut items = self.copy_of(input);
        if placeholder.is_none() {
            // Without `-0` it splits lines at blanks, and with it it does not. A path that is not there costs nothing.
            for line in input.iter().filter(|line| line.text.contains(' ')) {
                let is_whole = arguments
                    .iter()
                    .any(|flag| is_among("-0 -d --null", &flag.text));
                items.extend(
                    line.text
                        .split_whitespace()
                        .filter(|_| !is_whole)
                        .map(|part| line.with_text(part)),
                );
            }
        }
        self.call_with(rest, placeholder, &items);
    }

    /// Runs `command` on `items`: once for each in the place of `placeholder`, or else with all of them at its end.
    pub fn call_with(
        &mut self,
        command: &[Argument],
        placeholder: Option<&str>,
        items: &[Argument],
    ) {
        let Some(placeholder) = placeholder.filter(|text| !text.is_empty()) else {
            self.in_subshell(|walk| walk.call(&[command, items].concat(), &[]));
            return;
        };
        self.for_each(items, |walk, item| {
            let fill = |word: &Argument| {
                if word.text.contains(placeholder) {
                    item.with_text(word.text.replace(placeholder, &item.text))
                        .at_best(word.certainty)
                } else {
                    word.clone()
                }
            };
            let command = Vec::from_iter(command.iter().map(fill));
            walk.spend(command.iter().map(|word| word.text.len()).sum());
            walk.in_subshell(|walk| walk.call(&command, &[]));
            Vec::new()
        });
    }

    fn program(&mut self, name: &str, typed: &Argument, rest: &[Argument], input: &[Argument]) {
        let mut is_known = is_among(HARMLESS, name);
        for row in programs::rows_for(name) {
            is_known = true;
            self.apply(name, row, rest);
        }
        match name {
            _ if is_interpreter(name) => self.interpreter(rest, input),
            "mkdir" => {
                let folders = Sorted::new(rest, "-m").operands;
                let paths =
                    Vec::from_iter(folders.iter().filter_map(|folder| self.path_of(folder)));
                self.made
                    .extend(paths.into_iter().map(|path| (path, Made::Folder)));
            }
            "test" | "[" => self.shell.knows_all_variables = false,
            "dd" => {
                self.may_write();
                for operand in rest {
                    if let Some(file) = operand.text.strip_prefix("of=") {
                        let home = self.variable("HOME").unwrap_or_default();
                        let file = match file.strip_prefix("~/").zip(home.first()) {
                            Some((inside, home)) => {
                                home.with_text(format!("{}/{inside}", home.text))
                            }
                            None => operand.with_text(file),
                        };
                        self.affect(&file, Harm::Overwrites, false);
                    }
                }
            }
            "sqlite3" | "duckdb" => self.sql(rest, input),
            "tar" | "gtar" => self.tar(rest),
            "unzip" => self.unzip(rest),
            "gzip" | "gunzip" => self.compressor(".gz", rest),
            "bzip2" | "bunzip2" => self.compressor(".bz2", rest),
            "xz" | "unxz" => self.compressor(".xz", rest),
            _ if is_known => {}
            _ => {
                let script = typed
                    .text
                    .contains('/')
                    .then(|| self.text_of_file(typed))
                    .flatten();
                let arguments = [std::slice::from_ref(typed), rest].concat();
                let first_line = script.as_deref().and_then(|script| script.lines().next());
                let runner = first_line.and_then(|line| line.strip_prefix("#!"));
                if runner.is_some_and(|line| line.split(['/', ' ']).any(is_interpreter)) {
                    self.interpreter(&arguments, input);
                } else {
                    self.script_file(script, &arguments, input);
                }
            }
        }
    }

    fn apply(&mut self, name: &str, row: &Program, arguments: &[Argument]) {
        let sorted = Sorted::new(arguments, row.value_flags);
        if sorted.has_any(row.unless)
            || !(row.only_with.is_empty() || sorted.has_any(row.only_with))
        {
            return;
        }
        let is_recursive = row.recursive_with.is_none_or(|flags| sorted.has_any(flags));
        let all = self.globbed(&sorted.operands);
        // `chmod -x` has its mode among its flags.
        let has_script_flag = sorted.values_of(SCRIPT_FLAGS).next().is_some()
            || (name == "chmod" && sorted.has_any("-x -w"));
        let harmed = match row.operands {
            Operands::All => all,
            Operands::AllButFirst if has_script_flag => all,
            Operands::AllButFirst => all.into_iter().skip(1).collect(),
            Operands::First => all.into_iter().take(1).collect(),
            Operands::Last => all.into_iter().rev().take(1).collect(),
            Operands::ValueOf(flags) => sorted
                .values_of(flags)
                .filter(|file| file.text != "-")
                .cloned()
                .collect(),
            Operands::Destination => {
                return self.transfer(name, row.harm, &sorted, all, is_recursive);
            }
        };
        if !harmed.is_empty() && row.harm != Harm::Removes {
            self.may_write();
        }
        for operand in &harmed {
            self.affect(operand, row.harm, is_recursive);
        }
    }

    /// A copy, a move or a link. The other files in a folder that it goes into are not harmed.
    fn transfer(
        &mut self,
        name: &str,
        harm: Harm,
        sorted: &Sorted<'_>,
        mut sources: Vec<Argument>,
        is_recursive: bool,
    ) {
        let named_folder = sorted.values_of("-t --target-directory").next();
        let Some(to) = named_folder.cloned().or_else(|| sources.pop()) else {
            return;
        };
        if harm != Harm::Moves {
            self.may_write();
        }
        for source in sources
            .iter()
            .filter(|_| harm == Harm::Moves || sorted.has_any("--remove-source-files"))
        {
            self.affect(source, Harm::Moves, true);
        }
        let is_remote = |path: &Argument| {
            is_among("rsync scp", name)
                && path
                    .text
                    .split('/')
                    .next()
                    .is_some_and(|start| start.len() > 2 && start.contains(':'))
        };
        if to.certainty == Certainty::Pattern || is_remote(&to) {
            return;
        }
        let is_folder = match self.is_folder(&to) {
            _ if sorted.has_any("-T --no-target-directory") && name != "rsync" => false,
            _ if name == "ln" && sorted.has_any("-n -h") => false,
            _ if named_folder.is_some() || sources.len() > 1 || to.text.ends_with('/') => true,
            Some(is_folder) => is_folder,
            None => !sources
                .first()
                .is_some_and(|source| is_spelled_like_file(&to, source)),
        };
        for source in sources
            .iter()
            .filter(|source| source.certainty != Certainty::Pattern)
        {
            let is_contents =
                is_among(". ..", source.name()) || (name == "rsync" && source.text.ends_with('/'));
            let place = match source.known() {
                _ if !is_folder || is_contents => to.clone(),
                Some(_) => to
                    .with_text(format!("{}/{}", to.text, source.name()))
                    .at_best(source.certainty.min(Certainty::Possible)),
                None => continue,
            };
            // By the text alone, there is no telling which of a folder's files are overwritten.
            if is_contents && self.surroundings.is_none() {
                continue;
            }
            let from = self
                .path_of(source)
                .filter(|_| name != "ln" && !is_remote(source));
            if let Some(effect) =
                self.affect(&place, Harm::Overwrites, is_recursive && from.is_some())
            {
                effect.source = from.clone();
                effect.follows_link = harm != Harm::Moves && name != "ln";
                let made = effect.path.clone();
                let folder = made.rsplit_once('/').map(|(folder, _)| folder);
                if let Some(target) =
                    super::paths::join(folder, &source.text).filter(|_| name == "ln")
                {
                    self.made.insert(made, Made::Link(target));
                }
            }
            if sorted.flags.iter().any(|flag| flag.starts_with("--del")) {
                let is_plain =
                    from.is_some() && !sorted.has_any("--exclude --exclude-from --filter -f");
                let place = place.at_best(if is_plain {
                    Certainty::Plain
                } else {
                    Certainty::Possible
                });
                if let Some(effect) = self.affect(&place, Harm::Removes, true) {
                    (effect.source, effect.follows_link) = (from, true);
                }
            }
        }
    }

    fn sql(&mut self, arguments: &[Argument], input: &[Argument]) {
        let sorted = Sorted::new(arguments, "-separator -newline -nullvalue");
        let Some((database, statements)) = sorted.operands.split_first() else {
            return;
        };
        let text = joined(&[statements, input].concat(), " ").map(|text| text.to_lowercase());
        let is_writing = |word: &str| is_among(WRITING_SQL, word);
        let writes = text.is_none_or(|text| text.split([' ', ';', '\n', '\t']).any(is_writing));
        if writes && !sorted.has_any("-readonly") {
            self.may_write();
            self.affect(database, Harm::Changes, false);
        }
    }
}

/// With no disk to look at, the last operand of a copy counts as a file only where it is spelled like one.
fn is_spelled_like_file(to: &Argument, source: &Argument) -> bool {
    let name = to.name();
    !is_among(". ..", name)
        && (name.trim_start_matches('.').contains('.') || source.name().starts_with(name))
}
