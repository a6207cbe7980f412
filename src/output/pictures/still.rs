//! One scene as a PNG, or as text.

use glam::IVec2;

use super::caption::captioned;
use super::palette::Legend;
use super::raster::{Raster, area_of_cells};
use crate::base::Error;
use crate::grid::Area;
use crate::scene::{Scene, SceneLayer};

/// The levels of shaded ground in a terminal.
const GROUND: [char; 5] = ['.', '·', '░', '▒', '▓'];

pub(crate) fn encode_png(size: IVec2, pixels: &[u8], palette: &[u8]) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x as u32, size.y as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette);
    encoder.set_filter(png::Filter::NoFilter);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.map_err(|error| Error::run(format!("cannot encode a PNG: {error}")))?;
    Ok(bytes)
}

/// A scene as a PNG of at most 2,048 pixels a side, and its legend.
pub(crate) fn image(scene: &Scene) -> Result<Vec<u8>, Error> {
    let legend = Legend::of(scene);
    let (size, pixels) = captioned(&Raster::of(scene, 2048).0, &legend, None);
    encode_png(size, &pixels, &legend.palette())
}

/// A scene of cells as lines of symbols, if it fits a terminal.
pub(crate) fn drawing(scene: &Scene) -> Option<String> {
    let Area { min, size } = area_of_cells(scene);
    let symbol = |layer: &SceneLayer, cell| {
        let level = layer.cells()?.level(cell)?;
        let is_ground = layer.symbol == GROUND[0];
        let shade = GROUND[(usize::from(level) * (GROUND.len() - 1) + 127) / 255];
        Some(if layer.range.is_some() && is_ground { shade } else { layer.symbol })
    };
    let top = |cell| scene.layers.iter().rev().find_map(|layer| symbol(layer, cell)).unwrap_or('.');
    let is_of_hexagons = scene.is_of_hexagons();
    let row = |y: i32| {
        let symbols = (0..size.x).map(|x| top(min + IVec2::new(x, y)).to_string());
        let (indent, gap) = if is_of_hexagons { (y as usize, " ") } else { (0, "") };
        " ".repeat(indent) + &Vec::from_iter(symbols).join(gap)
    };
    let width =
        if is_of_hexagons { 2 * i64::from(size.x) + i64::from(size.y) - 2 } else { size.x.into() };
    (width <= 78 && (1..=64).contains(&size.y))
        .then(|| (0..size.y).map(|y| format!("  {}", row(y))).collect::<Vec<_>>().join("\n"))
}
