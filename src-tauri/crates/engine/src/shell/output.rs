//! What the programs that list or spell paths would print, for a later `xargs`, loop or substitution to act on.

use super::argument::{Argument, Certainty, lines_of};
use super::operands::Sorted;
use super::walk::Walk;
use crate::model::is_among;

/// They print some of the lines that they are given.
const FILTERS: &str = "grep egrep rg head tail uniq sed awk cut shuf";

impl Walk<'_> {
    pub fn copy_of(&mut self, lines: &[Argument]) -> Vec<Argument> {
        if self.spend(lines.iter().map(|line| line.text.len() + 8).sum()) {
            lines.to_vec()
        } else {
            vec![Argument::UNKNOWN]
        }
    }

    pub fn output_of(
        &mut self,
        name: &str,
        arguments: &[Argument],
        input: &[Argument],
    ) -> Vec<Argument> {
        let sorted = Sorted::new(arguments, "");
        let operands = &sorted.operands[..];
        let lines = match name {
            "mkdir" | "rm" | "test" | "[" | "true" | ":" => Some(Vec::new()),
            "pwd" => self.variable("PWD").map(|folder| folder.to_vec()),
            "whoami" => self.variable("USER").map(|user| user.to_vec()),
            "echo" => Some(self.globbed(operands)),
            "printf" => operands
                .split_first()
                .and_then(|(format, values)| match &*format.text {
                    "%s" | "%s\\n" | "%s\\0" => Some(self.globbed(values)),
                    text => (values.is_empty() && format.known().is_some())
                        .then(|| lines_of(&text.replace("\\n", "\n"))),
                }),
            "dirname" => operands.first().map(|path| {
                let folder = path.text.trim_end_matches('/').rsplit_once('/');
                vec![path.with_text(folder.map_or(".", |(folder, _)| {
                    if folder.is_empty() { "/" } else { folder }
                }))]
            }),
            "basename" => operands.first().map(|path| {
                let ending = operands.get(1).map_or("", |ending| &ending.text);
                vec![path.with_text(path.name().strip_suffix(ending).unwrap_or(path.name()))]
            }),
            "realpath" | "readlink" => operands.first().and_then(|path| {
                Some(vec![
                    path.with_text(self.path_of(path)? + self.slash_if_folder(path)),
                ])
            }),
            "cat" | "sort" | "tac" if operands.is_empty() => Some(self.copy_of(input)),
            "tee" | "tr" => Some(self.copy_of(input)),
            _ if !self.is_output_wanted || self.surroundings.is_none() => None,
            "cat" => operands
                .first()
                .and_then(|file| Some(lines_of(&self.text_of_file(file)?))),
            "ls" if !sorted.has_any("-l -R") => Some(self.ls(&sorted)),
            "grep" | "egrep" | "rg" if sorted.has_any("-l -L --files --files-with-matches") => {
                let sorted = Sorted::new(
                    arguments,
                    "-g -t --glob --type --include --exclude --exclude-dir",
                );
                let skipped = usize::from(!sorted.has_any("--files"));
                let mut places = self.globbed(sorted.operands.get(skipped..).unwrap_or_default());
                if places.is_empty() {
                    places = if input.is_empty() {
                        vec![Argument::plain(".")]
                    } else {
                        self.copy_of(input)
                    };
                }
                Some(Vec::from_iter(
                    places
                        .into_iter()
                        .map(|place| place.at_best(Certainty::Beneath)),
                ))
            }
            _ if is_among(FILTERS, name) && !input.is_empty() => Some(Vec::from_iter(
                self.copy_of(input)
                    .into_iter()
                    .map(|line| line.at_best(Certainty::Possible)),
            )),
            _ => None,
        };
        match lines {
            Some(lines) if self.spend(lines.len()) => lines,
            _ => vec![Argument::UNKNOWN],
        }
    }

    /// With a slash at its end, a link to a folder stands for that folder.
    fn slash_if_folder(&self, path: &Argument) -> &'static str {
        if self.is_folder(path) == Some(true) {
            "/"
        } else {
            ""
        }
    }

    fn ls(&mut self, sorted: &Sorted<'_>) -> Vec<Argument> {
        let mut operands = self.globbed(&sorted.operands);
        if operands.is_empty() {
            operands.push(Argument::plain("."));
        }
        let [folder] = &operands[..] else {
            return operands;
        };
        if sorted.has_any("-d") || self.is_folder(folder) != Some(true) {
            return operands;
        }
        let patterns = ["*", ".*"]
            .into_iter()
            .take(if sorted.has_any("-a -A") { 2 } else { 1 });
        let patterns = Vec::from_iter(
            patterns.map(|pattern| Argument::plain(pattern).at_best(Certainty::Pattern)),
        );
        self.in_subshell(|walk| {
            walk.change_folder(Some(folder));
            walk.globbed(&patterns)
        })
    }
}
