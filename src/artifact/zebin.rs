//! A compute shader as a *zebin*: the file that Intel's Level Zero and OpenCL runtime loads.
//!
//! The kernel is called `main`. Its arguments are the blocks, then the buffers of atomic counters, then the default
//! uniforms. Their order follows from the source alone, so an argument stays even when it is optimized away.

use std::collections::BTreeSet;
use std::fmt::Write;

use object::elf;

use super::elf::{Section, write};
use super::{
    Binding, Buffer, ComputeLaunch, ConstantDelivery, Kernel, Launch, OpaqueKind, PUSH_UNIT, Program, Shader, Uniform,
};
use crate::Target;
use crate::isa::{self, SharedFunction};

const ZE_INFO: elf::SectionType = elf::SectionType(0xff00_0011);
const NOTE_OWNER: &[u8; 8] = b"IntelGT\0";
const NOTE_CORE_FAMILY: u32 = 2;
/// The runtime's limit on a work group, which is half the hardware's.
const TGL_MAX_INVOCATIONS: u32 = 512;
const GROUP_COUNT: &str = "gl_NumWorkGroups";

/// Why Intel's compute runtime cannot launch a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum ZebinError {
    #[error("a zebin holds one compute shader, and no other stage")]
    NotCompute,
    #[error("a zebin cannot carry the texture, sampler or image `{0}`; only buffers and uniforms")]
    Opaque(String),
    #[error(
        "a zebin cannot carry the `length()` of a buffer's array, which the runtime rounds up; pass it as a uniform"
    )]
    BufferLength,
    #[error(
        "a zebin cannot carry default uniforms that are indexed at run time or too large to push \
         (over 32 bytes on dg2 and bmg); put them in a block"
    )]
    UniformsInMemory,
    #[error("a zebin cannot carry `{0}`, which only a graphics driver supplies")]
    DriverUniform(String),
    #[error("a zebin cannot carry the array of blocks `{0}`, which has no fixed length")]
    UnsizedArray(String),
    #[error("on tgl, Intel's runtime takes work groups of at most {TGL_MAX_INVOCATIONS} invocations, not {0}")]
    GroupSize(u32),
    #[error("the program was not compiled with `Options::compute_runtime`")]
    NotForRuntime,
}

impl Program {
    /// The program as a file for Intel's compute runtime. It must be compiled with
    /// [`Options::compute_runtime`](crate::Options::compute_runtime).
    pub fn to_zebin(&self) -> Result<Vec<u8>, ZebinError> {
        let [shader @ Shader { launch: Launch::Compute(launch), kernels, .. }] = &self.shaders[..] else {
            return Err(ZebinError::NotCompute);
        };
        let kernel = kernels.first().ok_or(ZebinError::NotCompute)?;
        let arguments = Arguments::of(self, shader)?;
        check_delivery(self.target, shader, launch, kernel)?;
        let info = describe(self.target, shader, launch, kernel, &arguments);
        let core_family: u32 = match self.target {
            Target::Tgl => 18,
            Target::Dg2 => 0x0c07,
            Target::Bmg => 0x0c09,
        };
        let header = [NOTE_OWNER.len() as u32, 4, NOTE_CORE_FAMILY].map(u32::to_le_bytes);
        let note = [header.as_flattened(), NOTE_OWNER, &core_family.to_le_bytes()].concat();
        let mut sections = vec![
            Section::code(".text.main".into(), &kernel.code),
            Section::other(".ze_info", ZE_INFO, info.as_bytes()),
            Section::other(".note.intelgt.compat", elf::SHT_NOTE, &note),
        ];
        sections.extend((!self.constant_data.is_empty()).then(|| Section::data(".data.const", &self.constant_data)));
        Ok(write(1, &sections))
    }
}

fn check_delivery(target: Target, shader: &Shader, launch: &ComputeLaunch, kernel: &Kernel) -> Result<(), ZebinError> {
    let invocations = launch.local_size.iter().product();
    if target == Target::Tgl && invocations > TGL_MAX_INVOCATIONS {
        return Err(ZebinError::GroupSize(invocations));
    }
    let pushes_buffers = shader.resources.push_ranges.iter().any(|range| range.buffer != Buffer::DefaultUniforms);
    if pushes_buffers || launch.per_thread_data.thread_index || launch.constant_delivery == ConstantDelivery::Curbe {
        return Err(ZebinError::NotForRuntime);
    }
    // With no texture bound, the only thing to ask of the sampler is the size of a buffer.
    let instructions = isa::decode(target, &kernel.code).unwrap_or_default();
    let mut sends = instructions.iter().filter_map(|instruction| instruction.send_fields());
    match sends.any(|send| { send.descriptor.unit } == SharedFunction::Sampler) {
        true => Err(ZebinError::BufferLength),
        false => Ok(()),
    }
}

/// The entries of two YAML lists, each as its keys and values.
#[derive(Default)]
struct Arguments {
    payload: Vec<Vec<(&'static str, String)>>,
    binding_table: Vec<Vec<(&'static str, String)>>,
    count: u32,
}

macro_rules! entry {
    ($($key:ident: $value:expr),*) => { vec![$((stringify!($key), $value.to_string())),*] };
}

impl Arguments {
    fn of(program: &Program, shader: &Shader) -> Result<Self, ZebinError> {
        let mut arguments = Self::default();
        let mut table = Vec::new();
        for (index, &binding) in shader.resources.binding_table.iter().enumerate() {
            match binding {
                Binding::Buffer(Buffer::DefaultUniforms) => return Err(ZebinError::UniformsInMemory),
                Binding::Buffer(Buffer::ConstantData) => {
                    arguments.payload.push(entry![arg_type: "const_base", offset: 0, size: 0, bti_value: index]);
                }
                Binding::Buffer(_) => {}
                Binding::Texture(at) | Binding::Image(at) | Binding::PackedImage(at) => {
                    let uniform = program.reflection.opaque_uniforms.get(at.uniform as usize);
                    return Err(ZebinError::Opaque(uniform.map(|uniform| uniform.name.clone()).unwrap_or_default()));
                }
                Binding::RenderTarget(_) => return Err(ZebinError::NotCompute),
            }
            table.push(binding);
        }
        for buffer in buffers(program)? {
            arguments.add_buffer(&mut table, Binding::Buffer(buffer));
        }
        for uniform in &program.reflection.uniforms {
            arguments.add_uniform(shader, uniform)?;
        }
        Ok(arguments)
    }

    /// A buffer that the kernel never uses gets an index past the kernel's own.
    fn add_buffer(&mut self, table: &mut Vec<Binding>, buffer: Binding) {
        let index = table.iter().position(|&binding| binding == buffer).unwrap_or_else(|| {
            table.push(buffer);
            table.len() - 1
        });
        self.payload.push(entry![
            arg_type: "arg_bypointer", offset: 0, size: 0, arg_index: self.count,
            addrmode: "stateful", addrspace: "global", access_type: "readwrite"
        ]);
        self.binding_table.push(entry![bti_value: index, arg_index: self.count]);
        self.count += 1;
    }

    /// The host passes the components with no padding, and the runtime copies each run of them to its place.
    fn add_uniform(&mut self, shader: &Shader, uniform: &Uniform) -> Result<(), ZebinError> {
        let runs = runs(shader, uniform);
        match (uniform.name.as_str(), &runs[..]) {
            (name, []) if name.starts_with("gl_") => return Ok(()),
            (GROUP_COUNT, &[Run { source: 0, offset, size }]) => {
                self.payload.push(entry![arg_type: "group_count", offset: offset, size: size]);
                return Ok(());
            }
            (name, _) if name.starts_with("gl_") => return Err(ZebinError::DriverUniform(name.into())),
            _ => {}
        }
        for Run { source, offset, size } in if runs.is_empty() { vec![Run::default()] } else { runs } {
            self.payload.push(entry![
                arg_type: "arg_byvalue", offset: offset, size: size, arg_index: self.count, source_offset: source
            ]);
        }
        self.count += 1;
        Ok(())
    }
}

/// The buffers that the host passes, in order.
fn buffers(program: &Program) -> Result<Vec<Buffer>, ZebinError> {
    let mut buffers = Vec::new();
    for (index, block) in (0..).zip(&program.reflection.blocks) {
        if block.array_length == Some(0) {
            return Err(ZebinError::UnsizedArray(block.name.clone()));
        }
        buffers.extend((0..block.array_length.unwrap_or(1)).map(|element| Buffer::Block { block: index, element }));
    }
    let opaque = program.reflection.opaque_uniforms.iter();
    let counters = opaque.filter(|uniform| matches!(uniform.kind, OpaqueKind::AtomicCounter { .. }));
    let bindings: BTreeSet<_> = counters.map(|counter| counter.binding.unwrap_or(0)).collect();
    buffers.extend(bindings.into_iter().map(|binding| Buffer::AtomicCounters { binding }));
    Ok(buffers)
}

/// Bytes that are consecutive both in an argument and in the cross-thread data.
#[derive(Clone, Copy, Default)]
struct Run {
    source: u32,
    offset: u32,
    size: u32,
}

fn runs(shader: &Shader, uniform: &Uniform) -> Vec<Run> {
    let size = uniform.ty.component.size();
    let (mut runs, mut pushed_before) = (Vec::<Run>::new(), 0);
    for range in &shader.resources.push_ranges {
        let pushed = range.start * PUSH_UNIT..(range.start + range.length) * PUSH_UNIT;
        for (component, offset) in (0..).zip(uniform.component_offsets(0)).filter(|(_, offset)| pushed.contains(offset))
        {
            let (source, offset) = (component * size, pushed_before + offset - pushed.start);
            match runs.last_mut() {
                Some(last) if (last.source + last.size, last.offset + last.size) == (source, offset) => {
                    last.size += size
                }
                _ => runs.push(Run { source, offset, size }),
            }
        }
        pushed_before += range.length * PUSH_UNIT;
    }
    runs
}

/// The `.ze_info` section. It holds only numbers and fixed words, so nothing needs quoting.
fn describe(target: Target, shader: &Shader, launch: &ComputeLaunch, kernel: &Kernel, arguments: &Arguments) -> String {
    let mut environment = entry![
        simd_size: kernel.simd,
        grf_count: target.hardware().grf_count,
        disable_mid_thread_preemption: true,
        barrier_count: u8::from(launch.barrier_enable),
        slm_size: launch.shared_local_memory_size,
        required_work_group_size: format!("{:?}", launch.local_size)
    ];
    if launch.constant_delivery == ConstantDelivery::Inline {
        // A kernel asks for local ids only if the walker can make them, so it needs no code to load them from memory.
        environment.extend(entry![inline_data_payload_size: PUSH_UNIT, work_group_walk_order_dimensions: "[0, 1, 2]"]);
    }
    let axis_size = (u32::from(kernel.simd) * 2).next_multiple_of(target.grf_bytes());
    let ids_size = u32::from(launch.per_thread_data.local_id_axes) * axis_size;
    let local_ids = (ids_size > 0).then(|| entry![arg_type: "local_id", offset: 0, size: ids_size]);
    let scratch_size = shader.per_thread_scratch_space;
    let scratch = (scratch_size > 0).then(|| entry![type: "scratch", usage: "single_space", size: scratch_size]);
    let lists = [
        ("payload_arguments", &arguments.payload[..]),
        ("binding_table_indices", &arguments.binding_table),
        ("per_thread_payload_arguments", local_ids.as_slice()),
        ("per_thread_memory_buffers", scratch.as_slice()),
    ];
    let mut yaml = String::from("version: '1.8'\nkernels:\n  - name: main\n    execution_env:\n");
    let mut add =
        |lead: &str, key: &str, value: &str| writeln!(yaml, "{lead}{key}:{value}").expect("a string takes any text");
    environment.iter().for_each(|(key, value)| add("      ", key, &format!(" {value}")));
    for (name, entries) in lists.into_iter().filter(|(_, entries)| !entries.is_empty()) {
        add("    ", name, "");
        for (position, (key, value)) in entries.iter().flat_map(|entry| entry.iter().enumerate()) {
            add(if position == 0 { "      - " } else { "        " }, key, &format!(" {value}"));
        }
    }
    yaml
}
