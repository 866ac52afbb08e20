//! Whole scenarios: chaos, determinism, and the simulated figures that the design promises.

use std::ops::Range;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::sim::chaos::Chaos;
use crate::sim::{Report, Scenario};

const CHAOS_SEEDS: Range<u64> = 0..40;

fn passing(scenario: Scenario) -> Report {
    let report = scenario.run(|_| {});
    assert!(report.ok, "{scenario:?}: {:#?}", report.violations);
    report
}

#[test]
fn a_quick_set_of_chaos_seeds_passes() {
    for seed in CHAOS_SEEDS {
        passing(Scenario::new(seed).seconds(20).chaos());
    }
}

#[test]
fn those_seeds_draw_on_every_model_and_on_large_and_spread_rooms() {
    let pick = |seed| Chaos::pick(&mut StdRng::seed_from_u64(seed), None, 8);
    let picks: Vec<_> = CHAOS_SEEDS.map(pick).collect();
    let features: [fn(&Chaos) -> bool; 7] = [
        |chaos| chaos.is_spread,
        |chaos| chaos.peers > 16,
        |chaos| chaos.resources.uplink_kbit.is_some(),
        |chaos| chaos.resources.cores.is_some(),
        |chaos| chaos.conditions.relayed > 0.2,
        |chaos| chaos.conditions.variety > 0.2,
        |chaos| chaos.conditions.burst > 0 && chaos.conditions.link.loss > 0.05,
    ];
    assert_eq!(features.map(|has| picks.iter().any(has)), [true; 7]);
}

#[test]
fn chaos_passes_in_a_large_room_that_is_spread_out() {
    for seed in 0..3 {
        passing(Scenario::new(seed).peers(24).spread().seconds(20).chaos());
    }
}

#[test]
fn giving_the_size_that_chaos_picked_replays_the_run() {
    let scenario = Scenario::new(3).seconds(5).chaos();
    let picked = scenario.run(|_| {});
    assert_eq!(scenario.peers(picked.peers).run(|_| {}), picked);
}

#[test]
fn a_report_counts_each_players_links() {
    let report = Scenario::new(1).peers(5).seconds(1).run(|_| {});
    assert_eq!((report.links_mean, report.links_max), (4.0, 4));
}

#[test]
fn the_same_seed_gives_the_same_run_and_another_seed_does_not() {
    let run = |seed| Scenario::new(seed).peers(5).seconds(10).chaos().run(|_| {});
    assert_eq!(run(1), run(1));
    assert_ne!(run(1).digest, run(2).digest);
}

#[test]
fn a_network_that_takes_longer_than_the_timeout_fails_the_checks() {
    let report = Scenario::new(1).peers(3).seconds(1).latency(Duration::from_secs(8)).run(|_| {});
    assert!(!report.ok && report.violations[0].starts_with("rule 1"));
}

#[test]
fn heavy_loss_churn_and_a_partition_reap_nobody_in_reach() {
    passing(Scenario::new(1).loss(0.3).churn(0.5).partition());
}

#[test]
fn simulated_delay_at_a_100_ms_round_trip_meets_its_targets() {
    let small_buffers = passing(Scenario::new(1));
    let full_buffers = passing(Scenario::new(1).frames_per_buffer(4));
    assert!(small_buffers.delay_p50.as_millis() <= 120, "{small_buffers:?}");
    assert!(full_buffers.delay_p50.as_millis() <= 200 && full_buffers.delay_p99.as_millis() <= 300);
}

#[test]
fn simulated_jitter_and_loss_leave_playback_dry_on_under_one_tick_in_a_hundred() {
    let rough = Scenario::new(1).seconds(60).jitter(Duration::from_millis(20)).loss(0.02);
    let report = passing(rough.frames_per_buffer(4));
    assert!(report.dry_share > 0.0 && report.dry_share < 0.01, "{report:?}");
}

#[test]
fn standing_still_costs_a_third_of_the_simulated_bytes_or_less() {
    for peers in [2, 8, 25] {
        let scenario = Scenario::new(1).peers(peers).seconds(10);
        let (moving, still) = (passing(scenario.clone()), passing(scenario.still()));
        assert!(still.upload_mean * 3.0 <= moving.upload_mean, "{peers}: {still:?} {moving:?}");
    }
}

#[test]
fn a_network_that_loses_everything_fails_the_checks() {
    let dead = |seed| Scenario::new(seed).peers(3).seconds(1).loss(1.0);
    for scenario in [dead(1), dead(1).chaos(), dead(2).chaos(), dead(3).chaos()] {
        assert!(scenario.run(|_| {}).violations[0].ends_with("never all met"));
    }
}

#[test]
fn a_room_mends_and_its_clocks_agree_across_a_slow_and_jittery_network() {
    let [latency, jitter] = [300, 100].map(Duration::from_millis);
    for seed in (700_600..700_610).chain([700_617, 700_632]) {
        passing(
            Scenario::new(seed).latency(latency).jitter(jitter).loss(0.05).churn(1.0).partition(),
        );
    }
}
