//! Lays out the default uniform block and the program's constant data.
//!
//! Uniforms that nothing reads take no room. The rest are ordered so that what each stage reads at constant
//! addresses is one unbroken run, which is the cheapest to push.

use super::Placed;
use crate::artifact::{Buffer, PUSH_UNIT, Reflection};
use crate::ssa::{Kind, Memory, Module};

/// Who reads a uniform, in the order of the layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    /// Vulkan's push constants, whose layout is the application's.
    Application,
    FirstStage,
    BothStages,
    SecondStage,
    /// It is read only at addresses that are known at run time.
    Indexed,
    Nobody,
}

/// Where each piece of memory lies.
pub struct Buffers {
    uniform_offsets: Vec<u32>,
    /// The size of the default uniform block.
    pub uniform_bytes: u32,
    /// The offset of each table of the stage being compiled.
    table_offsets: Vec<u32>,
    /// The contents of [`Buffer::ConstantData`].
    pub constant_data: Vec<u8>,
}

impl Buffers {
    pub(super) fn place(module: &Module, stages: &[Placed], reflection: &mut Reflection) -> Self {
        let initial = |object: &crate::ssa::UniformObject| {
            if object.is_push_constants { Readers::Application } else { Readers::Nobody }
        };
        let mut readers: Vec<Readers> = module.uniforms.iter().map(initial).collect();
        for (number, stage) in stages.iter().enumerate() {
            for (_, kind) in stage.kinds() {
                let (id, reader) = match kind {
                    Kind::Fixed(word) if number == 0 => (word.memory, Readers::FirstStage),
                    Kind::Fixed(word) => (word.memory, Readers::SecondStage),
                    Kind::Load(memory, _) => (memory, Readers::Indexed),
                    _ => continue,
                };
                let Memory::Uniform(id) = id else { continue };
                let known = &mut readers[id.0 as usize];
                *known = match (*known, reader) {
                    (Readers::FirstStage, Readers::SecondStage) => Readers::BothStages,
                    _ => reader.min(*known),
                };
            }
        }
        let mut order: Vec<usize> = (0..readers.len()).filter(|&object| readers[object] != Readers::Nobody).collect();
        order.sort_by_key(|&object| readers[object]);
        let (mut uniform_offsets, mut end) = (vec![0; readers.len()], 0u32);
        for object in order {
            uniform_offsets[object] = end;
            end = end.saturating_add(module.uniforms[object].size);
        }
        for (uniform, owner) in reflection.uniforms.iter_mut().zip(&module.uniform_owners) {
            let owner = owner.0 as usize;
            let kept = uniform.offset.filter(|_| readers[owner] != Readers::Nobody);
            uniform.offset = kept.map(|offset| offset.saturating_add(uniform_offsets[owner]));
        }
        reflection.default_uniforms_size = end;
        Self { uniform_offsets, uniform_bytes: end, table_offsets: Vec::new(), constant_data: Vec::new() }
    }

    /// Adds the tables that a stage loads from, in place of the last stage's.
    pub fn begin_stage(&mut self, stage: &Placed) {
        let tables = &stage.function.properties.tables;
        let mut is_loaded = vec![false; tables.len()];
        for (_, kind) in stage.kinds().filter(|_| !tables.is_empty()) {
            if let Kind::Load(Memory::Table(table), _) = kind {
                is_loaded[table as usize] = true;
            }
        }
        self.table_offsets = tables
            .iter()
            .zip(is_loaded)
            .map(|(words, kept)| if kept { self.add_constants(words) } else { 0 })
            .collect();
    }

    /// Adds whole push units to the constant data, and gives their offset.
    pub fn add_constants(&mut self, words: &[u32]) -> u32 {
        let offset = self.constant_data.len();
        self.constant_data.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self.constant_data.resize(self.constant_data.len().next_multiple_of(PUSH_UNIT as usize), 0);
        offset as u32
    }

    /// The buffer that holds an element of `memory`, and the offset at which it starts there.
    pub fn locate(&self, memory: Memory, element: u32) -> Option<(Buffer, u32)> {
        Some(match memory {
            Memory::Uniform(id) => (Buffer::DefaultUniforms, self.uniform_offsets[id.0 as usize]),
            Memory::Table(table) => (Buffer::ConstantData, self.table_offsets[table as usize]),
            Memory::AtomicCounters(binding) => (Buffer::AtomicCounters { binding }, 0),
            Memory::UniformBlock(block) | Memory::ReadOnlyBlock(block) | Memory::StorageBlock(block) => {
                let element = element.min(u32::from(block.elements).saturating_sub(1));
                (Buffer::Block { block: block.index.into(), element }, 0)
            }
            Memory::Shared | Memory::Private(_) | Memory::Global => return None,
        })
    }
}
