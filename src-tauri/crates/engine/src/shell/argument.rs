//! One argument as a program would receive it, or one line of a program's output.

/// How much is known of an argument. What is made of several parts is as certain as the last of them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    Plain,
    /// A lone `*` matched it, along with all else in its folder.
    OneOfAll,
    /// The text is a glob that has not been expanded.
    Pattern,
    /// It may be among the arguments, as after a filter.
    Possible,
    /// It stands for some of the files beneath this folder.
    Beneath,
    /// It stands for what a search of this folder finds, and that search is too long to make.
    Endless,
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Argument {
    pub text: String,
    pub certainty: Certainty,
}

impl Argument {
    pub const UNKNOWN: Self = Self {
        text: String::new(),
        certainty: Certainty::Unknown,
    };

    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            certainty: Certainty::Plain,
        }
    }

    pub fn known(&self) -> Option<&str> {
        (self.certainty != Certainty::Unknown).then_some(&self.text)
    }

    /// Another text that is made from this one.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            certainty: self.certainty,
        }
    }

    /// The same, and no more certain than `certainty`.
    pub fn at_best(mut self, certainty: Certainty) -> Self {
        self.certainty = self.certainty.max(certainty);
        self
    }

    /// The last name of the path that it spells.
    pub fn name(&self) -> &str {
        let mut names = self.text.trim_end_matches('/').rsplit('/');
        names.next().unwrap_or_default()
    }
}

pub(super) fn lines_of(text: &str) -> Vec<Argument> {
    text.lines().map(Argument::plain).collect()
}

/// `None` if any of them is unknown.
pub(super) fn joined(arguments: &[Argument], separator: &str) -> Option<String> {
    let texts: Option<Vec<&str>> = arguments.iter().map(Argument::known).collect();
    Some(texts?.join(separator))
}
