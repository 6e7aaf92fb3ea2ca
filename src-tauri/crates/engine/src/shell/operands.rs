//! Sorting a program's arguments into flags and operands.

use super::argument::Argument;
use crate::model::is_among;

pub(super) struct Sorted<'a> {
    pub flags: Vec<&'a str>,
    /// Each flag that has a value, with that value.
    values: Vec<(&'a str, Argument)>,
    pub operands: Vec<Argument>,
    /// How many of the operands come before a `--`, if there is one.
    pub before_dashes: Option<usize>,
}

impl<'a> Sorted<'a> {
    /// `value_flags` take the next argument as their value.
    pub fn new(arguments: &'a [Argument], value_flags: &str) -> Self {
        let mut sorted = Self {
            flags: Vec::new(),
            values: Vec::new(),
            operands: Vec::new(),
            before_dashes: None,
        };
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.known().filter(|_| sorted.before_dashes.is_none()) {
                Some("--") => sorted.before_dashes = Some(sorted.operands.len()),
                Some(flag) if flag.starts_with('-') => {
                    sorted.flags.push(flag);
                    let takes_value = |listed: &&str| *listed == flag || ends_cluster(listed, flag);
                    if value_flags.split(' ').any(|listed| takes_value(&listed)) {
                        sorted
                            .values
                            .extend(arguments.next().map(|value| (flag, value.clone())));
                    } else if let Some((flag, value)) = flag.split_once('=') {
                        sorted.values.push((flag, argument.with_text(value)));
                    }
                }
                // macOS's `sed -i ''`.
                Some("") => {}
                _ => sorted.operands.push(argument.clone()),
            }
        }
        sorted
    }

    /// A one-letter flag counts in a cluster too, as in `-pi.bak`.
    pub fn has_any(&self, wanted: &str) -> bool {
        wanted
            .split_whitespace()
            .any(|wanted| self.flags.iter().any(|flag| is_flag(flag, wanted)))
    }

    pub fn values_of(&self, wanted: &'a str) -> impl Iterator<Item = &Argument> {
        let is_wanted = move |flag: &str| {
            is_among(wanted, flag) || wanted.split(' ').any(|wanted| ends_cluster(wanted, flag))
        };
        self.values
            .iter()
            .filter(move |(flag, _)| is_wanted(flag))
            .map(|(_, value)| value)
    }
}

/// The letters of a cluster of flags such as `-rf`.
fn cluster(flag: &str) -> Option<&str> {
    let letters = flag
        .strip_prefix('-')?
        .split(|other: char| !other.is_ascii_alphanumeric())
        .next()?;
    (letters.len() <= 6).then_some(letters)
}

fn letter_of(flag: &str) -> Option<&str> {
    flag.strip_prefix('-').filter(|letter| letter.len() == 1)
}

/// As `-o` ends `-sLo`.
fn ends_cluster(wanted: &str, flag: &str) -> bool {
    letter_of(wanted)
        .zip(cluster(flag))
        .is_some_and(|(letter, letters)| {
            letters.ends_with(letter) && letters.len() + 1 == flag.len()
        })
}

pub(super) fn is_flag(flag: &str, wanted: &str) -> bool {
    match letter_of(wanted) {
        Some(letter) => cluster(flag).is_some_and(|letters| letters.contains(letter)),
        None => flag.split('=').next() == Some(wanted),
    }
}
