//! The `glisa` command: its arguments, commands and reports, and the `.shader_test` runner.

mod args;
mod argv;
mod batch;
mod compile;
mod depfile;
mod html;
mod inputs;
mod kernels;
mod output;
mod run;
pub mod shader_test;
mod snapshot;
mod stats;
mod targets;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use batch::Console;

/// How a command ended. Of several outcomes, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Success,
    /// A budget or a limit on regression was passed.
    OverBudget,
    /// A shader, kernel, test or file is bad.
    Failed,
    /// The command line is bad.
    Usage,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Failed => 1,
            Status::Usage => 2,
            Status::OverBudget => 3,
        })
    }
}

/// Why a command, or its work on one input, stopped.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    fn file(verb: &str, path: &Path, why: impl std::fmt::Display) -> Self {
        Self::Failed(format!("cannot {verb} `{}`: {why}", path.display()))
    }

    fn status(&self) -> Status {
        if matches!(self, Self::Usage(_)) { Status::Usage } else { Status::Failed }
    }
}

/// Runs a command line, whose first word is the program's name.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let outcome = argv::prepare(words).and_then(|words| execute(Cli::parse_from(words)));
    let status = outcome.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, is no cause for a message.
        if !matches!(&error, Error::Output(why) if why.kind() == io::ErrorKind::BrokenPipe) {
            let mut console = Console::default();
            console.error(&error);
            _ = console.flush();
        }
        error.status()
    });
    status.into()
}

fn execute(cli: Cli) -> Result<Status, Error> {
    let Some(command) = cli.command else { return compile::compile(&cli.compile) };
    match command {
        Command::Check(args) => compile::check(&args),
        Command::Stats(args) => stats::stats(&args),
        Command::Snapshot(args) => snapshot::snapshot(&args),
        Command::Run(args) => run::run(&args),
        Command::Disasm(args) => kernels::disassemble(&args),
        Command::Asm(args) => kernels::assemble(&args),
        Command::Validate(args) => kernels::validate(&args),
        Command::Targets => print(targets::table().as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "glisa", &mut script);
            print(&script)
        }
        Command::Man { out_dir: Some(directory) } => {
            let written =
                std::fs::create_dir_all(&directory).and_then(|()| clap_mangen::generate_to(Cli::command(), &directory));
            written.map(|()| Status::Success).map_err(|why| Error::file("write to", &directory, why))
        }
        Command::Man { out_dir: None } => {
            clap_mangen::Man::new(Cli::command()).render(&mut io::stdout().lock())?;
            Ok(Status::Success)
        }
    }
}

fn print(bytes: &[u8]) -> Result<Status, Error> {
    io::Write::write_all(&mut io::stdout().lock(), bytes)?;
    Ok(Status::Success)
}
