//! Writes results to standard output, and progress and messages to standard error.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use backtrail_engine::words::escaped;
use backtrail_engine::{Code, Error, Event, Fidelity, Grade, Phase, Progress, Result};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;

use crate::{next_steps, pager};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// A line of text. Names, labels and contents come from stores, so each piece is escaped for the terminal.
#[derive(Default)]
pub struct Line(String);

impl Line {
    pub fn new(style: Style, text: impl Display) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl Display) -> Self {
        self.0 += &format!("{style}{}{style:#}", escaped(&text.to_string(), &['\t']));
        self
    }

    pub fn then(mut self, Self(rest): Self) -> Self {
        self.0 += &rest;
        self
    }
}

pub struct Output {
    pub is_json: bool,
    is_coloured: bool,
    stdout: RefCell<BufWriter<Box<dyn Write>>>,
    /// The pager starts with the first output, so that progress is seen until then.
    wants_pager: Cell<bool>,
    pager: RefCell<Option<Child>>,
    has_result: Cell<bool>,
    failure: RefCell<Option<io::Error>>,
    meter: Arc<Meter>,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        Self {
            is_json,
            is_coloured: AutoStream::auto(io::stdout()).current_choice() != ColorChoice::Never,
            stdout: RefCell::new(BufWriter::new(Box::new(io::stdout()))),
            wants_pager: Cell::default(),
            pager: RefCell::default(),
            has_result: Cell::default(),
            failure: RefCell::default(),
            meter: Arc::new(Meter {
                bar: Mutex::default(),
                quiet_since: Mutex::new(Instant::now()),
                is_hidden: AtomicBool::new(false),
            }),
        }
    }

    pub fn is_terminal(&self) -> bool {
        io::stdout().is_terminal()
    }

    /// Sends the result through a pager, if it is for a person at a terminal.
    pub fn page(&self) {
        self.wants_pager.set(self.is_terminal() && !self.is_json);
    }

    pub fn listener(&self) -> impl Fn(Event) + Send + Sync + 'static {
        let meter = self.meter.clone();
        move |event| {
            if let Event::Progress(progress) = event {
                meter.show(&progress);
            }
        }
    }

    pub fn bytes(&self, bytes: &[u8]) {
        self.meter.clear();
        self.has_result.set(true);
        if self.wants_pager.take()
            && let Some(mut pager) = pager::start()
            && let Some(input) = pager.stdin.take()
        {
            *self.stdout.borrow_mut() = BufWriter::new(Box::new(input));
            *self.pager.borrow_mut() = Some(pager);
            self.meter.is_hidden.store(true, Ordering::Relaxed);
        }
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure = self.stdout.borrow_mut().write_all(bytes).err();
        }
    }

    /// Prints a file's content with its control characters escaped.
    pub fn content_as_text(&self, bytes: &[u8]) {
        self.bytes(
            escaped(
                &String::from_utf8_lossy(bytes).replace("\r\n", "\n"),
                &['\t', '\n'],
            )
            .as_bytes(),
        );
    }

    pub fn line(&self, Line(text): Line) {
        let text = if self.is_coloured {
            text
        } else {
            anstream::adapter::strip_str(&text).to_string()
        };
        self.bytes(format!("{}\n", text.trim_end_matches(' ')).as_bytes());
    }

    pub fn json(&self, value: &impl Serialize) {
        match serde_json::to_string_pretty(value) {
            Ok(text) => self.bytes(format!("{text}\n").as_bytes()),
            Err(error) => *self.failure.borrow_mut() = Some(error.into()),
        }
    }

    pub fn message(&self, Line(text): Line) {
        // The pager would draw over it.
        if self.pager.borrow().is_some() && io::stderr().is_terminal() {
            return self.line(Line(text));
        }
        self.flush();
        let _ = writeln!(anstream::stderr(), "{text}");
    }

    pub fn note(&self, text: impl Display) {
        self.message(Line::new(PLAIN, text));
    }

    /// Says what to do with a result, if there was one and a person is reading.
    pub fn hint(&self, text: &str) {
        if self.has_result.get()
            && !self.is_json
            && self.is_terminal()
            && io::stderr().is_terminal()
        {
            self.message(Line::new(DIM, text));
        }
    }

    pub fn warn(&self, text: impl Display) {
        self.message(Line::new(YELLOW.bold(), "warning: ").and(PLAIN, text));
    }

    /// Says how a version was got, unless it is a plain copy. This is not part of the result, which may be a file's bytes.
    pub fn tell_grade(&self, version: &str, Grade { fidelity, how }: Grade) {
        let Some(how) = how else { return };
        let sentence = format!("{version} is {}: {how}.", <&str>::from(fidelity));
        if fidelity == Fidelity::Approximate {
            self.warn(sentence);
        } else {
            self.message(Line::new(DIM, sentence));
        }
    }

    pub fn error(&self, error: &Error) {
        let error = error.clone().worded(next_steps::as_command);
        if self.is_json {
            self.json(&serde_json::json!({ "error": error }));
        }
        self.message(Line::new(RED.bold(), "error: ").and(PLAIN, error));
    }

    /// Asks a yes-or-no question. Returns `None` if there is no terminal to ask at.
    pub fn ask(&self, question: &str) -> Option<bool> {
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            return None;
        }
        self.flush();
        let _ = write!(io::stderr(), "{question} [y/N] ");
        let mut answer = String::new();
        Some(
            io::stdin().read_line(&mut answer).is_ok()
                && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        )
    }

    /// False once writing has failed, as it does when a reader such as `head` has exited.
    pub fn is_wanted(&self) -> bool {
        self.failure.borrow().is_none()
    }

    pub fn flush(&self) {
        self.meter.clear();
        if let Err(error) = self.stdout.borrow_mut().flush() {
            self.failure.borrow_mut().get_or_insert(error);
        }
    }

    /// Flushes, and reports any failure to write. A reader that exits early, such as `head`, is not a failure.
    pub fn finish(&self) -> Result<()> {
        self.flush();
        if let Some(mut pager) = self.pager.take() {
            // Closing its input tells it that there is no more.
            *self.stdout.borrow_mut() = BufWriter::new(Box::new(io::stdout()));
            let _ = pager.wait();
        }
        match &*self.failure.borrow() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
                Code::Io,
                format!("Cannot write the output: {error}."),
            )),
            _ => Ok(()),
        }
    }
}

/// Shows progress once work has gone on for a while: as a live line on a terminal, else as a line now and then.
struct Meter {
    bar: Mutex<Option<ProgressBar>>,
    quiet_since: Mutex<Instant>,
    /// A pager has the screen.
    is_hidden: AtomicBool,
}

impl Meter {
    fn show(&self, progress: &Progress) {
        let count = progress.total.map_or(progress.done.to_string(), |total| {
            format!("{}/{total}", progress.done)
        });
        let (doing, unit) = match progress.phase {
            Phase::Searching => ("Searching", "folders"),
            Phase::Reading => ("Reading", "transcripts"),
            Phase::Saving => ("Saving", "files"),
            Phase::Writing => ("Writing", "files"),
            Phase::Checking => ("Checking", "blobs"),
            Phase::Comparing => ("Comparing", "files"),
            Phase::Upgrading if progress.total == Some(progress.done) => return,
            Phase::Upgrading => ("Upgrading the vault", "done. It is safe to stop."),
        };
        let place = progress
            .path
            .as_ref()
            .map(|path| escaped(path.as_str(), &[]))
            .unwrap_or_default();
        let text = format!("{doing}: {count} {unit}  {place}");
        let mut quiet_since = self.quiet_since.lock();
        if !io::stderr().is_terminal() {
            if quiet_since.elapsed() > Duration::from_secs(2) {
                *quiet_since = Instant::now();
                let _ = writeln!(io::stderr(), "{}", text.trim_end());
            }
        } else if quiet_since.elapsed() > Duration::from_millis(250)
            && !self.is_hidden.load(Ordering::Relaxed)
        {
            let mut bar = self.bar.lock();
            let bar = bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{spinner} {wide_msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner());
                ProgressBar::new_spinner().with_style(style)
            });
            bar.set_message(text);
            bar.tick();
        }
    }

    fn clear(&self) {
        if let Some(bar) = self.bar.lock().take() {
            bar.finish_and_clear();
        }
    }
}
