//! Calls: of built-in functions, of functions that are inlined, and through subroutine uniforms.

use std::ops::Range;

use smallvec::SmallVec;

use super::cells::Cell;
use super::expression::{is_place, operand, unset};
use super::flow::Target;
use super::place::Place;
use super::{Lowerer, Values, narrow};
use crate::builtin::{self, Direction, Granularity, Intrinsic, Op, Scalar};
use crate::ssa::{Derivative, Kind, Value};
use crate::tree::{Body, Contents, Expr, Signature, Type, Usage};

/// The function that is being inlined.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub body: Option<&'a Body<'a>>,
    pub result: Range<Cell>,
    /// Where each kind of jump goes.
    pub returns: Target,
    pub breaks: Target,
    pub continues: Target,
}

/// An evaluated argument.
struct Argument<'a> {
    /// Its place, if it has one that matters.
    place: Option<Place<'a>>,
    /// Its value, unless that is not wanted or can be read from the place at any time.
    value: Option<Values>,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn call(
        &mut self,
        call: &'a Expr<'a>,
        signature: &'a Signature<'a>,
        arguments: &'a [&'a Expr<'a>],
    ) -> Values {
        let Some(intrinsic) = signature.intrinsic else {
            let body = signature.body.get().expect("linking finds each function that `main` reaches");
            let arguments = self.arguments(signature, Some(body), arguments);
            return self.inline(signature, body, &arguments);
        };
        if intrinsic.takes_gradient() {
            self.note_gradient(call.span);
        }
        match intrinsic {
            Intrinsic::Each(_) | Intrinsic::Whole(_) => self.pure(intrinsic, signature, arguments),
            Intrinsic::Texture(function) => self.texture(function, arguments, call.ty),
            Intrinsic::Image(function) => self.image(function, arguments, call.ty),
            Intrinsic::Atomic(atomic) | Intrinsic::Counter(atomic) => self.atomic(atomic, arguments),
            Intrinsic::Derivative(direction, granularity) => {
                let (value, scalar) = (self.words(arguments[0]), call.ty.leaf_shape().scalar);
                narrow(value.into_iter().map(|word| self.derivative(direction, granularity, word, scalar)))
            }
            Intrinsic::Interpolate(at) => self.interpolate_at(at, arguments),
            Intrinsic::Barrier(barrier) => {
                self.barrier(barrier, arguments);
                Values::new()
            }
            Intrinsic::Subgroup(exchange) => self.exchange(exchange, arguments, call.ty),
            Intrinsic::IsHelper => narrow([self.builder.emit(Kind::IsHelper, &[])]),
            Intrinsic::EmitVertex => {
                self.emit_vertex(arguments.first().and_then(|stream| stream.integer()).unwrap_or(0) as u8);
                Values::new()
            }
            Intrinsic::EndPrimitive => {
                self.update_emission(|builder, state| builder.end_primitive(state));
                Values::new()
            }
            Intrinsic::FixedTransform => unreachable!("semantic analysis spells out `ftransform`"),
        }
    }

    fn pure(&mut self, intrinsic: Intrinsic, signature: &'a Signature<'a>, arguments: &'a [&'a Expr<'a>]) -> Values {
        let was_exact = self.builder.exact;
        let (mut inputs, mut outputs) = (SmallVec::<_, 4>::new(), Vec::new());
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            if parameter.is_written() {
                self.builder.exact |= self.exactness.has_target(argument);
                outputs.push((parameter.ty, self.place(argument)));
            } else {
                inputs.push((parameter.ty, self.value(argument)));
            }
        }
        let operands: SmallVec<_, 4> = inputs.iter().map(|(ty, value)| operand(*ty, value)).collect();
        let first = if signature.result == Type::Void { outputs[0].0 } else { signature.result };
        let mut results = builtin::evaluate(&mut self.builder, intrinsic, &operands, first.leaf_shape());
        for (ty, place) in outputs.into_iter().rev() {
            let value = results.drain(results.len() - ty.components()..).collect();
            let value = self.convert(value, ty, place.ty);
            self.write(&place, &value);
        }
        self.builder.exact = was_exact;
        results
    }

    fn derivative(&mut self, direction: Direction, granularity: Granularity, value: Value, scalar: Scalar) -> Value {
        let derivative = match (direction, granularity) {
            (Direction::X, Granularity::Coarse) => Derivative::CoarseX,
            (Direction::Y, Granularity::Coarse) => Derivative::CoarseY,
            (Direction::X, Granularity::Fine) => Derivative::FineX,
            (Direction::Y, Granularity::Fine) => Derivative::FineY,
            (Direction::Both, _) => {
                let both = [Direction::X, Direction::Y].map(|along| self.derivative(along, granularity, value, scalar));
                return self.compute_word(scalar, both, |[x, y]| x.abs() + y.abs());
            }
        };
        let difference = self.builder.emit(Kind::Derivative(derivative), &[value]);
        self.compute_word(scalar, [difference], |[difference]| difference.wrapped())
    }

    /// A chain of branches over the functions that a subroutine uniform can choose.
    pub(super) fn dispatch(&mut self, ty: &'a Signature<'a>, arguments: &'a [&'a Expr<'a>]) -> Values {
        let chosen = self.word(arguments[0]);
        let arguments = self.arguments(ty, None, &arguments[1..]);
        let candidates = self.unit.subroutines().filter(|(_, it)| it.subroutine_types.contains(&ty.function.name));
        let mut candidates =
            candidates.filter_map(|(index, signature)| Some((index, signature.body.get()?))).peekable();
        let (result, end) = (self.cells.add(&unset(ty.result)), self.begin_target());
        while let Some((index, body)) = candidates.next() {
            let is_chosen =
                if candidates.peek().is_some() { self.apply_to_bits(Op::IEq, chosen, index) } else { Value::TRUE };
            self.branch(is_chosen, &mut |this, is_chosen| {
                if is_chosen {
                    let value = this.inline(ty, body, &arguments);
                    result.clone().zip(value).for_each(|(cell, scalar)| this.cells.set(cell, scalar));
                    this.jump_if(Value::TRUE, end);
                }
            });
        }
        self.end_target(end);
        Values::from(self.cells.slice(result))
    }

    fn arguments(
        &mut self,
        signature: &Signature<'a>,
        body: Option<&Body<'a>>,
        arguments: &'a [&'a Expr<'a>],
    ) -> SmallVec<Argument<'a>, 4> {
        let was_exact = self.builder.exact;
        let evaluate = |(index, (parameter, &argument)): (usize, (&crate::tree::Parameter<'a>, &&'a Expr<'a>))| {
            let is_exact =
                body.map_or(!self.exactness.is_empty(), |body| self.exactness.has_variable(body.parameters[index]));
            self.builder.exact = was_exact || is_exact;
            let is_aggregate = !matches!(argument.ty, Type::Numeric(_) | Type::Reference(_));
            let is_named =
                is_place(argument) || argument.constant().is_some() || argument.ty.contains(Contents::OPAQUE);
            if !(parameter.is_written() || (is_aggregate && is_named)) {
                return Argument { place: None, value: Some(self.value(argument)) };
            }
            let place = self.place(argument);
            Argument {
                value: (parameter.is_read() && !place.is_read_only()).then(|| self.read(&place)),
                place: Some(place),
            }
        };
        let evaluated = signature.parameters.iter().zip(arguments).enumerate().map(evaluate).collect();
        self.builder.exact = was_exact;
        evaluated
    }

    fn inline(&mut self, signature: &Signature<'a>, body: &'a Body<'a>, arguments: &[Argument<'a>]) -> Values {
        let parameters = || body.parameters.iter().zip(signature.parameters).zip(arguments);
        for ((&variable, parameter), argument) in parameters() {
            match (argument.place.filter(|_| parameter.is_read()), &argument.value) {
                // What neither side can change need not be copied, and can still be indexed where it lies.
                (Some(place), None) if !variable.is(Usage::WRITTEN) => self.places[variable.id.index()] = Some(place),
                (Some(place), None) => {
                    let value = self.read(&place);
                    self.declare(variable, Some(&value));
                }
                (_, value) => self.declare(variable, value.as_deref()),
            }
            if let (Some(own), Some(given)) = (&mut self.places[variable.id.index()], argument.place) {
                own.descriptor = given.descriptor;
            }
        }
        let result = self.run(body, signature.result);
        for ((&variable, parameter), argument) in parameters() {
            if let Some(target) = argument.place.filter(|_| parameter.is_written()) {
                let own = self.place_of(variable);
                let value = self.read(&own);
                let value = self.convert(value, parameter.ty, target.ty);
                self.write(&target, &value);
            }
        }
        result
    }

    /// Runs a body whose parameters have their places, and gives what it returns.
    pub(super) fn run(&mut self, body: &'a Body<'a>, result: Type<'a>) -> Values {
        let (result, returns) = (self.cells.add(&unset(result)), self.begin_target());
        let frame = Frame { body: Some(body), result: result.clone(), returns, ..Frame::default() };
        let caller = (std::mem::replace(&mut self.frame, frame), self.builder.exact, self.builder.span);
        self.statements(body.statements);
        self.end_target(returns);
        (self.frame, self.builder.exact, self.builder.span) = caller;
        Values::from(self.cells.slice(result))
    }
}
