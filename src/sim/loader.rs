//! A loader: it turns what a shader reports into tables and constants, by copying and nothing else.

use super::compute::local_ids;
use super::{Bindings, Dword, Format, Memory, SamplerState, Surface};
use crate::artifact::{Binding, Buffer, ComputeLaunch, ConstantDelivery, Launch, OpaqueElement, PUSH_UNIT, Shader};

/// The objects that an application has bound.
pub trait Objects {
    /// A buffer surface of format `RAW`.
    fn buffer(&self, buffer: Buffer) -> Surface;
    /// The texture behind a uniform.
    fn texture(&self, uniform: OpaqueElement) -> Surface;
    /// The sampler state behind a uniform.
    fn sampler(&self, uniform: OpaqueElement) -> SamplerState;
    /// The image behind a uniform.
    fn image(&self, uniform: OpaqueElement) -> Surface;
    /// A colour attachment, or a null surface.
    fn render_target(&self, index: u32) -> Surface;
}

/// Builds a shader's tables and push constants.
pub fn bind(memory: &Memory, shader: &Shader, objects: &impl Objects) -> Bindings {
    let resources = &shader.resources;
    let surface = |binding: &Binding| match *binding {
        Binding::Buffer(buffer) => objects.buffer(buffer),
        Binding::Texture(uniform) => objects.texture(uniform),
        Binding::Image(uniform) => objects.image(uniform),
        Binding::PackedImage(uniform) => Surface { format: Format::R32_UINT, ..objects.image(uniform) },
        Binding::RenderTarget(index) => objects.render_target(index),
    };
    let mut push_constants = Vec::new();
    for range in &resources.push_ranges {
        let buffer = objects.buffer(range.buffer);
        let offsets = (range.start * PUSH_UNIT..(range.start + range.length) * PUSH_UNIT).step_by(4);
        let read = |offset| buffer.buffer_address(offset, 4).map_or(Dword::POISON, |at| memory.read_dword(at));
        push_constants.extend(offsets.map(read));
    }
    if let (Launch::Compute(launch), Some(kernel)) = (&shader.launch, shader.kernels.first())
        && launch.constant_delivery != ConstantDelivery::Inline
    {
        for thread in 0..launch.number_of_threads_in_gpgpu_thread_group {
            add_thread_block(&mut push_constants, launch, kernel.simd.into(), thread);
        }
    }
    Bindings {
        surfaces: resources.binding_table.iter().map(surface).collect(),
        samplers: resources.sampler_table.iter().map(|&uniform| objects.sampler(uniform)).collect(),
        push_constants,
    }
}

fn add_thread_block(constants: &mut Vec<Dword>, launch: &ComputeLaunch, simd: u32, thread: u32) {
    let unit = PUSH_UNIT as usize / 4;
    constants.extend(local_ids(launch, simd, thread, unit));
    if launch.per_thread_data.thread_index {
        constants.push(Dword::new(thread));
        constants.resize(constants.len().next_multiple_of(unit), Dword::POISON);
    }
}
