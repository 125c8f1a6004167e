//! The commands in the README and in the manual of the command line work as they are written.

use crate::Project;

fn run_commands_in(page: &str) {
    let project = Project::with_samples();
    let commands: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("glisa ")).collect();
    assert!(commands.len() >= 4);
    for command in commands {
        match command.split_once(" > ") {
            Some((command, file)) => project.write(file.split_whitespace().next().unwrap(), project.succeed(command)),
            None => _ = project.succeed(command),
        }
    }
}

#[test]
fn the_readmes_commands_succeed() {
    run_commands_in(include_str!("../../README.md"));
}

#[test]
fn the_manuals_commands_succeed() {
    run_commands_in(include_str!("../../docs/cli.md"));
}
