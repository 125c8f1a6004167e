//! Work on many inputs at once, with their messages in the order of the inputs.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::MessageFormat;
use super::{Error, Status};
use crate::{Compiler, Diagnostic, Severity};

/// A batch that is done sooner than this shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(400);

/// What one piece of work has to say, held back until its turn.
#[derive(Default)]
pub(super) struct Console {
    pub stdout: Vec<u8>,
    stderr: String,
    format: MessageFormat,
    pub status: Status,
}

impl Console {
    pub fn new(format: MessageFormat) -> Self {
        Self { format, ..Self::default() }
    }

    /// Adds a line to stdout.
    pub fn say(&mut self, line: impl Display) {
        self.stdout.extend(format!("{line}\n").bytes());
    }

    /// Adds a line to stderr.
    pub fn remark(&mut self, line: impl Display) {
        self.stderr += &format!("{line}\n");
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        match self.format {
            MessageFormat::Human => {
                self.remark(diagnostic.render(AutoStream::choice(&io::stderr()) != ColorChoice::Never))
            }
            MessageFormat::Json => self.remark(serde_json::json!(diagnostic)),
        }
        if diagnostic.severity == Severity::Error {
            self.raise(Status::Failed);
        }
    }

    pub fn error(&mut self, error: &Error) {
        self.diagnostic(&Diagnostic::error(error.to_string()));
        self.raise(error.status());
    }

    pub fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Writes everything out.
    pub fn flush(self) -> io::Result<Status> {
        if !self.stderr.is_empty() {
            // With stderr gone there is nobody to tell, and the status still says what happened.
            _ = anstream::stderr().write_all(self.stderr.as_bytes());
        }
        if !self.stdout.is_empty() {
            let mut stdout = io::stdout().lock();
            stdout.write_all(&self.stdout)?;
            stdout.flush()?;
        }
        Ok(self.status)
    }
}

/// How a batch is run.
#[derive(Clone, Copy, Default)]
pub(super) struct Batch {
    pub threads: Option<NonZeroUsize>,
    pub format: MessageFormat,
}

impl Batch {
    /// Runs `work` on every item, and goes on after one that fails. Returns the results of the others, in order.
    pub fn run<I: Sync, T: Send>(
        self,
        items: &[I],
        work: impl Fn(&mut Compiler, &I, &mut Console) -> Result<T, Error> + Sync,
    ) -> Result<(Status, Vec<T>), Error> {
        let threads = match self.threads {
            _ if items.len() <= 1 => 1,
            Some(threads) => threads.get(),
            None => thread::available_parallelism().map_or(1, NonZeroUsize::get),
        };
        let (next, printer) = (AtomicUsize::new(0), Mutex::new(Printer::new(items.len())));
        let worker = |compiler: &mut Compiler| -> io::Result<()> {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return Ok(()) };
                let mut console = Console::new(self.format);
                let result = work(compiler, item, &mut console).inspect_err(|error| console.error(error)).ok();
                let printed = printer.lock().expect("printing does not panic").accept(index, console, result);
                printed.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?;
            }
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..threads.min(items.len())).map(|_| Compiler::spawn(scope, worker)).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        let printer = printer.into_inner().expect("printing does not panic");
        printer.bar.iter().for_each(ProgressBar::finish_and_clear);
        Ok((printer.status, printer.results))
    }
}

/// Puts finished work back in order.
struct Printer<T> {
    waiting: BTreeMap<usize, (Console, Option<T>)>,
    printed: usize,
    total: usize,
    status: Status,
    results: Vec<T>,
    /// When the progress bar is due, until it has been considered.
    bar_due: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl<T> Printer<T> {
    fn new(total: usize) -> Self {
        let bar_due = Some(Instant::now() + QUIET_TIME);
        Self {
            waiting: BTreeMap::new(),
            printed: 0,
            total,
            status: Status::Success,
            results: Vec::new(),
            bar_due,
            bar: None,
        }
    }

    fn accept(&mut self, index: usize, console: Console, result: Option<T>) -> io::Result<()> {
        self.waiting.insert(index, (console, result));
        while let Some((console, result)) = self.waiting.remove(&self.printed) {
            let status = match &self.bar {
                Some(bar) if !(console.stdout.is_empty() && console.stderr.is_empty()) => {
                    bar.suspend(|| console.flush())
                }
                _ => console.flush(),
            };
            self.status = self.status.max(status?);
            self.results.extend(result);
            self.printed += 1;
        }
        let done = self.printed + self.waiting.len();
        if done < self.total
            && self.bar_due.take_if(|due| Instant::now() >= *due).is_some()
            && io::stderr().is_terminal()
        {
            let style =
                ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
            self.bar = Some(ProgressBar::new(self.total as u64).with_style(style));
        }
        self.bar.iter().for_each(|bar| bar.set_position(done as u64));
        Ok(())
    }
}
