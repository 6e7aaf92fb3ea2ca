//! The names that people know agents by.

/// By the name on the command line. The vault keeps a title in the words of each change to that agent's settings, so
/// none may change.
pub(crate) const AGENT_TITLES: [(&str, &str); 9] = [
    ("claude-code", "Claude Code"),
    ("opencode", "OpenCode"),
    ("kilo", "Kilo"),
    ("codex", "Codex"),
    ("gemini", "Gemini CLI"),
    ("qwen", "Qwen Code"),
    ("copilot", "Copilot"),
    ("cline", "Cline"),
    ("cursor", "Cursor"),
];

pub(crate) fn agent_title(name: &str) -> Option<&'static str> {
    let known = AGENT_TITLES.iter().find(|(known, _)| *known == name);
    known.map(|(_, title)| *title)
}
