//! Textures and images: requests as GLSL words them, reduced to what the sampler can do.

use smallvec::SmallVec;

use super::memory::{AtomicOp, Resource};
use super::{Builder, Kind, Value, Words};
use crate::Stage;
use crate::builtin::{Dim, Emitter, Op};
use crate::isa::GraphicsModel;

/// What the sampler is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureOp {
    /// `texture`. Outside a fragment shader the builder makes it level 0.
    Sample,
    /// `texture` with a bias, which is the request's `level`.
    Bias,
    /// `textureLod`.
    Lod,
    /// `textureGrad`.
    Gradient,
    /// `texelFetch`. The request's `level` is the sample of a multisample texture, and zero where GLSL has none.
    Fetch,
    /// `textureGather` of this component. `textureGatherOffsets` is four of them, taking w of each.
    Gather(u8),
    /// `textureQueryLod`: x and y. The coordinates have no layer.
    QueryLod,
    /// `textureSize` at `level` in the first components, and `textureQueryLevels` in w. No coordinates.
    Size,
    /// `textureSamples`, in x. No coordinates.
    Samples,
    /// The word pair that says how a multisample pixel is compressed. Only the builder makes it.
    MultisampleControl,
}

impl TextureOp {
    /// Whether the level comes from neighbouring pixels.
    pub fn takes_derivatives(self) -> bool {
        matches!(self, Self::Sample | Self::Bias | Self::QueryLod)
    }
}

/// An element of an opaque uniform.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    /// The uniform.
    pub resource: Resource,
    /// The array element, or zero.
    pub element: Value,
}

/// A call of a texture function, after any projective division.
#[derive(Clone, Copy, Debug)]
pub struct TextureRequest<'a> {
    /// What is asked for.
    pub op: TextureOp,
    /// The texture's dimensions.
    pub dimension: Dim,
    /// The texture.
    pub texture: Handle,
    /// The sampler: the same handle if they are combined. Fetches and size queries ignore it.
    pub sampler: Handle,
    /// The coordinates, then the layer of an array.
    pub coordinates: &'a [Value],
    /// The depth to compare with. The result is then in x, but for a gather.
    pub reference: Option<Value>,
    /// The bias, level or sample; otherwise zero.
    pub level: Value,
    /// The x derivative of each axis, then the y derivatives. Only for `Gradient`.
    pub gradients: &'a [Value],
    /// The texel offset on each axis, or nothing.
    pub offsets: &'a [Value],
}

/// A sampler message. Its operands are \[texture element, sampler element, parameters...], with the parameters
/// in the order that the sampler reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureInst {
    /// The texture.
    pub texture: Resource,
    /// The sampler. A fetch or a size query reads none.
    pub sampler: Resource,
    /// What is asked for.
    pub op: TextureOp,
    /// The variant of it.
    pub form: TextureForm,
    /// Constant texel offsets: four bits each for u, v and r, from the top down.
    pub offsets: u16,
}

bitflags::bitflags! {
    /// The variants of a [`TextureOp`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct TextureForm: u8 {
        /// The first parameter is a depth to compare with.
        const COMPARE = 1;
        /// The level is zero, and is not a parameter.
        const LEVEL_ZERO = 2;
        /// A fetch from a multisample texture.
        const MULTISAMPLE = 4;
        /// A gather whose offsets are parameters.
        const LANE_OFFSETS = 8;
        /// Zeros at the end of the parameters must be sent (workaround 14012688258).
        const WHOLE = 16;
    }
}

/// What is done to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    /// Gives four words.
    Load,
    /// Takes as many words as the format has channels, or four.
    Store,
    /// Gives the word as it was before.
    Atomic(AtomicOp),
    /// Gives the size in the first words. No coordinates.
    Size,
}

impl ImageOp {
    /// Whether it changes the image.
    pub fn writes(self) -> bool {
        matches!(self, Self::Store | Self::Atomic(_))
    }
}

/// An access to an image. Its operands are \[element, coordinates..., data...].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageInst {
    /// The image.
    pub image: Resource,
    /// What is done.
    pub op: ImageOp,
    /// It is bound as `R32_UINT`, and the kernel converts its texels.
    pub is_packed: bool,
    /// How many coordinates there are, the layer or face included.
    pub coordinates: u8,
}

/// On Xe2, the bits of a bias or a level that hold a cube array's layer.
const PACKED_LAYER: u32 = 0x1ff;

type Parameters = SmallVec<Value, 12>;

impl Builder {
    /// The four words that a texture function gives.
    pub fn texture(&mut self, request: TextureRequest<'_>) -> Words {
        match request.op {
            TextureOp::Sample | TextureOp::Bias if self.function().stage != Stage::Fragment => {
                self.texture(TextureRequest { op: TextureOp::Lod, level: Value::ZERO, ..request })
            }
            TextureOp::Gradient if request.dimension == Dim::Cube => {
                let level = self.cube_level(request);
                self.texture(TextureRequest { op: TextureOp::Lod, level, gradients: &[], ..request })
            }
            TextureOp::Gradient
                if self.graphics != GraphicsModel::XeLp
                    && request.coordinates.len() > 2.min(request.gradients.len() / 2) =>
            {
                let level = self.flat_level(request);
                self.texture(TextureRequest { op: TextureOp::Lod, level, gradients: &[], ..request })
            }
            TextureOp::Gather(_)
                if self.graphics != GraphicsModel::XeLp && self.packed_offsets(request.offsets).is_none() =>
            {
                let coordinates = self.offset_coordinates(request);
                self.filter(TextureRequest { coordinates: &coordinates, offsets: &[], ..request })
            }
            TextureOp::Fetch => self.fetch(request),
            TextureOp::Size | TextureOp::Samples => self.sample(request, TextureForm::empty(), 0, &[request.level]),
            _ => self.filter(request),
        }
    }

    /// Reads, writes or measures an image. Multisample images are not supported.
    pub fn image(
        &mut self,
        op: ImageOp,
        image: Handle,
        is_packed: bool,
        coordinates: &[Value],
        data: &[Value],
    ) -> Words {
        let inst = ImageInst { image: image.resource, op, is_packed, coordinates: coordinates.len() as u8 };
        let results = match op {
            ImageOp::Load | ImageOp::Size => 4,
            ImageOp::Store => 0,
            ImageOp::Atomic(_) => 1,
        };
        self.for_each_distinct(&[image.element], results, |builder, element| {
            let operands: Parameters = element.iter().chain(coordinates).chain(data).copied().collect();
            builder.emit(Kind::Image(inst), &operands)
        })
    }

    fn sample(&mut self, request: TextureRequest<'_>, form: TextureForm, offsets: u16, parameters: &[Value]) -> Words {
        let (texture, sampler) = (request.texture, request.sampler);
        let inst = TextureInst { texture: texture.resource, sampler: sampler.resource, op: request.op, form, offsets };
        self.for_each_distinct(&[texture.element, sampler.element], 4, |builder, elements| {
            let operands: Parameters = elements.iter().chain(parameters).copied().collect();
            builder.emit(Kind::Texture(inst), &operands)
        })
    }

    /// A request that goes through the texture filter.
    fn filter(&mut self, request: TextureRequest<'_>) -> Words {
        let mut coordinates = Words::from(request.coordinates);
        if request.dimension == Dim::Cube {
            // The sampler wants the major axis to be 1 or -1.
            let major = self.major_axis(&coordinates);
            let scale = self.apply(Op::FRcp, &[major]);
            coordinates[..3].iter_mut().for_each(|axis| *axis = self.apply(Op::FMul, &[*axis, scale]));
        }
        let mut form = TextureForm::empty();
        let mut parameters = Parameters::from_iter(request.reference);
        form.set(TextureForm::WHOLE, request.dimension == Dim::Cube && self.graphics == GraphicsModel::XeHpg);
        form.set(TextureForm::COMPARE, request.reference.is_some());
        match request.op {
            TextureOp::Lod if self.constant(request.level).is_some_and(|bits| bits << 1 == 0) => {
                form |= TextureForm::LEVEL_ZERO;
            }
            TextureOp::Lod | TextureOp::Bias if self.graphics == GraphicsModel::Xe2 && coordinates.len() == 4 => {
                let nearest = self.apply(Op::FRoundEven, &[coordinates.remove(3)]);
                let layer = self.apply(Op::FToU, &[nearest]);
                let fields = [
                    self.with_word(Op::And, request.level, !PACKED_LAYER),
                    self.with_word(Op::UMin, layer, PACKED_LAYER),
                ];
                parameters.push(self.apply(Op::Or, &fields));
            }
            TextureOp::Lod | TextureOp::Bias => parameters.push(request.level),
            _ => {}
        }
        let (along_x, along_y) = request.gradients.split_at(request.gradients.len() / 2);
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            parameters.push(coordinate);
            parameters.extend(along_x.get(axis).into_iter().chain(along_y.get(axis)).copied());
        }
        let packed = self.packed_offsets(request.offsets);
        if packed.is_none() && matches!(request.op, TextureOp::Gather(_)) {
            form |= TextureForm::LANE_OFFSETS;
            parameters.insert_from_slice_copy(usize::from(request.reference.is_some()) + 2, request.offsets);
        }
        self.sample(request, form, packed.unwrap_or(0), &parameters)
    }

    /// The offsets as a message header holds them, if they are constants that fit.
    fn packed_offsets(&self, offsets: &[Value]) -> Option<u16> {
        offsets.iter().zip([8, 4, 0]).try_fold(0, |packed, (&offset, shift)| {
            let offset = self.constant(offset)?.cast_signed();
            (-8..8).contains(&offset).then_some(packed | (offset as u16 & 15) << shift)
        })
    }

    fn fetch(&mut self, request: TextureRequest<'_>) -> Words {
        let mut parameters = Parameters::from(request.coordinates);
        for (coordinate, &offset) in parameters.iter_mut().zip(request.offsets) {
            *coordinate = self.apply(Op::IAdd, &[*coordinate, offset]);
        }
        let form = if request.dimension == Dim::Multisample {
            let query = TextureRequest { op: TextureOp::MultisampleControl, ..request };
            let control = self.sample(query, TextureForm::empty(), 0, &parameters);
            parameters.insert_from_slice_copy(0, &[request.level, control[0], control[1]]);
            TextureForm::MULTISAMPLE
        } else if request.level == Value::ZERO {
            TextureForm::LEVEL_ZERO
        } else {
            parameters.resize(parameters.len().max(2), Value::ZERO);
            parameters.insert(2, request.level);
            TextureForm::empty()
        };
        self.sample(request, form, 0, &parameters)
    }

    /// The size of the first level, as floats.
    fn texels(&mut self, request: TextureRequest<'_>) -> Words {
        let size = self.texture(TextureRequest { op: TextureOp::Size, level: Value::ZERO, ..request });
        size.into_iter().map(|side| self.apply(Op::IToF, &[side])).collect()
    }

    /// The coordinates, moved by the offsets.
    fn offset_coordinates(&mut self, request: TextureRequest<'_>) -> Words {
        let (mut coordinates, texels) = (Words::from(request.coordinates), self.texels(request));
        for ((coordinate, &offset), side) in coordinates.iter_mut().zip(request.offsets).zip(texels) {
            let mut step = self.apply(Op::IToF, &[offset]);
            if request.dimension != Dim::Rect {
                step = self.apply(Op::FDiv, &[step, side]);
            }
            *coordinate = self.apply(Op::FAdd, &[*coordinate, step]);
        }
        coordinates
    }

    /// The level that gradients select on anything but a cube map.
    fn flat_level(&mut self, request: TextureRequest<'_>) -> Value {
        let (texels, (along_x, along_y)) =
            (self.texels(request), request.gradients.split_at(request.gradients.len() / 2));
        let squares = [along_x, along_y].map(|gradient| {
            gradient.iter().zip(&texels).fold(Value::ZERO, |sum, (&derivative, &side)| {
                let moved = self.apply(Op::FMul, &[derivative, side]);
                self.apply(Op::FFma, &[moved, moved, sum])
            })
        });
        let longest = self.apply(Op::FMax, &squares);
        let factors = [self.apply(Op::FLog2, &[longest]), self.float(0.5)];
        self.apply(Op::FMul, &factors)
    }

    fn major_axis(&mut self, direction: &[Value]) -> Value {
        let [x, y, z] = [0, 1, 2].map(|axis| self.apply(Op::FAbs, &[direction[axis]]));
        let greater = self.apply(Op::FMax, &[x, y]);
        self.apply(Op::FMax, &[greater, z])
    }

    /// The level that gradients select on a cube map, which the sampler cannot work out.
    ///
    /// On the face of major axis m, a coordinate is p / m, and its derivative is (dp - dm p / m) / m. That is zero
    /// for the major axis itself, so summing over all three axes gives the squared length on the face.
    fn cube_level(&mut self, request: TextureRequest<'_>) -> Value {
        let direction = &request.coordinates[..3];
        let major = self.major_axis(direction);
        let [_, on_y, on_z] = [0, 1, 2].map(|axis| {
            let magnitude = self.apply(Op::FAbs, &[direction[axis]]);
            self.apply(Op::FGe, &[magnitude, major])
        });
        let along_major = |builder: &mut Self, vector: &[Value]| {
            let x_or_y = builder.apply(Op::Select, &[on_y, vector[1], vector[0]]);
            builder.apply(Op::Select, &[on_z, vector[2], x_or_y])
        };
        let signed_major = along_major(self, direction);
        let inverse = self.apply(Op::FRcp, &[signed_major]);
        let [along_x, along_y] = [&request.gradients[..3], &request.gradients[3..]].map(|gradient| {
            let change = along_major(self, gradient);
            let relative = self.apply(Op::FMul, &[change, inverse]);
            let shrink = self.apply(Op::FNeg, &[relative]);
            direction.iter().zip(gradient).fold(Value::ZERO, |sum, (&position, &derivative)| {
                let moved = self.apply(Op::FFma, &[position, shrink, derivative]);
                self.apply(Op::FFma, &[moved, moved, sum])
            })
        });
        let longest = self.apply(Op::FMax, &[along_x, along_y]);
        let size = self.texture(TextureRequest { op: TextureOp::Size, level: Value::ZERO, ..request })[0];
        // A face spans -1 to 1, so one unit is half of its texels.
        let (texels, half) = (self.apply(Op::IToF, &[size]), self.float(0.5));
        let texels = self.apply(Op::FMul, &[texels, half]);
        let scale = self.apply(Op::FMul, &[texels, inverse]);
        let scale = self.apply(Op::FMul, &[scale, scale]);
        let squared = self.apply(Op::FMul, &[longest, scale]);
        let twice_level = self.apply(Op::FLog2, &[squared]);
        self.apply(Op::FMul, &[twice_level, half])
    }
}
