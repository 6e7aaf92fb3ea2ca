//! `find` and `fd`: which files their tests pick, and what they then do to them.

use std::fs::Metadata;
use std::time::SystemTime;

use super::argument::{Argument, Certainty};
use super::effect::Harm;
use super::files::{MOST_MATCHES, matches, name_of, on_disk};
use super::operands::Sorted;
use super::programs::is_writer_mentioned;
use super::walk::Walk;
use crate::model::{AbsPath, is_among};

const WITH_VALUE: &str = "-name -iname -path -ipath -wholename -type -mtime -mmin -size -maxdepth -mindepth -newer -newermt \
    -regex -iregex -regextype -perm -user -group -atime -ctime -amin -cmin -links -inum -lname -xtype -printf -samefile";
/// They say how to search, and hold for every file.
const OPTIONS: &str =
    "-maxdepth -mindepth -depth -xdev -mount -follow -regextype -daystart -noleaf";
const DEEPEST_BRACKETS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    /// A test that is not understood may pass or fail.
    Maybe,
    Yes,
}

enum Expression {
    Test(String, String),
    /// Its place among the search's actions.
    Action(usize),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

enum Action<'a> {
    Print,
    Delete,
    Run(&'a [Argument]),
}

struct Search<'a> {
    rest: &'a [Argument],
    actions: Vec<Action<'a>>,
    depths: std::ops::RangeInclusive<usize>,
    /// No test keeps any file from the actions.
    takes_all: bool,
}

/// The file that the tests are put to.
struct Candidate<'a> {
    text: &'a str,
    found: &'a Metadata,
    is_empty_folder: &'a dyn Fn() -> bool,
    now: SystemTime,
    is_pruned: bool,
    /// For each action, the files that it is given.
    picked: &'a mut [Vec<Argument>],
}

impl<'a> Search<'a> {
    fn take(&mut self) -> Option<&'a Argument> {
        self.rest.split_off_first()
    }

    fn takes(&mut self, words: &str) -> bool {
        self.rest
            .first()
            .is_some_and(|next| is_among(words, &next.text))
            && self.take().is_some()
    }

    fn any(&mut self, depth: usize) -> Expression {
        let mut choices = Vec::new();
        loop {
            let mut all = Vec::new();
            while self
                .rest
                .first()
                .is_some_and(|next| !is_among("-o -or )", &next.text))
            {
                all.extend(self.one(depth));
            }
            choices.push(Expression::All(all));
            if !self.takes("-o -or") {
                return Expression::Any(choices);
            }
        }
    }

    fn one(&mut self, depth: usize) -> Option<Expression> {
        let word = self.take()?.text.as_str();
        let action = match word {
            "-a" | "-and" => return None,
            "!" | "-not" if depth < DEEPEST_BRACKETS => {
                self.takes_all = false;
                return Some(Expression::Not(Box::new(self.one(depth + 1)?)));
            }
            "(" if depth < DEEPEST_BRACKETS => {
                let inside = self.any(depth + 1);
                self.takes(")");
                return Some(inside);
            }
            "-print" | "-print0" => Action::Print,
            "-delete" => Action::Delete,
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let end = self
                    .rest
                    .iter()
                    .position(|word| is_among("; +", &word.text));
                let command = self.rest.split_off(..end.unwrap_or(self.rest.len()))?;
                self.take();
                Action::Run(command)
            }
            _ => return self.test(word),
        };
        self.actions.push(action);
        Some(Expression::Action(self.actions.len() - 1))
    }

    fn test(&mut self, name: &str) -> Option<Expression> {
        let value = is_among(WITH_VALUE, name).then(|| self.take()).flatten();
        let (least, most) = (*self.depths.start(), *self.depths.end());
        match (name, value.and_then(|value| value.text.parse().ok())) {
            ("-maxdepth", Some(most)) => self.depths = least..=most,
            ("-mindepth", Some(least)) => self.depths = least..=most,
            _ => {}
        }
        if is_among(OPTIONS, name) {
            return None;
        }
        self.takes_all &= name == "-type" && value.is_some_and(|kind| kind.text == "f");
        Some(match value.map(Argument::known) {
            Some(None) => Expression::Test(String::new(), String::new()),
            text => Expression::Test(name.into(), text.flatten().unwrap_or_default().into()),
        })
    }
}

/// Whether `amount` is as `+5`, `-5` or `5` asks.
fn compares(amount: u64, wanted: &str) -> Option<bool> {
    let number: u64 = wanted.trim_start_matches(['+', '-']).parse().ok()?;
    Some(match wanted.chars().next()? {
        '+' => amount > number,
        '-' => amount < number,
        _ => amount == number,
    })
}

impl Candidate<'_> {
    /// `None` if the test is not understood.
    fn passes(&self, test: &str, value: &str) -> Option<bool> {
        let name = self.text.trim_end_matches('/').rsplit('/').next()?;
        let age = || {
            Some(
                self.now
                    .duration_since(self.found.modified().ok()?)
                    .unwrap_or_default()
                    .as_secs(),
            )
        };
        Some(match (test, value) {
            ("-name", _) => matches(value, name),
            ("-iname", _) => matches(&value.to_lowercase(), &name.to_lowercase()),
            ("-path" | "-wholename", _) => matches(value, self.text),
            ("-ipath", _) => matches(&value.to_lowercase(), &self.text.to_lowercase()),
            ("-type", "f") => self.found.is_file(),
            ("-type", "d") => self.found.is_dir(),
            ("-type", "l") => self.found.is_symlink(),
            ("-empty", _) if self.found.is_dir() => (self.is_empty_folder)(),
            ("-empty", _) => self.found.len() == 0,
            ("-mtime", _) => compares(age()? / 86_400, value)?,
            ("-mmin", _) => compares(age()?.div_ceil(60), value)?,
            ("-size", _) => {
                let units = [
                    ("c", 1),
                    ("k", 1 << 10),
                    ("M", 1 << 20),
                    ("G", 1 << 30),
                    ("", 512),
                ];
                let (number, unit) = units
                    .iter()
                    .find_map(|(letter, unit)| Some((value.strip_suffix(letter)?, *unit)))?;
                compares(self.found.len().div_ceil(unit), number)?
            }
            _ => return None,
        })
    }

    /// `is_reached` says whether the tests before `expression` let it be looked at.
    fn judge(&mut self, expression: &Expression, is_reached: Truth) -> Truth {
        let opposite = |truth| match truth {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        };
        match expression {
            _ if is_reached == Truth::No => Truth::No,
            Expression::Test(test, _) if test == "-prune" => {
                self.is_pruned |= is_reached == Truth::Yes;
                Truth::Yes
            }
            Expression::Test(test, value) => match self.passes(test, value) {
                Some(true) => Truth::Yes,
                Some(false) => Truth::No,
                None => Truth::Maybe,
            },
            Expression::Action(place) => {
                let certainty = if is_reached == Truth::Yes {
                    Certainty::Plain
                } else {
                    Certainty::Possible
                };
                self.picked[*place].push(Argument::plain(self.text).at_best(certainty));
                Truth::Yes
            }
            Expression::Not(inner) => opposite(self.judge(inner, is_reached)),
            Expression::All(parts) => parts.iter().fold(Truth::Yes, |so_far, part| {
                so_far.min(self.judge(part, is_reached.min(so_far)))
            }),
            Expression::Any(parts) => parts.iter().fold(Truth::No, |so_far, part| {
                so_far.max(self.judge(part, is_reached.min(opposite(so_far))))
            }),
        }
    }
}

impl Walk<'_> {
    pub fn find(&mut self, arguments: &[Argument]) -> Vec<Argument> {
        let options = arguments
            .iter()
            .take_while(|word| is_among("-H -L -P -E -x", &word.text))
            .count();
        let (options, arguments) = arguments.split_at(options);
        let follows_links = options.iter().any(|word| is_among("-H -L", &word.text));
        let count = arguments
            .iter()
            .take_while(|word| !word.text.starts_with(['-', '(', '!']))
            .count();
        let mut roots = self.globbed(&arguments[..count]);
        if roots.is_empty() {
            roots.push(Argument::plain("."));
        }
        for root in roots
            .iter_mut()
            .filter(|root| follows_links && !root.text.ends_with('/'))
        {
            root.text.push('/');
        }
        let mut search = Search {
            rest: &arguments[count..],
            actions: Vec::new(),
            depths: 0..=usize::MAX,
            takes_all: true,
        };
        let mut expression = search.any(0);
        if search.actions.is_empty() {
            search.actions.push(Action::Print);
            expression = Expression::All(vec![expression, Expression::Action(0)]);
        }
        if search.takes_all
            && *search.depths.end() == usize::MAX
            && *search.depths.start() <= 1
            && matches!(search.actions[..], [Action::Delete])
        {
            for root in &roots {
                self.affect(root, Harm::Removes, true);
            }
            return Vec::new();
        }
        let matters = |action: &Action<'_>| match action {
            Action::Print => self.is_output_wanted,
            Action::Delete => true,
            Action::Run(command) => command.iter().any(|word| is_writer_mentioned(&word.text)),
        };
        if self.surroundings.is_none() || !search.actions.iter().any(matters) {
            self.may_write();
            return vec![Argument::UNKNOWN];
        }
        let mut picked = vec![Vec::new(); search.actions.len()];
        for root in &roots {
            if root.certainty >= Certainty::Beneath
                || self
                    .search(root, &search, &expression, &mut picked)
                    .is_none()
            {
                let endless = root.clone().at_best(Certainty::Endless);
                picked
                    .iter_mut()
                    .for_each(|files| files.push(endless.clone()));
            }
        }
        let mut output = Vec::new();
        for (action, files) in search.actions.iter().zip(picked) {
            match action {
                Action::Print => output.extend(files),
                Action::Delete => files
                    .iter()
                    .for_each(|file| _ = self.affect(file, Harm::Removes, false)),
                Action::Run(command) => self.call_with(command, Some("{}"), &files),
            }
        }
        output
    }

    /// `None` if the search is too long to make.
    fn search(
        &self,
        root: &Argument,
        search: &Search<'_>,
        expression: &Expression,
        picked: &mut [Vec<Argument>],
    ) -> Option<()> {
        let system = self.surroundings?;
        let mut start = on_disk(&self.path_of(root)?);
        if root.text.ends_with('/') || root.name() == "." {
            start.push("");
        }
        let mut pending = vec![(root.text.clone(), start, 0)];
        while let Some((text, path, depth)) = pending.pop() {
            if system.is_late() || picked.iter().any(|files| files.len() > MOST_MATCHES) {
                return None;
            }
            let Ok(found) = path.symlink_metadata() else {
                continue;
            };
            let mut candidate = Candidate {
                text: &text,
                found: &found,
                is_empty_folder: &|| {
                    path.read_dir()
                        .is_ok_and(|mut entries| entries.next().is_none())
                },
                now: system.now(),
                is_pruned: false,
                picked,
            };
            if search.depths.contains(&depth) {
                candidate.judge(
                    expression,
                    if root.certainty < Certainty::Possible {
                        Truth::Yes
                    } else {
                        Truth::Maybe
                    },
                );
            }
            if !found.is_dir()
                || candidate.is_pruned
                || depth >= *search.depths.end()
                || system.passes_over(&AbsPath::new(&path))
            {
                continue;
            }
            for entry in path.read_dir().into_iter().flatten().flatten() {
                if pending.len() > 2 * MOST_MATCHES {
                    return None;
                }
                pending.push((
                    format!("{}/{}", text.trim_end_matches('/'), name_of(&entry)),
                    entry.path(),
                    depth + 1,
                ));
            }
        }
        Some(())
    }

    /// Its pattern and its ignore rules are not followed, so it stands for any of the files beneath its folders.
    pub fn fd(&mut self, arguments: &[Argument]) -> Vec<Argument> {
        let end = arguments
            .iter()
            .position(|word| is_among("-x -X --exec --exec-batch", &word.text));
        let (options, command) = arguments.split_at(end.unwrap_or(arguments.len()));
        let sorted = Sorted::new(
            options,
            "-e -t -d -E -S --extension --type --max-depth --exclude --changed-before --changed-within",
        );
        let mut roots = self.globbed(sorted.operands.get(1..).unwrap_or_default());
        if roots.is_empty() {
            roots.push(Argument::plain("."));
        }
        let found = Vec::from_iter(
            roots
                .into_iter()
                .map(|root| root.at_best(Certainty::Beneath)),
        );
        if let Some((_, command)) = command.split_first() {
            let has_placeholder = command.iter().any(|word| word.text.contains("{}"));
            self.call_with(command, has_placeholder.then_some("{}"), &found);
        }
        found
    }
}
