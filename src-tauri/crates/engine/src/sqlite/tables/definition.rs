//! Splits a CREATE TABLE statement into its parts. SQLite keeps only the text, and no pragma gives a column's full
//! definition.

const CONSTRAINTS: [&str; 5] = ["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"];

/// Splits SQL into words, quoted names, strings and single symbols, each with its offset. Whitespace and comments are
/// left out.
fn tokens(sql: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let pieces = std::iter::from_fn(move || {
        let rest = &sql[start..];
        let first = sql[start..].chars().next()?;
        let up_to = |ending: &str, from: usize| {
            rest[from..]
                .find(ending)
                .map_or(rest.len(), |found| from + found + ending.len())
        };
        let is_in_word = |letter: char| {
            letter.is_ascii_alphanumeric() || "_$".contains(letter) || !letter.is_ascii()
        };
        let length = match first {
            '\'' | '"' | '`' => {
                let mut end = up_to(&rest[..1], 1);
                while rest[end..].starts_with(first) {
                    end = up_to(&rest[..1], end + 1);
                }
                end
            }
            '[' => up_to("]", 1),
            _ if rest.starts_with("--") => up_to("\n", 2),
            _ if rest.starts_with("/*") => up_to("*/", 2),
            _ if is_in_word(first) => rest
                .find(|letter| !is_in_word(letter))
                .unwrap_or(rest.len()),
            _ => 1,
        };
        start += length;
        Some((start - length, &rest[..length]))
    });
    pieces.filter(|(_, piece)| {
        !(piece.trim_ascii().is_empty() || piece.starts_with("--") || piece.starts_with("/*"))
    })
}

fn unquoted(token: &str) -> String {
    match (token.get(..1), token.get(1..token.len().saturating_sub(1))) {
        (Some("["), Some(name)) => name.into(),
        (Some(quote @ ("'" | "\"" | "`")), Some(name)) => name.replace(&quote.repeat(2), quote),
        _ => token.into(),
    }
}

/// The tokens, with names unquoted and in lower case.
fn normalized_tokens(sql: &str) -> Vec<String> {
    tokens(sql)
        .map(|(_, token)| {
            if token.starts_with('\'') {
                token.into()
            } else {
                unquoted(token).to_ascii_lowercase()
            }
        })
        .collect()
}

/// Whether `name` occurs in the SQL as a whole word.
pub(super) fn mentions(sql: &str, name: &str) -> bool {
    normalized_tokens(sql).contains(&name.to_ascii_lowercase())
}

/// A CREATE TABLE statement, split into its columns and table constraints.
#[derive(Clone, Default)]
pub(super) struct Definition<'a> {
    /// The text up to and including the opening bracket.
    head: &'a str,
    /// Each column's name and definition, including generated columns.
    pub columns: Vec<(String, &'a str)>,
    pub constraints: Vec<&'a str>,
    /// The text from the closing bracket on.
    tail: &'a str,
}

impl<'a> Definition<'a> {
    pub fn new(sql: &'a str) -> Self {
        let mut definition = Self::default();
        let mut depth = 0;
        let mut part = None::<(&str, std::ops::Range<usize>)>;
        for (start, token) in tokens(sql) {
            let end = start + token.len();
            match (depth, token) {
                (0, "(") => definition.head = &sql[..end],
                (0, _) => continue,
                (1, "," | ")") => match part.take() {
                    Some((first, span))
                        if CONSTRAINTS
                            .iter()
                            .any(|word| word.eq_ignore_ascii_case(first)) =>
                    {
                        definition.constraints.push(&sql[span]);
                    }
                    part => definition
                        .columns
                        .extend(part.map(|(first, span)| (unquoted(first), &sql[span]))),
                },
                _ => part.get_or_insert((token, start..end)).1.end = end,
            }
            depth += i32::from(token == "(") - i32::from(token == ")");
            if depth == 0 {
                definition.tail = &sql[start..];
                break;
            }
        }
        definition
    }

    pub fn column(&self, name: &str) -> Option<&'a str> {
        self.columns
            .iter()
            .find(|(column, _)| column.eq_ignore_ascii_case(name))
            .map(|(_, text)| *text)
    }

    pub fn has_constraint(&self, text: &str) -> bool {
        self.constraints.iter().any(|own| is_same(own, text))
    }

    /// Whether both have the same columns, constraints and options, in any order.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        let covers = |one: &Self, other: &Self| {
            one.columns.iter().all(|(name, text)| {
                other
                    .column(name)
                    .is_some_and(|theirs| is_same(text, theirs))
            }) && one
                .constraints
                .iter()
                .all(|text| other.has_constraint(text))
        };
        covers(self, other) && covers(other, self) && is_same(self.tail, other.tail)
    }

    pub fn to_sql(&self) -> String {
        let parts = Vec::from_iter(
            self.columns
                .iter()
                .map(|(_, text)| *text)
                .chain(self.constraints.iter().copied()),
        );
        format!("{}{}{}", self.head, parts.join(", "), self.tail)
    }
}

/// Whether two pieces of SQL differ only in whitespace, comments, or the quoting and case of names.
pub(super) fn is_same(a: &str, b: &str) -> bool {
    normalized_tokens(a) == normalized_tokens(b)
}

#[test]
fn commas_and_brackets_in_names_strings_and_comments_do_not_split_a_definition() {
    let sql = "CREATE TABLE \"a(\" ([x,] DECIMAL(1, 2) DEFAULT 'it''s, )', -- (one,\n \"check\" AS (1) /* ) */, CHECK (1)) STRICT";
    let definition = Definition::new(sql);
    assert_eq!(
        definition.columns,
        [
            ("x,".into(), "[x,] DECIMAL(1, 2) DEFAULT 'it''s, )'"),
            ("check".into(), "\"check\" AS (1)")
        ]
    );
    assert_eq!(
        (definition.constraints, definition.tail),
        (vec!["CHECK (1)"], ") STRICT")
    );
}
