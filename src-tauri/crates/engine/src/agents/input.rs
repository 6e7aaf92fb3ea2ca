//! Reading what an agent sends to its hook.

use super::adapter::{HookCall, InputFault};
use super::list::Agent;
use super::{cursor, install};
use crate::config::Context;
use crate::error::{Code, Error, Result};
use crate::text::json;

/// The call, and the agent that made it. `None` if there is nothing to record.
pub(super) fn read_call(
    context: &Context,
    mut agent: Agent,
    input: &[u8],
) -> Result<Option<(Agent, HookCall)>> {
    let failed = |fault| {
        let message = format!("Its input {fault}. Install the hook again, or update Backtrail.");
        Error::new(Code::Usage, message)
    };
    let input =
        json::parse(input).map_err(|error| failed(InputFault::NotJson(error.to_string())))?;
    if agent == Agent::ClaudeCode && cursor::has_sent(&input) {
        // Cursor's own hook gets the same call.
        if install::installed(context, Agent::Cursor).is_some() {
            return Ok(None);
        }
        agent = Agent::Cursor;
    }
    let call = agent
        .adapter()
        .parse_call(&input, context)
        .map_err(failed)?;
    Ok(call.map(|call| (agent, call)))
}
