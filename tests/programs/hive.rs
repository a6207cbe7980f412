//! A model that crosses the engine's features: hexagons, masks, rules for one agent, births, deaths, a
//! field and a parameter that can change.

use spinney::grid::HexDirection;
use spinney::prelude::*;

parameters! {
    /// Bees follow a scent to flowers and breed, while wasps drift and eat them.
    pub struct Hive {
        side: u32 = 12,
        wraps: bool = true,
        #[schemars(extend("changeable" = true))]
        breeding: f64 = 0.2,
    }
}

state! {
    #[kind] struct Bee;
    #[kind] struct Wasp;

    struct Nectar(u8);

    #[resource] struct Flowers(Bitboard);
    #[resource] struct Scent(Layer<f32>);
}

fn drift(mut wasps: Masks<Wasp>, round: Res<Round>) -> Result {
    let way = HexDirection::ALL[round.get() as usize / 3 % 6];
    wasps.propose_hex(way, rule!(|near| near.keep(near.all(), "drift", 0.7)))
}

fn fly(mut bees: Each<(), With<Bee>>) {
    bees.at_once(|me, ()| {
        if let Some(cell) = me.free_cell(Hex(1)) {
            me.propose(cell);
        }
    });
}

fn feed(
    mut bees: Each<&mut Nectar>,
    flowers: Res<Flowers>,
    mut scent: ResMut<Scent>,
    hive: Parameters<Hive>,
) {
    bees.in_turn(|me, nectar| {
        let cell = me.best_cell(Hex(1), |cell| scent.0[cell]);
        me.move_to(cell);
        if flowers.0.contains(cell) {
            nectar.0 = 12;
            scent.0[cell] += 1.0;
        }
        nectar.0 -= 1;
        if nectar.0 == 0 {
            me.die();
        } else if me.flip(hive.breeding)
            && let Some(cell) = me.free_cell(Hex(1))
        {
            me.spawn_child_at(cell, (Bee, Nectar(5)));
        }
    });
}

fn hunt(mut wasps: Each<(), With<Wasp>>) {
    wasps.in_turn(|me, ()| {
        if let Some(bee) = me.near(Sight(Hex(1)).within(2)).of::<Bee>().pick() {
            me.remove(bee);
        }
    });
}

fn bloom(mut flowers: ResMut<Flowers>, mut scent: ResMut<Scent>, mut layers: Layers) -> Result {
    layers.diffuse(&mut scent.0, Hex(1), 0.5, 0.2);
    layers.rewrite(
        &mut flowers.0,
        rule!(|near| near.own().count(Hex(1)).is(2) | near.keep(near.all(), "seed", 0.1)),
    )
}

impl Model for Hive {
    const NAME: &'static str = "hive";
    const ROUNDS: u64 = 30;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = if self.wraps { Edges::wrap } else { Edges::walls };
        let edges = edges(self.side, self.side)?.hexagonal();
        plan.grid(Board::new(edges), Clash::Random);
        plan.measure("nectar", |all: Query<&Nectar>| {
            all.iter().map(|bee| bee.0 as u64).sum::<u64>()
        });
        plan.column("nectar", |nectar: &Nectar| nectar.0).count::<Bee>("bees");
        let cells = (self.side * self.side) as usize;
        plan.spawn(cells / 4, |_| (Bee, Nectar(6))).spawn(cells / 40 + 1, |_| Wasp);
        plan.insert(Flowers(Bitboard::new(edges))).insert(Scent(Layer::new(edges, 0.0)));
        plan.add(Stage::Propose, fly).add(Stage::Propose, drift);
        plan.add(Stage::Move, feed).add(Stage::Move, hunt).add(Stage::Rotate, bloom);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(Registry::default().with::<Hive>())
}
