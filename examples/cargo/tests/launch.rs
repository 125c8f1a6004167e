//! A loader that knows nothing but the generated constants and `docs/abi.md`. The simulator stands for the GPU,
//! and its state types for the packets.

use glisa::Target;
use glisa::artifact::*;
use glisa::sim::{self, Bindings, BoundShader, ComponentControl, Config, Dword, Format, Location, Memory, Surface};
use glisa_example::{scale, triangle};

fn upload(memory: &mut Memory, bytes: &[u8], size: u32) -> Surface {
    // A push range may reach past the data, to the end of its last 32 bytes.
    let mut padded = bytes.to_vec();
    padded.resize(size.next_multiple_of(32) as usize, 0);
    let address = memory.allocate(padded.len() as u64);
    memory.write(address, &padded, false);
    Surface::buffer(Format::RAW, address, padded.len() as u32)
}

fn store(memory: &mut Memory, buffer: &Surface, offset: u32, dwords: &[u32]) {
    if offset != scale::UNUSED {
        let bytes: Vec<_> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
        memory.write(buffer.base_address + u64::from(offset), &bytes, false);
    }
}

fn pushed(memory: &Memory, buffer: Surface, start: u32, length: u32) -> impl Iterator<Item = Dword> {
    (start * 32..(start + length) * 32).step_by(4).map(move |at| memory.read_dword(buffer.base_address + u64::from(at)))
}

fn kernel(code: &[u8], simd: u32, start: u32, size: u32, start_register: u32) -> Kernel {
    assert_eq!((code.as_ptr() as usize + start as usize) % 64, 0);
    let code = code[start as usize..][..size as usize].into();
    Kernel { simd: simd as u8, dispatch_grf_start_register: start_register as u8, code, ..Kernel::default() }
}

fn shader(kernels: Vec<Kernel>, per_thread_scratch_space: u32, launch: Launch) -> Shader {
    Shader { kernels, per_thread_scratch_space, launch, resources: Resources::default(), pressure_peak: None }
}

#[test]
fn a_compute_shader_scales_a_buffer() {
    use scale::*;
    let (mut memory, groups) = (Memory::poisoned(), [3, 2, 1]);
    let count = groups[0] * groups[1] * COMPUTE_LOCAL_SIZE_X * COMPUTE_LOCAL_SIZE_Y;
    let numbers = upload(&mut memory, &[], count * UNIFORM_NUMBERS_ARRAY_STRIDE);
    store(&mut memory, &numbers, UNIFORM_NUMBERS_OFFSET, &(0..count).map(|n| (n as f32).to_bits()).collect::<Vec<_>>());
    let constants = upload(&mut memory, &CONSTANT_DATA.0, CONSTANT_DATA_SIZE);
    let uniforms = upload(&mut memory, &INITIAL_UNIFORMS.0, DEFAULT_UNIFORMS_SIZE);
    store(&mut memory, &uniforms, UNIFORM_FACTOR_OFFSET, &[3f32.to_bits()]);
    store(&mut memory, &uniforms, UNIFORM_GL_NUMWORKGROUPS_OFFSET, &groups);
    let surface = |kind, index| match (kind, index) {
        (KIND_DEFAULT_UNIFORMS, _) => uniforms,
        (KIND_CONSTANT_DATA, _) => constants,
        (KIND_BLOCK, BLOCK_NUMBERS_INDEX) => numbers,
        other => panic!("the shader has no resource {other:?}"),
    };

    let mut data = Vec::new();
    for range in COMPUTE_PUSH_RANGES {
        data.extend(pushed(&memory, surface(range.kind, range.index), range.start, range.length));
    }
    let (width, height) = (COMPUTE_LOCAL_SIZE_X, COMPUTE_LOCAL_SIZE_Y);
    for thread in 0..COMPUTE_NUMBER_OF_THREADS_IN_GPGPU_THREAD_GROUP {
        for axis in 0..COMPUTE_LOCAL_ID_AXES as usize {
            let id = |index: u32| [index % width, index / width % height, index / width / height][axis];
            let pairs = (thread * COMPUTE_SIMD..(thread + 1) * COMPUTE_SIMD).step_by(2);
            data.extend(pairs.map(|index| Dword::new(id(index) | id(index + 1) << 16)));
            data.resize(data.len().next_multiple_of(8), Dword::ZERO);
        }
        if COMPUTE_THREAD_INDEX != 0 {
            data.extend([thread, 0, 0, 0, 0, 0, 0, 0].map(Dword::new));
        }
    }
    let surfaces = COMPUTE_BINDING_TABLE.iter().map(|entry| surface(entry.kind, entry.index)).collect();
    let bindings = Bindings { surfaces, samplers: Vec::new(), push_constants: data };
    let launch = ComputeLaunch {
        number_of_threads_in_gpgpu_thread_group: COMPUTE_NUMBER_OF_THREADS_IN_GPGPU_THREAD_GROUP,
        shared_local_memory_size: COMPUTE_SHARED_LOCAL_MEMORY_SIZE,
        barrier_enable: COMPUTE_BARRIER_ENABLE != 0,
        cross_thread_constant_data_read_length: COMPUTE_CROSS_THREAD_CONSTANT_DATA_READ_LENGTH as u8,
        constant_urb_entry_read_length: COMPUTE_CONSTANT_URB_ENTRY_READ_LENGTH as u8,
        right_execution_mask: COMPUTE_RIGHT_EXECUTION_MASK,
        constant_delivery: [ConstantDelivery::Curbe, ConstantDelivery::IndirectData][COMPUTE_INDIRECT_DATA as usize],
        ..ComputeLaunch::default()
    };
    let start_register = COMPUTE_DISPATCH_GRF_START_REGISTER;
    let kernel = kernel(&CODE.0, COMPUTE_SIMD, COMPUTE_KERNEL_START_POINTER, COMPUTE_KERNEL_SIZE, start_register);
    let shader = shader(vec![kernel], COMPUTE_PER_THREAD_SCRATCH_SPACE, Launch::Compute(launch));
    let bound = BoundShader { shader: &shader, bindings: &bindings };
    sim::dispatch(&mut memory, Target::Tgl, bound, groups, &Config::default(), None).unwrap();

    for n in 0..count {
        assert_eq!(memory.read_dword(numbers.base_address + u64::from(4 * n)), Dword::float(n as f32 * 3.0 + 0.5));
    }
}

fn vertex_shader() -> Shader {
    use triangle::*;
    let id = |enable, element: u32, component: u32| {
        (enable != 0).then_some(ElementComponent { element_offset: element as u8, component_number: component as u8 })
    };
    let packing = |element: &VertexElement| glisa::artifact::VertexElement {
        location: None,
        upper_half: false,
        component_enables: element.component_enables as u8,
    };
    let launch = VertexLaunch {
        vertex_elements: VERTEX_ELEMENTS.iter().map(packing).collect(),
        component_packing_enable: VERTEX_COMPONENT_PACKING_ENABLE != 0,
        vertex_id: id(VERTEX_VERTEX_ID_ENABLE, VERTEX_VERTEX_ID_ELEMENT_OFFSET, VERTEX_VERTEX_ID_COMPONENT_NUMBER),
        instance_id: id(
            VERTEX_INSTANCE_ID_ENABLE,
            VERTEX_INSTANCE_ID_ELEMENT_OFFSET,
            VERTEX_INSTANCE_ID_COMPONENT_NUMBER,
        ),
        vertex_urb_entry_read_length: VERTEX_VERTEX_URB_ENTRY_READ_LENGTH as u8,
        urb_entry_allocation_size: VERTEX_URB_ENTRY_ALLOCATION_SIZE as u16,
        ..VertexLaunch::default()
    };
    let start_register = VERTEX_DISPATCH_GRF_START_REGISTER;
    let kernel = kernel(&CODE.0, VERTEX_SIMD, VERTEX_KERNEL_START_POINTER, VERTEX_KERNEL_SIZE, start_register);
    shader(vec![kernel], VERTEX_PER_THREAD_SCRATCH_SPACE, Launch::Vertex(launch))
}

fn fragment_shader() -> Shader {
    use triangle::*;
    let widths = [
        (
            8,
            FRAGMENT_SIMD8_KERNEL_START_POINTER,
            FRAGMENT_SIMD8_KERNEL_SIZE,
            FRAGMENT_SIMD8_DISPATCH_GRF_START_REGISTER,
        ),
        (
            16,
            FRAGMENT_SIMD16_KERNEL_START_POINTER,
            FRAGMENT_SIMD16_KERNEL_SIZE,
            FRAGMENT_SIMD16_DISPATCH_GRF_START_REGISTER,
        ),
        (
            32,
            FRAGMENT_SIMD32_KERNEL_START_POINTER,
            FRAGMENT_SIMD32_KERNEL_SIZE,
            FRAGMENT_SIMD32_DISPATCH_GRF_START_REGISTER,
        ),
    ];
    let enables = [FRAGMENT_SIMD8_ENABLE, FRAGMENT_SIMD16_ENABLE, FRAGMENT_SIMD32_ENABLE];
    let enabled = widths.into_iter().zip(enables).filter(|&(_, enable)| enable != 0);
    let kernels = enabled.map(|((simd, start, size, register), _)| kernel(&CODE.0, simd, start, size, register));
    let detail = |attribute: &Attribute| AttributeDetail {
        source_attribute: attribute.source_attribute as u8,
        select_by_facing: attribute.swizzle_select != 0,
        ..AttributeDetail::default()
    };
    let mut launch = FragmentLaunch::default();
    launch.ps.vector_mask_enable = FRAGMENT_VECTOR_MASK_ENABLE != 0;
    launch.ps.push_constant_enable = FRAGMENT_PUSH_CONSTANT_ENABLE != 0;
    launch.ps_extra.attribute_enable = FRAGMENT_ATTRIBUTE_ENABLE != 0;
    launch.wm.barycentric_interpolation_mode = FRAGMENT_BARYCENTRIC_INTERPOLATION_MODE as u8;
    launch.sbe = Sbe {
        number_of_sf_output_attributes: FRAGMENT_NUMBER_OF_SF_OUTPUT_ATTRIBUTES as u8,
        vertex_urb_entry_read_offset: FRAGMENT_VERTEX_URB_ENTRY_READ_OFFSET as u8,
        vertex_urb_entry_read_length: FRAGMENT_VERTEX_URB_ENTRY_READ_LENGTH as u8,
        constant_interpolation_enable: FRAGMENT_CONSTANT_INTERPOLATION_ENABLE,
        attributes: FRAGMENT_ATTRIBUTES.iter().map(detail).collect(),
        ..Sbe::default()
    };
    shader(kernels.collect(), FRAGMENT_PER_THREAD_SCRATCH_SPACE, Launch::Fragment(launch))
}

#[test]
fn a_triangle_is_drawn() {
    use triangle::*;
    const SIDE: u32 = 16;
    let mut memory = Memory::poisoned();
    let [target, picture] = [SIDE, 1].map(|side| {
        Surface::allocate(&mut memory, sim::SurfaceType::TwoD, Format::R32G32B32A32_FLOAT, [side, side, 1])
    });
    picture.store(&mut memory, Location::default(), [Dword::float(0.25); 4]);
    let constants = upload(&mut memory, &CONSTANT_DATA.0, CONSTANT_DATA_SIZE);
    let uniforms = upload(&mut memory, &INITIAL_UNIFORMS.0, DEFAULT_UNIFORMS_SIZE);
    store(&mut memory, &uniforms, UNIFORM_TINT_OFFSET, &[3f32.to_bits()]);
    for (column, values) in (0..).zip([[2.0, 0.0], [0.0, 2.0]]) {
        let offset = UNIFORM_TRANSFORM_OFFSET + column * UNIFORM_TRANSFORM_MATRIX_STRIDE;
        store(&mut memory, &uniforms, offset, &values.map(f32::to_bits));
    }
    let vertices = upload(&mut memory, &[], 24);
    store(&mut memory, &vertices, 0, &[-0.5, -0.5, 1.5, -0.5, -0.5, 1.5].map(f32::to_bits));

    let surface = |kind, index| match (kind, index) {
        (KIND_DEFAULT_UNIFORMS, _) => uniforms,
        (KIND_CONSTANT_DATA, _) => constants,
        (KIND_TEXTURE, UNIFORM_PICTURE_INDEX) => picture,
        (KIND_RENDER_TARGET, OUTPUT_COLOR_LOCATION) => target,
        other => panic!("the program has no resource {other:?}"),
    };
    let bind = |ranges: &[PushRange], table: &[Resource], samplers: &[Resource]| Bindings {
        surfaces: table.iter().map(|entry| surface(entry.kind, entry.index)).collect(),
        samplers: vec![sim::SamplerState::default(); samplers.len()],
        push_constants: (ranges.iter())
            .flat_map(|range| pushed(&memory, surface(range.kind, range.index), range.start, range.length))
            .collect(),
    };
    let vertex_bindings = bind(VERTEX_PUSH_RANGES, VERTEX_BINDING_TABLE, VERTEX_SAMPLER_TABLE);
    let fragment_bindings = bind(FRAGMENT_PUSH_RANGES, FRAGMENT_BINDING_TABLE, FRAGMENT_SAMPLER_TABLE);
    let element = |element: &VertexElement| {
        use ComponentControl::{Store0, Store1Float, StoreSource};
        assert!(element.fetch == 0 || element.location == INPUT_POSITION_LOCATION);
        sim::VertexElementState {
            buffer_address: vertices.base_address,
            buffer_size: 24,
            buffer_pitch: 8,
            offset: 0,
            format: Format::R32G32_FLOAT,
            component_control: [[Store0; 4], [StoreSource, StoreSource, Store0, Store1Float]][element.fetch as usize],
            instance_step_rate: None,
        }
    };
    let (vertex, fragment, half) = (vertex_shader(), fragment_shader(), SIDE as f32 / 2.0);
    let viewport = sim::Viewport {
        scale: [half, half, 0.5],
        translate: [half, half, 0.5],
        near_plane_at_zero: false,
        clip_z: true,
    };
    let draw = sim::Draw {
        shaders: vec![
            BoundShader { shader: &vertex, bindings: &vertex_bindings },
            BoundShader { shader: &fragment, bindings: &fragment_bindings },
        ],
        vertex_elements: VERTEX_ELEMENTS.iter().map(element).collect(),
        primitive: sim::Primitive {
            topology: sim::Topology::TriangleList,
            first_vertex: 0,
            vertex_ids: vec![0, 1, 2],
            first_instance: 0,
            instance_count: 3,
        },
        raster: sim::Raster {
            viewport: Some(viewport),
            bounds: [[0, 0], [SIDE, SIDE]],
            clip_planes_enabled: 0,
            front_counter_clockwise: false,
            cull: [false; 2],
            provoking_vertex_last: true,
            point_width: 1.0,
            line_width: 1.0,
            point_sprite_origin_lower_left: true,
        },
        depth: None,
        blend: Vec::new(),
    };
    sim::draw(&mut memory, Target::Tgl, &draw, &Config::default(), None).unwrap();

    for (x, y) in (0..SIDE * SIDE).map(|n| (n % SIDE, n / SIDE)) {
        let [u, v] = [x, y].map(|along| (along as f32 + 0.5) / SIDE as f32 - 0.5);
        let found = target.load(&memory, Location { x, y, ..Location::default() }).unwrap();
        assert_eq!(found, [u, v, 0.75, 2.0].map(Dword::float), "pixel ({x}, {y})");
    }
}
