//! Vertex arrays: the `[vertex data]` section, rectangles, and constant attributes.

use rustc_hash::FxHashMap;

use super::file::Section;
use super::words::Words;
use super::{Failure, fail};
use crate::artifact::{Api, Attribute, ComponentType, Program, ValueType, VertexElement, VertexLaunch};
use crate::sim::{ComponentControl, Format, Memory, VertexElementState};

/// The values of one location of an input.
#[derive(Clone)]
pub(super) struct Column {
    name: String,
    /// Counted from the input's first location.
    location: u32,
    ty: ValueType,
    /// Each vertex's components, one after another, with two dwords for each of 64 bits.
    values: Vec<u32>,
}

impl Column {
    fn floats<const N: usize>(name: &str, vertices: &[[f32; N]]) -> Self {
        let ty = ValueType { component: ComponentType::Float, columns: 1, rows: N as u8 };
        Self {
            name: name.into(),
            location: 0,
            ty,
            values: vertices.as_flattened().iter().map(|value| value.to_bits()).collect(),
        }
    }

    /// Parses `NAME/TYPE/GLSL_TYPE` or `NAME/TYPE/COUNT`, with an optional `/MATRIX_COLUMN`.
    fn from_heading(heading: &str) -> Option<Self> {
        let mut parts = heading.split('/');
        let (name, scalar, shape) = (parts.next()?, parts.next()?, parts.next()?);
        // Narrow integers are widened here, as vertex fetch would.
        let scalar: ValueType = match scalar {
            "byte" | "short" => "int",
            "ubyte" | "ushort" => "uint",
            other => other,
        }
        .parse()
        .ok()?;
        let shape = shape.parse().ok().or_else(|| {
            Some(ValueType { rows: shape.parse().ok().filter(|rows| (1..=4).contains(rows))?, ..scalar })
        })?;
        let (name, element) = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            Some((name, index)) => (name, index.parse::<u16>().ok()?),
            None => (name, 0),
        };
        let column: u16 = parts.next().map_or(Some(0), |column| column.parse().ok())?;
        let location = u32::from(element) * u32::from(shape.columns) + u32::from(column);
        let ty = ValueType { rows: shape.rows, ..scalar };
        (scalar.component.size() >= 4).then(|| Self { name: name.into(), location, ty, values: Vec::new() })
    }

    /// Puts the values in memory. A constant has one vertex's, for all.
    fn upload(&self, memory: &mut Memory, is_constant: bool, upper_half: bool) -> VertexElementState {
        let bytes: Vec<_> = self.values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let buffer_address = memory.allocate(bytes.len() as u64);
        memory.write(buffer_address, &bytes, false);
        // Fetching 32-bit components converts nothing, so one family of formats serves.
        let formats = [Format::R32_UINT, Format::R32G32_UINT, Format::R32G32B32_UINT, Format::R32G32B32A32_UINT];
        let (vertex_size, offset) = (u32::from(self.ty.rows) * self.ty.component.size(), 16 * u32::from(upper_half));
        let dwords = (vertex_size.saturating_sub(offset) as usize / 4).min(4);
        let format = formats[dwords.max(1) - 1];
        let component_control = [0, 1, 2, 3].map(|n| match n {
            _ if n < dwords => ComponentControl::StoreSource,
            _ if self.ty.component.size() == 8 => ComponentControl::Store0,
            3 if self.ty.component == ComponentType::Float => ComponentControl::Store1Float,
            3 => ComponentControl::Store1Int,
            _ => ComponentControl::Store0,
        });
        let buffer_pitch = if is_constant { 0 } else { vertex_size };
        VertexElementState {
            buffer_address,
            buffer_size: bytes.len() as u32,
            buffer_pitch,
            offset,
            format,
            component_control,
            ..UNSOURCED
        }
    }
}

const UNSOURCED: VertexElementState = VertexElementState {
    buffer_address: 0,
    buffer_size: 0,
    buffer_pitch: 0,
    offset: 0,
    format: Format::R32G32B32A32_FLOAT,
    component_control: [ComponentControl::Store0; 4],
    instance_step_rate: None,
};

/// The columns of a `[vertex data]` section.
pub(super) fn parse(section: &Section) -> Result<Vec<Column>, Failure> {
    let mut lines = section.lines();
    let Some((line, headings)) = lines.next() else { return Ok(Vec::new()) };
    let column = |heading| {
        Column::from_heading(heading)
            .ok_or_else(|| Failure::Unsupported(format!("the column `{heading}`")).at_line(line))
    };
    let mut columns: Vec<_> = headings.split_whitespace().map(column).collect::<Result<_, _>>()?;
    for (line, row) in lines {
        let mut words = Words::new(row);
        for column in &mut columns {
            for _ in 0..column.ty.rows {
                let bits = words.bits(column.ty.component).map_err(|why| why.at_line(line))?;
                column.values.extend(&[bits as u32, (bits >> 32) as u32][..column.ty.component.size() as usize / 4]);
            }
        }
    }
    Ok(columns)
}

/// The arrays of a rectangle drawn as a strip. Without a name that piglit knows, location 0 is the position.
pub(super) fn rectangle(inputs: &[Attribute], rect: [f32; 4], texture_rect: Option<[f32; 4]>) -> Vec<Column> {
    let corners = |[x, y, width, height]: [f32; 4]| [[x, y], [x + width, y], [x, y + height], [x + width, y + height]];
    let named = |names: [&'static str; 2]| inputs.iter().filter(move |input| names.contains(&input.name.as_str()));
    let position = named(["gl_Vertex", "piglit_vertex"]).next().or(inputs.iter().find(|input| input.location == 0));
    let texture_coordinates =
        named(["gl_MultiTexCoord0", "piglit_texcoord"]).filter_map(|input| Some((input, texture_rect?)));
    let arrays = position.map(|input| (input, rect)).into_iter().chain(texture_coordinates);
    arrays.map(|(input, rect)| Column::floats(&input.name, &corners(rect))).collect()
}

/// The vertex elements that a shader asks for. An input with no array takes its constant value.
pub(super) fn elements(
    memory: &mut Memory,
    program: &Program,
    launch: &VertexLaunch,
    columns: &[Column],
    constants: &FxHashMap<String, [f32; 4]>,
) -> Result<Vec<VertexElementState>, Failure> {
    let inputs = &program.reflection.inputs;
    // In Vulkan a column of more than 16 bytes has two location numbers.
    let step = |input: &Attribute| match program.api {
        Api::Vulkan => (u32::from(input.ty.rows) * input.ty.component.size()).div_ceil(16),
        Api::OpenGl => 1,
    };
    let element = |&VertexElement { location, upper_half, .. }: &VertexElement| {
        let Some(location) = location else { return Ok(UNSOURCED) };
        let spans = |input: &&Attribute| {
            (input.location
                ..input.location + input.array_length.unwrap_or(1) * u32::from(input.ty.columns) * step(input))
                .contains(&location)
        };
        let Some(first) = inputs.iter().find(spans) else { fail!("no input has location {location}") };
        let feeds = |column: &&Column| {
            inputs
                .iter()
                .any(|input| input.name == column.name && input.location + column.location * step(input) == location)
        };
        let constant = constants.get(&first.name).copied().unwrap_or(match first.name.as_str() {
            "gl_Color" => [1.0; 4],
            "gl_Normal" => [0.0, 0.0, 1.0, 1.0],
            _ => [0.0, 0.0, 0.0, 1.0],
        });
        Ok(match columns.iter().find(feeds) {
            Some(column) => column.upload(memory, false, upper_half),
            None => Column::floats("", &[constant]).upload(memory, true, upper_half),
        })
    };
    launch.vertex_elements.iter().map(element).collect()
}
