//! The layout of the records in which a stage leaves its vertices and patches.
//!
//! Only the fixed pipeline needs a header, so a record that another shader consumes holds just what that reads.

use std::collections::{BTreeMap, BTreeSet};

use super::Placed;
use crate::ssa::{Element, Kind, Location, Output, Varying};

/// The first of the two slots that hold clip and cull distances.
pub(super) const DISTANCE_SLOT: u16 = 2;
/// The slots of a patch's header, which holds its levels.
const LEVEL_SLOTS: u16 = 2;
/// The locations that a stage compiled alone has room for, in a vertex and in a patch.
const LOCATIONS: u16 = 32;

/// Where outputs lie. A patch's record holds its own slots, and then those of each vertex.
#[derive(Clone, Debug)]
pub struct Record {
    /// The dword of each component that has one. Without this, they go by location.
    pub(super) packed: Option<BTreeMap<Output, u16>>,
    /// Whether a vertex starts with the header, the position and the distances, as the fixed pipeline reads them.
    pub has_header: bool,
    /// The slots that a patch has before its first vertex.
    pub patch_slots: u16,
    /// The slots of each vertex of a patch.
    pub vertex_slots: u16,
}

impl Record {
    /// The layout for a stage that is compiled without its neighbour.
    pub(super) const BY_LOCATION: Self = Self {
        packed: None,
        has_header: true,
        patch_slots: LEVEL_SLOTS + LOCATIONS,
        vertex_slots: DISTANCE_SLOT + 2 + LOCATIONS,
    };

    /// The layout between two shaders.
    pub(super) fn between(producer: &Placed, consumer: &Placed) -> Self {
        let inputs =
            consumer.kinds().filter_map(|(_, kind)| if let Kind::Input(read) = kind { Some(read) } else { None });
        let own = producer.kinds().filter_map(|(_, kind)| match kind {
            Kind::ReadOutput(element) => Some(element),
            Kind::WriteOutput(element) if element.reach > 1 => Some(element),
            _ => None,
        });
        let elements = inputs.chain(own).filter(|element| !matches!(element.first, Output::TessLevel(_)));
        let (of_patch, of_vertex): (Vec<_>, Vec<_>) = elements.partition(|element| element.first.is_per_patch());
        let mut packed = BTreeMap::new();
        let (patch_slots, vertex_slots) = (pack(&of_patch, LEVEL_SLOTS, &mut packed), pack(&of_vertex, 0, &mut packed));
        Self { packed: Some(packed), has_header: false, patch_slots, vertex_slots }
    }

    /// The dword that holds a component, counted from the start of its vertex or patch.
    pub fn dword(&self, output: Output) -> Option<u16> {
        match (output, &self.packed) {
            (Output::TessLevel(level), _) => Some(level.into()),
            (Output::Layer, _) if self.has_header => Some(1),
            (Output::ViewportIndex, _) if self.has_header => Some(2),
            (Output::PointSize, _) if self.has_header => Some(3),
            (Output::Position(component), _) if self.has_header => Some(4 + u16::from(component)),
            (Output::Varying(Varying::Distance(index)), _) if self.has_header => {
                Some(DISTANCE_SLOT * 4 + u16::from(index))
            }
            (_, Some(packed)) => packed.get(&output).copied(),
            (Output::Varying(Varying::Generic(location)), None) => Some((DISTANCE_SLOT + 2) * 4 + location.0),
            (Output::Patch(location), None) => Some(LEVEL_SLOTS * 4 + location.0),
            (_, None) => None,
        }
    }
}

/// Places components from a slot on, and gives the first slot that is left. Those that are chosen at run time keep
/// their whole locations.
fn pack(elements: &[Element], first_slot: u16, packed: &mut BTreeMap<Output, u16>) -> u16 {
    let whole_location = |output: Output| {
        (0..4).map(move |component| match output {
            Output::Varying(Varying::Generic(Location(at))) => {
                Output::Varying(Varying::Generic(Location(at & !3 | component)))
            }
            Output::Patch(Location(at)) => Output::Patch(Location(at & !3 | component)),
            other => other,
        })
    };
    let indexed = elements.iter().filter(|element| element.reach > 1).flat_map(|element| element.outputs());
    let indexed: BTreeSet<Output> = indexed.flat_map(whole_location).collect();
    let loose: BTreeSet<Output> =
        elements.iter().map(|element| element.first).filter(|first| !indexed.contains(first)).collect();
    let count = (indexed.len() + loose.len()) as u16;
    packed.extend(indexed.into_iter().chain(loose).zip(first_slot * 4..));
    first_slot + count.div_ceil(4)
}
