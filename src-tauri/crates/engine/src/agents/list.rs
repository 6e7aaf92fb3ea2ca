//! The list of agents that Backtrail has a hook for.

use serde::{Deserialize, Serialize};

use super::adapter::Adapter;
use crate::error::{Code, Error, Result};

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
        self.adapter().title()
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
        }
    }
}
