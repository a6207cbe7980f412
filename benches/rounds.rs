//! What a round costs when its systems do nothing: `cargo bench --bench rounds`.
//!
//! Each tier gets the least that it needs in order to be chosen, and then five empty systems.

mod common;

use common::seconds;
use spinney::Tier;
use spinney::prelude::*;

const ROUNDS: u32 = 200_000;

fn nanoseconds(model: &str, setting: &str, tier: Tier, systems: usize) -> f64 {
    let registry = models::builtin().extend(model, move |plan| {
        plan.finish_when(|| false);
        for stage in Stage::ALL.into_iter().take(systems) {
            plan.add(stage, || ());
        }
    });
    let rounds = format!("rounds={ROUNDS}");
    let scenario =
        Scenario::open(&registry, model, &[setting, &rounds]).unwrap().with_fastest_tier(tier);
    assert_eq!(spinney::profile(&scenario, 1).unwrap().tier, tier);
    let run = || seconds(|| _ = spinney::run(&scenario).unwrap());
    (0..9).map(|_| run()).fold(f64::INFINITY, f64::min) * 1e9 / f64::from(ROUNDS)
}

fn main() {
    let (elf, game) = (("elves", "grid=#"), ("hangman", "games=1"));
    println!("tier      model     its round, ns  five empty systems more, ns");
    for (tier, (model, setting)) in
        [(Tier::Entities, elf), (Tier::Shared, game), (Tier::Tracked, elf), (Tier::Planes, elf)]
    {
        let [bare, with_five] = [0, 5].map(|systems| nanoseconds(model, setting, tier, systems));
        println!("{:9} {model:9} {bare:13.1} {:28.1}", tier.name(), with_five - bare);
    }
}
