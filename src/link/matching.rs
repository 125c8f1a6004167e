//! Finds the output of one stage that feeds each input of the next.

use rustc_hash::FxHashMap;

use super::agreement::{Verdict, interpolation, require, same_flags, type_difference};
use super::locations::{declared_location, is_generic, vertex_type};

use crate::source::Version;
use crate::tree::{Context, Flags, Key, Storage, Type, Unit, Usage, Variable};
use crate::{Stage, TargetEnv};

/// Each input that is matched by name, after its output. The rest go by their locations, or have nothing.
pub(super) fn pairs<'a>(
    context: &mut Context<'a>,
    producer: &Unit<'a>,
    consumer: &Unit<'a>,
    api: TargetEnv,
) -> Vec<(&'a Variable<'a>, &'a Variable<'a>)> {
    let key = |variable: &Variable<'a>| (variable.ty.block().is_some(), variable.link_name());
    let position = |variable: &Variable<'a>| {
        Some((declared_location(variable)?, variable.layout().get(Key::Component).unwrap_or(0)))
    };
    let outputs = || producer.globals_in(Storage::Out).filter(|output| is_generic(output));
    let by_name: FxHashMap<_, _> = outputs().map(|output| (key(output), output)).collect();
    let by_position: FxHashMap<_, _> = outputs().filter_map(|output| Some((position(output)?, output))).collect();
    let sides = Sides { producer, consumer };
    let mut pairs = Vec::new();
    for input in consumer.globals_in(Storage::In).filter(|input| is_generic(input)) {
        let [front, back] = sources_of(input.link_name()).map(|name| by_name.get(&(key(input).0, name)).copied());
        let output = match position(input) {
            Some(_) if api == TargetEnv::Vulkan => continue,
            Some(position) => {
                let is_block = input.ty.block().is_some();
                let alike =
                    by_position.get(&position).copied().filter(|output| output.ty.block().is_some() == is_block);
                front.filter(|_| is_block).or(alike)
            }
            None => front,
        };
        for output in output.into_iter().chain(back) {
            if let Err(what) = sides.compare(output, input) {
                let message = format!("the input `{}` and its output differ in {what}", input.link_name());
                context.diagnostics.error(input.span, message).note(output.span, "the output is declared here");
            }
        }
        let is_unset =
            |output: &&Variable<'_>| output.role.is_none() && !output.is(Usage::WRITTEN) && input.is(Usage::READ);
        if let Some(output) = output.filter(is_unset)
            && !sides.version().is_es()
            && sides.version().number <= 120
        {
            let message = format!("`{}` is read here, but the vertex shader never writes it", input.name);
            context.diagnostics.pedantic(input.span, message).note(output.span, "the output is declared here");
        }
        match output {
            Some(output) if position(input).is_none() => pairs.push((output, input)),
            None if input.is(Usage::READ) && input.role.is_none() && !shares_a_block(producer, input) => {
                let message =
                    format!("the {} shader has no output for the input `{}`", producer.stage, input.link_name());
                context.diagnostics.error(input.span, message);
            }
            _ => {}
        }
    }
    sides.check_built_ins(context);
    pairs
}

/// Whether an input's location may be fed by a member of a block, or feeds one from outside any.
fn shares_a_block(producer: &Unit<'_>, input: &Variable<'_>) -> bool {
    let mut placed = producer.globals_in(Storage::Out).filter(|output| declared_location(output).is_some());
    declared_location(input).is_some() && placed.any(|output| output.ty.block().is_some() != input.ty.block().is_some())
}

/// The outputs that an input may come from, for front faces and for back faces.
fn sources_of(input: &str) -> [&str; 2] {
    match input {
        "gl_Color" => ["gl_FrontColor", "gl_BackColor"],
        "gl_SecondaryColor" => ["gl_FrontSecondaryColor", "gl_BackSecondaryColor"],
        name => [name, ""],
    }
}

struct Sides<'a, 's> {
    producer: &'s Unit<'a>,
    consumer: &'s Unit<'a>,
}

impl<'a> Sides<'a, '_> {
    fn version(&self) -> Version {
        std::cmp::max_by_key(self.producer.version, self.consumer.version, |version| version.number)
    }

    fn compare(&self, output: &Variable<'a>, input: &Variable<'a>) -> Verdict {
        if input.role.is_some() {
            // For the colours, no qualifier means "as the API says", which is not the same as `smooth`.
            let matters = input.is_used() && output.is(Usage::WRITTEN) && self.version().number < 440;
            return same_flags(
                output.flags(),
                input.flags(),
                if matters { Flags::INTERPOLATION } else { Flags::empty() },
            );
        }
        let (ours, theirs) = (vertex_type(output, self.producer.stage), vertex_type(input, self.consumer.stage));
        let is_rasterized =
            self.consumer.stage != Stage::Fragment || output.layout().get(Key::Stream).unwrap_or(0) == 0;
        require(is_rasterized, || "stream, since only stream 0 is drawn".into())?;
        require(types_match(ours, theirs), || type_difference(ours, theirs))?;
        self.compare_flags(output.flags(), input.flags())?;
        let Some((ours, theirs)) = ours.block().zip(theirs.block()) else { return Ok(()) };
        ours.fields.iter().zip(theirs.fields).try_for_each(|(a, b)| {
            let position = |layout: crate::tree::Layout<'_>| [Key::Location, Key::Component].map(|key| layout.get(key));
            let (ours, theirs) = (a.qualifiers, b.qualifiers);
            self.compare_flags(ours.flags - Flags::INVARIANT, theirs.flags - Flags::INVARIANT)
                .and_then(|()| require(position(ours.layout) == position(theirs.layout), || "the location".into()))
                .map_err(|what| format!("{what} of the member `{}`", a.name))
        })
    }

    fn compare_flags(&self, output: Flags, input: Flags) -> Verdict {
        let version = self.version();
        let mut among = Flags::PATCH;
        among.set(Flags::INVARIANT, version.number < if version.is_es() { 300 } else { 420 });
        among.set(Flags::SAMPLE, !version.is_es() && version.number < 430);
        same_flags(output, input, among)?;
        let among = if version.number < 440 { Flags::all() } else { Flags::empty() };
        same_flags(interpolation(output), interpolation(input), among)
    }

    fn check_per_vertex(&self, context: &mut Context<'a>) {
        let sides = [(self.producer, Storage::Out), (self.consumer, Storage::In)];
        let [ours, theirs] = sides.map(|(unit, storage)| unit.per_vertex_members(storage));
        if ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs) {
            context
                .diagnostics
                .error(self.consumer.span, "this stage and the one before redeclare `gl_PerVertex` differently");
        }
        let why = match context.options.separable {
            _ if self.version().is_es() => return,
            true => "in a separable program",
            false if ours.or(theirs).is_some() => "when the neighbouring stage does",
            false => return,
        };
        for ((unit, storage), _) in sides.into_iter().zip([ours, theirs]).filter(|(_, members)| members.is_none()) {
            if let Some(used) = unit.used_per_vertex(storage) {
                context.diagnostics.error(
                    used.span,
                    format!("a shader that uses `{}` must redeclare `gl_PerVertex` {why}", used.name),
                );
            }
        }
    }

    fn check_built_ins(&self, context: &mut Context<'a>) {
        let (producer, consumer) = (self.producer, self.consumer);
        if consumer.stage != Stage::Fragment && consumer.env == TargetEnv::OpenGl {
            self.check_per_vertex(context);
        }
        if consumer.stage != Stage::Fragment || !self.version().is_es() || self.version().number != 100 {
            return;
        }
        let invariant = |unit: &Unit<'a>, name| unit.global(name).filter(|it| it.flags().contains(Flags::INVARIANT));
        for (input, output) in [("gl_FragCoord", "gl_Position"), ("gl_PointCoord", "gl_PointSize")] {
            if let (Some(variable), None) = (invariant(consumer, input), invariant(producer, output)) {
                context.diagnostics.error(variable.span, format!("`{input}` can be invariant only if `{output}` is"));
            }
        }
    }
}

/// Between stages, the names of structures do not matter.
fn types_match<'a>(a: Type<'a>, b: Type<'a>) -> bool {
    match (a, b) {
        (Type::Array(a), Type::Array(b)) => a.length == b.length && types_match(a.element, b.element),
        (Type::Struct(a), Type::Struct(b)) => {
            a.fields.len() == b.fields.len()
                && a.fields.iter().zip(b.fields).all(|(a, b)| a.name == b.name && types_match(a.ty, b.ty))
        }
        _ => a == b,
    }
}
