//! The values of a program's uniforms, set by name through its reflection.

use rustc_hash::FxHashMap;

use super::fixed_function::DriverState;
use super::{Failure, fail};
use crate::Stage;
use crate::artifact::{BlockKind, Buffer, ComponentType, OpaqueElement, Program, Uniform, ValueType};
use crate::sim::{Format, Memory, Surface};

/// The largest buffer that a test may have.
const MAX_BUFFER: u32 = 256 << 20;

/// A new buffer of zeros.
pub(super) fn zeroed_buffer(memory: &mut Memory, size: u32) -> Result<Surface, Failure> {
    if size > MAX_BUFFER {
        fail!("a buffer of {size} bytes is past the limit of {MAX_BUFFER}");
    }
    let address = memory.allocate(size.into());
    memory.write(address, &vec![0; size as usize], false);
    Ok(Surface::buffer(Format::RAW, address, size))
}

pub(super) struct Uniforms<'a> {
    program: &'a Program,
    buffers: FxHashMap<Buffer, Surface>,
    units: FxHashMap<OpaqueElement, u32>,
    /// The element of an array of blocks that `set` writes.
    pub block_element: u32,
}

/// Splits a final subscript from a name.
fn subscripted(name: &str) -> Option<(&str, u32)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok()?))
}

/// The element of the uniform `candidate` that `name` means, if any.
fn element_named(name: &str, candidate: &str) -> Option<u32> {
    if name == candidate {
        Some(0)
    } else {
        subscripted(name).filter(|&(array, _)| array == candidate).map(|(_, index)| index)
    }
}

impl<'a> Uniforms<'a> {
    pub fn new(memory: &mut Memory, program: &'a Program) -> Result<Self, Failure> {
        let reflection = &program.reflection;
        let defaults = zeroed_buffer(memory, reflection.default_uniforms_size.next_multiple_of(4))?;
        for uniform in &reflection.uniforms {
            store(memory, &defaults, uniform, 0, uniform.initializer.iter().copied());
        }
        let mut buffers = FxHashMap::from_iter([(Buffer::DefaultUniforms, defaults)]);
        for (index, block) in (0..).zip(&reflection.blocks).filter(|(_, block)| block.kind == BlockKind::Uniform) {
            for element in 0..block.array_length.unwrap_or(1) {
                buffers.insert(
                    Buffer::Block { block: index, element },
                    zeroed_buffer(memory, block.size.next_multiple_of(16))?,
                );
            }
        }
        let mut this = Self { program, buffers, units: FxHashMap::default(), block_element: 0 };
        this.load_constants(memory, program)?;
        Ok(this)
    }

    pub fn load_constants(&mut self, memory: &mut Memory, program: &Program) -> Result<(), Failure> {
        let constants = zeroed_buffer(memory, program.constant_data.len().next_multiple_of(4) as u32)?;
        memory.write(constants.base_address, &program.constant_data, false);
        self.buffers.insert(Buffer::ConstantData, constants);
        Ok(())
    }

    /// The default block, the constant data or a uniform block.
    pub fn buffer(&self, buffer: Buffer) -> Option<Surface> {
        self.buffers.get(&buffer).copied()
    }

    /// The texture or image unit that an opaque uniform names.
    pub fn unit(&self, element: OpaqueElement) -> u32 {
        let binding = self.program.reflection.opaque_uniforms[element.uniform as usize].binding;
        self.units.get(&element).copied().unwrap_or_else(|| binding.map_or(0, |first| first + element.element))
    }

    /// The buffer, uniform and element that a name or a location stands for.
    fn find(&self, name: &str) -> Option<(Buffer, &'a Uniform, u32)> {
        let reflection = &self.program.reflection;
        let defaults = reflection.uniforms.iter().map(|uniform| (Buffer::DefaultUniforms, uniform));
        let blocks = (0..).zip(&reflection.blocks).filter(|(_, block)| block.kind == BlockKind::Uniform);
        let members = blocks.flat_map(|(index, block)| {
            let element = if block.array_length.is_some() { self.block_element } else { 0 };
            block.members.iter().map(move |member| (Buffer::Block { block: index, element }, member))
        });
        let location = name.parse::<u32>().ok();
        defaults.chain(members).find_map(|(buffer, uniform)| {
            let element = match location {
                Some(location) => {
                    location.checked_sub(uniform.location?).filter(|&n| n < uniform.array_length.unwrap_or(1))
                }
                None => element_named(name, &uniform.name),
            };
            Some((buffer, uniform, element?))
        })
    }

    pub fn set(&mut self, memory: &mut Memory, name: &str, ty: ValueType, values: &[u64]) -> Result<(), Failure> {
        let mut opaque = (0..).zip(&self.program.reflection.opaque_uniforms);
        if let Some(element) = opaque
            .find_map(|(uniform, each)| Some(OpaqueElement { uniform, element: element_named(name, &each.name)? }))
        {
            self.units.insert(element, values[0] as u32);
            return Ok(());
        }
        let Some((buffer, uniform, element)) = self.find(name) else { fail!("the program has no uniform `{name}`") };
        // As in piglit, a member of a block may be written as any type.
        let is_typed = buffer == Buffer::DefaultUniforms;
        let Some(buffer) = self.buffers.get(&buffer) else { fail!("the block has no element {}", self.block_element) };
        let is_bool = uniform.ty.component == ComponentType::Bool;
        if is_typed
            && (ty.columns, ty.rows, ty.component.size())
                != (uniform.ty.columns, uniform.ty.rows, uniform.ty.component.size())
        {
            fail!("`{name}` has type {}, not {ty}", uniform.ty);
        }
        let is_false =
            |bits: u64| is_bool && ty.component == ComponentType::Float && f32::from_bits(bits as u32) == 0.0;
        store(memory, buffer, uniform, element, values.iter().map(|&bits| if is_false(bits) { 0 } else { bits }));
        Ok(())
    }

    /// Points a subroutine uniform at a function.
    pub fn choose(&mut self, memory: &mut Memory, stage: Stage, uniform: &str, function: &str) -> Result<(), Failure> {
        let mut subroutines = self.program.reflection.subroutines.iter();
        let Some(chosen) = subroutines.find(|each| each.stage == stage && each.name == function) else {
            fail!("the {stage} shader has no subroutine `{function}`");
        };
        let ty = ValueType { component: ComponentType::Uint, columns: 1, rows: 1 };
        self.set(memory, &format!("{stage}:{uniform}"), ty, &[chosen.index.into()])
    }

    /// Writes the uniforms that a driver supplies.
    pub fn set_reserved(&self, memory: &mut Memory, state: &DriverState) {
        let reserved = self.program.reflection.uniforms.iter().filter(|uniform| uniform.name.starts_with("gl_"));
        // A script chooses the view itself.
        for uniform in reserved.filter(|uniform| uniform.offset.is_some() && uniform.name != "gl_ViewIndex") {
            let mut values = state.value(&uniform.name);
            values.resize(values.len().max((uniform.ty.columns * uniform.ty.rows).into()), 0.0);
            let bits = |&value: &f64| match uniform.ty.component {
                ComponentType::Float => (value as f32).to_bits().into(),
                _ => value as u64,
            };
            store(memory, &self.buffers[&Buffer::DefaultUniforms], uniform, 0, values.iter().map(bits).cycle());
        }
    }

    /// Checks what `glGetActiveUniformsiv` would report.
    pub fn check(&self, name: &str, property: &str, expected: &str) -> Result<(), Failure> {
        let Some((buffer, uniform, _)) = self.find(name) else { fail!("the program has no uniform `{name}`") };
        let in_block = |value: u32| if buffer == Buffer::DefaultUniforms { "-1".into() } else { value.to_string() };
        let found = match property {
            "GL_UNIFORM_TYPE" => type_enumerant(uniform.ty),
            "GL_UNIFORM_SIZE" => uniform.array_length.unwrap_or(1).to_string(),
            "GL_UNIFORM_OFFSET" => in_block(uniform.offset.unwrap_or(0)),
            "GL_UNIFORM_ARRAY_STRIDE" => in_block(uniform.array_stride),
            "GL_UNIFORM_MATRIX_STRIDE" => in_block(uniform.matrix_stride),
            "GL_UNIFORM_IS_ROW_MAJOR" => u8::from(uniform.row_major).to_string(),
            _ => return Err(Failure::Unsupported(format!("the property `{property}`"))),
        };
        if found != expected {
            fail!("{property} of `{name}` is {found}, not {expected}");
        }
        Ok(())
    }
}

fn store(memory: &mut Memory, buffer: &Surface, uniform: &Uniform, element: u32, values: impl Iterator<Item = u64>) {
    let size = uniform.ty.component.size();
    for (offset, bits) in uniform.component_offsets(element).zip(values) {
        let Some(address) = buffer.buffer_address(offset, size) else { break };
        memory.write(address, &bits.to_le_bytes()[..size as usize], false);
    }
}

/// OpenGL's name for a type, such as `GL_FLOAT_MAT2x3`.
fn type_enumerant(ty: ValueType) -> String {
    let scalar = ValueType { columns: 1, rows: 1, ..ty }.to_string().replace("uint", "unsigned_int").to_uppercase();
    match (ty.columns, ty.rows) {
        (1, 1) => format!("GL_{scalar}"),
        (1, rows) => format!("GL_{scalar}_VEC{rows}"),
        (columns, rows) if columns == rows => format!("GL_{scalar}_MAT{rows}"),
        (columns, rows) => format!("GL_{scalar}_MAT{columns}x{rows}"),
    }
}
