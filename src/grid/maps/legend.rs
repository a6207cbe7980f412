//! What the symbols and the colours of a map mean.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Error, did_you_mean};

pub(super) const GROUND: u8 = b'.';

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Marks {
    Symbols(String),
    Listed(Vec<String>),
}

/// The type of a model's `legend` parameter, such as `{ wall = "W@", floor = " " }`. Each kind of cell
/// gets some symbols, or a list of colours or of a table's cells.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(description = "")]
pub struct Meanings(BTreeMap<String, Marks>);

/// The kinds of cell in a map, beside its ground, and what stands for each.
///
/// In a picture the ground is white, and the first three kinds are black, green and red.
///
/// ```
/// use spinney::grid::{Legend, Meanings};
/// use spinney::prelude::*;
///
/// #[derive(serde::Deserialize, JsonSchema)]
/// struct Park {
///     map: InputPath,
///     legend: Option<Meanings>,
///     cell_pixels: Option<u32>,
/// }
///
/// fn read(park: &Park, plan: &Plan) -> Result<[Bitboard; 2], Error> {
///     let legend = Legend::new([("water", b'~'), ("tree", b'T')], "grass");
///     plan.read_map("map", &park.map, legend.with(park.legend.as_ref(), park.cell_pixels)?, Edges::walls)
/// }
/// ```
#[derive(Clone)]
pub struct Legend<const N: usize> {
    pub(super) symbols: [u8; N],
    /// The name of each kind and then of the ground, if the model lets a user say what stands for
    /// them.
    pub(super) names: Vec<&'static str>,
    /// What the user has said, each with its kind, which is `N` for the ground.
    pub(super) given: Option<Vec<(String, usize)>>,
    pub(super) cell_pixels: u32,
}

impl<const N: usize> From<[u8; N]> for Legend<N> {
    fn from(symbols: [u8; N]) -> Self {
        Self { symbols, names: Vec::new(), given: None, cell_pixels: 1 }
    }
}

impl<const N: usize> Legend<N> {
    /// Each kind's name and usual ASCII symbol, and the name of the ground, which is `.`.
    pub fn new(kinds: [(&'static str, u8); N], ground: &'static str) -> Self {
        let names = kinds.iter().map(|&(name, _)| name).chain([ground]).collect();
        Self { names, ..kinds.map(|(_, symbol)| symbol).into() }
    }

    /// Adds what the parameters `legend` and `cell_pixels` say. A usual symbol or colour keeps its
    /// meaning unless it is given another.
    pub fn with(
        mut self,
        legend: Option<&Meanings>,
        cell_pixels: Option<u32>,
    ) -> Result<Self, Error> {
        self.cell_pixels = cell_pixels.unwrap_or(1).max(1);
        let Some(Meanings(meanings)) = legend else { return Ok(self) };
        let mut given: Vec<(String, usize)> = Vec::new();
        for (name, marks) in meanings {
            let refuse = |problem| Error::param(&format!("legend.{name}"), problem);
            let kind = self.names.iter().position(|known| known == name).ok_or_else(|| {
                refuse(format!("a map has no `{name}`"))
                    .help(did_you_mean(name, self.names.iter().copied()))
            })?;
            let marks = match marks {
                Marks::Symbols(colour) if crate::scene::parse_colour(colour).is_some() => {
                    vec![colour.clone()]
                }
                Marks::Symbols(symbols) => symbols.chars().map(String::from).collect(),
                Marks::Listed(marks) => marks
                    .iter()
                    .map(|mark| if mark.is_empty() { " " } else { mark }.to_owned())
                    .collect(),
            };
            for mark in marks
                .into_iter()
                .map(|mark| if mark.len() == 7 { mark.to_lowercase() } else { mark })
            {
                if let Some((_, other)) =
                    given.iter().find(|(earlier, other)| *earlier == mark && *other != kind)
                {
                    return Err(refuse(format!(
                        "`{mark}` cannot be both {} and {name}",
                        self.names[*other]
                    )).help("each character is a symbol; put a longer cell in a list, as in `[\"exit\"]`"));
                }
                given.push((mark, kind));
            }
        }
        Ok(Self { given: Some(given), ..self })
    }

    pub(super) fn given(&self) -> impl Iterator<Item = (&str, usize)> + Clone {
        self.given.iter().flatten().map(|(mark, kind)| (mark.as_str(), *kind))
    }

    /// How to say that `mark`, which is written as TOML, is of some kind. It is empty if no user can.
    pub(super) fn hint(&self, mark: &str, kind: usize) -> String {
        self.names.get(kind).map_or(String::new(), |name| {
            format!(", or say what it means, as in `legend = {{ {name} = {mark} }}`")
        })
    }
}
