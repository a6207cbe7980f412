//! Continuous space, against a search of all pairs.

use proptest::prelude::*;
use serde_json::json;
use spinney::prelude::*;
use spinney::{Backend, conformance};

use crate::support::{Folder, assert_fails, close, seeded, sketch};

/// How a test's agents come, go and move.
#[derive(Resource, Clone, Copy, Debug)]
struct Churn {
    size: DVec2,
    wraps: bool,
    agents: usize,
    /// Whether places are on a lattice, where distances tie and agents stand on edges.
    is_coarse: bool,
}

impl Churn {
    fn place(self, draws: &mut Draws) -> DVec2 {
        let mut share = || {
            if self.is_coarse {
                f64::from(draws.range(-4..=12)) / 8.0
            } else {
                draws.between(-0.2, 1.2)
            }
        };
        dvec2(share(), share()) * self.size
    }

    fn offset(self, from: DVec2, to: DVec2) -> DVec2 {
        let short = |way: f64, side: f64| {
            let ways =
                [way, way - side, way + side].into_iter().take(if self.wraps { 3 } else { 1 });
            ways.min_by(|one, other| one.abs().total_cmp(&other.abs())).unwrap()
        };
        dvec2(short(to.x - from.x, self.size.x), short(to.y - from.y, self.size.y))
    }
}

fn churn(
    all: InTurn<(Entity, &AgentId)>,
    mut space: Space,
    mut commands: Commands,
    (churn, chance): (Res<Churn>, Res<Chance>),
) -> Result {
    let draws = &mut chance.shared("churn");
    let (deaths, births) = (draws.range(0..9), draws.range(0..4));
    for (agent, &id) in all.shuffled(draws) {
        let place = churn.place(draws);
        match draws.below(10) {
            9 => commands.entity(agent).despawn(),
            roll if roll < deaths => space.despawn(agent),
            _ => {
                space.relocate(agent, place)?;
                space.turn(agent, place)?;
                assert!(
                    space
                        .agents_near(space.region().locate(place), 0.0)
                        .any(|own| own.agent == agent)
                );
                let inside = space.region().locate(churn.place(draws));
                (0..births).try_for_each(|_| space.spawn_child(id, inside, DVec2::X, ()))?;
            }
        }
    }
    Ok(())
}

fn drift(mut all: Query<(&AgentId, &mut Course)>, churn: Res<Churn>, chance: Res<Chance>) {
    for (&id, mut course) in all.iter_mut().filter(|(id, _)| id.get() % 2 == 0) {
        *course = Course::to(churn.place(&mut chance.of(id, "drift"))).facing(DVec2::Y);
    }
}

fn compare(
    all: Query<(Entity, &AgentId, &Point)>,
    space: SpaceView,
    churn: Res<Churn>,
    chance: Res<Chance>,
) {
    let (all, mut draws) = (Vec::from_iter(all.iter().sort::<&AgentId>()), chance.shared("look"));
    assert_eq!(space.count(), all.len());
    for &(agent, _, point) in all.iter().take(12) {
        assert!(point.place().cmpge(DVec2::ZERO).all() && point.place().cmple(churn.size).all());
        let seen = |(agent, id, other): &(Entity, &AgentId, &Point)| {
            (*agent, **id, churn.offset(point.place(), other.place()), other.heading())
        };
        let mut others: Vec<_> = all.iter().filter(|other| other.0 != agent).map(seen).collect();
        let listed = |found: &mut dyn Iterator<Item = spinney::space::Neighbour>| {
            Vec::from_iter(found.map(|own| (own.agent, own.id, own.offset, own.heading)))
        };
        let radius =
            churn.size.x * draws.pick(&[0.0, 0.05, 0.125, 0.25, 0.5, 3.0, f64::INFINITY]).unwrap();
        let near =
            others.iter().copied().filter(|other| other.2.length_squared() <= radius * radius);
        assert_eq!(listed(&mut space.agents_near(agent, radius)), Vec::from_iter(near));
        let count = draws.below(all.len().min(20) + 2);
        others.sort_by(|one, other| one.2.length_squared().total_cmp(&other.2.length_squared()));
        others.truncate(count);
        assert_eq!(listed(&mut space.nearest(agent, count)), others);
    }
}

fn churning(own: Churn, overrides: &[&str]) -> Scenario {
    let build = move |plan: &mut Plan| {
        let region = if own.wraps { Region::wrap } else { Region::walls };
        plan.space(region(own.size.x, own.size.y).unwrap()).insert(own);
        plan.setup(|mut space: Space, churn: Res<Churn>, chance: Res<Chance>| {
            space.scatter(churn.agents, &mut chance.shared("start"), |_| (DVec2::ZERO, ())).unwrap()
        });
        plan.add(Stage::Propose, drift)
            .add(Stage::Move, move_points)
            .add(Stage::Move, churn)
            .add(Stage::Observe, compare);
    };
    sketch(build, overrides)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn searches_equal_those_of_all_pairs(
        (width, height) in (prop_oneof![Just(8.0), 0.001..1e4], prop_oneof![Just(8.0), 0.001..1e4]),
        (wraps, is_coarse, agents, seed) in (any::<bool>(), any::<bool>(), 0..260usize, 0..1000),
    ) {
        let scenario = churning(Churn { size: dvec2(width, height), wraps, agents, is_coarse }, &["rounds=3", &format!("seed={seed}")]);
        for backend in Backend::available() {
            spinney::run(&scenario.clone().with_backend(backend))?;
        }
    }
}

#[test]
fn births_deaths_and_moves_conform() {
    let own = Churn { size: dvec2(9.0, 5.0), wraps: true, agents: 30, is_coarse: false };
    conformance::check(&churning(own, &["rounds=5", "samples=4"])).unwrap();
}

#[test]
fn a_place_that_is_not_finite_names_its_system() {
    fn steer(mut all: Query<&mut Course>) {
        all.iter_mut().for_each(|mut course| *course = Course::to(DVec2::ZERO.normalize()));
    }
    fn leap(all: Query<Entity, With<Point>>, mut space: Space) -> Result {
        Ok(space.relocate(all.single()?, DVec2::INFINITY)?)
    }
    fn start(plan: &mut Plan) -> &mut Plan {
        let one = |mut space: Space| space.spawn(DVec2::ONE, DVec2::X, ()).unwrap();
        plan.space(Region::walls(2.0, 2.0).unwrap()).setup(one).add(Stage::Move, move_points)
    }
    assert_fails(
        &sketch(|plan| _ = start(plan).add(Stage::Propose, steer), &[]),
        &["`steer`", "NaN"],
    );
    assert_fails(&sketch(|plan| _ = start(plan).add(Stage::Move, leap), &[]), &["`leap`", "inf"]);
    let swap = |_: Query<&mut Point>| ();
    assert_fails(
        &sketch(move |plan| _ = start(plan).add(Stage::Move, swap), &[]),
        &["`&mut Point`"],
    );
    let outside = |mut space: Space| -> Result { Ok(space.spawn(dvec2(3.0, 0.0), DVec2::X, ())?) };
    assert_fails(&sketch(move |plan| _ = start(plan).setup(outside), &[]), &["past a wall"]);
    assert!(
        [0.0, -1.0, f64::NAN, f64::INFINITY].iter().all(|&side| Region::wrap(side, 1.0).is_err())
    );
}

#[test]
fn a_hair_below_0_wraps_to_a_place_inside() {
    assert_eq!(Region::wrap(5.0, 5.0).unwrap().locate(dvec2(-1e-20, 5.0)), DVec2::ZERO);
    assert_eq!(Region::walls(5.0, 5.0).unwrap().cell(dvec2(5.0, 0.9)), ivec2(4, 0));
}

#[test]
fn exact_mode_follows_a_walk_of_whole_steps() {
    let build = |plan: &mut Plan| {
        plan.space(Region::wrap(4.0, 1.0).unwrap()).setup(|mut space: Space| {
            [0.0, 2.0].into_iter().for_each(|x| space.spawn(dvec2(x, 0.0), DVec2::X, ()).unwrap())
        });
        plan.add(
            Stage::Propose,
            |mut all: Query<(&AgentId, &Point, &mut Course)>, chance: Res<Chance>| {
                for (&id, point, mut course) in &mut all {
                    *course = Course::to(
                        point.place()
                            + DVec2::X * f64::from(2 * chance.of(id, "way").range(0..2) - 1),
                    );
                }
            },
        );
        plan.add(Stage::Move, move_points).finish_when(|all: Query<&Point>, space: SpaceView| {
            all.iter().any(|point| space.agents_near(point.place(), 0.5).len() == 2)
        });
    };
    let odds = spinney::run(&sketch(build, &["mode=exact", "rounds=100"])).unwrap();
    assert!(close(&odds.result["mean_rounds"], 2.0, 1e-9));
}

#[test]
fn flocking_equals_a_plain_version_and_resumes() {
    let folder = Folder::example("flocking");
    let run =
        |flags: &str| folder.run(&format!("run flocking --set birds=60 --set side=50 {flags}"));
    let read = |name: &str| -> Vec<[DVec2; 2]> {
        let vector = |row: &std::collections::BTreeMap<String, String>, [x, y]: [&str; 2]| {
            dvec2(row[x].parse().unwrap(), row[y].parse().unwrap())
        };
        folder
            .table(name)
            .iter()
            .map(|row| [["x", "y"], ["heading_x", "heading_y"]].map(|own| vector(row, own)))
            .collect()
    };
    run("--set rounds=0 --agents before.csv").ok();
    run("--set rounds=1 --agents after.csv --checkpoint c").ok();
    let (before, after, region) =
        (read("before.csv"), read("after.csv"), Region::wrap(50.0, 50.0).unwrap());
    // Whoever went first saw all the others as they were.
    let went_first = |bird: &usize| {
        let ([place, heading], others) = (before[*bird], (0..60).filter(|other| other != bird));
        let seen = others.map(|other| (region.offset(place, before[other][0]), before[other][1]));
        let pulls = seen
            .filter(|(gap, _)| gap.length() <= 15.0)
            .map(|(gap, way)| gap * if gap.length() < 1.0 { 0.015 } else { 0.03 } + 0.05 * way);
        let way = (heading + pulls.clone().sum::<DVec2>() / pulls.count() as f64).normalize();
        after[*bird][1].abs_diff_eq(way, 1e-12)
            && after[*bird][0].abs_diff_eq(region.locate(place + way), 1e-12)
    };
    assert!((1..20).contains(&(0..60).filter(went_first).count()));
    assert_eq!(
        folder.run("resume c --set rounds=30 --json").json(),
        run("--set rounds=30 --json").json()
    );
    folder.run("conform flocking --set birds=40 --set side=40 --set rounds=8").ok();
    assert_eq!(run("--set birds=0 --json").json()["result"], json!({ "alignment": 0.0 }));
}
