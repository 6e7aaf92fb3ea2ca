//! Recognises the pictures that the window can show side by side.

/// The formats that every web view can draw.
const DRAWABLE: [&str; 6] = [
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "image/bmp",
    "image/vnd.microsoft.icon",
];

/// Returns the media type of a picture, or `None` if the bytes are not one that can be drawn.
pub(crate) fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    let media_type = infer::get(bytes)?.mime_type();
    // `infer` takes any text that starts with "BM" or "GIF" for a picture. Real pictures have NUL bytes.
    (DRAWABLE.contains(&media_type) && bytes.contains(&0)).then_some(media_type)
}
