//! Optimizes the stages together.
//!
//! What a stage knows goes forwards: a varying that is a constant, a uniform or a copy of another is read as that,
//! and one that is computed from uniforms is flat.
//! What the next stage needs goes backwards: an output that it does not read is not computed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Placed;
use super::hoist::hoist;
use super::varyings::PackingClass;
use crate::ssa::{self, Element, Function, Kind, Module, Output, Rank, Value, Varying};
use crate::{Optimization, Options, Stage};

/// Takes the functions out of `module`, and gives them back optimized, in the same order.
pub fn optimize(module: &mut Module, options: &Options) -> Vec<Placed> {
    let mut functions = std::mem::take(&mut module.functions);
    for boundary in 1..functions.len() {
        let (earlier, later) = functions.split_at_mut(boundary);
        forward(&earlier[boundary - 1], &mut later[0], options.enables(Optimization::VaryingPropagation));
    }
    let mut stages: Vec<Placed> = Vec::with_capacity(functions.len());
    for mut function in functions.into_iter().rev() {
        if let Some(mut consumer) = stages.pop() {
            if consumer.function.stage == Stage::Fragment && options.enables(Optimization::VaryingArithmetic) {
                consumer = hoist(&mut function, consumer);
            }
            remove_unread(&mut function, stages.push_mut(consumer));
        }
        stages.push(Placed::new(ssa::optimize(function, options)));
    }
    stages.reverse();
    if let [.., producer, consumer] = &mut stages[..]
        && consumer.function.stage == Stage::Fragment
        && options.enables(Optimization::VaryingPropagation)
    {
        flatten_uniform_varyings(producer, consumer);
    }
    stages
}

/// A varying that is the same at every vertex needs no interpolation.
fn flatten_uniform_varyings(producer: &Placed, fragment: &mut Placed) {
    let (function, mut sources) = (&producer.function, FxHashMap::<Output, Option<Value>>::default());
    for (write, kind) in producer.kinds() {
        let (Some(element), Some(&source)) = (kind.output(), function.operands(write).last()) else { continue };
        let uniform = (function[source].rank != Rank::Varying && element.reach == 1).then_some(source);
        for output in element.outputs() {
            sources.entry(output).and_modify(|known| *known = known.filter(|_| *known == uniform)).or_insert(uniform);
        }
    }
    let flat = |(read, kind): (Value, Kind)| match kind {
        Kind::Interpolate(varying @ Varying::Generic(_)) => {
            sources.get(&Output::Varying(varying))?.and(Some((read, varying)))
        }
        _ => None,
    };
    let reads: Vec<_> = fragment.kinds().filter_map(flat).collect();
    if !reads.is_empty() {
        let mut function = fragment.function.clone();
        reads.into_iter().for_each(|(read, varying)| function.replace(read, Kind::Flat(varying)));
        *fragment = Placed::new(function);
    }
}

fn remove_unread(producer: &mut Function, consumer: &Placed) {
    let own = producer.values().filter_map(|value| match producer.kind(value) {
        Kind::ReadOutput(element) => Some(element),
        _ => None,
    });
    let inputs = consumer.kinds().filter_map(|(_, kind)| kind.input());
    let read: FxHashSet<Output> = inputs.chain(own).flat_map(Element::outputs).chain(producer.captured()).collect();
    let is_rasterized = consumer.function.stage == Stage::Fragment;
    let is_needed = |output| match output {
        Output::TessLevel(_) | Output::VertexCount | Output::Control(_) => true,
        Output::Varying(Varying::Generic(_)) => read.contains(&output),
        _ => is_rasterized || read.contains(&output),
    };
    for value in producer.values() {
        if producer.kind(value).output().is_some_and(|element| !element.outputs().any(is_needed)) {
            producer.replace(value, Kind::Undefined);
        }
    }
}

fn forward(producer: &Function, consumer: &mut Function, propagate: bool) {
    // The value of each output, unless it is written more than once.
    let mut written: FxHashMap<Output, Option<Value>> = FxHashMap::default();
    for value in producer.values() {
        match producer.kind(value) {
            Kind::Output(output) => _ = written.insert(output, Some(producer.operands(value)[0])),
            Kind::WriteOutput(element) => written.extend(element.outputs().map(|output| (output, None))),
            _ => {}
        }
    }
    let mut carriers = FxHashMap::default();
    for value in consumer.values() {
        let read = consumer.kind(value);
        let Some(Element { first: first @ Output::Varying(varying @ Varying::Generic(_)), reach: 1 }) = read.input()
        else {
            continue;
        };
        let replacement = match written.get(&first) {
            None => Kind::Const(0),
            Some(&Some(source)) if propagate => match producer.kind(source) {
                kind @ Kind::Const(_) => kind,
                kind @ Kind::Fixed(word) if !matches!(word.memory, ssa::Memory::ReadOnlyBlock(_)) => kind,
                _ if matches!(read, Kind::Input(_)) => continue,
                _ => {
                    let class = PackingClass::of(consumer, value);
                    let carrier = *carriers.entry((source, class)).or_insert(varying);
                    if class == PackingClass::Flat { Kind::Flat(carrier) } else { Kind::Interpolate(carrier) }
                }
            },
            Some(_) => continue,
        };
        consumer.replace(value, replacement);
    }
}
