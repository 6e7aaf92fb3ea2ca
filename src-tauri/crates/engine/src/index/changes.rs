//! Queries for the changes that have been derived from the snapshots.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Deserialize;

use super::Index;
use super::change_rows::{Awaits, ChangeRow, Link};
use super::rows::{IndexedSnapshot, select_snapshots, snapshot_from};
use super::sql::{beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Change, ChangeKind, FileCounts, HookRecord, Json, Millis, fold};

/// Which changes to list. The default is all of them.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct ChangeFilter {
    /// This project, those inside it, and those around it.
    pub project: Option<AbsPath>,
    /// An agent's name, or "" for the changes that no agent made.
    pub agent: Option<String>,
    /// Leave out the changes that no agent made.
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub only_agents: bool,
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub until: Option<Timestamp>,
    /// Words, each of which must be in a prompt, a command, a path, the agent or an id.
    pub search: Option<String>,
    /// Also list manual checkpoints and notes.
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub with_marks: bool,
}

impl ChangeFilter {
    pub(crate) fn terms(&self) -> Vec<String> {
        let words = self.search.iter().flat_map(|text| text.split_whitespace());
        words.map(fold).collect()
    }

    /// A condition on the top-level rows of `changes c`, and its parameters.
    fn to_sql(&self) -> (String, Vec<Value>) {
        let mut conditions = vec!["c.parent IS NULL".to_owned()];
        let mut values = Vec::<Value>::new();
        let mut require = |value: Value, condition: &dyn Fn(&str) -> String| {
            values.push(value);
            conditions.push(condition(&format!("?{}", values.len())));
        };
        if let Some(project) = &self.project {
            // A change of a project around this one counts only if it has a file here, or none at all.
            require(project.to_string().into(), &|project| {
                format!(
                    "({} OR ({} AND (NOT EXISTS (SELECT 1 FROM change_links WHERE top = c.number)
                         OR EXISTS (SELECT 1 FROM change_links l WHERE top = c.number AND {}))))",
                    beneath("c.project", project),
                    beneath(project, "c.project"),
                    beneath("+l.path", project)
                )
            });
        }
        if let Some(agent) = &self.agent {
            require(agent.clone().into(), &|agent| {
                format!("coalesce(c.agent, '') = {agent}")
            });
        }
        if let Some(since) = self.since {
            require(since.as_millisecond().into(), &|since| {
                format!("c.latest >= {since}")
            });
        }
        if let Some(until) = self.until {
            require(until.as_millisecond().into(), &|until| {
                format!("c.started < {until}")
            });
        }
        for term in self.terms() {
            require(term.into(), &|term| format!("instr(c.folded, {term})"));
        }
        if self.only_agents {
            conditions.push("c.agent IS NOT NULL".into());
        }
        if !self.with_marks {
            conditions.push("c.kind NOT IN ('checkpoint', 'note')".into());
        }
        (conditions.join(" AND "), values)
    }
}

/// The condition of the SQL index `risky`.
const IS_RISKY: &str = "agent IS NOT NULL AND kind IN ('command', 'edit') AND (removals > 0 OR instr(title, 'git ') OR instr(title, 'trash'))";

const COLUMNS: &str = "c.number, c.id, c.kind, c.agent, c.title, (SELECT id FROM changes WHERE number = c.parent), c.project,
    c.started, c.ended, c.complete, c.outcome, c.unsaved, c.before, c.snapshot, c.restore, c.session, c.open_states, c.described, c.git_spans";

fn row_from(row: &Row<'_>) -> rusqlite::Result<(i64, ChangeRow)> {
    let change = Change {
        id: row.get(1)?,
        kind: row.get(2)?,
        agent: row.get(3)?,
        title: row.get(4)?,
        prompt: row.get(5)?,
        project: row.get(6)?,
        started: row.get::<_, Millis>(7)?.0,
        ended: Millis::optional(row, 8)?,
        complete: row.get(9)?,
        files: Vec::new(),
        counts: FileCounts::default(),
        refs: Vec::new(),
        outcome: row.get(10)?,
        unsaved: row.get::<_, Json<_>>(11)?.0,
        undone: false,
        before: row.get::<_, Millis>(12)?.0,
        snapshot: row.get(13)?,
        restore: row.get(14)?,
    };
    let found = ChangeRow {
        change,
        session: row.get(15)?,
        joins: None,
        span: [0; 2],
        awaits: Awaits::Nothing,
        open_states: row.get::<_, Json<_>>(16)?.0,
        git_spans: row.get::<_, Json<_>>(18)?.0,
        is_described: row.get(17)?,
        links: Vec::new(),
        steps: Vec::new(),
    };
    Ok((row.get(0)?, found))
}

/// The changes that `ending` selects, each with its links and, oldest first, its steps.
fn select(
    connection: &Connection,
    ending: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<ChangeRow>> {
    let sql = format!("SELECT {COLUMNS} FROM changes c {ending}");
    let mut rows = Vec::new();
    for (number, mut row) in collect(connection, &sql, parameters, row_from)? {
        let links = "SELECT link FROM change_links WHERE change = ?1 ORDER BY rowid";
        row.links = collect(connection, links, [number], |row| {
            Ok(row.get::<_, Json<Link>>(0)?.0)
        })?;
        if row.change.kind == ChangeKind::Prompt {
            row.steps = select(connection, "WHERE parent = ?1 ORDER BY number", [number])?;
        }
        rows.push(row);
    }
    Ok(rows)
}

impl Index {
    /// One page of the changes that are no step of a prompt, newest first.
    pub fn changes(
        &self,
        filter: &ChangeFilter,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ChangeRow>> {
        let (condition, mut values) = filter.to_sql();
        let as_value = |count: usize| Value::Integer(count.try_into().unwrap_or(i64::MAX));
        values.extend([as_value(limit), as_value(offset)]);
        let ending =
            format!("WHERE {condition} ORDER BY c.started DESC, c.number DESC LIMIT ? OFFSET ?");
        self.read(|connection| select(connection, &ending, params_from_iter(values)))
    }

    /// When each of the changes that [`Self::changes`] lists started, newest first.
    pub fn change_times(&self, filter: &ChangeFilter) -> Result<Vec<Timestamp>> {
        let (condition, values) = filter.to_sql();
        let sql = format!("SELECT started FROM changes c WHERE {condition} ORDER BY started DESC");
        self.read(|connection| {
            collect(connection, &sql, params_from_iter(values), |row| {
                Ok(row.get::<_, Millis>(0)?.0)
            })
        })
    }

    /// The first few changes whose ids start so.
    pub fn changes_with_id_prefix(&self, prefix: &str) -> Result<Vec<ChangeRow>> {
        let ending = "WHERE c.id >= ?1 AND c.id < ?1 || 'g' LIMIT 4";
        self.read(|connection| select(connection, ending, [prefix]))
    }

    pub fn change_title(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT title FROM changes WHERE id = ?1";
        self.read(|connection| Ok(collect(connection, sql, [id], |row| row.get(0))?.pop()))
    }

    /// The names of the agents that have made changes.
    pub fn change_agents(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT agent FROM changes WHERE agent IS NOT NULL AND parent IS NULL ORDER BY agent";
        self.read(|connection| collect(connection, sql, [], |row| row.get(0)))
    }

    /// Each link at `path`, with the change that has it, but without that change's other links. Oldest first.
    pub fn links_at(&self, path: &AbsPath) -> Result<Vec<(Change, Link)>> {
        let sql = format!(
            "SELECT {COLUMNS}, link FROM change_links l CROSS JOIN changes c ON c.number = l.change WHERE l.path = ?1"
        );
        let mut links = self.read(|connection| {
            collect(connection, &sql, [path], |row| {
                Ok((row_from(row)?.1.change, row.get::<_, Json<Link>>(19)?.0))
            })
        })?;
        links.sort_by_key(|(_, link)| link.seen);
        Ok(links)
    }

    /// The steps from `since` on that removed files, or are commands that may name git or the Trash; each with how many it removed.
    pub fn risky_steps(&self, since: Timestamp) -> Result<Vec<(Change, usize)>> {
        let sql = format!(
            "SELECT {COLUMNS}, removals FROM changes c INDEXED BY risky WHERE latest >= ?1 AND {IS_RISKY}"
        );
        self.read(|connection| {
            collect(connection, &sql, [since.as_millisecond()], |row| {
                Ok((row_from(row)?.1.change, row.get(19)?))
            })
        })
    }

    /// The links by which files were renamed from `path`.
    pub fn renames_from(&self, path: &AbsPath) -> Result<Vec<Link>> {
        let sql = "SELECT link FROM change_links WHERE renamed_from = ?1";
        self.read(|connection| {
            collect(connection, sql, [path], |row| {
                Ok(row.get::<_, Json<Link>>(0)?.0)
            })
        })
    }

    /// The snapshot that the index gives this number.
    pub fn numbered(&self, number: i64) -> Result<Option<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.number = ?1",
            select_snapshots("", "snapshots s")
        );
        self.read(|connection| Ok(collect(connection, &sql, [number], snapshot_from)?.pop()))
    }

    pub fn hook_record(&self, snapshot: &IndexedSnapshot) -> Result<Option<HookRecord>> {
        let sql = "SELECT hook FROM snapshots WHERE number = ?1 AND hook IS NOT NULL";
        let convert = |row: &Row<'_>| Ok(row.get::<_, Json<HookRecord>>(0)?.0);
        self.read(|connection| Ok(collect(connection, sql, [snapshot.number], convert)?.pop()))
    }

    /// Whether any listed snapshot from after `snapshot` has an entry of its own for `path`.
    pub fn is_seen_after(&self, snapshot: &IndexedSnapshot, path: &AbsPath) -> Result<bool> {
        let sql = "SELECT 1 FROM files CROSS JOIN entries e ON e.file = files.id CROSS JOIN snapshots s ON s.number = e.since
                   WHERE files.path = ?1 AND NOT s.shadowed AND e.kind != 'unavailable'
                     AND (max(s.time, coalesce(e.touched, s.time)), s.number) > (?2, ?3) AND s.number != ?3";
        let time = snapshot.snapshot.time.as_millisecond();
        self.read(|connection| {
            connection
                .prepare_cached(sql)?
                .exists(params![path, time, snapshot.number])
        })
    }
}
