//! Keeping credentials out of labels. It errs towards hiding too much.

use regex_lite::{Captures, Regex};

const MASK: &str = "***";
const LONGEST_LABEL: usize = 200;
/// Far more than a label shows, so that no secret is cut in two before it is recognised.
const MOST_READ: usize = 4096;

const NAME: &str =
    r"[\w.-]*(?:token|secret|passw|passphrase|pwd|key|auth|credential|cookie|signature|pass\b|_pw\b)[\w.-]*";
const VALUE: &str = r#"(?:"(?:\\.|[^"])*"?|'[^']*'?|[^\s"';&|]+)"#;

/// Each keeps its groups, and hides what is after the first.
fn patterns() -> [String; 14] {
    [
        format!(r#"(?i)(["']{NAME}: +)[^"']+"#),
        format!(r#"(?i)(\b{NAME}\\?["']?\s*[=:]\s*\\?){VALUE}"#),
        format!(r"(?i)((?:^|\s)-{{1,2}}{NAME}\s+){VALUE}"),
        format!(r"(?i)(\b(?:set|export)\s+(?:\S*:)?{NAME}\s+){VALUE}"),
        r"(?i)(\b(?:password|identified by)\s+)'[^']*'?".into(),
        format!(r"(\bsecret\b[^|;&]*?\s(?:--body|-b)[= ]){VALUE}"),
        r"(\b(?:echo|printf)\s+)[^|>;&]*[^|>;&\s](\s*[|>])".into(),
        r"(https?://)[^\s/:@]+(@)".into(),
        r"(^|\s)[A-Za-z0-9+/]{40}(\s|$)".into(),
        r#"(?i)(\b(?:bearer|basic)\s+)[^\s"']{6,}"#.into(),
        r"(://[^\s/:@]*:)\S+(@)".into(),
        format!(r#"((?:^|\s)(?:-u\s*|--user[= ])["']?[^\s:"']*:){VALUE}"#),
        format!(r"(\b(?:mysql\w*|mariadb|sshpass|login|redis-cli)\b[^|;&]*?\s-[pa]\s*){VALUE}"),
        r"()\b(?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|AKIA|ASIA|AIza|eyJ)[\w.-]{12,}".into(),
    ]
}

/// The first line of a command or prompt, fit to be a label.
pub(super) fn label(text: &str) -> Option<String> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut line: String = lines.next()?.chars().take(MOST_READ).collect();
    for pattern in patterns().iter().filter_map(|pattern| Regex::new(pattern).ok()) {
        let hide =
            |found: &Captures<'_>| format!("{}{MASK}{}", &found[1], found.get(2).map_or("", |after| after.as_str()));
        line = pattern.replace_all(&line, hide).into();
    }
    let is_random = |word: &str| {
        word.len() >= 24
            && [u8::is_ascii_digit, u8::is_ascii_alphabetic].iter().all(|class| word.bytes().filter(class).count() > 2)
    };
    let hide = |found: &Captures<'_>| if is_random(&found[0]) { MASK.into() } else { found[0].to_owned() };
    line = Regex::new(r"[A-Za-z0-9+]{24,}").ok()?.replace_all(&line, hide).into();
    let is_cut = lines.next().is_some() || line.chars().count() > LONGEST_LABEL;
    Some(line.chars().take(LONGEST_LABEL).chain(is_cut.then_some('…')).collect())
}

#[test]
fn credentials_are_hidden_and_the_rest_is_kept() {
    let cases = [
        ("rm -rf src && git checkout -- .", "rm -rf src && git checkout -- ."),
        (
            "mkdir -p out/a; ls -la src/components/timeline/SnapshotFiles.svelte",
            "mkdir -p out/a; ls -la src/components/timeline/SnapshotFiles.svelte",
        ),
        ("API_KEY=hunter2 npm run deploy", "API_KEY=*** npm run deploy"),
        ("export DB_PASSWORD='two words'; make", "export DB_PASSWORD=***; make"),
        ("curl -H \"Authorization: Bearer abc.def\" x", "curl -H \"Authorization: ***\" x"),
        ("curl -u dev:hunter2 'x?access_token=abc&b=1'", "curl -u dev:*** 'x?access_token=***&b=1'"),
        ("git clone https://dev:p@ss@example.com/a.git", "git clone https://dev:***@example.com/a.git"),
        ("deploy --token hunter2 --password=x --force", "deploy --token *** --password=*** --force"),
        ("curl -d '{\"password\": \"hunter2\"}'", "curl -d '{\"password\": ***}'"),
        ("mysql -u root -phunter2 shop", "mysql -u root -p*** shop"),
        ("aws configure set aws_secret_access_key hunter2", "aws configure set aws_secret_access_key ***"),
        ("echo ghp_abcdefghijklmnop a8Kq2Zx9Lm4Pw7Rt1Vb6Nc3Yd5", "echo *** ***"),
        ("npm config set //example.com/:_authToken hunter2", "npm config set //example.com/:_authToken ***"),
        ("git clone https://hunter2@example.com/a", "git clone https://***@example.com/a"),
        ("psql postgres://u:hun/ter2@h/db", "psql postgres://u:***@h/db"),
        ("psql -c \"ALTER USER app PASSWORD 'hunter2'\"", "psql -c \"ALTER USER app PASSWORD ***\""),
        ("echo hunter2 | sudo -S ls; echo two words > .env", "echo *** | sudo -S ls; echo *** > .env"),
        ("gh secret set DB --body hunter2", "gh secret set DB --body ***"),
        ("use wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY now", "use *** now"),
        (r#"export PASSWORD="a\"hunter2""#, "export PASSWORD=***"),
        ("cat > .env <<END\nhunter2\nEND", "cat > .env <<END…"),
    ];
    assert!(patterns().iter().all(|pattern| Regex::new(pattern).is_ok()));
    for (command, expected) in cases {
        assert_eq!(label(command).unwrap(), expected);
    }
}
