//! The program as text: assembly, with everything else in comments.
//!
//! Without debug information it holds no path, time or version, so it can serve as a golden file.

use std::fmt::{self, Display, Formatter};

use super::fields::Field;
use super::{
    Attribute, Binding, BlockKind, Buffer, DebugInfo, Kernel, Launch, OpaqueElement, OpaqueKind, PUSH_UNIT, Program,
    Reflection, Shader, Uniform,
};
use crate::Target;
use crate::isa::{self, Listing};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "// target {}, {}", self.target, self.api)?;
        write_reflection(f, &self.reflection)?;
        for (row, dwords) in self.constant_dwords().collect::<Vec<_>>().chunks(8).enumerate() {
            let dwords: String = dwords.iter().map(|dword| format!(" {dword:08x}")).collect();
            writeln!(f, "// constant data at {}:{dwords}", row * 32)?;
        }
        for shader in &self.shaders {
            writeln!(f, "\n// {} shader", shader.stage())?;
            write_resources(f, shader, &self.reflection)?;
            write_launch(f, shader)?;
            for line in shader.pressure_peak.iter().flat_map(|peak| peak.explain(self.target)) {
                writeln!(f, "// {line}")?;
            }
            for kernel in &shader.kernels {
                write!(f, "\n// {} SIMD{}: ", shader.stage(), kernel.simd)?;
                write_kernel(f, kernel, self.target)?;
            }
        }
        Ok(())
    }
}

/// `[length]`, or nothing.
fn subscript(length: Option<u32>) -> String {
    match length {
        None => String::new(),
        Some(0) => "[]".into(),
        Some(length) => format!("[{length}]"),
    }
}

fn write_reflection(f: &mut Formatter<'_>, reflection: &Reflection) -> fmt::Result {
    for (direction, attributes) in [("in", &reflection.inputs), ("out", &reflection.outputs)] {
        for Attribute { name, ty, array_length, location, component, index } in attributes {
            let place = nonzero(&[("component", (*component).into()), ("index", (*index).into())]);
            writeln!(f, "// {direction} {ty} {name}{}: location {location}{place}", subscript(*array_length))?;
        }
    }
    for varying in &reflection.varyings {
        let dword = |dword: &Option<u16>| dword.map_or(" -".into(), |dword| format!(" {dword}"));
        let dwords: String = varying.vue_dwords.iter().map(dword).collect();
        writeln!(f, "// varying {} {}{}: dwords{dwords}", varying.ty, varying.name, subscript(varying.array_length))?;
    }
    for uniform in reflection.uniforms.iter().filter(|uniform| uniform.offset.is_some()) {
        writeln!(f, "// uniform {}", declaration(uniform))?;
    }
    for block in &reflection.blocks {
        let keyword = if block.kind == BlockKind::Uniform { "uniform" } else { "buffer" };
        let (name, length, set) = (&block.name, subscript(block.array_length), nonzero(&[("set", block.set)]));
        writeln!(f, "// {keyword} {name}{length}: binding {}{set}, {} bytes", block.binding, block.size)?;
        block.members.iter().try_for_each(|member| writeln!(f, "//     {}", declaration(member)))?;
    }
    for uniform in &reflection.opaque_uniforms {
        let binding = uniform.binding.map_or("no binding".into(), |binding| format!("binding {binding}"));
        let offset = if let OpaqueKind::AtomicCounter { offset } = uniform.kind { offset } else { 0 };
        let (length, rest) = (subscript(uniform.array_length), nonzero(&[("set", uniform.set), ("offset", offset)]));
        writeln!(f, "// uniform {} {}{length}: {binding}{rest}", uniform.type_name, uniform.name)?;
    }
    Ok(())
}

fn declaration(uniform: &Uniform) -> String {
    let matrix_stride = if uniform.row_major { "row stride" } else { "column stride" };
    let strides = nonzero(&[("array stride", uniform.array_stride), (matrix_stride, uniform.matrix_stride)]);
    let (length, offset) = (subscript(uniform.array_length), uniform.offset.unwrap_or(0));
    let initializer = match &uniform.initializer[..] {
        [] => String::new(),
        bits => format!(", initial bits {bits:x?}"),
    };
    format!("{} {}{length}: offset {offset}{strides}{initializer}", uniform.ty, uniform.name)
}

/// The fields that are not zero, each after a comma.
fn nonzero(fields: &[Field]) -> String {
    fields.iter().filter(|(_, value)| *value != 0).map(|(name, value)| format!(", {name} {value}")).collect()
}

fn write_resources(f: &mut Formatter<'_>, shader: &Shader, reflection: &Reflection) -> fmt::Result {
    let element = |named: Option<(&String, Option<u32>)>, element: u32| match named {
        Some((name, Some(_))) => format!("{name}[{element}]"),
        Some((name, None)) => name.clone(),
        None => "?".into(),
    };
    let opaque = |at: OpaqueElement| {
        element(
            reflection.opaque_uniforms.get(at.uniform as usize).map(|each| (&each.name, each.array_length)),
            at.element,
        )
    };
    let buffer = |buffer: Buffer| match buffer {
        Buffer::DefaultUniforms => "default uniforms".into(),
        Buffer::ConstantData => "constant data".into(),
        Buffer::Block { block, element: index } => {
            format!(
                "block {}",
                element(reflection.blocks.get(block as usize).map(|each| (&each.name, each.array_length)), index)
            )
        }
        Buffer::AtomicCounters { binding } => format!("atomic counters at binding {binding}"),
    };
    for range in &shader.resources.push_ranges {
        let [start, length] = [range.start, range.length].map(|units| u64::from(units) * u64::from(PUSH_UNIT));
        writeln!(f, "//     push: {}, bytes {start}..{}", buffer(range.buffer), start + length)?;
    }
    for (index, &binding) in shader.resources.binding_table.iter().enumerate() {
        let surface = match binding {
            Binding::Buffer(which) => buffer(which),
            Binding::Texture(uniform) => format!("texture {}", opaque(uniform)),
            Binding::Image(uniform) => format!("image {}", opaque(uniform)),
            Binding::PackedImage(uniform) => format!("image {} as R32_UINT", opaque(uniform)),
            Binding::RenderTarget(target) => format!("render target {target}"),
        };
        writeln!(f, "//     surface {index}: {surface}")?;
    }
    let mut samplers = shader.resources.sampler_table.iter().enumerate();
    samplers.try_for_each(|(index, &uniform)| writeln!(f, "//     sampler {index}: {}", opaque(uniform)))
}

fn write_launch(f: &mut Formatter<'_>, shader: &Shader) -> fmt::Result {
    match &shader.launch {
        Launch::Vertex(launch) => {
            for (index, element) in launch.vertex_elements.iter().enumerate() {
                let source = element.location.map_or("ids".into(), |location| format!("location {location}"));
                let enabled = (0..4).filter(|n| element.component_enables >> n & 1 == 1);
                let components: String = enabled.map(|n| ['x', 'y', 'z', 'w'][n]).collect();
                let half = if element.upper_half { " of the upper half" } else { "" };
                writeln!(f, "//     element {index}: {source}.{components}{half}")?;
            }
        }
        Launch::Fragment(launch) => {
            for (index, attribute) in launch.sbe.attributes.iter().enumerate() {
                let [(_, source), rest @ ..] = attribute.fields();
                writeln!(f, "//     attribute {index}: source {source}{}", nonzero(&rest))?;
            }
        }
        _ => {}
    }
    let fields =
        shader.launch.fields().into_iter().chain([("per_thread_scratch_space", shader.per_thread_scratch_space)]);
    fields.filter(|&(_, value)| value != 0).try_for_each(|(name, value)| match name.ends_with("mask") {
        true => writeln!(f, "//     {name} {value:#x}"),
        false => writeln!(f, "//     {name} {value}"),
    })
}

fn write_kernel(f: &mut Formatter<'_>, kernel: &Kernel, target: Target) -> fmt::Result {
    let figures = kernel.statistics;
    let rest = nonzero(&[("spills", figures.spills), ("fills", figures.fills)]);
    write!(f, "instructions {}, cycles {}, sends {}, ", figures.instructions, kernel.cycles(target), figures.sends)?;
    writeln!(f, "registers {}{rest}, dispatch start r{}", figures.registers, kernel.dispatch_grf_start_register)?;
    match (isa::decode(target, &kernel.code), &kernel.debug_info) {
        (Err(why), _) => writeln!(f, "// {why}"),
        (Ok(instructions), None) => Listing::new(target, &instructions).fmt(f),
        (Ok(instructions), Some(info)) => {
            write_with_source(f, &Listing::new(target, &instructions), instructions.len(), info)
        }
    }
}

/// Puts each line of source above its instructions, and the count of live registers before each of those.
fn write_with_source(f: &mut Formatter<'_>, listing: &Listing<'_>, length: usize, info: &DebugInfo) -> fmt::Result {
    let write_label =
        |f: &mut Formatter<'_>, index| listing.label(index).map_or(Ok(()), |label| writeln!(f, "{label}:"));
    writeln!(f, "// Each instruction follows the number of registers that are live after it.")?;
    let mut shown = None;
    for index in 0..length {
        write_label(f, index)?;
        if let Some(line) = info.line_of(index).filter(|&line| shown.replace(line) != Some(line)) {
            writeln!(f, "// {line}")?;
        }
        let live = info.instructions.get(index).map_or(0, |instruction| instruction.live_registers);
        writeln!(f, "/*{live:3}*/ {}", listing.line(index))?;
    }
    write_label(f, length)
}
