//! Outputs, which are written at a stage's end, or each time that a geometry shader emits a vertex.

use super::{Lowerer, narrow};
use crate::Stage;
use crate::builtin::variable::{MAX_CLIP_DISTANCES, Special};
use crate::builtin::{Component, Emitter, Op, Scalar, Shape};
use crate::source::Span;
use crate::ssa::{Builder, Kind, Output, Value, Varying};
use crate::tree::{Key, Length, Primitive, Storage, Type, Usage, Variable};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn finish_outputs(&mut self) {
        (self.builder.span, self.builder.exact) = (Span::NONE, self.options.front.exact);
        match self.unit.stage {
            Stage::TessControl => self.clear_unwritten_levels(),
            Stage::Geometry => self.update_emission(|builder, state| builder.finish_emission(state)),
            _ => self
                .outputs()
                .into_iter()
                .for_each(|(output, value)| _ = self.builder.emit(Kind::Output(output), &[value])),
        }
    }

    /// A level that the tessellator reads and nothing writes is zero, so that the patch is dropped.
    fn clear_unwritten_levels(&mut self) {
        let needed: &[u8] =
            match self.neighbours.next.and_then(|next| next.setting(Key::Primitive)).map(Primitive::from_value) {
                Some(Primitive::Isolines) => &[0, 1],
                Some(Primitive::Triangles) => &[0, 1, 2, 4],
                Some(Primitive::Quads) => &[0, 1, 2, 3, 4, 5],
                _ => &[],
            };
        for level in needed.iter().map(|&dword| Output::TessLevel(dword).into()) {
            let function = self.builder.function();
            if !function.values().any(|value| function.kind(value) == Kind::WriteOutput(level)) {
                self.builder.write_output(level, Value::ZERO, Value::ZERO, Value::ZERO);
            }
        }
    }

    pub(super) fn emit_vertex(&mut self, stream: u8) {
        let mut outputs = self.outputs();
        outputs.retain(|&(_, value)| value != Value::UNDEFINED);
        self.update_emission(|builder, state| builder.emit_vertex(state, stream, &outputs));
    }

    pub(super) fn update_emission(&mut self, update: impl FnOnce(&mut Builder, &mut [Value])) {
        let mut state: Vec<_> = self.cells.slice(self.emission.clone()).iter().map(|word| word.low).collect();
        update(&mut self.builder, &mut state);
        self.emission.clone().zip(narrow(state)).for_each(|(cell, word)| self.cells.set(cell, word));
    }

    /// The value that each word of output has now.
    fn outputs(&mut self) -> Vec<(Output, Value)> {
        let mut outputs = Vec::new();
        for variable in self.unit.globals_in(Storage::Out).filter(|output| output.is(Usage::WRITTEN)) {
            let place = self.place_of(variable);
            let mut value = self.read(&place);
            if self.is_clamped_colour(variable) {
                let defined = value.iter().map(|scalar| Some(scalar.low).filter(|&word| word != Value::UNDEFINED));
                value = narrow(defined.map(|word| word.map_or(Value::UNDEFINED, |word| self.apply(Op::FSat, [word]))));
            } else if self.options.front.clip_planes != 0 && self.is_clipped(variable) {
                self.clip_against_planes(&value, &mut outputs);
            }
            for (position, &scalar) in value.iter().enumerate() {
                outputs.extend(
                    self.port(variable, position).map(|port| self.port_words(port, scalar)).into_iter().flatten(),
                );
            }
        }
        if self.options.front.draw_buffers > 1
            && self.unit.global("gl_FragColor").is_some_and(|it| it.is(Usage::WRITTEN))
        {
            for (output, value) in outputs.clone() {
                let Output::Colour { component, .. } = output else { continue };
                let copy = |target| (Output::Colour { target, second: false, component }, value);
                outputs.extend((1..self.options.front.draw_buffers).map(copy));
            }
        }
        let is_drawn = self.neighbours.next.is_some_and(|next| next.stage == Stage::Fragment);
        if is_drawn && !outputs.iter().any(|(output, _)| matches!(output, Output::Position(_))) {
            // With every vertex in one place, nothing is drawn by accident.
            outputs.extend((0..4).map(|axis| (Output::Position(axis), self.builder.float(f32::from(axis == 3)))));
        }
        self.work += outputs.len();
        outputs
    }

    fn is_before_rasterizer(&self) -> bool {
        self.unit.stage < Stage::Fragment && self.neighbours.next.is_none_or(|next| next.stage == Stage::Fragment)
    }

    /// OpenGL clamps the colours of the fixed pipeline before they are interpolated.
    fn is_clamped_colour(&self, variable: &Variable<'a>) -> bool {
        variable.role.is_some() && variable.name.ends_with("Color") && self.is_before_rasterizer()
    }

    /// Whether an output is what user clip planes apply to.
    fn is_clipped(&self, variable: &Variable<'a>) -> bool {
        let is_written = |name| self.unit.global(name).is_some_and(|output| output.is(Usage::WRITTEN));
        let has_other = || ["gl_ClipVertex", "gl_ClipDistance", "gl_CullDistance"].into_iter().any(is_written);
        self.is_before_rasterizer()
            && (variable.special() == Some(Special::ClipVertex)
                || (variable.special() == Some(Special::Position) && !has_other()))
    }

    /// Adds the distances of a vertex from the user clip planes that the options enable.
    fn clip_against_planes(&mut self, vertex: &[Component<Value>], outputs: &mut Vec<(Output, Value)>) {
        let enabled = self.options.front.clip_planes;
        let plane = Type::Numeric(Shape::vector(Scalar::F32, 4));
        for index in 0..enabled.bit_width() {
            let planes =
                self.supplied("gl_ClipPlane", plane.array(self.context.arena, Length::Fixed(MAX_CLIP_DISTANCES)));
            let distance = planes[4 * index as usize..].iter().zip(vertex).fold(Value::ZERO, |sum, (a, b)| {
                self.compute_word(Scalar::F32, [sum, a.low, b.low], |[sum, a, b]| sum + a * b)
            });
            outputs.push((Output::Varying(Varying::Distance(index as u8)), distance));
            self.builder.properties().clip_distances = index as u8 + 1;
        }
    }
}
