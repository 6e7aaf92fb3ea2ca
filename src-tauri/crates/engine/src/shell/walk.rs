//! The state of a shell that is followed through a command, and the effects that are found on the way.

use std::collections::HashMap;
use std::rc::Rc;

use super::argument::{Argument, Certainty};
use super::effect::{Effect, Effects, Harm};
use super::paths::join;
use crate::model::AbsPath;

/// Roughly the bytes that following one command may produce. It ends loops, recursion and variables that keep doubling.
const FUEL: usize = 32 << 20;
const COST_OF_NODE: usize = 64;
const DEEPEST: usize = 200;

/// The system that a command is about to run on.
pub(crate) trait Surroundings {
    fn variable(&self, name: &str) -> Option<String>;

    /// Whether a search need not enter `folder`, since nothing in it would be saved.
    fn passes_over(&self, folder: &AbsPath) -> bool;

    /// The time for looking at the disk is up.
    fn is_late(&self) -> bool;

    fn now(&self) -> std::time::SystemTime;
}

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone, Default)]
pub(super) struct Shell {
    /// `None` after a `cd` that cannot be followed.
    pub folder: Option<String>,
    /// Where `popd` and `cd -` lead.
    pub earlier_folders: Vec<Option<String>>,
    /// An array has several values. The parameters of a script or a function are under "@".
    pub variables: HashMap<String, Rc<[Argument]>>,
    pub functions: HashMap<String, Rc<str>>,
    /// A variable that neither the command nor the environment sets is empty, and nothing guards against that.
    pub knows_all_variables: bool,
    /// What follows may not run as it is read.
    pub is_guessing: bool,
    pub has_exited: bool,
}

pub(super) struct Walk<'a> {
    /// `None` goes by the text alone, as for a command that ran long ago.
    pub surroundings: Option<&'a dyn Surroundings>,
    pub shell: Shell,
    pub effects: Effects,
    /// By path, what the command itself has made so far, which the disk does not show yet.
    pub made: HashMap<String, Made>,
    /// Something may act on the output of the statement at hand, so it is worth a look at the disk.
    pub is_output_wanted: bool,
    fuel: usize,
    depth: usize,
}

pub(super) enum Made {
    Folder,
    Text(String),
    Link(String),
}

impl<'a> Walk<'a> {
    pub fn new(
        folder: &str,
        home: Option<&str>,
        surroundings: Option<&'a dyn Surroundings>,
    ) -> Self {
        let mut walk = Self {
            surroundings,
            shell: Shell {
                folder: Some(folder.into()),
                knows_all_variables: surroundings.is_some(),
                ..Shell::default()
            },
            effects: Effects::default(),
            made: HashMap::new(),
            is_output_wanted: false,
            fuel: FUEL,
            depth: 0,
        };
        walk.set("HOME", [home.map_or(Argument::UNKNOWN, Argument::plain)]);
        walk
    }

    pub fn set(&mut self, variable: &str, values: impl Into<Rc<[Argument]>>) {
        self.shell.variables.insert(variable.into(), values.into());
    }

    /// Returns false once there is no fuel left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes);
        self.fuel > 0
    }

    /// A loop must stop here, while there is fuel to note what it would have gone on with.
    pub fn is_tired(&self) -> bool {
        self.fuel < FUEL / 4 || self.surroundings.is_some_and(Surroundings::is_late)
    }

    /// Runs `follow` one level further down, unless that is too deep.
    pub fn deeper<T: Default>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > DEEPEST || !self.spend(COST_OF_NODE) {
            self.shell.folder = None;
            self.shell.knows_all_variables = false;
            self.may_write();
            return T::default();
        }
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        result
    }

    pub fn in_subshell<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(16 * (self.shell.variables.len() + self.shell.functions.len()));
        let outer = self.shell.clone();
        let result = follow(self);
        self.shell = outer;
        result
    }

    pub fn wanting_output<T>(&mut self, is_wanted: bool, follow: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_output_wanted, is_wanted);
        let result = follow(self);
        self.is_output_wanted = outer;
        result
    }

    /// The absolute path that `text` means here, through any link that the command has made.
    pub fn resolve(&self, text: &str) -> Option<String> {
        let path = join(self.shell.folder.as_deref(), text)?;
        let mut ends = (path.match_indices('/').map(|(end, _)| end))
            .chain(text.ends_with('/').then_some(path.len()));
        let through_link = ends.find_map(|end| match self.made.get(&path[..end])? {
            Made::Link(target) => Some(format!("{target}{}", &path[end..])),
            Made::Folder | Made::Text(_) => None,
        });
        through_link.or(Some(path))
    }

    pub fn path_of(&self, argument: &Argument) -> Option<String> {
        self.resolve(argument.known()?)
    }

    pub fn change_folder(&mut self, to: Option<&Argument>) {
        let folder = to
            .filter(|to| to.certainty <= Certainty::Possible && to.certainty != Certainty::Pattern)
            .and_then(|to| {
                self.resolve(&format!("{}/", Some(&to.text).filter(|to| !to.is_empty())?))
            });
        let left = std::mem::replace(&mut self.shell.folder, folder);
        self.shell.earlier_folders.push(left);
    }

    /// Notes an effect, unless there is no telling where it is.
    pub fn affect(
        &mut self,
        argument: &Argument,
        harm: Harm,
        is_recursive: bool,
    ) -> Option<&mut Effect> {
        let path = self.path_of(argument)?;
        if path.starts_with("/dev/") && !path.starts_with("/dev/shm/") || !self.spend(path.len()) {
            return None;
        }
        let guess = self.shell.is_guessing.then_some(Certainty::Possible);
        let takes_name_away = matches!(harm, Harm::Removes | Harm::Cleans | Harm::Moves);
        self.effects.on_paths.push(Effect {
            path,
            harm,
            certainty: argument.certainty.max(guess.unwrap_or(Certainty::Plain)),
            is_recursive: is_recursive || argument.certainty == Certainty::Beneath,
            follows_link: !takes_name_away
                || argument.text.ends_with('/')
                || argument.text.ends_with("/."),
            source: None,
        });
        self.effects.on_paths.last_mut()
    }

    /// From here on, files may have been written in place.
    pub fn may_write(&mut self) {
        let so_far = self.effects.on_paths.len();
        self.effects.before_first_write.get_or_insert(so_far);
    }

    /// A program runs here that may change anything.
    pub fn note_busy_folder(&mut self) {
        self.may_write();
        if let Some(folder) = &self.shell.folder
            && !self.effects.busy_folders.contains(folder)
        {
            self.effects.busy_folders.push(folder.clone());
        }
    }
}
