//! Optimizes the stages together.
//!
//! What the vertex shader knows goes forwards: a varying that is a constant, a uniform or a copy of another is
//! read as that. What the fragment shader needs goes backwards: an output that it does not read is not computed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Placed;
use super::varyings::PackingClass;
use crate::ssa::{self, Function, Kind, Module, Output, Varying};
use crate::{Optimization, Options, Stage};

/// Takes the functions out of `module`, and gives them back optimized, in the same order.
pub fn optimize(module: &mut Module, options: &Options) -> Vec<Placed> {
    let mut functions = std::mem::take(&mut module.functions);
    let place = |function| Placed::new(ssa::optimize(function, options));
    let [vertex, fragment] = &mut functions[..] else { return functions.into_iter().map(place).collect() };
    debug_assert_eq!([vertex.stage, fragment.stage], [Stage::Vertex, Stage::Fragment]);
    forward(vertex, fragment, options.enables(Optimization::VaryingPropagation));
    let fragment = place(functions.swap_remove(1));
    let mut vertex = functions.swap_remove(0);
    let read: FxHashSet<Varying> = fragment.kinds().filter_map(|(_, kind)| varying_read(kind)).collect();
    for value in vertex.values() {
        if matches!(vertex.kind(value), Kind::Output(Output::Varying(varying @ Varying::Generic(_))) if !read.contains(&varying)) {
            vertex.replace(value, Kind::Undefined);
        }
    }
    vec![place(vertex), fragment]
}

pub(super) fn varying_read(kind: Kind) -> Option<Varying> {
    match kind {
        Kind::Flat(varying) | Kind::Interpolate(varying) => Some(varying),
        _ => None,
    }
}

fn forward(vertex: &Function, fragment: &mut Function, propagate: bool) {
    let written = vertex.values().filter_map(|value| match vertex.kind(value) {
        Kind::Output(Output::Varying(varying)) => Some((varying, vertex.operands(value)[0])),
        _ => None,
    });
    let written: FxHashMap<_, _> = written.collect();
    let mut carriers = FxHashMap::default();
    for value in fragment.values() {
        let Some(varying @ Varying::Generic(_)) = varying_read(fragment.kind(value)) else { continue };
        let source = written.get(&varying).map(|&source| (source, vertex.kind(source)));
        let replacement = match source {
            None | Some((_, Kind::Undefined)) => Kind::Const(0),
            Some(_) if !propagate => continue,
            Some((_, kind @ Kind::Const(_))) => kind,
            Some((_, kind @ Kind::Fixed(word))) if !matches!(word.memory, ssa::Memory::ReadOnlyBlock(_)) => kind,
            Some((source, _)) => {
                let class = PackingClass::of(fragment, value);
                let carrier = *carriers.entry((source, class)).or_insert(varying);
                if class == PackingClass::Flat { Kind::Flat(carrier) } else { Kind::Interpolate(carrier) }
            }
        };
        fragment.replace(value, replacement);
    }
}
