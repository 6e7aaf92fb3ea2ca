//! Which tracked files a shell command plainly writes to. A guess that is wrong would undo the user's own edits, so
//! anything less than plain counts as unknown.

const WRITERS: [&str; 9] =
    ["rm", "mv", "unlink", "truncate", "tee", "chmod", "Remove-Item", "Move-Item", "Set-Content"];
const GIT_WRITERS: [&str; 4] = ["rm", "mv", "checkout", "restore"];
const WRITING_FLAGS: [&str; 5] = ["-i", "-pi", "--in-place", "--write", "--fix"];

/// The paths that it writes to, as they were typed.
fn targets(command: &str) -> Vec<String> {
    let mut targets = Vec::new();
    for part in command.split(['\n', ';', '&', '|']) {
        let spaced = part.replace('>', " > ");
        let words = shlex::split(&spaced).unwrap_or_else(|| spaced.split_whitespace().map(String::from).collect());
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| *word == "sudo").collect();
        targets.extend(words.windows(2).filter(|pair| pair[0] == ">").map(|pair| pair[1].to_owned()));
        let written = match &words[..] {
            ["cp", .., last] => std::slice::from_ref(last),
            ["git", verb, rest @ ..] if GIT_WRITERS.contains(verb) => rest,
            [program, rest @ ..] if WRITERS.contains(program) => rest,
            ["grep" | "rg" | "git", ..] => &[],
            [_, rest @ ..] if rest.iter().any(|word| WRITING_FLAGS.contains(word)) => rest,
            _ => &[],
        };
        targets.extend(written.iter().map(|word| (*word).to_owned()));
    }
    targets
}

/// Those of `keys` that it writes to, by name or by their folder's. `cwd` is where the keys start from.
pub(super) fn written<'a>(command: &str, cwd: &str, keys: &[&'a String]) -> Vec<&'a String> {
    let mut written = Vec::new();
    for target in targets(command) {
        let target = target.strip_prefix(cwd).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&target);
        let target = target.trim_start_matches("./").trim_end_matches('/');
        let is_at =
            |key: &&String| key.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let exact: Vec<&String> = keys.iter().copied().filter(is_at).filter(|_| !target.is_empty()).collect();
        // After a `cd`, a name is only the end of a key.
        let ending = format!("/{target}");
        let alike: Vec<&String> = keys.iter().copied().filter(|key| key.ends_with(&ending)).collect();
        written.extend(if exact.is_empty() && alike.len() == 1 { alike } else { exact });
    }
    written
}

#[test]
fn only_what_is_plainly_written_counts() {
    let keys = ["a/page.tsx", "b/page.tsx", "src/old.rs", "README.md"].map(String::from);
    let cases = [
        ("cat a/page.tsx | grep -i README.md", ""),
        ("git add README.md && git diff src/old.rs > /tmp/x", ""),
        ("rm page.tsx", ""),
        ("rm -rf ./a/ && echo \"see src/old.rs\" >>README.md", "a/page.tsx README.md"),
        ("cd src; sed -i s/a/b/ old.rs", "src/old.rs"),
        ("cp a/page.tsx /work/p/b/page.tsx", "b/page.tsx"),
    ];
    for (command, expected) in cases {
        let found = written(command, "/work/p", &Vec::from_iter(&keys));
        assert_eq!(Vec::from_iter(found.into_iter().map(String::as_str)).join(" "), expected, "{command}");
    }
}
