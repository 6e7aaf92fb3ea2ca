//! Running a hook within its deadline, and deciding what is left to do after it has let the agent go on.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;

use super::adapter::HOOK_TIMEOUT_SECONDS;
use super::answer::record_call;
use super::failures;
use super::list::Agent;
use crate::error::{Code, Error};
use crate::history::History;
use crate::model::AbsPath;
use crate::retention;

/// It leaves time to record the failure before the agent kills the hook.
const DEADLINE: Duration = Duration::from_secs(HOOK_TIMEOUT_SECONDS - 2);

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
) -> Option<HookFollowUp> {
    let projects = Arc::new(Mutex::new(Vec::new()));
    let (sender, outcome) = mpsc::channel();
    std::thread::spawn({
        let history = history.clone();
        let projects = projects.clone();
        let agent = Agent::named(agent_name);
        move || {
            let mut bytes = Vec::new();
            // Input that is cut short fails to parse, and is reported then.
            let _ = input.read_to_end(&mut bytes);
            let remember = |project: &AbsPath| projects.lock().push(project.clone());
            sender.send(agent.and_then(|agent| record_call(&history, agent, &bytes, &remember)))
        }
    });
    let outcome = outcome.recv_timeout(DEADLINE);
    let projects = projects.lock().clone();
    let fail = |error: Error| failures::record(&history.context, agent_name, &error);
    match outcome {
        // An edit saves too little to be worth starting a process to prune.
        Ok(Ok(())) => {
            let prunes = !projects.is_empty() && retention::is_prune_due(history);
            return prunes.then(HookFollowUp::default);
        }
        Ok(Err(error)) => fail(error),
        Err(RecvTimeoutError::Disconnected) => fail(Error::new(
            Code::NotSaved,
            "It crashed. Please report this.",
        )),
        Err(RecvTimeoutError::Timeout) => {
            fail(timed_out(&projects));
            return (!projects.is_empty()).then_some(HookFollowUp { unsaved: projects });
        }
    }
    None
}

fn timed_out(unsaved: &[AbsPath]) -> Error {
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
        format!("It gave up after {} seconds. {advice}", DEADLINE.as_secs()),
    )
}
