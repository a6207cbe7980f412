//! Nagel and Schreckenberg's ring road, on which jams come from nothing.
//!
//! `cargo run --release --example traffic -- run traffic --metrics flow.csv`

use spinney::prelude::*;

parameters! {
    /// All at once, cars speed up, brake for the car ahead, dawdle and move.
    struct Road {
        /// Its length.
        cells: u32 = 100_000,
        /// How many cars there are.
        cars: usize = 20_000,
        /// The probability that a car slows down for no reason.
        #[schemars(range(min = 0, max = 1), extend("changeable" = true))]
        dawdle: f64 = 0.3,
    }
}

state! {
    /// The cells that a car has gone in the last round.
    struct Speed(i32);
}

fn drive(mut cars: Each<&mut Speed>, road: Parameters<Road>) {
    cars.at_once(|me, speed| {
        let safe = me.gap(Direction::East, (speed.0 + 1).min(5));
        speed.0 = (safe - i32::from(me.flip(road.dawdle))).max(0);
        me.propose(me.cell() + ivec2(speed.0, 0));
    });
}

fn flow(cars: Query<&Speed>, road: Parameters<Road>) -> f64 {
    cars.iter().map(|speed| f64::from(speed.0)).sum::<f64>() / f64::from(road.cells)
}

impl Model for Road {
    const NAME: &'static str = "traffic";
    const ROUNDS: u64 = 1000;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.grid(Board::new(Edges::wrap(self.cells, 1)?), Clash::Withdraw);
        plan.spawn(self.cars, |_| Speed(0)).add(Stage::Propose, drive).measure("flow", flow);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Road>())
}
