//! Words an error's next step for the window.

use backtrail_engine::NextStep;

/// Names the button, where there is one.
pub fn as_button(step: &NextStep) -> Option<String> {
    Some(match step {
        NextStep::Recover => "Choose Finish or Undo in the banner first.".into(),
        NextStep::Scan => {
            "Check the path, or choose Search again under Sources and storage.".into()
        }
        other => return other.in_plain_words(),
    })
}
