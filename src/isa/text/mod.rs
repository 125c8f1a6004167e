//! Assembly text, in the syntax of Intel's assembler.

mod describe;
mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::Listing;

use super::{Options, Pipe, Register};

/// The options that are written by name between an instruction's braces.
const OPTION_NAMES: [(Options, &str); 5] = [
    (Options::ACCUMULATOR_WRITE, "AccWrEn"),
    (Options::ATOMIC, "Atomic"),
    (Options::END_OF_THREAD, "EOT"),
    (Options::SURFACE_STATE, "ExBSO"),
    (Options::SERIALIZE, "Serialize"),
];

/// What a distance starts with.
const PIPE_NAMES: [(Pipe, &str); 6] = [
    (Pipe::Implied, "@"),
    (Pipe::Float, "F@"),
    (Pipe::Int, "I@"),
    (Pipe::Long, "L@"),
    (Pipe::Math, "M@"),
    (Pipe::All, "A@"),
];

/// Where an extended descriptor has the second payload's length.
const SECOND_LENGTH_SHIFT: u32 = 6;
const SECOND_LENGTH_MASK: u32 = 31 << SECOND_LENGTH_SHIFT;

/// The registers of which there is only one.
const REGISTER_NAMES: [(Register, &str); 6] = [
    (Register::Null, "null"),
    (Register::Address, "a0"),
    (Register::ChannelEnable, "ce"),
    (Register::State, "sr0"),
    (Register::Control, "cr0"),
    (Register::Timestamp, "tm0"),
];
