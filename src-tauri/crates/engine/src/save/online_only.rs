//! What a checkpoint of a whole project records for a file that is only in the cloud. It does not download it: that could
//! fill the disk, and make a hook run out of time. A file that an agent's tool or command names is read all the same.

use std::rc::Rc;

use crate::disk::Stat;
use crate::model::{AbsPath, Entry, EntryState};

/// Moving a file to the cloud leaves its size and its time, so the copy from `before` still holds if they are the same.
pub(super) fn entry(path: &AbsPath, stat: &Stat, before: Option<&Rc<Entry>>) -> Rc<Entry> {
    let is_unchanged = |entry: &&Rc<Entry>| {
        matches!(&entry.held, EntryState::Present(stored) if stored.size == stat.size)
            && entry.modified == stat.modified_at()
    };
    before.filter(is_unchanged).cloned().unwrap_or_else(|| {
        let held = EntryState::Unavailable {
            reason: "it is only in the cloud, and was not downloaded".into(),
            size: Some(stat.size),
        };
        Rc::new(Entry::new(path.clone(), held))
    })
}

#[test]
fn a_saved_copy_stands_until_the_file_changes_in_the_cloud() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = AbsPath::new(file.path());
    let stat = crate::disk::stat_of(&path).unwrap();
    let content = crate::model::Content::of(b"");
    let saved = Rc::new(Entry {
        modified: stat.modified_at(),
        ..Entry::new(path.clone(), crate::vault::held_blob(content, false, None))
    });
    assert_eq!(entry(&path, &stat, Some(&saved)), saved);
    let modified = stat.modified + std::time::Duration::from_secs(1);
    let cases = [
        (stat, None),
        (Stat { size: 1, ..stat }, Some(&saved)),
        (Stat { modified, ..stat }, Some(&saved)),
    ];
    for (stat, before) in cases {
        let held = &entry(&path, &stat, before).held;
        assert!(matches!(held, EntryState::Unavailable { .. }), "{held:?}");
    }
}
