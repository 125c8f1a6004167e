//! Gives varyings their places in the vertex record, and among the fragment shader's attributes.
//!
//! Stages compiled together pack the components that are read, class by class. Those that are copies of attributes
//! come first and in the attributes' order, so that they are sent from where they arrive. A stage compiled alone goes by
//! location, so that it agrees with any other.

use std::collections::BTreeMap;

use super::records::{DISTANCE_SLOT, Record};
use super::{Placed, Refusal};
use crate::artifact::{AttributeDetail, Reflection, Sbe};
use crate::ssa::{Function, Interpolation, Kind, Location, Output, System, Value, Varying};
use crate::{Optimization, Options, Stage};

const MAX_ATTRIBUTES: u16 = 32;
/// The most attributes that can each name their own slot.
const MAX_SWIZZLED: usize = 16;

/// Varyings share a slot only if they are of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PackingClass {
    Interpolated(Interpolation),
    /// Read only through `interpolateAtSample` or `interpolateAtOffset`.
    Elsewhere,
    /// A colour that the loader may make flat.
    Shaded,
    Flat,
    /// Read only by transform feedback.
    Captured,
}

impl PackingClass {
    /// The class of an instruction that reads a varying.
    pub fn of(function: &Function, read: Value) -> Self {
        if let Kind::Interpolate(Varying::Generic(location)) = function.kind(read)
            && function.properties.shaded.contains(&location)
        {
            return Self::Shaded;
        }
        match function.operands(read).first().map(|&weight| function.kind(weight)) {
            None => Self::Flat,
            Some(Kind::System(System::Barycentric(how, _))) => Self::Interpolated(how),
            Some(_) => Self::Elsewhere,
        }
    }
}

/// Where varyings lie.
pub struct Varyings {
    /// The vertex record that the rasterizer is given.
    pub(super) record: Record,
    /// The slot that each of the fragment shader's attributes holds.
    attribute_slots: Vec<u16>,
    point_coord_attribute: u16,
    /// How the slots become attributes.
    pub sbe: Sbe,
}

impl Varyings {
    pub(super) fn place(stages: &[Placed], options: &Options) -> Result<Self, Refusal> {
        let mut this = Self {
            record: Record::BY_LOCATION,
            attribute_slots: Vec::new(),
            point_coord_attribute: 0,
            sbe: Sbe::default(),
        };
        let Some((fragment, earlier)) = stages.split_last().filter(|(last, _)| last.function.stage == Stage::Fragment)
        else {
            return Ok(this);
        };
        let mut classes = BTreeMap::new();
        for (value, kind) in fragment.kinds() {
            let (Kind::Flat(varying) | Kind::Interpolate(varying)) = kind else { continue };
            let class = PackingClass::of(&fragment.function, value);
            classes.entry(varying).and_modify(|least: &mut PackingClass| *least = class.min(*least)).or_insert(class);
        }
        this.record.packed = earlier.last().map(|producer| {
            let written = producer.kinds().filter_map(|(_, kind)| Some(kind.output()?.first));
            let mut named = written.chain(classes.keys().copied().map(Output::Varying));
            let has_distances = named.any(|output| matches!(output, Output::Varying(Varying::Distance(_))));
            let share_slots = options.enables(Optimization::VaryingPacking);
            pack(&classes, producer, DISTANCE_SLOT + if has_distances { 2 } else { 0 }, share_slots)
        });
        this.choose_attributes(&classes)?;
        Ok(this)
    }

    /// The dword of the vertex record that holds a component.
    fn dword(&self, varying: Varying) -> Option<u16> {
        self.record.dword(Output::Varying(varying))
    }

    /// Four times the attribute that holds a component which the fragment shader reads, plus its place there.
    pub fn attribute_component(&self, varying: Varying) -> u16 {
        match (varying, self.dword(varying)) {
            (_, Some(dword)) => self.attribute_slots.partition_point(|&slot| slot < dword / 4) as u16 * 4 + dword % 4,
            (Varying::PointCoord(component), _) => self.point_coord_attribute * 4 + u16::from(component),
            _ => u16::from(self.sbe.primitive_id_override_attribute_select.unwrap_or(0)) * 4,
        }
    }

    pub(super) fn reflect(&self, reflection: &mut Reflection) {
        for dword in reflection.varyings.iter_mut().flat_map(|varying| &mut varying.vue_dwords) {
            *dword = dword.and_then(|location| self.dword(Varying::Generic(Location(location))));
        }
    }

    fn choose_attributes(&mut self, classes: &BTreeMap<Varying, PackingClass>) -> Result<(), Refusal> {
        let mut slots: Vec<u16> = classes.keys().filter_map(|&varying| Some(self.dword(varying)? / 4)).collect();
        slots.sort_unstable();
        slots.dedup();
        let first = slots.first().map_or(DISTANCE_SLOT, |slot| slot & !1);
        let end = slots.last().map_or(first + 1, |slot| slot + 1);
        let reads_point_coord = classes.keys().any(|varying| matches!(varying, Varying::PointCoord(_)));
        let reads_primitive_id = classes.contains_key(&Varying::PrimitiveId);
        let supplied = u16::from(reads_point_coord) + u16::from(reads_primitive_id);
        if slots.len() > MAX_SWIZZLED {
            slots = (first..end).collect();
        }
        let count = slots.len() as u16 + supplied;
        if count.max(end - first) > MAX_ATTRIBUTES {
            return Err(Refusal::new(format!("the fragment shader's inputs span more than {MAX_ATTRIBUTES} vectors")));
        }
        let detail = |attribute: usize| {
            let source_attribute = slots.get(attribute).map_or(0, |slot| (slot - first) as u8);
            AttributeDetail { source_attribute, ..AttributeDetail::default() }
        };
        self.point_coord_attribute = slots.len() as u16;
        self.sbe = Sbe {
            number_of_sf_output_attributes: count as u8,
            vertex_urb_entry_read_offset: (first / 2) as u8,
            vertex_urb_entry_read_length: (end - first).div_ceil(2) as u8,
            constant_interpolation_enable: 0,
            shade_model_attributes: 0,
            point_sprite_texture_coordinate_enable: u32::from(reads_point_coord).unbounded_shl(slots.len() as u32),
            primitive_id_override_attribute_select: reads_primitive_id.then(|| count as u8 - 1),
            attributes: (0..MAX_SWIZZLED.min(count.into())).map(detail).collect(),
        };
        self.attribute_slots = slots;
        for (&varying, class) in classes {
            let attribute = 1 << (self.attribute_component(varying) / 4);
            match class {
                PackingClass::Flat => self.sbe.constant_interpolation_enable |= attribute,
                PackingClass::Shaded => self.sbe.shade_model_attributes |= attribute,
                _ => {}
            }
        }
        Ok(())
    }
}

fn pack(
    classes: &BTreeMap<Varying, PackingClass>,
    producer: &Placed,
    first_slot: u16,
    share_slots: bool,
) -> BTreeMap<Output, u16> {
    let generic = classes.iter().filter_map(|(&varying, &class)| match varying {
        Varying::Generic(location) => Some((class, location)),
        _ => None,
    });
    let captured = &producer.function.properties.captured;
    let unread = captured.iter().filter(|&&location| !classes.contains_key(&Varying::Generic(location)));
    let mut components: Vec<_> = generic.chain(unread.map(|&location| (PackingClass::Captured, location))).collect();
    let copied = |(output, kind): (Value, Kind)| match (kind, producer.function.operands(output)) {
        (Kind::Output(Output::Varying(Varying::Generic(location))), &[source]) if share_slots => {
            let Kind::Attribute(attribute) = producer.function.kind(source) else { return None };
            Some((location, attribute))
        }
        _ => None,
    };
    let copies: BTreeMap<Location, Location> = producer.kinds().filter_map(copied).collect();
    components
        .sort_by_cached_key(|&(class, location)| (class, copies.get(&location).map_or(u16::MAX, |it| it.0), location));
    let (mut packed, mut next) = (BTreeMap::new(), first_slot * 4);
    for run in components.chunk_by(|a, b| a.0 == b.0 && (share_slots || a.1.0 / 4 == b.1.0 / 4)) {
        packed.extend(run.iter().map(|&(_, location)| Output::Varying(Varying::Generic(location))).zip(next..));
        next += (run.len() as u16).next_multiple_of(4);
    }
    packed
}
