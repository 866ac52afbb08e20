//! Many moving objects, of which each player sees a part.

use super::Party;
use crate::{ObjectId, TICKS_PER_SECOND};

const MONSTERS: u64 = 300;
/// Pixels a second.
const SPEED: f32 = 60.0;

/// Each goes round and round a track 3,000 pixels long.
fn place(monster: u64, tick: u32) -> [f32; 2] {
    [monster as f32 * 10.1 + tick as f32 * SPEED / TICKS_PER_SECOND as f32, 0.37 * monster as f32]
}

/// A third of the track.
fn sees(player: usize, [x, _]: [f32; 2], margin: f32) -> bool {
    ((x + 375.0 * player as f32) % 3000.0 - 1500.0).abs() < 500.0 - margin
}

#[test]
fn three_hundred_monsters_among_eight_cost_under_a_megabit_and_those_in_view_move_smoothly() {
    let mut party = Party::far_apart(8);
    let ids = Vec::from_iter((0..8).map(|player| party.id(player)));
    let spawn =
        |monster| party.players[0].room.objects("monsters").unwrap().spawn(&place(monster, 0));
    let monsters: Vec<ObjectId> = (0..MONSTERS).map(spawn).map(Result::unwrap).collect();
    let (mut uploaded, mut most_behind, mut drawn, mut stalled) = (Vec::new(), [0.0_f32; 2], 0, 0);
    let mut last = vec![0.0; monsters.len()];
    for tick in 0..20 * TICKS_PER_SECOND {
        let ours = party.players[0].room.objects("monsters").unwrap();
        (0..).zip(&monsters).for_each(|(at, id)| ours.set(*id, &place(at, tick)).unwrap());
        ours.set_interest(|id, at| sees(ids.iter().position(|it| *it == id).unwrap(), *at, 0.0));
        let theirs =
            (1..8).map(|it| party.players[it].room.watch_objects::<[f32; 2]>("monsters").unwrap());
        let third = Vec::from_iter(theirs).remove(2);
        for ((at, id), last) in (0..).zip(&monsters).zip(&mut last) {
            let (truth, seen) = (place(at, tick), third.blended(*id).unwrap_or_default());
            let is_in_view = sees(3, truth, SPEED);
            if tick >= 10 * TICKS_PER_SECOND {
                let most = &mut most_behind[usize::from(!is_in_view)];
                *most = most.max((truth[0] - seen[0]) / SPEED);
                drawn += u32::from(is_in_view);
                stalled += u32::from(is_in_view && seen[0] == *last);
            }
            *last = seen[0];
        }
        if tick >= 10 * TICKS_PER_SECOND && tick % TICKS_PER_SECOND == 0 {
            uploaded.push(party.sim.0.wires().uploaded(0));
        }
        party.tick();
    }
    let kbit = uploaded.windows(2).map(|pair| (pair[1] - pair[0]) * 8 / 1000).max().unwrap();
    println!(
        "{kbit} kbit/s; {most_behind:?} s behind in view and out of it; {stalled} of {drawn} stood still"
    );
    assert!(kbit <= 1000, "{kbit}");
    assert!(most_behind[0] < 0.4 && most_behind[1] < 4.5, "{most_behind:?}");
    assert!(stalled * 100 < drawn, "{stalled} of {drawn}");
}
