//! Every neighbourhood has the cells that it says, for bitboards, masks and agents.

use proptest::prelude::*;
use spinney::grid::HexDirection;
use spinney::prelude::*;

use super::{Terrain, Walker, on_every_backend, sorted, steps_on_hexagons};
use crate::support::{Folder, assert_fails, assert_mentions, close, seeded, sketch};

fn check_counts_over_masks(terrain: &Terrain, layers: &mut Layers) -> Result {
    let (near, first) = (terrain.near, terrain.cells(0..40));
    let (mut odd, mut any) = (first.clone(), first.clone());
    layers
        .rewrite(&mut odd, rule!(|cells| cells.own().count(near).among(0xaaaa_aaaa_aaaa_aaaa)))?;
    layers.rewrite(&mut any, rule!(|cells| cells.own().any(near)))?;
    for cell in terrain.surroundings(4).cells() {
        let count = terrain.around(cell).iter().filter(|&&cell| first.contains(cell)).count();
        assert_eq!([odd.contains(cell), any.contains(cell)], [count % 2 == 1, count > 0], "{cell}");
    }
    Ok(())
}

fn check_what_agents_find(terrain: &Terrain, mut all: Each) {
    all.in_turn(|me, ()| {
        let (near, around) = (terrain.near, terrain.around(me.cell()));
        let those = |test: &dyn Fn(IVec2) -> bool| {
            sorted(around.iter().copied().filter(|&cell| test(cell)))
        };
        let taken = those(&|cell| me.board().agents().contains(cell));
        let free = those(&|cell| me.board().is_free(cell));
        assert_eq!(sorted(me.cells(near)), those(&|cell| me.board().ground(cell).is_some()));
        assert_eq!(me.near(near).count(), taken.len());
        assert_eq!(sorted(me.near(near).into_iter().map(|other| me.cell_of(other))), taken);
        let best = me.best_cell(near, |cell| terrain.noise(cell));
        let scores = free.iter().map(|&cell| cell.into()).chain([me.cell()]);
        assert_eq!(Some(terrain.noise(best)), scores.map(|cell| terrain.noise(cell)).max());
        match me.free_cell(near) {
            Some(cell) if free.contains(&cell.into()) => me.move_to(cell),
            other => assert!(other.is_none() && free.is_empty()),
        }
    });
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn bitboards_count_each_cell_once(terrain in Terrain::any((12, 9), 5)) {
        let cells = terrain.cells(0..50);
        for centre in terrain.area().cells() {
            let around = terrain.around(centre);
            prop_assert_eq!(sorted(terrain.near.around(centre, terrain.edges)), sorted(around.clone()));
            let count = around.into_iter().filter(|&cell| cells.contains(cell)).count();
            prop_assert_eq!(cells.count_near(centre, terrain.near) as usize, count);
        }
    }

    #[test]
    fn masks_do_too(terrain in prop_oneof![Terrain::any((8, 8), 3), Terrain::any((140, 12), 3)]) {
        on_every_backend(move |plan| {
            let terrain = terrain.clone();
            plan.add(Stage::Move, move |mut layers: Layers| check_counts_over_masks(&terrain, &mut layers));
        }, &[]);
    }

    #[test]
    fn and_so_do_agents(terrain in Terrain::any((14, 12), 4)) {
        let scenario = sketch(move |plan| {
            let terrain = terrain.clone();
            plan.grid(Board::with_obstacles(terrain.cells(0..10)), Clash::Withdraw).place::<Walker>(terrain.cells(10..50));
            plan.add(Stage::Move, move |all: Each| check_what_agents_find(&terrain, all));
        }, &["rounds=2"]);
        spinney::run(&scenario).unwrap();
    }
}

#[test]
fn the_six_directions_go_round_a_hexagon() {
    let steps = HexDirection::ALL.map(HexDirection::step);
    assert_eq!(sorted(steps), sorted(Hex(1).around(IVec2::ZERO, Edges::GROW.hexagonal())));
    assert!((0..6).all(|way| steps_on_hexagons(steps[way] - steps[(way + 1) % 6]) == 1));
}

fn cells_of_agents(all: Query<&Position>) -> Vec<IVec2> {
    all.iter().map(Position::cell).collect()
}

#[test]
fn steps_over_masks_clash_and_move_as_those_of_one_agent_do() {
    fn over_masks(mut all: Masks, round: Res<Round>) -> Result {
        let way = |nth: u64| HexDirection::ALL[(round.get() + nth) as usize % 6];
        all.propose_hex(way(0), rule!(|near| near.agents().count(Hex(1)).is(1)))?;
        all.propose_hex(way(2), rule!(|near| near.agents().count(Hex(1)).at_least(2)))
    }
    fn one_by_one(mut all: Each, round: Res<Round>) {
        let way = |nth: u64| HexDirection::ALL[(round.get() + nth) as usize % 6];
        all.at_once(|me, ()| match me.near(Hex(1)).count() {
            0 => {}
            count => me.propose(me.cell() + way(if count == 1 { 0 } else { 2 }).step()),
        });
    }
    for edges in [Edges::GROW, Edges::wrap(20, 9).unwrap(), Edges::walls(20, 9).unwrap()] {
        for clash in [Clash::Withdraw, Clash::Random] {
            let mut first = Bitboard::new(edges.hexagonal());
            (0..70).for_each(|nth| _ = first.insert(ivec2(nth * nth % 19, nth % 8)).unwrap());
            let run = |has_masks: bool, rounds: &str| {
                let first = first.clone();
                let build = move |plan: &mut Plan| {
                    plan.grid(Board::new(first.edges()), clash).place::<Walker>(first.clone());
                    match has_masks {
                        true => plan.add(Stage::Propose, over_masks),
                        false => plan.add(Stage::Propose, one_by_one),
                    };
                    plan.result("cells", cells_of_agents);
                };
                on_every_backend(build, &[rounds])
            };
            assert_eq!(run(true, "rounds=9"), run(false, "rounds=9"));
            assert_ne!(run(true, "rounds=9"), run(true, "rounds=0"));
        }
    }
}

#[test]
fn exact_mode_follows_a_knight_and_a_walker_on_hexagons() {
    let square = Edges::GROW;
    let leaps = Moore(2).around(IVec2::ZERO, square).filter(|leap| leap.length_squared() == 5);
    for (edges, near, ways) in
        [(square, Neighbourhood::of(leaps), 8.0), (square.hexagonal(), Hex(1), 6.0)]
    {
        let build = move |plan: &mut Plan| {
            plan.grid(Board::new(edges), Clash::Withdraw);
            plan.setup(|mut grid: Grid| -> Result { Ok(grid.spawn(IVec2::ZERO, ())?) });
            let step = move |mut all: Each| {
                all.at_once(|me, ()| {
                    me.free_cell(near).into_iter().for_each(|cell| me.propose(cell))
                });
            };
            plan.add(Stage::Propose, step)
                .stateless()
                .finish_when(|round: Res<Round>| round.get() == 2);
            plan.result("home", |board: Res<Board>| u8::from(board.agents().contains(IVec2::ZERO)));
        };
        let outcome = spinney::run(&sketch(build, &["mode=exact", "rounds=2"])).unwrap();
        assert!(close(&outcome.result["distribution"]["home"][1][1], 1.0 / ways, 1e-15));
    }
}

#[test]
fn what_is_made_for_the_other_shape_is_refused() {
    type Rule = fn(&mut Me, Neighbourhood);
    let rules: [Rule; 7] = [
        |me, near| _ = me.near(near).count(),
        |me, near| _ = me.near(near).of::<Walker>().count(),
        |me, near| _ = me.near(near).pick(),
        |me, near| _ = me.near(Sight(near)).pick(),
        |me, near| _ = me.random_cell(near),
        |me, near| _ = me.best_cell(near, |_| 0),
        |me, near| _ = me.step_towards((IVec2::ZERO, near)),
    ];
    let square = Edges::wrap(9, 9).unwrap();
    for (edges, near, problem) in [
        (square, Hex(1), "of hexagons on squares"),
        (square.hexagonal(), Moore(1), "of squares on hexagons"),
    ] {
        let refuse = |add: Box<dyn Fn(&mut Plan) + Send + Sync>| {
            let build = move |plan: &mut Plan| {
                plan.grid(Board::new(edges), Clash::Withdraw).kind::<Walker>();
                add(plan.spawn(1, |_| Walker).spawn(9, |_| ()));
            };
            assert_fails(&sketch(build, &[]), &[problem]);
        };
        for rule in rules {
            let system = move |mut all: Each| all.in_turn(|me, ()| rule(me, near));
            refuse(Box::new(move |plan| _ = plan.add(Stage::Move, system)));
        }
        let masks = move |mut all: Masks| all.withdraw(rule!(|cells| cells.own().any(near)));
        refuse(Box::new(move |plan| _ = plan.add(Stage::Propose, masks)));
        let field =
            move |mut layers: Layers| layers.diffuse(&mut Layer::new(edges, 0.0), near, 0.5, 0.0);
        refuse(Box::new(move |plan| _ = plan.add(Stage::Propose, field)));
    }
    let north =
        |mut all: Masks| all.propose(rule!(|near| Steps::towards(Direction::North, near.all())));
    let build = move |plan: &mut Plan| {
        plan.grid(Board::new(square.hexagonal()), Clash::Withdraw).add(Stage::Propose, north);
    };
    assert_fails(&sketch(build, &[]), &["`Steps` where the cells are hexagons", "propose_hex"]);
}

#[test]
fn the_snowflake_has_its_known_sizes_and_its_shape() {
    let folder = Folder::example("snowflake");
    folder.run("run snowflake --set rounds=7 --metrics m.csv").ok();
    let sizes = Vec::from_iter(folder.table("m.csv").into_iter().map(|row| row["frozen"].clone()));
    assert!(sizes.join(" ").ends_with("7 13 31 37 55 85 127"), "{sizes:?}");
    let text = folder.run("run snowflake --set rounds=1").ok();
    assert_mentions(&text, &["\n  . * *\n   * * *\n    * * .\n"]);
}
