//! Scenes as pixels.

use glam::IVec2;

use super::palette::{Legend, Paint, SHADES};
use super::{hexagons, shapes};
use crate::grid::Area;
use crate::scene::{Scene, SceneLayer};

/// A small picture is enlarged to about this many pixels a side.
pub(super) const COMFORTABLE_SIDE: i32 = 640;

/// The box around the cells of all layers.
pub(super) fn area_of_cells(scene: &Scene) -> Area {
    let extents = scene.layers.iter().filter_map(SceneLayer::cells).map(|cells| cells.extent());
    extents.map(|[min, size]| Area { min, size }).fold(Area::default(), Area::union)
}

/// Where pixels lie on the board. Each stands for a square of `1 << shift` cells a side, and the
/// squares of all viewports line up.
#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    pub pixels: Area,
    pub shift: u8,
    /// Whether each of its pixels is to be drawn as a hexagon.
    pub is_of_hexagons: bool,
}

impl Viewport {
    /// The finest viewport whose picture shows `area` in at most `side` pixels each way.
    pub fn over(area: Area, side: i32, is_of_hexagons: bool) -> Self {
        let side = if is_of_hexagons { side / 2 - 1 } else { side };
        let at = |shift: u8| {
            let corners = [area.min, area.max().max(area.min)];
            Self { pixels: Area::around(corners.map(|cell| cell >> shift)), shift, is_of_hexagons }
        };
        (0..30)
            .map(at)
            .find(|viewport| viewport.pixels.size.max_element() <= side)
            .unwrap_or(at(30))
    }
}

/// Indices into a [`Legend`]'s palette, in reading order.
pub(crate) struct Raster {
    pub viewport: Viewport,
    pub pixels: Vec<u8>,
}

/// Takes a cell, how many cells it stands for, and their level.
type Cover<'a> = dyn FnMut(IVec2, f32, f32) + 'a;

impl Raster {
    /// Draws a scene in at most `side` pixels each way, and also returns the area that they stand for.
    pub fn of(scene: &Scene, side: i32) -> (Self, Area) {
        if let Some(canvas) = scene.canvas {
            let (size, pixels) = shapes::draw(scene, canvas, side);
            let area = Area { min: IVec2::ZERO, size };
            return (
                Self {
                    viewport: Viewport { pixels: area, shift: 0, is_of_hexagons: false },
                    pixels,
                },
                area,
            );
        }
        let area = area_of_cells(scene);
        let viewport = Viewport::over(area, side, scene.is_of_hexagons());
        let raster = Self::paint(viewport, &Legend::of(scene), |layer, _, cover| {
            if let Some(cells) = scene.layers[layer].cells() {
                cells.each(&mut |cell, level| cover(cell, 1.0, level.into()));
            }
        });
        (raster, area)
    }

    /// Redraws the picture through a viewport that is no finer.
    pub fn through(self, viewport: Viewport, legend: &Legend) -> Self {
        let Viewport { pixels: area, shift, .. } = self.viewport;
        if (area, shift, area.count())
            == (viewport.pixels, viewport.shift, self.pixels.len() as u64)
        {
            return self;
        }
        let cells_a_shade = (1u64 << (2 * shift)) as f32 / f32::from(SHADES);
        Self::paint(viewport, legend, |_, paint, cover| {
            for (place, &pixel) in area.cells().zip(&self.pixels) {
                if let Some((shades, level)) = paint.shades_and_level(pixel) {
                    cover(place << shift, shades * cells_a_shade, level);
                }
            }
        })
    }

    /// A pixel takes the top layer that covers a fair part of it, in a shade for how much, or at the
    /// mean of its levels.
    fn paint(
        viewport: Viewport,
        legend: &Legend,
        cells_of: impl Fn(usize, Paint, &mut Cover),
    ) -> Self {
        let size = viewport.pixels.count() as usize;
        let mut pixels = vec![0; size];
        let mut sums = vec![[0f32; 2]; size];
        let shades_a_cell = f32::from(SHADES) / (1u64 << (2 * viewport.shift)) as f32;
        for (layer, entry) in legend.0.iter().enumerate() {
            cells_of(layer, entry.paint, &mut |cell, amount, level| {
                if let Some(index) = viewport.pixels.index_of(cell >> viewport.shift) {
                    sums[index] = [sums[index][0] + amount, sums[index][1] + amount * level];
                }
            });
            for (pixel, sums) in pixels.iter_mut().zip(&mut sums) {
                let [cover, levels] = std::mem::take(sums);
                let shades = cover * shades_a_cell;
                if shades >= 1.0 || (shades > 0.0 && *pixel == 0) {
                    *pixel = entry.paint.pixel(shades, (levels / cover).min(255.0));
                }
            }
        }
        Self { viewport, pixels }
    }

    /// Its size and pixels once each is a square or a hexagon, large enough to see.
    pub fn enlarged(&self) -> (IVec2, Vec<u8>) {
        if self.viewport.is_of_hexagons {
            return hexagons::draw(self.viewport.pixels, &self.pixels, COMFORTABLE_SIDE);
        }
        let size = self.viewport.pixels.size;
        let zoom = (COMFORTABLE_SIDE / size.max_element()).clamp(1, 32);
        (size * zoom, zoomed(&self.pixels, size.x as usize, zoom as usize))
    }
}

/// Rows of pixels, with a square of so many a side for each.
pub(super) fn zoomed(pixels: &[u8], width: usize, zoom: usize) -> Vec<u8> {
    let rows = pixels.chunks(width).flat_map(|row| {
        let wide = row.iter().flat_map(|&pixel| std::iter::repeat_n(pixel, zoom));
        wide.collect::<Vec<_>>().repeat(zoom)
    });
    rows.collect()
}
