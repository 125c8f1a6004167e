//! Assembly text, in the syntax of Intel's assembler.

mod describe;
mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::Listing;

use super::{Options, Register};

/// The options that are written by name between an instruction's braces.
const OPTION_NAMES: [(Options, &str); 4] = [
    (Options::ACCUMULATOR_WRITE, "AccWrEn"),
    (Options::ATOMIC, "Atomic"),
    (Options::END_OF_THREAD, "EOT"),
    (Options::SERIALIZE, "Serialize"),
];

/// The registers of which there is only one.
const REGISTER_NAMES: [(Register, &str); 6] = [
    (Register::Null, "null"),
    (Register::Address, "a0"),
    (Register::ChannelEnable, "ce"),
    (Register::State, "sr0"),
    (Register::Control, "cr0"),
    (Register::Timestamp, "tm0"),
];
