//! Turns what the user is looking for into a SQL condition.

use jiff::Timestamp;
use rusqlite::types::Value;
use serde::Deserialize;

use super::sql::{beneath, in_known_store};
use crate::model::{AbsPath, fold};

/// Which snapshots or files to list. The default is all of them.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct Filter {
    /// This project and those inside it, and what snapshots of a whole tree around it hold of it.
    pub project: Option<AbsPath>,
    /// These files, and whatever is beneath these folders.
    pub paths: Option<Vec<AbsPath>>,
    /// A kind of store.
    pub store: Option<String>,
    pub tool: Option<String>,
    pub pinned: Option<bool>,
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub until: Option<Timestamp>,
    /// Words, each of which must be in a path, the project, the label, the tool or an id.
    pub search: Option<String>,
}

/// What is being listed. A condition on paths holds for a snapshot if it holds for any of its files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Snapshots,
    Files,
}

impl Subject {
    fn with_file(self, condition: &str) -> String {
        match self {
            Self::Files => condition.into(),
            Self::Snapshots => holders_of(condition, "TRUE"),
        }
    }

    /// The snapshot's own row is not asked, as the index by time would then no longer cover the query.
    fn whole_tree_with_file(self, condition: &str) -> String {
        match self {
            Self::Files => format!("s.coverage != 'Files' AND {condition}"),
            Self::Snapshots => holders_of(condition, "holder.coverage != 'Files'"),
        }
    }
}

fn holders_of(file: &str, holder: &str) -> String {
    format!(
        "+s.number IN (
             SELECT holder.number
             FROM (SELECT DISTINCT series, since, until FROM files CROSS JOIN entries ON file = files.id WHERE {file}) run
             CROSS JOIN snapshots holder
             ON holder.series = run.series AND holder.number >= since AND holder.number < until AND {holder})"
    )
}

/// The same test, made of each snapshot in turn if it is the first of its series. That reads no entry twice.
fn holds(file: &str) -> String {
    format!(
        "iif(s.series = s.number,
             EXISTS (SELECT 1 FROM entries CROSS JOIN files ON files.id = file WHERE series = s.series AND since = s.number AND {file}),
             {})",
        holders_of(file, "TRUE")
    )
}

impl Filter {
    /// The words to search for, folded.
    pub(super) fn terms(&self) -> impl Iterator<Item = String> {
        let words = self
            .search
            .iter()
            .flat_map(|words| words.split_whitespace());
        words.map(|word| fold(word).to_string())
    }

    pub(super) fn paths_as_json(&self) -> String {
        serde_json::Value::from_iter(self.paths.iter().flatten().map(AbsPath::as_str)).to_string()
    }

    /// A condition on `snapshots s`, joined to `files` if they are the subject, and its parameters. The `+` signs keep
    /// SQLite on the index by time.
    pub(super) fn to_sql(&self, subject: Subject) -> (String, Vec<Value>) {
        self.to_sql_for_page(subject, &[])
    }

    /// A page is full long before all the holders of a `common` term could be listed, so snapshots are asked one by one.
    pub(super) fn to_sql_for_page(
        &self,
        subject: Subject,
        common: &[String],
    ) -> (String, Vec<Value>) {
        let mut conditions = vec!["NOT s.shadowed".to_owned(), in_known_store("s.store")];
        let mut values = Vec::new();
        let mut require = |value: Value, condition: &dyn Fn(&str) -> String| {
            values.push(value);
            conditions.push(condition(&format!("?{}", values.len())));
        };
        if let Some(project) = &self.project {
            require(project.to_string().into(), &|project| {
                format!(
                    "(+s.project IN (SELECT id FROM projects WHERE {})
                      OR (+s.project IN (SELECT id FROM projects WHERE {}) AND {}))",
                    beneath("path", project),
                    beneath(project, "path"),
                    subject.whole_tree_with_file(&beneath("files.path", project))
                )
            });
        }
        if self.paths.is_some() {
            require(self.paths_as_json().into(), &|paths| {
                let is_named = beneath("named.path", "given.value");
                subject.with_file(&format!(
                    "files.id IN (SELECT named.id FROM json_each({paths}) given CROSS JOIN files named ON {is_named})"
                ))
            });
        }
        if let Some(kind) = &self.store {
            require(kind.clone().into(), &|kind| {
                format!(
                    "(s.kind = {kind} OR +s.store IN (SELECT id FROM stores WHERE kind = {kind}))"
                )
            });
        }
        if let Some(tool) = &self.tool {
            require(tool.clone().into(), &|tool| {
                format!("s.tool = {tool} COLLATE NOCASE")
            });
        }
        if let Some(pinned) = self.pinned {
            require(pinned.into(), &|pinned| format!("s.pinned = {pinned}"));
        }
        if let Some(since) = self.since {
            require(since.as_millisecond().into(), &|since| {
                format!("s.time >= {since}")
            });
        }
        if let Some(until) = self.until {
            require(until.as_millisecond().into(), &|until| {
                format!("s.time < {until}")
            });
        }
        let mut terms = Vec::from_iter(self.terms().map(|term| (common.contains(&term), term)));
        terms.sort();
        for (is_common, term) in terms {
            require(term.into(), &|term| {
                let file = format!("instr(files.folded, {term})");
                format!(
                    "(+s.project IN (SELECT id FROM projects WHERE instr(folded, {term})) OR instr(s.folded, {term}) OR {})",
                    if is_common {
                        holds(&file)
                    } else {
                        subject.with_file(&file)
                    }
                )
            });
        }
        (conditions.join(" AND "), values)
    }
}
