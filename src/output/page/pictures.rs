//! The pictures in a page, each a PNG inside it.

use base64::prelude::{BASE64_STANDARD, Engine};
use bevy_ecs::world::World;
use glam::{DVec2, IVec2};

use super::html::escape;
use crate::base::Error;
use crate::engine::AgentId;
use crate::output::pictures::caption::scale;
use crate::output::pictures::frames::{Animation, SIDE};
use crate::output::pictures::palette::{Entry, Legend, PAPER, WALL, along};
use crate::output::pictures::places::{agent_at, each_place};
use crate::output::pictures::raster::{Raster, Viewport};
use crate::output::pictures::still::encode_png;
use crate::output::{number, scene_of};
use crate::scene::{Colour, Scene};

/// The ramp runs from pale to dark, so that the order survives any colour blindness. None of its
/// colours is like a wall's grey.
pub(super) const RAMP: [Colour; 4] =
    [[0xfd, 0xf0, 0xb0], [0xfb, 0xb6, 0x3c], [0xe8, 0x5d, 0x2a], [0xb0, 0x12, 0x4a]];

fn data_url(size: IVec2, pixels: &[u8], palette: &[u8]) -> Result<String, Error> {
    Ok(format!(
        "data:image/png;base64,{}",
        BASE64_STANDARD.encode(encode_png(size, pixels, palette)?)
    ))
}

pub(super) fn css([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn key(name: &str, colour: Colour) -> String {
    format!(r#"<li><i style="background:{}"></i>{}</li>"#, css(colour), escape(name))
}

/// A ramp between what its ends stand for.
fn ramp_key(start: &str, stops: &[Colour], end: &str) -> String {
    let start = escape(start);
    let stops = Vec::from_iter(stops.iter().copied().map(css)).join(",");
    format!(
        r#"<li>{start} <i class="ramp" style="background:linear-gradient(to right,{stops})"></i>{end}</li>"#
    )
}

/// The size of a raster's PNG, and its URL.
fn source(raster: &Raster, legend: &Legend) -> Result<(IVec2, String), Error> {
    // The browser enlarges squares.
    let (size, pixels) = match raster.viewport.is_of_hexagons {
        true => raster.enlarged(),
        false => (raster.viewport.pixels.size, raster.pixels.clone()),
    };
    Ok((size, data_url(size, &pixels, &legend.palette())?))
}

fn keys(legend: &Legend, viewport: Viewport) -> String {
    let keys = legend.0.iter().map(|Entry { name, colours, range, .. }| match range {
        Some(range) => ramp_key(
            &format!("{name} {}", number(*range.start(), 6)),
            colours,
            &number(*range.end(), 6),
        ),
        None => key(name, colours[0]),
    });
    keys.chain(scale(viewport).map(|text| format!("<li>{text}</li>"))).collect()
}

fn class(is_of_cells: bool) -> &'static str {
    if is_of_cells { "board" } else { "board smooth" }
}

/// A world as it is now, in which agents can be found.
pub(crate) struct Picture<'a> {
    world: &'a World,
    scene: Scene,
    raster: Raster,
}

impl<'a> Picture<'a> {
    pub fn of(world: &'a World) -> Result<Self, Error> {
        let scene = scene_of(world)?;
        Ok(Self { world, raster: Raster::of(&scene, SIDE).0, scene })
    }

    /// See [`agent_at`].
    pub fn agent_at(&self, click: DVec2, last: Option<AgentId>) -> Option<AgentId> {
        agent_at(self.world, &self.scene, self.raster.viewport, click, last)
    }

    /// The picture and its legend, with a ring around the `marked` agent.
    pub fn html(&self, marked: Option<AgentId>) -> Result<String, Error> {
        let legend = Legend::of(&self.scene);
        let viewport = self.raster.viewport;
        let mut ring = None;
        if marked.is_some() {
            each_place(self.world, &self.scene, viewport, |id, place| {
                if ring.is_none() && Some(id) == marked {
                    ring = Some(100.0 * place);
                }
            });
        }
        let ring = ring.map_or(String::new(), |DVec2 { x, y }| {
            format!(r#"<i class="ring" style="left:{x:.2}%;top:{y:.2}%"></i>"#)
        });
        let (IVec2 { x, y }, source) = source(&self.raster, &legend)?;
        let class = class(self.scene.canvas.is_none() && !viewport.is_of_hexagons);
        Ok(format!(
            r#"<figure><div class="view" style="--shape:{x}/{y}"><img class="{class}" alt="The world" src="{source}">{ring}</div><ul class="legend">{}</ul></figure>"#,
            keys(&legend, viewport)
        ))
    }
}

pub(super) fn replay(animation: &Animation) -> Result<String, Error> {
    let frame = |(round, raster)| Ok((round, source(&raster, &animation.legend)?.1));
    let frames: Vec<(u64, String)> = animation.frames().map(frame).collect::<Result<_, Error>>()?;
    let last = frames.len() - 1;
    let (round, picture) = &frames[0];
    let class = class(animation.is_of_cells);
    Ok(format!(
        r#"<figure id="replay"><img class="{class}" alt="The world" src="{picture}"><ul class="legend">{}</ul>
<div class="controls"><button type="button">Play</button><input type="range" aria-label="Round" min="0" max="{last}" value="0"><output>Round {round}</output></div>
<p class="hint">On the slider, Space plays and pauses, and the arrow keys, Home and End move.</p>
<script type="application/json">{}</script></figure>"#,
        keys(&animation.legend, animation.viewport),
        serde_json::json!(frames),
    ))
}

pub(super) fn heatmap(title: &str, rows: &[Vec<f64>]) -> Result<String, Error> {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    if width == 0 {
        return Ok(String::new());
    }
    let most = rows.iter().flatten().copied().filter(|value| value.is_finite()).fold(0.0, f64::max);
    let pixels = rows.iter().flat_map(|row| (0..width).map(|x| row.get(x).copied().unwrap_or(0.0)));
    let pixel = |value: f64| {
        if value.is_nan() { u8::MAX } else { (254.0 * value / most).ceil().clamp(0.0, 254.0) as u8 }
    };
    let pixels: Vec<u8> = pixels.map(pixel).collect();
    let ramp = (0..254).map(|level| along(&RAMP, f64::from(level) / 253.0));
    let palette: Vec<u8> = [PAPER].into_iter().chain(ramp).chain([WALL]).flatten().collect();
    let picture = data_url(IVec2::new(width as i32, rows.len() as i32), &pixels, &palette)?;
    let walls = if pixels.contains(&u8::MAX) { key("walls", WALL) } else { String::new() };
    let title = escape(title);
    let keys = walls + &key("0", PAPER) + &ramp_key("least", &RAMP, &number(most, 4));
    Ok(format!(
        r#"<figure class="wide"><figcaption>{title}</figcaption><img class="board" alt="{title}" src="{picture}"><ul class="legend">{keys}</ul></figure>"#,
    ))
}
