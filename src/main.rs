//! The `glisa` command.

fn main() {}
