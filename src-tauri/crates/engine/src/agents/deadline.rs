//! Running a hook within its deadline, and deciding what is left to do after it has let the agent go on.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::answer::record_call;
use super::findings::Findings;
use super::list::Agent;
use super::{failures, install};
use crate::error::{Code, Error};
use crate::history::History;
use crate::model::AbsPath;
use crate::retention;

/// How long a hook holds an agent up, unless it has much to save.
const USUAL_WAIT: Duration = Duration::from_secs(8);
/// The time to record a failure and to answer, before the agent kills the hook.
const TIME_TO_ANSWER: Duration = Duration::from_secs(2);

/// What the host does once a hook has done its work.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HookAnswer {
    /// To print for the agent. There is none unless the person must be asked.
    pub reply: Option<String>,
    pub follow_up: Option<HookFollowUp>,
}

/// Work that the agent must not wait for. The host passes it to [`Engine::follow_up_hook`](crate::Engine::follow_up_hook)
/// in a process that outlives the hook.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HookFollowUp {
    /// The projects that the hook had no time to save. If there are none, the only work is to take the spool in and prune.
    pub unsaved: Vec<AbsPath>,
}

/// Records what the agent's `input` reports. A failure is recorded among the problems, not returned.
///
/// At the deadline the saving is left running on its thread. The host then exits, which is safe, because a checkpoint
/// is one transaction.
pub(crate) fn answer_hook(
    history: &Arc<History>,
    agent_name: &str,
    mut input: impl Read + Send + 'static,
) -> HookAnswer {
    let agent = Agent::named(agent_name);
    let projects = Arc::new(Mutex::new(Vec::new()));
    let findings = Arc::new(Findings::default());
    let (sender, outcome) = mpsc::channel();
    std::thread::spawn({
        let history = history.clone();
        let projects = projects.clone();
        let findings = findings.clone();
        let agent = agent.clone();
        move || {
            let mut bytes = Vec::new();
            // Input that is cut short fails to parse, and is reported then.
            let _ = input.read_to_end(&mut bytes);
            let remember = |project: &AbsPath| projects.lock().push(project.clone());
            let record = |agent| record_call(&history, agent, &bytes, &remember, &findings);
            sender.send(agent.and_then(record))
        }
    });
    let started = Instant::now();
    // However much there is to save, a hook must answer before its agent stops waiting.
    let patience = agent
        .clone()
        .map(|agent| install::patience(&history.context, agent));
    let longest_wait = patience
        .unwrap_or(Duration::MAX)
        .saturating_sub(TIME_TO_ANSWER);
    let mut result = outcome.recv_timeout(USUAL_WAIT.min(longest_wait));
    while matches!(result, Err(RecvTimeoutError::Timeout))
        && let wait = (USUAL_WAIT + findings.extra_time()).min(longest_wait)
        && let Some(rest) = wait.checked_sub(started.elapsed())
    {
        result = outcome.recv_timeout(rest);
    }
    let question = findings.question(matches!(result, Err(RecvTimeoutError::Timeout)));
    let reply = question.and_then(|question| agent.ok()?.adapter().reply(&question));
    let projects = projects.lock().clone();
    let fail = |error: Error| failures::record(&history.context, agent_name, &error);
    let mut follow_up = None;
    match result {
        // An edit saves too little to be worth starting a process to prune.
        Ok(Ok(())) => {
            let prunes = !projects.is_empty() && retention::is_prune_due(history);
            follow_up = prunes.then(HookFollowUp::default);
        }
        Ok(Err(error)) => fail(error),
        Err(RecvTimeoutError::Disconnected) => fail(Error::new(
            Code::NotSaved,
            "It crashed. Please report this.",
        )),
        Err(RecvTimeoutError::Timeout) => {
            fail(timed_out(&projects, started.elapsed()));
            follow_up = (!projects.is_empty()).then_some(HookFollowUp { unsaved: projects });
        }
    }
    HookAnswer {
        reply: reply.map(|reply| reply.to_string()),
        follow_up,
    }
}

fn timed_out(unsaved: &[AbsPath], waited: Duration) -> Error {
    let advice = if unsaved.is_empty() {
        "Another restore or checkpoint may have held it up.".into()
    } else {
        let names = Vec::from_iter(unsaved.iter().map(AbsPath::to_string)).join(" and ");
        format!(
            "Backtrail is saving {names} in the background, so the next hook has only the changes to save."
        )
    };
    Error::new(
        Code::NotSaved,
        format!("It gave up after {} seconds. {advice}", waited.as_secs()),
    )
}
