//! The help's groups and examples, the shells' completions, and the manual page.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::args::Args;

/// Every command that is not hidden, by job, with an example of what follows its name.
#[rustfmt::skip]
const JOBS: &[(&str, &[(&str, &str)])] = &[
    ("If you have just lost work", &[
        ("rescue", "~/work/shop"),
        ("changes", "--since 1h"),
        ("revert", "--last"),
        ("undo", ""),
    ]),
    ("Keep it from happening", &[
        ("setup", ""),
        ("status", ""),
        ("checkpoint", "-m \"Before the upgrade\""),
    ]),
    ("Find one version, and bring it back", &[
        ("log", "src/cart.js"),
        ("deleted", "src"),
        ("grep", "applyDiscount"),
        ("list", "-n 10 cart.js"),
        ("show", "65a6304b"),
        ("diff", "65a6304b src/cart.js"),
        ("cat", "65a6304b src/cart.js"),
        ("restore", "--at 10m src"),
        ("redo", ""),
        ("open", "src/cart.js"),
    ]),
    ("Choose what is protected", &[
        ("protect", "~/work/shop"),
        ("unprotect", "~/work/shop"),
        ("record", ""),
        ("hook", "install claude-code"),
        ("mcp", ""),
    ]),
    ("Choose what is kept", &[
        ("retention", "60"),
        ("pin", "65a6304b"),
        ("unpin", "65a6304b"),
        ("prune", "--days 7 --dry-run"),
        ("forget", ".env"),
    ]),
    ("Choose where to look", &[
        ("roots", "add ~/work"),
        ("stores", ""),
        ("scan", ""),
        ("relink", "~/old/shop ~/work/shop"),
    ]),
    ("Look after Backtrail", &[
        ("recover", "--finish"),
        ("check", ""),
        ("repair", ""),
        ("completions", "bash"),
    ]),
];

const ENDING: &str = "`backtrail help COMMAND` has its options and an example.
Exit status: 0 done, 1 failed or refused, 2 wrong usage, 3 done in part.";

/// The arguments' definition with the texts that only help needs, which an ordinary run does not pay for.
pub fn command() -> Command {
    let mut command = Args::command();
    let heading = *command.get_styles().get_header();
    let mut groups = String::new();
    for (job, commands) in JOBS {
        groups += &format!("{heading}{job}:{heading:#}\n");
        for (name, words) in *commands {
            command = command.mut_subcommand(name, |own| {
                groups += &format!(
                    "  {name:<13}{}\n",
                    own.get_about().cloned().unwrap_or_default()
                );
                let more = own.get_after_help().map(|more| format!("{more}\n\n"));
                let example = format!("backtrail {name} {words}");
                own.after_help(format!(
                    "{}{heading}Example:{heading:#}\n  {}",
                    more.unwrap_or_default(),
                    example.trim_end()
                ))
            });
        }
        groups.push('\n');
    }
    command.after_help(ENDING).help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "backtrail", &mut script);
    script
}

/// Writes backtrail.1, and a page for each command, into `folder`.
pub fn write_manual(folder: &std::path::Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(command(), folder)
}
