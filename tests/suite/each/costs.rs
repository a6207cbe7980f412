//! The structures that keep cost in line with work give the answers of plain searches.

use std::collections::BTreeSet;

use spinney::prelude::*;

use super::result;

#[test]
fn the_last_free_cells_of_a_large_board_are_found_as_they_move() {
    fn jump(mut all: Each) {
        let mut free = BTreeSet::new();
        all.by_id(|me, ()| {
            if me.id().get() == 0 {
                let cells = me.board().edges().area().unwrap().cells();
                free =
                    cells.filter(|&cell| me.board().is_free(cell)).map(<[i32; 2]>::from).collect();
            }
            if me.id().get() < 2000 {
                let cell = me.free_cell(Anywhere).unwrap();
                assert!(free.remove(&cell.to_array()) && free.insert(me.cell().to_array()));
                me.move_to(cell);
            }
        });
    }
    let build = |plan: &mut Plan| {
        let mut wall = Bitboard::new(Edges::wrap(301, 230).unwrap());
        (0..230).for_each(|y| _ = wall.insert(ivec2(y, y)));
        plan.grid(Board::with_obstacles(wall), Clash::Withdraw).spawn(300 * 230 - 3, |_| ());
        plan.add(Stage::Move, jump).result("taken", |board: Res<Board>| board.agents().count());
    };
    assert_eq!(result(build, &["rounds=2"])["taken"], 300 * 230 - 3);
}

#[test]
fn a_hub_lists_its_links_rightly_as_they_come_and_go() {
    fn churn(mut network: Network, chance: Res<Chance>) -> Result {
        let (nodes, mut draws) = (Vec::from_iter(network.agents()), chance.shared("churn"));
        let mut plain: BTreeSet<usize> = (1..400).collect();
        for step in 0..3000 {
            let leaf = draws.range(1..400);
            match draws.flip(if step < 2000 { 0.3 } else { 0.0 }) {
                true => assert_eq!(network.link(nodes[0], nodes[leaf], 1.0)?, plain.insert(leaf)),
                false => assert_eq!(network.unlink(nodes[leaf], nodes[0]), plain.remove(&leaf)),
            }
            assert!(
                network
                    .neighbours(nodes[0])
                    .map(|link| link.id.get() as usize)
                    .eq(plain.iter().copied())
            );
            assert_eq!(
                [network.neighbours(nodes[0]).len(), network.link_count()],
                [plain.len(); 2]
            );
            assert_eq!(network.weight(nodes[0], nodes[leaf]).is_some(), plain.contains(&leaf));
        }
        Ok(())
    }
    let build = |plan: &mut Plan| {
        plan.network(Graph::listed(400, (1..400).map(|leaf| (0, leaf, 1.0))).unwrap())
            .add(Stage::Move, churn);
        plan.result("nodes", |network: NetworkView| network.count());
    };
    assert_eq!(result(build, &[])["nodes"], 400);
}

/// The crowd gathers in round 1, across the seam if there is one, and spreads out in round 7.
#[test]
fn a_crowd_in_a_corner_is_searched_rightly() {
    fn gather(mut all: Each, round: Res<Round>) {
        let spread = if round.get() < 7 { 3.0 } else { 1e6 };
        all.by_id(|me, ()| {
            let place = dvec2(me.between(-spread, spread), me.between(-spread, spread));
            if me.id().get() >= 20 {
                me.move_to(place);
            }
        });
    }
    fn compare(all: Query<(Entity, &AgentId, &Point)>, space: SpaceView) {
        for ((agent, _, point), radius) in
            all.iter().take(40).zip([0.2, 1.0, 3e5].into_iter().cycle())
        {
            let far = |other: &Point| {
                space.region().offset(point.place(), other.place()).length_squared()
            };
            let others = || all.iter().filter(|&(other, ..)| other != agent);
            let near =
                others().filter(|(.., other)| far(other) <= radius * radius).map(|(_, &id, _)| id);
            assert!(space.agents_near(agent, radius).map(|other| other.id).eq(near));
            let nearest =
                others().min_by(|one, other| far(one.2).total_cmp(&far(other.2))).unwrap();
            assert_eq!(space.nearest(agent, 1).next().unwrap().id, *nearest.1);
        }
    }
    for region in [Region::wrap(1e6, 5e5).unwrap(), Region::walls(1e6, 5e5).unwrap()] {
        let build = move |plan: &mut Plan| {
            plan.space(region)
                .spawn(2000, |_| ())
                .add(Stage::Move, gather)
                .add(Stage::Observe, compare);
            plan.count::<Point>("points");
        };
        assert_eq!(result(build, &["rounds=12"])["points"], 2000);
    }
}
