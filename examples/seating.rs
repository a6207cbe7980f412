//! The waiting room of Advent of Code 2020, day 11, whose seats fill and empty until none changes.
//!
//! `cargo run --release --example seating -- run seating --set map=scenarios/inputs/seats.txt --set sight=true`

use spinney::prelude::*;

parameters! {
    /// All at once, a seat fills if it has no neighbour, and empties if it has too many.
    struct Seating {
        /// A file with `L` for an empty seat, `#` for a taken one and `.` for floor.
        map: Option<InputPath> = None,
        /// Whether a seat's neighbours are the first seats in eight directions, of which five empty it.
        /// Otherwise they are the eight cells around, and four do.
        sight: bool = false,
    }
}

state! {
    #[resource]
    struct Room {
        seats: Bitboard,
        taken: Bitboard,
        is_stable: bool,
    }
}

fn sit_or_leave(room: ResMut<Room>, seating: Parameters<Seating>, mut layers: Layers) -> Result {
    let (Room { seats, taken, is_stable }, has_sight) = (room.into_inner(), seating.sight);
    let rule = rule!(|near| {
        let (seats, taken) = (near.of(seats), near.own());
        let (count, too_many) = match has_sight {
            true => (taken.count_seen(Moore(1), seats), 5),
            false => (taken.count(Moore(1)), 4),
        };
        seats.here() & count.is(0) | taken.here() & !count.at_least(too_many)
    });
    *is_stable = !layers.update(taken, rule)?;
    Ok(())
}

impl Model for Seating {
    const NAME: &'static str = "seating";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let path =
            self.map.as_ref().ok_or_else(|| Error::param("map", "`map` must name a file"))?;
        let [empty, taken] = plan.read_map("map", path, *b"L#", Edges::walls)?;
        plan.insert(Room { seats: empty.union(&taken)?, taken, is_stable: false });
        plan.add(Stage::Move, sit_or_leave).finish_when(|room: Res<Room>| room.is_stable);
        plan.measure("occupied", |room: Res<Room>| room.taken.count());
        plan.paint("seats", 'L', |room: &Room| room.seats.clone());
        plan.paint("taken", '#', |room: &Room| room.taken.clone());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Seating>())
}
