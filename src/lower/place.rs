//! Places: variables and their parts, which can be read or written.
//!
//! A variable's scalars are values of their own, and an index that is not constant selects among them. Only an array
//! that is too long for that goes to memory.

use std::ops::Range;

use super::cells::Cell;
use super::expression::{scalars_of, unset};
use super::memory::Pointer;
use super::{Lowerer, Values, combine_words};
use crate::Stage;
use crate::builtin::variable::Special;
use crate::builtin::{Bits, Component, Emitter, Op, Scalar};
use crate::link::{Home, Resources};
use crate::ssa::{Memory, Value};
use crate::tree::{Contents, Expr, ExprKind, Flags, Storage, Swizzle, Type, Variable, VariableId};

/// The most elements that selects choose among.
const MOST_SELECTED: usize = 16;
/// The same, if they are all constants, which a table holds at no cost.
const MOST_SELECTED_CONSTANTS: usize = 4;
/// The most scalars of a variable that is not in memory.
const MOST_CELLS: usize = 4096;
/// How often a stage is walked again for the sake of single arrays, before all long ones go to memory.
const MOST_RESTARTS: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub ty: Type<'a>,
    pub data: Data<'a>,
    /// The components meant, if `data` is a vector that has been swizzled.
    pub swizzle: Option<Swizzle>,
    /// Where its opaque parts are.
    pub descriptor: Descriptor,
}

#[derive(Clone, Copy)]
pub(super) enum Data<'a> {
    /// A run of scalars of `source`, from `start` on, or from as far after that as `choice` says.
    Scalars {
        source: Source<'a>,
        start: usize,
        choice: Option<Choice<'a>>,
    },
    Memory(Pointer<'a>),
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// Those of this variable, or of a temporary.
    Cells(Option<VariableId>),
    Constant(&'a [Bits]),
    Input(&'a Variable<'a>),
    /// An input or output of a stage that sees several vertices, counted from this vertex.
    Record(&'a Variable<'a>, Value),
}

/// All the indices of a place that are not constant, as one.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub index: Value,
    /// For each value of the index, how many scalars to skip.
    pub skips: &'a [usize],
}

/// An element of an [`OpaqueGroup`](crate::link::OpaqueGroup).
#[derive(Clone, Copy)]
pub(super) struct Descriptor {
    pub group: u32,
    pub element: Value,
}

impl<'a> Place<'a> {
    pub fn new(ty: Type<'a>, data: Data<'a>) -> Self {
        Self { ty, data, swizzle: None, descriptor: Descriptor { group: 0, element: Value::ZERO } }
    }

    fn scalars(ty: Type<'a>, source: Source<'a>, start: usize) -> Self {
        Self::new(ty, Data::Scalars { source, start, choice: None })
    }

    /// Whether it holds the same for as long as the stage runs.
    pub fn is_read_only(&self) -> bool {
        match self.data {
            Data::Scalars { source: Source::Record(variable, _), .. } => variable.storage() == Storage::In,
            Data::Scalars { source, .. } => !matches!(source, Source::Cells(_)),
            Data::Memory(pointer) => pointer.memory.is_read_only(),
        }
    }

    /// How far each of its scalars is from the first of `data`.
    fn lanes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let swizzle = self.swizzle;
        (0..self.ty.components()).map(move |index| swizzle.map_or(index, |swizzle| swizzle.lanes()[index].into()))
    }
}

impl<'a> Lowerer<'a, '_> {
    /// Gives a variable a new place, and a value if it has one.
    pub(super) fn declare(&mut self, variable: &'a Variable<'a>, value: Option<&[Component<Value>]>) {
        let (ty, id) = (variable.ty, variable.id);
        let size = ty.components();
        let is_in_memory = size > MOST_SELECTED
            && (size > MOST_CELLS || self.lessons.restarts > MOST_RESTARTS || self.lessons.in_memory.contains(&id));
        let place = if is_in_memory {
            let place = Place::new(ty, Data::Memory(self.private_array(variable)));
            value.inspect(|value| self.write(&place, value));
            place
        } else {
            self.work += size;
            let cells = match value {
                Some(value) => self.cells.add(value),
                None => self.cells.add(&unset(ty)),
            };
            Place::scalars(ty, Source::Cells(Some(id)), cells.start)
        };
        self.places[id.index()] = Some(place);
    }

    /// The cells of a variable, if that is where it is.
    pub(super) fn cells_of(&self, variable: &Variable<'a>) -> Option<Range<Cell>> {
        match self.places[variable.id.index()].as_ref()?.data {
            Data::Scalars { source: Source::Cells(_), start, .. } => Some(start..start + variable.ty.components()),
            _ => None,
        }
    }

    /// The place of a variable. Those that the stage does not own get theirs when they are first named.
    pub(super) fn place_of(&mut self, variable: &'a Variable<'a>) -> Place<'a> {
        self.builder.keys_may_differ |= variable.flags().contains(Flags::NONUNIFORM);
        if let Some(place) = self.places[variable.id.index()] {
            return place;
        }
        let ty = variable.ty;
        let place = match variable.storage() {
            Storage::In | Storage::Out if self.is_in_record(variable) => {
                Place::scalars(ty, Source::Record(variable, Value::ZERO), 0)
            }
            Storage::In => Place::scalars(ty, Source::Input(variable), 0),
            Storage::Shared => Place::new(ty, Data::Memory(self.shared(variable))),
            Storage::Uniform | Storage::Buffer => match self.resources.home(variable) {
                Home::Default { object, laid, first_group: group } => Place {
                    descriptor: Descriptor { group, element: Value::ZERO },
                    ..Place::new(ty, Data::Memory(Pointer::new(Memory::Uniform(object), laid)))
                },
                Home::Block { resource, laid } => {
                    Place::new(ty, Data::Memory(Pointer::new(self.block_memory(variable, resource), laid)))
                }
            },
            // Nothing reads or writes it, though its name occurs.
            Storage::Local | Storage::Global | Storage::Out => return self.temporary(ty, &unset(ty)),
        };
        *self.places[variable.id.index()].insert(place)
    }

    fn is_in_record(&self, variable: &Variable<'a>) -> bool {
        let is_passed =
            matches!(variable.special(), None | Some(Special::PerVertex | Special::OuterLevels | Special::InnerLevels));
        match self.unit.stage {
            Stage::TessControl => is_passed,
            Stage::TessEval | Stage::Geometry => is_passed && variable.storage() == Storage::In,
            _ => false,
        }
    }

    fn temporary(&mut self, ty: Type<'a>, value: &[Component<Value>]) -> Place<'a> {
        Place::scalars(ty, Source::Cells(None), self.cells.add(value).start)
    }

    /// The place that an expression names, or else a temporary with its value.
    pub(super) fn place(&mut self, expr: &'a Expr<'a>) -> Place<'a> {
        match expr.kind {
            ExprKind::Variable(variable) => self.place_of(variable),
            ExprKind::Constant(bits) => Place::scalars(expr.ty, Source::Constant(bits), 0),
            ExprKind::Index(whole, index) => {
                let (whole, index) = (self.place(whole), self.word(index));
                self.element(whole, index)
            }
            ExprKind::Field(whole, index) => {
                let whole = self.place(whole);
                field(whole, index)
            }
            ExprKind::Swizzle(whole, outer) => {
                let whole = self.place(whole);
                Place { ty: expr.ty, swizzle: Some(whole.swizzle.map_or(outer, |inner| inner.then(outer))), ..whole }
            }
            ExprKind::Dereference(reference) => {
                let address = self.value(reference)[0];
                Place::new(expr.ty, Data::Memory(self.dereference(reference.ty, address)))
            }
            ExprKind::NonUniform(inner) => {
                self.builder.keys_may_differ = true;
                self.place(inner)
            }
            ExprKind::Comma(first, second) => {
                self.value(first);
                self.place(second)
            }
            _ => {
                if expr.ty.contains(Contents::OPAQUE) {
                    self.error(expr.span, format!("a computed `{}` is not supported here", expr.ty));
                }
                let value = self.value(expr);
                self.temporary(expr.ty, &value)
            }
        }
    }

    fn element(&mut self, whole: Place<'a>, mut index: Value) -> Place<'a> {
        let (ty, mut count) = whole.ty.element().expect("only what has elements is indexed");
        // Unrolling and inlining can make an index constant and out of range.
        if let Some(constant) = self.builder.constant(index).filter(|_| count > 0) {
            let is_own = matches!(
                whole.data,
                Data::Scalars { source: Source::Cells(_), .. }
                    | Data::Memory(Pointer { memory: Memory::Private(_), .. })
            );
            if constant >= count && is_own && !ty.contains(Contents::OPAQUE) {
                let zero = self.constants(&vec![Bits::default(); ty.components()], ty);
                return self.temporary(ty, &zero);
            }
            index = self.builder.word(constant.min(count - 1));
        }
        if let Some(swizzle) = whole.swizzle {
            let lanes: Vec<_> = swizzle.lanes().iter().map(|&lane| self.builder.word(lane.into())).collect();
            index = self.builder.pick(&lanes, index);
            count = swizzle.lanes().iter().fold(1, |count, &lane| count.max(u32::from(lane) + 1));
        }
        let mut descriptor = whole.descriptor;
        if ty.contains(Contents::OPAQUE) {
            descriptor.element = self.flatten_index(descriptor.element, count, index);
        }
        let data = match whole.data {
            Data::Memory(pointer) if ty.block().is_some() => {
                Data::Memory(Pointer { element: self.flatten_index(pointer.element, count, index), ..pointer })
            }
            Data::Memory(pointer) => Data::Memory(self.advance(pointer, index, count)),
            Data::Scalars { source: Source::Record(variable, _), .. }
                if variable.is_per_vertex(self.unit.stage) && whole.ty.depth() == variable.ty.depth() =>
            {
                Data::Scalars { source: Source::Record(variable, index), start: 0, choice: None }
            }
            Data::Scalars { source, start, choice } => match self.builder.constant(index) {
                Some(index) => Data::Scalars { source, start: start + index as usize * ty.components(), choice },
                None => {
                    let Choice { index: outer, skips } = choice.unwrap_or(Choice { index: Value::ZERO, skips: &[0] });
                    let (length, size) = (count as usize, ty.components());
                    let skip = |number: usize| skips[number / length] + number % length * size;
                    let skips = self.context.arena.alloc_slice_fill_with(skips.len() * length, skip);
                    self.work += skips.len() / MOST_SELECTED;
                    Data::Scalars {
                        source,
                        start,
                        choice: Some(Choice { index: self.flatten_index(outer, count, index), skips }),
                    }
                }
            },
        };
        Place { ty, data, swizzle: None, descriptor }
    }

    /// `outer * length + index`.
    fn flatten_index(&mut self, outer: Value, length: u32, index: Value) -> Value {
        if outer == Value::ZERO {
            return index;
        }
        let before = self.apply_to_bits(Op::IMul, outer, length);
        self.apply(Op::IAdd, [before, index])
    }

    pub(super) fn read(&mut self, place: &Place<'a>) -> Values {
        match place.data {
            Data::Memory(pointer) => self.load(pointer, place.swizzle),
            Data::Scalars { source: Source::Record(variable, vertex), start, choice } => {
                place.lanes().map(|lane| self.read_record(variable, vertex, start + lane, choice)).collect()
            }
            Data::Scalars { source, start, choice: None } => self.read_scalars(place, source, start),
            Data::Scalars { source, start, choice: Some(choice) } => self.read_chosen(place, source, start, choice),
        }
    }

    fn read_scalars(&mut self, place: &Place<'a>, source: Source<'a>, start: usize) -> Values {
        let positions = place.lanes().map(|lane| start + lane);
        match source {
            Source::Cells(_) => positions.map(|cell| self.cells.get(cell)).collect(),
            Source::Constant(bits) => {
                self.constants(&positions.map(|position| bits[position]).collect::<Vec<_>>(), place.ty)
            }
            Source::Input(variable) | Source::Record(variable, _) => {
                positions.map(|position| self.input(variable, position)).collect()
            }
        }
    }

    fn read_chosen(&mut self, place: &Place<'a>, source: Source<'a>, start: usize, choice: Choice<'a>) -> Values {
        let Choice { index, skips } = choice;
        let positions = skips.iter().flat_map(|skip| place.lanes().map(move |lane| start + skip + lane));
        if skips.len() > MOST_SELECTED_CONSTANTS
            && let Some(bits) = positions.map(|position| self.constant_at(source, position)).collect::<Option<Vec<_>>>()
        {
            self.work += bits.len() / MOST_SELECTED;
            return self.look_up(&bits, place.ty, index);
        }
        if self.sends_to_memory(source, choice) {
            // This walk's code is thrown away. It only needs values that do not fold.
            let stand_in = |scalar| self.compute(Scalar::U32, [Component::narrow(index)], |[index]| index.to(scalar));
            return scalars_of(place.ty).into_iter().map(stand_in).collect();
        }
        self.work += skips.len() * place.ty.components();
        let candidates: Vec<_> = skips.iter().map(|skip| self.read_scalars(place, source, start + skip)).collect();
        let pick =
            |scalar| combine_words(candidates.iter().map(|it| it[scalar]), |words| self.builder.pick(words, index));
        (0..place.ty.components()).map(pick).collect()
    }

    fn constant_at(&self, source: Source<'a>, position: usize) -> Option<Bits> {
        match source {
            Source::Constant(bits) => Some(bits[position]),
            Source::Cells(_) => {
                let Component { low, high } = self.cells.get(position);
                Some(Bits { low: self.builder.constant(low)?, high: self.builder.constant(high)? })
            }
            Source::Input(_) | Source::Record(..) => None,
        }
    }

    /// Whether there is too much to choose among, so that the stage will be walked again with the variable in memory.
    fn sends_to_memory(&mut self, source: Source<'a>, choice: Choice<'a>) -> bool {
        let (Source::Cells(Some(variable)), true) = (source, choice.skips.len() > MOST_SELECTED) else { return false };
        self.lessons.is_news |= self.lessons.in_memory.insert(variable);
        true
    }

    pub(super) fn write(&mut self, place: &Place<'a>, value: &[Component<Value>]) {
        match place.data {
            Data::Memory(pointer) => self.store(pointer, place.swizzle, value),
            Data::Scalars { source: Source::Record(variable, vertex), start, choice } => {
                place
                    .lanes()
                    .zip(value)
                    .for_each(|(lane, &scalar)| self.write_record(variable, vertex, start + lane, choice, scalar));
            }
            Data::Scalars { start, choice: None, .. } => {
                place.lanes().zip(value).for_each(|(lane, &scalar)| self.cells.set(start + lane, scalar));
            }
            Data::Scalars { source, choice: Some(choice), .. } if self.sends_to_memory(source, choice) => {}
            Data::Scalars { start, choice: Some(Choice { index, skips }), .. } => {
                self.work += skips.len() * value.len();
                for (number, skip) in (0..).zip(skips) {
                    let is_chosen = self.apply_to_bits(Op::IEq, index, number);
                    for (cell, &scalar) in place.lanes().map(|lane| start + skip + lane).zip(value) {
                        let kept = self.select(is_chosen, scalar, self.cells.get(cell));
                        self.cells.set(cell, kept);
                    }
                }
            }
        }
    }
}

fn field(whole: Place<'_>, index: usize) -> Place<'_> {
    let Type::Struct(structure) = whole.ty else { unreachable!("only structures have fields") };
    let (ty, mut descriptor) = (structure.fields[index].ty, whole.descriptor);
    if ty.contains(Contents::OPAQUE) {
        descriptor.group += Resources::groups_before(&structure.fields[..index]);
    }
    let data = match whole.data {
        Data::Memory(pointer) => Data::Memory(pointer.field(index)),
        Data::Scalars { source, start, choice } => {
            Data::Scalars { source, start: start + structure.start_of(index), choice }
        }
    };
    Place { ty, data, swizzle: None, descriptor }
}
