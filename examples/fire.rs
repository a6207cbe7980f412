//! A forest fire, which crosses the forest once trees are denser than about 0.593.
//!
//! ```sh
//! cargo run --release --example fire -- run fire --animation fire.gif
//! cargo run --release --example fire -- sweep fire --out fires --set samples=200 \
//!     --set 'sweep.density={from=0.55, to=0.65, step=0.01}'
//! ```

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// Trees stand at random. Those on the west edge are lit, and each lights its four neighbours.
    struct Fire {
        /// The forest's width and height.
        side: u32 = 256,
        /// The probability that a cell has a tree.
        #[schemars(range(min = 0, max = 1))]
        density: f64 = 0.6,
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Forest {
    trees: Bitboard,
    burning: Bitboard,
    burnt: Bitboard,
}

fn plant(forest: ResMut<Forest>, fire: Parameters<Fire>, mut layers: Layers) -> Result {
    let (Forest { trees, burning, burnt }, &Fire { side, density }) = (forest.into_inner(), &*fire);
    layers.rewrite(trees, rule!(|near| near.keep(near.all(), "trees", density)))?;
    layers.rewrite(burning, rule!(|near| near.of(trees).here() & near.columns(side, 0)))?;
    *burnt = burning.clone();
    Ok(())
}

fn spread(forest: ResMut<Forest>, mut layers: Layers) -> Result {
    let Forest { trees, burning, burnt } = forest.into_inner();
    layers.rewrite(
        burning,
        rule!(|near| {
            let unburnt = near.of(trees).here() & !near.of(burnt).here();
            unburnt & near.own().any(Neighbourhood::VonNeumann(1))
        }),
    )?;
    layers.rewrite(burnt, rule!(|near| near.own().here() | near.of(burning).here()))
}

fn crossed(forest: Res<Forest>, fire: Parameters<Fire>) -> bool {
    forest.burnt.bounds().size.x as u32 == fire.side
}

impl Model for Fire {
    const NAME: &'static str = "fire";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let bare = Bitboard::new(Edges::walls(self.side, self.side)?);
        plan.insert(Forest { trees: bare.clone(), burning: bare.clone(), burnt: bare });
        plan.state::<Forest>().setup(plant).add(Stage::Move, spread);
        plan.finish_when(|forest: Res<Forest>| forest.burning.is_empty())
            .result("crossed", crossed);
        plan.paint("trees", 'T', |forest: &Forest| forest.trees.clone());
        plan.paint("burnt", 'x', |forest: &Forest| forest.burnt.clone());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Fire>())
}
