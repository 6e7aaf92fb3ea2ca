//! Formats file sizes for messages.

/// Formats a size as "50 MiB" or "1.5 GiB".
pub(crate) fn size_in_words(bytes: u64) -> String {
    let (shift, unit) = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift > 0)
        .unwrap_or((0, if bytes == 1 { "byte" } else { "bytes" }));
    format!(
        "{} {unit}",
        format!("{:.1}", bytes as f64 / f64::from(1 << shift)).trim_end_matches(".0")
    )
}
