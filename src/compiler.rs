//! The way into the compiler, which keeps its stack use and its faults away from the caller.

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use crate::pipeline::{self, Goal, Scratch};
use crate::{Compilation, Diagnostic, Options, Unit};

/// Enough for [`limits::NESTING`](crate::limits::NESTING) in an unoptimized build. Untouched pages cost nothing.
const STACK_BYTES: usize = 128 << 20;

/// Compiles and links `units` into one program.
///
/// This starts a thread for the call. To compile many programs, use one [`Compiler`].
pub fn compile(units: &[Unit], options: &Options) -> Compilation {
    Compiler::scope(|compiler| compiler.compile(units, options))
}

/// A thread with a large stack, and memory that is reused from one program to the next.
///
/// No result depends on what was compiled before.
pub struct Compiler {
    scratch: Scratch,
    /// It must stay on the thread that was made for it.
    not_send: PhantomData<*const ()>,
}

impl Compiler {
    /// Runs `work` on a new thread that has a compiler, and waits for its result.
    pub fn scope<T: Send>(work: impl FnOnce(&mut Self) -> T + Send) -> T {
        thread::scope(|scope| Self::spawn(scope, work).join()).unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Starts `work` on a new thread that has a compiler. Several such threads compile in parallel.
    pub fn spawn<'scope, T: Send + 'scope>(
        scope: &'scope thread::Scope<'scope, '_>,
        work: impl FnOnce(&mut Self) -> T + Send + 'scope,
    ) -> thread::ScopedJoinHandle<'scope, T> {
        let run = || work(&mut Self { scratch: Scratch::default(), not_send: PhantomData });
        let builder = thread::Builder::new().name("glisa".into()).stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, run).expect("the system should allow one more thread")
    }

    /// Compiles and links `units` into one program.
    pub fn compile(&mut self, units: &[Unit], options: &Options) -> Compilation {
        self.run(units, options, Goal::Lower)
    }

    /// Runs the front end on each unit alone. None needs a `main`.
    pub fn check(&mut self, units: &[Unit], options: &Options) -> Compilation {
        self.run(units, options, Goal::Check)
    }

    /// Runs the front end and the link checks, and generates no code.
    pub fn check_linked(&mut self, units: &[Unit], options: &Options) -> Compilation {
        self.run(units, options, Goal::Link)
    }

    /// Fills [`Compilation::preprocessed`].
    pub fn preprocess(&mut self, units: &[Unit], options: &Options) -> Compilation {
        self.run(units, options, Goal::Preprocess)
    }

    fn run(&mut self, units: &[Unit], options: &Options, goal: Goal) -> Compilation {
        if let Err(fault) = options.verify() {
            return Compilation::failed(fault);
        }
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| pipeline::run(&mut self.scratch, units, options, goal)));
        outcome.unwrap_or_else(|panic| {
            self.scratch = Scratch::default();
            let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Compilation::failed(Diagnostic::error(format!("internal compiler error: {}", why.unwrap_or("unknown"))))
        })
    }
}
