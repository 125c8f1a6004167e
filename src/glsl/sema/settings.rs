//! Layouts with no variable, such as `layout(triangles) in;`: the settings of a stage, and defaults for later lines.

use rustc_hash::FxHashMap;

use super::Analyzer;
use super::layout::{LayoutItem, Site};
use super::qualifier::Specifiers;
use crate::Stage;
use crate::builtin::Feature;
use crate::builtin::variable::{MAX_PATCH_VERTICES, MAX_WORK_GROUP_SIZE};
use crate::glsl::ast::Qualifier;
use crate::source::Span;
use crate::tree::{Flags, Key, Length, Packing, Primitive, Storage, Type, Variable};

const LOCAL_SIZE_IDS: [Key; 3] = [Key::LocalSizeXId, Key::LocalSizeYId, Key::LocalSizeZId];

/// What earlier declarations leave for later ones.
#[derive(Default)]
pub(super) struct Defaults {
    /// For uniform blocks, buffer blocks and outputs.
    items: Vec<(Storage, Key, u32)>,
    /// The offset of the next atomic counter, by binding.
    pub counter_offsets: FxHashMap<u32, u32>,
    /// The length of the first per-vertex input, and of the first such output, to declare one.
    vertex_counts: [Option<u32>; 2],
    /// The value that `gl_WorkGroupSize` has been used with.
    used_local_size: Option<[u32; 3]>,
}

impl Defaults {
    pub fn of(&self, storage: Storage) -> impl Iterator<Item = (Key, u32)> {
        self.items.iter().filter(move |item| item.0 == storage).map(|item| (item.1, item.2))
    }
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn declare_defaults(&mut self, qualifiers: &[Qualifier<'a>], span: Span) {
        let specifiers = self.specifiers(qualifiers);
        let storage = self.storage(&specifiers);
        self.allow_flags(specifiers.flags, Flags::empty(), span, "a default");
        if specifiers.layout.is_empty() || !self.check_layout(specifiers.layout, Site::Default, storage) {
            if !qualifiers.iter().any(|it| matches!(it.kind, crate::glsl::ast::QualifierKind::Layout(_))) {
                self.error(span, "expected a type and a name after these qualifiers");
            }
            return;
        }
        self.check_packing(&specifiers, storage);
        self.check_local_size_repeats(&specifiers);
        for item in specifiers.layout {
            match item.key {
                Key::Packing | Key::RowMajor | Key::Stream | Key::XfbBuffer => {
                    self.defaults.items.retain(|old| (old.0, old.1) != (storage, item.key));
                    self.defaults.items.push((storage, item.key, item.value));
                }
                Key::XfbStride => {}
                Key::Primitive if storage == Storage::Out => {
                    self.set(LayoutItem { key: Key::OutputPrimitive, ..*item })
                }
                _ => self.set(*item),
            }
        }
        self.record_strides(specifiers.layout, None);
    }

    fn set(&mut self, LayoutItem { key, value, name, span }: LayoutItem<'a>) {
        match self.unit.settings.iter().find(|old| old.0 == key) {
            Some(&(_, old, _)) if old == value => {}
            Some(&(_, _, old)) => {
                self.error(span, format!("`{name}` conflicts with an earlier layout")).note(old, "which is here");
            }
            None => {
                self.unit.settings.push((key, value, span));
                if matches!(key, Key::Primitive | Key::Vertices) {
                    (0..self.unit.globals.len()).for_each(|index| self.size_per_vertex(self.unit.globals[index], span));
                }
            }
        }
    }

    /// OpenGL takes a size that a declaration leaves out as 1, and wants all declarations to agree.
    fn check_local_size_repeats(&mut self, specifiers: &Specifiers<'a>) {
        let old = Key::LOCAL_SIZE.map(|key| self.unit.setting(key));
        let new = Key::LOCAL_SIZE.map(|key| specifiers.get(key));
        let only_one_sets = |(old, new): (&Option<u32>, Option<u32>)| old.xor(new).is_some_and(|size| size != 1);
        if old != [None; 3] && new != [None; 3] && !self.has(Feature::Vulkan) && old.iter().zip(new).any(only_one_sets)
        {
            self.pedantic(specifiers.span, "each declaration of the work group's size must give the same size");
        }
    }

    /// Checks that `std430` is not asked of a uniform block that cannot have it.
    pub(super) fn check_packing(&mut self, specifiers: &Specifiers<'a>, storage: Storage) {
        let is_uniform = storage == Storage::Uniform && specifiers.get(Key::PushConstant).is_none();
        if is_uniform && specifiers.get(Key::Packing) == Some(Packing::Std430 as u32) {
            self.require(Feature::ScalarLayout, specifiers.span, "`std430` on a uniform block");
        }
    }

    /// Records each `xfb_stride` among `items`. They are for `buffer`, or else for the default one.
    pub(super) fn record_strides(&mut self, items: &[LayoutItem<'a>], buffer: Option<u32>) {
        for item in items.iter().filter(|item| item.key == Key::XfbStride) {
            let default = || self.defaults.of(Storage::Out).find(|it| it.0 == Key::XfbBuffer).map(|it| it.1);
            let buffer = buffer.or_else(default).unwrap_or(0);
            let (stride, first) = *self.unit.feedback_strides[buffer as usize].get_or_insert((item.value, item.span));
            if stride != item.value {
                self.error(item.span, format!("buffer {buffer} already has a stride of {stride}"))
                    .note(first, "from here");
            }
        }
    }

    /// Gives an input or output with an element for each vertex the length that the stage's layout demands.
    pub(super) fn size_per_vertex(&mut self, variable: &Variable<'a>, span: Span) {
        let Type::Array(array) = variable.ty else { return };
        if !variable.is_per_vertex(self.stage) {
            return;
        }
        let is_output = variable.storage() == Storage::Out;
        let demanded = match self.stage {
            _ if is_output => self.unit.setting(Key::Vertices),
            Stage::Geometry => self.unit.setting(Key::Primitive).and_then(|it| Primitive::from_value(it).vertices()),
            Stage::Fragment => Some(3),
            _ => Some(MAX_PATCH_VERTICES),
        };
        let name = variable.link_name();
        match (array.length.get(), demanded) {
            (Length::Fixed(length), _) => {
                let count =
                    demanded.unwrap_or(*self.defaults.vertex_counts[usize::from(is_output)].get_or_insert(length));
                if length != count && !(self.stage == Stage::Fragment && length < count) {
                    self.error(span, format!("`{name}` has {length} elements, but there are {count} vertices"));
                }
            }
            (length, Some(count)) => {
                if length.known() > count {
                    self.error(
                        span,
                        format!("`{name}` is indexed by {}, but there are {count} vertices", length.known() - 1),
                    );
                }
                array.length.set(Length::Fixed(count));
            }
            (_, None) => {}
        }
    }

    /// The size of a work group as the layouts so far and specialization give it.
    fn local_size(&mut self) -> Option<([u32; 3], Span)> {
        let is_size = |key| Key::LOCAL_SIZE.contains(key) || LOCAL_SIZE_IDS.contains(key);
        let span = self.unit.settings.iter().find(|setting| is_size(&setting.0))?.2;
        let size = [0, 1, 2].map(|axis| {
            let specialized =
                self.unit.setting(LOCAL_SIZE_IDS[axis]).and_then(|id| self.specialized(id, Type::UINT, span));
            specialized
                .and_then(|it| Some(it.constant()?[0].low))
                .or(self.unit.setting(Key::LOCAL_SIZE[axis]))
                .unwrap_or(1)
        });
        Some((size, span))
    }

    /// The value of `gl_WorkGroupSize`, and whether specialization can change it.
    pub(super) fn use_local_size(&mut self, span: Span) -> ([u32; 3], bool) {
        let size = self.local_size().map(|(size, _)| size);
        if size.is_none() {
            self.pedantic(span, "`gl_WorkGroupSize` must come after the layout that gives the size");
        }
        let size = *self.defaults.used_local_size.insert(size.unwrap_or([1; 3]));
        (size, LOCAL_SIZE_IDS.iter().any(|&key| self.unit.setting(key).is_some()))
    }

    pub(super) fn finish_settings(&mut self) {
        let Some((size, span)) = self.local_size() else { return };
        let invocations = size.iter().fold(1, |product, &axis| u64::from(axis).saturating_mul(product));
        if !(1..=MAX_WORK_GROUP_SIZE.into()).contains(&invocations) {
            self.error(span, format!("a work group has 1 to {MAX_WORK_GROUP_SIZE} invocations, not {invocations}"));
        } else if self.defaults.used_local_size.is_some_and(|used| used != size) {
            self.error(span, "the size of the work group changes after `gl_WorkGroupSize` is used");
        }
        self.unit.settings.retain(|setting| !Key::LOCAL_SIZE.contains(&setting.0));
        self.unit.settings.extend(Key::LOCAL_SIZE.into_iter().zip(size).map(|(key, axis)| (key, axis, span)));
    }
}
