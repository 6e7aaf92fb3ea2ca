//! The list of agents that Backtrail has a hook for.

use serde::{Deserialize, Serialize};

use super::adapter::Adapter;
use crate::config::Context;
use crate::error::{Code, Error, Result};
use crate::model::agent_title;

macro_rules! agents {
    ($($variant:ident => $adapter:expr,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "kebab-case")]
        pub enum Agent {
            $($variant,)*
        }

        impl Agent {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(super) fn adapter(self) -> &'static dyn Adapter {
                match self {
                    $(Self::$variant => &$adapter,)*
                }
            }
        }
    };
}

agents! {
    ClaudeCode => super::claude_code::ClaudeCode,
    Opencode => super::opencode::OPENCODE,
    Kilo => super::opencode::KILO,
    Codex => super::codex::Codex,
    Gemini => super::gemini::Gemini,
    Qwen => super::qwen::Qwen,
    Copilot => super::copilot::Copilot,
    Cline => super::cline::Cline,
    Cursor => super::cursor::Cursor,
}

impl Agent {
    /// The agent that the command line calls `name`.
    pub fn named(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|agent| agent.name() == name)
            .ok_or_else(|| {
                let names: Vec<_> = Self::ALL.iter().map(|agent| agent.name()).collect();
                Error::new(
                    Code::Usage,
                    format!(
                        "There is no hook for \"{name}\". Name one of {}.",
                        names.join(", ")
                    ),
                )
            })
    }

    /// The name on the command line, such as "claude-code".
    pub fn name(self) -> &'static str {
        self.adapter().name()
    }

    /// The name that people know it by, such as "Claude Code".
    pub fn title(self) -> &'static str {
        agent_title(self.name()).unwrap_or(self.name())
    }

    /// Whether it is on this computer, by its settings folder or its program.
    pub(crate) fn is_found(self, context: &Context) -> bool {
        let adapter = self.adapter();
        let is_on_path = |name| which::which_in(name, context.search_path(), &context.home).is_ok();
        adapter.settings_dir(context).is_dir()
            || adapter.programs().into_iter().any(is_on_path)
            || adapter.has_other_signs(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agent_has_the_same_name_in_json_as_on_the_command_line() {
        for agent in Agent::ALL {
            assert_eq!(serde_json::to_value(agent).unwrap(), agent.name());
            assert_eq!(Agent::named(agent.name()).unwrap(), *agent);
            assert!(agent_title(agent.name()).is_some());
        }
    }
}
