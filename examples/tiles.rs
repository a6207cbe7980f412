//! 2048 on a small board: the best chance of making a tile.
//!
//! ```sh
//! cargo run --release --example tiles -- run tiles
//! cargo run --release --example tiles -- run tiles --set side=2 --set goal=16 --choices tiles.csv
//! ```

use std::array::from_fn;

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// A 2, or one time in ten a 4, falls on an empty cell. Then all tiles slide, and equal ones merge.
    struct Tiles {
        /// The board's width and height.
        #[schemars(range(min = 2, max = 3))]
        side: usize = 3,
        /// The tile that wins.
        #[schemars(range(min = 8, max = 1024))]
        goal: u32 = 32,
    }
}

/// The power of two on each cell, or 0.
type Board = [u8; 9];

#[derive(Resource, Default, Serialize, Deserialize)]
struct Game {
    board: Board,
    is_stuck: bool,
}

#[derive(Clone, Copy, Serialize)]
enum Way {
    Left,
    Right,
    Up,
    Down,
}

/// For each way, the cells of each line, from the side that the tiles slide to.
#[derive(Resource)]
struct Lines([[[usize; 3]; 3]; 4]);

impl Lines {
    /// A cell that a smaller board lacks is the last, which stays empty.
    fn of(side: usize) -> Self {
        let cell = |way: usize, line: usize, place: usize| {
            let (near, far) = (place, side.wrapping_sub(place + 1));
            let (x, y) = [(near, line), (far, line), (line, near), (line, far)][way];
            if x < side && y < side { side * y + x } else { 8 }
        };
        Self(from_fn(|way| from_fn(|line| from_fn(|place| cell(way, line, place)))))
    }

    /// Whether some tile has an empty cell or its equal before it.
    fn can_slide(&self, board: &Board, way: Way) -> bool {
        let gives_way = |front: u8, back: u8| (back > 0) & ((front == 0) | (front == back));
        self.0[way as usize].iter().fold(false, |can, &[a, b, c]| {
            can | gives_way(board[a], board[b]) | gives_way(board[b], board[c])
        })
    }

    fn slide(&self, board: &Board, way: Way) -> Board {
        let mut slid = Board::default();
        for cells in &self.0[way as usize] {
            let (mut filled, mut unmerged) = (0, 0);
            for tile in cells.iter().map(|&cell| board[cell]).filter(|&tile| tile > 0) {
                if tile == unmerged {
                    (slid[cells[filled - 1]], unmerged) = (tile + 1, 0);
                } else {
                    (slid[cells[filled]], unmerged, filled) = (tile, tile, filled + 1);
                }
            }
        }
        slid
    }
}

fn drop_a_tile(board: &mut Board, side: usize, draws: &mut Draws) {
    let cells = &mut board[..side * side];
    let nth = draws.below(cells.iter().filter(|&&tile| tile == 0).count());
    if let Some(empty) = cells.iter_mut().filter(|tile| **tile == 0).nth(nth) {
        *empty = 1 + u8::from(draws.flip(0.1));
    }
}

fn start(mut game: ResMut<Game>, tiles: Parameters<Tiles>, chance: Res<Chance>) {
    drop_a_tile(&mut game.board, tiles.side, &mut chance.shared("turn"));
}

fn play(game: ResMut<Game>, lines: Res<Lines>, tiles: Parameters<Tiles>, chance: Res<Chance>) {
    let (Game { board, is_stuck }, mut draws) = (game.into_inner(), chance.shared("turn"));
    drop_a_tile(board, tiles.side, &mut draws);
    let (mut ways, mut open) = ([Way::Left; 4], 0);
    for way in [Way::Left, Way::Right, Way::Up, Way::Down] {
        ways[open] = way;
        open += usize::from(lines.can_slide(board, way));
    }
    match draws.choose(1, board, &ways[..open]) {
        Some(&way) => *board = lines.slide(board, way),
        None => *is_stuck = true,
    }
}

fn has_won(game: &Game, tiles: &Tiles) -> bool {
    game.board.iter().any(|&tile| 1 << tile >= tiles.goal)
}

impl Model for Tiles {
    const NAME: &'static str = "tiles";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("tiles", "model = 'tiles'\npolicy = 'best'")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(Game::default()).state::<Game>().insert(Lines::of(self.side));
        plan.setup(start).add(Stage::Move, play);
        plan.finish_when(|game: Res<Game>, tiles: Parameters<Tiles>| {
            game.is_stuck || has_won(&game, &tiles)
        });
        plan.result("won", |game: Res<Game>, tiles: Parameters<Tiles>| has_won(&game, &tiles));
        plan.maximise("won");
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Tiles>())
}
