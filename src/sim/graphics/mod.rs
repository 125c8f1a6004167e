//! The 3D pipeline: the stages that make vertices, then clipping, rasterization, the fragment shader, and output.

mod assembly;
mod clip;
mod fragment;
mod geometry;
mod output;
mod pixel_payload;
mod raster;
mod runner;
mod setup;
mod state;
mod tessellation;
mod tessellator;
mod urb;
mod vertex;

use assembly::Mesh;
use fragment::FragmentStage;
use runner::{Runner, StageCode, StageFunctions};
pub use state::*;

use super::{Config, Fault, Memory, Profile};
use crate::Stage;
use crate::artifact::Launch;
use crate::isa::Target;

/// Runs one draw.
///
/// With `trace`, the first thread of each kernel is recorded there, instruction by instruction.
pub fn draw(
    memory: &mut Memory,
    target: Target,
    draw: &Draw<'_>,
    config: &Config,
    trace: Option<&mut String>,
) -> Result<Profile, Fault> {
    let decode = |&stage| StageCode::decode(target, stage, config, trace.is_some());
    let code = draw.shaders.iter().map(decode).collect::<Result<Vec<_>, _>>()?;
    let outcome = run(memory, draw, &code, config);
    if let Some(trace) = trace {
        trace.extend(code.iter().flat_map(StageCode::traces));
    }
    let mut profile = Profile::default();
    code.iter().for_each(|stage| stage.add_totals(&mut profile));
    outcome.map(|()| profile)
}

fn run(memory: &mut Memory, draw: &Draw<'_>, code: &[StageCode<'_>], config: &Config) -> Result<(), Fault> {
    let order: Vec<_> = draw.shaders.iter().map(|stage| stage.shader.stage()).collect();
    let tessellates = matches!(draw.primitive.topology, Topology::PatchList(_));
    let needed = [
        (Stage::Vertex, true),
        (Stage::TessControl, tessellates),
        (Stage::TessEval, tessellates),
        (Stage::Compute, false),
    ];
    if !order.is_sorted_by(|a, b| a < b) || needed.iter().any(|(stage, needed)| order.contains(stage) != *needed) {
        return Err(Fault::new(
            "a draw needs a vertex shader, and both tessellation shaders exactly if it has patches",
        ));
    }
    let outputs = draw.shaders.iter().rev().find_map(|stage| stage.shader.launch.vertex_outputs());
    let outputs = outputs.copied().unwrap_or_default();
    let mut fragment = FragmentStage::new(draw, code.last(), config)?;
    let provoking_last = draw.raster.provoking_vertex_last;
    for instance in 0..draw.primitive.instance_count {
        let mut mesh = Mesh::default();
        for stage in code {
            mesh = match &stage.bound.shader.launch {
                Launch::Vertex(launch) => vertex::run(memory, stage, launch, draw, instance)?,
                Launch::TessControl(launch) => tessellation::control(memory, stage, launch, &mesh)?,
                Launch::TessEval(launch) => tessellation::evaluate(memory, stage, launch, &mesh, provoking_last)?,
                Launch::Geometry(launch) => geometry::run(memory, stage, launch, &mesh, provoking_last)?,
                Launch::Fragment(_) | Launch::Compute(_) => mesh,
            };
        }
        for primitive in &mesh.primitives {
            if let Some(primitive) = setup::set_up(primitive, &mesh.records, &outputs, &draw.raster)? {
                fragment.shade(memory, &primitive)?;
            }
        }
    }
    Ok(())
}
