//! The colours of a picture, and what each means.
//!
//! A pixel is an index: 0 is the paper, then come the shades of each ink, and then two
//! stretches for ramps, which the shaded layers of the ground and of the agents each share evenly.
//! Checkpoints store pixels, so what an index stands for is fixed.

use std::ops::RangeInclusive;

use crate::scene::{Colour, Role, Scene, SceneLayer};

pub(crate) const PAPER: Colour = [0xfa, 0xfa, 0xf7];
pub(crate) const WALL: Colour = [0x3a, 0x3a, 0x3a];

/// Mostly from Okabe and Ito's palette for colour-blind readers: a grey for walls, four strong colours
/// for agents, four tints for the ground, five for any further layers, and greys for links and text.
const INKS: [Colour; 16] = [
    WALL,
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0xcc, 0x79, 0xa7],
    [0x00, 0x00, 0x00],
    [0x8c, 0xd9, 0xbb],
    [0xf0, 0xe4, 0x42],
    [0xaa, 0xd9, 0xf4],
    [0xf2, 0xcf, 0x80],
    [0x00, 0x9e, 0x73],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x88, 0x22, 0x55],
    [0x99, 0x99, 0x33],
    [0x8a, 0x8a, 0x8a],
    [0x1b, 0x1b, 0x1b],
];
const SPARE_INKS: RangeInclusive<u8> = 9..=13;
const LINKS: u8 = 14;
pub(super) const TEXT: Paint = Paint::Ink(15);

/// Strengths of each ink, for a pixel that is partly covered.
pub(super) const SHADES: u8 = 8;
const STEPS: u8 = 63;
const FIRST_RAMP: u8 = 1 + INKS.len() as u8 * SHADES;

/// For the ground from cream to amber, and for agents along viridis.
const RAMPS: [&[Colour]; 2] = [
    &[[0xfb, 0xf6, 0xe4], [0xf5, 0xd5, 0x85], [0xe6, 0x9f, 0x00]],
    &[[0x5e, 0xc9, 0x62], [0x21, 0x91, 0x8c], [0x3b, 0x52, 0x8b], [0x44, 0x01, 0x54]],
];

/// Where the second, third and fourth ramps end, for the ground and for agents.
const LATER_RAMPS: [[Colour; 3]; 2] = [[INKS[11], INKS[9], INKS[3]], [INKS[2], INKS[12], INKS[4]]];

pub(crate) fn blend(from: Colour, to: Colour, share: f64) -> Colour {
    let mix = |from: u8, to: u8| f64::from(from) + (f64::from(to) - f64::from(from)) * share;
    std::array::from_fn(|channel| mix(from[channel], to[channel]).round() as u8)
}

/// The colour that lies `share` of the way along some stops.
pub(crate) fn along(stops: &[Colour], share: f64) -> Colour {
    let place = share * (stops.len() - 1) as f64;
    let before = (place as usize).min(stops.len() - 2);
    blend(stops[before], stops[before + 1], place - before as f64)
}

/// What a layer is drawn with.
#[derive(Clone, Copy)]
pub(super) enum Paint {
    Ink(u8),
    /// A ramp takes `steps` indices, from `first` on.
    Ramp {
        first: u8,
        steps: u8,
    },
}

impl Paint {
    /// The pixel that is covered to so many `shades`, at a level from 0 to 255.
    #[inline]
    pub fn pixel(self, shades: f32, level: f32) -> u8 {
        match self {
            Self::Ink(ink) => ink * SHADES + (shades.ceil() as u8).clamp(1, SHADES),
            Self::Ramp { first, steps } => {
                first + (level * f32::from(steps - 1) / 255.0).round() as u8
            }
        }
    }

    /// The inverse of [`pixel`](Self::pixel), or `None` if the pixel has another paint.
    #[inline]
    pub fn shades_and_level(self, pixel: u8) -> Option<(f32, f32)> {
        let step = |first: u8, count: u8| {
            pixel.checked_sub(first).filter(|&step| step < count).map(f32::from)
        };
        match self {
            Self::Ink(ink) => Some((step(ink * SHADES + 1, SHADES)? + 1.0, 0.0)),
            Self::Ramp { first, steps } => {
                Some((SHADES.into(), step(first, steps)? * 255.0 / f32::from(steps - 1)))
            }
        }
    }
}

pub(crate) struct Entry {
    pub name: String,
    /// One colour, or the stops of a ramp.
    pub colours: Vec<Colour>,
    pub range: Option<RangeInclusive<f64>>,
    pub(super) paint: Paint,
}

/// An entry for each layer, from the bottom up.
pub(crate) struct Legend(pub Vec<Entry>);

impl Legend {
    pub fn of(scene: &Scene) -> Self {
        let mut counts = [0u8; 4];
        let mut spare = SPARE_INKS.cycle();
        let entries = scene.layers.iter().enumerate().map(|(place, layer)| {
            let count = &mut counts[layer.role as usize];
            let is_alike = |other: &&SceneLayer| other.range.is_some() && other.role == layer.role;
            let earlier_ramps = scene.layers[..place].iter().filter(is_alike).count();
            let stretch = usize::from(layer.role == Role::Agents);
            let paint = match (layer.role, layer.range.is_some()) {
                (_, true) => {
                    let steps = STEPS / scene.layers.iter().filter(is_alike).count() as u8;
                    let first = FIRST_RAMP + stretch as u8 * STEPS + earlier_ramps as u8 * steps;
                    Paint::Ramp { first, steps }
                }
                (Role::Obstacles, _) => Paint::Ink(0),
                (Role::Links, _) => Paint::Ink(LINKS),
                _ if *count == 4 => Paint::Ink(spare.next().unwrap_or(0)),
                (role, _) => {
                    *count += 1;
                    Paint::Ink(*count + if role == Role::Ground { 4 } else { 0 })
                }
            };
            let colours = match (paint, layer.colour) {
                (Paint::Ink(ink), chosen) => vec![chosen.unwrap_or(INKS[usize::from(ink)])],
                (Paint::Ramp { .. }, None) if earlier_ramps == 0 => RAMPS[stretch].to_vec(),
                (Paint::Ramp { .. }, chosen) => {
                    let end =
                        chosen.unwrap_or_else(|| LATER_RAMPS[stretch][(earlier_ramps - 1) % 3]);
                    vec![blend(PAPER, end, [0.05, 0.25][stretch]), end]
                }
            };
            Entry { name: layer.name.clone(), colours, range: layer.range.clone(), paint }
        });
        Self(entries.collect())
    }

    pub(super) fn repeats_an_ink(&self) -> bool {
        self.0
            .iter()
            .filter(|entry| matches!(entry.paint, Paint::Ink(ink) if SPARE_INKS.contains(&ink)))
            .count()
            > SPARE_INKS.len()
    }

    /// The colour of each index. Even an ink's faintest shade shows.
    pub fn palette(&self) -> Vec<u8> {
        let mut inks = INKS;
        let mut ramps = [PAPER; 2 * STEPS as usize];
        for entry in &self.0 {
            match entry.paint {
                Paint::Ink(ink) => inks[usize::from(ink)] = entry.colours[0],
                Paint::Ramp { first, steps } => {
                    for step in 0..steps {
                        let share = f64::from(step) / f64::from(steps - 1);
                        ramps[usize::from(first - FIRST_RAMP + step)] =
                            along(&entry.colours, share);
                    }
                }
            }
        }
        let shaded = |ink, shade| blend(PAPER, ink, f64::from(shade + 2) / f64::from(SHADES + 2));
        let shades =
            inks.into_iter().flat_map(|ink| (1..=SHADES).map(move |shade| shaded(ink, shade)));
        [PAPER].into_iter().chain(shades).chain(ramps).flatten().collect()
    }
}
