//! The command line that an installed hook runs, as each shell needs it written.

/// What a hook starts, and how.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Launch {
    pub agent: &'static str,
    pub program: String,
    /// The vault's folder. An agent's environment may name another, as inside a Snap. Released hooks have none.
    pub vault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub(super) enum Shell {
    Posix,
    PowerShell,
    /// Either PowerShell or `cmd`, whichever the agent picks.
    AnyOnWindows,
}

/// The status that the line ends with. Both hold when the program is gone, whose own status would block some agents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Zero,
    /// For an agent that takes silence with 0 for a broken answer.
    OneIfSilent,
}

/// What comes before the program and after its arguments.
const FORMS: [(Shell, Exit, &str, &str); 5] = [
    (Shell::Posix, Exit::Zero, "", " 2>/dev/null || true"),
    (Shell::Posix, Exit::OneIfSilent, "", " 2>/dev/null | grep ."),
    (
        Shell::PowerShell,
        Exit::Zero,
        "try { & ",
        " } catch { }; exit 0",
    ),
    (Shell::PowerShell, Exit::OneIfSilent, "& ", " | findstr ."),
    // With no `call`, `cmd` would strip the quotes around the program.
    (Shell::AnyOnWindows, Exit::Zero, "cmd /d /c call ", ""),
];

/// PowerShell takes each of these for a single quote.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

impl Shell {
    /// The shell of this system, for an agent that uses `on_windows` there.
    pub const fn here(on_windows: Self) -> Self {
        if cfg!(windows) {
            on_windows
        } else {
            Self::Posix
        }
    }

    fn quote(self, word: &str) -> Option<String> {
        match self {
            Self::Posix => shlex::try_quote(word).ok().map(String::from),
            Self::PowerShell if word.contains(&POWERSHELL_QUOTES[1..]) => None,
            Self::PowerShell => Some(format!("'{}'", word.replace('\'', "''"))),
            Self::AnyOnWindows if word.contains(['"', '$', '`', '%', '^', '&']) => None,
            Self::AnyOnWindows => Some(format!("\"{word}\"")),
        }
    }

    /// The words of what [`Self::quote`] wrote.
    fn split(self, text: &str) -> Option<Vec<String>> {
        match self {
            Self::Posix => shlex::split(text),
            Self::PowerShell => shlex::split(&text.replace("''", r"'\''")),
            Self::AnyOnWindows => shlex::split(&text.replace('\\', r"\\")),
        }
    }
}

impl Launch {
    /// `None` if a path cannot be written for that shell.
    pub fn line(&self, shell: Shell, exit: Exit) -> Option<String> {
        let (.., start, end) = FORMS
            .iter()
            .find(|form| (form.0, form.1) == (shell, exit))?;
        let program = shell.quote(&self.program)?;
        let vault = match &self.vault {
            Some(folder) => format!(" --vault {}", shell.quote(folder)?),
            None => String::new(),
        };
        Some(format!(
            "{start}{program} hook run {}{vault}{end}",
            self.agent
        ))
    }

    /// Reads any line that this release or an earlier one wrote for `agent`. A line that does more is the user's own.
    pub fn of_line(line: &str, agent: &'static str) -> Option<Self> {
        let line = line.trim();
        let inner = FORMS.iter().find_map(|(shell, _, start, end)| {
            Some((*shell, line.strip_prefix(start)?.strip_suffix(end)?))
        });
        let (shell, inner) = inner.unwrap_or((Shell::Posix, line));
        let words = shell.split(inner)?;
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let (call, vault) = match &words[..] {
            [call @ .., "--vault", folder] => (call, Some(folder.to_string())),
            call => (call, None),
        };
        match call {
            [.., program, "hook", "run", name] if *name == agent => Some(Self {
                agent,
                program: program.to_string(),
                vault,
            }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(program: &str) -> Launch {
        Launch {
            agent: "gemini",
            program: program.into(),
            vault: Some("~/my vault".into()),
        }
    }

    #[test]
    fn each_shell_gets_a_line_that_it_can_run_and_that_reads_back() {
        let launch = launch(r"C:\Users\Zoë O'Neil\backtrail.exe");
        for (shell, exit, ..) in FORMS {
            let line = launch.line(shell, exit).unwrap();
            assert_eq!(
                Launch::of_line(&line, "gemini").as_ref(),
                Some(&launch),
                "{line}"
            );
            assert_eq!(Launch::of_line(&line, "qwen"), None);
        }
        assert_eq!(
            [Shell::PowerShell, Shell::AnyOnWindows]
                .map(|shell| launch.line(shell, Exit::Zero).unwrap()),
            [
                r"try { & 'C:\Users\Zoë O''Neil\backtrail.exe' hook run gemini --vault '~/my vault' } catch { }; exit 0",
                r#"cmd /d /c call "C:\Users\Zoë O'Neil\backtrail.exe" hook run gemini --vault "~/my vault""#
            ]
        );
    }

    #[test]
    fn a_path_that_a_shell_would_expand_is_refused_and_a_longer_line_is_not_ours() {
        assert_eq!(
            launch(r"C:\%x%\b.exe").line(Shell::AnyOnWindows, Exit::Zero),
            None
        );
        assert_eq!(
            launch("C:/it’s/b.exe").line(Shell::PowerShell, Exit::Zero),
            None
        );
        assert_eq!(
            Launch::of_line("backtrail hook run gemini && lint", "gemini"),
            None
        );
    }
}
