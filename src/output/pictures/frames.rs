//! The frames of a run, for an animation or a replay.
//!
//! How far a board will grow is not known until the end. So each frame is kept through a viewport of
//! its own, and all are brought to one steady viewport when they are shown.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::caption::captioned;
use super::palette::Legend;
use super::raster::{Raster, Viewport};
use crate::base::Error;
use crate::grid::Area;
use crate::output::thinned::Thinned;
use crate::scene::{Marks, OTHERS, Role, Scene, SceneLayer};

pub(in crate::output) const SIDE: i32 = 640;

/// How long a GIF shows a frame, in hundredths of a second.
const DELAY: u16 = 10;
const LAST_DELAY: u16 = 200;

#[derive(Clone, Serialize, Deserialize)]
struct Frame {
    #[serde(deserialize_with = "area_of_a_board")]
    area: Area,
    deflated: Vec<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct KeptFrames(Thinned<Frame, 128>);

/// The frames of a finished run.
pub(crate) struct Animation {
    pub(crate) legend: Legend,
    pub(crate) viewport: Viewport,
    /// Whether its pixels are squares, and not a drawing of dots or hexagons.
    pub(crate) is_of_cells: bool,
    frames: Vec<(u64, Frame)>,
}

fn area_of_a_board<'de, D: Deserializer<'de>>(from: D) -> Result<Area, D::Error> {
    Area::deserialize(from)?.checked().map_err(de::Error::custom)
}

impl Frame {
    fn of(scene: &Scene) -> Self {
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        let (raster, area) = Raster::of(scene, SIDE);
        let packed = packer.write_all(&raster.pixels).and_then(|()| packer.finish());
        Self { area, deflated: packed.unwrap_or_default() }
    }

    fn raster(&self, is_of_hexagons: bool) -> Raster {
        let viewport = Viewport::over(self.area, SIDE, is_of_hexagons);
        let mut pixels = Vec::new();
        _ = DeflateDecoder::new(&self.deflated[..])
            .take(viewport.pixels.count())
            .read_to_end(&mut pixels);
        Raster { viewport, pixels }
    }
}

impl KeptFrames {
    #[inline]
    pub fn wants(&self, round: u64) -> bool {
        self.0.wants(round)
    }

    pub fn push(&mut self, round: u64, scene: &Scene) {
        self.0.push(round, Frame::of(scene));
    }

    /// Ends on `last`, which is the scene after `round`.
    pub fn finish(self, round: u64, mut last: Scene) -> Animation {
        let is_of_hexagons = last.is_of_hexagons();
        let mut frames = self.0.items;
        frames.retain(|&(earlier, _)| earlier < round);
        frames.push((round, Frame::of(&last)));
        // Agents that no layer picked in an earlier frame keep their place in the legend.
        if last.layers.last().is_none_or(|layer| layer.name != OTHERS) {
            last.layers.push(SceneLayer::new(Role::Agents, OTHERS, 'o', Marks::Dots(Vec::new())));
            let legend = Legend::of(&last);
            let paint = legend.0[last.layers.len() - 1].paint;
            let has_them = |(_, frame): &(u64, Frame)| {
                frame
                    .raster(is_of_hexagons)
                    .pixels
                    .iter()
                    .any(|&pixel| paint.shades_and_level(pixel).is_some())
            };
            if legend.repeats_an_ink() || !frames.iter().any(has_them) {
                last.layers.pop();
            }
        }
        let area = frames.iter().map(|(_, frame)| frame.area).fold(Area::default(), Area::union);
        Animation {
            legend: Legend::of(&last),
            viewport: Viewport::over(area, SIDE, is_of_hexagons),
            is_of_cells: last.canvas.is_none() && !is_of_hexagons,
            frames,
        }
    }
}

impl Animation {
    /// Each frame with its round, all through the same viewport.
    pub(crate) fn frames(&self) -> impl ExactSizeIterator<Item = (u64, Raster)> {
        let steady = |frame: &Frame| {
            frame.raster(self.viewport.is_of_hexagons).through(self.viewport, &self.legend)
        };
        self.frames.iter().map(move |(round, frame)| (*round, steady(frame)))
    }

    pub fn gif(&self) -> Result<Vec<u8>, Error> {
        let encode = || {
            let blank = Raster {
                viewport: self.viewport,
                pixels: vec![0; self.viewport.pixels.count() as usize],
            };
            let [width, height] =
                captioned(&blank, &self.legend, Some(0)).0.to_array().map(|side| side as u16);
            let mut encoder = gif::Encoder::new(Vec::new(), width, height, &self.legend.palette())?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            for (left, (round, raster)) in (0..self.frames.len()).rev().zip(self.frames()) {
                let buffer = captioned(&raster, &self.legend, Some(round)).1.into();
                let delay = if left == 0 { LAST_DELAY } else { DELAY };
                encoder.write_frame(&gif::Frame {
                    width,
                    height,
                    delay,
                    buffer,
                    ..Default::default()
                })?;
            }
            encoder.into_inner()
        };
        encode().map_err(|error| Error::run(format!("cannot encode a GIF: {error}")))
    }
}
