//! Life and its kin: any B/S rule, from a pattern in RLE or plaintext, on a plane with no edge.
//!
//! `cargo run --release --example life -- run life --set pattern=FILE.rle --set rounds=1000`

use serde::{Deserialize, Serialize};
use spinney::Text;
use spinney::grid::Pattern;
use spinney::prelude::*;

/// A two-state automaton on the eight cells around each.
#[derive(Deserialize, JsonSchema)]
struct Life {
    /// An RLE file, or plaintext with `.` for dead and `O`, `o` or `*` for alive. Without it, the R-pentomino.
    pattern: Option<InputPath>,
}

/// For dead cells and for live ones, a bit for each count of neighbours that gives a live one.
#[derive(Resource, Clone, Copy)]
struct Rule([u16; 2]);

/// The cells that differ from the endless background, which is alive only under a rule with B0.
#[derive(Resource, Serialize, Deserialize)]
struct Cells(Bitboard);

impl Rule {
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
    // A bit for each count of differing neighbours at which a cell will differ.
    let [comes, stays] = [before, !before].map(|alive| {
        let differs =
            |count| rule.gives_life(alive, if before { 8 - count } else { count }) != after;
        (0..9).map(|count| u64::from(differs(count)) << count).sum()
    });
    layers.rewrite(
        &mut cells.0,
        rule!(|near| {
            let cells = near.own();
            let count = cells.count(Neighbourhood::Moore(1));
            !cells.here() & count.among(comes) | cells.here() & count.among(stays)
        }),
    )
}

impl Model for Life {
    const NAME: &'static str = "life";
    const ROUNDS: u64 = 1103;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let text = match &self.pattern {
            Some(path) => plan.read("pattern", path)?,
            None => Text::from_param("pattern", "b2o$2o$bo!"),
        };
        let Pattern { cells, birth, survival, .. } = Pattern::parse(&text, plan.notes())?;
        let rule = Rule([birth, survival]);
        if rule.gives_life(false, 0) {
            plan.notes()
                .add("with B0, `population` counts the cells that differ from the background");
        }
        let population = |cells: Res<Cells>| cells.0.count();
        plan.insert(rule).insert(Cells(cells)).state::<Cells>().add(Stage::Move, generation);
        plan.finish_when(|cells: Res<Cells>| cells.0.is_empty());
        plan.measure("population", population);
        plan.paint("alive", 'o', |cells: &Cells| cells.0.clone());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Life>())
}
