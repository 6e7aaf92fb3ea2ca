//! Reads a database's schema. An [`Edit`](super::Edit) stores these types as JSON, so the names of their fields and
//! variants are part of the vault's format.

use std::collections::BTreeMap;

use regex_lite::Regex;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use serde::{Deserialize, Serialize};

use super::definition::{Definition, mentions};
use super::fault::{Result, TableError};
use super::sql::quoted;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum TableKind {
    Table,
    /// Full-text search or an R-tree, whose rows are read and written through its module.
    Virtual,
    /// A full-text index whose content is the named table, from which it is rebuilt.
    IndexOf(String),
    /// A virtual table whose rows cannot be read. Its shadow tables, in which it keeps its data, are restored instead.
    Opaque,
    View,
}

/// An index or a trigger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Attached {
    pub kind: String,
    pub name: String,
    pub sql: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Column {
    pub name: String,
    /// The declared type.
    pub declared: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct KeyColumn {
    pub name: String,
    pub ignores_case: bool,
}

/// A table or a view.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Table {
    pub name: String,
    pub sql: String,
    pub kind: TableKind,
    /// The stored columns, without generated ones. Empty if the table has no rows of its own.
    pub columns: Vec<Column>,
    /// The primary key, which is empty if there is none.
    pub key: Vec<KeyColumn>,
    /// A name by which SQL can reach the rowid, if the table has one that is not its primary key.
    pub rowid: Option<String>,
    pub attached: Vec<Attached>,
    /// AUTOINCREMENT's counter.
    pub sequence: Option<i64>,
    /// For a shadow table, the name of the opaque virtual table that it belongs to.
    pub owner: Option<String>,
    /// What a full-text table was set to apart from its definition, such as its `rank`. Each value is in JSON.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<(String, String)>,
}

impl Table {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns
            .iter()
            .find(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// The parsed CREATE statement. It is empty unless this is an ordinary table.
    pub fn definition(&self) -> Definition<'_> {
        if self.kind == TableKind::Table {
            Definition::new(&self.sql)
        } else {
            Definition::default()
        }
    }

    /// The names of all columns, including generated ones.
    pub fn column_names(&self) -> Vec<String> {
        match self.kind {
            TableKind::Table => self
                .definition()
                .columns
                .into_iter()
                .map(|(name, _)| name)
                .collect(),
            _ => self
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
        }
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.column(name).is_some() || self.definition().column(name).is_some()
    }

    pub fn attached(&self, name: &str) -> Option<&Attached> {
        self.attached
            .iter()
            .find(|attached| attached.name.eq_ignore_ascii_case(name))
    }

    /// Whether both have the same definition, indexes and triggers.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.sql == other.sql && self.attached == other.attached
    }
}

/// The tables and views, by lower-case name.
pub(super) type Schema = BTreeMap<String, Table>;

fn rows<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<T>>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    connection
        .prepare_cached(sql)?
        .query_map(parameters, |row| row.try_into())?
        .collect()
}

pub(super) fn read(connection: &Connection) -> Result<Schema> {
    let sql = "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
               ORDER BY type IN ('index', 'trigger'), name";
    let mut schema = Schema::new();
    for (kind, name, on, sql) in rows::<(String, String, String, String)>(connection, sql, [])? {
        if kind == "table" || kind == "view" {
            let kind = if kind == "view" {
                TableKind::View
            } else {
                kind_of_table(&sql)
            };
            let (columns, key, attached) = Default::default();
            let table = Table {
                name,
                sql,
                kind,
                columns,
                key,
                rowid: None,
                attached,
                sequence: None,
                owner: None,
                settings: Vec::new(),
            };
            schema.insert(table.name.to_ascii_lowercase(), table);
        } else if let Some(table) = schema.get_mut(&on.to_ascii_lowercase()) {
            table.attached.push(Attached { kind, name, sql });
        }
    }
    resolve_shadow_tables(connection, &mut schema)?;
    // An opaque table's settings go back with its shadow tables.
    for table in schema
        .values_mut()
        .filter(|table| table.kind != TableKind::Opaque)
    {
        let settings = format!("{}_config", table.name);
        if module_of(&table.sql).as_deref() == Some("fts5")
            && connection.table_exists(None, settings.as_str())?
        {
            let sql = format!(
                "SELECT k, json_quote(v) FROM {} WHERE k != 'version'",
                quoted(&settings)
            );
            table.settings = rows(connection, &sql, [])?;
        }
    }
    schema
        .values_mut()
        .try_for_each(|table| read_columns(connection, table))?;
    if connection.table_exists(None, "sqlite_sequence")? {
        let sql = "SELECT CAST(name AS TEXT), CAST(seq AS INTEGER) FROM sqlite_sequence WHERE name NOT NULL";
        for (name, sequence) in rows::<(String, _)>(connection, sql, [])? {
            schema
                .entry(name.to_ascii_lowercase())
                .and_modify(|table| table.sequence = sequence);
        }
    }
    Ok(schema)
}

/// The text of the first group in `pattern` that matches.
fn capture(pattern: &str, text: &str) -> Option<String> {
    Some(
        Regex::new(pattern)
            .ok()?
            .captures(text)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str()
            .into(),
    )
}

/// The module of a virtual table, in lower case. Returns `None` for any other statement.
pub(super) fn module_of(sql: &str) -> Option<String> {
    let is_virtual = sql
        .get(..14)
        .is_some_and(|start| start.eq_ignore_ascii_case("CREATE VIRTUAL"));
    is_virtual.then(|| {
        capture(r#"(?i)\bUSING\s+["'`\[]?(\w+)["'`\]]?\s*(?:\(|$)"#, sql)
            .unwrap_or_default()
            .to_lowercase()
    })
}

fn kind_of_table(sql: &str) -> TableKind {
    let content = || {
        capture(
            r#"(?i)[(,]\s*content\s*=\s*(?:'([^']*)'|"([^"]*)"|\[([^\]]*)\]|`([^`]*)`|(\w*))"#,
            sql,
        )
    };
    match module_of(sql).as_deref() {
        None => TableKind::Table,
        Some("fts3" | "fts4" | "fts5") => match content() {
            // The language id is a hidden column, so reading the rows would lose it.
            None if mentions(sql, "languageid") => TableKind::Opaque,
            None => TableKind::Virtual,
            Some(name) if name.is_empty() => TableKind::Opaque,
            Some(name) => TableKind::IndexOf(name),
        },
        Some("rtree" | "rtree_i32") => TableKind::Virtual,
        Some(_) => TableKind::Opaque,
    }
}

/// Removes from the schema the shadow tables that their module maintains by itself, and sets the owner of the others.
fn resolve_shadow_tables(connection: &Connection, schema: &mut Schema) -> Result<()> {
    let shadows = rows::<(String,)>(
        connection,
        "SELECT lower(name) FROM pragma_table_list WHERE type = 'shadow'",
        [],
    )?;
    let owners: Vec<Table> = schema
        .values()
        .filter(|table| module_of(&table.sql).is_some())
        .cloned()
        .collect();
    for owner in owners {
        let prefix = format!("{}_", owner.name.to_ascii_lowercase());
        let is_known = is_creatable(connection, &owner)?;
        schema.retain(|name, table| {
            let is_shadow = table.kind == TableKind::Table
                && owner.kind != TableKind::IndexOf(table.name.clone())
                && name.strip_prefix(&prefix).is_some_and(|suffix| {
                    !is_known || (!suffix.contains('_') && shadows.contains(&(name.clone(),)))
                });
            if is_shadow {
                table.owner = Some(owner.name.clone());
            }
            !is_shadow || owner.kind == TableKind::Opaque
        });
    }
    Ok(())
}

/// False for a virtual table of an extension that we lack.
pub(super) fn is_creatable(connection: &Connection, table: &Table) -> Result<bool> {
    let Some(module) = module_of(&table.sql) else {
        return Ok(true);
    };
    Ok(connection
        .prepare_cached("SELECT 1 FROM pragma_module_list WHERE name = ?1")?
        .exists([module])?)
}

fn read_columns(connection: &Connection, table: &mut Table) -> Result<()> {
    if !matches!(table.kind, TableKind::Table | TableKind::Virtual) {
        return Ok(());
    }
    let sql = "SELECT name, type, pk, hidden FROM pragma_table_xinfo(?1)";
    let all = match rows::<(String, String, usize, u8)>(connection, sql, [&table.name]) {
        // The table needs a tokenizer that only its own program has.
        Err(_) if table.kind == TableKind::Virtual => Vec::new(),
        all => all?,
    };
    let stored = all.iter().filter(|(.., hidden)| *hidden == 0);
    table.columns = stored
        .map(|(name, declared, ..)| Column {
            name: name.clone(),
            declared: declared.clone(),
        })
        .collect();
    let case_sensitive = |name: &String| KeyColumn {
        name: name.clone(),
        ignores_case: false,
    };
    if table.kind == TableKind::Virtual {
        if !all.is_empty() && module_of(&table.sql).is_some_and(|module| module.starts_with("fts"))
        {
            table.columns.insert(
                0,
                Column {
                    name: "rowid".into(),
                    declared: String::new(),
                },
            );
        }
        table.key.extend(
            table
                .columns
                .first()
                .map(|first| case_sensitive(&first.name)),
        );
        return Ok(());
    }
    let sql =
        "SELECT x.name, coll = 'NOCASE' COLLATE NOCASE FROM pragma_index_list(?1) list, pragma_index_xinfo(list.name) x
               WHERE origin = 'pk' AND key ORDER BY seqno";
    let indexed = rows::<(String, bool)>(connection, sql, [&table.name])?;
    // A primary key with no index of its own is an alias for the rowid.
    if let Some((alias, ..)) = all
        .iter()
        .find(|(_, _, place, _)| *place == 1)
        .filter(|_| indexed.is_empty())
    {
        table.key = vec![case_sensitive(alias)];
        return Ok(());
    }
    table.key = indexed
        .into_iter()
        .map(|(name, ignores_case)| KeyColumn { name, ignores_case })
        .collect();
    if connection
        .prepare_cached("SELECT 1 FROM pragma_table_list(?1) WHERE NOT wr")?
        .exists([&table.name])?
    {
        let is_free = |name: &&str| {
            all.iter()
                .all(|(column, ..)| !column.eq_ignore_ascii_case(name))
        };
        table.rowid = ["rowid", "_rowid_", "oid"]
            .into_iter()
            .find(is_free)
            .map(String::from);
    }
    Ok(())
}

/// Runs a statement that came from a store, provided that all it does is create the object called `name`.
pub(super) fn create(connection: &mut Connection, name: &str, sql: &str) -> Result<()> {
    let wanted = name.to_owned();
    let (created, seen) = std::sync::mpsc::channel();
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        let is_allowed = match context.action {
            AuthAction::CreateTable { table_name: name }
            | AuthAction::CreateVtable {
                table_name: name, ..
            }
            | AuthAction::CreateView { view_name: name }
            | AuthAction::CreateIndex {
                index_name: name, ..
            }
            | AuthAction::CreateTrigger {
                trigger_name: name, ..
            } => {
                // SQLite creates the `sqlite_` objects itself, and refuses such names from anyone else.
                (name.eq_ignore_ascii_case(&wanted) && created.send(()).is_ok())
                    || name.starts_with("sqlite_")
            }
            AuthAction::Insert { table_name } | AuthAction::Update { table_name, .. } => {
                table_name == "sqlite_master"
            }
            AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Reindex { .. } => {
                true
            }
            _ => false,
        };
        if is_allowed {
            Authorization::Allow
        } else {
            Authorization::Deny
        }
    }))?;
    let prepared = connection.prepare(sql).map(drop);
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    let why = match prepared {
        Ok(()) if seen.try_recv().is_ok() => return Ok(connection.execute(sql, []).map(drop)?),
        Err(error)
            if ["no such ", "already exists"]
                .iter()
                .any(|words| error.to_string().contains(words)) =>
        {
            format!(
                "{name} cannot be created ({})",
                error
                    .to_string()
                    .split(" in CREATE")
                    .next()
                    .unwrap_or_default()
            )
        }
        _ => format!("the stored statement for {name} does something other than create it"),
    };
    Err(TableError::Refused(why))
}
