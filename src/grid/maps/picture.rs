//! Maps as PNGs: a pixel, or a square of them, for each cell.

use std::io::Cursor;

use glam::{IVec2, ivec2};
use png::{Decoder, Transformations};

use super::{Legend, Map};
use crate::base::{Error, Notes, has_room_for};
use crate::grid::{Area, Neighbourhood, check_size};
use crate::input::InputPath;
use crate::scene::{Colour, parse_colour};

/// The most bytes of pixels, once unpacked.
const MOST_BYTES: usize = 1 << 30;

/// The colours of the first three kinds, and of the ground.
const USUAL: [(Colour, &str); 3] =
    [([0, 0, 0], "black"), ([0, 255, 0], "green"), ([255, 0, 0], "red")];
const WHITE: Colour = [255; 3];

/// The square of the distance at which two colours are plainly different.
const FAR: u32 = 64 * 64;

/// The format of a picture that is no PNG.
fn other_format(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => "BMP",
        [0xff, 0xd8, 0xff, ..] => "JPEG",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "GIF",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "WebP",
        [b'I', b'I', b'*', 0, ..] | [b'M', b'M', 0, b'*', ..] => "TIFF",
        [b'P', b'1'..=b'6', b'\n' | b'\r', b'#', b' ', ..]
        | [b'P', b'1'..=b'6', b'\n' | b'\r', b'1'..=b'9', ..] => "Netpbm",
        [b'%', b'P', b'D', b'F', b'-', ..] => "PDF",
        [b'<', ..] if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"<svg").is_some() => {
            "SVG"
        }
        _ => return None,
    })
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The usual kind of a colour, with 3 for the ground. The shades that paint programs offer count,
/// but not a blur of two.
fn usual_kind(colour: Colour) -> Option<usize> {
    let [red, green, blue] = colour.map(i32::from);
    match () {
        _ if red.max(green).max(blue) < 64 => Some(0),
        _ if red.min(green).min(blue) >= 192 => Some(USUAL.len()),
        _ if green >= 128 && 2 * red.max(blue) < green => Some(1),
        _ if red >= 128 && 3 * green.max(blue) < red => Some(2),
        _ => None,
    }
}

/// Finds the kind of each pixel, and remembers the colours that were taken for what they are not.
struct Colours<const N: usize> {
    /// With a legend, a pixel is of the nearest of these.
    listed: Option<Vec<(Colour, usize)>>,
    /// Without one, the first two colours of each kind.
    seen: Vec<Vec<Colour>>,
    /// Whether the last pixel was far from all that has a meaning.
    is_guess: bool,
}

impl<const N: usize> Colours<N> {
    fn new(legend: &Legend<N>) -> Result<Self, Error> {
        let colour = |(mark, kind)| {
            let problem = || {
                Error::param(
                    "legend",
                    format!("`{mark}` is not a colour, and the map is a picture"),
                )
            };
            Ok((
                parse_colour(mark)
                    .ok_or_else(|| problem().help("list colours, as in `[\"#808080\"]`"))?,
                kind,
            ))
        };
        let given: Vec<(Colour, usize)> =
            legend.given().map(colour).collect::<Result<_, Error>>()?;
        let usual = USUAL.iter().map(|&(colour, _)| colour).zip(0..N).chain([(WHITE, N)]);
        let listed = legend.given.as_ref().map(|_| given.into_iter().chain(usual).collect());
        Ok(Self { listed, seen: vec![Vec::new(); N + 1], is_guess: false })
    }

    fn kind(&mut self, [colour @ .., alpha]: [u8; 4]) -> Option<usize> {
        if let Some(listed) = &self.listed {
            let far = |own: Colour| {
                (0..3).map(|part| u32::from(own[part].abs_diff(colour[part])).pow(2)).sum::<u32>()
            };
            let nearest = listed.iter().filter(|_| alpha >= 128).min_by_key(|&&(own, _)| far(own));
            let (kind, is_far) = nearest.map_or((N, false), |&(own, kind)| (kind, far(own) > FAR));
            let usual = usual_kind(colour).map(|own| if own == USUAL.len() { N } else { own });
            let bright =
                usual_kind(colour).filter(|&own| is_far && (1..N.min(USUAL.len())).contains(&own));
            self.is_guess = is_far && bright.is_none() && usual != Some(kind);
            return bright.or(Some(kind));
        } else if alpha < 192 {
            return (alpha < 64).then_some(N);
        }
        let kind = usual_kind(colour)
            .and_then(|own| if own == USUAL.len() { Some(N) } else { (own < N).then_some(own) })?;
        if self.seen[kind].len() < 2 && !self.seen[kind].contains(&colour) {
            self.seen[kind].push(colour);
        }
        Some(kind)
    }
}

/// The size, and the pixels with their number of samples.
fn unpack(
    bytes: &[u8],
    refuse: &dyn Fn(String) -> Error,
) -> Result<(IVec2, Vec<u8>, usize), Error> {
    let damaged =
        |error| refuse(format!("is a PNG, but cannot be read: {error}")).help("export it again");
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    let too_large = || {
        refuse(format!("is {width}×{height} pixels, past the limit for a plan"))
            .help("scale it down")
    };
    let size = check_size(width.into(), height.into()).map_err(|_| too_large())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let length =
        reader.output_buffer_size().filter(|&length| length <= MOST_BYTES).ok_or_else(too_large)?;
    if !has_room_for(length as u64) {
        return Err(refuse("is too large for the memory at hand".to_owned()).help("scale it down"));
    }
    let mut pixels = vec![0; length];
    let samples = reader.next_frame(&mut pixels).map_err(damaged)?.color_type.samples();
    Ok((size, pixels, samples))
}

fn common_factor(one: i32, other: i32) -> i32 {
    if other == 0 { one } else { common_factor(other, one % other) }
}

/// `None` if the bytes are no picture.
pub(super) fn read<const N: usize>(
    (name, path): (&str, &InputPath),
    bytes: &[u8],
    legend: &Legend<N>,
    notes: &Notes,
) -> Result<Option<Map<N>>, Error> {
    let refuse = |problem: String| Error::param(name, format!("`{path}` {problem}"));
    if let Some(format) = other_format(bytes) {
        return Err(refuse(format!("is a picture in {format}")).help("save it as PNG"));
    } else if !bytes.starts_with(b"\x89PNG") {
        return Ok(None);
    }
    let ((size, pixels, samples), mut colours) = (unpack(bytes, &refuse)?, Colours::new(legend)?);
    let pixel = |at: IVec2| match pixels
        [(at.y as usize * size.x as usize + at.x as usize) * samples..][..samples]
    {
        [grey] => [grey, grey, grey, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, 255],
        ref all => all.try_into().unwrap_or_default(),
    };
    let side = legend.cell_pixels.min(size.max_element() as u32) as i32;
    let (mut map, mut votes) = (Map::blank((size - 1) / side + 1)?, vec![0u32; N + 1]);
    // The side of the largest squares that the picture could be made of.
    let mut square = common_factor(size.x, size.y);
    // A patch of a colour that has no meaning, and cells in which a line of the first kind was lost.
    let (mut guess, mut faint) = (None, Vec::new());
    for cell in (Area { min: IVec2::ZERO, size: map.size }).cells() {
        votes.fill(0);
        for at in
            (Area { min: cell * side, size: (size - cell * side).min(IVec2::splat(side)) }).cells()
        {
            let (own, [colour @ .., _]) = (pixel(at), pixel(at));
            let kind = colours.kind(own).ok_or_else(|| {
                unknown(
                    legend,
                    refuse(format!(
                        "has the colour {} at ({}, {}), which means nothing",
                        hex(colour),
                        at.x,
                        at.y
                    )),
                    colour,
                )
            })?;
            votes[kind] += 1;
            let is_flat = || {
                at.min_element() > 0
                    && [IVec2::X, IVec2::Y, IVec2::ONE].iter().all(|step| pixel(at - step) == own)
            };
            if colours.is_guess && (side == 1 || is_flat()) {
                guess.get_or_insert((colour, kind));
            }
            for (before, line) in [(at - IVec2::X, at.x), (at - IVec2::Y, at.y)] {
                square = if square > 1 && line > 0 && pixel(before) != own {
                    common_factor(square, line)
                } else {
                    square
                };
            }
        }
        let kind = (0..=N).rev().max_by_key(|&kind| votes[kind]).unwrap_or(N);
        faint.extend((kind > 0 && votes[0] >= side as u32).then_some(cell));
        map.layers.get_mut(kind).map(|layer| layer.insert(cell)).transpose()?;
    }
    if legend.names.is_empty() {
        return Ok(Some(map));
    }
    for (seen, kind) in colours.seen.iter().zip(&legend.names).filter(|(seen, _)| seen.len() > 1) {
        let [one, other] = [seen[0], seen[1]].map(hex);
        notes.add(format!("warning: {path}: {one} and {other} are both read as {kind}; `legend` says what each colour means"));
    }
    if let Some((colour, kind)) = guess {
        notes.add(format!(
            "warning: {path}: {} is not in `legend`, and is read as {}",
            hex(colour),
            legend.names[kind]
        ));
    }
    if let Some(first) = map.layers.first() {
        let (name, is_alone) =
            (legend.names[0], |cell: &IVec2| first.count_near(*cell, Neighbourhood::Moore(1)) == 0);
        if let Some(IVec2 { x, y }) = faint.into_iter().find(is_alone) {
            notes.add(format!("warning: {path}: the {name} in the cell ({x}, {y}) is under half of it, and is lost; lower `cell_pixels`"));
        } else if first.count() > 1 && first.count() == map.size.element_product() as usize {
            notes.add(format!("warning: {path}: every cell is read as {name}"));
        }
    }
    if side == 1 && (2..size.min_element()).contains(&square) {
        notes.add(format!("{path}: each pixel is a cell, but it is drawn in squares of {square}; for those, set `cell_pixels = {square}`"));
    } else if size % side != ivec2(0, 0) {
        notes.add(format!(
            "{path}: its {}×{} pixels are no whole number of cells, so the last are smaller",
            size.x, size.y
        ));
    }
    Ok(Some(map))
}

fn unknown<const N: usize>(legend: &Legend<N>, error: Error, colour: Colour) -> Error {
    let name =
        |kind: usize| legend.names.get(kind).map_or(String::new(), |name| format!(" for {name}"));
    let usual =
        USUAL.iter().zip(0..N).map(|((_, colour), kind)| format!("{colour}{}, ", name(kind)));
    let hint = legend.hint(&format!("[\"{}\"]", hex(colour)), 0);
    let nearest = if hint.is_empty() {
        ""
    } else {
        "; with any legend, a smoothed pixel takes the nearest colour"
    };
    error.help(format!(
        "use {}and white{}, with no smoothing{hint}{nearest}",
        String::from_iter(usual),
        name(N)
    ))
}
