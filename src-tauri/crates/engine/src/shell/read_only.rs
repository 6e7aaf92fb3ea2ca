//! Proving that a command changes no file. Whatever is not listed here is a doubt, and a doubt is only a slower hook.

use tree_sitter::Node;

use super::parse::syntax_tree;
use super::word::Word;

/// No argument makes one of these write a file or start a program.
const HARMLESS: &str = "basename cat cd cmp comm cut df diff dirname du echo false fold head id jq ls md5sum nl od \
    paste printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat tac tail tr true type uname wc \
    which whoami";

/// Programs that only read unless they are given one of these flags.
const WRITING_FLAGS: &[(&str, &str)] = &[
    (
        "sort",
        "-o --output -T --temporary-directory --compress-program",
    ),
    ("rg", "--pre --hostname-bin -z --search-zip"),
    ("fd", "-x -X --exec --exec-batch"),
    ("tree", "-o -R"),
    ("file", "-C --compile -p --preserve-date"),
    // These can assign to a variable such as `PATH`, or evaluate an array's subscript.
    ("printf test", "-v -R"),
];

/// Some agents put `ugrep` in the place of `grep`.
const GREP_WRITING_FLAGS: &str = "--save-config --filter --config --pager --view --query -Q";
const FIND_WRITING_STARTS: [&str; 5] = ["-delete", "-exec", "-ok", "-fprint", "-fls"];

const GIT_READING: &str = "status log show diff blame grep shortlog describe rev-parse rev-list ls-files ls-tree \
    cat-file merge-base show-ref for-each-ref check-ignore";
const GIT_WRITING_FLAGS: &str =
    "--output --ext-diff --textconv --filters --open-files-in-pager -O --help";
const GIT_LISTING_FLAGS: &str =
    "-a -r -v -vv -av -avv -l --all --remotes --verbose --list --show-current";

const DEEPEST: usize = 50;

/// Whether bash's grammar proves that `command` changes no file.
pub(crate) fn is_read_only(command: &str) -> bool {
    // The parser and the shell disagree about these.
    let is_odd =
        |letter: char| (letter.is_control() || letter.is_whitespace()) && !" \t\n".contains(letter);
    !command.contains(is_odd)
        && !command.contains("\\\n")
        && syntax_tree(command).is_some_and(|tree| only_reads(tree.root_node(), command, 0))
}

fn only_reads(node: Node<'_>, source: &str, depth: usize) -> bool {
    match node.kind() {
        "program"
        | "list"
        | "pipeline"
        | "subshell"
        | "negated_command"
        | "redirected_statement" => {
            depth < DEEPEST
                && node.child_count() > 0
                && node
                    .children(&mut node.walk())
                    .all(|child| only_reads(child, source, depth + 1))
        }
        "&&" | "||" | ";" | "|" | "|&" | "!" | "(" | ")" => true,
        "file_redirect" => writes_nowhere(node, source),
        "command" => words_of(node, source).is_some_and(|words| call_only_reads(&words)),
        _ => false,
    }
}

fn writes_nowhere(redirect: Node<'_>, source: &str) -> bool {
    let mut cursor = redirect.walk();
    let parts = redirect.children(&mut cursor);
    // The parser takes the arguments after a redirection for more destinations, so there must be just one.
    let [operator, to] = Vec::from_iter(parts.filter(|part| part.kind() != "file_descriptor"))[..]
    else {
        return false;
    };
    let typed = &source[redirect.byte_range()];
    let to = Word::read(to, source);
    match (operator.kind(), to.text()) {
        _ if typed.contains(['\n', '`', '$']) => false,
        ("<", Some(_)) => true,
        (">" | ">>" | "&>" | "&>>", Some("/dev/null")) => true,
        (">&", Some("1" | "2")) => true,
        _ => false,
    }
}

/// `None` if the command assigns a variable, or if working out one of its words could run something.
fn words_of(command: Node<'_>, source: &str) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    for child in command.children(&mut command.walk()) {
        let word = if child.kind() == "command_name" {
            child.named_child(0)?
        } else {
            child
        };
        if !is_inert(word, source) {
            return None;
        }
        words.push(Word::read(word, source));
    }
    // A second opinion on where the words end, since the parser can run one line into the next.
    let typed = &source[command.byte_range()];
    (!typed.contains('\n') && shlex::split(typed)?.len() == words.len()).then_some(words)
}

/// Whether a word is made only of text and plain variables.
fn is_inert(node: Node<'_>, source: &str) -> bool {
    let typed = &source[node.byte_range()];
    match node.kind() {
        "raw_string" => true,
        "word" | "number" | "string_content" => {
            !typed.contains('`') && !["$(", "${", "$["].iter().any(|start| typed.contains(start))
        }
        "simple_expansion" => true,
        "string" | "concatenation" => {
            // zsh evaluates what follows a variable in brackets.
            !(typed.contains('$') && typed.contains('[') && has_variable(node))
                && node
                    .named_children(&mut node.walk())
                    .all(|part| is_inert(part, source))
        }
        _ => false,
    }
}

fn has_variable(node: Node<'_>) -> bool {
    node.kind() == "simple_expansion" || node.named_children(&mut node.walk()).any(has_variable)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Whether `word` may be one of `flags`: in a cluster, with a value, or cut short as long options may be.
fn may_be_among(flags: &str, word: &str) -> bool {
    flags.split_whitespace().any(|flag| {
        if word.starts_with("--") {
            let name = word.split('=').next().unwrap_or(word);
            name.len() > 2 && flag.starts_with(name)
        } else {
            word.starts_with('-') && !flag.starts_with("--") && word.contains(&flag[1..])
        }
    })
}

/// `None` if a variable or a pattern could turn one of the words into a flag.
fn certain(words: &[Word]) -> Option<Vec<&str>> {
    let starts_plainly = |text: &str| !text.starts_with(['*', '?', '[', '-']);
    words
        .iter()
        .map(|word| match word {
            Word::Known { text, is_glob } if !is_glob || starts_plainly(text) => Some(&**text),
            _ => None,
        })
        .collect()
}

fn call_only_reads(words: &[Word]) -> bool {
    let Some((Word::Known { text: program, .. }, rest)) = words.split_first() else {
        return false;
    };
    let name = ["/usr/bin/", "/bin/"]
        .iter()
        .find_map(|folder| program.strip_prefix(folder))
        .unwrap_or(program);
    if is_among(HARMLESS, name) {
        return true;
    } else if is_among("grep egrep fgrep", name) {
        let is_safe = |text| !may_be_among(GREP_WRITING_FLAGS, text);
        return rest.iter().all(|word| word.text().is_some_and(is_safe));
    }
    let Some(arguments) = certain(rest) else {
        return false;
    };
    let has_pattern = rest
        .iter()
        .any(|word| matches!(word, Word::Known { is_glob: true, .. }));
    match name {
        "git" => git_only_reads(&arguments),
        "sed" => sed_only_prints(&arguments),
        "find" => !arguments.iter().any(|word| {
            FIND_WRITING_STARTS
                .iter()
                .any(|start| word.starts_with(start))
        }),
        // A second operand is where it writes.
        "uniq" => {
            let operands = arguments
                .iter()
                .filter(|word| !is_among("-c -d -u -i", word));
            !has_pattern && operands.count() <= 1
        }
        "date" => arguments
            .iter()
            .all(|word| word.starts_with('+') || *word == "-u"),
        "command" => matches!(arguments[..], ["-v", ..]),
        // `%n` assigns to a variable.
        "printf" if arguments.iter().any(|word| has_count_format(word)) => false,
        _ => WRITING_FLAGS
            .iter()
            .find(|(names, _)| is_among(names, name))
            .is_some_and(|(_, flags)| has_none_of(flags, &arguments)),
    }
}

fn has_count_format(format: &str) -> bool {
    format.split('%').skip(1).any(|after| {
        after
            .trim_start_matches(|letter: char| {
                !letter.is_ascii_alphabetic() || "hjlLtz".contains(letter)
            })
            .starts_with('n')
    })
}

fn has_none_of(flags: &str, arguments: &[&str]) -> bool {
    !arguments.iter().any(|word| may_be_among(flags, word))
}

fn git_only_reads(arguments: &[&str]) -> bool {
    match arguments {
        ["--no-pager" | "-P", rest @ ..] => git_only_reads(rest),
        ["-C", folder, rest @ ..] => !folder.contains(['*', '?', '[']) && git_only_reads(rest),
        ["branch" | "remote", flags @ ..] => {
            flags.iter().all(|flag| is_among(GIT_LISTING_FLAGS, flag))
        }
        ["tag" | "reflog"] | ["tag", "-l" | "--list"] | ["config", "-l" | "--list"] => true,
        ["config", "--get", name] => !name.starts_with('-'),
        ["stash", "list" | "show", rest @ ..] | ["worktree", "list", rest @ ..] => {
            has_none_of(GIT_WRITING_FLAGS, rest)
        }
        [verb, rest @ ..] => is_among(GIT_READING, verb) && has_none_of(GIT_WRITING_FLAGS, rest),
        [] => false,
    }
}

/// The script must be the first operand, with no flag after it.
fn sed_only_prints(arguments: &[&str]) -> bool {
    match arguments {
        ["-n" | "-E" | "-r" | "-nE" | "-En", rest @ ..] => sed_only_prints(rest),
        ["-e" | "-ne", script, files @ ..] | [script, files @ ..] => {
            is_printing_script(script) && !files.iter().any(|file| file.starts_with('-'))
        }
        [] => false,
    }
}

/// Only addresses, `p`, `d`, `q`, `=`, and `s` with flags that neither write nor run anything.
fn is_printing_script(mut script: &str) -> bool {
    // Versions of sed differ on whether a slash inside brackets ends a pattern.
    if script.contains('[') {
        return false;
    }
    while let Some(letter) = script.chars().next() {
        let rest = &script[letter.len_utf8()..];
        let after = match letter {
            '0'..='9' | ',' | '$' | ';' | ' ' | '!' | 'p' | 'd' | 'q' | '=' => Some(rest),
            '/' => after_slash(rest),
            's' => rest
                .strip_prefix('/')
                .and_then(after_slash)
                .and_then(after_slash)
                .map(|flags| flags.trim_start_matches(['g', 'I'])),
            _ => None,
        };
        let Some(after) = after else { return false };
        script = after;
    }
    true
}

/// What follows the first slash that is not escaped.
fn after_slash(text: &str) -> Option<&str> {
    let mut is_escaped = false;
    let end = text.find(|letter| {
        let is_end = letter == '/' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_end
    })?;
    Some(&text[end + 1..])
}

#[cfg(test)]
mod tests {
    use super::is_read_only;

    /// One command on each line. "⏎" is a line break inside a command.
    fn commands(table: &str) -> impl Iterator<Item = String> {
        let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(|line| line.replace('⏎', "\n"))
    }

    #[test]
    fn these_commands_are_proved_to_change_nothing() {
        let table = r#"
            ls
            ls -la src/ ~/Documents
            /bin/ls *.rs
            cat a.txt b.txt | head -n 20
            cd src && ls; pwd
            (cd src && wc -l *.rs) || echo "none"
            ls⏎pwd
            echo $HOME "in $PWD"
            echo 'rm -rf $(pwd) > `x`'
            ! grep -q x a.txt
            grep -rn "fn main" --include=*.rs . 2>/dev/null
            grep -E '^a$' a.txt 2>&1 | tail -5
            grep "end$" a.txt
            rg -n --glob '*.ts' TODO src
            find . -name '*.rs' -not -path './target/*' -print
            sort -u a.txt | uniq -c | sort -rn
            wc -l < a.txt
            cat a.txt >/dev/null
            ls &>/dev/null
            echo oops >&2
            sed -n '10,20p' src/a.rs
            sed -n '/^fn /,/^}/p' src/*.rs
            sed -e 's/a\/b/w x/g' a.txt
            sed 5q a.txt
            git status --short
            git -C web --no-pager log --oneline -5
            git diff HEAD~1 -- src/a.rs
            git diff --stat && git show HEAD:a.txt
            git branch
            git branch -a
            git remote -v
            git stash list
            git config --get user.name
            git rev-parse --show-toplevel
            jq '.scripts | keys' package.json
            test -f a.txt && cat a.txt
            printf '%s\n' a
            date +%s
            tree -L 2
            command -v node
            diff -u a.txt b.txt
        "#;
        let doubted = Vec::from_iter(commands(table).filter(|command| !is_read_only(command)));
        assert_eq!(doubted, [""; 0]);
    }

    #[test]
    fn anything_that_could_write_or_start_another_program_is_a_doubt() {
        let table = r#"
            rm a.txt
            make
            ./ls
            bin/cat a
            ls; rm a
            ls && touch a
            ls | tee a
            ls⏎rm a
            ls⏎\rm a
            ls \⏎; rm a
            ls & rm a
            echo a#b; rm a
            ls # c⏎rm a
            (rm a)
            { rm a; }
            ls > a
            ls >> a
            ls >| a
            ls 2> a
            ls &> a
            ls >& a
            ls >&a
            > a
            > a ls
            cat <> a
            ls > /dev/null/../../tmp/a
            ls > $OUT
            (ls) > a
            sort 2>/dev/null -o a b
            cat <<EOF > a⏎x⏎EOF
            cat <<EOF⏎$(rm a)⏎EOF
            cat <<< $(rm a)
            cat < $(rm a)
            cat < "`rm a`"
            echo $(rm a)
            echo "$(rm a)"
            echo `rm a`
            echo "a `rm a`"
            echo a$(rm a)b
            cat <(rm a)
            echo a > >(cat > a)
            echo ${a:=b}
            echo ${a@P}
            echo $((a[$(rm a)]))
            echo $[a]
            echo $a[b]
            ls *(e:'rm a':)
            $PROGRAM a
            "$PROGRAM" a
            l$s
            PAGER=rm git log
            PATH=. ls
            PATH=.; ls
            export PATH=.; ls
            printf -v PATH .; ls
            printf '%n' PATH; ls
            test -v 'a[$(rm a)]'
            ls() { rm a; }; ls
            alias ls=rm
            for f in *; do rm $f; done
            if true; then rm a; fi
            eval ls
            source a.sh
            bash -c ls
            sudo ls
            env ls
            command rm a
            time rm a
            find . -delete
            find . '-delete'
            find . -dele\te
            find . -{delete,print}
            find . $ACTION
            find *
            find . -exec rm {} +
            find . -execdir rm {} \;
            find . -fprint a
            find . -fls a
            sort -o a b
            sort -uo a b
            sort -oa b
            sort --output=a b
            sort --out a b
            sort --compress-program=rm b
            sort *
            uniq a b
            uniq - b
            uniq a*
            sed -i s/a/b/ a
            sed -n -i 1p a
            sed -ni 1p a
            sed 1p a -i
            sed --in-place 1p a
            sed -n 'w a' b
            sed -n '1p;w a' b
            sed 's/a/b/w a' b
            sed 's/a/b/e' b
            sed 's/[/]/p/w a/' b
            sed '1e rm a' b
            sed -e 1p -e 'w a' b
            sed -f script b
            awk '{print}' a
            ls | xargs rm
            ls | xargs cat
            rg --pre rm x
            fd -x rm
            grep --save-config x
            tree -o a
            file -C
            date -s tomorrow
            git
            git diff --output=a
            git diff --output a
            git log --outp=a
            git diff --ext-diff
            git grep -Orm x
            git -c core.pager=rm log
            git --exec-path=. status
            git branch -D main
            git branch new
            git branch -a -d old
            git remote add a b
            git tag v1
            git reflog expire --all
            git config user.name me
            git stash
            git stash drop
            git worktree remove a
            git checkout .
            git clean -fd
            git st
            ls 'unclosed
            ls &&
        "#;
        let odd = ["", " ", "ls\rrm a", "ls\u{a0}a"].map(String::from);
        let trusted = commands(table).chain(odd);
        let trusted = Vec::from_iter(trusted.filter(|command| is_read_only(command)));
        assert_eq!(trusted, [""; 0]);
    }
}
