//! Gets the user's consent to a plan: from `--yes`, from `--plan ID`, or by asking.

use backtrail_engine::{Code, Error, Result};
use serde::Serialize;

use crate::args::Consent;
use crate::output::{Line, Output};

impl Consent {
    /// Whether the user has yet to agree to this very plan, and so must be shown it.
    pub fn is_lacking(&self, plan: &str, is_empty: bool) -> bool {
        self.plan
            .as_ref()
            .map_or(!self.yes && !is_empty, |id| id != plan)
    }

    /// Prints the plan: on standard output in a dry run, where it is the result, and otherwise on standard error.
    pub fn show(&self, output: &Output, plan: &impl Serialize, lines: Vec<Line>) {
        match (self.dry_run, output.is_json) {
            (true, true) => output.json(plan),
            (true, false) => lines.into_iter().for_each(|line| output.line(line)),
            (false, _) => lines.into_iter().for_each(|line| output.message(line)),
        }
    }

    /// Fails unless the user agrees to the plan. Call it after the plan has been shown.
    pub fn obtain(
        &self,
        output: &Output,
        plan: &str,
        is_empty: bool,
        question: &str,
    ) -> Result<()> {
        if !self.is_lacking(plan, is_empty) {
            Ok(())
        } else if self.plan.is_some() {
            let message = format!(
                "That is not the plan for this command as the files are now, so nothing was written. The plan above is {plan}."
            );
            Err(Error::new(Code::Changed, message))
        } else {
            ask(output, question)
        }
    }
}

pub fn ask(output: &Output, question: &str) -> Result<()> {
    let message = match output.ask(question) {
        Some(true) => return Ok(()),
        Some(false) => "Nothing was written.",
        None => "There is no terminal to ask at, so nothing was written. Add --yes to go ahead.",
    };
    Err(Error::new(Code::NotConfirmed, message))
}
