//! Packard's snowflake, which grows on hexagons with no edge.
//!
//! `cargo run --release --example snowflake -- run snowflake --set rounds=29 --image flake.png`

use spinney::prelude::*;

parameters! {
    /// From one frozen cell, a cell freezes if exactly one of its six neighbours is frozen.
    struct Snowflake {}
}

state! {
    #[resource]
    struct Ice(Bitboard);
}

fn freeze(mut ice: ResMut<Ice>, mut layers: Layers) -> Result {
    layers.rewrite(&mut ice.0, rule!(|near| near.own().here() | near.own().count(Hex(1)).is(1)))
}

impl Model for Snowflake {
    const NAME: &'static str = "snowflake";
    const ROUNDS: u64 = 13;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let mut ice = Bitboard::new(Edges::GROW.hexagonal());
        ice.insert(IVec2::ZERO)?;
        plan.insert(Ice(ice)).add(Stage::Move, freeze);
        plan.measure("frozen", |ice: Res<Ice>| ice.0.count());
        plan.paint("ice", '*', |ice: &Ice| ice.0.clone());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Snowflake>())
}
