//! The two shaders around the tessellator.

use super::assembly::{Assembled, Mesh, Shape};
use super::runner::{Registers, StageCode, StageFunctions};
use super::tessellator::tessellate;
use super::urb::Urb;
use crate::artifact::{DomainLaunch, HullLaunch};
use crate::isa::message::Message;
use crate::sim::barrier::{Barrier, Seat, Team};
use crate::sim::eu::Request;
use crate::sim::{Dword, Fault, Memory};

/// Runs the control shader. Each primitive of the result is one patch's record.
pub(super) fn control(
    memory: &mut Memory,
    code: &StageCode<'_>,
    launch: &HullLaunch,
    input: &Mesh,
) -> Result<Mesh, Fault> {
    let instances = u32::from(launch.instance_count.max(1));
    let mut runners = (0..instances).map(|_| code.only_runner()).collect::<Result<Vec<_>, _>>()?;
    let team = Team::Patch(instances);
    let mut barrier = Barrier::new(code.target, team, &code.config);
    let mut output = Mesh::default();
    for patches in input.primitives.chunks(runners[0].register) {
        let mut urb = Urb::new(&runners[0], patches.len(), launch.urb_entry_allocation_size);
        let mut fixed = Registers::new(&runners[0]);
        fixed.push(urb.output_handles());
        if launch.include_primitive_id {
            fixed.push(patches.iter().map(|patch| Dword::new(patch.id)));
        }
        for corner in 0..patches[0].vertices.len() {
            fixed.push(patches.iter().map(|patch| urb.lend(&input.records[patch.vertices[corner]])));
        }
        for (instance, runner) in (0..).zip(&mut runners) {
            runner.start_lanes(patches.len(), &fixed, &[])?;
            runner.thread.set(0, 2, Dword::new(team.identity(code.target, instance)));
        }
        barrier.run(|index, seat| runners[index].resume(memory, &mut ControlUnits { urb: &mut urb, seat }))?;
        for (patch, record) in patches.iter().zip(urb.outputs) {
            output.primitives.push(Assembled::new(Shape::Patch, [output.records.len()], patch.id, false));
            output.records.push(record);
        }
    }
    Ok(output)
}

struct ControlUnits<'a, 'b> {
    urb: &'a mut Urb<'b>,
    seat: &'a mut Seat,
}

impl StageFunctions for ControlUnits<'_, '_> {
    fn send(&mut self, memory: &mut Memory, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        match request.message {
            Message::Barrier if !request.ends_thread => self.seat.arrive(request),
            _ => self.urb.send(memory, request, result),
        }
    }
}

/// Tessellates each patch, and runs the evaluation shader on its points.
pub(super) fn evaluate(
    memory: &mut Memory,
    code: &StageCode<'_>,
    launch: &DomainLaunch,
    input: &Mesh,
    provoking_last: bool,
) -> Result<Mesh, Fault> {
    let mut runner = code.only_runner()?;
    let mut output = Mesh::default();
    for (patch, record) in input.primitives.iter().zip(&input.records) {
        let (tessellated, first) = (tessellate(launch.te, record)?, output.records.len());
        let pushed = &record[..record.len().min(8 * usize::from(launch.patch_urb_entry_read_length))];
        for points in tessellated.points.chunks(runner.register) {
            let mut urb = Urb::new(&runner, points.len(), launch.urb_entry_allocation_size);
            let mut fixed = Registers::new(&runner);
            fixed.push(points.iter().map(|&[u, _]| Dword::float(u)));
            fixed.push(points.iter().map(|&[_, v]| Dword::float(v)));
            let w = |&[u, v]: &[f32; 2]| if launch.compute_w_coordinate_enable { 1.0 - u - v } else { 0.0 };
            fixed.push(points.iter().map(w).map(Dword::float));
            fixed.push(urb.output_handles());
            runner.start_lanes(points.len(), &fixed, pushed)?;
            runner.thread.set(0, 0, urb.lend(record));
            runner.thread.set(0, 1, Dword::new(patch.id).tainted(launch.primitive_id_not_required));
            runner.run(memory, &mut urb)?;
            output.records.append(&mut urb.outputs);
        }
        output.primitives.extend(tessellated.primitives().map(|(shape, corners)| {
            Assembled::new(shape, corners.iter().map(|corner| first + corner), patch.id, provoking_last)
        }));
    }
    Ok(output)
}
