//! Files that OneDrive, iCloud Drive and the like keep only online. Reading one downloads it.

/// `flags` are a file's attributes on Windows, and its `st_flags` on macOS.
pub(super) fn flags_say_online_only(system: &str, flags: u32) -> bool {
    const OFFLINE: u32 = 0x1000;
    const RECALL_ON_DATA_ACCESS: u32 = 0x40_0000;
    const SF_DATALESS: u32 = 0x4000_0000;
    match system {
        "windows" => flags & (OFFLINE | RECALL_ON_DATA_ACCESS) != 0,
        "macos" => flags & SF_DATALESS != 0,
        _ => false,
    }
}

pub(crate) fn is_online_only(file: &std::fs::Metadata) -> bool {
    #[cfg(windows)]
    let flags = std::os::windows::fs::MetadataExt::file_attributes(file);
    #[cfg(target_os = "macos")]
    let flags = std::os::macos::fs::MetadataExt::st_flags(file);
    #[cfg(not(any(windows, target_os = "macos")))]
    let (flags, _) = (0, file);
    flags_say_online_only(std::env::consts::OS, flags)
}

#[test]
fn a_file_that_is_synced_but_on_the_disk_is_not_online_only() {
    // Made-up attributes for OneDrive's three states: online-only, available here, and always kept here.
    let windows = [0x50_1620, 0x420, 0x8_0420].map(|flags| flags_say_online_only("windows", flags));
    assert_eq!(windows, [true, false, false]);
    let macos = [0x4000_0020, 0x20].map(|flags| flags_say_online_only("macos", flags));
    assert_eq!(macos, [true, false]);
}
