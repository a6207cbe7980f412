//! The header of an ESRI ASCII grid.
//!
//! ```text
//! ncols 3          the keys are in any case
//! nrows 2
//! xllcorner 10.5   where it lies on the earth is of no use to a board
//! yllcorner 20.5
//! cellsize 30
//! NODATA_value -9999
//! 1 2 -9999 4      the cells, from the top left, with line ends anywhere
//! 5 6
//! ```

use glam::IVec2;

use crate::base::Error;
use crate::grid::check_size;
use crate::input::{Text, first_lines};

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];

/// What marks a cell with no data if the header names nothing.
const USUAL_NO_DATA: f64 = -9999.0;

pub(super) struct Esri<'a> {
    pub size: IVec2,
    no_data: f64,
    /// The text below the header.
    pub cells: &'a str,
}

impl<'a> Esri<'a> {
    /// `None` if the text does not start as such a grid does.
    pub fn of(text: &'a Text) -> Result<Option<Self>, Error> {
        let entries = first_lines(text.as_str()).map_while(|line| {
            let (key, value) = line.trim().split_once(char::is_whitespace)?;
            Some((KEYS.into_iter().find(|known| known.eq_ignore_ascii_case(key))?, value.trim()))
        });
        let value =
            |key: &str| entries.clone().find(|&(name, _)| name == key).map(|(_, value)| value);
        let (Some(width), Some(height), Some((_, last))) =
            (value("ncols"), value("nrows"), entries.clone().last())
        else {
            return Ok(None);
        };
        let refuse = |value: &str| {
            text.error_at(value, "this is not a number that the header of an ESRI grid can have")
        };
        let side = |value: &str| value.parse::<u32>().map_err(|_| refuse(value));
        let size = check_size(side(width)?.into(), side(height)?.into())
            .map_err(|error| error.within(text.origin()))?;
        let no_data = value("nodata_value").map_or(Ok(USUAL_NO_DATA), |value| {
            value.replace(',', ".").parse().map_err(|_| refuse(value))
        })?;
        let cells = &text.as_str()[text.span_of(last).end..];
        let count = cells.split_whitespace().count();
        if count != size.x as usize * size.y as usize {
            let problem = format!(
                "`{}` says that it is {width}×{height} cells, but has {count}",
                text.origin()
            );
            return Err(text
                .error(problem)
                .help("get the whole file, or correct `ncols` and `nrows`"));
        }
        Ok(Some(Self { size, no_data, cells }))
    }

    /// Programs round the mark in single precision, and each rounds the lowest such number in its own way.
    pub fn is_no_data(&self, number: f64) -> bool {
        self.no_data as f32 == number as f32 || (self.no_data < -3e38 && number < -3e38)
    }
}
