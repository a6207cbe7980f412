//! The kind of cell that each pixel's colour stands for.

use glam::IVec2;

use super::pixels::Pixels;
use crate::base::{Error, Notes};
use crate::grid::{Area, Legend};
use crate::scene::{Colour, parse_colour};

/// The colours of the first three kinds, and of the ground.
const USUAL: [(Colour, &str); 3] =
    [([0, 0, 0], "black"), ([0, 255, 0], "green"), ([255, 0, 0], "red")];
const WHITE: Colour = [255; 3];

/// The square of the distance at which two colours are plainly different.
const FAR: u32 = 64 * 64;

/// That square for the ground. It is lower, since pale walls and people are close to white.
const FAR_FROM_GROUND: u32 = 40 * 40;

/// That square for a shade that passes for a listed colour, as those of a gradient do.
const NEAR: u32 = 16 * 16;

/// A smoothed pixel is within a cell of the colours that it blurs. These bound that reach, in pixels.
const LEAST_BLUR: i32 = 3;
const MOST_BLUR: u32 = 24;

/// The bit of a pixel's kind that says that its colour is far from all that have a meaning.
pub(super) const GUESSED: u8 = 0x80;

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

fn distance(one: Colour, other: Colour) -> u32 {
    (0..3).map(|part| u32::from(one[part].abs_diff(other[part])).pow(2)).sum()
}

/// What the patches of a picture have shown so far.
struct Shades {
    /// For each kind, the first colour that is not in the legend.
    firsts: Vec<Option<Colour>>,
    /// The colour of the latest patch of ground.
    ground: Colour,
    doubt: Option<Error>,
}

pub(super) struct Colours<'a, const N: usize> {
    legend: &'a Legend<N>,
    /// The colours that the user has listed.
    given: Vec<Colour>,
    /// With a legend, a pixel is of the nearest of these.
    listed: Option<Vec<(Colour, usize)>>,
    refuse: &'a dyn Fn(String) -> Error,
}

impl<'a, const N: usize> Colours<'a, N> {
    pub fn new(legend: &'a Legend<N>, refuse: &'a dyn Fn(String) -> Error) -> Result<Self, Error> {
        let colour = |(mark, kind)| match parse_colour(mark) {
            Some(colour) => Ok((colour, kind)),
            None => Err(Error::param(
                "legend",
                format!("`{mark}` is not a colour, and the map is a picture"),
            )
            .help("list colours, as in `[\"#808080\"]`")),
        };
        let given: Vec<(Colour, usize)> =
            legend.given().map(colour).collect::<Result<_, Error>>()?;
        let usual = USUAL.iter().map(|&(colour, _)| colour).zip(0..N).chain([(WHITE, N)]);
        let listed = legend.given.as_ref().map(|_| given.iter().copied().chain(usual).collect());
        let given = given.into_iter().map(|(colour, _)| colour).collect();
        Ok(Self { legend, given, listed, refuse })
    }

    /// A pixel's kind, with the bit [`GUESSED`] if that is a guess.
    fn kind(&self, [colour @ .., alpha]: [u8; 4]) -> Option<u8> {
        let usual = usual_kind(colour).and_then(|kind| {
            if kind == USUAL.len() { Some(N) } else { (kind < N).then_some(kind) }
        });
        let Some(listed) = &self.listed else {
            return if alpha < 192 {
                (alpha < 64).then_some(N as u8)
            } else {
                usual.map(|kind| kind as u8)
            };
        };
        let nearest = listed
            .iter()
            .filter(|_| alpha >= 128)
            .min_by_key(|&&(known, _)| distance(known, colour));
        Some(match (nearest, usual) {
            (None, _) => N as u8,
            (Some(&(known, kind)), _) if distance(known, colour) <= FAR => kind as u8,
            (Some(&(_, kind)), Some(usual)) if usual == kind || (1..N).contains(&usual) => {
                usual as u8
            }
            (Some(&(_, kind)), _) => kind as u8 | GUESSED,
        })
    }

    /// The kind of each pixel, in reading order. Raises a doubt about a colour whose meaning is a guess.
    pub fn kinds_of(&self, pixels: &Pixels, notes: &Notes) -> Result<Vec<u8>, Error> {
        let all = Area { min: IVec2::ZERO, size: pixels.size };
        let mut kinds = Vec::with_capacity(all.count() as usize);
        let mut shades = Shades { firsts: vec![None; N + 1], ground: WHITE, doubt: None };
        // The last pixel that was part of a patch, with its kind. Most pixels are like that one.
        let mut known = None;
        let is_each_a_patch = self.legend.cell_pixels == 1 && self.listed.is_none();
        for at in all.cells() {
            let pixel @ [colour @ .., alpha] = pixels.at(at);
            if let Some((_, kind)) = known.filter(|&(last, _)| last == pixel) {
                kinds.push(kind);
                continue;
            }
            let mut kind = self.kind(pixel).ok_or_else(|| self.unknown(colour, at))?;
            let is_opaque = alpha >= 128;
            if is_each_a_patch || pixels.is_flat(at) {
                known = Some((pixel, kind));
                if is_opaque && kind & GUESSED == 0 {
                    self.see_patch(&mut shades, colour, at, kind.into());
                }
            } else if is_opaque && usize::from(kind) == N && at.min_element() > 0 {
                // A pale pixel by itself smooths an edge, or is part of a thin wall.
                let is_off =
                    !self.is_listed(colour) && distance(shades.ground, colour) > FAR_FROM_GROUND;
                kind |= if is_off { GUESSED } else { 0 };
            }
            kinds.push(kind);
        }
        if let Some(doubt) = shades.doubt.or_else(|| self.first_guess(pixels, &kinds)) {
            notes.doubt(doubt)?;
        }
        Ok(kinds)
    }

    fn is_listed(&self, colour: Colour) -> bool {
        self.given.iter().any(|&given| distance(given, colour) <= NEAR)
            || self.listed.iter().flatten().any(|&(known, _)| known == colour)
    }

    /// Notes a doubt if a patch is plainly of another colour than others of its kind.
    fn see_patch(&self, shades: &mut Shades, colour: Colour, at: IVec2, kind: usize) {
        if kind == N {
            shades.ground = colour;
        }
        if self.is_listed(colour) || shades.doubt.is_some() {
            return;
        }
        let first = *shades.firsts[kind].get_or_insert(colour);
        let grounds =
            self.listed.iter().flatten().filter(|&&(_, kind)| kind == N).map(|&(ground, _)| ground);
        let (usual, far) = match kind == N {
            true => (
                grounds.min_by_key(|&ground| distance(ground, colour)).unwrap_or(first),
                FAR_FROM_GROUND,
            ),
            false => (first, FAR),
        };
        shades.doubt =
            (distance(usual, colour) > far).then(|| self.two_shades([usual, colour], at, kind));
    }

    /// The refusal of the first guessed pixel that does more than smooth an edge.
    fn first_guess(&self, pixels: &Pixels, kinds: &[u8]) -> Option<Error> {
        let all = Area { min: IVec2::ZERO, size: pixels.size };
        let reach = (self.legend.cell_pixels.min(MOST_BLUR) as i32).max(LEAST_BLUR);
        // Past its edges, a picture is ground.
        let kind_at = |at| all.index_of(at).map_or(N as u8, |index| kinds[index]);
        let is_between_two_kinds = |at: IVec2| {
            let around = Area { min: at - reach, size: IVec2::splat(2 * reach + 1) }.cells();
            let mut sure = around.map(kind_at).filter(|kind| kind & GUESSED == 0);
            sure.next().is_some_and(|first| sure.any(|kind| kind != first))
        };
        let is_a_blur =
            |at| self.legend.cell_pixels > 1 && !pixels.is_flat(at) && is_between_two_kinds(at);
        let (at, _) =
            all.cells().zip(kinds).find(|&(at, kind)| kind & GUESSED != 0 && !is_a_blur(at))?;
        let [colour @ .., _] = pixels.at(at);
        Some(self.unknown(colour, at))
    }

    fn two_shades(&self, [first, later]: [Colour; 2], at: IVec2, kind: usize) -> Error {
        let odd = if distance(first, WHITE) > distance(later, WHITE) { first } else { later };
        let problem = format!(
            "has {} at ({}, {}) beside {}, and both would be read as {}",
            hex(later),
            at.x,
            at.y,
            hex(first),
            self.legend.names.get(kind).unwrap_or(&"one thing")
        );
        let hint =
            self.legend.hint(&format!("[\"{}\"]", hex(odd)), if kind == N { 0 } else { kind });
        (self.refuse)(problem).help(format!("draw each kind of cell in one colour{hint}"))
    }

    fn unknown(&self, colour: Colour, at: IVec2) -> Error {
        let name = |kind: usize| {
            self.legend.names.get(kind).map_or(String::new(), |name| format!(" for {name}"))
        };
        let usual =
            USUAL.iter().zip(0..N).map(|((_, colour), kind)| format!("{colour}{}, ", name(kind)));
        let hint = self.legend.hint(&format!("[\"{}\"]", hex(colour)), 0);
        let smoothing = match hint.is_empty() || self.listed.is_some() {
            true => "",
            false => {
                "; with any legend and `cell_pixels`, a smoothed pixel takes the nearest colour"
            }
        };
        let problem =
            format!("has the colour {} at ({}, {}), which means nothing", hex(colour), at.x, at.y);
        (self.refuse)(problem).help(format!(
            "use {}and white{}, with no smoothing{hint}{smoothing}",
            String::from_iter(usual),
            name(N)
        ))
    }
}
