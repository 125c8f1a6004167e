//! Calls, and overload resolution.

use std::cell::Cell;

use smallvec::SmallVec;

use super::Analyzer;
use super::access::{flags_of, name_of};
use super::conversion::{converts, is_better};
use super::lint::Wanted;
use super::scope::Entity;
use crate::builtin::{BasicType, Bits, Builtin, Feature, Formal, Intrinsic, Mode, Overload};
use crate::glsl::ast::{self, Name};
use crate::glsl::extension::requirement;
use crate::source::Span;
use crate::tree::{Contents, Expr, ExprKind, Flags, Function, Length, Parameter, Signature, Type, Usage};

/// How many candidates a message lists.
const CANDIDATES_SHOWN: usize = 8;

/// The functions of one name.
#[derive(Clone, Copy, Default)]
pub(super) struct Callee<'a> {
    pub declared: Option<&'a Function<'a>>,
    /// The built-in signatures that have been called so far.
    built_in: Option<&'a Function<'a>>,
}

type Arguments<'a> = [&'a Expr<'a>];

fn signatures<'a>(function: Option<&'a Function<'a>>) -> impl Iterator<Item = &'a Signature<'a>> {
    function.map_or(&[][..], |function| function.signatures.get()).iter().copied()
}

fn is_exact<'a>(parameters: &[Parameter<'a>], arguments: &Arguments<'a>) -> bool {
    parameters.len() == arguments.len() && parameters.iter().zip(arguments).all(|(it, argument)| it.ty == argument.ty)
}

/// The types that a value passes from and to.
fn direction<'a>(parameter: &Parameter<'a>, argument: &Expr<'a>) -> (Type<'a>, Type<'a>) {
    if parameter.mode == Mode::Out { (parameter.ty, argument.ty) } else { (argument.ty, parameter.ty) }
}

/// The arguments as the tables of built-in functions see them.
fn basic_types<'a>(types: impl Iterator<Item = Type<'a>>) -> SmallVec<BasicType, 8> {
    let basic = |ty: Type<'a>| match ty.innermost() {
        Type::Numeric(shape) => BasicType::Numeric(shape),
        Type::Opaque(opaque) => BasicType::Opaque(opaque),
        _ => BasicType::Void,
    };
    types.map(basic).collect()
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn call(&mut self, callee: &ast::Expr<'a>, arguments: &[&ast::Expr<'a>], span: Span) -> &'a Expr<'a> {
        let arguments = match arguments {
            [ast::Expr { kind: ast::ExprKind::Type(BasicType::Void), .. }] => &[],
            all => all,
        };
        if self.is_type(callee) {
            let ty = self.resolve_type(callee);
            return self.construct(ty, arguments, span);
        }
        match callee.kind {
            ast::ExprKind::Name(symbol) => match self.scopes.get(symbol) {
                Some(Entity::Variable(variable)) if variable.ty.contains(Contents::SUBROUTINE) => {}
                _ => return self.call_function(Name { symbol, span }, arguments),
            },
            ast::ExprKind::Field(whole, method) if self.text(method) == "length" => {
                if let Some(argument) = arguments.first() {
                    self.error(argument.span, "`length()` takes no arguments");
                }
                return self.length(whole, span);
            }
            _ => {}
        }
        self.dispatch(callee, arguments, span)
    }

    fn arguments(&mut self, arguments: &[&ast::Expr<'a>]) -> Option<&'a mut Arguments<'a>> {
        let arguments = self.arena.alloc_slice_fill_iter(arguments.iter().map(|argument| self.expr(argument)));
        arguments.iter().all(|argument| !argument.ty.is_error()).then_some(arguments)
    }

    fn call_function(&mut self, name: Name, arguments: &[&ast::Expr<'a>]) -> &'a Expr<'a> {
        let span = name.span;
        let Some(arguments) = self.arguments(arguments) else { return self.invalid(span) };
        if let [value] = *arguments
            && self.has(Feature::NonUniform)
            && self.text(name.symbol) == "nonuniformEXT"
        {
            self.read(value);
            return if value.constant().is_some() {
                value
            } else {
                self.make(span, value.ty, ExprKind::NonUniform(value))
            };
        }
        let Some(signature) = self.resolve(name, arguments) else { return self.invalid(span) };
        self.check_visible(name, signature);
        self.pass(signature, arguments);
        match signature.intrinsic {
            Some(Intrinsic::FixedTransform) => self.fixed_transform(span),
            Some(Intrinsic::Derivative(..)) if arguments[0].constant().is_some() => {
                let zeros = self.arena.alloc_slice_fill_copy(signature.result.components(), Bits::narrow(0));
                self.make(span, signature.result, ExprKind::Constant(zeros))
            }
            Some(intrinsic) => {
                self.check_intrinsic(intrinsic, signature, arguments, span);
                self.last_builtin_call = Some(span);
                self.make(span, signature.result, ExprKind::Call(signature, arguments))
            }
            None => self.record_call(span, signature, ExprKind::Call(signature, arguments)),
        }
    }

    fn record_call(&mut self, span: Span, signature: &Signature<'a>, kind: ExprKind<'a>) -> &'a Expr<'a> {
        let call = self.make(span, signature.result, kind);
        self.frame.calls.push(call);
        call
    }

    /// Checks that no declaration hides the function that a call has chosen.
    fn check_visible(&mut self, name: Name, signature: &Signature<'a>) {
        let text = signature.function.name;
        match self.scopes.get(name.symbol) {
            Some(Entity::Variable(_) | Entity::Member(..)) if self.version.number != 110 => {
                self.pedantic(name.span, format!("a variable hides the function `{text}` here"));
            }
            Some(Entity::Function) if signature.intrinsic.is_some() && !self.is_at_least(130, 100) => {
                let version = self.version;
                self.pedantic(name.span, format!("in {version}, declaring `{text}` hides all built-in forms of it"));
            }
            _ => {}
        }
    }

    /// A call through a subroutine uniform.
    fn dispatch(&mut self, callee: &ast::Expr<'a>, arguments: &[&ast::Expr<'a>], span: Span) -> &'a Expr<'a> {
        let selector = self.value(callee);
        let signature = match selector.ty {
            Type::Subroutine(name) => self.subroutine_types[name],
            Type::Error => return selector,
            _ => return self.fail(span, format!("a `{}` cannot be called", selector.ty)),
        };
        let Some(arguments) = self.arguments(arguments) else { return self.invalid(span) };
        if !self.fits(signature.parameters, arguments) {
            return self.fail(span, format!("the arguments do not fit `{signature}`"));
        }
        self.pass(signature, arguments);
        let all = self.arena.alloc_slice_copy(&[&[selector], &*arguments].concat());
        self.record_call(span, signature, ExprKind::Dispatch(signature, all))
    }

    /// Converts the arguments that go in, and checks those that come out.
    fn pass(&mut self, signature: &Signature<'a>, arguments: &mut Arguments<'a>) {
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            if parameter.is_read() {
                // Shaders often pass a variable with no value as `inout`, only to have it set.
                if parameter.is_written() {
                    argument.root().inspect(|root| root.note(Usage::WRITTEN));
                }
                self.read_leniently(argument);
                *argument = self.coerce(argument, parameter.ty);
            }
            if parameter.is_written() {
                self.write(argument);
            }
            if signature.intrinsic.is_none() && parameter.ty.contains(Contents::IMAGE) {
                let mut lost = (flags_of(argument) & Flags::MEMORY) - parameter.flags;
                if self.is_at_least(420, 310) {
                    lost -= Flags::RESTRICT;
                }
                if !lost.is_empty() {
                    let (name, lost) = (name_of(argument), lost.spelling());
                    self.error(argument.span, format!("`{name}` is `{lost}`, so the parameter must be too"));
                }
            }
        }
    }

    fn fits(&self, parameters: &[Parameter<'a>], arguments: &Arguments<'a>) -> bool {
        let fits = |(parameter, argument): (&Parameter<'a>, &&Expr<'a>)| match direction(parameter, argument) {
            _ if parameter.ty.is_error() => true,
            (from, to) if matches!(parameter.mode, Mode::InOut | Mode::Place) => from == to,
            (from, to) => converts(from, to, self.features),
        };
        parameters.len() == arguments.len() && parameters.iter().zip(arguments).all(fits)
    }

    /// The signature that a call means. `None` after reporting that there is none.
    fn resolve(&mut self, name: Name, arguments: &Arguments<'a>) -> Option<&'a Signature<'a>> {
        let callee = self.callees[name.symbol.index()];
        let find_exact = |function| signatures(function).find(|signature| is_exact(signature.parameters, arguments));
        if let Some(exact) = find_exact(callee.declared).or_else(|| find_exact(callee.built_in)) {
            return Some(exact);
        }
        let fitting = signatures(callee.declared).filter(|signature| self.fits(signature.parameters, arguments));
        let mut candidates: SmallVec<_, 8> = fitting.collect();
        let declared = candidates.len();
        let mut overloads = SmallVec::<Overload, 4>::new();
        let exact = self.find_overload(name, arguments.iter().map(|argument| argument.ty), |overload, parameters| {
            if !self.is_available(&overload) || !self.fits(parameters, arguments) {
                return None;
            } else if is_exact(parameters, arguments) {
                return Some(overload);
            }
            overloads.push(overload);
            None
        });
        if let Some(exact) = exact {
            return Some(self.intern(name, &exact));
        }
        for overload in &overloads {
            let signature = self.intern(name, overload);
            let same = |other: &&Signature<'a>| other.matches(signature);
            if !candidates.iter().any(same) {
                candidates.push(signature);
            }
        }
        // Before GLSL 4.00 no conversion is better than another.
        let can_rank = declared < 2 || self.has(Feature::ImplicitUnsigned) || self.has(Feature::Double);
        let beats_all = |best: &&'a Signature<'a>| {
            candidates
                .iter()
                .all(|&other| std::ptr::eq(*best, other) || (can_rank && self.beats(best, other, arguments)))
        };
        // A shader's own function wins a tie with a built-in one.
        let best = candidates.iter().copied().find(beats_all).or((declared == 1).then(|| candidates[0]));
        if best.is_none() {
            self.report_call(name, arguments, &candidates);
        }
        best
    }

    /// Whether `a` fits some argument better than `b` does, and none worse.
    fn beats(&self, a: &Signature<'a>, b: &Signature<'a>, arguments: &Arguments<'a>) -> bool {
        let is_ever_better = |a: &Signature<'a>, b: &Signature<'a>| {
            arguments.iter().enumerate().any(|(index, argument)| {
                let [a, b] = [a, b].map(|signature| {
                    let (from, to) = direction(&signature.parameters[index], argument);
                    (from.leaf_shape().scalar, to.leaf_shape().scalar)
                });
                is_better(a, b, self.features)
            })
        };
        is_ever_better(a, b) && !is_ever_better(b, a)
    }

    fn is_available(&self, overload: &Overload) -> bool {
        self.features.first_missing(overload.needs).is_none() && overload.stages.has(self.stage)
    }

    /// Visits the built-in overloads that arguments of these types might fit, until `visit` gives a result.
    fn find_overload<T>(
        &self,
        name: Name,
        types: impl Iterator<Item = Type<'a>>,
        mut visit: impl FnMut(Overload, &[Parameter<'a>]) -> Option<T>,
    ) -> Option<T> {
        Builtin::find(self.text(name.symbol))?.find_overload(&basic_types(types), self.features, |overload| {
            let parameters: SmallVec<_, 6> = overload.formals.iter().map(|formal| self.parameter(formal)).collect();
            visit(overload, &parameters)
        })
    }

    /// Whether this shader has a built-in function with just this name and these parameters.
    pub(super) fn is_built_in(&self, name: Name, parameters: &[Parameter<'a>]) -> bool {
        let types = || parameters.iter().map(|parameter| parameter.ty);
        let is_same = |overload, formals: &[Parameter<'a>]| {
            (self.is_available(&overload) && formals.iter().map(|formal| formal.ty).eq(types())).then_some(())
        };
        self.find_overload(name, types(), is_same).is_some()
    }

    fn parameter(&self, formal: &Formal) -> Parameter<'a> {
        let element = Type::from(formal.ty);
        let ty = formal.length.map_or(element, |length| element.array(self.arena, Length::Fixed(length.into())));
        Parameter { ty, mode: formal.mode, flags: Flags::empty() }
    }

    /// The one signature that stands for a built-in overload in this unit.
    fn intern(&mut self, name: Name, overload: &Overload) -> &'a Signature<'a> {
        let (arena, text) = (self.arena, self.text(name.symbol));
        let slot = &mut self.callees[name.symbol.index()].built_in;
        let function = *slot.get_or_insert_with(|| arena.alloc(Function { name: text, signatures: Cell::new(&[]) }));
        let parameters: SmallVec<_, 6> = overload.formals.iter().map(|formal| self.parameter(formal)).collect();
        let is_same =
            |old: &&Signature<'a>| old.parameters.iter().map(|it| it.ty).eq(parameters.iter().map(|it| it.ty));
        signatures(Some(function)).find(is_same).unwrap_or_else(|| {
            let parameters = arena.alloc_slice_copy(&parameters);
            function.add(arena, Signature::built_in(function, overload.intrinsic, overload.result.into(), parameters))
        })
    }

    /// A call of a built-in function of one argument, which the source does not spell out.
    pub(super) fn call_intrinsic(
        &self,
        name: &'a str,
        intrinsic: Intrinsic,
        value: &'a Expr<'a>,
        result: Type<'a>,
    ) -> &'a Expr<'a> {
        let function = self.arena.alloc(Function { name, signatures: Cell::new(&[]) });
        let parameters = self.arena.alloc([Parameter { ty: value.ty, mode: Mode::In, flags: Flags::empty() }]);
        let signature = function.add(self.arena, Signature::built_in(function, intrinsic, result, parameters));
        self.make(value.span, result, ExprKind::Call(signature, self.arena.alloc([value])))
    }

    /// Says why a call fits no signature, or several equally well.
    #[cold]
    fn report_call(&mut self, name: Name, arguments: &Arguments<'a>, tied: &[&'a Signature<'a>]) {
        let (text, span) = (self.text(name.symbol), name.span);
        let types = || arguments.iter().map(|argument| argument.ty);
        let call = format!("{text}({})", types().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", "));
        let mut shown: Vec<_> = signatures(self.callees[name.symbol.index()].declared).collect();
        let (mut available, mut unavailable) = (Vec::new(), None);
        self.find_overload(name, types(), |overload, parameters| {
            if self.is_available(&overload) {
                available.push(overload);
            } else if unavailable.is_none() && self.fits(parameters, arguments) {
                unavailable = Some(overload);
            }
            None::<()>
        });
        shown.extend(available.iter().map(|overload| self.intern(name, overload)));
        shown.sort_by_key(|signature| signature.parameters.len().abs_diff(arguments.len()));
        let missing = match &unavailable {
            Some(overload) => self.features.first_missing(overload.needs),
            None => Builtin::find(text).and_then(|it| it.missing_feature(self.features)).filter(|_| shown.is_empty()),
        };
        let message = match missing {
            _ if !tied.is_empty() => format!("`{call}` fits several functions equally well"),
            Some(feature) => format!("`{call}` {}", requirement(feature, self.version)),
            None if unavailable.is_some() => format!("`{call}` cannot be called in a {} shader", self.stage_name()),
            None if !shown.is_empty() || Builtin::find(text).is_some() => format!("no function fits `{call}`"),
            None => match self.scopes.get(name.symbol) {
                Some(Entity::Variable(variable)) if variable.ty.is_error() => return,
                Some(_) => format!("`{text}` is not a function"),
                None => return self.report_unknown(name, Wanted::Function),
            },
        };
        let error = self.error(span, message);
        let listed = if !tied.is_empty() {
            tied
        } else if unavailable.is_some() {
            &[]
        } else {
            &shown[..]
        };
        for signature in listed.iter().take(CANDIDATES_SHOWN) {
            error.note(signature.span, format!("there is `{signature}`"));
        }
    }
}
