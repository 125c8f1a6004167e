//! The `glisa` command.

fn main() -> std::process::ExitCode {
    glisa::cli::main(std::env::args_os())
}
