//! What well-known programs do to the paths that they are given. To teach Backtrail another, add a row to [`PROGRAMS`].

use super::effect::Harm::{self, Changes, Moves, Overwrites, Removes, Shreds};
use crate::model::is_among;
use Operands::{All, AllButFirst, Destination, First, Last, ValueOf};

/// Which of a program's operands, the arguments that are not flags, it harms.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    All,
    /// The first is a script, a mode or a verb.
    AllButFirst,
    First,
    Last,
    /// The others are put at the last, or inside it if it is a folder.
    Destination,
    /// None of them, but the value of these flags.
    ValueOf(&'static str),
}

pub(super) struct Program {
    names: &'static str,
    pub harm: Harm,
    pub operands: Operands,
    /// It does harm only if it is given one of these flags. Empty if it always does.
    pub only_with: &'static str,
    /// With one of these flags it does none.
    pub unless: &'static str,
    /// The flags that take the next argument as their value.
    pub value_flags: &'static str,
    /// The flags with which it goes into folders. `None` if it always does.
    pub recursive_with: Option<&'static str>,
}

const fn program(names: &'static str, harm: Harm, operands: Operands) -> Program {
    Program {
        names,
        harm,
        operands,
        only_with: "",
        unless: "",
        value_flags: if let ValueOf(flags) = operands {
            flags
        } else {
            ""
        },
        recursive_with: Some(""),
    }
}

impl Program {
    const fn only_with(self, only_with: &'static str) -> Self {
        Self { only_with, ..self }
    }

    const fn unless(self, unless: &'static str) -> Self {
        Self { unless, ..self }
    }

    const fn values(self, value_flags: &'static str) -> Self {
        Self {
            value_flags,
            ..self
        }
    }

    const fn recursive(self) -> Self {
        Self {
            recursive_with: None,
            ..self
        }
    }

    const fn recursive_with(self, flags: &'static str) -> Self {
        Self {
            recursive_with: Some(flags),
            ..self
        }
    }
}

/// A program may have several rows, and each of them counts.
#[rustfmt::skip]
const PROGRAMS: &[Program] = &[
    program("rm grm srm", Removes, All).recursive_with("-r -R --recursive"),
    program("unlink rmdir", Removes, All),
    program("rimraf del-cli Remove-Item", Removes, All).recursive(),
    program("trash trash-put", Moves, All).recursive(),
    program("shred", Shreds, All).values("-n -s"),
    program("mv gmv Move-Item", Moves, Destination).values("-S -t --target-directory").recursive(),
    program("cp gcp", Overwrites, Destination).values("-S -t --target-directory").unless("-n --no-clobber").recursive_with("-r -R -a --recursive --archive"),
    program("scp", Overwrites, Destination).values("-P -i -o -F -J -l").recursive_with("-r"),
    program("rsync", Overwrites, Destination).values("-e -f --rsh --exclude --include --filter --exclude-from --files-from").unless("-n").recursive_with("-r -a --recursive --archive"),
    program("ln install", Overwrites, Destination).values("-S -m -o -g -t --target-directory").unless("-d"),
    program("tee sponge", Overwrites, All).unless("-a --append"),
    program("tee sponge", Changes, All).only_with("-a --append"),
    program("truncate", Overwrites, All).values("-s -r"),
    program("Set-Content", Overwrites, All).values("-Value -Encoding"),
    program("chmod", Changes, AllButFirst).recursive_with("-R --recursive"),
    // Editors.
    program("sed gsed", Changes, AllButFirst).only_with("-i -I --in-place").values("-e -f --expression --file"),
    program("perl ruby", Changes, AllButFirst).only_with("-i").values("-e -E"),
    program("awk gawk", Changes, AllButFirst).only_with("-i").values("-i -v -F -f"),
    program("sd rename", Changes, AllButFirst).unless("-n -p --preview"),
    program("ed ex vi vim nvim dos2unix unix2dos mogrify strip", Changes, All).values("-c"),
    program("patch", Changes, First).values("-p -i -d"),
    // Formatters.
    program("prettier biome", Changes, All).only_with("-w --write").values("--config --ignore-path").recursive(),
    program("eslint stylelint ruff", Changes, All).only_with("--fix").values("-c --config --ext").recursive(),
    program("gofmt goimports shfmt", Changes, All).only_with("-w").recursive(),
    program("clang-format yapf autopep8 yq", Changes, All).only_with("-i --in-place --inplace").recursive(),
    program("black isort rustfmt", Changes, All).unless("--check --diff").values("-l --line-length --edition --config --profile").recursive(),
    // Archives and converters.
    program("gzip gunzip bzip2 bunzip2 xz unxz", Moves, All).unless("-c -k -l -t --stdout --keep"),
    program("zip", Changes, First),
    program("zip", Moves, AllButFirst).only_with("-m --move").recursive_with("-r"),
    program("ffmpeg convert magick", Overwrites, Last).values("-i"),
    program("sort curl pandoc gpg iconv base64 zstd", Overwrites, ValueOf("-o --output")),
    program("wget", Overwrites, ValueOf("-O --output-document")),
    program("openssl", Overwrites, ValueOf("-out -keyout")),
    program("pg_dump", Overwrites, ValueOf("-f --file")),
    program("ssh-keygen", Overwrites, ValueOf("-f")).only_with("-t"),
];

/// The flags with which an editor is given its script, so that the first operand is a file.
pub(super) const SCRIPT_FLAGS: &str = "-e -f --expression --file";

/// Programs that run the rest of their arguments as a command: their names, a word that must come next, and the flags
/// that take a value.
const WRAPPERS: &[(&str, &str, &str)] = &[
    ("sudo doas", "", "-u -g -D"),
    ("env", "", "-u -C"),
    (
        "command builtin exec nohup time npx bunx uvx busybox setsid noglob caffeinate shx",
        "",
        "",
    ),
    ("nice ionice", "", "-n -c"),
    ("stdbuf", "", "-i -o -e"),
    ("timeout gtimeout", "", "-s -k"),
    ("uv poetry pipenv pdm", "run", "--with --python"),
    ("npm pnpm yarn bundle", "exec", ""),
    ("pnpm yarn", "dlx", ""),
];

pub(super) const SHELLS: &str = "sh bash zsh dash ksh";

/// They change no file that is there, other than by a redirection.
pub(super) const HARMLESS: &str = ": [ test true false sleep wait echo printf pwd ls cat head tail wc grep egrep rg sed awk \
    cut tr sort uniq jq diff cmp stat file du df date which type basename dirname realpath readlink tree mktemp mkdir \
    break continue return shopt sync";

pub(super) fn rows_for(name: &str) -> impl Iterator<Item = &'static Program> {
    PROGRAMS
        .iter()
        .filter(move |program| is_among(program.names, name))
}

/// If `name` is a wrapper, how many words it takes up, and its flags that take a value.
pub(super) fn as_wrapper(name: &str, next: &str) -> Option<(usize, &'static str)> {
    let is_it =
        |(names, verb, _): &&(&str, &str, &str)| is_among(names, name) && ["", next].contains(verb);
    let (_, verb, value_flags) = WRAPPERS.iter().find(is_it)?;
    Some((if verb.is_empty() { 1 } else { 2 }, value_flags))
}

/// Whether any word of `script` could be a program that harms the paths that it is given.
pub(super) fn is_writer_mentioned(script: &str) -> bool {
    let mut words = script.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.any(|word| {
        let takes_operands = |program: &Program| !matches!(program.operands, ValueOf(_));
        !word.is_empty() && (is_among(SHELLS, word) || rows_for(word).any(takes_operands))
    })
}
