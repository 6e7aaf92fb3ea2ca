//! Copying every record that can be read into a new vault. Nothing is mended yet.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::super::open::{FORMAT, OLDEST_FORMAT};
use super::pages::{Pages, Record};
use super::shapes::{Shape, shapes_of};
use super::trees::{Tree, find_trees};

/// A tree with no name is known by this many of its records.
const RECORDS_SAMPLED: usize = 20;

/// The tables and indexes of which some records may be lost, by their names.
pub(super) struct Damage(BTreeSet<String>);

impl Damage {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

pub(super) struct Salvage<'a> {
    pages: &'a Pages,
    trees: BTreeMap<u32, Tree>,
    /// By each one's root page, from what is left of `sqlite_schema`.
    names: HashMap<u32, String>,
}

/// The root page and the name, if the record is a row of `sqlite_schema`.
fn as_schema_row(record: &Record) -> Option<(u32, String)> {
    match &record.values[..] {
        [
            Value::Text(kind),
            Value::Text(name),
            Value::Text(_),
            Value::Integer(root),
            _,
        ] if kind == "table" || kind == "index" => Some((u32::try_from(*root).ok()?, name.clone())),
        _ => None,
    }
}

impl<'a> Salvage<'a> {
    pub fn survey(pages: &'a Pages) -> Self {
        let mut salvage = Self {
            pages,
            trees: find_trees(pages),
            names: HashMap::new(),
        };
        let mut names = HashMap::new();
        for tree in salvage.trees.values() {
            names.extend(
                salvage
                    .records(tree)
                    .flatten()
                    .map_while(|record| as_schema_row(&record)),
            );
        }
        salvage.names = names;
        salvage
    }

    fn records(&self, tree: &Tree) -> impl Iterator<Item = Option<Record>> {
        tree.nodes
            .iter()
            .flat_map(|number| match self.pages.node(*number) {
                Some(node) => self.pages.records(&node).collect(),
                None => vec![None],
            })
    }

    /// With no header to say, format 3 is known by the table that held its contents.
    pub fn format(&self) -> i64 {
        let has_old_frames = |tree| {
            let first = self.records(tree).flatten().next();
            first.is_some_and(|record| {
                matches!(
                    record.values[..],
                    [Value::Integer(_), Value::Integer(_), Value::Blob(_)]
                )
            })
        };
        match self.pages.user_version() {
            Some(format @ OLDEST_FORMAT..=FORMAT) => format,
            _ if self.trees.values().any(has_old_frames) => OLDEST_FORMAT,
            _ => FORMAT,
        }
    }

    /// `None` unless just one of the shapes fits. A table comes before any index, since only tables are told apart well.
    fn guess<'s>(&self, tree: &Tree, shapes: &[&'s Shape]) -> Option<&'s Shape> {
        let fits = |shape: &&Shape| {
            let mut sample = self
                .records(tree)
                .flatten()
                .take(RECORDS_SAMPLED)
                .peekable();
            sample.peek().is_some() && sample.all(|record| shape.row_of(record).is_some())
        };
        let (tables, indexes): (Vec<_>, Vec<_>) = shapes
            .iter()
            .copied()
            .filter(fits)
            .partition(|shape| shape.is_table());
        match (&tables[..], &indexes[..]) {
            ([only], _) | ([], [only]) => Some(only),
            _ => None,
        }
    }

    /// The vault must have its tables. An index repeats some columns of its table, so if a table is damaged, each of its
    /// indexes is copied too: into the temporary table `left_of_NAME`.
    pub fn copy_into(&self, connection: &Connection) -> rusqlite::Result<Damage> {
        let shapes = shapes_of(connection)?;
        let is_whole = |shape: &&Shape| {
            let is_its_root = |top| self.names.get(top) == Some(&shape.name);
            self.trees
                .iter()
                .any(|(top, tree)| is_its_root(top) && !tree.has_holes)
        };
        let broken = Vec::from_iter(shapes.iter().filter(|shape| !is_whole(shape)));
        let mut damage = Damage(broken.iter().map(|shape| shape.name.clone()).collect());
        let mut known = Vec::new();
        for (top, tree) in &self.trees {
            let shape = match self.names.get(top) {
                Some(name) => shapes.iter().find(|shape| shape.name == *name),
                None => self.guess(tree, &broken),
            };
            known.extend(shape.map(|shape| (shape, tree)));
        }
        known.sort_by_key(|(shape, _)| !shape.is_table());

        for shape in shapes.iter().filter(|shape| !shape.is_table()) {
            let (name, columns) = (&shape.name, column_list(shape, shape.columns.len()));
            connection.execute_batch(&format!("CREATE TEMP TABLE left_of_{name} ({columns})"))?;
        }
        connection.execute_batch("DELETE FROM erasures")?;
        for (shape, tree) in known {
            if (shape.is_table() || damage.has(&shape.table))
                && !self.copy_tree(connection, shape, tree)?
            {
                damage.0.insert(shape.name.clone());
            }
        }
        Ok(damage)
    }

    /// Returns whether every record could be read.
    fn copy_tree(
        &self,
        connection: &Connection,
        shape: &Shape,
        tree: &Tree,
    ) -> rusqlite::Result<bool> {
        let prefix = if shape.is_table() { "" } else { "left_of_" };
        let mut is_whole = true;
        for record in self.records(tree) {
            let Some(row) = record.and_then(|record| shape.row_of(record)) else {
                is_whole = false;
                continue;
            };
            let (columns, marks) = (
                column_list(shape, row.len()),
                vec!["?"; row.len()].join(", "),
            );
            let sql = format!(
                "INSERT OR IGNORE INTO {prefix}{} ({columns}) VALUES ({marks})",
                shape.name
            );
            is_whole &= connection
                .prepare_cached(&sql)?
                .execute(params_from_iter(row))?
                == 1;
        }
        Ok(is_whole)
    }
}

/// The shape's first columns, for SQL.
fn column_list(shape: &Shape, length: usize) -> String {
    let names = shape.columns[..length]
        .iter()
        .map(|column| format!("\"{}\"", column.name));
    Vec::from_iter(names).join(", ")
}
