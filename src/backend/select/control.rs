//! Control flow, and the phis that travel with it.

use smallvec::SmallVec;

use super::{Local, Selector};
use crate::backend::Thrift;
use crate::backend::mir::{Class, Lanes, Op, Operand};
use crate::isa::{GraphicsModel, Type};
use crate::ssa::{Kind, Value};

/// The least work, in instructions, that is worth jumping over once pixels have been discarded.
const WORTH_HALTING: usize = 48;

/// Where selection is in the control flow.
#[derive(Default)]
pub(super) struct Flow {
    depth: u32,
    /// The first instruction of the current block.
    pub block_start: usize,
    /// Whether there has been a discard since the last halt.
    pub has_discarded: bool,
    pub has_halted: bool,
}

impl Selector<'_, '_> {
    /// Whether every lane that started is still active, the first among them.
    pub(super) fn is_converged(&self) -> bool {
        self.flow.depth == 0 && !self.flow.has_halted && self.context.payload.is_packed()
    }

    /// Whether any lane at all may be active here.
    pub(super) fn may_be_idle(&self) -> bool {
        self.flow.depth > 0 || self.flow.has_halted
    }

    /// Inside control flow a scalar is written with NoMask, and its readers need a `sync`. At the narrowest
    /// width a scalar instruction is no faster than a vector one, so it would be a loss.
    pub(super) fn scalars_pay(&self) -> bool {
        self.has_scalar_phis() || self.is_converged()
    }

    fn has_scalar_phis(&self) -> bool {
        !self.simd.is_narrowest() || self.context.thrift > Thrift::None
    }

    pub(super) fn marker(&mut self, marker: Value) {
        self.settle_records(true);
        let (kind, structure) = (self.function.kind(marker), &self.stage.layout.structure);
        let owner = structure.owner(marker).unwrap_or(marker);
        // The marker whose phis this edge feeds, and which of their operands it carries.
        let (op, join, place) = match kind {
            Kind::If => (Op::If, None, 0),
            Kind::Else => (Op::Else, Some(structure.opened_by(marker).end), 0),
            Kind::EndIf => (Op::EndIf, Some(marker), 1),
            Kind::Loop => (Op::Loop, Some(marker), 0),
            Kind::EndLoop => (Op::EndLoop, Some(owner), 1),
            _ => (Op::Break, structure.loop_around(self.block).map(|body| body.end), structure.break_number(marker)),
        };
        let (mut defs, mut uses) = (SmallVec::<Operand, 8>::new(), SmallVec::<Operand, 8>::new());
        let (function, usage) = (self.function, &self.stage.layout.usage);
        for phi in join.into_iter().flat_map(|join| function.phis(join)).filter(|&phi| usage.is_live(phi)) {
            if self.locations[phi].is_null() {
                let is_scalar = self.uniform[phi] && self.has_scalar_phis();
                self.locations[phi] = self.code.new_operand(if is_scalar { Class::Scalar } else { Class::Vector });
            }
            defs.push(self.locations[phi]);
            uses.push(self.edge_value(phi, function.operands(phi)[place], kind));
        }
        if let &[condition] = self.function.operands(marker)
            && (kind == Kind::If || condition != Value::TRUE)
        {
            uses.push(self.condition(condition));
        }
        self.end_block(op, &defs, &uses);
        self.flow.depth += u32::from(matches!(kind, Kind::If | Kind::Loop));
        self.flow.depth -= u32::from(matches!(kind, Kind::EndIf | Kind::EndLoop));
    }

    fn edge_value(&mut self, phi: Value, incoming: Value, edge: Kind) -> Operand {
        match incoming {
            Value::UNDEFINED if edge != Kind::Loop => Operand::NULL,
            _ if self.function[phi].is_bool => self.truth_word(incoming),
            _ if self.locations[phi].pitch == 0 => self.scalar(incoming).typed(Type::UD),
            _ => self.settled(incoming),
        }
    }

    pub(super) fn end_block(&mut self, op: Op, defs: &[Operand], uses: &[Operand]) {
        self.flush_comparisons();
        self.emit(op, Lanes::ACTIVE, defs, uses);
        self.local = Local::default();
        self.flow.block_start = self.code.insts.len();
    }

    /// Whatever is due after the instruction at `position` of the stage's order.
    pub(super) fn after(&mut self, position: usize) {
        if self.flow.depth > 0 {
            return;
        }
        self.write_finished_slots(position);
        if std::mem::take(&mut self.flow.has_discarded) {
            let kinds = || self.stage.order[position + 1..].iter().map(|&value| self.function.kind(value));
            // A discard that is close behind can do the halting for both.
            let work =
                kinds().take_while(|kind| !matches!(kind, Kind::Discard)).take(4 * WORTH_HALTING).map(
                    |kind| match kind {
                        Kind::Texture(_) | Kind::Load(..) | Kind::Image(_) | Kind::Loop => WORTH_HALTING,
                        Kind::Alu(_) | Kind::Interpolate(_) => 1,
                        _ => 0,
                    },
                );
            let whole_quads = self.outputs.last_use_of_helpers > position;
            // Xe2 has no predicate that tests a quad.
            if work.sum::<usize>() >= WORTH_HALTING && !(whole_quads && self.hardware.graphics == GraphicsModel::Xe2) {
                self.end_block(Op::Halt { whole_quads }, &[], &[]);
                self.flow.has_halted = true;
            }
        }
    }
}
