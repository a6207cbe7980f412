//! Patterns for Life and its kin, in RLE or plaintext.

use glam::{IVec2, ivec2};

use crate::base::{Error, Notes};
use crate::grid::Bitboard;
use crate::input::{Line, Text};

/// The widest and the tallest pattern in RLE.
const SIDE: i32 = 1 << 15;

/// The live cells of a two-state automaton, with its rule. That is Conway's unless the file names another.
///
/// ```
/// use spinney::{Notes, Text, grid::Pattern};
///
/// let text = Text::from_param("pattern", "x = 3, y = 1, rule = B36/S23\n3o!");
/// let blinker = Pattern::parse(&text, &Notes::default())?;
/// assert_eq!((blinker.cells.count(), blinker.birth), (3, 1 << 3 | 1 << 6));
/// # Ok::<(), spinney::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pattern {
    /// The live cells, on a board that grows.
    pub cells: Bitboard,
    /// A bit for each count of live neighbours at which a dead cell comes to life.
    pub birth: u16,
    /// A bit for each count at which a live cell stays alive.
    pub survival: u16,
}

impl Pattern {
    /// Reads RLE, or rows with `.` for dead and `O`, `o` or `*` for alive.
    pub fn parse(text: &Text, notes: &Notes) -> Result<Self, Error> {
        let mut pattern =
            Self { cells: Bitboard::default(), birth: 1 << 3, survival: 1 << 2 | 1 << 3 };
        pattern.read_plaintext(text)?;
        if pattern.cells.is_empty() {
            pattern.read_rle(text, notes)?;
        }
        Ok(pattern)
    }

    /// Reads `B3/S23`, `S23/B3`, `B3S23`, or the older `23/3`.
    fn set_rule(&mut self, name: &str) -> Option<()> {
        let name = name.to_ascii_lowercase();
        let (birth, survival) = match (name.strip_prefix('b'), name.strip_prefix('s')) {
            _ if name == "life" => ("3", "23"),
            (Some(rest), _) => rest.split_once('s')?,
            (_, Some(rest)) => rest.split_once('b').map(|(survival, birth)| (birth, survival))?,
            _ => name.split_once('/').map(|(survival, birth)| (birth, survival))?,
        };
        let bits = |counts: &str| {
            let mut counts = counts.trim_end_matches('/').chars();
            counts.try_fold(0, |bits, count| Some(bits | 1 << count.to_digit(9)?))
        };
        (self.birth, self.survival) = (bits(birth)?, bits(survival)?);
        Some(())
    }

    /// Reads rows of `.` and `O` under comments that start with `!`, and nothing of any other format.
    fn read_plaintext(&mut self, text: &Text) -> Result<(), Error> {
        let is_row = |line: &str| line.trim_end().chars().all(|cell| ".Oo*".contains(cell));
        let is_comment = |line: &str| {
            ["!", "#N", "#C", "#O "].iter().any(|prefix| line.trim_start().starts_with(prefix))
        };
        let lines = text.lines().filter(|line| !is_comment(line.text));
        // RLE may have its final `!` on a line of its own.
        let is_all_rows =
            lines.clone().all(|line| is_row(line.text)) && !text.as_str().trim_end().ends_with('!');
        if !text.as_str().trim_start().starts_with('!') && !is_all_rows {
            return Ok(());
        }
        for (y, Line { text: row, .. }) in (0..).zip(lines) {
            if !is_row(row) {
                return Err(text
                    .error_at(row, "this is not a row of a plaintext pattern")
                    .help("use `.` and `O`"));
            }
            for (x, _) in (0..).zip(row.trim_end().chars()).filter(|&(_, cell)| cell != '.') {
                self.cells.insert(ivec2(x, y))?;
            }
        }
        Ok(())
    }

    /// Reads the rule from a line of RLE that has one. Returns what follows the `x` if it is the header.
    fn read_header<'a>(&mut self, text: &Text, line: &'a str) -> Result<Option<&'a str>, Error> {
        let header =
            line.strip_prefix(['x', 'X']).filter(|rest| rest.trim_start().starts_with('='));
        // After the width and the height, the rest is the rule, whatever its key.
        let third =
            header.and_then(|header| header.splitn(3, ',').nth(2)).filter(|rest| !rest.is_empty());
        let named = third.map(|rest| rest.split_once('=').map_or(rest, |(_, name)| name));
        if let Some(name) = named.or(line.strip_prefix("#r ")).map(str::trim) {
            self.set_rule(name).ok_or_else(|| {
                text.error_at(name, "this is not a two-state rule on a plane with no edge")
                    .help("write one like B3/S23")
            })?;
        } else if header.is_some_and(|header| header.matches('=').count() > 2) {
            return Err(text
                .error_at(line, "this header lacks a comma")
                .help("write `x = 3, y = 3, rule = B3/S23`"));
        }
        Ok(header)
    }

    fn read_rle(&mut self, text: &Text, notes: &Notes) -> Result<(), Error> {
        let mut at = IVec2::ZERO;
        let mut run = 0;
        // A `!` before anything else is a comment in another format, not the end of an empty pattern.
        let mut has_begun = false;
        let mut height = 0;
        for line in text.lines().map(|line| line.text.trim()) {
            if let Some(header) = self.read_header(text, line)? {
                let stated =
                    header.split([',', '=']).nth(3).and_then(|height| height.trim().parse().ok());
                has_begun = true;
                height = stated.unwrap_or(height);
                continue;
            } else if line.starts_with(['#', '`']) {
                continue;
            }
            for (start, tag) in line.char_indices().filter(|(_, tag)| !tag.is_whitespace()) {
                let refuse =
                    |problem: &str| text.error_at(&line[start..start + tag.len_utf8()], problem);
                let from = at;
                let count = run.max(1);
                run = tag.to_digit(10).map_or(0, |digit| run * 10 + digit as i32);
                match tag {
                    '0'..='9' => {}
                    'b' | '.' | 'o' | 'A' => at.x += count,
                    '$' => at = ivec2(0, at.y + count),
                    '!' if has_begun => return Ok(()),
                    _ => {
                        return Err(refuse("this is not RLE or plaintext").help(
                            "use counts, `b`, `o`, `$` and `!`, or else rows of `.` and `O`",
                        ));
                    }
                }
                has_begun = true;
                if at.max_element().max(run) > SIDE {
                    return Err(refuse("the pattern is more than 32,768 cells across or down"));
                }
                for x in (from.x..at.x).filter(|_| matches!(tag, 'o' | 'A')) {
                    self.cells.insert(ivec2(x, at.y))?;
                }
            }
        }
        if run == 0 && at.y + 1 >= height && !self.cells.is_empty() {
            notes.add(format!(
                "`{}` has no final `!`, so its last row may be cut short",
                text.origin()
            ));
            return Ok(());
        }
        Err(text
            .error(format!("`{}` is empty or cut short", text.origin()))
            .help("end it with `!` if it is whole"))
    }
}
