//! What a game draws of another player, through the whole of a room.

use std::time::Duration;

use super::Party;
use crate::sim::Sim;
use crate::{Config, Interpolation, LinkConditions, Pose, Room, TICK};

const MS: Duration = Duration::from_millis(1);

/// Two games that draw each millisecond. The runner's pose is a function of its tick.
struct Duet {
    sim: Sim,
    runner: Room,
    watcher: Room,
    pose_at: fn(i32) -> Pose,
    millis: u32,
    /// When the runner recorded each of its ticks.
    recorded: Vec<u32>,
}

impl Duet {
    /// The watcher's ticks come `phase` milliseconds after the runner's.
    fn new(line: LinkConditions, phase: u32, pose_at: fn(i32) -> Pose) -> Self {
        let mut sim = Sim::new(1);
        sim.set_all_links(line.delay(50 * MS));
        let runner = sim.join(Config::new("test"));
        sim.advance(phase * MS);
        let watcher = sim.join(Config::new("test"));
        let mut duet = Self { sim, runner, watcher, pose_at, millis: 0, recorded: Vec::new() };
        (0..6000).for_each(|_| _ = duet.draw(true));
        duet
    }

    fn draw(&mut self, is_running: bool) -> f32 {
        self.sim.advance(MS);
        self.millis += 1;
        if is_running {
            for _ in 0..self.runner.ticks_due() {
                self.runner.record((self.pose_at)(self.recorded.len() as i32), &()).unwrap();
                self.recorded.push(self.millis);
            }
        }
        self.watcher.update(Pose::at(self.millis as i32, 0), &()).unwrap();
        let fraction = self.watcher.tick_fraction();
        self.watcher.players().next().map_or(0.0, |it| it.interpolation().at(fraction)[0])
    }

    /// The longest that a step of a pixel a tick takes to be drawn, in the next `millis`.
    fn longest_delay(&mut self, millis: u32) -> u32 {
        let delay = |_| {
            let next = self.draw(true) as usize + 1;
            self.millis - self.recorded[next]
        };
        (0..millis).map(delay).max().unwrap() + 1
    }
}

fn walk(tick: i32) -> Pose {
    Pose::at(tick, 0)
}

#[test]
fn a_move_is_drawn_a_tick_after_it_arrives_at_any_phase() {
    for phase in [0, 8, 15, 17, 19, 26] {
        let delay = Duet::new(LinkConditions::default(), phase, walk).longest_delay(1000);
        assert!((83..=88).contains(&delay), "{phase}: {delay}");
    }
}

#[test]
fn the_first_step_after_a_rest_is_drawn_as_soon() {
    for phase in [0, 15, 19] {
        let mut duet = Duet::new(LinkConditions::default(), phase, |tick| walk(tick.max(250)));
        while duet.draw(true) < 251.0 {}
        let delay = duet.millis - duet.recorded[251];
        assert!(delay <= 100, "{phase}: {delay}");
    }
}

#[test]
fn drawing_never_goes_back_or_leaps_on_a_poor_line() {
    for (phase, loss) in [(0, 0.0), (11, 0.02), (22, 0.1)] {
        let line = LinkConditions::default().jitter(20 * MS).loss(loss);
        let mut duet = Duet::new(line, phase, walk);
        let path: Vec<_> = (0..15_000).map(|_| duet.draw(true) as f64).collect();
        // In ticks walked for each tick that passes, so that 1 is the true pace.
        let paces = || path.windows(2).map(|pair| (pair[1] - pair[0]) * TICK.div_duration_f64(MS));
        assert_eq!(paces().find(|pace| !(-0.01..6.0).contains(pace)), None, "{loss}");
        let even = paces().filter(|pace| (0.85..1.15).contains(pace)).count();
        assert!(even > 14_000, "{loss}: {even}");
    }
}

#[test]
fn a_jump_is_never_drawn_as_a_slide() {
    for phase in [0, 15, 26] {
        let hop = |tick| Pose::at(tick % 10 + tick / 10 * 100, 0);
        let mut duet = Duet::new(LinkConditions::default().jitter(20 * MS), phase, hop);
        assert!((0..3000).all(|_| duet.draw(true) % 100.0 <= 9.0));
    }
}

#[test]
fn a_second_after_two_hitches_each_draws_the_other_as_before() {
    let mut duet = Duet::new(LinkConditions::default(), 10, walk);
    for is_running in [false, true, false] {
        (0..400).for_each(|_| _ = duet.draw(is_running));
    }
    (0..1000).for_each(|_| _ = duet.draw(true));
    for _ in 0..20 {
        assert!(duet.longest_delay(100) <= 88);
        let shown_at = duet.runner.players().next().unwrap().pose().x as u32;
        assert!(duet.millis - shown_at <= 120);
    }
}

#[test]
fn time_in_which_nobody_ticks_leaves_no_delay_behind() {
    let mut party = Party::of(2);
    for millis in [100, 250, 400, 400, 10_000] {
        party.sim.advance(millis * MS);
        party.pass(1.0);
        assert_eq!([party.lag(0, 1), party.lag(1, 0)], [Some(1); 2], "{millis}");
    }
}

#[test]
fn an_interpolation_can_be_drawn_from_on_another_thread() {
    let duet = Duet::new(LinkConditions::default(), 0, walk);
    let path: Interpolation = duet.watcher.players().next().unwrap().interpolation();
    let there = std::thread::scope(|scope| scope.spawn(|| path.at(0.5)).join().unwrap());
    assert_eq!(there, path.at(0.5));
}
