//! Dots, arrowheads and lines as pixels.
//!
//! Drawing crates blend true colours, and these must stay indices into a palette.

use glam::{DVec2, IVec2, dvec2, ivec2};

use super::font::{draw_text, size_of_text};
use super::palette::{Legend, Paint, SHADES, TEXT};
use crate::grid::Area;
use crate::scene::{Canvas, Dot, Marks, Scene};

const LONGEST_SIDE: i32 = 1280;

/// With more links than this they are drawn fainter, so that where they gather still shows.
const PLAIN_LINKS: f64 = 1000.0;

struct Bitmap {
    size: IVec2,
    pixels: Vec<u8>,
}

impl Bitmap {
    fn index(&self, pixel: IVec2) -> Option<usize> {
        let is_inside = pixel.cmpge(IVec2::ZERO).all() && pixel.cmplt(self.size).all();
        is_inside.then(|| (pixel.y * self.size.x + pixel.x) as usize)
    }

    /// Fills a shape that lies within `reach` of `centre`. `outside` is its signed distance field: how
    /// many pixels an offset from the centre lies outside it.
    fn fill(
        &mut self,
        centre: DVec2,
        reach: f64,
        paint: Paint,
        level: u8,
        outside: impl Fn(DVec2) -> f64,
    ) {
        let [first, last] =
            [centre - reach - 1.0, centre + reach + 1.0].map(|corner| corner.as_ivec2());
        for pixel in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| ivec2(x, y))) {
            let cover = 0.5 - outside(pixel.as_dvec2() + 0.5 - centre);
            let Some(index) = self.index(pixel) else { continue };
            let is_soft = matches!(paint, Paint::Ink(_)) && self.pixels[index] == 0;
            if cover >= 0.45 || (cover > 0.15 && is_soft) {
                let shades =
                    if is_soft { cover * f64::from(SHADES + 2) - 2.0 } else { SHADES.into() };
                self.pixels[index] = paint.pixel(shades as f32, level.into());
            }
        }
    }

    /// A disc, or a triangle that points along `heading`.
    fn dot(&mut self, centre: DVec2, heading: DVec2, radius: f64, paint: Paint, level: u8) {
        let Some(ahead) = heading.try_normalize().filter(|_| radius > 1.5) else {
            return self.fill(centre, radius, paint, level, |offset| offset.length() - radius);
        };
        // The outward normal of the long sides.
        let side = dvec2(0.28, 0.96);
        self.fill(centre, 2.0 * radius, paint, level, |offset| {
            let local = dvec2(offset.dot(ahead), offset.perp_dot(ahead).abs());
            (side.dot(local) - side.x * 1.7 * radius).max(-local.x - radius)
        });
    }

    /// Writes on a patch of paper that stands on `foot`, or as near to that as fits.
    fn label(&mut self, foot: DVec2, text: &str) {
        let size = size_of_text(text);
        let corner =
            (foot.as_ivec2() - ivec2(size.x / 2, size.y)).min(self.size - size).max(IVec2::ZERO);
        let mut put = |offset: IVec2, pixel| {
            if let Some(index) = self.index(corner + offset) {
                self.pixels[index] = pixel;
            }
        };
        Area { min: IVec2::ZERO, size }.cells().for_each(|offset| put(offset, 0));
        draw_text(text, |x, y, pixel| put(ivec2(x as i32, y as i32), pixel));
    }

    fn lines(&mut self, ends: impl ExactSizeIterator<Item = [DVec2; 2]>, paint: Paint) {
        let strength = (PLAIN_LINKS / ends.len() as f64).sqrt().min(1.0) as f32 * 0.7;
        let mut cover = vec![0f32; self.pixels.len()];
        for [from, to] in ends {
            let way = to - from;
            let is_steep = (to - from).abs().max_position() == 1;
            let steps = way.abs().max_element().ceil();
            let across = if is_steep { IVec2::X } else { IVec2::Y };
            for step in 0..steps as u32 {
                // The two pixels on either side of the line share it.
                let place = from + way * (f64::from(step) / steps) - across.as_dvec2() / 2.0;
                let beyond = (place - place.floor()).dot(across.as_dvec2()) as f32;
                for (side, share) in [(IVec2::ZERO, 1.0 - beyond), (across, beyond)] {
                    if let Some(index) = self.index(place.floor().as_ivec2() + side) {
                        cover[index] += share * strength;
                    }
                }
            }
        }
        for (pixel, cover) in self.pixels.iter_mut().zip(cover).filter(|&(_, cover)| cover > 0.15) {
            *pixel = paint.pixel(cover * f32::from(SHADES + 2) - 2.0, 0.0);
        }
    }
}

/// The radius of each of so many dots on a canvas.
pub(super) fn dot_radius(size: DVec2, dots: usize) -> f64 {
    let spacing = (size.element_product() / dots.max(1) as f64).sqrt();
    (0.16 * spacing).min(size.max_element() / 80.0)
}

/// The size and the pixels of a scene on its canvas, at most `side` each way.
pub(super) fn draw(scene: &Scene, canvas: Canvas, side: i32) -> (IVec2, Vec<u8>) {
    let scale = f64::from(side.min(LONGEST_SIDE)) / canvas.size.max_element();
    let size = (canvas.size * scale).round().as_ivec2().max(IVec2::ONE);
    let mut bitmap = Bitmap { size, pixels: vec![0; size.element_product() as usize] };
    let radius = dot_radius(size.as_dvec2(), canvas.agents).max(0.8);
    let all = || (0..size.y).flat_map(|y| (0..size.x).map(move |x| ivec2(x, y)));
    for (layer, entry) in scene.layers.iter().zip(Legend::of(scene).0) {
        match &layer.marks {
            Marks::Cells(cells) => {
                for (place, pixel) in all().zip(&mut bitmap.pixels) {
                    let level = cells.level(((place.as_dvec2() + 0.5) / scale).as_ivec2());
                    *pixel = level
                        .map_or(*pixel, |level| entry.paint.pixel(SHADES.into(), level.into()));
                }
            }
            Marks::Dots(dots) => {
                for &Dot { place, heading, level, .. } in dots {
                    bitmap.dot(place * scale, heading, radius, entry.paint, level);
                }
            }
            Marks::Lines { ends, are_arrows } => {
                let ends = ends.iter().map(|ends| ends.map(|end| end * scale));
                bitmap.lines(ends.clone(), entry.paint);
                for [from, to] in
                    ends.filter(|[from, to]| *are_arrows && radius > 2.0 && from != to)
                {
                    let centre = to - (to - from).normalize() * 2.3 * radius;
                    bitmap.dot(centre, to - from, 0.75 * radius, entry.paint, 0);
                }
            }
        }
    }
    for (foot, text) in &scene.labels {
        bitmap.label(foot * scale, text);
    }
    let is_edge = |place: IVec2| place.min_element() == 0 || place.cmpeq(size - 1).any();
    for (_, pixel) in
        all().zip(&mut bitmap.pixels).filter(|&(place, _)| canvas.is_framed && is_edge(place))
    {
        *pixel = TEXT.pixel(3.0, 0.0);
    }
    (size, bitmap.pixels)
}
