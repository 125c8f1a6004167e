//! Instructions and functions.

use std::ops::Index;

use super::io::{Derivative, InterpolationPoint, Location, Output, System, Varying};
use super::memory::{AtomicOp, FenceScope, FixedWord, Memory, Size};
use super::records::Element;
use super::subgroup::Subgroup;
use super::texture::{ImageInst, TextureInst};
use crate::Stage;
use crate::artifact::{GeometryTopology, Te};
use crate::builtin::{DoubleOp, Op};
use crate::side_table::SideTable;
use crate::source::Span;

/// An instruction of a [`Function`], and the value that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    /// Any word at all, as an uninitialised variable holds. Booleans start as false instead.
    pub const UNDEFINED: Self = Self(0);
    /// The boolean constant.
    pub const FALSE: Self = Self(1);
    /// The boolean constant.
    pub const TRUE: Self = Self(2);
    /// The word that is both 0 and 0.0.
    pub const ZERO: Self = Self(3);

    pub(super) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position in its function.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an instruction does. Operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// See [`Value::UNDEFINED`].
    Undefined,
    /// A constant boolean.
    Bool(bool),
    /// A constant word.
    Const(u32),
    /// A scalar operation.
    Alu(Op),
    /// \[low, high, ...] The words of an operation on doubles. A comparison gives one, which is zero if it fails.
    Double(DoubleOp),
    /// \[tuple] One result of an instruction that has several.
    Extract(u8),

    /// \[condition] Opens the arm taken when the condition holds.
    If,
    /// Opens the other arm. Every `If` has one.
    Else,
    /// Closes the second arm.
    EndIf,
    /// Opens a body that repeats until a `Break` leaves it.
    Loop,
    /// \[condition] Leaves the innermost loop when the condition holds.
    Break,
    /// Closes a loop's body.
    EndLoop,
    /// The value that came by the edge taken. Phis directly follow their marker: after `EndIf` they are
    /// \[then, else], after `Loop` \[entry, back edge], and after `EndLoop` they have an operand for each `Break`.
    Phi,

    /// A component of a vertex attribute.
    Attribute(Location),
    /// A value that the hardware supplies.
    System(System),
    /// A varying at the provoking vertex.
    Flat(Varying),
    /// \[b1, b2] A varying at the given barycentrics.
    Interpolate(Varying),
    /// \[sample] or \[x, y] The two barycentrics elsewhere in the pixel. Offsets are whole sixteenths, -8 to 7.
    BarycentricsAt(InterpolationPoint),
    /// \[value] The final value of an output. Outputs stand last, outside all control flow.
    Output(Output),
    /// \[vertex, offset] An input of a tessellation or geometry shader; see [`Builder::read_input`](super::Builder).
    Input(Element),
    /// \[vertex, offset] An output of a tessellation control shader, as it is now.
    ReadOutput(Element),
    /// \[vertex, offset, value] Sets an output of a tessellation control or geometry shader.
    WriteOutput(Element),

    /// A word of read-only memory at a constant address.
    Fixed(FixedWord),
    /// \[element, offset] A tuple of words.
    Load(Memory, Size),
    /// \[element, offset, words...]
    Store(Memory, Size),
    /// \[element, offset, operands...] The word as it was before.
    Atomic(Memory, AtomicOp),
    /// \[element] The size of a buffer in bytes.
    BufferSize(Memory),
    /// A tuple of four words from the sampler. [`TextureInst`] gives the operands.
    Texture(TextureInst),
    /// An access to an image. [`ImageInst`] gives the operands.
    Image(ImageInst),
    /// Completes earlier accesses to memory before any later one starts.
    Fence(FenceScope),
    /// Waits for the whole work group. It orders no memory.
    Barrier,

    /// \[value] The difference between neighbouring pixels.
    Derivative(Derivative),
    /// \[condition] Makes the invocation a helper: it writes nothing from here on, and it may stop whenever no
    /// derivative needs it. It may also run on, so lowering must take it out of every loop that it is in.
    Discard,
    /// Whether the invocation is a helper by now.
    IsHelper,
    /// An exchange among the active invocations of a thread.
    Subgroup(Subgroup),
}

impl Kind {
    /// Whether the instruction has no place of its own, and may be computed wherever its operands are known.
    pub fn floats(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Undefined
                | Bool(_)
                | Const(_)
                | Alu(_)
                | Attribute(_)
                | System(_)
                | Flat(_)
                | Interpolate(_)
                | Fixed(_)
                | Input(_)
        )
    }

    /// Whether it does something besides defining its value.
    pub fn has_effect(self) -> bool {
        match self {
            Kind::Image(image) => image.op.writes(),
            Kind::Output(_)
            | Kind::WriteOutput(_)
            | Kind::Store(..)
            | Kind::Atomic(..)
            | Kind::Fence(_)
            | Kind::Barrier
            | Kind::Discard => true,
            _ => false,
        }
    }

    /// Whether the same operands always give the same value, so that it may be shared or run needlessly.
    pub fn is_repeatable(self) -> bool {
        match self {
            Kind::Load(memory, _) => memory.is_read_only(),
            Kind::Extract(_) | Kind::BarycentricsAt(_) | Kind::BufferSize(_) | Kind::Texture(_) => true,
            Kind::Derivative(_) | Kind::Double(_) => true,
            _ => self.floats(),
        }
    }

    /// What it reads of the outputs of the stage before.
    pub fn input(self) -> Option<Element> {
        match self {
            Kind::Flat(varying) | Kind::Interpolate(varying) => Some(Output::Varying(varying).into()),
            Kind::Input(element) => Some(element),
            _ => None,
        }
    }

    /// The output that it writes.
    pub fn output(self) -> Option<Element> {
        match self {
            Kind::Output(output) => Some(output.into()),
            Kind::WriteOutput(element) => Some(element),
            _ => None,
        }
    }

    /// Whether it opens or closes an arm or a loop.
    pub fn is_marker(self) -> bool {
        matches!(self, Kind::If | Kind::Else | Kind::EndIf | Kind::Loop | Kind::EndLoop)
    }

    /// Whether it reads the other pixels of its quad, helpers included.
    pub fn needs_helpers(self) -> bool {
        match self {
            Kind::Texture(texture) => texture.op.takes_derivatives(),
            Kind::Derivative(_) | Kind::Subgroup(_) => true,
            _ => false,
        }
    }
}

/// How widely a value is known to be the same, judged from its operands alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Known now.
    Constant,
    /// The same in every lane of a thread, and throughout the thread's life.
    Uniform,
    /// Anything else.
    Varying,
}

/// An instruction, less its operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub kind: Kind,
    /// It must be computed as written, bit for bit.
    pub exact: bool,
    /// Its value is a boolean.
    pub is_bool: bool,
    /// How widely its value is the same.
    pub rank: Rank,
    /// The source that it came from.
    pub span: Span,
    pub(super) first_operand: u32,
    pub(super) operand_count: u32,
}

const _: () = assert!(size_of::<Inst>() <= 32);

/// What a fragment shader promises about the depth that it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthLayout {
    /// `depth_any` or `depth_unchanged`.
    #[default]
    Any,
    /// `depth_greater`.
    Greater,
    /// `depth_less`.
    Less,
}

/// What is known of a stage besides its code.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    /// The size of a compute shader's work group.
    pub local_size: [u32; 3],
    /// Bytes of [`Memory::Shared`].
    pub shared_bytes: u32,
    /// The length of `gl_ClipDistance`. Cull distances are numbered after these.
    pub clip_distances: u8,
    /// The vertices of a geometry shader's primitive, or of the patch that a control shader is given.
    pub input_vertices: u8,
    /// A control shader's `vertices`, or a geometry shader's `max_vertices`.
    pub output_vertices: u16,
    /// A geometry shader's `invocations`.
    pub invocations: u8,
    /// What a geometry shader emits.
    pub topology: GeometryTopology,
    /// An evaluation shader's layout.
    pub tessellation: Te,
    /// The varyings that transform feedback captures, which are kept even if nothing reads them.
    pub captured: Vec<Location>,
    /// The colours that a fragment shader reads, and that are flat or not as OpenGL's shade model says.
    pub shaded: Vec<Location>,
    /// `layout(early_fragment_tests)`.
    pub early_fragment_tests: bool,
    /// The source asks for shading by sample, even if the optimizer finds what asked to be dead.
    pub per_sample: bool,
    /// Some buffer or image may be `coherent` or `volatile`.
    pub has_coherent_memory: bool,
    /// The layout of `gl_FragDepth`.
    pub depth_layout: DepthLayout,
    /// Words in each [`Memory::Private`] array.
    pub private_arrays: Vec<u32>,
    /// The words of each [`Memory::Table`].
    pub tables: Vec<Vec<u32>>,
}

/// The whole code of one stage, with every call inlined.
#[derive(Clone, Debug)]
pub struct Function {
    /// The stage that it runs in.
    pub stage: Stage,
    /// What else is known of the stage.
    pub properties: Properties,
    pub(super) insts: Vec<Inst>,
    pub(super) operands: Vec<Value>,
}

impl Function {
    /// How many instructions there are, dead ones included.
    pub fn len(&self) -> usize {
        self.insts.len()
    }

    /// Every instruction. Each stands after its operands, but for the back edge of a loop's phi.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.insts.len() as u32).map(Value)
    }

    /// What an instruction does.
    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind
    }

    /// An instruction's operands.
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        &self.operands[inst.first_operand as usize..][..inst.operand_count as usize]
    }

    /// The bits of a constant word, or 0 or 1 for a constant boolean.
    pub fn constant(&self, value: Value) -> Option<u32> {
        match self.kind(value) {
            Kind::Const(bits) => Some(bits),
            Kind::Bool(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The operands of `value`, if it is the result of `op`.
    pub fn result_of(&self, op: Op, value: Value) -> Option<&[Value]> {
        matches!(self.kind(value), Kind::Alu(found) if found == op).then(|| self.operands(value))
    }

    /// An integer as a value plus a constant. Either may be zero.
    pub fn split_constant(&self, sum: Value) -> (Value, u32) {
        match self.result_of(Op::IAdd, sum) {
            Some(&[base, added]) if let Some(constant) = self.constant(added) => (base, constant),
            _ => self.constant(sum).map_or((sum, 0), |constant| (Value::ZERO, constant)),
        }
    }

    /// The phis that follow a marker.
    pub fn phis(&self, marker: Value) -> impl Iterator<Item = Value> + Clone {
        (marker.0 + 1..self.insts.len() as u32).map(Value).take_while(|&value| matches!(self.kind(value), Kind::Phi))
    }

    /// Makes a floating instruction or an output into another, which keeps its operands only if it interpolates.
    pub fn replace(&mut self, value: Value, kind: Kind) {
        let inst = &mut self.insts[value.index()];
        inst.kind = kind;
        if !matches!(kind, Kind::Interpolate(_)) {
            inst.operand_count = 0;
        }
    }

    /// Makes a floating instruction into another, with the operands of an earlier one.
    pub fn imitate(&mut self, value: Value, model: Value, kind: Kind) {
        self.insts[value.index()] = Inst { kind, span: self[value].span, ..self[model] };
    }

    /// Adds an instruction at the end, as it stands, with the rest of what is known of it taken from `model`.
    pub fn append(&mut self, kind: Kind, model: &Inst, operands: &[Value]) -> Value {
        let (first_operand, operand_count) = (self.operands.len() as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
        self.insts.push(Inst { kind, first_operand, operand_count, ..*model });
        Value::from_index(self.len() - 1)
    }

    /// The outputs that transform feedback captures.
    pub fn captured(&self) -> impl Iterator<Item = Output> {
        self.properties.captured.iter().map(|&location| Output::Varying(Varying::Generic(location)))
    }

    /// A side table with an entry for each value.
    pub fn table<T: Clone>(&self, initial: T) -> Table<T> {
        Table::filled(self.len(), initial)
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

/// A table with an entry for each value.
pub type Table<T> = SideTable<Value, T>;

impl From<Value> for usize {
    fn from(value: Value) -> Self {
        value.index()
    }
}
