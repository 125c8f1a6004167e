//! The texture and image functions. Their signatures follow from the name and the type of the first argument.

use smallvec::SmallVec;

use super::Scalar::{F32, I32};
use super::{
    Atomic, BasicType, Dim, Feature, Features, Formal, ImageFunction, Intrinsic, Mode, Opaque, OpaqueKind, Overload,
    Scalar, Shape, Stages,
};

/// What a texture function asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// With the level that gradients imply, and perhaps a bias.
    Sample,
    Lod,
    Gradient,
    Fetch,
    Gather,
    Size,
    QueryLod,
    Levels,
    Samples,
    Subpass,
}

/// The texel offsets that a function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    None,
    One,
    /// `textureGatherOffsets`.
    Four,
}

/// A texture function.
///
/// Its arguments are the texture, the coordinates, a reference that did not fit among them, the level or the
/// gradients, the offset, and last any bias or component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureFunction {
    pub lookup: Lookup,
    pub projective: bool,
    pub offset: Offset,
}

impl TextureFunction {
    pub fn takes_gradient(self) -> bool {
        matches!(self.lookup, Lookup::Sample | Lookup::QueryLod)
    }

    /// Whether the depth to compare with is an argument of its own.
    pub fn has_separate_reference(self, texture: Opaque) -> bool {
        let is_full = texture.dim == Dim::Cube && texture.arrayed;
        texture.shadow && self.lookup != Lookup::QueryLod && (self.lookup == Lookup::Gather || is_full)
    }

    /// Whether there is such a function for `texture`.
    fn suits(self, texture: Opaque) -> bool {
        let Opaque { dim, arrayed, shadow, .. } = texture;
        let filters = !matches!(dim, Dim::Buffer | Dim::Multisample);
        let has_full_vector = shadow && arrayed && dim != Dim::D1;
        let form_suits = (self.offset == Offset::None || (filters && dim != Dim::Cube))
            && !(self.projective && (arrayed || dim == Dim::Cube));
        let kind_suits = match texture.kind {
            OpaqueKind::Combined => self.lookup != Lookup::Subpass,
            OpaqueKind::Texture => {
                matches!(self.lookup, Lookup::Fetch | Lookup::Size | Lookup::Levels | Lookup::Samples)
            }
            kind => kind == OpaqueKind::SubpassInput && self.lookup == Lookup::Subpass,
        };
        let lookup_suits = match self.lookup {
            Lookup::Sample => filters,
            Lookup::Lod => dim.has_levels(),
            Lookup::Gradient => filters && !(has_full_vector && dim == Dim::Cube),
            Lookup::Fetch => !shadow && dim != Dim::Cube,
            Lookup::Gather => matches!(dim, Dim::D2 | Dim::Cube | Dim::Rect),
            Lookup::QueryLod | Lookup::Levels => dim.has_levels(),
            Lookup::Samples => dim == Dim::Multisample,
            Lookup::Size | Lookup::Subpass => true,
        };
        form_suits && kind_suits && lookup_suits
    }
}

impl Opaque {
    /// Whether only an extension can give a level to a look-up in this texture.
    fn needs_shadow_lod(self) -> bool {
        self.shadow && (self.dim == Dim::Cube || (self.arrayed && self.dim == Dim::D2))
    }

    /// Whether there is such a sampler among those that the old names of functions are for.
    fn has_old_names(self) -> bool {
        match self.dim {
            Dim::D1 | Dim::D2 => true,
            Dim::Cube | Dim::Rect => !self.arrayed,
            _ => !self.arrayed && !self.shadow,
        }
    }
}

/// The name of a texture or image function, taken apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct TextureName {
    intrinsic: Intrinsic,
    /// The one type that an old name such as `texture2D` is for.
    only: Option<Opaque>,
    pub needs: Features,
}

fn vector(scalar: Scalar, rows: u8) -> BasicType {
    BasicType::Numeric(Shape::vector(scalar, rows))
}

fn input(scalar: Scalar, rows: u8) -> Formal {
    Formal::input(vector(scalar, rows))
}

/// The result of `textureSize` and `imageSize`.
fn size_type(handle: Opaque) -> BasicType {
    vector(I32, if handle.dim == Dim::Cube { 2 } else { handle.dim.coordinates() } + u8::from(handle.arrayed))
}

impl TextureName {
    pub const COMMON: &[&str] = &[
        "texture",
        "texture2D",
        "textureLod",
        "textureGrad",
        "textureProj",
        "textureOffset",
        "textureSize",
        "textureGather",
        "texelFetch",
        "imageLoad",
        "imageStore",
        "imageSize",
    ];

    pub fn find(name: &str) -> Option<Self> {
        let plain = |intrinsic, feature| Some(Self { intrinsic, only: None, needs: Features::new(&[feature]) });
        let texture = |lookup, offset, feature| {
            plain(Intrinsic::Texture(TextureFunction { lookup, projective: false, offset }), feature)
        };
        let atomic = |atomic| plain(Intrinsic::Image(ImageFunction::Atomic(atomic)), Feature::ImageAtomics);
        match name {
            "texelFetch" => texture(Lookup::Fetch, Offset::None, Feature::Glsl130),
            "texelFetchOffset" => texture(Lookup::Fetch, Offset::One, Feature::Glsl130),
            "textureSize" => texture(Lookup::Size, Offset::None, Feature::Glsl130),
            "textureGather" => texture(Lookup::Gather, Offset::None, Feature::TextureGather),
            "textureGatherOffset" => texture(Lookup::Gather, Offset::One, Feature::TextureGather),
            "textureGatherOffsets" => texture(Lookup::Gather, Offset::Four, Feature::GpuShader5),
            "textureQueryLod" => texture(Lookup::QueryLod, Offset::None, Feature::QueryLod),
            "textureQueryLOD" => texture(Lookup::QueryLod, Offset::None, Feature::QueryLodArb),
            "textureQueryLevels" => texture(Lookup::Levels, Offset::None, Feature::QueryLevels),
            "textureSamples" => texture(Lookup::Samples, Offset::None, Feature::ImageSamples),
            "subpassLoad" => texture(Lookup::Subpass, Offset::None, Feature::Vulkan),
            "imageLoad" => plain(Intrinsic::Image(ImageFunction::Load), Feature::Images),
            "imageStore" => plain(Intrinsic::Image(ImageFunction::Store), Feature::Images),
            "imageSize" => plain(Intrinsic::Image(ImageFunction::Size), Feature::ImageSize),
            "imageSamples" => plain(Intrinsic::Image(ImageFunction::Samples), Feature::ImageSamples),
            "imageAtomicAdd" => atomic(Atomic::Add),
            "imageAtomicMin" => atomic(Atomic::Min),
            "imageAtomicMax" => atomic(Atomic::Max),
            "imageAtomicAnd" => atomic(Atomic::And),
            "imageAtomicOr" => atomic(Atomic::Or),
            "imageAtomicXor" => atomic(Atomic::Xor),
            "imageAtomicExchange" => atomic(Atomic::Exchange),
            "imageAtomicCompSwap" => atomic(Atomic::CompareExchange),
            _ => Self::find_sampling(name),
        }
    }

    /// The names that are built of parts, from `texture` to `shadow2DRectProjGradARB`.
    fn find_sampling(name: &str) -> Option<Self> {
        let mut rest = name;
        let mut take = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
        let shadow = take("shadow");
        let stems = [("texelFetch", Lookup::Fetch), ("textureSize", Lookup::Size), ("texture", Lookup::Sample)];
        let stem = if shadow { Lookup::Sample } else { stems.into_iter().find(|(part, _)| take(part))?.1 };
        let dims = [
            ("2DRect", Dim::Rect),
            ("1D", Dim::D1),
            ("2D", Dim::D2),
            ("3D", Dim::D3),
            ("Cube", Dim::Cube),
            ("Buffer", Dim::Buffer),
        ];
        let dim = dims.into_iter().find(|(part, _)| take(part)).map(|(_, dim)| dim);
        let samples = stem == Lookup::Sample;
        let (arrayed, projective) = (dim.is_some() && take("Array"), samples && take("Proj"));
        let lookups = [("Lod", Lookup::Lod), ("Grad", Lookup::Gradient)];
        let lookup = lookups.into_iter().find(|(part, _)| samples && take(part)).map_or(stem, |(_, lookup)| lookup);
        let offset = if stem != Lookup::Size && take("Offset") { Offset::One } else { Offset::None };
        let function = TextureFunction { lookup, projective, offset };
        let only = dim.map(|dim| Opaque { kind: OpaqueKind::Combined, dim, sampled: F32, arrayed, shadow });
        let feature = match (only, lookup, rest) {
            (None, _, "") if samples && !shadow => Feature::Glsl130,
            (Some(only), ..) if !function.suits(only) || !only.has_old_names() => return None,
            (Some(only), Lookup::Lod, _) if only.needs_shadow_lod() => return None,
            (Some(_), Lookup::Fetch | Lookup::Size | Lookup::Gradient, "") => Feature::GpuShader4,
            (Some(_), _, "") if offset == Offset::One || (shadow && dim == Some(Dim::Cube)) => Feature::GpuShader4,
            (Some(_), ..) if offset == Offset::One => return None,
            (Some(_), Lookup::Sample, "EXT") if shadow => Feature::ShadowSamplersExt,
            (Some(_), Lookup::Sample | Lookup::Lod, "") if arrayed => Feature::TextureArraysExt,
            (Some(_), Lookup::Sample | Lookup::Lod, "") => Feature::LegacyTextures,
            (Some(_), Lookup::Gradient, "ARB") => Feature::TextureLodArb,
            (Some(_), Lookup::Lod | Lookup::Gradient, "EXT") => Feature::TextureLodExt,
            _ => return None,
        };
        let needs = only.map_or(Features::default(), Opaque::features).with(feature);
        Some(Self { intrinsic: Intrinsic::Texture(function), only, needs })
    }

    /// The signatures for a first argument of type `handle`, or for a typical one if that has none.
    pub fn overloads(self, handle: Option<Opaque>, features: Features) -> SmallVec<Overload, 2> {
        let kind = if matches!(self.intrinsic, Intrinsic::Image(_)) { OpaqueKind::Image } else { OpaqueKind::Combined };
        let typical = Opaque { kind, dim: Dim::D2, sampled: F32, arrayed: false, shadow: false };
        let for_handle = |handle: Opaque| {
            let formals = [Formal::input(BasicType::Opaque(handle))].into();
            let result = vector(handle.sampled, 4);
            let start = Overload { intrinsic: self.intrinsic, result, formals, needs: self.needs, stages: Stages::ALL };
            match self.intrinsic {
                Intrinsic::Texture(function) if function.suits(handle) => {
                    self.texture(function, handle, features, start)
                }
                Intrinsic::Image(function) if handle.kind == kind => {
                    image(function, handle, start).into_iter().collect()
                }
                _ => SmallVec::new(),
            }
        };
        // The old names take integer textures too, if a shader has both.
        let sampled = handle.filter(|_| features.has(Feature::GpuShader4)).map_or(F32, |handle| handle.sampled);
        let found = for_handle(self.only.map(|only| Opaque { sampled, ..only }).or(handle).unwrap_or(typical));
        if found.is_empty() { for_handle(typical) } else { found }
    }

    fn texture(
        self,
        function: TextureFunction,
        texture: Opaque,
        features: Features,
        mut call: Overload,
    ) -> SmallVec<Overload, 2> {
        let Opaque { dim, arrayed, shadow, .. } = texture;
        let (axes, lookup) = (dim.coordinates(), function.lookup);
        let position = axes + u8::from(arrayed);
        if texture.kind == OpaqueKind::Texture && dim != Dim::Buffer {
            call.needs = call.needs.with(Feature::SamplerlessFetch);
        }
        match lookup {
            Lookup::Size => {
                call.result = size_type(texture);
                call.formals.extend(dim.has_levels().then(|| input(I32, 1)));
            }
            Lookup::Levels | Lookup::Samples => call.result = vector(I32, 1),
            Lookup::QueryLod => {
                (call.result, call.stages) = (vector(F32, 2), Stages::FRAGMENT);
                call.formals.push(input(F32, axes));
            }
            Lookup::Subpass => {
                call.stages = Stages::FRAGMENT;
                call.formals.extend((dim == Dim::Multisample).then(|| input(I32, 1)));
            }
            Lookup::Fetch => {
                call.formals.push(input(I32, position));
                call.formals.extend((dim.has_levels() || dim == Dim::Multisample).then(|| input(I32, 1)));
            }
            _ if function.has_separate_reference(texture) => call.formals.extend([input(F32, position), input(F32, 1)]),
            _ => {
                let with_reference = if shadow { position.max(2) + 1 } else { position };
                call.formals.push(input(F32, with_reference + u8::from(function.projective)));
            }
        }
        match lookup {
            Lookup::Lod => call.formals.push(input(F32, 1)),
            Lookup::Gradient => call.formals.extend([input(F32, axes); 2]),
            _ => {}
        }
        if lookup == Lookup::Lod && texture.needs_shadow_lod() {
            call.needs = call.needs.with(Feature::ShadowLod);
        }
        let is_vector = self.only.is_some() && !self.needs.has(Feature::ShadowSamplersExt);
        if shadow && !is_vector && matches!(lookup, Lookup::Sample | Lookup::Lod | Lookup::Gradient) {
            call.result = vector(F32, 1);
        }
        let is_old_lod = lookup == Lookup::Lod && self.needs.has(Feature::LegacyTextures);
        if is_old_lod && !features.has(Feature::Glsl130) && !features.has(Feature::TextureLodArb) {
            call.stages = Stages::VERTEX;
        }
        if lookup == Lookup::Gather && (shadow || dim == Dim::Rect) {
            call.needs = call.needs.with(Feature::TextureGatherComponent);
        }
        if function.offset != Offset::None {
            let may_vary =
                lookup == Lookup::Gather && function.offset == Offset::One && features.has(Feature::GpuShader5);
            let (mode, length) =
                (if may_vary { Mode::In } else { Mode::Constant }, (function.offset == Offset::Four).then_some(4));
            call.formals.push(Formal { mode, length, ..input(I32, axes) });
        }

        let mut calls: SmallVec<Overload, 2> = [call].into();
        if function.projective && !shadow && axes < 3 {
            calls.push(calls[0].clone());
            calls[1].formals[1] = input(F32, 4);
        }
        let takes_bias = lookup == Lookup::Sample && dim.has_levels();
        if takes_bias || (lookup == Lookup::Gather && !shadow) {
            for index in 0..calls.len() {
                let mut longer = calls[index].clone();
                if takes_bias {
                    longer.stages = Stages::FRAGMENT;
                    if arrayed && texture.needs_shadow_lod() {
                        longer.needs = longer.needs.with(Feature::ShadowLod);
                    }
                    longer.formals.push(input(F32, 1));
                } else {
                    longer.needs = longer.needs.with(Feature::TextureGatherComponent);
                    longer.formals.push(Formal { mode: Mode::Constant, ..input(I32, 1) });
                }
                calls.push(longer);
            }
        }
        calls
    }
}

fn image(function: ImageFunction, image: Opaque, mut call: Overload) -> Option<Overload> {
    let is_multisample = image.dim == Dim::Multisample;
    match function {
        ImageFunction::Size => return Some(Overload { result: size_type(image), ..call }),
        ImageFunction::Samples => return is_multisample.then(|| Overload { result: vector(I32, 1), ..call }),
        _ => {}
    }
    // The layers of a cube array are counted in faces.
    call.formals.push(input(I32, (image.dim.coordinates() + u8::from(image.arrayed)).min(3)));
    call.formals.extend(is_multisample.then(|| input(I32, 1)));
    match function {
        ImageFunction::Store => {
            call.result = BasicType::Void;
            call.formals.push(input(image.sampled, 4));
        }
        ImageFunction::Atomic(Atomic::Exchange) if image.sampled == F32 => {
            call.needs = call.needs.with(Feature::Es31Compatibility);
        }
        ImageFunction::Atomic(_) if image.sampled == F32 => return None,
        _ => {}
    }
    if let ImageFunction::Atomic(atomic) = function {
        call.result = vector(image.sampled, 1);
        let operands = 1 + usize::from(atomic == Atomic::CompareExchange);
        call.formals.extend(std::iter::repeat_n(input(image.sampled, 1), operands));
    }
    Some(call)
}
