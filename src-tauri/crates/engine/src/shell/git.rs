//! What git does to working files, and in which repository.

use super::argument::{Argument, Certainty};
use super::effect::Harm;
use super::files::on_disk;
use super::operands::Sorted;
use super::walk::Walk;
use crate::model::is_among;

/// They take nothing away, in the repository or around it.
const ONLY_ADDING: &str = "status log show diff blame grep shortlog describe rev-list ls-tree ls-remote cat-file merge-base \
    show-ref for-each-ref check-ignore clone init fetch help version";

impl Walk<'_> {
    /// Call it in a subshell, since `-C` changes the folder.
    pub fn git(&mut self, mut arguments: &[Argument]) -> Vec<Argument> {
        let (mut git_dir, mut work_tree) = (None, None);
        for variable in ["GIT_DIR", "GIT_WORK_TREE"] {
            let value = self.shell.variables.get(variable).cloned();
            if let Some(place) = value.as_ref().and_then(|value| value.first()) {
                match variable {
                    "GIT_DIR" => git_dir = self.path_of(place),
                    _ => work_tree = self.path_of(place),
                }
                self.enter_repository(place);
            }
        }
        while let Some(flag) = arguments.first().filter(|word| word.text.starts_with('-')) {
            let (name, value) = match flag.text.split_once('=') {
                Some((name, value)) => (name, Some(flag.with_text(value))),
                None if is_among("-C -c --git-dir --work-tree", &flag.text) => {
                    arguments = &arguments[1..];
                    (flag.text.as_str(), arguments.first().cloned())
                }
                None => ("", None),
            };
            match (name, value) {
                ("-C", to) => self.change_folder(to.as_ref()),
                ("--git-dir", Some(place)) => {
                    git_dir = self.path_of(&place);
                    self.enter_repository(&place);
                }
                ("--work-tree", Some(place)) => {
                    work_tree = self.path_of(&place);
                    self.enter_repository(&place);
                }
                _ => {}
            }
            arguments = arguments.get(1..).unwrap_or_default();
        }
        let Some((verb, rest)) = arguments.split_first() else {
            return Vec::new();
        };
        let sorted = Sorted::new(rest, "-b -B -s --source -e --exclude");
        let line = match verb.text.as_str() {
            "rev-parse" if sorted.has_any("--show-toplevel") => {
                self.top_folder().map(Argument::plain)
            }
            "ls-files" => Some(Argument::plain(".").at_best(Certainty::Beneath)),
            verb if verb == "rev-parse" || is_among(ONLY_ADDING, verb) => None,
            "config" if sorted.has_any("--global") && !sorted.has_any("--get -l --list") => {
                let home = self.variable("HOME").unwrap_or_default();
                for home in home.iter() {
                    self.affect(
                        &home.with_text(format!("{}/.gitconfig", home.text)),
                        Harm::Changes,
                        false,
                    );
                }
                None
            }
            verb => {
                self.note_busy_folder();
                let top = work_tree.or_else(|| self.top_folder());
                let git_dir = git_dir.or_else(|| Some(format!("{}/.git", top.as_ref()?)));
                self.effects.checkouts.extend(git_dir.zip(top));
                self.working_files(verb, &sorted);
                None
            }
        };
        vec![line.unwrap_or(Argument::UNKNOWN)]
    }

    /// Paths are then no longer plainly relative to one folder.
    fn enter_repository(&mut self, place: &Argument) {
        let text = place.text.trim_end_matches('/');
        self.change_folder(Some(
            &place.with_text(text.strip_suffix("/.git").unwrap_or(text)),
        ));
        self.note_busy_folder();
        self.shell.is_guessing = true;
    }

    fn top_folder(&self) -> Option<String> {
        self.surroundings?;
        let folder = self.shell.folder.as_deref()?;
        let mut above =
            std::iter::successors(Some(folder), |inner| Some(inner.rsplit_once('/')?.0));
        above
            .find(|folder| on_disk(&format!("{folder}/.git")).exists())
            .map(String::from)
    }

    fn working_files(&mut self, verb: &str, sorted: &Sorted<'_>) {
        let operands = &sorted.operands[..];
        let (changed, harm) = match verb {
            "rm" if !sorted.has_any("--cached -n") => (operands.into(), Harm::Changes),
            "mv" if !sorted.has_any("-n") => {
                self.call(&[&[Argument::plain("mv")], operands].concat(), &[]);
                return;
            }
            "restore" if !sorted.has_any("--staged -S") || sorted.has_any("--worktree -W") => {
                (operands.into(), Harm::Changes)
            }
            "checkout" => {
                // A bare word may be a branch that is named like a folder.
                let is_path =
                    |word: &&Argument| word.text.contains('.') && !sorted.has_any("-b -B");
                let paths = match sorted.before_dashes {
                    Some(count) => operands[count..].into(),
                    None => Vec::from_iter(operands.iter().filter(is_path).cloned()),
                };
                (paths, Harm::Changes)
            }
            "clean" if sorted.has_any("-x -X") && !sorted.has_any("-n") => {
                let certainty = if sorted.has_any("-e --exclude") {
                    Certainty::Possible
                } else {
                    Certainty::Plain
                };
                let here = [Argument::plain(".")];
                let places = if operands.is_empty() { &here } else { operands };
                (
                    Vec::from_iter(places.iter().map(|place| place.clone().at_best(certainty))),
                    Harm::Cleans,
                )
            }
            "worktree" => match operands {
                [action, folder, ..] if action.text == "remove" => {
                    (vec![folder.clone()], Harm::Removes)
                }
                [action, folder, ..] if action.text == "move" => {
                    (vec![folder.clone()], Harm::Moves)
                }
                _ => return,
            },
            _ => return,
        };
        for path in self.globbed(&changed) {
            self.affect(&path, harm, true);
        }
    }
}
