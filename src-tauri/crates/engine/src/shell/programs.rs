//! What well-known programs do to the paths that they are given. To teach Backtrail another, add a row to [`PROGRAMS`].

use super::paths::is_absolute;
use super::word::Word;
use crate::model::is_among;

/// Which of a program's operands, the arguments that are not flags, it changes.
#[derive(Clone, Copy)]
enum ChangedOperands {
    All,
    /// The first is a script or a mode.
    AllButFirst,
    /// The others are only read.
    Last,
}

struct KnownProgram {
    names: &'static str,
    changes: ChangedOperands,
    /// It changes files only if it is given one of these flags. Empty if it always does.
    only_with: &'static str,
    /// The flags that take the next argument as their value.
    value_flags: &'static str,
}

const fn program(
    names: &'static str,
    changes: ChangedOperands,
    only_with: &'static str,
    value_flags: &'static str,
) -> KnownProgram {
    KnownProgram {
        names,
        changes,
        only_with,
        value_flags,
    }
}

const PROGRAMS: &[KnownProgram] = &[
    program(
        "rm unlink rmdir tee trash trash-put rimraf Remove-Item Move-Item",
        ChangedOperands::All,
        "",
        "",
    ),
    program("mv", ChangedOperands::All, "", "-S"),
    program("shred", ChangedOperands::All, "", "-n -s"),
    program("truncate", ChangedOperands::All, "", "-s -r"),
    program("Set-Content", ChangedOperands::All, "", "-Value -Encoding"),
    program("chmod", ChangedOperands::AllButFirst, "", ""),
    program("cp ln install", ChangedOperands::Last, "", "-S -m -o -g"),
    program(
        "sed gsed",
        ChangedOperands::AllButFirst,
        "-i -I --in-place",
        "-e -f --expression --file",
    ),
    program("perl ruby", ChangedOperands::AllButFirst, "-i", "-e -E"),
    program(
        "prettier biome",
        ChangedOperands::All,
        "-w --write",
        "--config --ignore-path",
    ),
    program(
        "eslint stylelint ruff",
        ChangedOperands::All,
        "--fix",
        "-c --config --ext",
    ),
    program("gofmt goimports shfmt", ChangedOperands::All, "-w", ""),
    program(
        "clang-format yapf autopep8 yq",
        ChangedOperands::All,
        "-i --in-place --inplace",
        "",
    ),
];

/// The flags with which `sed` or `perl` is given its script, so that the first operand is a file.
const SCRIPT_FLAGS: [&str; 4] = ["-e", "-f", "--expression", "--file"];

/// Programs that run the rest of their arguments as a command, each with its flags that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("sudo doas", "-u -g"),
    ("env", "-u"),
    ("command builtin exec nohup time npx bunx", ""),
    ("nice", "-n"),
    ("timeout", "-s -k"),
];

/// The program's name without its folder.
fn name_of(words: &[Word]) -> &str {
    words
        .first()
        .and_then(Word::text)
        .and_then(|path| path.rsplit('/').next())
        .unwrap_or_default()
}

pub(super) fn without_wrappers(mut words: &[Word]) -> &[Word] {
    while let Some((_, value_flags)) = WRAPPERS
        .iter()
        .find(|(names, _)| is_among(names, name_of(words)))
    {
        let wrapper = name_of(words);
        words = &words[1..];
        while let Some(text) = words.first().and_then(Word::text) {
            // The first two only say where a program is, and the others run it somewhere else.
            if ["-v", "-V", "-C", "-D"].contains(&text) || text.starts_with("--chdir") {
                return &[];
            }
            let is_duration =
                wrapper == "timeout" && text.starts_with(|letter: char| letter.is_ascii_digit());
            if is_among(value_flags, text) {
                words = words.get(2..).unwrap_or_default();
            } else if text.starts_with('-') || text.contains('=') || is_duration {
                words = &words[1..];
            } else {
                break;
            }
        }
    }
    words
}

/// What a call does to the reading of the rest of the command.
pub(super) enum Effect<'a> {
    None,
    /// `None` if there is no telling where to.
    ChangesFolder(Option<&'a str>),
    RunsScript(&'a str),
    Exits,
}

pub(super) fn effect_on_shell(words: &[Word]) -> Effect<'_> {
    match (name_of(words), words) {
        (
            "cd" | "pushd" | "Set-Location",
            [
                _,
                Word::Known {
                    text,
                    is_glob: false,
                },
            ],
        ) if !text.starts_with(['-', '+']) => Effect::ChangesFolder(Some(text)),
        ("cd" | "pushd" | "popd" | "Set-Location", _) => Effect::ChangesFolder(None),
        ("exit", _) => Effect::Exits,
        // It only checks the script's syntax.
        ("sh" | "bash" | "zsh" | "dash", [_, flags @ .., _])
            if Arguments::sort(flags, "").has_any("-n") =>
        {
            Effect::None
        }
        ("sh" | "bash" | "zsh" | "dash", [_, .., flag, Word::Known { text, .. }])
            if flag.text().is_some_and(|flag| has_flag(&[flag], "-c")) =>
        {
            Effect::RunsScript(text)
        }
        _ => Effect::None,
    }
}

/// A call's arguments, sorted into flags and operands.
struct Arguments<'a> {
    flags: Vec<&'a str>,
    operands: Vec<Word>,
    /// How many of the operands come before a `--`, if there is one.
    before_dashes: Option<usize>,
}

impl<'a> Arguments<'a> {
    fn sort(words: &'a [Word], value_flags: &str) -> Self {
        let mut sorted = Self {
            flags: Vec::new(),
            operands: Vec::new(),
            before_dashes: None,
        };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.text().filter(|_| sorted.before_dashes.is_none()) {
                Some("--") => sorted.before_dashes = Some(sorted.operands.len()),
                Some(flag) if flag.starts_with('-') => {
                    sorted.flags.push(flag);
                    if is_among(value_flags, flag) {
                        words.next();
                    }
                }
                // macOS's `sed -i ''`.
                Some("") => {}
                _ => sorted.operands.push(word.clone()),
            }
        }
        sorted
    }

    fn has_any(&self, wanted: &str) -> bool {
        wanted
            .split(' ')
            .any(|wanted| has_flag(&self.flags, wanted))
    }
}

/// A one-letter flag counts in a cluster too, as in `-pi.bak`.
fn has_flag(flags: &[&str], wanted: &str) -> bool {
    flags.iter().any(
        |flag| match (wanted.strip_prefix('-'), flag.strip_prefix('-')) {
            (Some(letter), Some(cluster)) if letter.len() == 1 => {
                let letters = cluster
                    .split(|other: char| !other.is_ascii_alphanumeric())
                    .next()
                    .unwrap_or_default();
                letters.len() <= 4 && letters.contains(letter)
            }
            _ => flag.split('=').next() == Some(wanted),
        },
    )
}

/// Whether a call that is given a folder changes the files in it.
pub(super) fn is_recursive(words: &[Word]) -> bool {
    let has_any = |flags| Arguments::sort(words, "").has_any(flags);
    match name_of(words) {
        "rm" => has_any("-r -R --recursive"),
        "chmod" => has_any("-R --recursive"),
        "cp" => has_any("-r -R -a --recursive --archive"),
        // With no program, the call is a redirection.
        "" => false,
        name => !is_among(
            "unlink rmdir tee shred truncate ln install sed gsed perl ruby dd Set-Content",
            name,
        ),
    }
}

/// The paths that one call changes, as they were typed.
pub(super) fn changed_by(words: &[Word]) -> Vec<Word> {
    let name = name_of(words);
    let arguments = words.get(1..).unwrap_or_default();
    if arguments.iter().any(|word| {
        matches!(
            word.text(),
            Some("--help" | "--version" | "--dry-run" | "-WhatIf")
        )
    }) {
        return Vec::new();
    }
    match name {
        "git" => changed_by_git(arguments),
        "dd" => arguments
            .iter()
            .filter_map(|word| Some(Word::literal(word.text()?.strip_prefix("of=")?)))
            .collect(),
        _ => match PROGRAMS
            .iter()
            .find(|program| is_among(program.names, name))
        {
            Some(program) => changed_by_program(
                name,
                program,
                Arguments::sort(arguments, program.value_flags),
            ),
            None => Vec::new(),
        },
    }
}

fn changed_by_program(name: &str, program: &KnownProgram, arguments: Arguments<'_>) -> Vec<Word> {
    if !program.only_with.is_empty() && !arguments.has_any(program.only_with) {
        return Vec::new();
    }
    let moves = ["mv", "Move-Item"].contains(&name);
    // With `-t`, the destination comes first, and is a folder.
    if (moves || matches!(program.changes, ChangedOperands::Last))
        && arguments.has_any("-t --target-directory")
    {
        return Vec::new();
    }
    let has_script_flag = arguments
        .flags
        .iter()
        .any(|flag| SCRIPT_FLAGS.contains(flag) && name != "chmod");
    let operands = &arguments.operands[..];
    match program.changes {
        ChangedOperands::All if moves => moved(operands),
        ChangedOperands::All => operands.into(),
        ChangedOperands::AllButFirst if has_script_flag => operands.into(),
        ChangedOperands::AllButFirst => operands.get(1..).unwrap_or_default().into(),
        ChangedOperands::Last => destinations(operands),
    }
}

fn moved(operands: &[Word]) -> Vec<Word> {
    let sources = operands
        .split_last()
        .map_or(&[][..], |(_, sources)| sources);
    [sources, &destinations(operands)].concat()
}

/// Where a copy or a move puts its sources. The last operand may be a file or a folder, and the other files in such a
/// folder are not changed. So it counts as a file only where it is spelled like one.
fn destinations(operands: &[Word]) -> Vec<Word> {
    let Some((
        Word::Known {
            text: last,
            is_glob: false,
        },
        sources,
    )) = operands.split_last()
    else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for source in sources {
        if let Word::Known {
            text,
            is_glob: false,
        } = source
        {
            let name = text
                .trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or_default();
            if !["", ".", ".."].contains(&name) {
                paths.push(Word::literal(format!("{last}/{name}")));
            }
        }
    }
    let last_name = last.rsplit('/').next().unwrap_or_default();
    let has_ending = last_name.trim_start_matches('.').contains('.');
    let is_namesake = |source: &Word| {
        source
            .text()
            .and_then(|text| text.rsplit('/').next())
            .is_some_and(|name| name.starts_with(last_name))
    };
    if let [source] = sources
        && !["", ".", ".."].contains(&last_name)
        && (has_ending || is_namesake(source))
    {
        return vec![Word::literal(last)];
    }
    paths
}

fn changed_by_git(mut words: &[Word]) -> Vec<Word> {
    let mut folder = ".";
    while let Some(flag) = words
        .first()
        .and_then(Word::text)
        .filter(|text| text.starts_with('-'))
    {
        match (flag, words.get(1).and_then(Word::text)) {
            ("-C", Some(to)) if folder == "." => folder = to,
            ("-c", _) => {}
            ("--no-pager", _) => {
                words = &words[1..];
                continue;
            }
            // Any other may point it at another tree.
            _ => return Vec::new(),
        }
        words = words.get(2..).unwrap_or_default();
    }
    let Some((verb, rest)) = words.split_first() else {
        return Vec::new();
    };
    let arguments = Arguments::sort(rest, "-b -B -s --source");
    let operands = &arguments.operands[..];
    let mut changed: Vec<Word> = match verb.text() {
        Some("rm") if !arguments.has_any("--cached -n") => operands.into(),
        Some("mv") if !arguments.has_any("-n") => moved(operands),
        Some("restore")
            if !arguments.has_any("--staged -S") || arguments.has_any("--worktree -W") =>
        {
            operands.into()
        }
        Some("checkout") => match arguments.before_dashes {
            Some(count) => operands[count..].into(),
            None if arguments.has_any("-b -B") => Vec::new(),
            // A bare word may be a branch that is named like a folder.
            None => operands
                .iter()
                .filter(|word| word.text().is_some_and(|text| text.contains('.')))
                .cloned()
                .collect(),
        },
        _ => Vec::new(),
    };
    for word in &mut changed {
        if let Word::Known { text, .. } = word
            && !is_absolute(text)
        {
            *text = format!("{folder}/{text}");
        }
    }
    changed
}
