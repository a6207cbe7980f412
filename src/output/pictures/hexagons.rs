//! A raster whose pixels are hexagons, drawn with square ones.

use glam::{DVec2, DVec3, IVec2, dvec2, ivec2};

use super::palette::TEXT;
use crate::grid::Area;

/// How far apart rows are, if a hexagon is 1 wide.
const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// How far the tips of a hexagon are from its centre.
const HALF_HEIGHT: f64 = 0.5 / ROW_HEIGHT;

/// At this width every hexagon has a pixel, and a raster's picture is at most twice its size.
const NARROWEST: f64 = 4.0 / 3.0;
const WIDEST: f64 = 40.0;

/// Hexagons that are at least so wide get an outline.
const OUTLINED: f64 = 8.0;

/// The hexagon that a place is in, where (0, 0) is the centre of the first.
fn hexagon_at(place: DVec2) -> IVec2 {
    let y = place.y / ROW_HEIGHT;
    let x = place.x - y / 2.0;
    // The three axes of a hexagon sum to 0, so the one that rounds worst follows from the others.
    let exact = DVec3::new(x, y, -x - y);
    let mut rounded = exact.round();
    let worst = (rounded - exact).abs().max_position();
    rounded[worst] -= rounded.element_sum();
    ivec2(rounded.x as i32, rounded.y as i32)
}

/// The width and the height of a rhombus of hexagons.
fn extent_of(area: Area) -> DVec2 {
    let last = (area.size - 1).as_dvec2();
    dvec2(last.x + last.y / 2.0 + 1.0, last.y * ROW_HEIGHT + 2.0 * HALF_HEIGHT)
}

/// Where the centre of a hexagon is in the picture, if it is so far from the first.
pub(super) fn share_of_the_picture(DVec2 { x, y }: DVec2, area: Area) -> DVec2 {
    dvec2(x + y / 2.0 + 0.5, y * ROW_HEIGHT + HALF_HEIGHT) / extent_of(area)
}

/// Draws the hexagons of `area` in `colours`, about `side` pixels across. Returns the size and the pixels.
pub(super) fn draw(area: Area, colours: &[u8], side: i32) -> (IVec2, Vec<u8>) {
    let extent = extent_of(area);
    let zoom = (f64::from(side - 2) / extent.max_element()).clamp(NARROWEST, WIDEST);
    let is_outlined = zoom >= OUTLINED;
    let margin = f64::from(u8::from(is_outlined));
    let index_at = |pixel: IVec2| {
        let place = (pixel.as_dvec2() + 0.5 - margin) / zoom - dvec2(0.5, HALF_HEIGHT);
        area.index_of(area.min + hexagon_at(place))
    };
    let paint = |pixel: IVec2| {
        let index = index_at(pixel);
        if is_outlined && [IVec2::X, IVec2::Y].iter().any(|step| index_at(pixel + step) != index) {
            return TEXT.pixel(1.0, 0.0);
        }
        index.map_or(0, |index| colours[index])
    };
    let size = (extent * zoom + 2.0 * margin).round().as_ivec2();
    (size, (0..size.y).flat_map(|y| (0..size.x).map(move |x| ivec2(x, y))).map(paint).collect())
}
