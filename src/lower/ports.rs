//! The names by which the scalars of inputs and outputs pass between stages, and the accesses to them of the stages
//! that see several vertices.

use super::place::Choice;
use super::{Lowerer, UNDEFINED, combine_words};
use crate::Stage;
use crate::builtin::variable::{self, MAX_CLIP_DISTANCES, PER_VERTEX, Role, Special};
use crate::builtin::{Component, Op, Scalar};
use crate::link::{MAX_LOCATIONS, vertex_type};
use crate::ssa::{Element, Kind, Location, Output, Value, Varying};
use crate::tree::{Flags, Key, Storage, Type, Variable};

/// What carries `gl_PrimitiveID` from a geometry shader. Like [`relay`], it lies beyond what linking hands out.
pub(super) const PRIMITIVE_ID: Varying = Varying::Generic(Location(4 * MAX_LOCATIONS as u16));

/// The first word of a compatibility varying, such as `gl_TexCoord`, on its way into `gl_in`.
fn relay(name: &str) -> Option<u32> {
    const MOST_LOCATIONS: u32 = variable::MAX_TEXTURE_COORDS;
    PER_VERTEX
        .iter()
        .position(|&member| member == name)
        .map(|index| 4 * (MAX_LOCATIONS + index as u32 * MOST_LOCATIONS))
}

/// One scalar of an input or output.
#[derive(Clone, Copy)]
pub(super) struct Port {
    /// Its low word, as the stage that writes it names it.
    pub output: Output,
    pub scalar: Scalar,
}

impl Port {
    /// The names of its words.
    pub fn outputs(self) -> impl Iterator<Item = Output> {
        let high = match self.output {
            Output::Varying(Varying::Generic(Location(low))) => generic(u32::from(low) + 1),
            Output::Patch(Location(low)) => Output::Patch(Location(low + 1)),
            narrow => narrow,
        };
        [self.output].into_iter().chain(self.scalar.is_wide().then_some(high))
    }

    /// How many locations it lies after `first`, if it is the same component of the same kind of thing.
    fn locations_after(self, first: Self) -> Option<u32> {
        match (self.output, first.output) {
            (Output::Varying(Varying::Generic(own)), Output::Varying(Varying::Generic(first)))
            | (Output::Patch(own), Output::Patch(first)) => {
                own.0.checked_sub(first.0).filter(|words| words % 4 == 0).map(|words| u32::from(words) / 4)
            }
            _ => None,
        }
    }
}

fn generic(word: u32) -> Output {
    Output::Varying(Varying::Generic(Location(word as u16)))
}

/// A scalar of a vertex or a patch, whose location may be chosen at run time.
struct Access {
    port: Port,
    reach: u8,
    vertex: Value,
    offset: Value,
}

impl<'a> Lowerer<'a, '_> {
    /// The scalar at `position` within one vertex of a variable, unless it goes nowhere.
    pub(super) fn port(&mut self, variable: &Variable<'a>, position: usize) -> Option<Port> {
        let is_input = variable.storage() == Storage::In;
        let (mut name, mut special, mut index) = (variable.name, variable.special(), position);
        if let (Some(Special::PerVertex), Type::Struct(block)) = (special, variable.ty.innermost()) {
            let member = (0..block.fields.len()).rfind(|&member| block.start_of(member) <= position)?;
            (name, index) = (block.fields[member].name, position - block.start_of(member));
            special = variable::named(name)
                .find_map(|it| if let Role::Out(special) = it.role { Some(special) } else { None })?;
        }
        let neighbour = if is_input { self.neighbours.previous } else { self.neighbours.next };
        let is_relayed = variable.special() == Some(Special::PerVertex)
            || (variable.role.is_some() && !is_input && neighbour.is_some_and(|next| next.stage < Stage::Fragment));
        let clip_distances =
            if is_input { self.neighbours.clip_distances } else { self.builder.properties().clip_distances };
        let distance = |index: usize| (index < MAX_CLIP_DISTANCES as usize).then_some(Varying::Distance(index as u8));
        let output = match special {
            None | Some(Special::ClipVertex) if is_relayed => {
                if neighbour.is_none() {
                    self.error(variable.span, format!("`{name}` passes only between stages that are linked together"));
                }
                generic(relay(name)? + index as u32)
            }
            None => {
                let wire = self.interface.wires(variable).get(position)?;
                let output = match self.unit.stage {
                    Stage::Fragment if !is_input => Output::Colour {
                        target: (wire.word / 4) as u8,
                        second: variable.layout().get(Key::Index) == Some(1),
                        component: (wire.word % 4) as u8,
                    },
                    _ if wire.flags.contains(Flags::PATCH) => Output::Patch(Location(wire.word as u16)),
                    _ => generic(wire.word),
                };
                return Some(Port { output, scalar: wire.scalar });
            }
            Some(Special::Position) => Output::Position(index as u8),
            Some(Special::PointSize) => Output::PointSize,
            Some(Special::ClipDistance) => Output::Varying(distance(index)?),
            Some(Special::CullDistance) => Output::Varying(distance(usize::from(clip_distances) + index)?),
            Some(Special::Layer) => Output::Layer,
            Some(Special::ViewportIndex) => Output::ViewportIndex,
            Some(Special::PrimitiveId) => Output::Varying(neighbour.and(Some(PRIMITIVE_ID))?),
            Some(Special::OuterLevels) => self.outer_level(index as u8),
            Some(Special::InnerLevels) => Output::TessLevel(4 + index as u8),
            Some(Special::FragDepth) => Output::Depth,
            Some(Special::SampleMask) => Output::SampleMask,
            Some(_) => return None,
        };
        Some(Port { output, scalar: Scalar::U32 })
    }

    /// The words that pass a scalar on.
    pub(super) fn port_words(
        &mut self,
        port: Port,
        value: Component<Value>,
    ) -> impl Iterator<Item = (Output, Value)> + use<> {
        let low = if port.scalar == Scalar::Bool {
            self.compute(Scalar::Bool, [value], |[truth]| truth.stored())
        } else {
            value
        };
        port.outputs().zip([low.low, value.high])
    }

    /// The scalars that `position` may stand for, each with the index that chooses it. There is just one if the
    /// choice is no more than an offset.
    fn accesses(
        &mut self,
        variable: &Variable<'a>,
        vertex: Value,
        position: usize,
        choice: Option<Choice<'a>>,
    ) -> Vec<Option<Access>> {
        let size = vertex_type(variable, self.unit.stage).components();
        let vertex = self.apply_to_bits(Op::IAdd, vertex, (position / size) as u32);
        let skips = choice.map_or(&[0][..], |choice| choice.skips);
        let ports: Vec<_> = skips.iter().map(|skip| self.port(variable, position % size + skip)).collect();
        self.work += ports.len();
        let after_first = |port: &Option<Port>| port.as_ref()?.locations_after(ports[0]?);
        if let (Some(choice), Some(port), Some(step)) = (choice, ports[0], ports.get(1).and_then(after_first))
            && ports.iter().zip(0..).all(|(port, index)| after_first(port) == Some(index * step))
            && let Ok(reach) = u8::try_from((ports.len() as u32 - 1) * step + 1)
        {
            return vec![Some(Access {
                port,
                reach,
                vertex,
                offset: self.apply_to_bits(Op::IMul, choice.index, step),
            })];
        }
        ports.into_iter().map(|port| Some(Access { port: port?, reach: 1, vertex, offset: Value::ZERO })).collect()
    }

    pub(super) fn read_record(
        &mut self,
        variable: &Variable<'a>,
        vertex: Value,
        position: usize,
        choice: Option<Choice<'a>>,
    ) -> Component<Value> {
        let accesses = self.accesses(variable, vertex, position, choice);
        let read = |access: Option<Access>| {
            let Some(Access { port, reach, vertex, offset }) = access else { return UNDEFINED };
            let mut words = port.outputs().map(|first| match variable.storage() {
                Storage::In => self.builder.read_input(Element { first, reach }, vertex, offset),
                _ => self.builder.emit(Kind::ReadOutput(Element { first, reach }), &[vertex, offset]),
            });
            let low = words.next().unwrap_or(Value::UNDEFINED);
            let value = Component { low, high: words.last().unwrap_or(low) };
            if port.scalar == Scalar::Bool { self.compute(Scalar::U32, [value], |[word]| word.ne(0)) } else { value }
        };
        let candidates: Vec<_> = accesses.into_iter().map(read).collect();
        let index = choice.map_or(Value::ZERO, |choice| choice.index);
        combine_words(candidates.into_iter(), |words| self.builder.pick(words, index))
    }

    pub(super) fn write_record(
        &mut self,
        variable: &Variable<'a>,
        vertex: Value,
        position: usize,
        choice: Option<Choice<'a>>,
        value: Component<Value>,
    ) {
        let accesses = self.accesses(variable, vertex, position, choice);
        let index = choice.filter(|_| accesses.len() > 1).map_or(Value::ZERO, |choice| choice.index);
        for (number, access) in (0..).zip(accesses) {
            let Some(Access { port, reach, vertex, offset }) = access else { continue };
            let is_chosen = self.apply_to_bits(Op::IEq, index, number);
            self.branch(is_chosen, &mut |this, is_chosen| {
                for (first, word) in this.port_words(port, value).filter(|_| is_chosen) {
                    this.builder.write_output(Element { first, reach }, vertex, offset, word);
                }
            });
        }
    }
}
