//! The facts of a patch in the form that starts "*** Begin Patch".

use super::found::Piece;
use super::session::Facts;
use crate::model::{EditForm, FileFact};

const HEADINGS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** End Patch",
];

pub(crate) fn patch_facts<'a>(patch: &'a Piece<'_>, facts: &Facts<'_>) -> Vec<(&'a str, FileFact)> {
    let mut headings = Vec::new();
    let mut offset = 0;
    for line in patch.text.split_inclusive('\n') {
        let heading = HEADINGS
            .iter()
            .enumerate()
            .find_map(|(kind, heading)| Some((kind, line.strip_prefix(heading)?.trim())));
        headings.extend(heading.map(|(kind, path)| (kind, path, offset, offset + line.len())));
        offset += line.len();
    }
    let mut files = Vec::new();
    for pair in headings.windows(2) {
        let ((kind, path, _, start), (.., end, _)) = (pair[0], pair[1]);
        let Some(body) = patch.cut(start..end) else {
            continue;
        };
        let edited = FileFact::Edited(vec![body.edit(EditForm::Context)]);
        let moved = patch.text[start..end]
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("*** Move to: "));
        match (kind, moved.zip(facts.recorded(path))) {
            (0, _) => files.push((path, FileFact::Created(body.edit(EditForm::Context)))),
            (1, Some((to, from))) => files.extend([(to, FileFact::MovedFrom(from)), (to, edited)]),
            (1, None) => files.push((path, edited)),
            (2, _) => files.push((path, FileFact::Deleted(None))),
            _ => {}
        }
    }
    files
}
