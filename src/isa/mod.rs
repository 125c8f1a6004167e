//! The machine: targets, instructions, their encoding and text, the hardware's rules, and timing.
//!
//! Nothing here knows about the compiler. The back end builds [`Instruction`]s and the simulator
//! decodes them, so this module is the only vocabulary that the two share.

mod binary;
mod footprint;
mod instruction;
pub mod message;
mod opcode;
mod operand;
mod scoreboard;
mod statistics;
mod target;
mod text;
pub mod timing;
mod validate;

pub use binary::{Assembled, DecodeError, EncodeError, assemble, decode, kernel_size};
pub use footprint::{ArchSet, Footprint, GrfRange};
pub use instruction::{
    Branch, Condition, Detail, Flag, Instruction, Options, Predicate, PredicateGroup, Send, SharedFunction,
};
pub use opcode::{Format, MathFunction, Opcode, SyncFunction};
pub use operand::{Bits, Operand, Place, Region, Register, Type};
pub use scoreboard::{Distance, Pipe, Swsb, Token, TokenUse, TokenWaits};
pub use statistics::{Statistics, instruction_cycles, loop_weights};
pub use target::{GraphicsModel, Hardware, Target, ThreadModel, Workarounds};
pub use text::{Listing, ParseError, parse};
pub use validate::{Analysis, InFlight, Rule, Violation, analyze, validate, with_inferred_descriptors};

/// The positions of the set bits of a mask of lanes or tokens, lowest first.
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
