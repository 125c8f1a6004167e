//! Each subgroup function against the host, at each width, with all lanes active and with some left out.

use std::fmt::Write;

use glisa::Options;

const INVOCATIONS: usize = 64;

/// What one invocation sees of its subgroup. Inactive lanes have no value.
struct Lanes<'a> {
    values: &'a [Option<i64>],
    own: usize,
}

impl Lanes<'_> {
    fn among(&self, counts: impl Fn(usize) -> bool) -> impl Iterator<Item = i64> {
        self.values.iter().enumerate().filter_map(move |(lane, &value)| value.filter(|_| counts(lane)))
    }

    fn all(&self) -> impl Iterator<Item = i64> {
        self.among(|_| true)
    }

    fn up_to(&self) -> impl Iterator<Item = i64> {
        self.among(|lane| lane <= self.own)
    }

    fn before(&self) -> impl Iterator<Item = i64> {
        self.among(|lane| lane < self.own)
    }

    fn cluster(&self, size: usize) -> impl Iterator<Item = i64> {
        self.among(move |lane| lane / size == self.own / size)
    }

    fn at(&self, lane: usize) -> Option<i64> {
        *self.values.get(lane)?
    }

    /// A bit for each active lane whose value is odd.
    fn odd(&self) -> i64 {
        (0..self.values.len()).map(|lane| self.at(lane).map_or(0, |value| (value & 1) << lane)).sum()
    }

    fn mask(&self, counts: fn(&usize, &usize) -> bool) -> Option<i64> {
        Some((0..self.values.len()).map(|lane| i64::from(counts(&lane, &self.own)) << lane).sum())
    }
}

/// An expression of the `int` v and of the ballot `odd`, and its value where that is defined.
type Case = (&'static str, fn(&Lanes<'_>) -> Option<i64>);

const CASES: &[Case] = &[
    ("gl_SubgroupSize * 100 + gl_SubgroupInvocationID", |it| Some((it.values.len() * 100 + it.own) as i64)),
    ("gl_NumSubgroups * gl_SubgroupSize", |_| Some(INVOCATIONS as i64)),
    ("index - gl_SubgroupID * gl_SubgroupSize", |it| Some(it.own as i64)),
    ("subgroupElect()", |it| Some((it.before().count() == 0).into())),
    ("subgroupAll(v > -45)", |it| Some(it.all().all(|value| value > -45).into())),
    ("subgroupAny(v > 45)", |it| Some(it.all().any(|value| value > 45).into())),
    ("subgroupAllEqual(vec2(1, v > -45))", |it| Some(it.all().all(|value| value > -45).into())),
    ("subgroupBroadcast(v, 2)", |it| it.at(2)),
    ("subgroupBroadcastFirst(v)", |it| it.all().next()),
    ("subgroupBroadcastFirst(v < 0)", |it| Some((it.all().next()? < 0).into())),
    ("odd.x + odd.y", |it| Some(it.odd())),
    ("subgroupInverseBallot(odd)", |it| Some(it.at(it.own)? & 1)),
    ("subgroupBallotBitExtract(odd, 5)", |it| Some(it.odd() >> 5 & 1)),
    ("subgroupBallotBitCount(uvec4(-1))", |it| Some(it.values.len() as i64)),
    ("subgroupBallotInclusiveBitCount(odd)", |it| Some(it.up_to().map(|value| value & 1).sum())),
    ("subgroupBallotExclusiveBitCount(odd)", |it| Some(it.before().map(|value| value & 1).sum())),
    ("subgroupBallotFindLSB(odd)", |it| it.odd().lowest_one().map(i64::from)),
    ("subgroupBallotFindMSB(odd)", |it| it.odd().highest_one().map(i64::from)),
    ("gl_SubgroupEqMask.x", |it| it.mask(usize::eq)),
    ("gl_SubgroupGeMask.x", |it| it.mask(usize::ge)),
    ("gl_SubgroupGtMask.x", |it| it.mask(usize::gt)),
    ("gl_SubgroupLeMask.x", |it| it.mask(usize::le)),
    ("gl_SubgroupLtMask.x", |it| it.mask(usize::lt)),
    ("subgroupShuffle(v, index * 3 % 8)", |it| it.at(it.own * 3 % 8)),
    ("subgroupShuffle(int64_t(v) << 33, 7) >> 33", |it| it.at(7)),
    ("subgroupShuffleXor(v, 5)", |it| it.at(it.own ^ 5)),
    ("subgroupShuffleUp(v, 3)", |it| it.at(it.own.checked_sub(3)?)),
    ("subgroupShuffleDown(v, 2)", |it| it.at(it.own + 2)),
    ("subgroupRotate(v, 3)", |it| it.at((it.own + 3) % it.values.len())),
    ("subgroupClusteredRotate(v, 3, 4)", |it| it.at(it.own / 4 * 4 + (it.own + 3) % 4)),
    ("subgroupQuadBroadcast(v, 3)", |it| it.at(it.own | 3)),
    ("subgroupQuadSwapHorizontal(v)", |it| it.at(it.own ^ 1)),
    ("subgroupQuadSwapVertical(v)", |it| it.at(it.own ^ 2)),
    ("subgroupQuadSwapDiagonal(v)", |it| it.at(it.own ^ 3)),
    ("subgroupAdd(v)", |it| Some(it.all().sum())),
    ("subgroupAdd(float(v))", |it| Some(it.all().sum())),
    ("subgroupAdd(double(v))", |it| Some(it.all().sum())),
    ("subgroupAdd(int8_t(v))", |it| Some((it.all().sum::<i64>() as i8).into())),
    ("subgroupMul(v | 1)", |it| it.all().map(|value| value | 1).reduce(i64::wrapping_mul)),
    ("subgroupMin(v)", |it| it.all().min()),
    ("subgroupMax(uint(v))", |it| it.all().max_by_key(|&value| value as u32)),
    ("subgroupMax(float16_t(v))", |it| it.all().max()),
    ("subgroupAnd(v | 0x35)", |it| it.all().map(|value| value | 0x35).reduce(|a, b| a & b)),
    ("subgroupOr(v > 45)", |it| Some(it.all().any(|value| value > 45).into())),
    ("subgroupXor(int64_t(v) << 20) >> 20", |it| it.all().reduce(|a, b| a ^ b)),
    ("subgroupInclusiveAdd(v)", |it| Some(it.up_to().sum())),
    ("subgroupInclusiveMin(float(v))", |it| it.up_to().min()),
    ("subgroupInclusiveAdd(int64_t(v) << 30) >> 30", |it| Some(it.up_to().sum())),
    ("subgroupExclusiveAdd(v)", |it| Some(it.before().sum())),
    ("subgroupExclusiveMul(v | 1)", |it| Some(it.before().map(|value| value | 1).fold(1, i64::wrapping_mul))),
    ("subgroupExclusiveMin(int16_t(v))", |it| it.before().chain([i16::MAX.into()]).min()),
    ("subgroupExclusiveMax(int64_t(v)) >> 32", |it| Some(it.before().max().unwrap_or(i64::MIN) >> 32)),
    ("subgroupExclusiveAnd(v < 45)", |it| Some(it.before().all(|value| value < 45).into())),
    ("subgroupClusteredAdd(v, 4)", |it| Some(it.cluster(4).sum())),
    ("subgroupClusteredMax(v, 8)", |it| it.cluster(8).max()),
    ("subgroupClusteredXor(v, 1)", |it| it.at(it.own)),
    ("subgroupClusteredMin(int64_t(v), 2)", |it| it.cluster(2).min()),
];

fn test_text(width: usize, is_active: impl Fn(i64) -> bool) -> String {
    let value = |index: usize| (index * 37 % 101) as i64 - 50;
    let values: Vec<_> = (0..INVOCATIONS).map(|index| Some(value(index)).filter(|&value| is_active(value))).collect();
    let mut text = String::from("[compute shader]\n#version 450\n");
    for feature in ["vote", "ballot", "shuffle", "shuffle_relative", "rotate", "quad", "arithmetic", "clustered"] {
        _ = writeln!(text, "#extension GL_KHR_shader_subgroup_{feature} : require");
    }
    for ty in ["int8", "int16", "int64", "float16"] {
        _ = writeln!(text, "#extension GL_EXT_shader_explicit_arithmetic_types_{ty} : require");
        _ = writeln!(text, "#extension GL_EXT_shader_subgroup_extended_types_{ty} : require");
    }
    _ = writeln!(
        text,
        "layout(local_size_x = {INVOCATIONS}) in;
        layout(std430, binding = 0) buffer Results {{ int results[]; }};
        layout(std430, binding = 1) buffer Lanes {{ bool is_active[]; }};
        void main() {{
            uint index = gl_LocalInvocationIndex;
            int v = int(index * 37 % 101) - 50;
            if (!is_active[index]) return;
            uvec4 odd = subgroupBallot((v & 1) == 1);"
    );
    let mut script = format!("[test]\nssbo 0 {}\nssbo 1 {}\n", 4 * INVOCATIONS * CASES.len(), 4 * INVOCATIONS);
    let active = || (0..INVOCATIONS).filter(|&index| values[index].is_some());
    active().for_each(|index| _ = writeln!(script, "ssbo 1 subdata int {} 1", 4 * index));
    script += "compute 1 1 1\n";
    for (number, (expression, expected)) in CASES.iter().enumerate() {
        _ = writeln!(text, "results[{} + index] = int({expression});", number * INVOCATIONS);
        for index in active() {
            let lanes = Lanes { values: &values[index / width * width..][..width], own: index % width };
            let offset = 4 * (number * INVOCATIONS + index);
            expected(&lanes)
                .inspect(|&value| _ = writeln!(script, "probe ssbo int 0 {offset} == {} # {expression}", value as i32));
        }
    }
    text + "}\n" + &script
}

#[test]
fn subgroup_functions_match_the_host() {
    for (width, modulus) in [8, 16, 32].into_iter().flat_map(|width| [(width, 1000), (width, 3)]) {
        let text = test_text(width.into(), |value| value % modulus != 0);
        if let Some(why) = super::fault(&text, &Options { simd: Some(width), ..Options::default() }) {
            let line = why
                .strip_prefix("line ")
                .and_then(|rest| text.lines().nth(rest.split(':').next()?.parse::<usize>().ok()? - 1));
            panic!("SIMD{width}, less the multiples of {modulus}: {why}\n{}", line.unwrap_or_default());
        }
    }
}
