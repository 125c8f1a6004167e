//! The sampler: its messages, taken apart lane by lane.

mod cube;
mod filter;
mod state;

use half::f16;

use super::eu::Request;
use super::format::sign_extend;
use super::{Bindings, Dword, Fault, Location, Memory, Surface, SurfaceType, Texel};
use crate::isa::GraphicsModel;
use crate::isa::message::{SamplerMessage, SamplerOp, SamplerParameter};
use filter::{Lookup, Texture};
pub use state::{AddressMode, Compare, MapFilter, MipFilter, SamplerState};

/// The sampler state pointer in `r0.3`. It is not zero, so a header that fails to pass it on is caught.
pub const STATE_POINTER: u32 = 0x4000;
const STATE_SIZE: u32 = 16;
/// On Xe2, the bits of a bias or a level that hold a cube array's layer.
const PACKED_LAYER: u32 = 0x1ff;

/// Answers a sampler message.
pub fn execute(
    memory: &Memory,
    bindings: &Bindings,
    message: SamplerMessage,
    request: &Request<'_>,
    result: &mut [Dword],
) -> Result<(), Fault> {
    let header = Header::read(request)?;
    let surface = bindings.surface(message.surface)?;
    let payload = Payload::new(message, request, surface)?;
    let lanes = usize::from(message.lanes);
    let vector = vector_length(request, lanes, message.half_result);
    if !result.len().is_multiple_of(vector) || result.len() / vector > header.channels {
        return Err(Fault::new("the result length is not that of the channels that the sampler returns"));
    }
    let state = if filters(message.op) { header.sampler(bindings, message.sampler)? } else { &SamplerState::default() };
    let texture = Texture { memory, surface, state };
    if message.half_result {
        result.fill(Dword::ZERO);
    }
    for lane in (0..lanes).filter(|lane| request.enabled >> lane & 1 == 1) {
        let texel = answer(texture, &header, &payload, lane)?;
        let poisoned = payload.is_poisoned(lane);
        for (channel, value) in result.chunks_exact_mut(vector).zip(texel) {
            if message.half_result {
                let is_integer = surface.format.is_integer() || !returns_texels(message.op);
                let half = if is_integer { value.bits as u16 } else { f16::from_f32(value.as_float()).to_bits() };
                channel[lane / 2].bits |= u32::from(half) << (lane % 2 * 16);
                channel[lane / 2].poisoned |= value.poisoned | poisoned;
            } else {
                channel[lane] = value.tainted(poisoned);
            }
        }
    }
    Ok(())
}

fn returns_texels(op: SamplerOp) -> bool {
    !matches!(op, SamplerOp::QuerySize | SamplerOp::QuerySamples | SamplerOp::FetchControl)
}

/// Whether a message uses a sampler state, and takes floats.
fn filters(op: SamplerOp) -> bool {
    returns_texels(op) && !matches!(op, SamplerOp::Fetch | SamplerOp::FetchLevelZero | SamplerOp::FetchMultisample)
}

/// Dwords in one parameter or channel.
fn vector_length(request: &Request<'_>, lanes: usize, half: bool) -> usize {
    if half { request.register() } else { lanes }
}

/// What a message's header says, or what holds without one.
struct Header {
    offset: [i32; 3],
    channels: usize,
    gather_component: usize,
    state_pointer: Dword,
}

impl Header {
    fn read(request: &Request<'_>) -> Result<Self, Fault> {
        let (control, state_pointer) = match request.payload {
            [_, _, control, pointer, ..] if request.lengths.header => (*control, *pointer),
            _ => (Dword::ZERO, Dword::new(STATE_POINTER)),
        };
        let enabled = !(control.bits >> 12) & 15;
        if control.poisoned || !(enabled + 1).is_power_of_two() {
            return Err(Fault::new(
                "dword 2 of the sampler header is undefined, or drops other than trailing channels",
            ));
        }
        Ok(Self {
            offset: [8, 4, 0].map(|shift| sign_extend(control.bits >> shift, 4)),
            channels: enabled.count_ones() as usize,
            gather_component: (control.bits >> 16 & 3) as usize,
            state_pointer,
        })
    }

    fn sampler<'a>(&self, bindings: &'a Bindings, index: u8) -> Result<&'a SamplerState, Fault> {
        let offset =
            (self.state_pointer.bits & !31).checked_sub(STATE_POINTER).filter(|_| !self.state_pointer.poisoned);
        let state =
            offset.and_then(|offset| bindings.samplers.get((offset / STATE_SIZE) as usize + usize::from(index)));
        state.ok_or_else(|| {
            Fault::new("the sampler index or state pointer is outside the table, so a GPU would filter by garbage")
        })
    }
}

/// A message's parameters.
struct Payload<'a> {
    message: SamplerMessage,
    parameters: &'static [SamplerParameter],
    /// Whether the layer shares a dword with the bias or the level.
    packs_layer: bool,
    dwords: &'a [Dword],
    undefined: &'a [u32],
    vector: usize,
}

impl<'a> Payload<'a> {
    fn new(message: SamplerMessage, request: &Request<'a>, surface: &Surface) -> Result<Self, Fault> {
        let parameters = message.op.parameters(request.target);
        let start = (usize::from(request.lengths.header) * request.register()).min(request.payload.len());
        let (dwords, undefined) = (&request.payload[start..], &request.undefined[start..]);
        let vector = vector_length(request, message.lanes.into(), message.half_parameters);
        if !dwords.len().is_multiple_of(vector) || dwords.len() / vector > parameters.len().max(1) {
            return Err(Fault::new("the payload's length fits no number of this sampler message's parameters"));
        }
        let is_cube_array = surface.surface_type == SurfaceType::Cube && surface.surface_array;
        let packs_layer = is_cube_array && request.target.hardware().graphics == GraphicsModel::Xe2;
        Ok(Self { message, parameters, packs_layer, dwords, undefined, vector })
    }

    fn at(&self, position: usize, lane: usize) -> Option<Dword> {
        if !self.message.half_parameters {
            return self.dwords.get(position * self.vector + lane).copied();
        }
        let (index, shift) = (position * self.vector + lane / 2, lane % 2 * 16);
        let half = (self.dwords.get(index)?.bits >> shift) as u16;
        let bits = if filters(self.message.op) { f16::from_bits(half).to_f32().to_bits() } else { half as i16 as u32 };
        Some(Dword { bits, poisoned: (self.undefined[index] >> shift) as u16 != 0 })
    }

    /// A parameter, if the message has it and the payload reaches it.
    fn given(&self, parameter: SamplerParameter, lane: usize) -> Option<Dword> {
        use SamplerParameter::{Bias, Coordinate, Lod, Offset, Offsets};
        let named = |parameter| self.at(self.parameters.iter().position(|&each| each == parameter)?, lane);
        let part = |whole: Dword, bits: u32| Dword { bits, ..whole };
        match (parameter, named(parameter)) {
            (Bias | Lod, Some(whole)) if self.packs_layer && filters(self.message.op) => {
                Some(part(whole, whole.bits & !PACKED_LAYER))
            }
            (Coordinate(3), None) if self.packs_layer => named(Bias)
                .or_else(|| named(Lod))
                .map(|whole| part(whole, ((whole.bits & PACKED_LAYER) as f32).to_bits())),
            (Offset(axis @ 0..2), None) => named(Offsets).map(|whole| part(whole, whole.bits >> (6 * axis))),
            (_, value) => value,
        }
    }

    fn get(&self, parameter: SamplerParameter, lane: usize) -> Dword {
        self.given(parameter, lane).unwrap_or(Dword::ZERO)
    }

    fn floats<const N: usize>(&self, parameter: fn(u8) -> SamplerParameter, lane: usize) -> [f32; N] {
        std::array::from_fn(|n| self.get(parameter(n as u8), lane).as_float())
    }

    fn is_poisoned(&self, lane: usize) -> bool {
        // Control words mean nothing for a surface that is not compressed.
        let used = self.parameters.iter().enumerate();
        let mut used = used.filter(|(_, parameter)| !matches!(parameter, SamplerParameter::Control(_)));
        used.any(|(position, _)| self.at(position, lane).is_some_and(|value| value.poisoned))
    }
}

fn answer(texture: Texture<'_>, header: &Header, payload: &Payload<'_>, lane: usize) -> Result<Texel, Fault> {
    use SamplerParameter::{Coordinate, Lod, Offset, Reference};
    let (surface, op) = (texture.surface, payload.message.op);
    if surface.surface_type == SurfaceType::Null {
        return Ok([Dword::ZERO; 4]);
    }
    let lookup = || Lookup {
        coordinates: payload.floats(Coordinate, lane),
        offset: [0, 1, 2].map(|n| {
            payload.given(Offset(n), lane).map_or(header.offset[usize::from(n)], |own| sign_extend(own.bits, 6))
        }),
        reference: payload.parameters.contains(&Reference).then(|| payload.get(Reference, lane).as_float()),
    };
    Ok(match op {
        SamplerOp::QuerySize => size(surface, payload.get(Lod, lane).bits),
        SamplerOp::QuerySamples => [Dword::new(surface.samples), Dword::POISON, Dword::POISON, Dword::POISON],
        SamplerOp::FetchControl => [Dword::ZERO; 4],
        SamplerOp::Fetch | SamplerOp::FetchLevelZero | SamplerOp::FetchMultisample => {
            fetch(texture, header, payload, lane)
        }
        _ if surface.surface_type == SurfaceType::Buffer => return Err(Fault::new("a buffer cannot be filtered")),
        SamplerOp::Gather | SamplerOp::GatherOffsets => texture.gather(&lookup(), header.gather_component),
        SamplerOp::GatherCompare | SamplerOp::GatherOffsetsCompare => texture.gather(&lookup(), 0),
        SamplerOp::SampleGradients | SamplerOp::CompareGradients if surface.surface_type == SurfaceType::Cube => {
            return Err(Fault::new("the sampler does not take gradients for a cube"));
        }
        SamplerOp::QueryLod => {
            let lod = level_of_detail(texture, payload, lane);
            let levels = [texture.selected_level(lod.as_float()), lod.as_float() + texture.state.lod_bias];
            let [clamped, unclamped] = levels.map(|level| Dword::float(level).tainted(lod.poisoned));
            [clamped, unclamped, Dword::POISON, Dword::POISON]
        }
        _ => {
            let lod = if texture.depends_on_lod() { level_of_detail(texture, payload, lane) } else { Dword::ZERO };
            texture.sample(&lookup(), lod.as_float()).map(|value| value.tainted(lod.poisoned))
        }
    })
}

fn level_of_detail(texture: Texture<'_>, payload: &Payload<'_>, lane: usize) -> Dword {
    use SamplerParameter::{Bias, Coordinate, DerivativeX, DerivativeY, Lod, MinLod};
    let mut poisoned = false;
    let lod = match payload.message.op {
        SamplerOp::SampleGradients | SamplerOp::CompareGradients => {
            texture.lod_from_gradients([payload.floats(DerivativeX, lane), payload.floats(DerivativeY, lane)])
        }
        op if op.takes_derivatives() => {
            // The neighbours count whether or not their lanes are enabled.
            let quad = [0, 1, 2].map(|n| lane & !3 | n);
            poisoned = quad.iter().any(|&lane| (0..3).any(|n| payload.get(Coordinate(n), lane).poisoned));
            texture.lod_from_quad(quad.map(|lane| payload.floats(Coordinate, lane)))
                + payload.get(Bias, lane).as_float()
        }
        _ => payload.get(Lod, lane).as_float(),
    };
    Dword::float(payload.given(MinLod, lane).map_or(lod, |floor| lod.max(floor.as_float()))).tainted(poisoned)
}

fn fetch(texture: Texture<'_>, header: &Header, payload: &Payload<'_>, lane: usize) -> Texel {
    let surface = texture.surface;
    let [u, v, r] = [0, 1, 2].map(|n| payload.get(SamplerParameter::Coordinate(n), lane).bits);
    let moved = |coordinate: u32, axis: usize| coordinate.wrapping_add_signed(header.offset[axis]);
    let element = |index| if surface.surface_array { index } else { 0 };
    let [x, y, layer] = match surface.surface_type {
        SurfaceType::Buffer => [u, 0, 0],
        SurfaceType::OneD => [moved(u, 0), 0, element(v)],
        SurfaceType::TwoD => [moved(u, 0), moved(v, 1), element(r)],
        _ => [moved(u, 0), moved(v, 1), moved(r, 2)],
    };
    let level = Some(payload.get(SamplerParameter::Lod, lane).bits).filter(|&level| level <= surface.mip_count_lod);
    let sample = payload.get(SamplerParameter::Sample, lane).bits;
    let at = level.map(|level| Location { x, y, layer, level: surface.min_lod + level, sample });
    surface.select_channels(at.and_then(|at| surface.load(texture.memory, at)).unwrap_or_else(|| {
        let alpha = if surface.format.has_component(3) { Dword::ZERO } else { surface.format.one() };
        [Dword::ZERO, Dword::ZERO, Dword::ZERO, alpha]
    }))
}

fn size(surface: &Surface, level: u32) -> Texel {
    let [width, height, depth] = surface.size(surface.min_lod.saturating_add(level));
    let elements = if surface.surface_array { surface.depth } else { 0 };
    let [x, y, z] = match surface.surface_type {
        SurfaceType::Buffer => [width, 0, 0],
        _ if level > surface.mip_count_lod => [0; 3],
        SurfaceType::OneD => [width, elements, 0],
        SurfaceType::ThreeD => [width, height, depth],
        _ => [width, height, elements],
    };
    [x, y, z, surface.mip_count_lod + 1].map(Dword::new)
}
