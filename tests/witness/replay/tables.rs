//! Binding tables and sampler tables, read from memory.

use std::array;

use glisa::Target;
use glisa::cli::shader_test::Failure;
use glisa::sim::{
    AddressMode, Bindings, ChannelSelect, Compare, Dword, Format, MapFilter, MipFilter, SamplerState, Surface,
    SurfaceType, TileMode,
};

use super::layouts::Packet;
use super::stream::Stream;
use super::unsupported;

/// On tgl, Mesa sets the binding table alignment so that pointers count in units of eight bytes.
const XE_LP_TABLE_POINTER_SCALE: u64 = 8;
const MAX_SURFACES: u64 = 240;
const MAX_SAMPLERS: u64 = 32;

pub fn format(number: u32) -> Result<Format, Failure> {
    Format::from_repr(number as u16).ok_or_else(|| unsupported(&format!("surface format {number}")))
}

impl Stream<'_> {
    /// A stage's tables. Their sizes are only hints, so without one they are read as far as they make sense.
    pub fn bindings(
        &self,
        table: u64,
        count: Option<u64>,
        samplers: u64,
        push_constants: Vec<Dword>,
    ) -> Result<Bindings, Failure> {
        let pool = self.packet("3DSTATE_BINDING_TABLE_POOL_ALLOC").address("Binding Table Pool Base Address");
        let scale = if self.target == Target::Tgl { XE_LP_TABLE_POINTER_SCALE } else { 1 };
        let heap = self.base("Surface State");
        // Intel's compute runtime keeps its tables among the surfaces, the first of which may be at offset 0.
        let (table, is_among_surfaces) =
            if pool == 0 || pool == heap { (heap + table, true) } else { (pool + table * scale, false) };
        let entries = self.dwords(table, count.unwrap_or(MAX_SURFACES)).enumerate();
        let entries = entries.take_while(|&(index, entry)| entry.bits != 0 || (index == 0 && is_among_surfaces));
        let surfaces = entries.map(|(_, entry)| {
            surface(&self.layouts.state(&self.memory, "RENDER_SURFACE_STATE", heap + u64::from(entry.bits), 0))
        });
        Ok(Bindings {
            surfaces: if count.is_some() {
                surfaces.collect::<Result<_, _>>()?
            } else {
                surfaces.map_while(Result::ok).collect()
            },
            samplers: (0..MAX_SAMPLERS).map_while(|index| self.sampler(samplers + 16 * index)).collect(),
            push_constants,
        })
    }

    fn sampler(&self, offset: u64) -> Option<SamplerState> {
        let state = self.dynamic_state("SAMPLER_STATE", offset, 0);
        let number = |name: &str| state.get(name) as usize;
        let mode = |axis| AddressMode::from_repr(number(&format!("TC{axis} Address Control Mode")));
        let border = self.base("Dynamic State") + state.address("Border Color Pointer");
        Some(SamplerState {
            min_filter: MapFilter::from_repr(number("Min Mode Filter"))?,
            mag_filter: MapFilter::from_repr(number("Mag Mode Filter"))?,
            mip_filter: MipFilter::from_repr(number("Mip Mode Filter"))?,
            lod_bias: ((state.get("Texture LOD Bias") << 19) as i32 >> 19) as f32 / 256.0,
            min_lod: state.get("Min LOD") as f32 / 256.0,
            max_lod: state.get("Max LOD") as f32 / 256.0,
            shadow_function: Compare::from_repr(number("Shadow Function"))?,
            address_modes: [mode('X')?, mode('Y')?, mode('Z')?],
            non_normalized_coordinates: state.is("Non-normalized Coordinate Enable"),
            border_color: array::from_fn(|channel| self.memory.read_dword(border + 4 * channel as u64)),
        })
    }

    pub fn depth_buffer(&self) -> Result<Option<Surface>, Failure> {
        let buffer = self.packet("3DSTATE_DEPTH_BUFFER");
        if buffer.get("Surface Type") == SurfaceType::Null as u32 {
            return Ok(None);
        }
        let format = match buffer.get("Surface Format") {
            1 => Format::R32_FLOAT,
            3 => Format::R24_UNORM_X8_TYPELESS,
            _ => Format::R16_UNORM,
        };
        let surface = Surface {
            tile_mode: tile_mode(&buffer, buffer.find("Tiled Mode").unwrap_or(3))?,
            alignment: [8, 4],
            mip_count_lod: buffer.get("LOD"),
            ..extent(&buffer)?
        };
        Ok(Some(Surface { format, ..surface }))
    }
}

fn mip_tail(state: &Packet<'_>) -> Result<Option<u32>, Failure> {
    match state.find("Tiled Resource Mode").unwrap_or(0) {
        0 => Ok(None),
        1 if state.get("Surface Type") != SurfaceType::ThreeD as u32 => Ok(Some(state.get("Mip Tail Start LOD"))),
        _ => Err(unsupported("Ys tiles, or Yf tiles in three dimensions")),
    }
}

/// Whether a state is of a generation from before Tile 4.
fn has_y_tiles(state: &Packet<'_>) -> bool {
    state.find("Tiled Resource Mode").is_some()
}

fn tile_mode(state: &Packet<'_>, code: u32) -> Result<TileMode, Failure> {
    match code {
        0 => Ok(TileMode::Linear),
        2 => Ok(TileMode::XMajor),
        3 => Ok(if has_y_tiles(state) { TileMode::YMajor } else { TileMode::Tile4 }),
        _ => Err(unsupported("W tiles, or Tile 64")),
    }
}

/// In texels. From Tile 4 on, the horizontal one is given in bytes.
fn alignment(state: &Packet<'_>, format: Format) -> [u32; 2] {
    let [across, down] = ["Horizontal", "Vertical"].map(|axis| state.get(&format!("Surface {axis} Alignment")));
    let is_one_row = state.get("Surface Type") == SurfaceType::OneD as u32 && !state.is("Tile Mode");
    let across = match has_y_tiles(state) {
        true if is_one_row => 64,
        true => 2 << across,
        false => (16 << across) / if format.size().is_multiple_of(3) { 1 } else { format.size() },
    };
    [across, 2 << down]
}

/// The fields that a depth buffer and a surface state have in common.
fn extent(state: &Packet<'_>) -> Result<Surface, Failure> {
    Ok(Surface {
        surface_type: SurfaceType::from_repr(state.get("Surface Type") as usize)
            .ok_or_else(|| unsupported("a surface type"))?,
        base_address: state.address("Surface Base Address"),
        mip_tail_start_lod: mip_tail(state)?,
        width: state.get("Width") + 1,
        height: state.get("Height") + 1,
        depth: state.get("Depth") + 1,
        pitch: state.get("Surface Pitch") + 1,
        qpitch: state.get("Surface QPitch") * 4,
        minimum_array_element: state.get("Minimum Array Element"),
        ..Surface::NULL
    })
}

fn surface(state: &Packet<'_>) -> Result<Surface, Failure> {
    let select = |channel| ChannelSelect::from_repr(state.get(&format!("Shader Channel Select {channel}")) as usize);
    let format = format(state.get("Surface Format"))?;
    let surface = Surface {
        surface_array: state.is("Surface Array"),
        format,
        tile_mode: tile_mode(state, state.get("Tile Mode"))?,
        alignment: alignment(state, format),
        offset: ["X Offset", "Y Offset"].map(|name| 4 * state.get(name)),
        min_lod: state.get("Surface Min LOD"),
        mip_count_lod: state.get("MIP Count / LOD"),
        samples: 1 << state.get("Number of Multisamples"),
        channel_select: ["Red", "Green", "Blue", "Alpha"].map(|channel| select(channel).unwrap_or(ChannelSelect::Zero)),
        ..extent(state)?
    };
    if surface.surface_type != SurfaceType::Buffer {
        return Ok(surface);
    }
    // A buffer's size is spread over the three dimensions.
    let width = (state.get("Width") | state.get("Height") << 7 | state.get("Depth") << 21) + 1;
    Ok(Surface { width, height: 1, depth: 1, ..surface })
}
