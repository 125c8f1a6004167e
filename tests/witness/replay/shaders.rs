//! Mesa's kernels and packets, as the same launch state that glisa's compiler fills.

use glisa::artifact::{
    AttributeDetail, ComputeLaunch, ComputedDepthMode, ConstantDelivery, ConstantSource, EarlyDepthStencil,
    ElementComponent, FragmentLaunch, InputCoverage, Kernel, Launch, PositionOffset, Ps, PsExtra, Sbe, Shader,
    VertexLaunch, Wm,
};
use glisa::cli::shader_test::Failure;
use glisa::isa;
use glisa::sim::Bindings;

use super::layouts::Packet;
use super::stream::Stream;
use super::work::{Stage, Work};

impl Stream<'_> {
    fn kernel(&self, pointer: u64, simd: u8, dispatch_grf_start_register: u8) -> Result<Kernel, Failure> {
        let mut code = vec![0; 1 << 12];
        loop {
            self.memory.read(self.base("Instruction") + pointer, &mut code);
            match isa::kernel_size(self.target, &code) {
                Ok(size) => break code.truncate(size),
                Err(error) if error.field == "length" && code.len() < 1 << 24 => code.resize(4 * code.len(), 0),
                Err(error) => return Err(Failure::Failed(error.to_string())),
            }
        }
        Ok(Kernel { simd, dispatch_grf_start_register, code, ..Kernel::default() })
    }

    fn graphics_bindings(&self, stage: &str, count: u64) -> Result<Bindings, Failure> {
        let table = self.packet(&format!("3DSTATE_BINDING_TABLE_POINTERS_{stage}"));
        let samplers = self.packet(&format!("3DSTATE_SAMPLER_STATE_POINTERS_{stage}"));
        let ranges = self.push_ranges[usize::from(stage == "PS")].iter();
        self.bindings(
            table.address(&format!("Pointer to {stage} Binding Table")),
            Some(count),
            samplers.address(&format!("Pointer to {stage} Sampler State")),
            ranges.flat_map(|&(address, registers)| self.dwords(address, 8 * registers)).collect(),
        )
    }

    pub fn vertex_stage(&self) -> Result<Stage, Failure> {
        let [vs, ids, clip] = ["3DSTATE_VS", "3DSTATE_VF_SGVS", "3DSTATE_CLIP"].map(|name| self.packet(name));
        let place = |id: &str| {
            ids.is(&format!("{id} Enable")).then(|| ElementComponent {
                element_offset: ids.byte(&format!("{id} Element Offset")),
                component_number: ids.byte(&format!("{id} Component Number")),
            })
        };
        let launch = VertexLaunch {
            vertex_id: place("VertexID"),
            instance_id: place("InstanceID"),
            vertex_urb_entry_read_length: vs.byte("Vertex URB Entry Read Length"),
            urb_entry_allocation_size: self.packet("3DSTATE_URB_ALLOC_VS").get("VS URB Entry Allocation Size") as u16
                + 1,
            user_clip_distance_clip_test_enable_bitmask: clip.byte("User Clip Distance Clip Test Enable Bitmask"),
            user_clip_distance_cull_test_enable_bitmask: vs.byte("User Clip Distance Cull Test Enable Bitmask"),
            point_width_from_vertex: !self.packet("3DSTATE_SF").is("Point Width Source"),
            writes_layer: !clip.is("Force Zero RTA Index Enable"),
            writes_viewport_index: clip.is("Maximum VP Index"),
            ..VertexLaunch::default()
        };
        let start = vs.byte("Dispatch GRF Start Register For URB Data");
        let kernel = vs.is("Enable").then(|| self.kernel(vs.address("Kernel Start Pointer"), 8, start)).transpose()?;
        let scratch = scratch(&vs, "Per-Thread Scratch Space");
        Ok(stage(
            kernel.into_iter().collect(),
            scratch,
            Launch::Vertex(launch),
            self.graphics_bindings("VS", vs.address("Binding Table Entry Count"))?,
        ))
    }

    pub fn fragment_stage(&self) -> Result<Option<Stage>, Failure> {
        let [ps, extra, wm] = ["3DSTATE_PS", "3DSTATE_PS_EXTRA", "3DSTATE_WM"].map(|name| self.packet(name));
        if !extra.is("Pixel Shader Valid") {
            return Ok(None);
        }
        let widths: Vec<u8> =
            [8, 16, 32].into_iter().filter(|simd| ps.is(&format!("{simd} Pixel Dispatch Enable"))).collect();
        let kernel = |&simd: &u8| {
            let slot = if simd == 8 || widths.len() == 1 { 0 } else { 1 + u8::from(simd == 16) };
            let start = ps.byte(&format!("Dispatch GRF Start Register For Constant/Setup Data {slot}"));
            self.kernel(ps.address(&format!("Kernel Start Pointer {slot}")), simd, start)
        };
        let offsets = [None, None, Some(PositionOffset::Centroid), Some(PositionOffset::Sample)];
        let early = [EarlyDepthStencil::Normal, EarlyDepthStencil::PsExec, EarlyDepthStencil::PrePs];
        let launch = FragmentLaunch {
            ps: Ps {
                vector_mask_enable: ps.is("Vector Mask Enable"),
                push_constant_enable: ps.is("Push Constant Enable"),
                position_xy_offset_select: offsets[ps.get("Position XY Offset Select") as usize],
            },
            ps_extra: ps_extra(&extra),
            wm: Wm {
                barycentric_interpolation_mode: wm.byte("Barycentric Interpolation Mode"),
                early_depth_stencil_control: early[wm.get("Early Depth/Stencil Control") as usize],
                force_thread_dispatch_enable: wm.is("Force Thread Dispatch Enable"),
            },
            sbe: sbe(&self.packet("3DSTATE_SBE"), &self.packet("3DSTATE_SBE_SWIZ")),
            non_perspective_barycentric_enable: self.packet("3DSTATE_CLIP").is("Non-Perspective Barycentric Enable"),
            ..FragmentLaunch::default()
        };
        let (kernels, scratch) =
            (widths.iter().map(kernel).collect::<Result<_, _>>()?, scratch(&ps, "Per Thread Scratch Space"));
        // Mesa's own copies and clears give no count for their render target and texture.
        let count = Some(ps.address("Binding Table Entry Count")).filter(|&count| count > 0);
        let bindings = self.graphics_bindings("PS", count.unwrap_or(2))?;
        Ok(Some(stage(kernels, scratch, Launch::Fragment(launch), bindings)))
    }

    pub fn dispatch(&self, walker: &Packet<'_>) -> Result<Work, Failure> {
        let offset = self.packet("MEDIA_INTERFACE_DESCRIPTOR_LOAD").address("Interface Descriptor Data Start Address");
        let (descriptor, curbe) =
            (self.dynamic_state("INTERFACE_DESCRIPTOR_DATA", offset, 0), self.packet("MEDIA_CURBE_LOAD"));
        let launch = ComputeLaunch {
            number_of_threads_in_gpgpu_thread_group: descriptor.get("Number of Threads in GPGPU Thread Group"),
            shared_local_memory_size: (512 << descriptor.get("Shared Local Memory Size")) & !512,
            barrier_enable: descriptor.is("Barrier Enable"),
            cross_thread_constant_data_read_length: descriptor.byte("Cross-Thread Constant Data Read Length"),
            constant_urb_entry_read_length: descriptor.byte("Constant URB Entry Read Length"),
            right_execution_mask: walker.get("Right Execution Mask"),
            constant_delivery: ConstantDelivery::Curbe,
            ..ComputeLaunch::default()
        };
        let constants = self.base("Dynamic State") + curbe.address("CURBE Data Start Address");
        let bindings = self.bindings(
            descriptor.address("Binding Table Pointer"),
            Some(descriptor.address("Binding Table Entry Count")).filter(|&count| count < 31),
            descriptor.address("Sampler State Pointer"),
            self.dwords(constants, curbe.address("CURBE Total Data Length") / 4).collect(),
        )?;
        let kernel = self.kernel(descriptor.address("Kernel Start Pointer"), 8 << walker.get("SIMD Size"), 1)?;
        let scratch = scratch(&self.packet("MEDIA_VFE_STATE"), "Per Thread Scratch Space");
        let groups = ["X", "Y", "Z"].map(|axis| walker.get(&format!("Thread Group ID {axis} Dimension")));
        Ok(Work::Dispatch(Box::new(stage(vec![kernel], scratch, Launch::Compute(launch), bindings)), groups))
    }
}

fn stage(kernels: Vec<Kernel>, per_thread_scratch_space: u32, launch: Launch, bindings: Bindings) -> Stage {
    Stage {
        shader: Shader {
            kernels,
            per_thread_scratch_space,
            resources: Default::default(),
            launch,
            pressure_peak: Default::default(),
        },
        bindings,
    }
}

fn scratch(packet: &Packet<'_>, size: &str) -> u32 {
    if packet.address("Scratch Space Base Pointer") == 0 { 0 } else { 1024 << packet.get(size) }
}

fn ps_extra(extra: &Packet<'_>) -> PsExtra {
    use ComputedDepthMode::{Off, On, OnGe, OnLe};
    let is = |name: &str| extra.is(&format!("Pixel Shader {name}"));
    let coverage = [None, Some(InputCoverage::Normal), None, Some(InputCoverage::DepthCoverage)];
    PsExtra {
        kills_pixel: is("Kills Pixel"),
        computed_depth_mode: [Off, On, OnGe, OnLe][extra.get("Pixel Shader Computed Depth Mode") as usize],
        computes_stencil: is("Computes Stencil"),
        omask_present_to_render_target: extra.is("oMask Present to Render Target"),
        uses_source_depth: is("Uses Source Depth"),
        uses_source_w: is("Uses Source W"),
        is_per_sample: is("Is Per Sample"),
        attribute_enable: extra.is("Attribute Enable"),
        input_coverage_mask_state: coverage[extra.get("Input Coverage Mask State") as usize],
        pulls_bary: is("Pulls Bary"),
        has_uav: is("Has UAV"),
        requires_source_depth_and_or_w_plane_coefficients: is("Requires Source Depth and/or W Plane Coefficients"),
    }
}

fn sbe(sbe: &Packet<'_>, swizzles: &Packet<'_>) -> Sbe {
    use ConstantSource::{Const0000, Const0001Float, Const1111Float, PrimId};
    let detail = |index| {
        let get = |name: &str| swizzles.element(name, index) as u8;
        let overrides = ["W", "Z", "Y", "X"].map(|component| get(&format!("Component Override {component}")));
        AttributeDetail {
            source_attribute: get("Source Attribute"),
            select_by_facing: get("Swizzle Select") == 1,
            component_override: overrides.into_iter().fold(0, |mask, bit| mask << 1 | bit),
            constant_source: [Const0000, Const0001Float, Const1111Float, PrimId][usize::from(get("Constant Source"))],
        }
    };
    let primitive_id =
        sbe.is("Primitive ID Override Component X").then(|| sbe.byte("Primitive ID Override Attribute Select"));
    Sbe {
        number_of_sf_output_attributes: sbe.byte("Number of SF Output Attributes"),
        vertex_urb_entry_read_offset: sbe.byte("Vertex URB Entry Read Offset"),
        vertex_urb_entry_read_length: sbe.byte("Vertex URB Entry Read Length"),
        constant_interpolation_enable: sbe.get("Constant Interpolation Enable"),
        point_sprite_texture_coordinate_enable: sbe.get("Point Sprite Texture Coordinate Enable"),
        primitive_id_override_attribute_select: primitive_id,
        attributes: if sbe.is("Attribute Swizzle Enable") { (0..16).map(detail).collect() } else { Vec::new() },
    }
}
