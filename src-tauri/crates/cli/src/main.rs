//! The command line. It does not link GTK, so it starts at once.

mod args;
mod commands;
mod consent;
mod help;
mod next_steps;
mod output;
mod pager;
mod session;
mod suggestions;
mod words;

use std::process::ExitCode;

use backtrail_engine::{Code, Context, Error};
use clap::Parser;

use args::Args;
use output::Output;
use session::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command ended, if it did not fail.
#[derive(Clone, Copy)]
enum Done {
    Fully,
    /// Something was left out, and the command has listed it.
    InPart,
}

impl Done {
    fn unless_any<T>(left_out: &[T]) -> Self {
        if left_out.is_empty() {
            Self::Fully
        } else {
            Self::InPart
        }
    }
}

fn main() -> ExitCode {
    if let Some(agent) = commands::hook::asked_for(&Vec::from_iter(std::env::args_os().skip(1))) {
        commands::hook::run(&agent);
        return ExitCode::SUCCESS;
    }
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let message = suggestions::for_command(error).to_string();
            return fail(
                &Output::new(true),
                &Error::new(Code::Usage, message.trim().trim_start_matches("error: ")),
            );
        }
        Err(error) => suggestions::for_command(error).exit(),
    };
    let output = Output::new(args.json);
    if !args.no_pager && args.command.as_ref().is_some_and(args::Command::is_paged) {
        output.page();
    }
    let done = Context::from_system()
        .and_then(|context| Session::start(context, args.directory.as_deref(), &output))
        .and_then(|session| commands::run(&session, args.command));
    match output.finish().and(done) {
        Ok(Done::Fully) => ExitCode::SUCCESS,
        Ok(Done::InPart) => ExitCode::from(3),
        Err(error) => fail(&output, &error),
    }
}

fn fail(output: &Output, error: &Error) -> ExitCode {
    output.error(error);
    ExitCode::from(if error.code == Code::Usage { 2 } else { 1 })
}
