use super::{join, targets};

#[track_caller]
fn assert_targets(cases: &[(&str, &str)]) {
    let found = |command| {
        Vec::from_iter(
            targets(command, "", None)
                .into_iter()
                .map(|target| format!("[{}]", target.path)),
        )
        .concat()
    };
    let wrong = cases
        .iter()
        .filter(|(command, expected)| found(command) != *expected);
    assert_eq!(
        Vec::from_iter(wrong.map(|(command, _)| (command, found(command)))),
        []
    );
}

#[test]
fn a_command_that_only_mentions_a_writer_changes_nothing() {
    let commands = [
        "git commit -m 'Tidy; rm src later; done' && ls -i src",
        "echo \"done && rm -rf src\"",
        "echo 'a > b.txt'",
        "ls # ; rm -rf src",
        "cat <<END\nrm -rf src\nEND",
        "git commit -m \"$(cat <<'END'\nTidy\n\nrm src/a.txt\nEND\n)\"",
        "echo a\\;rm src",
        "bash -n -c 'rm -r src'",
        "exit 0; rm -r src",
        "cleanup() { rm -rf src; }",
        "cat a/page.tsx | grep -i README.md",
        "diff -i a.txt b.txt; ssh -i key.pem db; sed -n p a.txt",
        "[ 1 -gt 0 ] && [[ a > b.txt ]] && (( 2 > 1 ))",
        "npm test 2>&1 >/dev/null <input.txt",
        "git rm --cached a.txt; git restore --staged a.txt; git checkout src; git checkout -b v1.2",
        "command -v rm src; rm --help src; ssh db rm -rf src",
    ];
    assert_targets(&commands.map(|command| (command, "")));
}

#[test]
fn what_cannot_be_known_is_left_out() {
    let deep = format!("{}rm a{}", "( ".repeat(5000), " )".repeat(5000));
    let long = format!("rm {}", "a ".repeat(200_000));
    let commands = [
        "rm $FILE \"$DIR/a\" $(ls) ~/a",
        "cd \"$DIR\" && rm a",
        "cd - && rm a",
        "rm 'never ends",
        &deep,
        &long,
    ];
    assert_targets(&commands.map(|command| (command, "")));
}

#[test]
fn plain_writes_are_found_however_they_are_spelled() {
    assert_targets(&[
        (
            "rm -rf ./a/ && echo \"see src/old.rs\" >>README.md",
            "[a][README.md]",
        ),
        (
            "rm 'a b.txt' c\\ d.txt \"e\"f.txt -- -g",
            "[a b.txt][c d.txt][ef.txt][-g]",
        ),
        ("sudo -u root env A=1 timeout 5s /bin/rm a", "[a]"),
        ("cd src; sed -i s/a/b/ old.rs", "[src/old.rs]"),
        (
            "(cd src && rm a); rm b; cd src/x; rm ../c",
            "[src/a][b][src/c]",
        ),
        ("cd /work/p && echo x > a.txt", "[/work/p/a.txt]"),
        ("bash -lc 'cd src && rm a'; rm b", "[src/a][b]"),
        ("echo \"$(rm a)\"", "[a]"),
        ("test -f a || exit 1; bash -c exit; rm a", "[a]"),
        ("cat > a.txt <<END\nrm b\nEND", "[a.txt]"),
        ("cat <<END > a.txt\nrm b\nEND", "[a.txt]"),
        (
            "sed -i '' -e s/a/b/ a.txt; perl -pi.bak -e 's/a/b/' b.txt",
            "[a.txt][b.txt]",
        ),
        (
            "cp a/page.tsx /work/p/b/page.tsx; cp x.txt src/; cp y.txt .",
            "[/work/p/b/page.tsx][src/x.txt][y.txt]",
        ),
        (
            "mv a.txt src; mv b.txt c.txt; cp .env.example .env",
            "[a.txt][src/a.txt][b.txt][c.txt][.env]",
        ),
        (
            "git -C web checkout HEAD -- a.txt; git restore .; git rm -r old",
            "[web/a.txt][][old]",
        ),
        (
            "if true; then npx prettier --write src/a.ts; fi | tee -a log.txt",
            "[src/a.ts][log.txt]",
        ),
        ("dd if=a of=b; truncate -s 0 c; chmod +x d", "[b][c][d]"),
    ]);
}

#[test]
fn a_target_covers_what_is_beneath_it_and_a_glob_only_if_it_is_not_quoted() {
    let covers = |command, path| {
        targets(command, "/p", None)
            .iter()
            .any(|target| target.covers(&join(Some("/p"), path).unwrap()))
    };
    assert!(covers("rm -r src", "src/a/b.txt") && !covers("rm -r src", "src2/b.txt"));
    assert!(covers("rm src/*.txt", "src/b.txt") && !covers("rm *.txt", "src/b.txt"));
    for command in [
        "chmod +x src",
        "chmod 755 .",
        "rmdir src",
        "rm -f src",
        "rm -f *",
        "echo > src",
    ] {
        assert!(!covers(command, "src/b.txt"), "{command}");
    }
    assert!(covers("chmod -R +x src", "src/b.txt") && covers("rm -fr *", "src/b.txt"));
    assert!(!covers("rm 'src/*.txt'", "src/b.txt"));
    assert!(covers("git restore .", "a.txt") && !covers("git restore .", "/etc/a.txt"));
}
