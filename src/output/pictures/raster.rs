//! Scenes as pixels, and pixels as PNG.

use glam::IVec2;

use crate::base::Error;
use crate::grid::{Area, Role, Scene};

pub(crate) type Colour = [u8; 3];

const PAPER: Colour = [0xfa, 0xfa, 0xf7];

/// From Okabe and Ito's palette for colour-blind readers: a grey for walls, four strong colours
/// for agents, and four tints for the ground.
const INKS: [Colour; 9] = [
    [0x3a, 0x3a, 0x3a],
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0xcc, 0x79, 0xa7],
    [0x00, 0x00, 0x00],
    [0x8c, 0xd9, 0xbb],
    [0xf0, 0xe4, 0x42],
    [0xaa, 0xd9, 0xf4],
    [0xf2, 0xcf, 0x80],
];

/// Strengths of each ink, for a pixel that stands for many cells.
const SHADES: u8 = 8;

/// A small picture is enlarged to about this many pixels a side.
const COMFORTABLE_SIDE: i32 = 640;

/// What each colour of a picture means, from the bottom layer up.
pub(crate) struct Legend(Vec<(String, u8)>);

impl Legend {
    pub fn of(scene: &Scene) -> Self {
        let layers = scene.layers.chunk_by(|one, other| one.role == other.role);
        let inked =
            layers.flat_map(|layers| layers.iter().zip((0..4).cycle())).map(|(layer, place)| {
                let first = match layer.role {
                    Role::Obstacles => 0,
                    Role::Agents => 1,
                    Role::Ground => 5,
                };
                (layer.name.clone(), first + place)
            });
        Self(inked.collect())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Colour)> {
        self.0.iter().map(|(name, ink)| (name.as_str(), INKS[usize::from(*ink)]))
    }
}

pub(crate) fn blend(from: Colour, to: Colour, share: f64) -> Colour {
    let mix = |from: u8, to: u8| f64::from(from) + (f64::from(to) - f64::from(from)) * share;
    std::array::from_fn(|channel| mix(from[channel], to[channel]).round() as u8)
}

/// The paper, then each shade of each ink. Even the faintest shows.
pub(crate) fn palette() -> Vec<u8> {
    let shade = |ink, shade| blend(PAPER, ink, f64::from(shade + 2) / f64::from(SHADES + 2));
    let shades = INKS.into_iter().flat_map(|ink| (1..=SHADES).map(move |own| shade(ink, own)));
    [PAPER].into_iter().chain(shades).flatten().collect()
}

/// Where pixels lie on the board. Each stands for a square of `1 << shift` cells a side, and the
/// squares of all lenses line up.
#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    pub pixels: Area,
    pub shift: u8,
}

impl Viewport {
    /// The finest viewport that shows `area` in at most `side` pixels each way.
    pub fn over(area: Area, side: i32) -> Self {
        let at = |shift: u8| {
            let corners = [area.min, area.max().max(area.min)];
            Self { pixels: Area::around(corners.map(|cell| cell >> shift)), shift }
        };
        (0..30)
            .map(at)
            .find(|viewport| viewport.pixels.size.max_element() <= side)
            .unwrap_or(at(30))
    }
}

/// Indices into the [`palette`], in reading order.
pub(crate) struct Raster {
    pub viewport: Viewport,
    pub pixels: Vec<u8>,
}

impl Raster {
    pub fn of(scene: &Scene, side: i32) -> Self {
        let layers = scene.layers.iter().map(|layer| layer.cells.cells().map(|cell| (cell, 1.0)));
        Self::paint(Viewport::over(scene.area, side), &Legend::of(scene), layers)
    }

    /// The same picture through a viewport that is no finer.
    pub fn through(&self, viewport: Viewport, legend: &Legend) -> Self {
        let Viewport { pixels: area, shift } = self.viewport;
        let cells_a_shade = (1u64 << (2 * shift)) as f32 / f32::from(SHADES);
        let layers = legend.0.iter().map(|&(_, ink)| {
            area.cells().zip(&self.pixels).filter_map(move |(place, &pixel)| {
                let shade =
                    pixel.checked_sub(ink * SHADES).filter(|own| (1..=SHADES).contains(own))?;
                Some((place << shift, f32::from(shade) * cells_a_shade))
            })
        });
        Self::paint(viewport, legend, layers)
    }

    /// A pixel takes the top layer that covers a fair part of it, in a shade for how much.
    fn paint(
        viewport: Viewport,
        legend: &Legend,
        layers: impl Iterator<Item = impl Iterator<Item = (IVec2, f32)>>,
    ) -> Self {
        let size = viewport.pixels.count() as usize;
        let (mut pixels, mut cover) = (vec![0; size], vec![0f32; size]);
        let shades_a_cell = f32::from(SHADES) / (1u64 << (2 * viewport.shift)) as f32;
        for (cells, &(_, ink)) in layers.zip(&legend.0) {
            cells.for_each(|(cell, amount)| {
                if let Some(index) = viewport.pixels.index_of(cell >> viewport.shift) {
                    cover[index] += amount;
                }
            });
            for (pixel, cover) in pixels.iter_mut().zip(&mut cover) {
                let shade = std::mem::take(cover) * shades_a_cell;
                if shade >= 1.0 || (shade > 0.0 && *pixel == 0) {
                    *pixel = ink * SHADES + (shade.ceil() as u8).min(SHADES);
                }
            }
        }
        Self { viewport, pixels }
    }

    /// Its size and pixels once each is a square, large enough to see.
    pub fn enlarged(&self) -> (IVec2, Vec<u8>) {
        let size = self.viewport.pixels.size;
        let zoom = (COMFORTABLE_SIDE / size.max_element()).clamp(1, 32);
        let rows = self.pixels.chunks(size.x as usize).flat_map(|row| {
            let wide = row.iter().flat_map(|&pixel| std::iter::repeat_n(pixel, zoom as usize));
            wide.collect::<Vec<_>>().repeat(zoom as usize)
        });
        (size * zoom, rows.collect())
    }
}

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

/// A scene as a PNG of at most 2,048 pixels a side.
pub(crate) fn image(scene: &Scene) -> Result<Vec<u8>, Error> {
    let (size, pixels) = Raster::of(scene, 2048).enlarged();
    encode_png(size, &pixels, &palette())
}

/// A scene as lines of symbols, if it fits a terminal.
pub(crate) fn drawing(scene: &Scene) -> Option<String> {
    let Area { min, size } = scene.area;
    let symbol = |cell| {
        scene.layers.iter().rfind(|layer| layer.cells.contains(cell)).map_or('.', |top| top.symbol)
    };
    let row = |y| (0..size.x).map(|x| symbol(min + IVec2::new(x, y))).collect::<String>();
    (size.x <= 78 && (1..=64).contains(&size.y))
        .then(|| (0..size.y).map(|y| format!("  {}", row(y))).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::Scene;
    use crate::prelude::*;

    #[derive(Component)]
    struct Age(usize);

    #[derive(serde::Deserialize, JsonSchema)]
    struct Ages {}

    impl Model for Ages {
        const NAME: &'static str = "ages";

        fn build(&self, plan: &mut Plan) -> Result<(), Error> {
            plan.grid(Board::new(Edges::walls(4, 1)?), Clash::Withdraw).setup(|mut grid: Grid| {
                (0..).zip([1, 0, 1]).for_each(|(x, age)| grid.spawn(ivec2(x, 0), Age(age)).unwrap())
            });
            plan.paint_agents_by(&[("young", 'y'), ("old", 'o')], |age: &Age| age.0);
            Ok(())
        }
    }

    #[test]
    fn one_call_paints_agents_by_their_values() -> Result<(), Error> {
        let scenario = Scenario::open(&Registry::default().with::<Ages>(), "ages", &[])?;
        let scene = Scene::of(scenario.simulation()?.world())?;
        let columns = |symbol| {
            let layers = scene.layers.iter().filter(|layer| layer.symbol == symbol);
            Vec::from_iter(layers.flat_map(|layer| layer.cells.cells()).map(|cell| cell.x))
        };
        assert_eq!((columns('y'), columns('o')), (vec![1], vec![0, 2]));
        Ok(())
    }
}
