//! A program as named constants, before they are spelled in C or Rust.

use std::collections::HashSet;

use super::fields::Field;
use super::{
    AttributeDetail, Binding, Buffer, FORMAT_VERSION, Launch, OpaqueElement, OpaqueKind, PREFETCH_BYTES, Program,
    Reflection, Shader, Uniform,
};

/// What a row of a table stands for.
#[derive(Clone, Copy, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Kind {
    DefaultUniforms,
    ConstantData,
    Block,
    AtomicCounters,
    Texture,
    Image,
    PackedImage,
    RenderTarget,
    Sampler,
}

/// The type of a table's rows. All fields are 32-bit numbers.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub rust_name: &'static str,
    pub c_name: &'static str,
    pub fields: &'static [&'static str],
}

const RESOURCE: Row = Row { rust_name: "Resource", c_name: "resource", fields: &["kind", "index", "element"] };
const PUSH_RANGE: Row =
    Row { rust_name: "PushRange", c_name: "push_range", fields: &["kind", "index", "element", "start", "length"] };
const VERTEX_ELEMENT: Row = Row {
    rust_name: "VertexElement",
    c_name: "vertex_element",
    fields: &["fetch", "location", "upper_half", "component_enables"],
};
const ATTRIBUTE: Row = Row {
    rust_name: "Attribute",
    c_name: "attribute",
    fields: &["source_attribute", "swizzle_select", "component_override", "constant_source"],
};
pub(super) const ROWS: [Row; 4] = [RESOURCE, PUSH_RANGE, VERTEX_ELEMENT, ATTRIBUTE];

pub(super) enum Value {
    Number(u32),
    Bytes(Vec<u8>),
    Table(Row, Vec<Vec<u32>>),
}

/// Constants that belong together.
pub(super) struct Group {
    pub heading: String,
    /// Each name is in capitals, and unique in the program.
    pub constants: Vec<(String, Value)>,
}

/// Every constant of a program.
pub(super) fn of(program: &Program) -> Vec<Group> {
    let mut list = List::default();
    list.heading("What to copy to memory");
    list.numbers(
        "",
        &[("format_version", FORMAT_VERSION), ("default_uniforms_size", program.reflection.default_uniforms_size)],
    );
    let mut code = program.code_image();
    code.resize(code.len() + PREFETCH_BYTES, 0);
    list.bytes("code", code);
    list.bytes("constant_data", program.constant_data.clone());
    list.bytes("initial_uniforms", program.initial_uniforms());
    let mut starts = program.kernel_start_pointers();
    for shader in &program.shaders {
        list.shader(shader, &mut starts);
    }
    list.reflection(&program.reflection);
    list.groups.retain(|group| !group.constants.is_empty());
    list.groups
}

/// `text` in capitals, with one underscore for each run of other characters than letters and digits.
pub(super) fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_uppercase()
}

#[derive(Default)]
struct List {
    groups: Vec<Group>,
    taken: HashSet<String>,
}

impl List {
    fn heading(&mut self, heading: &str) {
        self.groups.push(Group { heading: heading.into(), constants: Vec::new() });
    }

    fn add(&mut self, name: &str, value: Value) {
        let name = identifier(name);
        self.taken.insert(name.clone());
        self.groups.last_mut().expect("a heading comes first").constants.push((name, value));
    }

    /// Adds `OWNER_FIELD` for each field. An owner whose names are taken gets a number, the same for all of them.
    fn numbers(&mut self, owner: &str, fields: &[Field]) {
        let is_free = |owner: &String| {
            fields.iter().all(|(field, _)| !self.taken.contains(&identifier(&format!("{owner} {field}"))))
        };
        let numbered = (2..).map(|number| format!("{owner} {number}"));
        let owner = std::iter::once(owner.to_owned()).chain(numbered).find(is_free).expect("numbers never run out");
        for (field, value) in fields {
            self.add(&format!("{owner} {field}"), Value::Number(*value));
        }
    }

    fn bytes(&mut self, name: &str, bytes: Vec<u8>) {
        self.numbers(name, &[("size", bytes.len() as u32)]);
        self.add(name, Value::Bytes(bytes));
    }

    fn table<const N: usize>(&mut self, name: &str, row: Row, rows: impl Iterator<Item = [u32; N]>) {
        let rows: Vec<_> = rows.map(Vec::from).collect();
        self.numbers(name, &[("count", rows.len() as u32)]);
        self.add(name, Value::Table(row, rows));
    }

    fn shader(&mut self, shader: &Shader, starts: &mut impl Iterator<Item = usize>) {
        let (stage, resources) = (shader.stage().to_string(), &shader.resources);
        self.heading(&format!("The {stage} shader"));
        let mut widths = Vec::new();
        for (kernel, start) in shader.kernels.iter().zip(starts) {
            let start_register = kernel.dispatch_grf_start_register.into();
            widths.push((kernel.simd, [1, start as u32, kernel.code.len() as u32, start_register]));
        }
        let kernel_fields = ["enable", "kernel_start_pointer", "kernel_size", "dispatch_grf_start_register"];
        if matches!(shader.launch, Launch::Fragment(_)) {
            // Every width has its names, so that a loader still builds when an edit gains or loses one.
            for simd in [8, 16, 32] {
                let values = widths.iter().find(|(width, _)| *width == simd).map_or([0; 4], |&(_, values)| values);
                self.numbers(
                    &format!("{stage} simd{simd}"),
                    &kernel_fields.into_iter().zip(values).collect::<Vec<_>>(),
                );
            }
        } else if let Some(&(simd, values)) = widths.first() {
            self.numbers(&stage, &[("simd", simd.into())]);
            self.numbers(&stage, &kernel_fields.into_iter().zip(values).skip(1).collect::<Vec<_>>());
        }
        self.numbers(&stage, &[("per_thread_scratch_space", shader.per_thread_scratch_space)]);
        self.numbers(&stage, &shader.launch.fields());

        let push_ranges = resources.push_ranges.iter().map(|range| {
            let [kind, index, element] = buffer_row(range.buffer);
            [kind, index, element, range.start, range.length]
        });
        self.table(&format!("{stage} push_ranges"), PUSH_RANGE, push_ranges);
        self.table(&format!("{stage} binding_table"), RESOURCE, resources.binding_table.iter().map(binding_row));
        let samplers = resources.sampler_table.iter().map(|&uniform| opaque_row(Kind::Sampler, uniform));
        self.table(&format!("{stage} sampler_table"), RESOURCE, samplers);
        match &shader.launch {
            Launch::Vertex(launch) => {
                let elements = launch.vertex_elements.iter().map(|element| {
                    let (fetch, location) = (element.location.is_some().into(), element.location.unwrap_or(0));
                    [fetch, location, element.upper_half.into(), element.component_enables.into()]
                });
                self.table("vertex elements", VERTEX_ELEMENT, elements);
            }
            Launch::Fragment(launch) => {
                let row = |attribute: &AttributeDetail| attribute.fields().map(|(_, value)| value);
                self.table("fragment attributes", ATTRIBUTE, launch.sbe.attributes.iter().map(row));
            }
            _ => {}
        }
    }

    fn reflection(&mut self, reflection: &Reflection) {
        self.heading("Inputs and outputs");
        for (direction, attributes) in [("input", &reflection.inputs), ("output", &reflection.outputs)] {
            for attribute in attributes {
                self.numbers(&format!("{direction} {}", attribute.name), &[("location", attribute.location)]);
            }
        }
        self.heading("Default uniforms");
        reflection.uniforms.iter().for_each(|uniform| self.uniform(uniform));
        self.heading("Samplers, images and atomic counters");
        for (index, uniform) in (0..).zip(&reflection.opaque_uniforms) {
            let mut fields = vec![("index", index), ("set", uniform.set), ("binding", uniform.binding.unwrap_or(0))];
            fields.extend(uniform.array_length.map(|length| ("length", length)));
            if let OpaqueKind::AtomicCounter { offset } = uniform.kind {
                fields.push(("offset", offset));
            }
            self.numbers(&format!("uniform {}", uniform.name), &fields);
        }
        for (index, block) in (0..).zip(&reflection.blocks) {
            self.heading(&format!("The block {}", identifier(&block.name)));
            let mut fields =
                vec![("index", index), ("set", block.set), ("binding", block.binding), ("size", block.size)];
            fields.extend(block.array_length.map(|length| ("length", length)));
            self.numbers(&format!("block {}", block.name), &fields);
            block.members.iter().for_each(|member| self.uniform(member));
        }
    }

    fn uniform(&mut self, uniform: &Uniform) {
        let mut fields = vec![("offset", uniform.offset.unwrap_or(UNUSED))];
        if let Some(length) = uniform.array_length {
            fields.extend([("length", length), ("array_stride", uniform.array_stride)]);
        }
        if uniform.ty.columns > 1 {
            fields.extend([("matrix_stride", uniform.matrix_stride), ("row_major", uniform.row_major.into())]);
        }
        self.numbers(&format!("uniform {}", uniform.name), &fields);
    }
}

/// The offset of a uniform that no kernel reads.
pub(super) const UNUSED: u32 = u32::MAX;

fn buffer_row(buffer: Buffer) -> [u32; 3] {
    match buffer {
        Buffer::DefaultUniforms => [Kind::DefaultUniforms as u32, 0, 0],
        Buffer::ConstantData => [Kind::ConstantData as u32, 0, 0],
        Buffer::Block { block, element } => [Kind::Block as u32, block, element],
        Buffer::AtomicCounters { binding } => [Kind::AtomicCounters as u32, binding, 0],
    }
}

fn opaque_row(kind: Kind, at: OpaqueElement) -> [u32; 3] {
    [kind as u32, at.uniform, at.element]
}

fn binding_row(binding: &Binding) -> [u32; 3] {
    match *binding {
        Binding::Buffer(buffer) => buffer_row(buffer),
        Binding::Texture(uniform) => opaque_row(Kind::Texture, uniform),
        Binding::Image(uniform) => opaque_row(Kind::Image, uniform),
        Binding::PackedImage(uniform) => opaque_row(Kind::PackedImage, uniform),
        Binding::RenderTarget(index) => [Kind::RenderTarget as u32, index, 0],
    }
}
