//! Instruction selection: one sweep from SSA to machine IR.
//!
//! Each value gets a *location*: an operand that reads it. Negation, absolute value and the extraction of a half
//! or a byte only change the operand. An instruction may look through its operands, as a sum does to fuse a
//! product; whatever that leaves unused is removed at the end.

mod arithmetic;
mod blocks;
mod cache;
mod conditions;
mod control;
mod division;
mod doubles;
mod inputs;
mod integers;
mod memory;
mod messages;
mod operands;
mod outputs;
mod records;
mod subgroup;
mod ternary;
mod texture;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Thrift;
use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Reg, Simd};
use super::payload::{Input, Payload};
use crate::interface::{Placed, Pushed, Refusal, Slots, Tables};
use crate::isa::{Format, Hardware, Opcode, Target, Type};
use crate::source::Span;
use crate::ssa::{self, Block, Facts, Function, Kind, Table, Value};

/// What selection reads and adds to, besides the code.
pub struct Context<'a> {
    /// The GPU.
    pub target: Target,
    /// The stage.
    pub stage: &'a Placed,
    /// How few registers it is to take.
    pub thrift: Thrift,
    /// Whether uniform values may be computed once for the thread.
    pub has_scalars: bool,
    /// The program's slots.
    pub slots: &'a Slots,
    /// The stage's payload.
    pub payload: Payload,
    /// What is pushed.
    pub pushed: Pushed,
    /// What is bound.
    pub tables: Tables<'a>,
}

/// A stage as machine IR.
pub struct Selection {
    /// The code.
    pub code: Code,
    /// Bytes of scratch that private arrays take.
    pub private_bytes: u32,
    /// The instructions as they were scheduled for the last width, which may do for the next.
    pub scheduled: Option<Vec<Inst>>,
    simd: Simd,
    is_width_independent: bool,
}

impl Selection {
    /// Whether selecting again, at this width, would give the same code.
    pub fn serves(&self, simd: Simd) -> bool {
        let is_alike = self.is_width_independent && simd.piece_lanes() == self.simd.piece_lanes();
        simd == self.simd || is_alike
    }
}

/// Selects instructions.
pub fn select(context: &mut Context<'_>, simd: Simd) -> Result<Selection, Refusal> {
    let scalars = context.has_scalars && context.thrift < Thrift::Utmost;
    let stage = context.stage;
    let function = &stage.function;
    let mut selector = Selector {
        hardware: context.target.hardware(),
        needs_last_fence: false,
        function,
        stage,
        simd,
        uniform: if scalars { ssa::uniform_values(function, &stage.layout) } else { function.table(false) },
        first_lane_flags: FxHashSet::default(),
        users: operands::users(stage),
        facts: Facts::default(),
        code: Code::with_capacity(stage.order.len() + 16, simd.register_lanes()),
        locations: function.table(Operand::NULL),
        producers: function.table(0),
        tuples: Vec::new(),
        inputs: FxHashMap::default(),
        local: Local::default(),
        flow: control::Flow::default(),
        outputs: outputs::Pending::default(),
        records: records::Records::default(),
        private: memory::Private::default(),
        ahead: &stage.order,
        block: Block(0),
        span: Span::NONE,
        is_width_independent: true,
        refusal: None,
        context,
    };
    selector.begin();
    for (position, &value) in stage.order.iter().enumerate() {
        (selector.block, selector.span) = (stage.layout.block[value], function[value].span);
        selector.ahead = &stage.order[position + 1..];
        selector.instruction(value);
        selector.after(position);
    }
    selector.finish();
    let Selector { mut code, is_width_independent, private, refusal, .. } = selector;
    code.remove_dead();
    refusal.map_or(
        Ok(Selection { code, private_bytes: private.bytes(), scheduled: None, simd, is_width_independent }),
        Err,
    )
}

/// What has been computed on demand in the current block, and may be used again in it.
#[derive(Default)]
struct Local {
    /// Comparisons that wait for their first use.
    comparisons: Vec<Value>,
    flags: FxHashMap<Value, Operand>,
    /// The comparisons among those, oldest first.
    compared: VecDeque<Value>,
    constants: FxHashMap<u32, Operand>,
    active_lanes: Option<Operand>,
    lane_numbers: Option<Operand>,
    /// The constant masks that are in flags.
    masks: Vec<(u32, Operand)>,
    /// The lane that the last shuffle read, and its offset in a run.
    last_lane: Option<(Operand, Operand)>,
    /// The header of a message to scratch, or the offset of its surface state; then each lane's offset in a row.
    scratch: Option<[Operand; 2]>,
    sampler_headers: Vec<(u32, Operand)>,
    /// Each part of the last message's payload, and the register that it was sent from.
    last_payload: smallvec::SmallVec<(Operand, Operand), 12>,
    /// The doubles that were put side by side last.
    doubles: Vec<doubles::Joined>,
    /// The parts of buffers that were loaded last.
    chunks: Vec<blocks::Chunk>,
}

struct Selector<'a, 'b> {
    context: &'a mut Context<'b>,
    stage: &'a Placed,
    function: &'a Function,
    hardware: &'static Hardware,
    simd: Simd,
    uniform: Table<bool>,
    /// The flags whose first bit is set right even if the first lane is off.
    first_lane_flags: FxHashSet<Reg>,
    users: Table<operands::Users>,
    facts: Facts,
    code: Code,
    locations: Table<Operand>,
    /// The instruction that alone computes each value, or zero; for a tuple, its place in `tuples`.
    producers: Table<u32>,
    tuples: Vec<[Operand; 4]>,
    inputs: FxHashMap<Input, Reg>,
    local: Local,
    flow: control::Flow,
    outputs: outputs::Pending,
    records: records::Records,
    private: memory::Private,
    /// Whether the thread must not end until a fence has seen its messages through.
    needs_last_fence: bool,
    /// The instructions that follow the one in hand.
    ahead: &'a [Value],
    block: Block,
    span: Span,
    is_width_independent: bool,
    refusal: Option<Refusal>,
}

impl Selector<'_, '_> {
    fn begin(&mut self) {
        self.begin_outputs();
        self.begin_inputs();
        self.begin_records();
    }

    fn instruction(&mut self, value: Value) {
        let operands = self.function.operands(value);
        if self.function.kind(value).has_effect() {
            self.local.chunks.retain(blocks::Chunk::is_lasting);
        }
        self.locations[value] = match self.function.kind(value) {
            Kind::Const(bits) => Operand::immediate(bits),
            Kind::Alu(op) if self.function[value].is_bool => self.boolean(value, op, operands),
            Kind::Alu(op) => self.arithmetic(value, op, operands),
            Kind::Extract(word) => self.tuples[self.producers[operands[0]] as usize][usize::from(word)],
            kind @ (Kind::Attribute(_) | Kind::System(_) | Kind::Flat(_)) => self.supplied(value, kind),
            Kind::Interpolate(varying) => self.interpolate(value, varying, operands),
            Kind::Input(element) | Kind::ReadOutput(element) => self.read_record(value, element),
            Kind::WriteOutput(element) => return self.write_record(value, element),
            Kind::Derivative(derivative) => self.derivative(value, derivative, operands[0]),
            Kind::IsHelper => self.mask(Opcode::Mov, Class::Flag, &[Operand::scalar(Reg::DEAD_PIXELS, 0)]),
            Kind::Subgroup(exchange) => self.subgroup(exchange, operands),
            Kind::Undefined | Kind::Bool(_) | Kind::Fixed(_) | Kind::Phi | Kind::Output(_) => return,
            Kind::If | Kind::Else | Kind::EndIf | Kind::Loop | Kind::Break | Kind::EndLoop => {
                return self.marker(value);
            }
            Kind::Discard => return self.discard(operands[0]),
            Kind::Fence(scope) => return self.fence(scope),
            Kind::Barrier => return self.barrier(),
            kind => {
                let words = self.tuple(value, kind, operands);
                self.producers[value] = self.tuples.len() as u32;
                return self.tuples.push(words);
            }
        };
    }

    fn tuple(&mut self, value: Value, kind: Kind, operands: &[Value]) -> [Operand; 4] {
        let words = self.users[value].words();
        match kind {
            Kind::Double(op) => self.double(op, operands),
            Kind::BarycentricsAt(point) => self.barycentrics_at(point, operands),
            Kind::Load(memory, size) => self.load(value, memory, size, operands),
            Kind::Store(memory, size) => self.store(memory, size, operands),
            Kind::Atomic(memory, op) => self.atomic(memory, op, operands, words),
            Kind::BufferSize(memory) => self.buffer_size(memory, operands[0]),
            Kind::Texture(texture) => self.texture(texture, operands, words),
            Kind::Image(image) => self.image(image, operands, words),
            _ => unreachable!("`{kind}` has no tuple"),
        }
    }

    /// Records that the program cannot be compiled, and gives something to go on with.
    fn refuse<T: Default>(&mut self, refusal: Refusal) -> T {
        self.refusal.get_or_insert(Refusal { span: self.span, ..refusal });
        T::default()
    }

    /// The kernel's width, on which the code now depends.
    fn width(&mut self) -> u8 {
        self.is_width_independent = false;
        self.simd.lanes()
    }

    fn emit(&mut self, op: Op, lanes: Lanes, defs: &[Operand], uses: &[Operand]) -> &mut Inst {
        let inst = self.code.attach(Inst::new(op, lanes, self.span), defs, uses);
        self.code.insts.push_mut(inst)
    }

    /// An arithmetic instruction with a new destination: a scalar if it runs in the first lane, or else a vector.
    fn alu(&mut self, opcode: Opcode, lanes: Lanes, ty: Type, sources: &[Operand]) -> Operand {
        let result = self.code.new_operand(if lanes == Lanes::First { Class::Scalar } else { Class::Vector }).typed(ty);
        // Only the last source of an instruction can be an immediate, and none of `math`.
        let is_fixed = opcode.format() == Format::Binary || matches!(opcode, Opcode::Math(_));
        let first = if is_fixed { self.in_register(sources[0]) } else { sources[0] };
        let place = self.emit(Op::Alu(opcode), lanes, &[result], sources).uses().start;
        self.code.operands[place] = first;
        result
    }

    /// An arithmetic instruction in each active lane.
    fn each(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Operand {
        self.alu(opcode, Lanes::ACTIVE, ty, sources)
    }

    /// An integer operation, done once if both of its sources are the same in every lane.
    fn integer(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let lanes = if a.pitch == 0 && b.pitch == 0 { Lanes::First } else { Lanes::ACTIVE };
        self.alu(opcode, lanes, Type::UD, &[a, b])
    }

    fn last(&mut self) -> &mut Inst {
        let last = self.code.insts.len() - 1;
        &mut self.code.insts[last]
    }

    /// Notes that the last instruction alone computes `value`, so that a sole user may alter it.
    fn produced(&mut self, value: Value, result: Operand) -> Operand {
        self.producers[value] = self.code.insts.len() as u32 - 1;
        result
    }
}
