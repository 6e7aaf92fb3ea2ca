//! Progress reports from within one large file.

use std::io::{self, Write};

/// Calls the function before each write that it passes on.
pub(crate) struct Ticking<'a>(pub &'a mut dyn Write, pub &'a dyn Fn());

impl Write for Ticking<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1();
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
