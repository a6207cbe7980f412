//! Messages reach every reader within their round, or the run says why not.

use spinney::conformance;
use spinney::prelude::*;

use super::Edit;
use super::hidden::{Rolls, result, wait_for_six};
use crate::support::assert_mentions;

#[derive(Message)]
struct Ping;

fn send(mut pings: MessageWriter<Ping>) {
    pings.write_batch([(); 5].map(|()| Ping));
}

fn receive(mut pings: MessageReader<Ping>, mut rolls: ResMut<Rolls>) {
    rolls.0 = pings.read().count() as u64;
}

#[test]
fn messages_last_a_round() {
    let pinged = |mode, declare: fn(&mut Plan), stage| {
        wait_for_six(&[mode], move |plan| declare(plan.add(Stage::Move, send).add(stage, receive)))
    };
    let declare = |plan: &mut Plan| {
        plan.messages::<Ping>();
    };
    let sampled = result(&pinged("samples=50", declare, Stage::Rotate));
    assert_eq!(["min", "max"].map(|end| &sampled["stats"]["rolls"][end]), [5.0, 5.0]);
    conformance::check(&pinged("mode=exact", declare, Stage::Rotate)).unwrap();

    let refusal = |declare, stage| spinney::run(&pinged("seed=1", declare, stage)).unwrap_err();
    assert_mentions(
        refusal(declare, Stage::Propose).message(),
        &["`receive`", "before system `send`"],
    );
    let reset = refusal(|plan| _ = plan.scratch::<Messages<Ping>>(), Stage::Rotate);
    assert_mentions(&reset.to_string(), &["`receive`", "plan.messages::<Ping>()"]);
    let kept = refusal(|plan| _ = plan.insert(Messages::<Ping>::default()), Stage::Rotate);
    assert_mentions(kept.message(), &["`receive`", "not declared"]);
}

#[test]
fn a_message_that_no_reader_could_get_is_an_error() {
    fn post(mut commands: Commands) {
        commands.write_message(Ping);
    }
    fn count(mut pings: MessageReader<Ping>) -> usize {
        pings.read().count()
    }
    let ways: [(Edit, &str); 3] = [
        (|plan| _ = plan.add(Stage::Observe, post), "before system `post` writes"),
        (|plan| _ = plan.setup(send), "not those of set-up"),
        (|plan| _ = plan.result("pings", count), "`count` reads `Messages<Ping>` after the round"),
    ];
    for (way, problem) in ways {
        let scenario =
            wait_for_six(&[], move |plan| way(plan.messages::<Ping>().add(Stage::Move, receive)));
        assert_mentions(spinney::run(&scenario).unwrap_err().message(), &[problem]);
    }
}
