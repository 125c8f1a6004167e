//! The scalar SSA IR and its optimizer.
//!
//! A [`Function`] is one list of instructions. Control flow is structured, and is marked in the list as the
//! hardware marks it: `If`, `Else`, `EndIf`, and `Loop`, `Break`, `EndLoop`. There are no calls and no other jumps.
//!
//! A value is a boolean, a 32-bit word, or a message's tuple of words. Arithmetic *floats*: it has no place in
//! the control flow until placement gives it one, so equal operations are one value wherever they were written.
//! Everything else is *pinned* where it stands.
//!
//! Inputs, outputs and resources are symbolic. They get slots only once it is known which are alive.

mod builder;
mod division;
mod facts;
mod io;
mod ir;
mod memory;
mod optimize;
mod placement;
mod print;
mod records;
mod rules;
mod simplify;
mod structure;
mod subgroup;
mod texture;
mod uniformity;
mod usage;
mod validate;

pub use builder::{Builder, Words};
pub use facts::Facts;
pub use io::{Derivative, Interpolation, InterpolationPoint, Location, Output, Sampling, System, Varying};
pub use ir::{DepthLayout, Function, Inst, Kind, Properties, Rank, Table, Value};
pub use memory::{Address, AtomicOp, FenceScope, FixedWord, Memory, Resource, Size, UniformId};
pub use optimize::optimize;
pub use placement::Layout;
pub use records::Element;
pub use structure::{Block, Structure};
pub use subgroup::Subgroup;
pub use texture::{Handle, ImageInst, ImageOp, TextureForm, TextureInst, TextureOp, TextureRequest};
pub use uniformity::uniform_values;
pub use usage::Usage;

/// A linked program, as lowering leaves it.
///
/// It comes with the program's reflection, which [`Resource`]s index. Two things there are provisional until
/// slots are assigned: a default-block uniform's offset counts from the start of its [`UniformObject`], and a
/// varying's `vue_dwords` hold its [`Location`]s.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The stages, in pipeline order.
    pub functions: Vec<Function>,
    /// The parts of the default uniform block, by [`UniformId`].
    pub uniforms: Vec<UniformObject>,
    /// The object that holds each of the reflection's default-block uniforms.
    pub uniform_owners: Vec<UniformId>,
}

/// A part of the default uniform block that is placed, or dropped, as one. Its inner layout is lowering's choice;
/// the tighter it is packed, the fewer registers it takes when it is pushed.
#[derive(Clone, Copy, Debug)]
pub struct UniformObject {
    /// The size in bytes, a multiple of four.
    pub size: u32,
    /// It is Vulkan's push constants, so it is always kept, at offset zero.
    pub is_push_constants: bool,
}
