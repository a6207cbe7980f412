//! Life and its kin: any B/S rule, from a pattern in Golly's RLE format, on a plane with no edge.
//!
//! `cargo run --release --example life -- run life --set pattern=FILE.rle --set rounds=1000`

use serde::{Deserialize, Serialize};
use spinney::prelude::*;
use spinney::{Line, Text};

/// The widest and the tallest pattern.
const SIDE: i32 = 1 << 15;

/// A two-state automaton on the eight cells around each.
#[derive(Deserialize, JsonSchema)]
struct Life {
    /// An RLE file. Without it, the R-pentomino.
    pattern: Option<InputPath>,
}

/// For dead cells and for live ones, a bit for each count of neighbours that gives a live one.
#[derive(Resource, Clone, Copy)]
struct Rule([u16; 2]);

/// The cells that differ from the endless background, which is alive only under a rule with B0.
#[derive(Resource, Serialize, Deserialize)]
struct Cells(Bitboard);

impl Rule {
    const CONWAY: Self = Self([1 << 3, 1 << 2 | 1 << 3]);

    /// Reads `B3/S23`, `S23/B3`, `B3S23`, or the older `23/3`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let (birth, survival) = match (text.strip_prefix('b'), text.strip_prefix('s')) {
            _ if text == "life" => return Some(Self::CONWAY),
            (Some(rest), _) => rest.split_once('s')?,
            (_, Some(rest)) => rest.split_once('b').map(|(survival, birth)| (birth, survival))?,
            _ => text.split_once('/').map(|(survival, birth)| (birth, survival))?,
        };
        let bits = |counts: &str| {
            counts
                .trim_end_matches('/')
                .chars()
                .try_fold(0, |bits, count| Some(bits | 1 << count.to_digit(9)?))
        };
        Some(Self([bits(birth)?, bits(survival)?]))
    }

    fn gives_life(self, alive: bool, count: u32) -> bool {
        self.0[usize::from(alive)] >> count & 1 == 1
    }

    /// With B0 the background blinks, or with S8 too it is alive from the start, as in Golly.
    fn background(self, round: u64) -> bool {
        self.gives_life(false, 0) && (self.gives_life(true, 8) || round % 2 == 1)
    }
}

fn generation(
    mut cells: ResMut<Cells>,
    rule: Res<Rule>,
    round: Res<Round>,
    mut layers: Layers,
) -> Result {
    let (before, after) = (rule.background(round.get() - 1), rule.background(round.get()));
    let will_differ = |differs, count| {
        rule.gives_life(differs != before, if before { 8 - count } else { count }) != after
    };
    let [comes, stays]: [u64; 2] = [false, true]
        .map(|differs| (0..9).map(|count| u64::from(will_differ(differs, count)) << count).sum());
    layers.rewrite(
        &mut cells.0,
        rule!(|near| {
            let count = near.own().count(Neighbourhood::Moore(1));
            !near.own().here() & count.among(comes) | near.own().here() & count.among(stays)
        }),
    )
}

fn read_rle(text: &Text) -> Result<(Rule, Bitboard), Error> {
    let (mut rule, mut cells, mut at, mut run) =
        (Rule::CONWAY, Bitboard::default(), IVec2::ZERO, 0);
    // A `!` before anything else is a comment in another format, not the end of an empty pattern.
    let mut has_begun = false;
    for Line { text: line, .. } in text.lines() {
        let line = line.trim();
        let header =
            line.strip_prefix(['x', 'X']).filter(|rest| rest.trim_start().starts_with('='));
        // After the width and the height, the rest is the rule, whatever its key.
        let third =
            header.and_then(|header| header.splitn(3, ',').nth(2)).filter(|rest| !rest.is_empty());
        let named = third.map(|rest| rest.split_once('=').map_or(rest, |(_, name)| name));
        if let Some(name) = named.or(line.strip_prefix("#r ")).map(str::trim) {
            rule = Rule::parse(name).ok_or_else(|| {
                text.error_at(name, "this is not a two-state rule on a plane with no edge")
                    .help("write one like B3/S23")
            })?;
        } else if header.is_some_and(|header| header.matches('=').count() > 2) {
            return Err(text
                .error_at(line, "this header lacks a comma")
                .help("write `x = 3, y = 3, rule = B3/S23`"));
        }
        has_begun |= header.is_some();
        let is_data = header.is_none() && !line.starts_with(['#', '`']);
        for (start, tag) in line.char_indices().filter(|(_, tag)| is_data && !tag.is_whitespace()) {
            let refuse =
                |problem: &str| text.error_at(&line[start..start + tag.len_utf8()], problem);
            let (from, count) = (at, run.max(1));
            run = tag.to_digit(10).map_or(0, |digit| run * 10 + digit as i32);
            match tag {
                '0'..='9' => {}
                'b' | '.' | 'o' | 'A' => at.x += count,
                '$' => at = ivec2(0, at.y + count),
                '!' if has_begun => return Ok((rule, cells)),
                _ => {
                    return Err(refuse("this is not RLE").help("use counts, `b`, `o`, `$` and `!`"));
                }
            }
            has_begun = true;
            if at.max_element().max(run) > SIDE {
                return Err(refuse("the pattern is more than 32,768 cells across or down"));
            }
            for x in (from.x..at.x).filter(|_| matches!(tag, 'o' | 'A')) {
                cells.insert(ivec2(x, at.y))?;
            }
        }
    }
    Err(Error::param("pattern", format!("`{}` is empty or cut short", text.origin()))
        .help("RLE ends with `!`"))
}

impl Model for Life {
    const NAME: &'static str = "life";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("life", "model = 'life'\nrounds = 1103")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let (rule, cells) = read_rle(&match &self.pattern {
            Some(path) => plan.read("pattern", path)?,
            None => Text::from_param("pattern", "b2o$2o$bo!"),
        })?;
        if rule.gives_life(false, 0) {
            plan.notes()
                .add("with B0, `population` counts the cells that differ from the background");
        }
        let population = |cells: Res<Cells>| cells.0.count();
        plan.insert(rule).insert(Cells(cells)).state::<Cells>().add(Stage::Move, generation);
        plan.finish_when(|cells: Res<Cells>| cells.0.is_empty());
        plan.result("population", population).metric("population", population);
        plan.paint("alive", 'o', |cells: &Cells| cells.0.clone());
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Life>())
}
