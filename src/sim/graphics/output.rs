//! What a fragment thread can send to: the pixel interpolator, and the render cache with its depth test and blending.

use super::StageFunctions;
use super::fragment::{centre, source_depth};
use super::raster::Quad;
use super::setup::ScreenPrimitive;
use super::state::{BlendEntry, BlendFactor, DepthTest, Draw};
use crate::artifact::{ComputedDepthMode, FragmentLaunch};
use crate::isa::message::{ColorLayout, InterpolateAt, InterpolatorMessage, Message, RenderTargetWrite, WriteParts};
use crate::isa::{GraphicsModel, set_bits};
use crate::sim::eu::Request;
use crate::sim::format::sign_extend;
use crate::sim::{Bindings, Dword, Fault, Location, Memory, Numeric, Surface, Texel};

/// The pixels of one fragment thread.
pub(super) struct Pixels<'a> {
    draw: &'a Draw<'a>,
    bindings: &'a Bindings,
    pub launch: &'a FragmentLaunch,
    pub primitive: &'a ScreenPrimitive<'a>,
    pub quads: &'a [Quad],
    /// The lanes that were covered at dispatch.
    pub lit: u32,
    /// The lanes that still await their depth test, and those that failed it.
    untested: u32,
    hidden: u32,
    /// The lanes that have had their last render target write.
    finished: u32,
}

impl StageFunctions for Pixels<'_> {
    fn send(&mut self, memory: &mut Memory, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        match request.message {
            Message::RenderTargetWrite(message) => self.write(memory, message, request),
            Message::Interpolator(message) if !request.ends_thread => self.interpolate(message, request, result),
            Message::RenderTargetRead(message) if !request.ends_thread => {
                let surface = self.bindings.surface(message.surface)?;
                for lane in set_bits(request.enabled) {
                    let pixel = self.pixel(usize::from(request.channel_offset) + lane);
                    let texel = pixel.and_then(|pixel| surface.load(memory, location(surface, self.primitive, pixel)));
                    let channels = result.chunks_exact_mut(message.lanes.into()).zip(texel.unwrap_or([Dword::ZERO; 4]));
                    channels.for_each(|(channel, value)| channel[lane % channel.len()] = value);
                }
                Ok(())
            }
            _ => Err(Fault::new("a fragment shader cannot send this message")),
        }
    }
}

impl<'a> Pixels<'a> {
    pub fn new(
        draw: &'a Draw<'a>,
        launch: &'a FragmentLaunch,
        bindings: &'a Bindings,
        primitive: &'a ScreenPrimitive<'a>,
        quads: &'a [Quad],
        tests_depth: bool,
    ) -> Self {
        let lit = quads.iter().rev().fold(0, |lit, quad| lit << 4 | u32::from(quad.lit));
        let untested = if tests_depth { lit } else { 0 };
        Self { draw, bindings, launch, primitive, quads, lit, untested, hidden: 0, finished: 0 }
    }

    /// The pixel that a lane shades, if its quad was dispatched.
    pub fn pixel(&self, lane: usize) -> Option<[u32; 2]> {
        self.quads.get(lane / 4).map(|quad| quad.pixel(lane))
    }

    /// Fills `vectors` with barycentrics, interleaved by registers of so many dwords, at each lane's offset in sixteenths of a pixel.
    pub fn barycentrics(
        &self,
        vectors: &mut [Dword],
        register: usize,
        first: usize,
        linear: bool,
        offset: impl Fn(usize) -> [Dword; 2],
    ) {
        for lane in 0..vectors.len() / 2 {
            let Some(pixel) = self.pixel(first + lane) else { break };
            let (offset, centre) = (offset(lane), centre(pixel));
            let point = [0, 1].map(|axis| centre[axis] + f64::from(sign_extend(offset[axis].bits, 4)) / 16.0);
            for (n, weight) in self.primitive.polygon.barycentrics(point, linear).into_iter().enumerate() {
                vectors[(lane / register * 2 + n) * register + lane % register] =
                    Dword::float(weight).tainted(offset[0].poisoned | offset[1].poisoned);
            }
        }
    }

    fn interpolate(
        &self,
        message: InterpolatorMessage,
        request: &Request<'_>,
        result: &mut [Dword],
    ) -> Result<(), Fault> {
        let lanes = usize::from(message.lanes);
        if !self.launch.ps_extra.pulls_bary || (message.linear && !self.launch.non_perspective_barycentric_enable) {
            return Err(Fault::new("the launch state does not enable this use of the pixel interpolator"));
        }
        if result.len() != 2 * lanes
            || (message.at == InterpolateAt::PerLaneOffset && request.payload.len() != 2 * lanes)
        {
            return Err(Fault::new("the lengths do not fit the pixel interpolator's message"));
        }
        self.barycentrics(result, request.register(), 16 * usize::from(message.upper_lanes), message.linear, |lane| {
            match message.at {
                InterpolateAt::SharedOffset(x, y) => [x, y].map(|offset| Dword::new(offset as u32)),
                InterpolateAt::PerLaneOffset => [request.payload[lane], request.payload[lanes + lane]],
                InterpolateAt::Sample(_) | InterpolateAt::Centroid => [Dword::ZERO; 2],
            }
        });
        Ok(())
    }

    fn write(&mut self, memory: &mut Memory, message: RenderTargetWrite, request: &Request<'_>) -> Result<(), Fault> {
        let payload = WritePayload::new(message, request, self.launch)?;
        let first =
            16 * usize::from(message.upper_lanes) + 8 * usize::from(message.layout == ColorLayout::DualSourceHigh);
        let covered = (u32::MAX >> (32 - message.layout.lanes())) << first & self.lit;
        let written = request.enabled << first & covered;
        if written != covered && !self.launch.ps_extra.kills_pixel {
            return Err(Fault::new("the write drops lit pixels, but Pixel Shader Kills Pixel is not set"));
        }
        if covered & self.finished != 0 {
            return Err(Fault::new("these pixels have already had their last render target write"));
        }
        self.finished |= if message.last { covered } else { 0 };
        // With no live lane a write is dropped on its way here, so only the one that ends the thread can be checked.
        if request.ends_thread && !message.last {
            return Err(Fault::new("the write that ends the thread is not marked as the last, so a GPU would hang"));
        }
        let surface = if message.null_target { &Surface::NULL } else { self.bindings.surface(message.surface)? };
        let blend = self.draw.blend.get(usize::from(message.target)).copied().unwrap_or_default();
        for lane in set_bits(written) {
            let pixel = self.quads[lane / 4].pixel(lane);
            if !payload.keeps_sample(lane % (2 * request.register()))? {
                continue;
            }
            if let Some(test) = self.draw.depth.as_ref().filter(|_| self.untested >> lane & 1 == 1) {
                let depth =
                    payload.depth.get(lane - first).copied().unwrap_or_else(|| source_depth(self.primitive, pixel));
                self.untested &= !(1 << lane);
                self.hidden |= u32::from(!depth_passes(memory, test, self.primitive, pixel, depth)?) << lane;
            }
            if self.hidden >> lane & 1 == 0 {
                store(memory, surface, location(surface, self.primitive, pixel), blend, payload.colors(lane - first));
            }
        }
        Ok(())
    }
}

/// The parts of a render target write. A part that is absent is empty.
struct WritePayload<'a> {
    sample_mask: &'a [Dword],
    sample_mask_undefined: &'a [u32],
    colors: &'a [Dword],
    /// Dwords in each channel of a colour.
    stride: usize,
    depth: &'a [Dword],
}

impl<'a> WritePayload<'a> {
    fn new(message: RenderTargetWrite, request: &Request<'a>, launch: &FragmentLaunch) -> Result<Self, Fault> {
        if request.lengths.header {
            return Err(Fault::new("render target writes with a header are not simulated"));
        }
        let (lanes, extra) = (usize::from(message.layout.lanes()), launch.ps_extra);
        let (stride, color_size) = match message.layout {
            ColorLayout::Replicated => (1, request.register()),
            ColorLayout::DualSourceLow | ColorLayout::DualSourceHigh | ColorLayout::DualSource16 => (lanes, 8 * lanes),
            ColorLayout::Simd8 | ColorLayout::Simd16 | ColorLayout::Simd32 => (lanes, 4 * lanes),
        };
        let mut parts = WriteParts::empty();
        parts.set(WriteParts::SAMPLE_MASK, extra.omask_present_to_render_target);
        parts.set(WriteParts::DEPTH, extra.computed_depth_mode != ComputedDepthMode::Off);
        parts.set(WriteParts::STENCIL, extra.computes_stencil);
        if request.target.hardware().graphics == GraphicsModel::Xe2 && parts != message.parts {
            return Err(Fault::new("the parts that the write lists disagree with the launch state, which hangs a GPU"));
        }
        let mut end = 0;
        let mut part = |present: bool, size: usize| {
            let start = end;
            end += usize::from(present) * size;
            start..end
        };
        part(message.source0_alpha, lanes);
        let sample_mask = part(parts.contains(WriteParts::SAMPLE_MASK), request.register());
        let colors = part(true, color_size);
        let depth = part(parts.contains(WriteParts::DEPTH), lanes);
        part(parts.contains(WriteParts::STENCIL), request.register());
        if end != request.payload.len() {
            return Err(Fault::new("the payload's length disagrees with the launch state, which hangs a GPU"));
        }
        Ok(Self {
            sample_mask: &request.payload[sample_mask.clone()],
            sample_mask_undefined: &request.undefined[sample_mask],
            colors: &request.payload[colors],
            stride,
            depth: &request.payload[depth],
        })
    }

    /// Whether the sample mask, if any, keeps the one sample of a lane among those of its register.
    fn keeps_sample(&self, lane: usize) -> Result<bool, Fault> {
        let bit = 1 << (lane % 2 * 16);
        match self.sample_mask.get(lane / 2) {
            Some(_) if self.sample_mask_undefined[lane / 2] & bit != 0 => {
                Err(Fault::new("a lit pixel's sample mask is undefined"))
            }
            mask => Ok(mask.is_none_or(|mask| mask.bits & bit != 0)),
        }
    }

    /// A lane's colour, and its second colour for dual-source blending.
    fn colors(&self, lane: usize) -> [Texel; 2] {
        let channel =
            |n: usize| self.colors.get(n * self.stride + lane % self.stride).copied().unwrap_or(Dword::POISON);
        [[0, 1, 2, 3].map(channel), [4, 5, 6, 7].map(channel)]
    }
}

fn location(surface: &Surface, primitive: &ScreenPrimitive<'_>, [x, y]: [u32; 2]) -> Location {
    Location { x, y, layer: primitive.layer, level: surface.mip_count_lod, sample: 0 }
}

/// Tests a pixel's depth, and stores it if it passes.
pub(super) fn depth_passes(
    memory: &mut Memory,
    test: &DepthTest,
    primitive: &ScreenPrimitive<'_>,
    pixel: [u32; 2],
    depth: Dword,
) -> Result<bool, Fault> {
    let Some(address) = test.surface.texel_address(location(&test.surface, primitive, pixel)) else { return Ok(true) };
    let format = test.surface.format;
    // Storing the depth rounds it to the buffer's precision, at which it is compared.
    let old = format.read(memory, address);
    format.write(memory, address, [Dword::float(depth.as_float().clamp(0.0, 1.0)); 4]);
    let passes = test.function.holds(format.read(memory, address)[0].as_float(), old[0].as_float());
    if !(passes && test.write_enable) {
        format.write(memory, address, old);
    }
    if depth.poisoned || old[0].poisoned {
        return Err(Fault::new("a depth test compares an undefined value"));
    }
    Ok(passes)
}

fn store(memory: &mut Memory, surface: &Surface, at: Location, blend: BlendEntry, [source, second]: [Texel; 2]) {
    let mut color = source;
    let old = (blend != BlendEntry::default()).then(|| surface.load(memory, at)).flatten();
    if let (Some(old), Some([source_factor, old_factor])) = (old, blend.factors) {
        let clamps = matches!(surface.format.numeric(), Numeric::Unorm | Numeric::Srgb);
        let clamp = |value: Dword| {
            if clamps { Dword::float(value.as_float().clamp(0.0, 1.0)).tainted(value.poisoned) } else { value }
        };
        let (source, second) = (source.map(clamp), second.map(clamp));
        color = std::array::from_fn(|n| {
            let [a, b] = [source_factor, old_factor].map(|factor| factor.value(n, source, second, old));
            let sum = source[n].as_float() * a.as_float() + old[n].as_float() * b.as_float();
            Dword::float(sum).tainted([source[n], old[n], a, b].iter().any(|value| value.poisoned))
        });
    }
    // For a render target, the channel selects say where each of the shader's channels goes.
    let mut texel = old.unwrap_or(color);
    for n in (0..4).filter(|&n| !blend.write_disable[n]) {
        if let Some(component) = surface.channel_select[n].component() {
            texel[component] = color[n];
        }
    }
    surface.store(memory, at, texel);
}

impl BlendFactor {
    fn value(self, channel: usize, source: Texel, second: Texel, destination: Texel) -> Dword {
        let plain = match self {
            Self::One | Self::Zero => Dword::float(1.0),
            Self::SrcColor | Self::OneMinusSrcColor => source[channel],
            Self::SrcAlpha | Self::OneMinusSrcAlpha => source[3],
            Self::DstColor | Self::OneMinusDstColor => destination[channel],
            Self::DstAlpha | Self::OneMinusDstAlpha => destination[3],
            Self::Src1Color | Self::OneMinusSrc1Color => second[channel],
            Self::Src1Alpha | Self::OneMinusSrc1Alpha => second[3],
        };
        let is_inverse = self as u8 >= Self::Zero as u8;
        if is_inverse { Dword::float(1.0 - plain.as_float()).tainted(plain.poisoned) } else { plain }
    }
}
