//! The textures that a script can make, and OpenGL's parameters as hardware state.

use super::words::Words;
use super::{Failure, fail};
use crate::sim::{
    AddressMode, ChannelSelect, Compare, Dword, Format, Location, MapFilter, Memory, MipFilter, SamplerState, Surface,
    SurfaceType, Texel,
};

type Color = [f32; 4];

const RGBW: [Color; 4] = [[1., 0., 0., 1.], [0., 1., 0., 1.], [0., 0., 1., 1.], [1.; 4]];
const YMCK: [Color; 4] = [[1., 1., 0., 1.], [1., 0., 1., 1.], [0., 1., 1., 1.], [0., 0., 0., 1.]];
/// The most texels in a texture or a window.
const MAX_TEXELS: u64 = 1 << 24;

/// An OpenGL texture target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
enum Shape {
    #[strum(serialize = "1D")]
    OneD,
    #[strum(serialize = "2D")]
    TwoD,
    #[strum(serialize = "3D")]
    ThreeD,
    Rect,
    Cube,
    #[strum(serialize = "1DArray")]
    OneDArray,
    #[strum(serialize = "2DArray")]
    TwoDArray,
    CubeArray,
}

/// What a new texture holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Pattern {
    Undefined,
    /// Colours that no test may depend on. Unlike undefined ones, they vanish when multiplied by zero.
    Junk,
    /// Tiles of the given size: bottom left, bottom right, top left, top right.
    Tiles([u32; 2], [Color; 4]),
    /// Red, green, blue and white quarters.
    Quarters,
    /// A colour for each texel in memory order.
    ByTexel,
    ByLayer,
    ByLevel,
    /// Depths from 0 on the left to 1 on the right.
    Ramp,
    /// The integers x, y, and the two given, which are added up if the format has fewer channels.
    Coordinates([u32; 2]),
}

/// A `texture` command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSpec {
    /// The texture unit.
    pub unit: u32,
    shape: Shape,
    format: Format,
    size: [u32; 3],
    levels: u32,
    pattern: Pattern,
}

impl TextureSpec {
    pub(super) fn parse(words: &mut Words<'_>) -> Result<Self, Failure> {
        let kind = words.word()?;
        let prefix = ["1D", "3D", "1DArray", "2DArray"].into_iter().find(|shape| words.eat(shape));
        let shape = kind.strip_prefix("shadow").or(prefix).unwrap_or("2D");
        let shape = shape.parse().map_err(|_| Failure::Unsupported(format!("`texture {kind}`")))?;
        let (format, pattern) = (Format::R8G8B8A8_UNORM, Pattern::Undefined);
        let mut spec = Self { unit: words.integer()?, shape, format, size: [1; 3], levels: 1, pattern };
        match (kind, shape) {
            ("rgbw", Shape::OneD) => (spec.size, spec.pattern) = ([4, 1, 1], Pattern::ByTexel),
            ("rgbw", Shape::ThreeD) => (spec.size, spec.pattern) = ([2; 3], Pattern::ByTexel),
            ("rgbw", _) => {
                spec.read_size(words)?;
                spec.pattern = if shape == Shape::TwoD { Pattern::Quarters } else { Pattern::ByLayer };
                spec.format = if words.is_empty() { format } else { internal_format(words.word()?)? };
            }
            ("junk", _) => {
                spec.read_size(words)?;
                spec.pattern = Pattern::Junk;
            }
            ("miptree", _) => (spec.size, spec.levels, spec.pattern) = ([8, 8, 1], 4, Pattern::ByLevel),
            ("checkerboard" | "quads", _) => {
                if words.integer()? != 0 {
                    return Err(Failure::Unsupported("a texture without level 0".into()));
                }
                spec.read_size(words)?;
                spec.pattern = if kind == "quads" {
                    Pattern::Tiles(
                        words.integers()?,
                        [words.floats()?, words.floats()?, words.floats()?, words.floats()?],
                    )
                } else {
                    let (black, white) = (words.floats()?, words.floats()?);
                    Pattern::Tiles([spec.size[0] / 2, spec.size[1] / 2], [black, white, white, black])
                };
            }
            ("integer", _) => {
                spec.read_size(words)?;
                (spec.pattern, spec.format) =
                    (Pattern::Coordinates(words.integers()?), internal_format(words.word()?)?);
            }
            ("storage", _) => {
                (spec.shape, spec.format, spec.levels) =
                    (words.name()?, internal_format(words.word()?)?, words.integer()?);
                spec.read_size(words)?;
            }
            _ if kind.starts_with("shadow") => {
                spec.read_size(words)?;
                (spec.format, spec.pattern) = (Format::R24_UNORM_X8_TYPELESS, Pattern::Ramp);
            }
            _ => return Err(Failure::Unsupported(format!("`texture {kind}`"))),
        }
        Ok(spec)
    }

    fn read_size(&mut self, words: &mut Words<'_>) -> Result<(), Failure> {
        let axes: &[usize] = match self.shape {
            Shape::OneD => &[0],
            Shape::OneDArray => &[0, 2],
            Shape::TwoD | Shape::Rect | Shape::Cube => &[0, 1],
            Shape::ThreeD | Shape::TwoDArray | Shape::CubeArray => &[0, 1, 2],
        };
        for &axis in axes {
            self.size[axis] = words.integer()?;
        }
        self.size[2] /= if self.shape == Shape::CubeArray { 6 } else { 1 };
        Ok(())
    }

    fn texel(&self, Location { x, y, layer, level, .. }: Location) -> Texel {
        let [width, height, _] = self.size;
        let color = match self.pattern {
            Pattern::Undefined => return [Dword::POISON; 4],
            Pattern::Coordinates([b, a]) => {
                let texel = match (self.format.has_component(1), self.format.has_component(2)) {
                    (false, _) => [x.wrapping_add(y.wrapping_mul(b)).wrapping_add(a), 0, 0, 1],
                    (true, false) => [x.wrapping_add(b), y.wrapping_add(a), 0, 1],
                    (true, true) => [x, y, b, a],
                };
                return texel.map(Dword::new);
            }
            Pattern::Tiles([across, up], colors) => colors[(x / across.max(1) % 2 + y / up.max(1) % 2 * 2) as usize],
            Pattern::Junk => [0.3, 0.6, 0.2, 0.7],
            Pattern::Quarters => RGBW[usize::from(x >= width / 2) + 2 * usize::from(y >= height / 2)],
            Pattern::ByTexel => [RGBW, YMCK][layer as usize][(y * width + x) as usize],
            Pattern::ByLayer => RGBW[layer as usize % 4],
            Pattern::ByLevel => RGBW[level as usize % 4],
            Pattern::Ramp => [x as f32 / (width - 1) as f32; 4],
        };
        color.map(Dword::float)
    }
}

/// Allocates a surface, if its size is within reason.
pub(super) fn allocate(
    memory: &mut Memory,
    shape: SurfaceType,
    format: Format,
    size: [u32; 3],
) -> Result<Surface, Failure> {
    if size.iter().any(|side| !(1..=16384).contains(side)) || size.map(u64::from).iter().product::<u64>() > MAX_TEXELS {
        fail!("a size of {size:?} is not within 1 to 16384 a side and {MAX_TEXELS} texels");
    }
    Ok(Surface::allocate(memory, shape, format, size))
}

/// Writes each texel of one level, in the given layers.
pub(super) fn fill(memory: &mut Memory, surface: &Surface, level: u32, layers: u32, texel: impl Fn(Location) -> Texel) {
    let [width, height, _] = surface.size(level);
    for (layer, y) in (0..layers).flat_map(|layer| (0..height).map(move |y| (layer, y))) {
        for at in (0..width).map(|x| Location { x, y, layer, level, sample: 0 }) {
            surface.store(memory, at, texel(at));
        }
    }
}

/// The hardware's format for one of OpenGL's, such as `GL_RG16F`.
pub(super) fn internal_format(name: &str) -> Result<Format, Failure> {
    let short = name.trim_start_matches("GL_");
    let (channels, rest) = short.split_at(short.find(|c: char| c.is_ascii_digit()).unwrap_or(short.len()));
    let (bits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let numeric = match suffix {
        "" => "UNORM",
        "F" => "FLOAT",
        "I" => "SINT",
        "UI" => "UINT",
        other => other.trim_start_matches('_'),
    };
    let regular =
        format!("{}_{numeric}", channels.chars().map(|channel| format!("{channel}{bits}")).collect::<String>());
    match short {
        // A driver may leave a generic compressed format uncompressed.
        "RGBA" | "COMPRESSED_RGBA" => Ok(Format::R8G8B8A8_UNORM),
        "RGB" | "RGB8" => Ok(Format::R8G8B8X8_UNORM),
        "SRGB8_ALPHA8" => Ok(Format::R8G8B8A8_UNORM_SRGB),
        "R11F_G11F_B10F" => Ok(Format::R11G11B10_FLOAT),
        "RGB10_A2" => Ok(Format::R10G10B10A2_UNORM),
        "RGB10_A2UI" => Ok(Format::R10G10B10A2_UINT),
        _ => regular.parse().map_err(|_| Failure::Unsupported(format!("the format `{name}`"))),
    }
}

/// A `texparameter` command.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Parameter {
    Min(MapFilter, MipFilter),
    Mag(MapFilter),
    Wrap(usize, AddressMode),
    Swizzle(usize, ChannelSelect),
    DepthMode([ChannelSelect; 4]),
    Compare(Compare),
    BorderColor([f32; 4]),
    LodBias(f32),
    BaseLevel(u32),
    MaxLevel(u32),
}

impl Parameter {
    pub(super) fn parse(words: &mut Words<'_>) -> Result<Self, Failure> {
        use ChannelSelect::{One, Red, Zero};
        let (_, name): (Shape, _) = (words.name()?, words.word()?);
        let unsupported = |value: &str| Err(Failure::Unsupported(format!("the texture parameter `{name} {value}`")));
        let axis = |letters: &str| name.chars().last().and_then(|letter| letters.find(letter)).unwrap_or(0);
        Ok(match name {
            "min" | "mag" => {
                let value = words.word()?;
                let (map, mip) = value.split_once("_mipmap_").unwrap_or((value, "none"));
                match (map.parse(), mip.parse()) {
                    (Ok(map), Ok(mip)) if name == "min" => Self::Min(map, mip),
                    (Ok(map), Ok(MipFilter::None)) => Self::Mag(map),
                    _ => return unsupported(value),
                }
            }
            "wrap_s" | "wrap_t" | "wrap_r" => Self::Wrap(
                axis("str"),
                match words.word()? {
                    "repeat" => AddressMode::Wrap,
                    "mirrored_repeat" => AddressMode::Mirror,
                    "clamp_to_edge" => AddressMode::Clamp,
                    "clamp_to_border" => AddressMode::ClampBorder,
                    value => return unsupported(value),
                },
            ),
            "depth_mode" => Self::DepthMode(match words.word()? {
                "intensity" => [Red; 4],
                "luminance" => [Red, Red, Red, One],
                "alpha" => [Zero, Zero, Zero, Red],
                "red" => [Red, Zero, Zero, One],
                value => return unsupported(value),
            }),
            "swizzle_r" | "swizzle_g" | "swizzle_b" | "swizzle_a" => Self::Swizzle(axis("rgba"), words.name()?),
            "compare_func" => Self::Compare(words.name()?),
            "border_color" => Self::BorderColor(words.floats()?),
            "lod_bias" => Self::LodBias(words.float()?),
            "base_level" => Self::BaseLevel(words.integer()?),
            "max_level" => Self::MaxLevel(words.integer()?),
            _ => return unsupported("..."),
        })
    }
}

/// A texture object.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    /// All of its levels and layers.
    pub storage: Surface,
    /// How it is sampled.
    pub sampler: SamplerState,
    depth_mode: [ChannelSelect; 4],
    swizzle: [ChannelSelect; 4],
    base_level: u32,
    max_level: u32,
}

impl Texture {
    /// Makes a texture, with the parameters that piglit gives its kind.
    pub fn new(memory: &mut Memory, spec: &TextureSpec) -> Result<Self, Failure> {
        let surface_type = match spec.shape {
            Shape::OneD | Shape::OneDArray => SurfaceType::OneD,
            Shape::TwoD | Shape::TwoDArray | Shape::Rect => SurfaceType::TwoD,
            Shape::ThreeD => SurfaceType::ThreeD,
            Shape::Cube | Shape::CubeArray => SurfaceType::Cube,
        };
        let mut storage = allocate(memory, surface_type, spec.format, spec.size)?;
        storage.surface_array = matches!(spec.shape, Shape::OneDArray | Shape::TwoDArray | Shape::CubeArray);
        storage.mip_count_lod = spec.levels.saturating_sub(1).min(spec.size.into_iter().max().unwrap_or(1).ilog2());
        for level in 0..=storage.mip_count_lod {
            fill(memory, &storage, level, storage.size(level)[2], |at| spec.texel(at));
        }
        let mut sampler = SamplerState {
            address_modes: [AddressMode::Clamp; 3],
            non_normalized_coordinates: spec.shape == Shape::Rect,
            shadow_function: shadow_function(Compare::Greater),
            ..SamplerState::default()
        };
        let mut depth_mode = ChannelSelect::IDENTITY;
        match spec.pattern {
            Pattern::ByLevel => sampler.mip_filter = MipFilter::Nearest,
            Pattern::Tiles(..) => {
                (sampler.address_modes, sampler.border_color) =
                    ([AddressMode::ClampBorder; 3], RGBW[0].map(Dword::float));
            }
            Pattern::Undefined | Pattern::Junk if spec.shape != Shape::Rect => {
                (sampler.mag_filter, sampler.mip_filter) = (MapFilter::Linear, MipFilter::Linear);
                sampler.address_modes = [AddressMode::Wrap; 3];
            }
            Pattern::Ramp => {
                depth_mode = [ChannelSelect::Red, ChannelSelect::Red, ChannelSelect::Red, ChannelSelect::One]
            }
            _ => {}
        }
        Ok(Self { storage, sampler, depth_mode, swizzle: ChannelSelect::IDENTITY, base_level: 0, max_level: u32::MAX })
    }

    pub(super) fn set(&mut self, parameter: Parameter) {
        let sampler = &mut self.sampler;
        match parameter {
            Parameter::Min(map, mip) => (sampler.min_filter, sampler.mip_filter) = (map, mip),
            Parameter::Mag(map) => sampler.mag_filter = map,
            Parameter::Wrap(axis, mode) => sampler.address_modes[axis] = mode,
            Parameter::Swizzle(channel, select) => self.swizzle[channel] = select,
            Parameter::DepthMode(mode) => self.depth_mode = mode,
            Parameter::Compare(function) => sampler.shadow_function = shadow_function(function),
            Parameter::BorderColor(color) => sampler.border_color = color.map(Dword::float),
            Parameter::LodBias(bias) => sampler.lod_bias = bias,
            Parameter::BaseLevel(level) => self.base_level = level,
            Parameter::MaxLevel(level) => self.max_level = level,
        }
    }

    /// The surface that the sampler sees. From GLSL 1.30 on a comparison gives a scalar, so red must hold it.
    pub(super) fn view(&self, scalar_shadows: bool) -> Surface {
        let last = self.storage.mip_count_lod.min(self.max_level);
        let min_lod = self.base_level.min(last);
        let hides_result = scalar_shadows && self.depth_mode[0] == ChannelSelect::Zero;
        let depth_mode = if hides_result { [ChannelSelect::Red; 4] } else { self.depth_mode };
        let channel_select = self.swizzle.map(|select| select.component().map_or(select, |n| depth_mode[n]));
        Surface { min_lod, mip_count_lod: last - min_lod, channel_select, ..self.storage }
    }

    /// One level, from one layer on, to draw to or to use as an image.
    pub fn level(&self, level: u32, layer: u32) -> Surface {
        let mut surface = Surface { mip_count_lod: level, minimum_array_element: layer, ..self.storage };
        if surface.surface_type == SurfaceType::Cube {
            (surface.surface_type, surface.surface_array, surface.depth) = (SurfaceType::TwoD, true, surface.depth * 6);
        }
        surface
    }
}

/// OpenGL says when the reference passes against the texel; the hardware, when the texel fails against the reference.
fn shadow_function(passes: Compare) -> Compare {
    match passes {
        Compare::Always => Compare::Never,
        Compare::Never => Compare::Always,
        Compare::Less => Compare::LEqual,
        Compare::LEqual => Compare::Less,
        Compare::Equal => Compare::NotEqual,
        Compare::NotEqual => Compare::Equal,
        Compare::Greater => Compare::GEqual,
        Compare::GEqual => Compare::Greater,
    }
}
