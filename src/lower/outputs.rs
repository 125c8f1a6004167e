//! What a stage says of itself, and the outputs that it writes at its end.

use super::Lowerer;
use crate::Stage;
use crate::builtin::variable::Special;
use crate::builtin::{Component, Op, Scalar};
use crate::source::Span;
use crate::ssa::{DepthLayout, Distances, Function, Kind, Location, Output, Value, Varying};
use crate::tree::{Flags, Key, Storage, Usage, Variable};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn describe_stage(&mut self, previous: Option<&Function>) {
        let unit = self.unit;
        let special = |special| unit.globals.iter().find(|global| global.special() == Some(special));
        let length = |of| special(of).filter(|it| it.is_used()).map_or(0, |array| array.ty.components() as u8);
        let own = Distances { clip: length(Special::ClipDistance), cull: length(Special::CullDistance) };
        let is_per_sample = |input: &Variable<'a>| {
            matches!(input.special(), Some(Special::SampleId | Special::SamplePosition))
                || self.interface.wires(input).iter().any(|wire| wire.flags.contains(Flags::SAMPLE))
        };
        let properties = self.builder.properties();
        properties.local_size = unit.local_size().unwrap_or_default();
        properties.distances = previous.map_or(own, |previous| previous.properties.distances);
        properties.early_fragment_tests = unit.setting(Key::EarlyFragmentTests).is_some();
        properties.per_sample = unit.globals_in(Storage::In).any(|input| input.is_used() && is_per_sample(input));
        properties.depth_layout = match special(Special::FragDepth).and_then(|depth| depth.layout().get(Key::Depth)) {
            Some(1) => DepthLayout::Greater,
            Some(2) => DepthLayout::Less,
            _ => DepthLayout::Any,
        };
    }

    pub(super) fn write_outputs(&mut self) {
        (self.builder.span, self.builder.exact) = (Span::NONE, self.options.front.exact);
        for variable in self.unit.globals_in(Storage::Out).filter(|output| output.is(Usage::WRITTEN)) {
            let place = self.place_of(variable);
            let value = self.read(&place);
            match variable.special() {
                Some(special) => self.write_special(special, &value),
                None => self.write_generic(variable, &value),
            }
        }
    }

    fn write_special(&mut self, special: Special, value: &[Component<Value>]) {
        for (index, scalar) in (0..).zip(value) {
            let output = match special {
                Special::Position => Output::Position(index),
                Special::PointSize => Output::PointSize,
                Special::ClipDistance => Output::Varying(Varying::Distance(index)),
                Special::CullDistance => {
                    Output::Varying(Varying::Distance(self.builder.properties().distances.clip + index))
                }
                Special::Layer => Output::Layer,
                Special::ViewportIndex => Output::ViewportIndex,
                Special::FragDepth => Output::Depth,
                Special::SampleMask => Output::SampleMask,
                _ => return,
            };
            self.builder.emit(Kind::Output(output), &[scalar.low]);
        }
    }

    fn write_generic(&mut self, variable: &Variable<'a>, value: &[Component<Value>]) {
        let is_fragment = self.unit.stage == Stage::Fragment;
        let second = variable.layout().get(Key::Index) == Some(1);
        // OpenGL clamps the colours of the fixed pipeline before they are interpolated.
        let is_clamped = !is_fragment && variable.role.is_some() && variable.name.ends_with("Color");
        for (wire, &scalar) in self.interface.wires(variable).iter().zip(value) {
            let low = match wire.scalar {
                _ if scalar.low == Value::UNDEFINED => scalar.low,
                _ if is_clamped => self.apply(Op::FSat, [scalar.low]),
                Scalar::Bool => self.compute(Scalar::Bool, [scalar], |[truth]| truth.stored()).low,
                _ => scalar.low,
            };
            for (word, value) in wire.words().zip([low, scalar.high]) {
                let output = match is_fragment {
                    true => Output::Colour { target: (word / 4) as u8, second, component: (word % 4) as u8 },
                    false => Output::Varying(Varying::Generic(Location(word as u16))),
                };
                self.builder.emit(Kind::Output(output), &[value]);
            }
        }
    }
}
