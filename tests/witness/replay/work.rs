//! Draws and dispatches, with the fixed-function state that they use.

use std::array;

use glisa::Target;
use glisa::artifact::Shader;
use glisa::cli::shader_test::Failure;
use glisa::isa::{self, Instruction, Opcode, message::Message};
use glisa::sim::{
    self, Bindings, BlendEntry, BlendFactor, BoundShader, Compare, ComponentControl, Config, DepthTest, Draw, Memory,
    Primitive, Profile, Raster, Surface, Topology, VertexElementState, Viewport,
};

use super::layouts::Packet;
use super::stream::Stream;
use super::{tables, unsupported};

const RENDER_TARGETS: usize = 8;

pub struct Stage {
    pub shader: Shader,
    pub bindings: Bindings,
}

impl Stage {
    fn instructions(&self, target: Target) -> impl Iterator<Item = Instruction> {
        self.shader.kernels.iter().flat_map(move |kernel| isa::decode(target, &kernel.code).unwrap_or_default())
    }

    pub fn has_loop(&self, target: Target) -> bool {
        self.instructions(target).any(|instruction| instruction.opcode == Opcode::While)
    }

    fn bound(&self) -> BoundShader<'_> {
        BoundShader { shader: &self.shader, bindings: &self.bindings }
    }
}

/// A [`Draw`] that owns its shaders.
pub struct OwnedDraw {
    stages: Vec<Stage>,
    vertex_elements: Vec<VertexElementState>,
    pub primitive: Primitive,
    raster: Raster,
    depth: Option<DepthTest>,
    blend: Vec<BlendEntry>,
}

impl OwnedDraw {
    /// Whether the draw samples nothing.
    pub fn is_fill(&self, target: Target) -> bool {
        let mut code = self.stages.iter().flat_map(|stage| stage.instructions(target));
        !code.any(|instruction| matches!(instruction.message(target), Some(Message::Sampler(_))))
    }

    /// The fragment shader's surfaces, of which the first is its render target.
    pub fn fragment_surfaces(&self) -> &[Surface] {
        let fragment = self.stages.last().filter(|last| last.shader.stage() == glisa::Stage::Fragment);
        fragment.map_or(&[], |stage| &stage.bindings.surfaces)
    }
}

pub enum Work {
    Draw(Box<OwnedDraw>),
    Dispatch(Box<Stage>, [u32; 3]),
}

impl Work {
    pub fn stages(&self) -> Vec<&Stage> {
        match self {
            Self::Draw(draw) => draw.stages.iter().collect(),
            Self::Dispatch(stage, _) => vec![stage],
        }
    }

    pub fn run(
        &self,
        memory: &mut Memory,
        target: Target,
        config: &Config,
        trace: Option<&mut String>,
    ) -> Result<Profile, Failure> {
        Ok(match self {
            Self::Dispatch(stage, groups) => sim::dispatch(memory, target, stage.bound(), *groups, config, trace),
            Self::Draw(owned) => {
                let draw = Draw {
                    shaders: owned.stages.iter().map(Stage::bound).collect(),
                    vertex_elements: owned.vertex_elements.clone(),
                    primitive: owned.primitive.clone(),
                    raster: owned.raster,
                    depth: owned.depth,
                    blend: owned.blend.clone(),
                };
                sim::draw(memory, target, &draw, config, trace)
            }
        }?)
    }
}

impl Stream<'_> {
    pub fn draw(&self, primitive: &Packet<'_>) -> Result<Work, Failure> {
        if self.packet("3DSTATE_MULTISAMPLE").is("Number of Multisamples") || primitive.is("Vertex Access Type") {
            return Err(unsupported("multisampling or an index buffer"));
        }
        let topology = match self.packet("3DSTATE_VF_TOPOLOGY").byte("Primitive Topology Type") {
            code @ 32.. => Some(Topology::PatchList(code - 31)),
            code => Topology::from_repr(code),
        };
        let elements = self.packet("3DSTATE_VERTEX_ELEMENTS");
        let elements = (0..elements.count("Valid")).map(|index| self.vertex_element(&elements, index));
        Ok(Work::Draw(Box::new(OwnedDraw {
            stages: self.graphics_stages()?,
            vertex_elements: elements.collect::<Result<_, _>>()?,
            primitive: Primitive {
                topology: topology.ok_or_else(|| unsupported("a topology"))?,
                first_vertex: primitive.get("Start Vertex Location"),
                vertex_ids: (0..primitive.get("Vertex Count Per Instance")).collect(),
                first_instance: primitive.get("Start Instance Location"),
                instance_count: primitive.get("Instance Count"),
            },
            raster: self.raster(),
            depth: self.depth_test()?,
            blend: self.blend(),
        })))
    }

    fn vertex_element(&self, elements: &Packet<'_>, index: usize) -> Result<VertexElementState, Failure> {
        let get = |name: &str| elements.element(name, index);
        let buffer = |name| {
            self.vertex_buffers.get(&get("Vertex Buffer Index")).map_or(0, |(packet, at)| packet.element(name, *at))
        };
        let control = |n| ComponentControl::from_repr(get(&format!("Component {n} Control")) as usize);
        Ok(VertexElementState {
            buffer_address: buffer("Buffer Starting Address"),
            buffer_size: buffer("Buffer Size") as u32,
            buffer_pitch: buffer("Buffer Pitch") as u32,
            offset: get("Source Element Offset") as u32,
            format: tables::format(get("Source Element Format") as u32)?,
            component_control: array::from_fn(|n| control(n).unwrap_or(ComponentControl::NoStore)),
            instance_step_rate: self.step_rates.get(&index).copied().flatten(),
        })
    }

    fn raster(&self) -> Raster {
        let [clip, sf, raster] = ["3DSTATE_CLIP", "3DSTATE_SF", "3DSTATE_RASTER"].map(|name| self.packet(name));
        let pointer = self.packet("3DSTATE_VIEWPORT_STATE_POINTERS_SF_CLIP").address("SF Clip Viewport Pointer");
        let matrix = self.dynamic_state("SF_CLIP_VIEWPORT", pointer, 0);
        let element = |name| matrix.float(&format!("Viewport Matrix Element {name}"));
        let viewport = sf.is("Viewport Transform Enable").then(|| Viewport {
            scale: ["m00", "m11", "m22"].map(element),
            translate: ["m30", "m31", "m32"].map(element),
            near_plane_at_zero: clip.is("API Mode"),
            clip_z: raster.is("Viewport Z Near Clip Test Enable"),
        });
        let (rectangle, name) = if raster.is("Scissor Rectangle Enable") {
            let pointer = self.packet("3DSTATE_SCISSOR_STATE_POINTERS").address("Scissor Rect Pointer");
            (self.dynamic_state("SCISSOR_RECT", pointer, 0), "Scissor Rectangle")
        } else {
            (
                self.first_packet(&["3DSTATE_DRAWING_RECTANGLE_FAST", "3DSTATE_DRAWING_RECTANGLE"]),
                "Clipped Drawing Rectangle",
            )
        };
        let corner = |end, past| ["X", "Y"].map(|axis| rectangle.get(&format!("{name} {axis} {end}")) + past);
        Raster {
            viewport,
            bounds: [corner("Min", 0), corner("Max", 1)],
            clip_planes_enabled: u8::MAX,
            front_counter_clockwise: raster.is("Front Winding"),
            cull: [[true, true], [false, false], [true, false], [false, true]][raster.get("Cull Mode") as usize],
            provoking_vertex_last: sf.is("Triangle Strip/List Provoking Vertex Select"),
            point_width: sf.get("Point Width") as f32 / 8.0,
            line_width: sf.get("Line Width") as f32 / 128.0,
            point_sprite_origin_lower_left: self.packet("3DSTATE_SBE").is("Point Sprite Texture Coordinate Origin"),
        }
    }

    fn depth_test(&self) -> Result<Option<DepthTest>, Failure> {
        let state = self.packet("3DSTATE_WM_DEPTH_STENCIL");
        let (tests, write_enable) = (state.is("Depth Test Enable"), state.is("Depth Buffer Write Enable"));
        let function = Compare::from_repr(state.get("Depth Test Function") as usize).filter(|_| tests);
        let test = |surface| DepthTest { surface, function: function.unwrap_or(Compare::Always), write_enable };
        Ok(self.depth_buffer()?.filter(|_| tests || write_enable).map(test))
    }

    fn blend(&self) -> Vec<BlendEntry> {
        let pointer = self.packet("3DSTATE_BLEND_STATE_POINTERS").address("Blend State Pointer");
        let state = self.dynamic_state("BLEND_STATE", pointer, 2 * RENDER_TARGETS);
        let entry = |index| {
            let factor = |name| BlendFactor::from_repr(state.element(name, index) as usize);
            let factors = factor("Source Blend Factor").zip(factor("Destination Blend Factor"));
            BlendEntry {
                write_disable: ["Red", "Green", "Blue", "Alpha"]
                    .map(|channel| state.element(&format!("Write Disable {channel}"), index) != 0),
                factors: factors.filter(|_| state.element("Color Buffer Blend Enable", index) != 0).map(Into::into),
            }
        };
        (0..RENDER_TARGETS).map(entry).collect()
    }
}
