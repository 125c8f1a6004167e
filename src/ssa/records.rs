//! The inputs and outputs of the stages that see several vertices: tessellation and geometry.

use super::{Builder, Kind, Location, Output, Value, Varying};
use crate::artifact::GeometryTopology;
use crate::builtin::{Emitter, Op};

/// A component of a vertex or a patch, whose location may be chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// The component at an offset of zero, as the stage that writes it names it.
    pub first: Output,
    /// How many locations the offset may choose among; 1 if it is zero. Only what has a location can have more.
    pub reach: u8,
}

impl Element {
    /// Each component that it may be.
    pub fn outputs(self) -> impl Iterator<Item = Output> {
        (0..self.reach).map(move |offset| self.at(offset))
    }

    fn at(self, offset: u8) -> Output {
        let moved = |Location(first)| Location(first + 4 * u16::from(offset));
        match self.first {
            Output::Varying(Varying::Generic(first)) => Output::Varying(Varying::Generic(moved(first))),
            Output::Patch(first) => Output::Patch(moved(first)),
            fixed => fixed,
        }
    }
}

impl From<Output> for Element {
    fn from(first: Output) -> Self {
        Self { first, reach: 1 }
    }
}

impl Builder {
    /// Reads what the stage before wrote. `offset` counts locations. What belongs to a patch takes vertex zero.
    pub fn read_input(&mut self, element: Element, vertex: Value, offset: Value) -> Value {
        let vertex = match self.function().properties.input_vertices {
            0 => vertex,
            count => self.at_most(vertex, u32::from(count) - 1),
        };
        self.emit(Kind::Input(element), &[vertex, offset])
    }

    /// Writes an output of a tessellation control shader.
    pub fn write_output(&mut self, element: Element, vertex: Value, offset: Value, value: Value) {
        let offset = self.at_most(offset, u32::from(element.reach) - 1);
        self.emit(Kind::WriteOutput(element), &[vertex, offset, value]);
    }

    /// Moves a constant offset into the element.
    pub(super) fn fold_offset(
        &mut self,
        kind: fn(Element) -> Kind,
        element: Element,
        operands: &[Value],
    ) -> Option<Value> {
        let offset = self.constant(operands[1]).filter(|&offset| offset != 0 || element.reach > 1)?;
        let mut operands = super::Words::from(operands);
        operands[1] = Value::ZERO;
        Some(self.emit(kind(element.at(offset.min(u32::from(element.reach) - 1) as u8).into()), &operands))
    }

    /// How many words of *emission state* a geometry shader has: its count of vertices, then their control bits.
    /// They start as zero, and lowering carries them as it does variables.
    pub fn emission_words(&self) -> usize {
        let bits = usize::from(self.function().properties.output_vertices) << u8::from(self.emits_points());
        1 + bits.div_ceil(32)
    }

    /// `EmitStreamVertex`, with the value that each output has now.
    pub fn emit_vertex(&mut self, state: &mut [Value], stream: u8, outputs: &[(Output, Value)]) {
        let (count, one) = (state[0], self.word(1));
        let limit = self.function().properties.output_vertices.into();
        let bound = self.word(limit);
        let fits = self.apply(Op::ULt, &[count, bound]);
        if fits == Value::FALSE {
            return;
        }
        if fits != Value::TRUE {
            self.begin_if(fits);
        }
        // A vertex with nothing else still has its header written.
        for &(output, value) in [(Output::Position(0), Value::UNDEFINED)].iter().chain(outputs) {
            self.emit(Kind::WriteOutput(output.into()), &[count, Value::ZERO, value]);
        }
        if fits != Value::TRUE {
            self.begin_else();
            self.end_if();
        }
        if stream != 0 {
            let (position, stream) = (self.apply(Op::Shl, &[count, one]), self.word(stream.into()));
            let bits = self.apply(Op::Select, &[fits, stream, Value::ZERO]);
            self.set_control_bits(&mut state[1..], position, bits);
        }
        let next = self.apply(Op::IAdd, &[count, one]);
        state[0] = self.at_most(next, limit);
    }

    /// `EndPrimitive`.
    pub fn end_primitive(&mut self, state: &mut [Value]) {
        if !self.emits_points() {
            let [one, less_one] = [1, u32::MAX].map(|bits| self.word(bits));
            let last = self.apply(Op::IAdd, &[state[0], less_one]);
            self.set_control_bits(&mut state[1..], last, one);
        }
    }

    /// Makes the final emission state a geometry shader's outputs.
    pub fn finish_emission(&mut self, state: &[Value]) {
        self.emit(Kind::Output(Output::VertexCount), &state[..1]);
        for (word, &bits) in (0..).zip(&state[1..]) {
            self.emit(Kind::Output(Output::Control(word)), &[bits]);
        }
    }

    fn emits_points(&self) -> bool {
        self.function().properties.topology == GeometryTopology::PointList
    }

    fn set_control_bits(&mut self, words: &mut [Value], position: Value, bits: Value) {
        let (shifted, five) = (self.apply(Op::Shl, &[bits, position]), self.word(5));
        let chosen = if words.len() == 1 { Value::ZERO } else { self.apply(Op::UShr, &[position, five]) };
        for (number, word) in (0..).zip(words) {
            let number = self.word(number);
            let is_chosen = self.apply(Op::IEq, &[chosen, number]);
            let added = self.apply(Op::Select, &[is_chosen, shifted, Value::ZERO]);
            *word = self.apply(Op::Or, &[*word, added]);
        }
    }

    fn at_most(&mut self, value: Value, most: u32) -> Value {
        let most = self.word(most);
        self.apply(Op::UMin, &[value, most])
    }
}
