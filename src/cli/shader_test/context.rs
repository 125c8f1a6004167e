//! The state that a script builds up, and the draws and dispatches that it makes of it.

use rustc_hash::FxHashMap;

use super::command::{BufferKind, Capability, Command};
use super::fixed_function::{DriverState, Matrix};
use super::texture::{self, Texture};
use super::uniforms::{Uniforms, zeroed_buffer};
use super::vertices::{self, Column};
use super::{DEFAULT_TOLERANCE, Failure, Picture, Record, ShaderTest, fail};
use crate::Stage;
use crate::artifact::{
    Api, Buffer, DomainLaunch, FragmentLaunch, GeometryLaunch, Launch, OpaqueElement, Program, Shader, VertexLaunch,
};
use crate::sim::{
    self, BlendEntry, BlendFactor, BoundShader, Compare, DepthTest, Draw, Dword, Format, Location, Memory, Objects,
    Primitive, Raster, SamplerState, Surface, SurfaceType, Topology, Viewport,
};

/// The most vertices in one draw, over all of its instances.
const MAX_VERTICES: u64 = 1 << 22;

/// How a test is run.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// How the simulator behaves.
    pub simulator: sim::Config,
    /// Fills [`Record::picture`].
    pub keep_picture: bool,
    /// Fills [`Record::trace`].
    pub trace: bool,
}

/// A program, and everything that a script has set up for it.
pub struct Context<'a> {
    program: &'a Program,
    settings: Settings,
    memory: Memory,
    uniforms: Uniforms<'a>,
    driver: DriverState,
    buffers: FxHashMap<(BufferKind, u32), Surface>,
    textures: FxHashMap<u32, Texture>,
    active_unit: u32,
    /// What an empty texture unit samples as.
    black: Surface,
    scalar_shadows: bool,
    images: FxHashMap<u32, Surface>,
    vertex_data: Vec<Column>,
    constant_attributes: FxHashMap<String, [f32; 4]>,
    window: Surface,
    window_depth: Surface,
    /// The colour attachments, unless the window is bound.
    attachments: Option<Vec<Surface>>,
    /// Whether shaders choose the attachments' layer.
    is_layered: bool,
    patch_vertices: u8,
    flat_shading: bool,
    clear_color: Option<[f32; 4]>,
    clear_depth: Option<f32>,
    enabled: Vec<Capability>,
    blend_factors: [BlendFactor; 2],
    provoking_vertex_last: bool,
    tolerance: [f32; 4],
    trace: String,
    profile: sim::Profile,
}

impl<'a> Context<'a> {
    /// The state in which a test starts.
    pub fn new(program: &'a Program, test: &ShaderTest, settings: Settings) -> Result<Self, Failure> {
        let mut memory = Memory::poisoned();
        let [window, window_depth] = [Format::R8G8B8A8_UNORM, Format::R24_UNORM_X8_TYPELESS]
            .map(|format| texture::allocate(&mut memory, SurfaceType::TwoD, format, [test.size[0], test.size[1], 1]));
        let black = Surface::allocate(&mut memory, SurfaceType::TwoD, Format::R8_UNORM, [1; 3]);
        black.store(&mut memory, Location::default(), [Dword::ZERO; 4]);
        Ok(Self {
            program,
            settings,
            uniforms: Uniforms::new(&mut memory, program)?,
            memory,
            driver: DriverState::default(),
            buffers: FxHashMap::default(),
            textures: FxHashMap::default(),
            active_unit: 0,
            black,
            scalar_shadows: test.version.is_some_and(|version| version.number >= 130),
            images: FxHashMap::default(),
            vertex_data: vertices::parse(&test.vertex_data)?,
            constant_attributes: FxHashMap::default(),
            window: window?,
            window_depth: window_depth?,
            attachments: None,
            is_layered: false,
            patch_vertices: 3,
            flat_shading: false,
            clear_color: None,
            clear_depth: None,
            // OpenGL ES and Vulkan always take a point's size from the shader.
            enabled: Vec::from_iter(
                (program.api == Api::Vulkan || test.version.is_some_and(|version| version.is_es()))
                    .then_some(Capability::ProgramPointSize),
            ),
            blend_factors: [BlendFactor::One, BlendFactor::Zero],
            provoking_vertex_last: program.api == Api::OpenGl,
            tolerance: DEFAULT_TOLERANCE,
            trace: String::new(),
            profile: sim::Profile::default(),
        })
    }

    /// Goes on with the same shaders, compiled for other draw state.
    pub(super) fn use_variant(&mut self, program: &'a Program) -> Result<(), Failure> {
        if !std::ptr::eq(program, self.program) {
            if program.reflection != self.program.reflection {
                return Err(Failure::Unsupported("sizes of patch that change the program's interface".into()));
            }
            self.uniforms.load_constants(&mut self.memory, program)?;
            self.program = program;
        }
        Ok(())
    }

    /// Carries out one command.
    pub fn execute(&mut self, command: &Command) -> Result<(), Failure> {
        match *command {
            Command::ExpectLink(_) | Command::Nothing => {}
            Command::Uniform { ty, ref name, ref values } => self.uniforms.set(&mut self.memory, name, ty, values)?,
            Command::Subroutine { stage, ref uniform, ref function } => {
                self.uniforms.choose(&mut self.memory, stage, uniform, function)?
            }
            Command::BlockElement(element) => self.uniforms.block_element = element,
            Command::ActiveUniform { ref name, ref property, ref expected } => {
                self.uniforms.check(name, property, expected)?
            }
            Command::Buffer { kind, binding, size } => {
                _ = self.buffers.insert((kind, binding), zeroed_buffer(&mut self.memory, size)?)
            }
            Command::Store { kind, binding, offset, ref bytes } => {
                let Some(address) = self.bound_buffer(kind, binding).buffer_address(offset, bytes.len() as u32) else {
                    fail!("offset {offset} is outside the buffer");
                };
                self.memory.write(address, bytes, false);
            }
            Command::StoreAddress { binding, offset, target } => {
                let kind = BufferKind::Storage;
                let bytes = self.bound_buffer(kind, target).base_address.to_le_bytes().into();
                self.execute(&Command::Store { kind, binding, offset, bytes })?;
            }
            Command::Texture(ref spec) => {
                self.active_unit = spec.unit;
                self.textures.insert(spec.unit, Texture::new(&mut self.memory, spec)?);
            }
            Command::TextureParameter(parameter) => self.texture_in(self.active_unit)?.set(parameter),
            Command::Image { unit, format } => {
                let image = Surface { format, ..self.texture_in(unit)?.level(0, 0) };
                self.images.insert(unit, image);
            }
            Command::Framebuffer { ref units, level, layer } => {
                // A unit of -1 leaves its attachment empty.
                let mut attach = |&unit: &u32| {
                    if unit == u32::MAX {
                        Ok(Surface::NULL)
                    } else {
                        Ok(self.texture_in(unit)?.level(level.min(14), layer.unwrap_or(0).min(2047)))
                    }
                };
                let attachments =
                    units.as_ref().map(|units| units.iter().map(&mut attach).collect::<Result<_, Failure>>());
                self.attachments = attachments.transpose()?;
                self.is_layered = layer.is_none();
            }
            Command::ClearColor(color) => self.clear_color = Some(color),
            Command::ClearDepth(depth) => self.clear_depth = Some(depth),
            Command::Clear => self.clear(),
            Command::Switch(capability, on) => {
                self.enabled.retain(|&each| each != capability);
                self.enabled.extend(on.then_some(capability));
            }
            Command::BlendFunction(factors) => self.blend_factors = factors,
            Command::ProvokingVertexLast(last) => self.provoking_vertex_last = last,
            Command::FlatShading(flat) => self.flat_shading = flat,
            Command::ClipPlane(index, equation) => match self.driver.clip_planes.get_mut(index as usize) {
                Some(plane) => *plane = equation,
                None => fail!("there is no clip plane {index}"),
            },
            Command::PatchVertices(size) => self.patch_vertices = size,
            Command::DefaultOuterLevels(levels) => self.driver.outer_levels = levels,
            Command::DefaultInnerLevels(levels) => self.driver.inner_levels = levels,
            Command::Projection(matrix) => {
                let [width, height] = self.framebuffer_size().map(|side| side as f32);
                self.driver.projection = matrix.unwrap_or(Matrix::ortho([0.0, width, 0.0, height]));
            }
            Command::Attribute { ref name, value } => _ = self.constant_attributes.insert(name.clone(), value),
            Command::DrawRect { rect, in_pixels, as_patch, texture_rect, instances } => {
                let size = [self.window.width, self.window.height];
                let to_clip_space = |n: usize| 2.0 * rect[n] / size[n % 2] as f32 - if n < 2 { 1.0 } else { 0.0 };
                let rect = if in_pixels { std::array::from_fn(to_clip_space) } else { rect };
                let columns = vertices::rectangle(&self.program.reflection.inputs, rect, texture_rect);
                let topology = if as_patch { Topology::PatchList(4) } else { Topology::TriangleStrip };
                self.draw(&columns, topology, [0, 4], [0, instances])?;
            }
            Command::DrawArrays { topology, first, count, instances, first_instance } => {
                let topology = topology.unwrap_or(Topology::PatchList(self.patch_vertices));
                self.draw(&self.vertex_data.clone(), topology, [first, count], [first_instance, instances])?;
            }
            Command::Compute(groups) => self.dispatch(groups)?,
            Command::Tolerance(tolerance) => self.tolerance = tolerance,
            Command::ProbeColor(ref probe) => probe.check(&self.memory, &self.render_target(0), self.tolerance)?,
            Command::ProbeDepth(ref probe) => probe.check(&self.memory, &self.window_depth, DEFAULT_TOLERANCE)?,
            Command::ProbeBuffer(kind, probe) => probe.check(&self.memory, &self.bound_buffer(kind, probe.binding))?,
        }
        Ok(())
    }

    /// What the settings asked to keep. Undefined pixels are magenta.
    pub fn finish(self) -> Record {
        let picture = self.settings.keep_picture.then(|| {
            let (surface, [width, height]) = (self.render_target(0), self.framebuffer_size());
            let pixel = |x, y| match surface
                .load(&self.memory, Location { x, y, level: surface.mip_count_lod, ..Location::default() })
            {
                Some(texel) if texel[..3].iter().all(|value| !value.poisoned) => {
                    texel.map(|value| if value.poisoned { 255 } else { (value.as_float() * 255.0).round() as u8 })
                }
                _ => [255, 0, 255, 255],
            };
            let rows = (0..height).map(|row| if self.program.api == Api::OpenGl { height - 1 - row } else { row });
            Picture { width, height, pixels: rows.flat_map(|y| (0..width).flat_map(move |x| pixel(x, y))).collect() }
        });
        Record { picture, trace: self.trace, profile: self.profile }
    }

    fn bound_buffer(&self, kind: BufferKind, binding: u32) -> Surface {
        self.buffers.get(&(kind, binding)).copied().unwrap_or(Surface::NULL)
    }

    fn texture_in(&mut self, unit: u32) -> Result<&mut Texture, Failure> {
        self.textures.get_mut(&unit).ok_or_else(|| Failure::Failed(format!("texture unit {unit} is empty")))
    }

    fn color_attachments(&self) -> &[Surface] {
        self.attachments.as_deref().unwrap_or(std::slice::from_ref(&self.window))
    }

    fn framebuffer_size(&self) -> [u32; 2] {
        let first = self.color_attachments().iter().find(|surface| **surface != Surface::NULL).unwrap_or(&self.window);
        let [width, height, _] = first.size(first.mip_count_lod);
        [width, height]
    }

    fn clear(&mut self) {
        let colors = self.color_attachments().iter().filter_map(|&surface| Some((surface, self.clear_color?)));
        let depth =
            self.clear_depth.filter(|_| self.attachments.is_none()).map(|depth| (self.window_depth, [depth; 4]));
        for (surface, value) in colors.chain(depth).collect::<Vec<_>>() {
            let layers = if self.is_layered { surface.size(surface.mip_count_lod)[2] } else { 1 };
            texture::fill(&mut self.memory, &surface, surface.mip_count_lod, layers, |_| value.map(Dword::float));
        }
    }

    fn dispatch(&mut self, groups: [u32; 3]) -> Result<(), Failure> {
        let Some(shader) = self.program.shader(Stage::Compute) else { fail!("the program has no compute shader") };
        self.driver.work_groups = groups;
        self.uniforms.set_reserved(&mut self.memory, &self.driver);
        let bindings = sim::bind(&self.memory, shader, self);
        let trace = (self.settings.trace && self.trace.is_empty()).then_some(&mut self.trace);
        self.profile += sim::dispatch(
            &mut self.memory,
            self.program.target,
            BoundShader { shader, bindings: &bindings },
            groups,
            &self.settings.simulator,
            trace,
        )?;
        Ok(())
    }

    fn draw(
        &mut self,
        columns: &[Column],
        topology: Topology,
        vertices: [u32; 2],
        instances: [u32; 2],
    ) -> Result<(), Failure> {
        let ([first_vertex, vertex_count], [first_instance, instance_count]) = (vertices, instances);
        if u64::from(vertex_count.max(1)) * u64::from(instance_count.max(1)) > MAX_VERTICES {
            fail!("the draw is past the limit of {MAX_VERTICES} vertices");
        }
        let shaders = self.graphics_shaders();
        let Some(Launch::Vertex(launch)) = shaders.first().map(|shader| &shader.launch) else {
            return Err(Failure::Unsupported("drawing without a vertex shader".into()));
        };
        let vertex_elements =
            vertices::elements(&mut self.memory, self.program, launch, columns, &self.constant_attributes)?;
        if let Topology::PatchList(size) = topology {
            self.driver.patch_vertices = size.into();
        }
        self.driver =
            DriverState { framebuffer_height: self.framebuffer_size()[1], first_vertex, first_instance, ..self.driver };
        self.uniforms.set_reserved(&mut self.memory, &self.driver);

        let bindings: Vec<_> = shaders.iter().map(|shader| sim::bind(&self.memory, shader, self)).collect();
        let tests_depth = self.enabled.contains(&Capability::DepthTest) && self.attachments.is_none();
        let factors = self.enabled.contains(&Capability::Blend).then_some(self.blend_factors);
        let draw = Draw {
            shaders: shaders.iter().zip(&bindings).map(|(shader, bindings)| BoundShader { shader, bindings }).collect(),
            vertex_elements,
            primitive: Primitive {
                topology,
                first_vertex,
                vertex_ids: (0..vertex_count).collect(),
                first_instance,
                instance_count,
            },
            raster: self.raster(),
            depth: tests_depth.then_some(DepthTest {
                surface: self.window_depth,
                function: Compare::Less,
                write_enable: true,
            }),
            blend: vec![BlendEntry { factors, ..BlendEntry::default() }; self.color_attachments().len()],
        };
        let trace = (self.settings.trace && self.trace.is_empty()).then_some(&mut self.trace);
        self.profile += sim::draw(&mut self.memory, self.program.target, &draw, &self.settings.simulator, trace)?;
        Ok(())
    }

    /// The program's 3D stages, with the launch state that OpenGL's own state overrides.
    fn graphics_shaders(&self) -> Vec<Shader> {
        let mut shaders = self.program.shaders.clone();
        shaders.retain(|shader| shader.stage() != Stage::Compute);
        for shader in &mut shaders {
            match &mut shader.launch {
                Launch::Vertex(VertexLaunch { outputs, .. })
                | Launch::TessEval(DomainLaunch { outputs, .. })
                | Launch::Geometry(GeometryLaunch { outputs, .. }) => {
                    outputs.point_width_from_vertex &= self.enabled.contains(&Capability::ProgramPointSize);
                    outputs.writes_layer &= self.is_layered;
                }
                Launch::Fragment(FragmentLaunch { sbe, .. }) if self.flat_shading => {
                    sbe.constant_interpolation_enable |= sbe.shade_model_attributes;
                }
                _ => {}
            }
        }
        shaders
    }

    fn raster(&self) -> Raster {
        let is_vulkan = self.program.api == Api::Vulkan;
        let [x, y] = [self.window.width, self.window.height].map(|side| side as f32 / 2.0);
        let [z_scale, z] = if is_vulkan { [1.0, 0.0] } else { [0.5, 0.5] };
        let clip_planes = (0..8).filter(|&n| is_vulkan || self.enabled.contains(&Capability::ClipDistance(n)));
        Raster {
            viewport: Some(Viewport {
                scale: [x, y, z_scale],
                translate: [x, y, z],
                near_plane_at_zero: is_vulkan,
                clip_z: true,
            }),
            bounds: [[0, 0], self.framebuffer_size()],
            clip_planes_enabled: clip_planes.fold(0, |mask, n| mask | 1 << n),
            // OpenGL's rows run up the picture, which mirrors it as the hardware sees it.
            front_counter_clockwise: is_vulkan,
            point_sprite_origin_lower_left: !is_vulkan,
            cull: [false; 2],
            provoking_vertex_last: self.provoking_vertex_last,
            point_width: 1.0,
            line_width: 1.0,
        }
    }
}

impl Objects for Context<'_> {
    fn buffer(&self, buffer: Buffer) -> Surface {
        self.uniforms.buffer(buffer).unwrap_or_else(|| match buffer {
            Buffer::Block { block, element } => {
                self.bound_buffer(BufferKind::Storage, self.program.reflection.blocks[block as usize].binding + element)
            }
            Buffer::AtomicCounters { binding } => self.bound_buffer(BufferKind::AtomicCounters, binding),
            Buffer::DefaultUniforms | Buffer::ConstantData => Surface::NULL,
        })
    }

    fn texture(&self, uniform: OpaqueElement) -> Surface {
        self.textures.get(&self.uniforms.unit(uniform)).map_or(self.black, |texture| texture.view(self.scalar_shadows))
    }

    fn sampler(&self, uniform: OpaqueElement) -> SamplerState {
        self.textures.get(&self.uniforms.unit(uniform)).map_or_else(SamplerState::default, |texture| texture.sampler)
    }

    fn image(&self, uniform: OpaqueElement) -> Surface {
        self.images.get(&self.uniforms.unit(uniform)).copied().unwrap_or(Surface::NULL)
    }

    fn render_target(&self, index: u32) -> Surface {
        self.color_attachments().get(index as usize).copied().unwrap_or(Surface::NULL)
    }
}
