//! Launch state as a flat list of named numbers, which the text, C and Rust forms share.
//!
//! Each structure is taken apart in full, so a new field cannot be left out by mistake.

use super::{
    AttributeDetail, ComputeLaunch, ConstantDelivery, Domain, DomainLaunch, ElementComponent, FragmentLaunch,
    GeometryLaunch, HullLaunch, Launch, PerThreadData, PositionOffset, Ps, PsExtra, Sbe, Te, VertexLaunch,
    VertexOutputs, Wm,
};

/// A field's name and value. Enumerations have the hardware's numbers.
pub(super) type Field = (&'static str, u32);

/// Lists variables under their own names.
macro_rules! named {
    ($($name:ident),* $(,)?) => { [$((stringify!($name), u32::from($name))),*] };
}

impl Launch {
    /// Every field but the lists of vertex elements and attributes.
    pub(super) fn fields(&self) -> Vec<Field> {
        let mut fields = match self {
            Self::Vertex(launch) => launch.fields(),
            Self::TessControl(launch) => launch.fields(),
            Self::TessEval(launch) => launch.fields(),
            Self::Geometry(launch) => launch.fields(),
            Self::Fragment(launch) => launch.fields(),
            Self::Compute(launch) => launch.fields(),
        };
        fields.extend(self.vertex_outputs().into_iter().flat_map(|outputs| outputs.fields()));
        fields
    }
}

impl VertexOutputs {
    fn fields(self) -> [Field; 5] {
        let Self {
            user_clip_distance_clip_test_enable_bitmask,
            user_clip_distance_cull_test_enable_bitmask,
            point_width_from_vertex,
            writes_layer,
            writes_viewport_index,
        } = self;
        named![
            user_clip_distance_clip_test_enable_bitmask,
            user_clip_distance_cull_test_enable_bitmask,
            point_width_from_vertex,
            writes_layer,
            writes_viewport_index,
        ]
    }
}

impl VertexLaunch {
    fn fields(&self) -> Vec<Field> {
        let Self {
            vertex_elements: _,
            component_packing_enable,
            vertex_id,
            instance_id,
            vertex_urb_entry_read_length,
            accesses_uav,
            urb_entry_allocation_size,
            outputs: _,
        } = *self;
        let split = |place: Option<ElementComponent>| {
            place.map_or((false, 0, 0), |place| (true, place.element_offset, place.component_number))
        };
        let (vertex_id_enable, vertex_id_element_offset, vertex_id_component_number) = split(vertex_id);
        let (instance_id_enable, instance_id_element_offset, instance_id_component_number) = split(instance_id);
        named![
            component_packing_enable,
            vertex_id_enable,
            vertex_id_element_offset,
            vertex_id_component_number,
            instance_id_enable,
            instance_id_element_offset,
            instance_id_component_number,
            vertex_urb_entry_read_length,
            accesses_uav,
            urb_entry_allocation_size,
        ]
        .into()
    }
}

impl HullLaunch {
    fn fields(self) -> Vec<Field> {
        let Self { instance_count, include_primitive_id, accesses_uav, urb_entry_allocation_size } = self;
        named![instance_count, include_primitive_id, accesses_uav, urb_entry_allocation_size].into()
    }
}

impl DomainLaunch {
    fn fields(self) -> Vec<Field> {
        let Self {
            te: Te { domain, partitioning, output_topology },
            patch_urb_entry_read_length,
            compute_w_coordinate_enable,
            primitive_id_not_required,
            accesses_uav,
            urb_entry_allocation_size,
            outputs: _,
        } = self;
        let (te_domain, partitioning, output_topology) = (domain as u8, partitioning as u8, output_topology as u8);
        // `REVERSED`, or `REVERSED_TRI_INSIDE_SEPARATE`.
        let patch_header_layout = 2 + u8::from(domain == Domain::Tri);
        named![
            te_domain,
            partitioning,
            output_topology,
            patch_header_layout,
            patch_urb_entry_read_length,
            compute_w_coordinate_enable,
            primitive_id_not_required,
            accesses_uav,
            urb_entry_allocation_size,
        ]
        .into()
    }
}

impl GeometryLaunch {
    fn fields(self) -> Vec<Field> {
        let Self {
            expected_vertex_count,
            instance_count,
            include_primitive_id,
            include_vertex_handles,
            vertex_urb_entry_read_length,
            output_topology,
            output_vertex_size,
            control_data_is_stream_ids: control_data_format,
            control_data_header_size,
            static_output_vertex_count,
            accesses_uav,
            urb_entry_allocation_size,
            outputs: _,
        } = self;
        let (output_topology, static_output) = (output_topology as u8, static_output_vertex_count.is_some());
        let static_output_vertex_count = static_output_vertex_count.unwrap_or(0);
        named![
            expected_vertex_count,
            instance_count,
            include_primitive_id,
            include_vertex_handles,
            vertex_urb_entry_read_length,
            output_topology,
            output_vertex_size,
            control_data_format,
            control_data_header_size,
            static_output,
            static_output_vertex_count,
            accesses_uav,
            urb_entry_allocation_size,
        ]
        .into()
    }
}

impl FragmentLaunch {
    fn fields(&self) -> Vec<Field> {
        let Self { ps, ps_extra, wm, ref sbe, non_perspective_barycentric_enable, dual_source_blend } = *self;
        let own = named![non_perspective_barycentric_enable, dual_source_blend];
        [&ps.fields()[..], &ps_extra.fields(), &wm.fields(), &sbe.fields(), &own].concat()
    }
}

impl Ps {
    fn fields(self) -> [Field; 3] {
        let Self { vector_mask_enable, push_constant_enable, position_xy_offset_select } = self;
        let position_xy_offset_select: u32 = match position_xy_offset_select {
            None => 0,
            Some(PositionOffset::Centroid) => 2,
            Some(PositionOffset::Sample) => 3,
        };
        named![vector_mask_enable, push_constant_enable, position_xy_offset_select]
    }
}

impl PsExtra {
    fn fields(self) -> [Field; 15] {
        let Self {
            kills_pixel,
            computed_depth_mode,
            computes_stencil,
            omask_present_to_render_target,
            uses_source_depth,
            uses_source_w,
            is_per_sample,
            attribute_enable,
            input_coverage_mask_state,
            pulls_bary,
            has_uav,
            requires_source_depth_and_or_w_plane_coefficients,
            requires_perspective_bary_plane_coefficients,
            requires_non_perspective_bary_plane_coefficients,
            requires_subpixel_sample_offsets,
        } = self;
        let computed_depth_mode = computed_depth_mode as u8;
        let input_coverage_mask_state = input_coverage_mask_state.map_or(0, |state| state as u8);
        named![
            kills_pixel,
            computed_depth_mode,
            computes_stencil,
            omask_present_to_render_target,
            uses_source_depth,
            uses_source_w,
            is_per_sample,
            attribute_enable,
            input_coverage_mask_state,
            pulls_bary,
            has_uav,
            requires_source_depth_and_or_w_plane_coefficients,
            requires_perspective_bary_plane_coefficients,
            requires_non_perspective_bary_plane_coefficients,
            requires_subpixel_sample_offsets,
        ]
    }
}

impl Wm {
    fn fields(self) -> [Field; 3] {
        let Self { barycentric_interpolation_mode, early_depth_stencil_control, force_thread_dispatch_enable } = self;
        let early_depth_stencil_control = early_depth_stencil_control as u8;
        named![barycentric_interpolation_mode, early_depth_stencil_control, force_thread_dispatch_enable]
    }
}

impl Sbe {
    fn fields(&self) -> [Field; 8] {
        let Self {
            number_of_sf_output_attributes,
            vertex_urb_entry_read_offset,
            vertex_urb_entry_read_length,
            constant_interpolation_enable,
            shade_model_attributes,
            point_sprite_texture_coordinate_enable,
            primitive_id_override_attribute_select,
            attributes: _,
        } = *self;
        let primitive_id_override_enable = primitive_id_override_attribute_select.is_some();
        let primitive_id_override_attribute_select = primitive_id_override_attribute_select.unwrap_or(0);
        named![
            number_of_sf_output_attributes,
            vertex_urb_entry_read_offset,
            vertex_urb_entry_read_length,
            constant_interpolation_enable,
            shade_model_attributes,
            point_sprite_texture_coordinate_enable,
            primitive_id_override_enable,
            primitive_id_override_attribute_select,
        ]
    }
}

impl AttributeDetail {
    pub(super) fn fields(self) -> [Field; 4] {
        let Self { source_attribute, select_by_facing, component_override, constant_source } = self;
        let (swizzle_select, constant_source) = (select_by_facing, constant_source as u8);
        named![source_attribute, swizzle_select, component_override, constant_source]
    }
}

impl ComputeLaunch {
    fn fields(&self) -> Vec<Field> {
        let Self {
            local_size: [local_size_x, local_size_y, local_size_z],
            number_of_threads_in_gpgpu_thread_group,
            shared_local_memory_size,
            barrier_enable,
            cross_thread_constant_data_read_length,
            constant_urb_entry_read_length,
            right_execution_mask,
            constant_delivery,
            per_thread_data: PerThreadData { local_id_axes, thread_index },
        } = *self;
        let indirect_data = constant_delivery == ConstantDelivery::IndirectData;
        named![
            local_size_x,
            local_size_y,
            local_size_z,
            number_of_threads_in_gpgpu_thread_group,
            shared_local_memory_size,
            barrier_enable,
            cross_thread_constant_data_read_length,
            constant_urb_entry_read_length,
            right_execution_mask,
            indirect_data,
            local_id_axes,
            thread_index,
        ]
        .into()
    }
}
