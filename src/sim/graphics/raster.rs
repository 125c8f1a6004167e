//! Rasterization of a convex polygon into quads, and the planes that interpolate across it.

/// Positions snap to this fraction of a pixel.
const SUBPIXELS: i64 = 256;

/// A corner of a polygon on the screen.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: [f64; 2],
    pub depth: f64,
    pub w: f64,
    /// The weights of the primitive's second and third vertices, in clip space.
    pub perspective: [f64; 2],
    /// The same weights on the screen.
    pub linear: [f64; 2],
}

/// Two pixels by two.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quad {
    /// The top left pixel.
    pub origin: [u32; 2],
    /// A bit for each pixel that is covered: top left, top right, bottom left, bottom right.
    pub lit: u8,
}

impl Quad {
    /// The pixel that a lane of this quad shades.
    pub fn pixel(self, lane: usize) -> [u32; 2] {
        [self.origin[0] + (lane & 1) as u32, self.origin[1] + (lane >> 1 & 1) as u32]
    }
}

/// A value that is linear on the screen.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub origin: [f64; 2],
    at_origin: f64,
    pub slope: [f64; 2],
}

impl Plane {
    pub fn at(&self, [x, y]: [f64; 2]) -> f64 {
        self.at_origin + self.slope[0] * (x - self.origin[0]) + self.slope[1] * (y - self.origin[1])
    }
}

/// A polygon that is ready to be scanned.
pub(super) struct Polygon {
    /// In subpixels, clockwise.
    outline: Vec<[i64; 2]>,
    /// Its winding as given, with rows running down.
    pub counter_clockwise: bool,
    pub depth: Plane,
    pub inverse_w: Plane,
    pub weights_over_w: [Plane; 2],
    pub linear_weights: [Plane; 2],
}

/// Twice the area of a triangle, positive if it is clockwise with rows running down.
fn area(a: [i64; 2], b: [i64; 2], c: [i64; 2]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

impl Polygon {
    /// Sets a polygon up, unless it has no area.
    pub fn new(corners: &[Corner]) -> Option<Self> {
        let snap = |along: f64| (along.clamp(-65536.0, 65536.0) * SUBPIXELS as f64).round_ties_even() as i64;
        let mut outline: Vec<_> = corners.iter().map(|corner| corner.position.map(snap)).collect();
        // The largest triangle of the fan gives the most exact planes.
        let fan = (2..outline.len()).map(|n| (n, area(outline[0], outline[n - 1], outline[n])));
        let (last, signed_area) = fan.max_by_key(|(_, area)| area.abs()).filter(|&(_, area)| area != 0)?;
        let basis = [0, last - 1, last];
        let [a, b, c] = basis.map(|n| outline[n].map(|along| along as f64 / SUBPIXELS as f64));
        let plane = |value: &dyn Fn(&Corner) -> f64| {
            let [at_a, at_b, at_c] = basis.map(|n| value(&corners[n]));
            let (to_b, to_c) = (at_b - at_a, at_c - at_a);
            let slope = [to_b * (c[1] - a[1]) - to_c * (b[1] - a[1]), to_c * (b[0] - a[0]) - to_b * (c[0] - a[0])];
            let area = signed_area as f64 / (SUBPIXELS * SUBPIXELS) as f64;
            Plane { origin: a, at_origin: at_a, slope: slope.map(|rise| rise / area) }
        };
        if signed_area < 0 {
            outline.reverse();
        }
        Some(Self {
            outline,
            counter_clockwise: signed_area < 0,
            depth: plane(&|corner| corner.depth),
            inverse_w: plane(&|corner| 1.0 / corner.w),
            weights_over_w: [0, 1].map(|n| plane(&|corner| corner.perspective[n] / corner.w)),
            linear_weights: [0, 1].map(|n| plane(&|corner| corner.linear[n])),
        })
    }

    /// The weights of the primitive's second and third vertices at a point.
    pub fn barycentrics(&self, point: [f64; 2], linear: bool) -> [f32; 2] {
        match linear {
            true => self.linear_weights.map(|plane| plane.at(point) as f32),
            false => self.weights_over_w.map(|plane| (plane.at(point) / self.inverse_w.at(point)) as f32),
        }
    }

    /// The quads with a covered pixel within `bounds`, row by row.
    pub fn quads(&self, [first, end]: [[u32; 2]; 2]) -> Vec<Quad> {
        let [columns, rows] = [0, 1].map(|axis| {
            let pixels = self.outline.iter().map(|corner| (corner[axis] / SUBPIXELS).max(0) as u32);
            let (low, high) = pixels.fold((u32::MAX, 0), |(low, high), pixel| (low.min(pixel), high.max(pixel)));
            low.max(first[axis])..(high + 1).min(end[axis])
        });
        let mut quads = Vec::new();
        for y in (rows.start & !1..rows.end).step_by(2) {
            let spans = [y, y + 1].map(|y| if rows.contains(&y) { self.span(y, columns.clone()) } else { 0..0 });
            for x in (columns.start & !1..columns.end).step_by(2) {
                let lit = (0..4).fold(0, |lit, n| lit | u8::from(spans[n / 2].contains(&(x + n as u32 % 2))) << n);
                if lit != 0 {
                    quads.push(Quad { origin: [x, y], lit });
                }
            }
        }
        quads
    }

    /// The pixels of a row whose centres are covered. A centre on a top or left edge is inside.
    fn span(&self, row: u32, within: std::ops::Range<u32>) -> std::ops::Range<u32> {
        let (mut first, mut end) = (i64::from(within.start), i64::from(within.end));
        let first_centre = [SUBPIXELS / 2, i64::from(row) * SUBPIXELS + SUBPIXELS / 2];
        for (&from, &to) in self.outline.iter().zip(self.outline.iter().cycle().skip(1)) {
            // At column x the edge function is `inside + step * x`.
            let (inside, step) = (area(from, to, first_centre), (from[1] - to[1]) * SUBPIXELS);
            match step.signum() {
                1 => first = first.max((step - 1 - inside).div_euclid(step)),
                -1 => end = end.min((inside - step - 1).div_euclid(-step)),
                _ if inside < 0 || (inside == 0 && to[0] < from[0]) => return 0..0,
                _ => {}
            }
        }
        if first < end { first as u32..end as u32 } else { 0..0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(positions: &[[f64; 2]]) -> Vec<[u32; 2]> {
        let corner = |&position| Corner { position, depth: 0.0, w: 1.0, perspective: [0.0; 2], linear: [0.0; 2] };
        let polygon = Polygon::new(&positions.iter().map(corner).collect::<Vec<_>>()).unwrap();
        let lit = |quad: Quad| (0..4).filter(move |lane| quad.lit >> lane & 1 == 1).map(move |lane| quad.pixel(lane));
        polygon.quads([[0, 0], [16, 16]]).into_iter().flat_map(lit).collect()
    }

    #[test]
    fn triangles_that_share_edges_through_pixel_centres_cover_each_pixel_once() {
        let [a, b, c, d] = [[1.5, 1.5], [5.5, 1.5], [5.5, 5.5], [1.5, 5.5]];
        let mut pixels = [covered(&[a, b, c]), covered(&[a, d, c])].concat();
        pixels.sort();
        assert_eq!(pixels, (1..5).flat_map(|x| (1..5).map(move |y| [x, y])).collect::<Vec<_>>());
    }
}
