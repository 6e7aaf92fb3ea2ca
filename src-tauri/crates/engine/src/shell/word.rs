//! One word of a command, as far as its text alone proves what the program receives.

use tree_sitter::Node;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Word {
    /// With its quotes and escapes taken off.
    Known { text: String, is_glob: bool },
    /// It depends on a variable, the home folder, or another command's output.
    Unknown,
}

impl Word {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Known { text, .. } => Some(text),
            Self::Unknown => None,
        }
    }

    pub fn read(node: Node<'_>, source: &str) -> Self {
        let typed = &source[node.byte_range()];
        if !is_constant(node) || typed.starts_with('~') {
            return Self::Unknown;
        }
        let mut parts = vec![node];
        parts.extend(node.named_children(&mut node.walk()));
        let unquoted = parts
            .iter()
            .filter(|part| part.kind() == "word")
            .map(|part| &source[part.byte_range()]);
        let unquoted = String::from_iter(unquoted);
        // Braces make several words of one.
        if unquoted.contains('{') && (unquoted.contains(',') || unquoted.contains("..")) {
            return Self::Unknown;
        }
        match shlex::split(typed).as_deref() {
            Some([text]) => Self::Known {
                text: text.clone(),
                is_glob: unquoted.contains(['*', '?', '[']),
            },
            _ => Self::Unknown,
        }
    }
}

fn is_constant(node: Node<'_>) -> bool {
    match node.kind() {
        "word" | "number" | "raw_string" | "string_content" => true,
        "string" | "concatenation" => node.named_children(&mut node.walk()).all(is_constant),
        _ => false,
    }
}
