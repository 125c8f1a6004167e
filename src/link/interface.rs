//! Gives every attribute, varying and colour its location.

use bumpalo::collections::Vec as List;

use super::locations::{MAX_LOCATIONS, Wire, declared_location, is_generic, location_count, vertex_type, visit_wires};
use super::numbers::Numbers;
use super::{matching, reflect};
use crate::artifact::Reflection;
use crate::builtin::variable::{MAX_DRAW_BUFFERS, MAX_TEXTURE_COORDS};
use crate::tree::{Context, Key, Storage, Unit, Variable};
use crate::{Stage, TargetEnv};

/// The most attributes that the hardware fetches.
const MAX_ATTRIBUTES: u32 = 32;

/// The scalars of each input and output that is passed by location.
pub struct Interface<'a> {
    wires: Vec<&'a [Wire]>,
}

impl<'a> Interface<'a> {
    /// Those of one vertex, in the order of the variable's components. An attribute that is never read has none.
    pub fn wires(&self, variable: &Variable<'_>) -> &'a [Wire] {
        self.wires[variable.id.index()]
    }

    pub(super) fn assign(
        context: &mut Context<'a>,
        stages: &[Unit<'a>],
        api: TargetEnv,
        reflection: &mut Reflection,
    ) -> Self {
        let mut this = Self { wires: vec![&[]; context.variable_count()] };
        let (first, last) = (&stages[0], &stages[stages.len() - 1]);
        this.place(context, side(first, Storage::In), &[]);
        for [producer, consumer] in stages.array_windows() {
            let pairs = matching::pairs(context, producer, consumer, api);
            this.place(context, side(producer, Storage::Out).chain(side(consumer, Storage::In)), &pairs);
        }
        this.place(context, side(last, Storage::Out), &[]);
        if context.diagnostics.has_errors() {
            return this;
        }
        if first.stage == Stage::Vertex {
            reflection.inputs = side(first, Storage::In).map(|(_, input)| reflect::attribute(input)).collect();
        }
        if last.stage == Stage::Fragment {
            reflection.outputs = side(last, Storage::Out).map(|(_, output)| reflect::attribute(output)).collect();
        }
        let rasterized = match stages.iter().rfind(|unit| unit.stage < Stage::Fragment) {
            Some(producer) => side(producer, Storage::Out),
            None => side(last, Storage::In),
        };
        for (stage, varying) in rasterized {
            reflect::varyings(varying, vertex_type(varying, stage), this.wires(varying), &mut reflection.varyings);
        }
        this
    }

    /// Places variables that draw on one range of locations. The input of each pair goes where its output does.
    fn place(
        &mut self,
        context: &mut Context<'a>,
        variables: impl Iterator<Item = (Stage, &'a Variable<'a>)> + Clone,
        pairs: &[(&'a Variable<'a>, &'a Variable<'a>)],
    ) {
        let mut locations = Numbers::default();
        for (stage, variable) in variables.clone() {
            if let Some(first) = declared_location(variable).or(fixed_location(variable)) {
                self.put(context, stage, variable, first);
                if variable.layout().get(Key::Index).unwrap_or(0) == 0 && variable.role.is_none() {
                    self.wires(variable).iter().for_each(|wire| _ = locations.claim(wire.word / 4, 1));
                }
            }
        }
        let mut pairs = pairs.iter().peekable();
        for (stage, variable) in variables.filter(|(_, variable)| variable.location.get().is_none()) {
            // Each stage sizes `gl_TexCoord` for itself.
            let count = if variable.name == "gl_TexCoord" {
                MAX_TEXTURE_COORDS
            } else {
                location_count(vertex_type(variable, stage))
            };
            let fed_by =
                pairs.next_if(|(_, input)| input.id == variable.id).and_then(|(output, _)| output.location.get());
            let first = fed_by.unwrap_or_else(|| locations.take(count));
            let (limit, what) = match (stage, variable.storage()) {
                (Stage::Vertex, Storage::In) => (MAX_ATTRIBUTES, "vertex attributes"),
                (Stage::Fragment, Storage::Out) => (MAX_DRAW_BUFFERS, "colour outputs"),
                _ => (MAX_LOCATIONS, "varyings"),
            };
            if first.saturating_add(count) > limit {
                let message = format!("`{}` is past the limit of {limit} locations for {what}", variable.link_name());
                context.diagnostics.error(variable.span, message);
                return;
            }
            self.put(context, stage, variable, first);
        }
    }

    fn put(&mut self, context: &Context<'a>, stage: Stage, variable: &Variable<'a>, first: u32) {
        let mut wires = List::with_capacity_in(vertex_type(variable, stage).components(), context.arena);
        visit_wires(variable, stage, first, &mut |wire| wires.push(wire));
        variable.location.set(Some(first));
        self.wires[variable.id.index()] = wires.into_bump_slice();
    }
}

/// The inputs or outputs of a stage that need locations.
fn side<'a>(unit: &Unit<'a>, storage: Storage) -> impl Iterator<Item = (Stage, &'a Variable<'a>)> + Clone {
    let stage = unit.stage;
    let may_be_idle = move |variable: &Variable<'_>| match (stage, storage) {
        (Stage::Vertex, Storage::In) => declared_location(variable).is_some(),
        _ => variable.role.is_none(),
    };
    let placed = move |variable: &&Variable<'_>| {
        is_generic(variable)
            && (variable.is_used() || may_be_idle(variable) || variable.is(crate::tree::Usage::REDECLARED))
    };
    unit.globals_in(storage).filter(placed).map(move |variable| (stage, variable))
}

fn fixed_location(variable: &Variable<'_>) -> Option<u32> {
    (variable.role.is_some() && variable.name.contains("Frag") && !variable.name.contains("Fog")).then_some(0)
}
