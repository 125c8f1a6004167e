//! The commands of a `[test]` section.

use std::str::FromStr;

use super::fixed_function::Matrix;
use super::probe::{PixelProbe, WordProbe, scalar_type};
use super::texture::{Parameter, TextureSpec, internal_format};
use super::words::Words;
use super::{Failure, fail};
use crate::Stage;
use crate::artifact::{ComponentType, ValueType};
use crate::sim::{BlendFactor, Format, Topology};

/// One line of a script.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's documentation covers its fields")]
pub enum Command {
    /// `link success` or `link error`.
    ExpectLink(bool),
    /// A command that changes nothing here, such as `memory barrier`: each draw ends before the next starts.
    Nothing,
    /// `uniform`, with the bits of each component.
    Uniform { ty: ValueType, name: String, values: Vec<u64> },
    /// `subuniform`: the function that a subroutine uniform calls.
    Subroutine { stage: Stage, uniform: String, function: String },
    /// `ubo array index`: the element of an array of blocks that `uniform` sets.
    BlockElement(u32),
    /// `active uniform`: a check on the reflection.
    ActiveUniform { name: String, property: String, expected: String },
    /// `ssbo`, `atomic counters` or `atomic counter buffer`: a new buffer of zeros.
    Buffer { kind: BufferKind, binding: u32, size: u32 },
    /// `ssbo subdata` or `atomic counter`.
    Store { kind: BufferKind, binding: u32, offset: u32, bytes: Vec<u8> },
    /// `texture`: a new texture in a unit.
    Texture(TextureSpec),
    /// `texparameter`, for the last texture that was made.
    TextureParameter(Parameter),
    /// `image texture`: binds a unit's texture as the image of the same number.
    Image { unit: u32, format: Format },
    /// `fb tex`, with a texture unit for each colour attachment, or `fb winsys`, with none. With no `layer`, the
    /// shader chooses one.
    Framebuffer { units: Option<Vec<u32>>, level: u32, layer: Option<u32> },
    /// `clear color`.
    ClearColor([f32; 4]),
    /// `clear depth`.
    ClearDepth(f32),
    /// `clear`.
    Clear,
    /// `enable` or `disable`.
    Switch(Capability, bool),
    /// `blend func`, with the source and destination factors.
    BlendFunction([BlendFactor; 2]),
    /// `provoking vertex`: whether it is the last.
    ProvokingVertexLast(bool),
    /// `shade model`: whether it is flat.
    FlatShading(bool),
    /// `clip plane`, with its index and equation.
    ClipPlane(u32, [f32; 4]),
    /// `ssbo BINDING address OFFSET TARGET`, which piglit lacks: stores a `buffer_reference` to another buffer.
    StoreAddress { binding: u32, offset: u32, target: u32 },
    /// `patch parameter vertices`.
    PatchVertices(u8),
    /// `patch parameter default level outer`.
    DefaultOuterLevels([f32; 4]),
    /// `patch parameter default level inner`.
    DefaultInnerLevels([f32; 2]),
    /// `ortho` or `frustum`. With no matrix, one unit is one pixel.
    Projection(Option<Matrix>),
    /// `color` or `texcoord`: the value of a built-in attribute that has no array.
    Attribute { name: String, value: [f32; 4] },
    /// `draw rect`, as x, y, width and height: in pixels if `in_pixels`, otherwise in clip space.
    DrawRect { rect: [f32; 4], in_pixels: bool, as_patch: bool, texture_rect: Option<[f32; 4]>, instances: u32 },
    /// `draw arrays`. With no topology it draws patches of the current size.
    DrawArrays { topology: Option<Topology>, first: u32, count: u32, instances: u32, first_instance: u32 },
    /// `compute`.
    Compute([u32; 3]),
    /// `tolerance`.
    Tolerance([f32; 4]),
    /// `probe` on the colour buffer.
    ProbeColor(PixelProbe),
    /// `probe depth`.
    ProbeDepth(PixelProbe),
    /// `probe ssbo` or `probe atomic counter`.
    ProbeBuffer(BufferKind, WordProbe),
}

/// The sets of buffer bindings that a script can fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BufferKind {
    Storage,
    AtomicCounters,
}

/// What `enable` and `disable` switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Capability {
    Blend,
    DepthTest,
    ProgramPointSize,
    ClipDistance(u8),
}

impl FromStr for Capability {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        match name {
            "BLEND" => Ok(Self::Blend),
            "DEPTH_TEST" => Ok(Self::DepthTest),
            "PROGRAM_POINT_SIZE" | "VERTEX_PROGRAM_POINT_SIZE" => Ok(Self::ProgramPointSize),
            _ => {
                let index = name.strip_prefix("CLIP_PLANE").or(name.strip_prefix("CLIP_DISTANCE"));
                index.and_then(|index| index.parse().ok()).filter(|&index| index < 8).map(Self::ClipDistance).ok_or(())
            }
        }
    }
}

type Parser = fn(&mut Words<'_>) -> Result<Command, Failure>;

/// The words that start each command. A longer phrase stands before any that it starts with.
const COMMANDS: &[(&str, Parser)] = &[
    ("uniform", uniform),
    ("draw", draw),
    ("probe ssbo", |words| {
        let (ty, [binding, offset]) = (scalar_type(words)?, words.integers()?);
        Ok(Command::ProbeBuffer(BufferKind::Storage, WordProbe::parse(words, ty, binding, offset)?))
    }),
    ("probe atomic counter", |words| {
        let binding = if words.eat("buffer") { words.integer()? } else { 0 };
        let offset = words.integer()?.saturating_mul(4);
        Ok(Command::ProbeBuffer(
            BufferKind::AtomicCounters,
            WordProbe::parse(words, ComponentType::Uint, binding, offset)?,
        ))
    }),
    ("probe", |words| {
        let probe = PixelProbe::parse(words, false)?;
        Ok(if probe.expected.len() == 1 { Command::ProbeDepth(probe) } else { Command::ProbeColor(probe) })
    }),
    ("relative probe", |words| PixelProbe::parse(words, true).map(Command::ProbeColor)),
    ("tolerance", |words| words.floats().map(Command::Tolerance)),
    ("link success", |_| Ok(Command::ExpectLink(true))),
    ("link error", |_| Ok(Command::ExpectLink(false))),
    ("memory barrier", |_| Ok(Command::Nothing)),
    ("active shader program", |_| Ok(Command::Nothing)),
    ("shade model", |words| Ok(Command::FlatShading(words.word()? == "flat"))),
    ("subuniform", subroutine),
    ("clip plane", |words| Ok(Command::ClipPlane(words.integer()?, words.floats()?))),
    ("patch parameter vertices", |words| match words.integer()? {
        size @ 1..=32 => Ok(Command::PatchVertices(size as u8)),
        size => fail!("a patch has from 1 to 32 vertices, not {size}"),
    }),
    ("patch parameter default level outer", |words| words.floats().map(Command::DefaultOuterLevels)),
    ("patch parameter default level inner", |words| words.floats().map(Command::DefaultInnerLevels)),
    ("active uniform", |words| {
        let [name, property, expected] = [words.word()?, words.word()?, words.word()?].map(String::from);
        Ok(Command::ActiveUniform { name, property, expected })
    }),
    ("ubo array index", |words| words.integer().map(Command::BlockElement)),
    ("block array index", |words| words.integer().map(Command::BlockElement)),
    ("ssbo", storage_buffer),
    ("atomic counters", |words| Ok(counters(0, words.integer()?))),
    ("atomic counter buffer", |words| Ok(counters(words.integer()?, words.integer()?))),
    ("atomic counter", |words| {
        let [binding, index, value] = words.integers()?;
        let (offset, bytes) = (index.saturating_mul(4), value.to_le_bytes().into());
        Ok(Command::Store { kind: BufferKind::AtomicCounters, binding, offset, bytes })
    }),
    ("texture", |words| TextureSpec::parse(words).map(Command::Texture)),
    ("texparameter", |words| Parameter::parse(words).map(Command::TextureParameter)),
    ("image texture", |words| Ok(Command::Image { unit: words.integer()?, format: internal_format(words.word()?)? })),
    ("fb winsys", |_| Ok(Command::Framebuffer { units: None, level: 0, layer: Some(0) })),
    ("fb tex 2d", |words| {
        Ok(Command::Framebuffer { units: Some(words.rest(Words::integer)?), level: 0, layer: Some(0) })
    }),
    ("fb tex slice", |words| {
        let (_target, [unit, level, layer]) = (words.word()?, words.integers()?);
        Ok(Command::Framebuffer { units: Some(vec![unit]), level, layer: Some(layer) })
    }),
    ("fb tex layered", |words| Ok(Command::Framebuffer { units: Some(vec![words.integer()?]), level: 0, layer: None })),
    ("clear color", |words| words.floats().map(Command::ClearColor)),
    ("clear depth", |words| words.float().map(Command::ClearDepth)),
    ("clear", |_| Ok(Command::Clear)),
    ("enable", |words| Ok(Command::Switch(words.name()?, true))),
    ("disable", |words| Ok(Command::Switch(words.name()?, false))),
    ("blend func", |words| Ok(Command::BlendFunction([words.name()?, words.name()?]))),
    ("provoking vertex", |words| Ok(Command::ProvokingVertexLast(words.word()? == "last"))),
    ("ortho", |words| {
        Ok(Command::Projection((!words.is_empty()).then(|| words.floats().map(Matrix::ortho)).transpose()?))
    }),
    ("frustum", |words| Ok(Command::Projection(Some(Matrix::frustum(words.floats()?))))),
    ("color", |words| Ok(Command::Attribute { name: "gl_Color".into(), value: words.floats()? })),
    ("texcoord", |words| {
        Ok(Command::Attribute { name: format!("gl_MultiTexCoord{}", words.integer()?), value: words.floats()? })
    }),
    ("compute", |words| words.integers().map(Command::Compute)),
];

impl FromStr for Command {
    type Err = Failure;

    fn from_str(line: &str) -> Result<Self, Failure> {
        let mut words = Words::new(line);
        match COMMANDS.iter().find(|(phrase, _)| words.eat(phrase)) {
            Some((_, parse)) => parse(&mut words),
            None => Err(Failure::Unsupported(format!("the command `{line}`"))),
        }
    }
}

fn uniform(words: &mut Words<'_>) -> Result<Command, Failure> {
    let (ty, name): (ValueType, _) = (words.name()?, words.word()?.into());
    // As in piglit, components after the first may be left out, and are then zero.
    let component = |n| if n > 0 && words.is_empty() { Ok(0) } else { words.bits(ty.component) };
    let values = (0..ty.columns * ty.rows).map(component).collect::<Result<_, _>>()?;
    Ok(Command::Uniform { ty, name, values })
}

fn subroutine(words: &mut Words<'_>) -> Result<Command, Failure> {
    let stage = match words.word()? {
        "GL_VERTEX_SHADER" => Stage::Vertex,
        "GL_TESS_CONTROL_SHADER" => Stage::TessControl,
        "GL_TESS_EVALUATION_SHADER" => Stage::TessEval,
        "GL_GEOMETRY_SHADER" => Stage::Geometry,
        "GL_FRAGMENT_SHADER" => Stage::Fragment,
        "GL_COMPUTE_SHADER" => Stage::Compute,
        other => fail!("`{other}` is not a stage"),
    };
    Ok(Command::Subroutine { stage, uniform: words.word()?.into(), function: words.word()?.into() })
}

fn counters(binding: u32, count: u32) -> Command {
    Command::Buffer { kind: BufferKind::AtomicCounters, binding, size: count.saturating_mul(4) }
}

fn storage_buffer(words: &mut Words<'_>) -> Result<Command, Failure> {
    let (kind, binding) = (BufferKind::Storage, words.integer()?);
    if words.eat("address") {
        return Ok(Command::StoreAddress { binding, offset: words.integer()?, target: words.integer()? });
    } else if !words.eat("subdata") {
        return Ok(Command::Buffer { kind, binding, size: words.integer()? });
    }
    let (ty, offset) = (scalar_type(words)?, words.integer()?);
    let values = words.rest(|words| words.bits(ty))?;
    let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(ty.size() as usize)).collect();
    Ok(Command::Store { kind, binding, offset, bytes })
}

fn draw(words: &mut Words<'_>) -> Result<Command, Failure> {
    if words.eat("arrays") {
        let (instanced, based) = (words.eat("instanced"), words.eat("base"));
        let (topology, [first, count]) = (topology(words.word()?)?, words.integers()?);
        let instances = if instanced { words.integer()? } else { 1 };
        return Ok(Command::DrawArrays {
            topology,
            first,
            count,
            instances,
            first_instance: if based { words.integer()? } else { 0 },
        });
    }
    let (instanced, is_rect) = (words.eat("instanced"), words.eat("rect"));
    let (in_pixels, as_patch, textured) = (words.eat("ortho"), words.eat("patch"), words.eat("tex"));
    if !is_rect {
        return Err(Failure::Unsupported("this kind of draw".into()));
    }
    let instances = if instanced { words.integer()? } else { 1 };
    Ok(Command::DrawRect {
        rect: words.floats()?,
        in_pixels,
        as_patch,
        texture_rect: textured.then(|| words.floats()).transpose()?,
        instances,
    })
}

fn topology(name: &str) -> Result<Option<Topology>, Failure> {
    Ok(Some(match name {
        "GL_PATCHES" => return Ok(None),
        "GL_POINTS" => Topology::PointList,
        "GL_LINES" => Topology::LineList,
        "GL_LINE_STRIP" => Topology::LineStrip,
        "GL_LINE_LOOP" => Topology::LineLoop,
        "GL_TRIANGLES" => Topology::TriangleList,
        "GL_TRIANGLE_STRIP" => Topology::TriangleStrip,
        "GL_TRIANGLE_FAN" => Topology::TriangleFan,
        "GL_QUADS" => Topology::QuadList,
        "GL_QUAD_STRIP" => Topology::QuadStrip,
        "GL_POLYGON" => Topology::Polygon,
        "GL_LINES_ADJACENCY" => Topology::LineListAdjacency,
        "GL_LINE_STRIP_ADJACENCY" => Topology::LineStripAdjacency,
        "GL_TRIANGLES_ADJACENCY" => Topology::TriangleListAdjacency,
        "GL_TRIANGLE_STRIP_ADJACENCY" => Topology::TriangleStripAdjacency,
        _ => return Err(Failure::Unsupported(format!("drawing `{name}`"))),
    }))
}
