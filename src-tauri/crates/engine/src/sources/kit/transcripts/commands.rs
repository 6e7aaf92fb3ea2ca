//! The facts of a shell command that an agent ran.

use super::found::Piece;
use super::session::Facts;
use crate::model::{AbsPath, Deed, Dropped, FileFact, Method, Reach, Target};
use crate::shell::{self, Certainty, Grammar, Harm, PlainForm};
use crate::text::command_label;

/// A command that names more says too little about each for that to be worth keeping.
const MOST_TARGETS: usize = 1000;

pub(crate) struct Ran<'a> {
    pub id: &'a str,
    /// When it was asked for, and when it returned.
    pub times: [i64; 2],
    pub command: Piece<'a>,
    pub grammar: Grammar,
    /// Where it ran, if that is not the session's folder.
    pub folder: Option<&'a str>,
    pub has_failed: bool,
    pub printed: Option<Printed<'a>>,
    /// What the agent itself noticed of its effect.
    pub noticed: Vec<(&'a str, FileFact)>,
}

/// All that a command printed.
pub(crate) enum Printed<'a> {
    Text(Piece<'a>, Dropped),
    /// It was long, and lies in a file of its own.
    Saved(crate::model::Text),
}

fn shown(printed: &Printed<'_>, lines: Option<[usize; 2]>, is_numbered: bool) -> Option<FileFact> {
    let (piece, dropped) = match printed {
        Printed::Saved(text) => {
            return (lines.is_none() && !is_numbered).then(|| FileFact::Had(text.clone()));
        }
        // Output has been seen to go missing, so none proves nothing.
        Printed::Text(piece, _) if piece.text.is_empty() => return None,
        Printed::Text(piece, dropped) if is_numbered => {
            (piece.unnumbered("\t")?.1, (*dropped).max(Dropped::Ends))
        }
        Printed::Text(piece, dropped) => (piece.clone(), *dropped),
    };
    let [first, last] = lines.unwrap_or([1, usize::MAX]);
    let count = piece.text.split_inclusive('\n').count();
    // Trimming may have taken lines off a page that was full.
    let slack = if dropped == Dropped::Ends && !is_numbered {
        5
    } else {
        0
    };
    let is_to_end = count + slack <= last - first;
    Some(match dropped {
        _ if first == 1 && is_to_end => piece.had(dropped, Method::Printed),
        Dropped::Nothing => piece.page(
            first,
            count,
            is_to_end.then(|| (first - 1).saturating_add(count)),
            true,
        ),
        _ => FileFact::Existed,
    })
}

impl Facts<'_> {
    pub fn command(&mut self, ran: Ran<'_>) {
        let own_folder = self.session.folder.clone();
        let Some(folder) = ran
            .folder
            .and_then(|folder| self.recorded(folder))
            .or(own_folder.clone())
        else {
            return;
        };
        self.session.folder = Some(folder.clone());
        let text = &*ran.command.text;
        let is_bash = matches!(ran.grammar, Grammar::Bash);
        let form = shell::plain_form(text).filter(|_| is_bash && !ran.has_failed);
        let is_read_only = matches!(form, Some(PlainForm::Prints { .. }))
            || (is_bash && shell::is_read_only(text));
        let known = match &form {
            Some(PlainForm::Prints {
                path,
                lines,
                is_numbered,
            }) => {
                let fact = ran
                    .printed
                    .and_then(|printed| shown(&printed, *lines, *is_numbered));
                fact.map(|fact| (path.as_str(), fact))
            }
            Some(PlainForm::Writes { path, text }) => {
                let text = ran.command.cut(text.clone());
                text.map(|text| (path.as_str(), text.wrote(Dropped::Nothing)))
            }
            Some(PlainForm::Moves { from, to }) => self
                .recorded(from)
                .map(|from| (to.as_str(), FileFact::MovedFrom(from))),
            None => None,
        };
        let is_plain = known.is_some();
        let mut files = self.resolve(known.map_or(ran.noticed, |known| vec![known]));
        let deed = if is_read_only {
            Deed::ReadOnlyCommand
        } else {
            Deed::Command(Box::new(Reach {
                has_failed: ran.has_failed,
                ..reach_of(ran.grammar, text, &folder, &self.home)
            }))
        };
        if let Deed::Command(reach) = &deed
            && is_bash
            && !is_plain
        {
            for (name, place) in shell::here_documents(text) {
                let is_open = |path: &AbsPath| {
                    let spelling = Target::spelling_of(path);
                    files.iter().all(|(noticed, _)| noticed != path)
                        && !reach.removed.iter().any(|target| target.covers(&spelling))
                };
                let guess = ran
                    .command
                    .cut(place)
                    .and_then(|text| text.whole(Dropped::Endings, Method::Script));
                files.extend(
                    self.recorded(&name)
                        .filter(is_open)
                        .zip(guess.map(FileFact::Wrote)),
                );
            }
        }
        self.add(ran.id, ran.times, deed, command_label(text), files);
        self.session.folder = own_folder;
    }
}

fn reach_of(grammar: Grammar, command: &str, folder: &AbsPath, home: &AbsPath) -> Reach {
    let [folder, home] = [folder, home].map(Target::spelling_of);
    let effects = shell::effects(grammar, command, &folder, Some(&home), None);
    let mut reach = Reach {
        discards: shell::discards(command),
        ..Reach::default()
    };
    let mut busy = effects.busy_folders;
    if effects.on_paths.len() > MOST_TARGETS || effects.on_paths.is_empty() {
        busy.push(folder);
    }
    for effect in effects.on_paths.into_iter().take(MOST_TARGETS) {
        let is_plain = effect.certainty <= Certainty::Pattern;
        let list = match effect.harm {
            Harm::Removes | Harm::Shreds if is_plain && effect.source.is_none() => {
                &mut reach.removed
            }
            // Git names a folder, and changes only some of what is in it.
            Harm::Changes | Harm::Overwrites | Harm::Moves if is_plain && !reach.discards => {
                &mut reach.written
            }
            _ => &mut reach.suspected,
        };
        list.push(Target {
            path: effect.path,
            is_glob: effect.certainty == Certainty::Pattern,
            is_recursive: effect.is_recursive || !is_plain || effect.harm == Harm::Mentions,
        });
    }
    busy.dedup();
    reach.suspected.extend(busy.into_iter().map(|path| Target {
        path,
        is_glob: false,
        is_recursive: true,
    }));
    reach
}
