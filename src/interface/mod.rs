//! What the stages of a program share with each other and with the loader.
//!
//! Inputs, outputs and uniforms stay symbolic until the optimizer has shown which are dead, constant or
//! duplicated. Only then do they get slots.

mod hoist;
mod propagate;
mod push;
mod records;
mod tables;
mod uniforms;
mod varyings;

pub use propagate::optimize;
pub use push::Pushed;
pub use records::Record;
pub use tables::Tables;
pub use uniforms::Buffers;
pub use varyings::Varyings;

use crate::artifact::Reflection;
use crate::source::Span;
use crate::ssa::{Function, Kind, Layout, Module, Value};
use crate::{Options, Stage};

/// Why a valid program cannot be compiled.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The source at fault, if there is one place.
    pub span: Span,
    /// What is not supported, or which limit is passed.
    pub message: String,
}

impl Refusal {
    /// A refusal of the program as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self { span: Span::NONE, message: message.into() }
    }
}

/// An optimized stage, laid out.
pub struct Placed {
    /// The code.
    pub function: Function,
    /// What is live, and where it runs.
    pub layout: Layout,
    /// The live instructions, in the order in which they run.
    pub order: Vec<Value>,
}

impl Placed {
    fn new(function: Function) -> Self {
        let layout = Layout::of(&function);
        Self { order: layout.order(&function), function, layout }
    }

    /// The stage with each varying value left in the loops that it was written in.
    pub fn without_lifting(&self) -> Self {
        let layout = Layout::lifting_from(&self.function, 0);
        Self { order: layout.order(&self.function), function: self.function.clone(), layout }
    }

    /// What each live instruction does.
    pub fn kinds(&self) -> impl Iterator<Item = (Value, Kind)> + Clone {
        self.order.iter().map(|&value| (value, self.function.kind(value)))
    }
}

/// The slots that all stages agree on.
pub struct Slots {
    /// Where each piece of memory lies.
    pub buffers: Buffers,
    /// Where each varying lies.
    pub varyings: Varyings,
    /// The records between each two shaders that come before the rasterizer, with the stages that write and read them.
    records: Vec<([Stage; 2], Record)>,
}

impl Slots {
    /// Assigns slots, and writes them into the reflection.
    pub fn assign(
        module: &Module,
        stages: &[Placed],
        reflection: &mut Reflection,
        options: &Options,
    ) -> Result<Self, Refusal> {
        let pairs = stages.array_windows().filter(|[_, next]| next.function.stage != Stage::Fragment);
        let records = pairs.map(|[from, to]| ([from.function.stage, to.function.stage], Record::between(from, to)));
        let (buffers, varyings) = (Buffers::place(module, stages, reflection), Varyings::place(stages, options)?);
        let slots = Self { buffers, varyings, records: records.collect() };
        slots.varyings.reflect(reflection);
        Ok(slots)
    }

    /// The layout of a stage's outputs, or of its inputs.
    pub fn record(&self, stage: Stage, is_output: bool) -> &Record {
        let between = self.records.iter().find(|(ends, _)| ends[usize::from(!is_output)] == stage);
        between.map_or(if is_output { &self.varyings.record } else { &Record::BY_LOCATION }, |(_, record)| record)
    }
}
