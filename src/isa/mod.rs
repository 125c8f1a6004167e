//! The machine: targets, instructions, their encoding and text, the hardware's rules, and timing.
//!
//! Nothing here knows about the compiler. The back end builds [`Instruction`]s and the simulator
//! decodes them, so this module is the only vocabulary that the two share.

mod footprint;
mod instruction;
pub mod message;
mod opcode;
mod operand;
mod scoreboard;
mod target;
pub mod timing;

pub use footprint::{ArchSet, Footprint, GrfRange};
pub use instruction::{
    Branch, Condition, Detail, Flag, Instruction, Options, Predicate, PredicateGroup, Send, SharedFunction,
};
pub use opcode::{Format, MathFunction, Opcode, SyncFunction};
pub use operand::{Bits, Operand, Place, Region, Register, Type};
pub use scoreboard::{Distance, Pipe, Swsb, Token, TokenUse};
pub use target::{Hardware, Target};
