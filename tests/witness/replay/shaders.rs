//! Mesa's kernels and packets, as the same launch state that glisa's compiler fills.

use glisa::artifact::{
    AttributeDetail, ComputeLaunch, ComputedDepthMode, ConstantDelivery, ConstantSource, Domain, DomainLaunch,
    EarlyDepthStencil, ElementComponent, FragmentLaunch, GeometryLaunch, GeometryTopology, HullLaunch, InputCoverage,
    Kernel, Launch, Partitioning, PerThreadData, PositionOffset, Ps, PsExtra, Sbe, Shader, Te, TessTopology,
    VertexLaunch, VertexOutputs, Wm,
};
use glisa::cli::shader_test::Failure;
use glisa::isa;
use glisa::sim::{Bindings, Dword};

use super::layouts::Packet;
use super::stream::Stream;
use super::unsupported;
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
        let ranges = self.push_ranges.get(stage).into_iter().flatten();
        self.bindings(
            table.address(&format!("Pointer to {stage} Binding Table")),
            Some(count),
            samplers.address(&format!("Pointer to {stage} Sampler State")),
            ranges.flat_map(|&(address, registers)| self.dwords(address, 8 * registers)).collect(),
        )
    }

    /// The stages of a draw, in order.
    pub fn graphics_stages(&self) -> Result<Vec<Stage>, Failure> {
        let mut stages = vec![self.urb_stage("VS", self.vertex_launch())?];
        for (name, launch) in [("HS", self.hull_launch()), ("DS", self.domain_launch()), ("GS", self.geometry_launch())]
        {
            if self.packet(&format!("3DSTATE_{name}")).is("Enable") {
                stages.push(self.urb_stage(name, launch.ok_or_else(|| unsupported("a stage's mode"))?)?);
            }
        }
        stages.extend(self.fragment_stage()?);
        Ok(stages)
    }

    /// One of the stages that write to the URB.
    fn urb_stage(&self, name: &str, launch: Launch) -> Result<Stage, Failure> {
        let packet = self.packet(&format!("3DSTATE_{name}"));
        let start = |suffix: &str| packet.byte(&format!("Dispatch GRF Start Register For URB Data{suffix}"));
        let start = match name {
            "HS" => start("") | start(" [5]") << 5,
            "GS" => start("") | start(" [5:4]") << 4,
            _ => start(""),
        };
        let kernel = || self.kernel(packet.address("Kernel Start Pointer"), self.target.native_width() as u8, start);
        Ok(stage(
            packet.is("Enable").then(kernel).transpose()?.into_iter().collect(),
            self.scratch(&packet, "Per-Thread Scratch Space"),
            launch,
            self.graphics_bindings(name, packet.address("Binding Table Entry Count"))?,
        ))
    }

    fn entry_size(&self, stage: &str) -> u16 {
        self.packet(&format!("3DSTATE_URB_ALLOC_{stage}")).get(&format!("{stage} URB Entry Allocation Size")) as u16 + 1
    }

    fn vertex_outputs(&self, stage: &Packet<'_>) -> VertexOutputs {
        let clip = self.packet("3DSTATE_CLIP");
        VertexOutputs {
            user_clip_distance_clip_test_enable_bitmask: clip.byte("User Clip Distance Clip Test Enable Bitmask"),
            user_clip_distance_cull_test_enable_bitmask: stage.byte("User Clip Distance Cull Test Enable Bitmask"),
            point_width_from_vertex: !self.packet("3DSTATE_SF").is("Point Width Source"),
            writes_layer: !clip.is("Force Zero RTA Index Enable"),
            writes_viewport_index: clip.is("Maximum VP Index"),
        }
    }

    fn vertex_launch(&self) -> Launch {
        let [vs, ids] = ["3DSTATE_VS", "3DSTATE_VF_SGVS"].map(|name| self.packet(name));
        let place = |id: &str| {
            ids.is(&format!("{id} Enable")).then(|| ElementComponent {
                element_offset: ids.byte(&format!("{id} Element Offset")),
                component_number: ids.byte(&format!("{id} Component Number")),
            })
        };
        Launch::Vertex(VertexLaunch {
            vertex_id: place("VertexID"),
            instance_id: place("InstanceID"),
            vertex_urb_entry_read_length: vs.byte("Vertex URB Entry Read Length"),
            urb_entry_allocation_size: self.entry_size("VS"),
            outputs: self.vertex_outputs(&vs),
            ..VertexLaunch::default()
        })
    }

    fn hull_launch(&self) -> Option<Launch> {
        let hs = self.packet("3DSTATE_HS");
        (!hs.is("Vertex URB Entry Read Length")).then_some(Launch::TessControl(HullLaunch {
            instance_count: hs.byte("Instance Count") + 1,
            include_primitive_id: hs.is("Include Primitive ID"),
            accesses_uav: hs.is("Accesses UAV"),
            urb_entry_allocation_size: self.entry_size("HS"),
        }))
    }

    fn domain_launch(&self) -> Option<Launch> {
        let [ds, te] = ["3DSTATE_DS", "3DSTATE_TE"].map(|name| self.packet(name));
        Some(Launch::TessEval(DomainLaunch {
            te: Te {
                domain: Domain::from_repr(te.get("TE Domain") as usize)?,
                partitioning: Partitioning::from_repr(te.get("Partitioning") as usize)?,
                output_topology: TessTopology::from_repr(te.get("Output Topology") as usize)?,
            },
            patch_urb_entry_read_length: ds.byte("Patch URB Entry Read Length"),
            compute_w_coordinate_enable: ds.is("Compute W Coordinate Enable"),
            primitive_id_not_required: ds.is("Primitive ID Not Required"),
            accesses_uav: ds.is("Accesses UAV"),
            urb_entry_allocation_size: self.entry_size("DS"),
            outputs: self.vertex_outputs(&ds),
        }))
    }

    fn geometry_launch(&self) -> Option<Launch> {
        let gs = self.packet("3DSTATE_GS");
        Some(Launch::Geometry(GeometryLaunch {
            expected_vertex_count: gs.byte("Expected Vertex Count"),
            instance_count: gs.byte("Instance Control") + 1,
            include_primitive_id: gs.is("Include Primitive ID"),
            include_vertex_handles: gs.is("Include Vertex Handles"),
            vertex_urb_entry_read_length: gs.byte("Vertex URB Entry Read Length"),
            output_topology: GeometryTopology::from_repr(gs.get("Output Topology") as usize)?,
            output_vertex_size: gs.byte("Output Vertex Size") + 1,
            control_data_is_stream_ids: gs.is("Control Data Format"),
            control_data_header_size: gs.byte("Control Data Header Size"),
            static_output_vertex_count: gs.is("Static Output").then(|| gs.get("Static Output Vertex Count") as u16),
            accesses_uav: gs.is("Accesses UAV"),
            urb_entry_allocation_size: self.entry_size("GS"),
            outputs: self.vertex_outputs(&gs),
        }))
    }

    fn fragment_stage(&self) -> Result<Option<Stage>, Failure> {
        let [ps, extra, wm] = ["3DSTATE_PS", "3DSTATE_PS_EXTRA", "3DSTATE_WM"].map(|name| self.packet(name));
        if !extra.is("Pixel Shader Valid") {
            return Ok(None);
        }
        let kernel = |&(simd, slot): &(u8, u8)| {
            let start = ps.byte(&format!("Dispatch GRF Start Register For Constant/Setup Data {slot}"));
            self.kernel(ps.address(&format!("Kernel Start Pointer {slot}")), simd, start)
        };
        let offsets = [None, None, Some(PositionOffset::Centroid), Some(PositionOffset::Sample)];
        let early = [EarlyDepthStencil::Normal, EarlyDepthStencil::PsExec, EarlyDepthStencil::PrePs];
        let launch = FragmentLaunch {
            ps: Ps {
                vector_mask_enable: ps.is("Vector Mask Enable"),
                push_constant_enable: ps.is_on("Push Constant Enable"),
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
        let (kernels, scratch) = (
            fragment_slots(&ps).iter().map(kernel).collect::<Result<_, _>>()?,
            self.scratch(&ps, "Per Thread Scratch Space"),
        );
        // Mesa's own copies and clears give no count for their render target and texture.
        let count = Some(ps.address("Binding Table Entry Count")).filter(|&count| count > 0);
        let bindings = self.graphics_bindings("PS", count.unwrap_or(2))?;
        Ok(Some(stage(kernels, scratch, Launch::Fragment(launch), bindings)))
    }

    /// A thread's scratch: from the packet's own field, or from the pitch of the surface that it names.
    fn scratch(&self, packet: &Packet<'_>, size: &str) -> u32 {
        match packet.find("Scratch Space Buffer") {
            Some(0) => 0,
            Some(buffer) => {
                let address = self.base("Surface State") + 64 * u64::from(buffer);
                self.layouts.state(&self.memory, "RENDER_SURFACE_STATE", address, 0).get("Surface Pitch") + 1
            }
            None if packet.address("Scratch Space Base Pointer") == 0 => 0,
            None => 1024 << packet.get(size),
        }
    }

    /// `COMPUTE_WALKER`. Its walk order only changes which lane has which local id, so lanes take them in order.
    pub fn walk(&self, walker: &Packet<'_>) -> Result<Work, Failure> {
        if walker.is("Indirect Data Length") {
            return Err(unsupported("a kernel that loads indirect data"));
        }
        let (local_id_axes, inline) = (walker.get("Emit Local").count_ones() as u8, walker.is("Emit Inline Parameter"));
        let launch = ComputeLaunch {
            local_size: ["X", "Y", "Z"].map(|axis| walker.get(&format!("Local {axis} Maximum")) + 1),
            barrier_enable: walker.is("Number Of Barriers"),
            cross_thread_constant_data_read_length: inline.into(),
            right_execution_mask: walker.get("Execution Mask"),
            constant_delivery: ConstantDelivery::Inline,
            per_thread_data: PerThreadData { local_id_axes, thread_index: false },
            ..ComputeLaunch::default()
        };
        let constants = (0..8).map(|dword| Dword::new(walker.element("Inline Data", dword) as u32)).collect();
        self.compute(walker, walker, launch, constants, self.scratch(&self.packet("CFE_STATE"), ""))
    }

    /// `GPGPU_WALKER`.
    pub fn dispatch(&self, walker: &Packet<'_>) -> Result<Work, Failure> {
        let offset = self.packet("MEDIA_INTERFACE_DESCRIPTOR_LOAD").address("Interface Descriptor Data Start Address");
        let (descriptor, curbe) =
            (self.dynamic_state("INTERFACE_DESCRIPTOR_DATA", offset, 0), self.packet("MEDIA_CURBE_LOAD"));
        let (constant_delivery, constants, bytes) = match walker.address("Indirect Data Length") {
            0 => {
                let start = self.base("Dynamic State") + curbe.address("CURBE Data Start Address");
                (ConstantDelivery::Curbe, start, curbe.address("CURBE Total Data Length"))
            }
            bytes => {
                let start = self.base("Indirect Object") + walker.address("Indirect Data Start Address");
                (ConstantDelivery::IndirectData, start, bytes)
            }
        };
        let launch = ComputeLaunch {
            barrier_enable: descriptor.is("Barrier Enable"),
            cross_thread_constant_data_read_length: descriptor.byte("Cross-Thread Constant Data Read Length"),
            constant_urb_entry_read_length: descriptor.byte("Constant URB Entry Read Length"),
            right_execution_mask: walker.get("Right Execution Mask"),
            constant_delivery,
            ..ComputeLaunch::default()
        };
        let constants = self.dwords(constants, bytes / 4).collect();
        let scratch = self.scratch(&self.packet("MEDIA_VFE_STATE"), "Per Thread Scratch Space");
        self.compute(walker, &descriptor, launch, constants, scratch)
    }

    /// Adds what the two walkers have in common.
    fn compute(
        &self,
        walker: &Packet<'_>,
        descriptor: &Packet<'_>,
        launch: ComputeLaunch,
        constants: Vec<Dword>,
        scratch: u32,
    ) -> Result<Work, Failure> {
        let launch = ComputeLaunch {
            number_of_threads_in_gpgpu_thread_group: descriptor.get("Number of Threads in GPGPU Thread Group"),
            shared_local_memory_size: (512 << descriptor.get("Shared Local Memory Size")) & !512,
            ..launch
        };
        let bindings = self.bindings(
            descriptor.address("Binding Table Pointer"),
            Some(descriptor.address("Binding Table Entry Count")).filter(|count| (1..31).contains(count)),
            descriptor.address("Sampler State Pointer"),
            constants,
        )?;
        let kernel = self.kernel(descriptor.address("Kernel Start Pointer"), 8 << walker.get("SIMD Size"), 1)?;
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

/// The width and the slot of each kernel that shades one polygon at a time.
fn fragment_slots(ps: &Packet<'_>) -> Vec<(u8, u8)> {
    let mut slots: Vec<_> = if ps.find("Kernel 0 Enable").is_some() {
        let is_single = |slot: u8| slot == 1 || !ps.is("Kernel[0] : Maximum Polys per Thread");
        let enabled = (0..2).filter(|&slot| ps.is(&format!("Kernel {slot} Enable")) && is_single(slot));
        enabled.map(|slot| (16 << ps.get(&format!("Kernel[{slot}] : SIMD Width")), slot)).collect()
    } else {
        let is_dual = ps.is("Dual SIMD8 Dispatch Enable");
        let widths: Vec<u8> =
            [8, 16, 32].into_iter().filter(|simd| ps.is(&format!("{simd} Pixel Dispatch Enable"))).collect();
        let slot = |simd| if simd == 8 || (widths.len() == 1 && !is_dual) { 0 } else { 1 + u8::from(simd == 16) };
        widths.iter().map(|&simd| (simd, slot(simd))).collect()
    };
    slots.sort_unstable();
    slots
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
        attribute_enable: extra.is_on("Attribute Enable"),
        input_coverage_mask_state: coverage[extra.get("Input Coverage Mask State") as usize],
        pulls_bary: extra.is_on("Pixel Shader Pulls Bary"),
        has_uav: is("Has UAV"),
        requires_source_depth_and_or_w_plane_coefficients: is("Requires Source Depth and/or W Plane Coefficients"),
        requires_perspective_bary_plane_coefficients: is("Requires Perspective Bary Plane Coefficients"),
        requires_non_perspective_bary_plane_coefficients: is("Requires Non-Perspective Bary Plane Coefficients"),
        requires_subpixel_sample_offsets: is("Requires Subpixel Sample Offsets"),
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
        shade_model_attributes: 0,
        point_sprite_texture_coordinate_enable: sbe.get("Point Sprite Texture Coordinate Enable"),
        primitive_id_override_attribute_select: primitive_id,
        attributes: if sbe.is("Attribute Swizzle Enable") { (0..16).map(detail).collect() } else { Vec::new() },
    }
}
