//! `layout(...)`: what each name means, and where it may stand.

use bumpalo::collections::Vec as List;

use super::Analyzer;
use super::lint::suggest;
use crate::Stage;
use crate::builtin::variable::{MAX_FEEDBACK_BUFFERS, MAX_FEEDBACK_COMPONENTS, MAX_STREAMS, MAX_WORK_GROUP_SIZE};
use crate::builtin::variable::{MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, MAX_PATCH_VERTICES};
use crate::builtin::{Feature, OpaqueKind};
use crate::glsl::ast;
use crate::source::Span;
use crate::tree::{Contents, ImageFormat, Key, Layout, Packing, Primitive, Storage, Type};

/// One layout qualifier, with its value worked out.
#[derive(Clone, Copy)]
pub(super) struct LayoutItem<'a> {
    pub key: Key,
    pub value: u32,
    pub name: &'a str,
    pub span: Span,
}

/// What a layout qualifier stands before.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site<'a> {
    Variable(Type<'a>),
    Block,
    Member,
    /// Nothing but a storage qualifier.
    Default,
    Function,
}

const ANY: (u32, u32) = (0, i32::MAX.cast_unsigned());

/// The qualifiers that take a value, with the least and the greatest that it can be.
const VALUED: &[(&str, Key, (u32, u32))] = &[
    ("location", Key::Location, ANY),
    ("binding", Key::Binding, ANY),
    ("set", Key::Set, ANY),
    ("local_size_x", Key::LocalSizeX, (1, MAX_WORK_GROUP_SIZE)),
    ("local_size_y", Key::LocalSizeY, (1, MAX_WORK_GROUP_SIZE)),
    ("local_size_z", Key::LocalSizeZ, (1, MAX_WORK_GROUP_SIZE)),
    ("constant_id", Key::ConstantId, ANY),
    ("offset", Key::Offset, ANY),
    ("component", Key::Component, (0, 3)),
    ("index", Key::Index, ANY),
    ("align", Key::Align, ANY),
    ("local_size_x_id", Key::LocalSizeXId, ANY),
    ("local_size_y_id", Key::LocalSizeYId, ANY),
    ("local_size_z_id", Key::LocalSizeZId, ANY),
    ("input_attachment_index", Key::InputAttachmentIndex, ANY),
    ("buffer_reference_align", Key::BufferReferenceAlign, ANY),
    ("max_vertices", Key::MaxVertices, (0, MAX_GEOMETRY_VERTICES)),
    ("invocations", Key::Invocations, (1, MAX_GEOMETRY_INVOCATIONS)),
    ("vertices", Key::Vertices, (1, MAX_PATCH_VERTICES)),
    ("stream", Key::Stream, (0, MAX_STREAMS - 1)),
    ("xfb_buffer", Key::XfbBuffer, (0, MAX_FEEDBACK_BUFFERS - 1)),
    ("xfb_offset", Key::XfbOffset, ANY),
    ("xfb_stride", Key::XfbStride, (0, 4 * MAX_FEEDBACK_COMPONENTS)),
];

/// The qualifiers that take no value, but for image formats, primitives and blend equations.
const PLAIN: &[(&str, Key, u32)] = &[
    ("std140", Key::Packing, Packing::Std140 as u32),
    ("std430", Key::Packing, Packing::Std430 as u32),
    ("shared", Key::Packing, Packing::Shared as u32),
    ("packed", Key::Packing, Packing::Packed as u32),
    ("scalar", Key::Packing, Packing::Scalar as u32),
    ("column_major", Key::RowMajor, 0),
    ("row_major", Key::RowMajor, 1),
    ("push_constant", Key::PushConstant, 1),
    ("buffer_reference", Key::BufferReference, 1),
    ("origin_upper_left", Key::OriginUpperLeft, 1),
    ("pixel_center_integer", Key::PixelCenterInteger, 1),
    ("early_fragment_tests", Key::EarlyFragmentTests, 1),
    ("depth_any", Key::Depth, 0),
    ("depth_greater", Key::Depth, 1),
    ("depth_less", Key::Depth, 2),
    ("depth_unchanged", Key::Depth, 3),
    ("equal_spacing", Key::Spacing, 0),
    ("fractional_odd_spacing", Key::Spacing, 1),
    ("fractional_even_spacing", Key::Spacing, 2),
    ("ccw", Key::Winding, 0),
    ("cw", Key::Winding, 1),
    ("point_mode", Key::PointMode, 1),
];

const BLEND_EQUATIONS: &[&str] = &[
    "all_equations",
    "multiply",
    "screen",
    "overlay",
    "darken",
    "lighten",
    "colordodge",
    "colorburn",
    "hardlight",
    "softlight",
    "difference",
    "exclusion",
    "hsl_hue",
    "hsl_saturation",
    "hsl_color",
    "hsl_luminosity",
];

fn plain(name: &str) -> Option<(Key, u32)> {
    let is_equation = name.strip_prefix("blend_support_").is_some_and(|it| BLEND_EQUATIONS.contains(&it));
    (PLAIN.iter().find(|row| row.0 == name).map(|row| (row.1, row.2)))
        .or_else(|| ImageFormat::from_name(name).map(|format| (Key::Format, format.0)))
        .or_else(|| name.parse::<Primitive>().ok().map(|primitive| (Key::Primitive, primitive as u32)))
        .or(is_equation.then_some((Key::BlendSupport, 1)))
}

/// The feature that `item` needs at `site`, if it can stand there at all.
fn feature_at(item: &LayoutItem<'_>, site: Site<'_>, storage: Storage, stage: Stage) -> Option<Feature> {
    use {Feature as F, Site::*, Stage::*, Storage::*};
    let opaque = |ty: Type<'_>| if let Type::Opaque(opaque) = ty.innermost() { Some(opaque.kind) } else { None };
    let primitive = || Primitive::from_value(item.value);
    Some(match (item.key, site, storage, stage) {
        (Key::Location, Variable(_), In, Vertex) | (Key::Location, Variable(_), Out, Fragment) => {
            F::ExplicitAttributeLocation
        }
        (Key::Location, Variable(_) | Block, In | Out, _) => F::SeparateShaders,
        (Key::Location, Member, In | Out, _) => F::MemberLocations,
        (Key::Location, Variable(ty), Uniform, _) if !ty.contains(Contents::COUNTER) => F::ExplicitUniformLocation,
        (Key::Component, Variable(_) | Member, In | Out, _) => F::EnhancedLayouts,
        (Key::Index, Variable(_), Out, Fragment) => F::DualSource,
        (Key::Index, Function, ..) => F::ExplicitUniformLocation,

        (Key::Binding | Key::Offset, Variable(ty), Uniform, _) if ty.contains(Contents::COUNTER) => F::AtomicCounters,
        (Key::Binding, Variable(ty), Uniform, _) if opaque(ty).is_some() => F::Binding,
        (Key::Binding, Block, Uniform, _) => F::Binding,
        (Key::Binding, Block, Buffer, _) => F::Always,
        (Key::Set, Variable(ty), Uniform, _) if opaque(ty).is_some() => F::Vulkan,
        (Key::Set, Block, Uniform | Buffer, _) | (Key::PushConstant, Block, Uniform, _) => F::Vulkan,
        (Key::ConstantId, Variable(_), Global, _) => F::Vulkan,
        (Key::InputAttachmentIndex, Variable(ty), Uniform, _) if opaque(ty) == Some(OpaqueKind::SubpassInput) => {
            F::Vulkan
        }
        (Key::BufferReference | Key::BufferReferenceAlign, Block, Buffer, _) => F::BufferReference,
        (Key::Format, Variable(ty), Uniform | Local, _) if opaque(ty) == Some(OpaqueKind::Image) => F::Images,
        (Key::Offset, Member, Uniform | Buffer, _) | (Key::Align, Block | Member, Uniform | Buffer, _) => {
            F::MemberOffsets
        }
        (Key::Packing, Block | Default, Uniform | Buffer, _) if item.value == Packing::Scalar as u32 => F::ScalarLayout,
        (Key::Packing, Block | Default, Uniform | Buffer, _) => F::Always,
        (Key::RowMajor, Block | Member | Default, Uniform | Buffer, _) => F::Always,

        (Key::XfbBuffer | Key::XfbStride, _, Out, _) if stage < Fragment => F::EnhancedLayouts,
        (Key::XfbOffset, Variable(_) | Block | Member, Out, _) if stage < Fragment => F::EnhancedLayouts,
        (Key::Stream, _, Out, Geometry) => F::Streams,
        (Key::OriginUpperLeft | Key::PixelCenterInteger, Variable(_), In, Fragment) => F::FragCoordConventions,
        (Key::Depth, Variable(_), Out, Fragment) => F::ConservativeDepth,

        (Key::EarlyFragmentTests, Default, In, Fragment) => F::Images,
        (Key::BlendSupport, Default, Out, Fragment) => F::BlendEquations,
        (Key::LocalSizeX | Key::LocalSizeY | Key::LocalSizeZ, Default, In, Compute) => F::Always,
        (Key::LocalSizeXId | Key::LocalSizeYId | Key::LocalSizeZId, Default, In, Compute) => F::Vulkan,
        (Key::Invocations, Default, In, Geometry) => F::GeometryInvocations,
        (Key::MaxVertices, Default, Out, Geometry) | (Key::Vertices, Default, Out, TessControl) => F::Always,
        (Key::Spacing | Key::Winding | Key::PointMode, Default, In, TessEval) => F::Always,
        (Key::Primitive, Default, ..) => {
            use Primitive::*;
            let suits = match (storage, stage) {
                (In, Geometry) => primitive().vertices().is_some(),
                (Out, Geometry) => matches!(primitive(), Points | LineStrip | TriangleStrip),
                (In, TessEval) => matches!(primitive(), Triangles | Quads | Isolines),
                _ => false,
            };
            return suits.then_some(F::Always);
        }
        _ => return None,
    })
}

impl<'a> Analyzer<'a, '_> {
    /// Appends the items of one `layout(...)`.
    pub(super) fn layout_items(&mut self, items: &[ast::LayoutItem<'a>], all: &mut List<'a, LayoutItem<'a>>) {
        let mut start = all.len();
        for item in items {
            let Some(item) = self.layout_item(item) else { continue };
            let may_repeat = matches!(item.key, Key::Packing | Key::RowMajor | Key::BlendSupport) || self.is_es();
            if !may_repeat && !self.has(Feature::Pack420) && all[start..].iter().rev().any(|old| old.key == item.key) {
                self.expect(Feature::EnhancedLayouts, item.span, "setting one thing twice in a layout");
            }
            // The last counts. Two primitives are a conflict, which the stage's settings find.
            if let Some(old) = all
                .iter()
                .position(|old| old.key == item.key && (item.key != Key::Primitive || old.value == item.value))
            {
                all.remove(old);
                start -= usize::from(old < start);
            }
            all.push(item);
        }
    }

    fn layout_item(&mut self, item: &ast::LayoutItem<'a>) -> Option<LayoutItem<'a>> {
        let (mut name, span) = (item.name.map_or("shared", |symbol| self.text(symbol)), item.span);
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            if self.is_es() {
                self.pedantic(span, "in GLSL ES, the names in a layout are in lower case");
            }
            name = self.arena.alloc_str(&name.to_ascii_lowercase());
        }
        let message = match (VALUED.iter().find(|row| row.0 == name), item.value) {
            (Some(&(_, key, (least, greatest))), Some(syntax)) => {
                if !matches!(syntax.kind, ast::ExprKind::Number(_)) && !self.has(Feature::Vulkan) {
                    self.expect(Feature::EnhancedLayouts, syntax.span, "a layout value that is not a literal");
                }
                let value = self.value(syntax);
                let value = self.constant_integer(value, "a layout value")?;
                match u32::try_from(value) {
                    Ok(value) if matches!(key, Key::Align | Key::BufferReferenceAlign) && !value.is_power_of_two() => {
                        format!("`{name}` must be a power of two")
                    }
                    Ok(value) if (least..=greatest).contains(&value) => {
                        return Some(LayoutItem { key, value, name, span });
                    }
                    _ => format!("`{name}` must be from {least} to {greatest}, not {value}"),
                }
            }
            (Some(_), None) => format!("`{name}` needs a value"),
            (None, value) => match plain(name) {
                Some(_) if value.is_some() => format!("`{name}` takes no value"),
                Some((key, value)) => return Some(LayoutItem { key, value, name, span }),
                None => {
                    let known = VALUED.iter().map(|row| row.0).chain(PLAIN.iter().map(|row| row.0));
                    suggest(self.error(span, format!("`{name}` is not a supported layout qualifier")), name, known);
                    return None;
                }
            },
        };
        self.error(span, message);
        None
    }

    /// Checks that each item may stand at `site`, and says whether all may.
    pub(super) fn check_layout(&mut self, items: &[LayoutItem<'a>], site: Site<'a>, storage: Storage) -> bool {
        let mut all_suit = true;
        for item in items {
            let name = item.name;
            match feature_at(item, site, storage, self.stage) {
                Some(Feature::Vulkan) => self.require(Feature::Vulkan, item.span, format_args!("`{name}`")),
                Some(feature) => self.expect(feature, item.span, format_args!("here, `{name}`")),
                None if site == Site::Variable(Type::Error) => {}
                None => {
                    let what = match site {
                        Site::Variable(ty) => format!("`{storage} {ty}`"),
                        Site::Block => format!("a whole `{storage}` block"),
                        Site::Member => format!("a member of a block that is `{storage}`"),
                        Site::Default => format!("`{storage};`"),
                        Site::Function => "a function".into(),
                    };
                    self.error(
                        item.span,
                        format!("`{name}` does not apply to {what} in a {} shader", self.stage_name()),
                    );
                    all_suit = false;
                }
            }
        }
        all_suit
    }

    /// The layout with the `inherited` items, then those that the source gives. Each key stands once.
    pub(super) fn make_layout(
        &self,
        inherited: impl IntoIterator<Item = (Key, u32)>,
        items: &[LayoutItem<'a>],
    ) -> Layout<'a> {
        let mut all = List::new_in(self.arena);
        for (key, value) in inherited.into_iter().chain(items.iter().map(|item| (item.key, item.value))) {
            all.retain(|&(old, _)| old != key);
            all.push((key, value));
        }
        Layout(all.into_bump_slice())
    }
}
