//! The pictures in a page, each a PNG inside it.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::IVec2;

use super::html::escape;
use crate::base::Error;
use crate::output::number;
use crate::output::pictures::frames::Animation;
use crate::output::pictures::raster::{Colour, blend, encode_png, palette};

/// Five colours along viridis, from pale to dark, so that the order survives any colour blindness.
const RAMP: [Colour; 5] = [
    [0xfd, 0xe7, 0x25],
    [0x5e, 0xc9, 0x62],
    [0x21, 0x91, 0x8c],
    [0x3b, 0x52, 0x8b],
    [0x44, 0x01, 0x54],
];

/// The colour of a cell whose value is zero.
const NOTHING: Colour = [0xfa, 0xfa, 0xf7];

fn data_url(size: IVec2, pixels: &[u8], palette: &[u8]) -> Result<String, Error> {
    Ok(format!(
        "data:image/png;base64,{}",
        BASE64_STANDARD.encode(encode_png(size, pixels, palette)?)
    ))
}

fn css([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(super) fn replay(animation: &Animation) -> Result<String, Error> {
    let (size, palette) = (animation.viewport.pixels.size, palette());
    let frames = animation
        .frames()
        .map(|(round, raster)| Ok((round, data_url(size, &raster.pixels, &palette)?)));
    let frames: Vec<(u64, String)> = frames.collect::<Result<_, Error>>()?;
    let (last, (round, picture)) = (frames.len() - 1, &frames[0]);
    let keys = animation.legend.entries().map(|(name, colour)| {
        format!(r#"<li><i style="background:{}"></i>{}</li>"#, css(colour), escape(name))
    });
    let scale = (animation.viewport.shift > 0)
        .then(|| format!("<li>one pixel is {0}×{0} cells</li>", 1u32 << animation.viewport.shift));
    Ok(format!(
        r#"<figure id="replay"><img class="board" alt="The board" src="{picture}"><ul class="legend">{}</ul>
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
    let pixels: Vec<u8> = pixels.map(|value| (255.0 * value / most).ceil() as u8).collect();
    let colour = |level: u8| {
        let along = f64::from(level - 1) / 255.0 * (RAMP.len() - 1) as f64;
        blend(RAMP[along as usize], RAMP[along as usize + 1], along.fract())
    };
    let palette: Vec<u8> = [NOTHING].into_iter().chain((1..=255).map(colour)).flatten().collect();
    let picture = data_url(IVec2::new(width as i32, rows.len() as i32), &pixels, &palette)?;
    let (title, ramp, most) = (escape(title), RAMP.map(css).join(","), number(most, 4));
    Ok(format!(
        r#"<figure class="wide"><figcaption>{title}</figcaption><img class="board" alt="{title}" src="{picture}"><ul class="legend"><li><i style="background:{}"></i>0</li><li>least <i class="ramp" style="background:linear-gradient(to right,{ramp})"></i>{most}</li></ul></figure>"#,
        css(NOTHING)
    ))
}
