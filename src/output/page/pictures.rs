//! The pictures in a page, each a PNG inside it.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::IVec2;

use super::html::escape;
use crate::base::Error;
use crate::output::number;
use crate::output::pictures::caption::scale;
use crate::output::pictures::frames::Animation;
use crate::output::pictures::palette::{Entry, PAPER, WALL, along};
use crate::output::pictures::still::encode_png;
use crate::scene::Colour;

/// From pale to dark, so that the order survives any colour blindness. None is like a wall's grey.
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
pub(super) fn ramp_key(start: &str, stops: &[Colour], end: &str) -> String {
    let (start, stops) = (escape(start), Vec::from_iter(stops.iter().copied().map(css)).join(","));
    format!(
        r#"<li>{start} <i class="ramp" style="background:linear-gradient(to right,{stops})"></i>{end}</li>"#
    )
}

pub(super) fn replay(animation: &Animation) -> Result<String, Error> {
    let palette = animation.legend.palette();
    let frames = animation.frames().map(|(round, raster)| {
        // The browser enlarges squares.
        let (size, pixels) = match raster.viewport.is_of_hexagons {
            true => raster.enlarged(),
            false => (raster.viewport.pixels.size, raster.pixels),
        };
        Ok((round, data_url(size, &pixels, &palette)?))
    });
    let frames: Vec<(u64, String)> = frames.collect::<Result<_, Error>>()?;
    let (last, (round, picture)) = (frames.len() - 1, &frames[0]);
    let keys = animation.legend.0.iter().map(|Entry { name, colours, range, .. }| match range {
        Some(range) => ramp_key(
            &format!("{name} {}", number(*range.start(), 6)),
            colours,
            &number(*range.end(), 6),
        ),
        None => key(name, colours[0]),
    });
    let scale = scale(animation.viewport).map(|text| format!("<li>{text}</li>"));
    let class = if animation.is_of_cells { "board" } else { "board smooth" };
    Ok(format!(
        r#"<figure id="replay"><img class="{class}" alt="The world" src="{picture}"><ul class="legend">{}</ul>
<div class="controls"><button type="button">Play</button><input type="range" aria-label="Round" min="0" max="{last}" value="0"><output>Round {round}</output></div>
<p class="hint">On the slider, Space plays and pauses, and the arrow keys, Home and End move.</p>
<script type="application/json">{}</script></figure>"#,
        keys.chain(scale).collect::<String>(),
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
    let (title, keys) =
        (escape(title), walls + &key("0", PAPER) + &ramp_key("least", &RAMP, &number(most, 4)));
    Ok(format!(
        r#"<figure class="wide"><figcaption>{title}</figcaption><img class="board" alt="{title}" src="{picture}"><ul class="legend">{keys}</ul></figure>"#,
    ))
}
