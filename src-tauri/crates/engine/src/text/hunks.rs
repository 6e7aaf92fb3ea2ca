//! Applies a diff's hunks at exactly their line numbers. Nothing is searched for: a hunk that does not fit shows that
//! the text is not the one that the diff was made from.

use serde_json::Value;

pub(super) struct Hunks(Vec<Hunk>);

struct Hunk {
    /// Where the old and the new side start, counted from 1. An empty side names the line before it.
    starts: [usize; 2],
    /// Each with its sign, and with its newline if it has one.
    lines: Vec<(char, String)>,
}

impl Hunk {
    fn read<'a>(
        starts: [usize; 2],
        counts: [usize; 2],
        text: impl Iterator<Item = &'a str>,
    ) -> Option<Self> {
        let mut lines = Vec::<(char, String)>::new();
        for line in text {
            match line.chars().next().unwrap_or(' ') {
                '\\' => drop(lines.last_mut()?.1.pop()),
                sign @ (' ' | '-' | '+') => {
                    lines.push((sign, format!("{}\n", line.get(1..).unwrap_or_default())))
                }
                _ => return None,
            }
        }
        let count = |other| lines.iter().filter(|(sign, _)| *sign != other).count();
        ([count('+'), count('-')] == counts).then_some(Self { starts, lines })
    }
}

impl Hunks {
    pub fn of_unified(diff: &str) -> Option<Self> {
        let lines = Vec::from_iter(
            diff.split_terminator('\n')
                .skip_while(|line| !line.starts_with("@@ ")),
        );
        let hunks = lines
            .chunk_by(|_, next| !next.starts_with("@@ "))
            .map(|hunk| {
                let mut words = hunk[0].split(' ').skip(1);
                let mut side = || {
                    let range = words.next()?.get(1..)?;
                    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
                    start.parse().ok().zip(count.parse().ok())
                };
                let (old, new) = (side()?, side()?);
                // A note on a move may follow the last hunk, after an empty line.
                let body = hunk[1..]
                    .iter()
                    .copied()
                    .take_while(|line| !line.is_empty());
                Hunk::read([old.0, new.0], [old.1, new.1], body)
            });
        hunks.collect::<Option<_>>().map(Self)
    }

    /// The hunks as JavaScript's `diff` gives them, without CRs or a BOM.
    pub fn of_json(hunks: &Value) -> Option<Self> {
        let hunks = hunks.as_array()?.iter().map(|hunk| {
            let number = |name: &str| usize::try_from(hunk[name].as_u64()?).ok();
            let lines = hunk["lines"].as_array()?.iter();
            let lines = lines.map(|line| {
                Some(
                    line.as_str()?
                        .trim_end_matches('\r')
                        .replacen('\u{feff}', "", 1),
                )
            });
            let lines: Vec<String> = lines.collect::<Option<_>>()?;
            Hunk::read(
                [number("oldStart")?, number("newStart")?],
                [number("oldLines")?, number("newLines")?],
                lines.iter().map(String::as_str),
            )
        });
        hunks.collect::<Option<_>>().map(Self)
    }

    /// `spelled` gives a line of the text as the diff would show it. Unchanged lines are taken from the text.
    pub fn apply(
        &self,
        text: &str,
        backwards: bool,
        spelled: fn(&str) -> String,
    ) -> Option<String> {
        let old = Vec::from_iter(text.split_inclusive('\n'));
        let added = if backwards { '-' } else { '+' };
        let mut new = String::with_capacity(text.len());
        let mut done = 0;
        for Hunk { starts, lines } in &self.0 {
            let start = starts[usize::from(backwards)];
            let is_empty = lines.iter().all(|(sign, _)| *sign == added);
            let start = if is_empty && !old.is_empty() {
                start
            } else {
                start.saturating_sub(1)
            };
            new.extend(old.get(done..start)?.iter().copied());
            done = start;
            for (sign, line) in lines {
                if *sign == added {
                    new += line;
                    continue;
                }
                let found = old.get(done).filter(|found| spelled(found) == *line)?;
                new += if *sign == ' ' { found } else { "" };
                done += 1;
            }
        }
        new.extend(old[done..].iter().copied());
        Some(new)
    }
}
