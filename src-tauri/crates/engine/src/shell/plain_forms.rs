//! The few commands whose text and output say exactly what a file held.

use std::ops::Range;

use crate::model::is_among;

#[derive(Debug, PartialEq)]
pub(crate) enum PlainForm {
    /// It prints the file, or the lines from the first to the last of `lines`. With `is_numbered`, as `nl -ba` does.
    Prints {
        path: String,
        lines: Option<[usize; 2]>,
        is_numbered: bool,
    },
    /// It writes these bytes of its own text to the file.
    Writes {
        path: String,
        text: Range<usize>,
    },
    Moves {
        from: String,
        to: String,
    },
}

/// The words of one call, if the shell would do nothing to them but take their quotes off.
fn words(call: &str) -> Option<Vec<String>> {
    let mut quote = None;
    for letter in call.chars() {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (Some('"'), '$' | '`' | '\\') => return None,
            (None, _) if "$`\\*?[{~<>|&;()#\n".contains(letter) => return None,
            _ => {}
        }
    }
    shlex::split(call)
}

fn lines_of(script: &str) -> Option<[usize; 2]> {
    let (first, last) = script.strip_suffix('p')?.split_once(',')?;
    let last = if last == "$" {
        usize::MAX
    } else {
        last.parse().ok()?
    };
    Some([first.parse().ok()?, last]).filter(|[first, last]| 0 < *first && first <= last)
}

pub(crate) fn plain_form(command: &str) -> Option<PlainForm> {
    if command.contains("<<") {
        return here_document(command);
    }
    let calls: Vec<Vec<String>> = command
        .trim()
        .split('|')
        .map(words)
        .collect::<Option<_>>()?;
    let calls = Vec::from_iter(
        calls
            .iter()
            .map(|call| Vec::from_iter(call.iter().map(String::as_str))),
    );
    let name = |word: &str| (!word.starts_with('-')).then(|| word.to_owned());
    let (path, lines, is_numbered) = match Vec::from_iter(calls.iter().map(Vec::as_slice))[..] {
        [["mv", from, to] | ["git", "mv", from, to]] => {
            return Some(PlainForm::Moves {
                from: name(from)?,
                to: name(to)?,
            });
        }
        [["cat", path]] => (path, None, false),
        [["sed", "-n", script, path]] => (path, Some(lines_of(script)?), false),
        [["nl", "-ba", path]] => (path, None, true),
        [["nl", "-ba", path], ["sed", "-n", script]] => (path, Some(lines_of(script)?), true),
        _ => return None,
    };
    Some(PlainForm::Prints {
        path: name(path)?,
        lines,
        is_numbered,
    })
}

/// The file and the marker of `cat > FILE <<'END'`, in either order. Only a quoted marker keeps the shell out of the text.
fn here_head(call: &str) -> Option<(String, &str)> {
    let (before, after) = call.split_once("<<")?;
    let after = after.trim_start();
    let quote = after
        .chars()
        .next()
        .filter(|quote| "'\"".contains(*quote))?;
    let (marker, after) = after[1..].split_once(quote)?;
    let call = format!("{before}{after}");
    let [path] = words(
        call.trim()
            .strip_prefix("cat")?
            .trim_start()
            .strip_prefix('>')?,
    )?
    .try_into()
    .ok()?;
    Some((path, marker))
}

/// Where the text that starts at `start` meets its marker, and where the marker's line ends.
fn here_end(command: &str, start: usize, marker: &str) -> Option<[usize; 2]> {
    let mut end = start;
    for line in command[start..].split_inclusive('\n') {
        if line.trim_end_matches('\n') == marker {
            return Some([end, end + line.len()]);
        }
        end += line.len();
    }
    None
}

/// One here-document, with nothing before or after it.
fn here_document(command: &str) -> Option<PlainForm> {
    let (head, _) = command.split_once('\n')?;
    let ((path, marker), start) = (here_head(head)?, head.len() + 1);
    let [end, rest] = here_end(command, start, marker)?;
    command[rest..]
        .trim()
        .is_empty()
        .then_some(PlainForm::Writes {
            path,
            text: start..end,
        })
}

/// What a longer command writes by here-documents, as each file and the place of its text. The rest of the command may have
/// changed them again. It stops where it cannot tell the folder, or a command from a text.
pub(crate) fn here_documents(command: &str) -> Vec<(String, Range<usize>)> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(line) = command[start..].split_inclusive('\n').next() {
        start += line.len();
        let mut calls = line.split(['&', ';']).map(str::trim);
        if line
            .split_whitespace()
            .any(|word| is_among("cd pushd (cd", word))
        {
            break;
        } else if let Some(call) = calls.find(|call| call.contains("<<")) {
            let document = here_head(call)
                .and_then(|(path, marker)| Some((path, here_end(command, start, marker)?)));
            let Some((path, [end, rest])) = document else {
                break;
            };
            found.push((path, start..end));
            start = rest;
        }
    }
    found
}

/// Whether a command has git throw work away, or puts something in the Trash. Only the disk can say what went.
pub(crate) fn discards(command: &str) -> bool {
    command.split(['&', ';', '|', '\n']).any(|call| {
        let words = Vec::from_iter(call.split_whitespace());
        let has = |wanted: &str| words.iter().any(|word| is_among(wanted, word));
        match words.first() {
            Some(&"git") => {
                has("reset clean checkout restore stash switch") || (has("branch") && has("-D"))
            }
            Some(&"gio") => has("trash"),
            Some(program) => is_among("trash trash-put", program),
            None => false,
        }
    })
}

#[test]
fn only_what_the_shell_leaves_alone_is_plain() {
    let prints = |lines, is_numbered| {
        Some(PlainForm::Prints {
            path: "a b".into(),
            lines,
            is_numbered,
        })
    };
    assert_eq!(plain_form("cat 'a b'"), prints(None, false));
    assert_eq!(
        plain_form("nl -ba \"a b\" | sed -n '2,9p'"),
        prints(Some([2, 9]), true)
    );
    for command in ["cat > a <<'E'\n$x\nE", "cat <<\"E\" >a\n$x\nE\n"] {
        let Some(PlainForm::Writes { path, text }) = plain_form(command) else {
            panic!("{command}")
        };
        assert_eq!((path.as_str(), &command[text]), ("a", "$x\n"));
    }
    let others = [
        "cat a b",
        "cat $a",
        "cat -n a",
        "cat a | head",
        "cat a; rm a",
        "mv *.a b",
        "sed -n '0,1p' a",
    ];
    let documents = [
        "cat > a <<E\nx\nE",
        "cat >> a <<'E'\nx\nE",
        "cat > a <<'E'\nx\nE\nsed -i s/x/y/ a",
        "cat > a <<'E'\nx",
    ];
    for command in others.into_iter().chain(documents) {
        assert_eq!(plain_form(command), None, "{command}");
    }
}
