//! One stage's binding table and sampler table, which grow as its messages ask for entries.

use super::Refusal;
use crate::artifact::{Binding, Buffer, OpaqueElement, Reflection};
use crate::ssa::Resource;

/// Higher indices name special surfaces.
const MAX_SURFACES: usize = 240;
const MAX_SAMPLERS: usize = 240;

/// The entries given out so far.
pub struct Tables<'a> {
    reflection: &'a Reflection,
    /// The surface at each binding table index.
    pub surfaces: Vec<Binding>,
    /// The uniform at each sampler index.
    pub samplers: Vec<OpaqueElement>,
}

impl<'a> Tables<'a> {
    /// Tables that start with this many render targets.
    pub fn new(reflection: &'a Reflection, render_targets: u32) -> Self {
        Self { reflection, surfaces: (0..render_targets).map(Binding::RenderTarget).collect(), samplers: Vec::new() }
    }

    /// The index of a buffer.
    pub fn buffer(&mut self, buffer: Buffer) -> Result<u8, Refusal> {
        find_or_add(&mut self.surfaces, &[Binding::Buffer(buffer)], MAX_SURFACES, "surfaces")
    }

    /// The first of consecutive indices for some elements of an array of blocks.
    pub fn blocks(&mut self, block: Resource, elements: std::ops::Range<u32>) -> Result<u8, Refusal> {
        let entries: Vec<_> =
            elements.map(|element| Binding::Buffer(Buffer::Block { block: block.index.into(), element })).collect();
        find_or_add(&mut self.surfaces, &entries, MAX_SURFACES, "surfaces")
    }

    /// The first of consecutive indices for some elements of a texture or an image.
    pub fn opaque(
        &mut self,
        bind: fn(OpaqueElement) -> Binding,
        uniform: Resource,
        elements: std::ops::Range<u32>,
    ) -> Result<u8, Refusal> {
        let entries: Vec<_> = elements.map(|element| bind(self.element(uniform, element))).collect();
        find_or_add(&mut self.surfaces, &entries, MAX_SURFACES, "surfaces")
    }

    /// The first of consecutive indices for some elements of a sampler.
    pub fn sampler(&mut self, uniform: Resource, elements: std::ops::Range<u32>) -> Result<u8, Refusal> {
        let entries: Vec<_> = elements.map(|element| self.element(uniform, element)).collect();
        find_or_add(&mut self.samplers, &entries, MAX_SAMPLERS, "samplers")
    }

    /// Elements count on through the uniforms that follow.
    fn element(&self, first: Resource, mut element: u32) -> OpaqueElement {
        let (mut uniform, uniforms) = (usize::from(first.index), &self.reflection.opaque_uniforms);
        while let Some(length) = uniforms.get(uniform).map(|uniform| uniform.array_length.unwrap_or(1))
            && (1..=element).contains(&length)
            && uniform + 1 < uniforms.len()
        {
            (uniform, element) = (uniform + 1, element - length);
        }
        OpaqueElement { uniform: uniform as u32, element }
    }
}

fn find_or_add<T: Copy + PartialEq>(
    table: &mut Vec<T>,
    entries: &[T],
    limit: usize,
    what: &str,
) -> Result<u8, Refusal> {
    if let Some(first) = table.windows(entries.len()).position(|window| window == entries) {
        return Ok(first as u8);
    }
    if table.len() + entries.len() > limit {
        return Err(Refusal::new(format!("a stage can use at most {limit} {what}")));
    }
    table.extend_from_slice(entries);
    Ok((table.len() - entries.len()) as u8)
}
