//! Hides credentials in commands and prompts. Every one goes through [`mask`] before it is stored, listed or sent.
//!
//! Masks go by look, and err towards hiding too much. `backtrail forget --label` erases one that slips through.

use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

use super::secrets::TOKEN;

pub(crate) const MASK: &str = "***";
const LONGEST_LABEL: usize = 200;
/// Far more than a label shows, so that no secret is cut in two before it is recognised.
const MOST_READ: usize = 4096;

/// What `{NAME}` stands for in a pattern: the name of a variable, flag or field that holds a secret.
const NAME: &str = r"[\w.-]*(?:token|secret|passw|passphrase|pwd|key|auth|credential|cookie|signature|pass\b|_pass_|\bpass_|_pw\b|\bpw\b)[\w.-]*";
/// `{VALUE}`: one word of a shell command, with any quotes.
const VALUE: &str = r#"(?:"(?:\\.|[^"])*"?|'[^']*'?|[^\s"';&|<>])+"#;
/// `{ARGS}`: any earlier arguments of the same command, up to a space.
const ARGS: &str = r"(?:\s[^|;&]*?)?\s";

/// The lower-case words of which [`NAME`] needs one.
const NAME_HINTS: &str = "token secret pass pwd key auth credential cookie signature pw";
/// Words that follow "the password is" in a sentence that is not giving one away.
const NOT_PASSWORDS: &str = "a an the not no be being too still now always never also just only in on at for from and or \
    it its this that my your our their wrong incorrect invalid valid correct missing empty blank null required optional \
    expired weak strong stored hashed encrypted sent saved set reset changed shown visible hidden logged used checked";

/// A rule's pattern keeps its first group, hides what comes next, and keeps its second group if it has one.
struct Rule {
    /// The pattern is compiled and tried only on text that has one of these words. That keeps a hook quick.
    hints: &'static str,
    pattern: &'static str,
    /// Asked of each match, with the group that is kept and the text that would be hidden.
    is_secret: fn(&str, &str) -> bool,
    regex: OnceLock<Option<Regex>>,
}

const fn always(hints: &'static str, pattern: &'static str) -> Rule {
    only_if(hints, pattern, |_, _| true)
}

const fn only_if(
    hints: &'static str,
    pattern: &'static str,
    is_secret: fn(&str, &str) -> bool,
) -> Rule {
    Rule {
        hints,
        pattern,
        is_secret,
        regex: OnceLock::new(),
    }
}

static RULES: [Rule; 37] = [
    // Values that follow a telling name.
    always("private key-", r"(-----BEGIN [A-Z ]*PRIVATE KEY-----).+"),
    always(NAME_HINTS, r#"(?i)(["']{NAME}: +)[^"']+"#),
    always(
        "bearer basic token",
        r#"(?i)(\b(?:bearer|authorization:[\\\s]*(?:basic|token))\\?\s+)[^\s"']{6,}"#,
    ),
    only_if(
        NAME_HINTS,
        r#"(?i)(\b{NAME}\\?["']?\s*(?:=>|:=|[=:])\s*\\?)(?:{WORD})"#,
        is_assigned_secret,
    ),
    always(NAME_HINTS, r"(?i)((?:^|\s)-{1,2}{NAME}\s+){UNDASHED}"),
    only_if(
        NAME_HINTS,
        r"(?i)(\b(?:set|setx|setenv|export)\s+(?:-\w+\s+)*(?:\S*:)?{NAME}\s+){UNDASHED}",
        is_no_common_word,
    ),
    always(
        "password identified",
        r"(?i)(\b(?:password|identified(?: with \w+)? by)\s+)'[^']*'?",
    ),
    // Sentences.
    only_if(
        "pass pwd",
        r"(?i)(\b(?:password|passwd|passphrase|passcode|pwd)\b(?: (?:for|of|on) [^\s,]+(?: [^\s,]+){0,2}?)? (?:is|was|to|should be):?\s+){WORD}",
        is_no_common_word,
    ),
    only_if(
        "pass pwd token secret key pin",
        r"(?i)(\b(?:password|passwd|passphrase|passcode|pwd|token|secret|key|pin)(?: is| was| to)?\s+){UNDASHED}",
        is_unlike_a_word,
    ),
    // Text that is fed to another program.
    always(
        "echo printf",
        r"(\b(?:echo|printf)\s+)[^|>;&]*[^|>;&\s](\s*[|>])",
    ),
    always("<<<", r"(<<<\s*){VALUE}"),
    // Addresses.
    always("@", r"(https?://)[^\s/:@]+(@)"),
    always("@", r"(://[^\s/:@]*:)\S+(@)"),
    only_if(
        "@",
        r#"((?:^|[\s"'=])[\w.-]+:)[^\s"'/:@]+(@)"#,
        |_, hidden| hidden.len() > 3,
    ),
    always(
        "hooks",
        r#"((?:hooks\.slack\.com/\w+|/api/webhooks)/)[^\s"']+"#,
    ),
    always("sig=", r#"([?&]sig=)[^\s"'&]+"#),
    // A user's name and password together.
    always(
        "u",
        r#"((?:^|\s)(?:-[uU]\s*|-[a-zA-Z]{1,4}u\s+|--(?:proxy-)?user[= ])["']?[^\s:%,"']*[:%,]){WORD}"#,
    ),
    always(
        "http xh",
        r#"(\b(?:https?|xh){ARGS}-a\s*["']?[^\s:"']*:){WORD}"#,
    ),
    always("curl", r"(\bcurl{ARGS}-b\s*){VALUE}"),
    always("ssh-keygen", r"(\bssh-keygen{ARGS}-[NP]\s*){UNDASHED}"),
    only_if(
        "-u",
        r"((?:^|\s)(?:-[uU]\s*|--user(?:name)?[= ])[^\s|;&]+{ARGS}-[pP][= ]?\s*){UNDASHED}",
        is_no_port,
    ),
    only_if(
        "-u",
        r"((?:^|\s)-[pP]\s+){UNDASHED}({ARGS}(?:-[uU]|--user(?:name)?)\b)",
        is_no_port,
    ),
    always(
        "sqlplus expdp impdp rman",
        r"(\b(?:sqlplus|expdp|impdp|rman){ARGS}\w+/)[^\s@]+",
    ),
    // Programs that take a password as a plain argument or with a one-letter flag.
    always(
        "mysql mariadb sshpass login mongo cqlsh 7z rar",
        r"(\b(?:mysql\w*|mariadb[\w-]*|sshpass|login|mongo\w*|cqlsh|7z[ar]?|rar|unrar){ARGS}-p\s*){UNDASHED}",
    ),
    always(
        "sqlcmd sql bcp zip mosquitto ipmitool",
        r"(\b(?:sqlcmd|[io]sql|bcp|zip|unzip|mosquitto_\w+|ipmitool){ARGS}-P\s*){VALUE}",
    ),
    always(
        "redis valkey",
        r"(\b(?:redis|valkey)-cli{ARGS}-a\s*){VALUE}",
    ),
    always(
        "redis valkey",
        r"(?i)(\b(?:redis|valkey)-cli{ARGS}(?:auth|requirepass)\s+)[^|;&]*[^|;&\s]",
    ),
    always(
        "ldap security",
        r"(\b(?:ldap\w+|security\s+[\w-]+){ARGS}-w\s*){UNDASHED}",
    ),
    always(
        "openssl",
        r"(\bopenssl{ARGS}(?:-[kK]|passwd(?:\s+-\w+)*)\s+){UNDASHED}",
    ),
    always(
        "htpasswd",
        r"(\bhtpasswd{ARGS}-\w*b\w*(?:\s+[^\s|;&]+)+\s+){UNDASHED}",
    ),
    always(
        "user login securestring _password",
        r"(?i)(\b(?:net\s+user\s+\S+|(?:add_user|change_password)\s+\S+|(?:vault|bao)\s+login|ConvertTo-SecureString(?:\s+-\w+)*)\s+){UNDASHED}",
    ),
    // Programs that store secrets.
    always(
        "secret parameter variable",
        r"(?i)(\b(?:secrets?|put-parameter|variables?)\b{ARGS}(?:--value|--body|--data|--text|-b|-v)[= ]){VALUE}",
    ),
    always(
        "secret config:set kv literal",
        r"(?i)(\b(?:secrets?\s+set|config:set|kv\s+(?:put|patch)|from-literal)\b[^|;&]*?[\s=][\w.:-]+=)[^|;&]*[^|;&\s]",
    ),
    always(
        "secret",
        r"(?i)(\bsecrets?\s+(?:set|put|add|create)\s+[^\s=-][^\s=]*\s+){UNDASHED}",
    ),
    // Secrets that have a look of their own. An empty hint is in any text.
    always("", TOKEN),
    only_if("", r"(^|\s)[A-Za-z0-9+/]{40}(\s|$)", |_, hidden| {
        has_several(hidden, u8::is_ascii_uppercase)
    }),
    only_if("", r"()[A-Za-z0-9+]{24,}", |_, hidden| {
        has_several(hidden, u8::is_ascii_digit) && has_several(hidden, u8::is_ascii_alphabetic)
    }),
];

/// The shortest text in which the rules with no hint can match.
const SHORTEST_TOKEN: usize = 15;

fn has_several(text: &str, class: fn(&u8) -> bool) -> bool {
    text.bytes().filter(class).count() > 2
}

fn without_punctuation(word: &str) -> &str {
    word.trim_end_matches(['.', ',', ':', '?', '!', ')'])
}

fn is_no_common_word(_: &str, value: &str) -> bool {
    !NOT_PASSWORDS
        .split_whitespace()
        .any(|word| word.eq_ignore_ascii_case(without_punctuation(value)))
}

/// `-p 5432` and `-p 8080:80`.
fn is_no_port(_: &str, value: &str) -> bool {
    value.split(':').any(|part| part.parse::<u16>().is_err())
}

fn is_unlike_a_word(_: &str, value: &str) -> bool {
    let value = without_punctuation(value);
    value.len() > 3
        && (value.starts_with(['"', '\'', '`'])
            || value.contains(|letter: char| letter.is_ascii_digit()))
}

/// "Fix auth: users cannot log in" is a sentence, where "auth=users" and "password: users" are not.
fn is_assigned_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_prose =
        name.ends_with(": ") && without_punctuation(value).chars().all(char::is_alphabetic);
    let is_plain_noun = !name.contains(['_', '-'])
        && !["pass", "pwd", "secret", "token"]
            .iter()
            .any(|word| name.contains(word));
    !(is_prose && is_plain_noun)
}

impl Rule {
    fn regex(&self) -> Option<&Regex> {
        let compile = || {
            let pattern = self
                .pattern
                .replace("{NAME}", NAME)
                .replace("{ARGS}", ARGS)
                .replace("{VALUE}", VALUE);
            // One quoted or bare word, which may end a longer quotation; and a value that is not the next flag.
            // A word may have several pieces, as in `a"b"` and `$'a'`, but a lone quote after it closes something else.
            let word = r#"(?:"(?:\\.|[^"])*"?|'[^']*'?|(?:\\ |[^\s"';&|])+)(?:(?:"[^\s",:]+"|'[^\s',:]+')\w*|\w+)*"#;
            let undashed = r#"(?:"(?:\\.|[^"])*"?|'[^']*'?|[^\s"';&|<>-][^\s"';&|]*)"#;
            Regex::new(
                &pattern
                    .replace("{WORD}", word)
                    .replace("{UNDASHED}", undashed),
            )
            .ok()
        };
        self.regex.get_or_init(compile).as_ref()
    }

    fn may_match(&self, lower_case: &str) -> bool {
        if self.hints.is_empty() {
            let is_part_of_token =
                |letter: char| letter.is_ascii_alphanumeric() || "+/_.-".contains(letter);
            lower_case
                .split(|letter| !is_part_of_token(letter))
                .any(|word| word.len() >= SHORTEST_TOKEN)
        } else {
            self.hints.split(' ').any(|hint| lower_case.contains(hint))
        }
    }

    fn hide(&self, found: &Captures<'_>) -> String {
        let whole = &found[0];
        let before = &found[1];
        let after = found.get(2).map_or("", |after| after.as_str());
        let hidden = &whole[before.len()..whole.len() - after.len()];
        if !hidden.starts_with(MASK) && (self.is_secret)(before, hidden) {
            format!("{before}{MASK}{after}")
        } else {
            whole.into()
        }
    }
}

/// One line, with whatever looks like a credential replaced by [`MASK`].
pub(crate) fn mask(line: &str) -> String {
    let mut masked: String = line.chars().take(MOST_READ).collect();
    let lower_case = masked.to_ascii_lowercase();
    for rule in RULES.iter().filter(|rule| rule.may_match(&lower_case)) {
        if let Some(regex) = rule.regex() {
            masked = regex
                .replace_all(&masked, |found: &Captures<'_>| rule.hide(found))
                .into();
        }
    }
    masked
}

/// The first line of a prompt, masked and cut to a label's length. It is all that is ever kept of a conversation.
pub(crate) fn first_line(text: &str) -> Option<String> {
    let line = mask(text.lines().map(str::trim).find(|line| !line.is_empty())?);
    Some(match line.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    })
}

/// The same for a command, where it also matters that more lines follow.
pub(crate) fn command_label(command: &str) -> Option<String> {
    let line = first_line(command)?;
    let has_more_lines = command.trim().contains('\n') && !line.ends_with('…');
    Some(if has_more_lines {
        format!("{line}…")
    } else {
        line
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for rule in &RULES {
            assert!(rule.regex().is_some(), "{}", rule.pattern);
        }
    }

    #[test]
    fn credentials_are_hidden_and_the_rest_is_kept() {
        let cases = [
            (
                "API_KEY=hunter2 npm run deploy",
                "API_KEY=*** npm run deploy",
            ),
            (
                "export DB_PASSWORD='two words'; make",
                "export DB_PASSWORD=***; make",
            ),
            (
                "curl -H \"Authorization: Bearer abc.def\" x",
                "curl -H \"Authorization: ***\" x",
            ),
            (
                "curl -u dev:hunter2 'x?access_token=abc&b=1'",
                "curl -u dev:*** 'x?access_token=***&b=1'",
            ),
            (
                "git clone https://dev:p@ss@example.com/a.git",
                "git clone https://dev:***@example.com/a.git",
            ),
            (
                "deploy --token hunter2 --password=x --force",
                "deploy --token *** --password=*** --force",
            ),
            (
                "curl -d '{\"password\": \"hunter2\"}'",
                "curl -d '{\"password\": ***}'",
            ),
            ("mysql -u root -phunter2 shop", "mysql -u root -p*** shop"),
            (
                "aws configure set aws_secret_access_key hunter2",
                "aws configure set aws_secret_access_key ***",
            ),
            (
                "echo ghp_abcdefghijklmnop a8Kq2Zx9Lm4Pw7Rt1Vb6Nc3Yd5",
                "echo *** ***",
            ),
            (
                "npm config set //example.com/:_authToken hunter2",
                "npm config set //example.com/:_authToken ***",
            ),
            (
                "git clone https://hunter2@example.com/a",
                "git clone https://***@example.com/a",
            ),
            (
                "psql postgres://u:hun/ter2@h/db",
                "psql postgres://u:***@h/db",
            ),
            (
                "psql -c \"ALTER USER app PASSWORD 'hunter2'\"",
                "psql -c \"ALTER USER app PASSWORD ***\"",
            ),
            (
                "echo hunter2 | sudo -S ls; echo two words > .env",
                "echo *** | sudo -S ls; echo *** > .env",
            ),
            (
                "gh secret set DB --body hunter2",
                "gh secret set DB --body ***",
            ),
            (
                "use wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY now",
                "use *** now",
            ),
            (r#"export PASSWORD="a\"hunter2""#, "export PASSWORD=***"),
            ("cat > .env <<END\nhunter2\nEND", "cat > .env <<END…"),
            (
                "docker login -u me --password-stdin <<< hunter2",
                "docker login -u me --password-stdin <<< ***",
            ),
            (
                "The admin password is swordfish, so log in",
                "The admin password is *** so log in",
            ),
        ];
        for (command, expected) in cases {
            assert_eq!(command_label(command).unwrap(), expected);
            assert_eq!(mask(expected), expected, "masking again changes nothing");
        }
    }

    #[test]
    fn no_common_spelling_of_a_password_gets_through() {
        let lines = [
            "curl -sSu me:hunter2 x",
            "curl -b sid=hunter2 x",
            r"curl -H Authorization:\ Token\ hunter2abc x",
            "http -a me:hunter2 x",
            "lftp -u me,hunter2 host",
            "DB_PASS_PROD=hunter2 PW=hunter2 ./deploy",
            "go run . -dsn 'root:hunter2@tcp(db:3306)/shop'",
            "ssh-keygen -N hunter2 -f k",
            "wrangler secret put X --text hunter2",
            "export PASSWORD=$'hunter2'",
            r"export PASSWORD=ab\ hunter2",
            r#"export PASSWORD=ab"hunter2" API_KEY="ab"hunter2"#,
            "mongosh -u admin -p hunter2",
            "mongodump -p hunter2 --db shop",
            "sqlcmd -S db -U sa -P hunter2",
            "sqlcmd -P'hunter2'",
            "some-client -p hunter2 --username admin",
            "redis-cli AUTH hunter2",
            "redis-cli -h db auth default hunter2",
            "redis-cli -a hunter2 ping",
            "az keyvault secret set --name db --value hunter2",
            "aws ssm put-parameter --name /db --value hunter2",
            "aws secretsmanager create-secret --name db --secret-string hunter2",
            "dotnet user-secrets set Db:Password hunter2",
            "dotnet user-secrets set \"Mail\" \"hunter2\"",
            "fly secrets set A=1 DB=hunter2",
            "heroku config:set DB=hunter2",
            "vault kv put kv/db value=hunter2",
            "vault login hunter2",
            "kubectl create secret generic db --from-literal=db=hunter2",
            "sudo -S ls <<<'hunter2'",
            "sshpass -p hunter2 ssh db",
            "zip -r -P hunter2 a.zip src",
            "7z a -phunter2 a.7z src",
            "htpasswd -bc .htpasswd me hunter2",
            "openssl enc -aes-256-cbc -k hunter2",
            "openssl pkcs12 -passin pass:hunter2",
            "keytool -list -storepass hunter2",
            "ldapsearch -D cn=admin -w hunter2",
            "security add-generic-password -a me -w hunter2",
            "smbclient //nas/share -U me%hunter2",
            "sqlplus scott/hunter2@db",
            "net user me hunter2 /add",
            "rabbitmqctl add_user me hunter2",
            "$env:API_TOKEN = \"hunter2\"",
            "setx API_TOKEN hunter2",
            "ConvertTo-SecureString -String hunter2 -AsPlainText",
            "mysql -e \"CREATE USER me IDENTIFIED BY 'hunter2'\"",
            "run \"Server=db;User Id=sa;Pwd=hunter2;\"",
            "curl https://hooks.slack.com/services/T0/B0/hunter2",
            "nmcli dev wifi connect home password hunter2",
            "Log in with password hunter2 and look",
            "The password for the staging db is hunter2",
            "my api key is hunter2",
            "Use this token: hunter2",
            "-----BEGIN RSA PRIVATE KEY----- hunter2",
        ];
        let leaks = Vec::from_iter(
            lines
                .into_iter()
                .filter(|line| mask(line).contains("hunter2")),
        );
        assert_eq!(leaks, [""; 0]);
    }

    #[test]
    fn everyday_commands_and_prompts_stay_as_typed() {
        let lines = [
            "rm -rf src && git checkout -- .",
            "mkdir -p out/a; ls -la src/components/timeline/SnapshotFiles.svelte",
            "cat src/components/timeline/SnapshotFiles/row",
            "git add -u && git log -p src/cart.js",
            "docker run -u www -p 8080:80 nginx",
            "ssh -p 2222 db",
            "git clone git@example.com:a/b.git && npm i react@19",
            "sort -u names.txt",
            "Fix auth: users cannot log in",
            "The password is wrong when it has a space",
            "Add a password reset page, and a basic example",
            "Make the key handler ignore Escape",
        ];
        assert_eq!(lines.map(mask), lines);
    }
}
