//! Which permissions a restored file or folder gets.

/// `recorded` is the store's, where it has one; `live` is that of the file being replaced.
///
/// The live file keeps its mode, with three exceptions: it is executable if the recorded one was, a class of users
/// that could not read the recorded one loses its rights, and a file that everyone may write is closed again. Nobody ever gains the right to read.
pub(super) fn restored(recorded: Option<u32>, live: Option<u32>) -> u32 {
    match (recorded, live) {
        (None, None) => 0o644,
        // All that Windows keeps is whether a file is read-only. Any other mode would look like a later change.
        (Some(recorded), None) if cfg!(windows) => recorded & 0o200 | 0o444,
        // A store is untrusted: no set-id bits, and nothing that everyone may write.
        (Some(recorded), None) => recorded & 0o775 | 0o400,
        (Some(recorded), Some(live)) if cfg!(unix) => {
            let unreadable = [0o070, 0o007]
                .into_iter()
                .filter(|class| recorded & class & 0o444 == 0 && live & class & 0o444 != 0);
            let mode = unreadable.fold(live, |mode, class| mode & !class);
            let is_opened = live & !recorded & 0o002 != 0;
            let mode = if is_opened {
                mode & (recorded | !0o022)
            } else {
                mode
            };
            match (recorded & 0o100 != 0, mode & 0o100 != 0) {
                (true, false) => mode | (mode & 0o444) >> 2,
                (false, true) => mode & !0o111,
                _ => mode,
            }
        }
        (_, Some(live)) => live,
    }
}

/// A folder that is made again gets the mode that it had, except that its owner may always fill it. One that is there
/// takes from the group and from everyone else the rights that they did not have, and gives none.
pub(super) fn restored_folder(recorded: u32, live: Option<u32>) -> u32 {
    live.map_or(recorded | 0o700, |live| live & (recorded | !0o077))
}

#[cfg(all(test, unix))]
#[test]
fn the_executable_bit_comes_back_and_reading_never_widens() {
    let cases = [
        (Some(0o755), Some(0o644), 0o755),
        (Some(0o644), Some(0o755), 0o644),
        (Some(0o644), Some(0o600), 0o600),
        (Some(0o755), Some(0o640), 0o750),
        (Some(0o600), Some(0o664), 0o600),
        (Some(0o644), Some(0o664), 0o664),
        (Some(0o644), Some(0o777), 0o644),
        (Some(0o644), Some(0o444), 0o444),
        (None, Some(0o700), 0o700),
        (Some(0o600), None, 0o600),
        (Some(0o6777), None, 0o775),
        (None, None, 0o644),
    ];
    for (recorded, live, expected) in cases {
        assert_eq!(
            restored(recorded, live),
            expected,
            "{recorded:?} over {live:?}"
        );
    }
}
