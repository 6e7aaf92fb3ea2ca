//! Keeping credentials out of labels. It errs towards hiding too much.

use regex_lite::{Captures, Regex};

const MASK: &str = "***";
const LONGEST_LABEL: usize = 200;
/// Far more than a label shows, so that no secret is cut in two before it is recognised.
const MOST_READ: usize = 4096;

const NAME: &str =
    r"[\w.-]*(?:token|secret|passw|passphrase|pwd|key|auth|credential|cookie|signature|pass\b|_pw\b)[\w.-]*";
const VALUE: &str = r#"(?:"[^"]*"?|'[^']*'?|[^\s"';&|]+)"#;

/// Each keeps its first group and hides the rest.
fn patterns() -> [String; 9] {
    [
        format!(r#"(?i)(["']{NAME}: +)[^"']+"#),
        format!(r#"(?i)(\b{NAME}\\?["']?\s*[=:]\s*\\?){VALUE}"#),
        format!(r"(?i)((?:^|\s)-{{1,2}}{NAME}\s+){VALUE}"),
        format!(r"(?i)(\b(?:set|export)\s+{NAME}\s+){VALUE}"),
        r#"(?i)(\b(?:bearer|basic)\s+)[^\s"']{6,}"#.into(),
        r"(://[^\s/:@]*:)[^\s/]+(?:@)".into(),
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
            |found: &Captures<'_>| format!("{}{MASK}{}", &found[1], if found[0].ends_with('@') { "@" } else { "" });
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
        ("cat > .env <<END\nhunter2\nEND", "cat > .env <<END…"),
    ];
    assert!(patterns().iter().all(|pattern| Regex::new(pattern).is_ok()));
    for (command, expected) in cases {
        assert_eq!(label(command).unwrap(), expected);
    }
}
