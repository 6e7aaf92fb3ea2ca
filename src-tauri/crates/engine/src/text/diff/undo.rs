//! Takes one edit out of a text that has been edited again since: a three-way merge.

use similar::{MergeResolution, TextMerge};

use super::splice::Lines;

/// Returns `now` without the edit that made `after` of `before`, or `None` if its encoding cannot hold the old lines.
///
/// Where later edits overlap that one, `takes_old` chooses. It is given the line of `now`, counted from 1, the text from
/// before, and the text now.
pub(crate) fn undo_edit(
    [before, after, now]: [&Lines<'_>; 3],
    mut takes_old: impl FnMut(usize, &str, &str) -> bool,
) -> Option<Vec<u8>> {
    let merge = TextMerge::from_lines(&after.text.text, &now.text.text, &before.text.text);
    let mut runs = Vec::new();
    for region in merge.regions() {
        let replaced = region.ours_range();
        let wanted = region.theirs_range();
        let is_replaced = match region.resolution() {
            MergeResolution::Conflict => takes_old(
                replaced.start + 1,
                before.excerpt(wanted.clone()),
                now.excerpt(replaced.clone()),
            ),
            resolution => resolution == MergeResolution::Theirs,
        };
        if is_replaced {
            runs.push((replaced, wanted));
        }
    }
    now.spliced(before, &runs)
}
