//! A loader: it turns what a shader reports into tables and constants, by copying and nothing else.

use super::{Bindings, Dword, Format, Memory, SamplerState, Surface};
use crate::artifact::{Binding, Buffer, ComputeLaunch, Launch, OpaqueElement, PUSH_UNIT, Shader};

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
    if let (Launch::Compute(launch), Some(kernel)) = (&shader.launch, shader.kernels.first()) {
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
    let pad = |constants: &mut Vec<Dword>| {
        constants.resize(constants.len().next_multiple_of(PUSH_UNIT as usize / 4), Dword::POISON);
    };
    let [width, height, _] = launch.local_size;
    for axis in 0..usize::from(launch.per_thread_data.local_id_axes) {
        let id = |index: u32| [index % width, index / width % height, index / width / height][axis];
        let pairs = (thread * simd..(thread + 1) * simd).step_by(2);
        constants.extend(pairs.map(|index| Dword::new(id(index) | id(index + 1) << 16)));
        pad(constants);
    }
    if launch.per_thread_data.thread_index {
        constants.push(Dword::new(thread));
        pad(constants);
    }
}
