//! From a microphone's blocks to the speakers', over the simulator.

use std::f32::consts::TAU;
use std::time::Duration;

use hobnob_net::sim::Sim;
use hobnob_net::{Config, Pose, Room, Spot};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::codec::{Decoder, Encoder, FRAME};
use crate::level::{decibels, rms};
use crate::*;

/// Syllables: a voice's harmonics on a pitch that wanders, shaped by a formant that moves.
fn speech(seconds: usize, level: f32) -> Vec<f32> {
    let mut phase = 0.0_f32;
    let sample = |at: usize| {
        let time = at as f32 / RATE as f32;
        let pitch = 140.0 + 30.0 * (time * 2.3).sin() + 12.0 * (time * 7.1).sin();
        let formant = 900.0 + 600.0 * (time * 5.3).sin();
        phase = (phase + pitch * TAU / RATE as f32) % TAU;
        let strength = |it: f32| 0.4 / it + 0.5 / (1.0 + ((it * pitch - formant) / 150.0).powi(2));
        let wave = (1..24_u8).map(f32::from).map(|it| (phase * it).sin() * strength(it));
        level * wave.sum::<f32>() * (time * TAU * 2.7).sin().max(0.0).sqrt()
    };
    (0..seconds * RATE as usize).map(sample).collect()
}

fn noise(samples: usize, level: f32) -> Vec<f32> {
    let mut rng = StdRng::seed_from_u64(1);
    (0..samples).map(|_| rng.random_range(-level..level)).collect()
}

struct Pair {
    sim: Sim,
    rooms: [Room; 2],
    mixer: Mixer,
}

impl Pair {
    fn new() -> Self {
        let mut sim = Sim::new(1);
        let mut rooms = [(); 2].map(|()| sim.join::<()>(Config::new("test")));
        rooms[1].voice().listen(true).unwrap();
        for _ in 0..60 {
            rooms.iter_mut().for_each(|room| _ = room.record(Pose::default(), &()).unwrap());
            sim.step();
        }
        Self { sim, rooms, mixer: Mixer::default() }
    }

    fn step(&mut self, volume: f32) -> Stereo {
        self.sim.advance(Duration::from_millis(10));
        self.mixer.mix(&self.rooms[1].voice(), |_| volume)
    }

    /// What the second hears, left and right, when the first says this.
    fn hear(&mut self, said: &[f32], trigger: Trigger, volume: f32) -> [Vec<f32>; 2] {
        let (mut transmitter, mut heard) = (Transmitter::default(), [Vec::new(), Vec::new()]);
        for block in said.as_chunks().0.iter().chain(&[[0.0; BLOCK]; 90]) {
            transmitter.feed(&self.rooms[0].voice(), block, trigger);
            let block = self.step(volume);
            (0..2).for_each(|side| heard[side].extend(block[side]));
        }
        heard.map(|side| side[..said.len()].to_vec())
    }
}

/// How alike the loudness of two recordings runs, from -1 to 1, at the best delay.
fn likeness(said: &[f32], heard: &[f32]) -> f32 {
    let [said, heard] = [said, heard].map(|it| Vec::from_iter(it.chunks(BLOCK).map(rms)));
    let centred = |levels: &[f32]| {
        let mean = levels.iter().sum::<f32>() / levels.len() as f32;
        Vec::from_iter(levels.iter().map(|level| level - mean))
    };
    let at = |delay: usize| {
        let (a, b) = (centred(&said[..said.len() - delay]), centred(&heard[delay..]));
        a.iter().zip(&b).map(|(a, b)| a * b).sum::<f32>() / (rms(&a) * rms(&b) * a.len() as f32)
    };
    (0..20).map(at).fold(-1.0, f32::max)
}

#[test]
fn speech_arrives_at_its_level_and_from_its_side() {
    let (mut pair, said) = (Pair::new(), speech(4, 0.1));
    let [left, right] = pair.hear(&said, Trigger::OnSpeech, 1.0);
    assert!(left == right && likeness(&said, &left) > 0.95, "{}", likeness(&said, &left));
    assert!((decibels(&left) - decibels(&said)).abs() < 2.0);

    let spots =
        [(pair.rooms[0].me(), Spot::at(-50.0, 0.0)), (pair.rooms[1].me(), Spot::at(0.0, 0.0))];
    pair.rooms.iter().for_each(|room| room.voice().set_spots(100.0, spots));
    let [far_left, far_right] =
        pair.hear(&said, Trigger::OnSpeech, 1.0).map(|it| rms(&it) / rms(&left));
    assert!((0.4..0.5).contains(&far_left) && far_right < far_left / 3.0, "{far_left} {far_right}");
}

#[test]
fn nothing_is_heard_of_a_hiss_a_closed_microphone_or_a_muted_player() {
    let (mut pair, said, hiss) = (Pair::new(), speech(1, 0.1), noise(RATE as usize, 0.01));
    for (said, trigger, volume) in [
        (&hiss, Trigger::OnSpeech, 1.0),
        (&said, Trigger::Never, 1.0),
        (&said, Trigger::OnSpeech, 0.0),
    ] {
        assert_eq!(rms(&pair.hear(said, trigger, volume)[0]), 0.0, "{trigger:?} {volume}");
    }
    assert!(rms(&pair.hear(&hiss, Trigger::Always, 1.0)[0]) > 0.001);
}

#[test]
fn a_blast_is_held_to_the_level_of_loud_speech() {
    let blast = Vec::from_iter((0..RATE).map(|at| if at / 40 % 2 == 0 { 1.0 } else { -1.0 }));
    let [heard, _] = Pair::new().hear(&blast, Trigger::Always, 1.0);
    assert!((0.2..0.29).contains(&rms(&heard)), "{}", rms(&heard));
}

#[test]
fn rubbish_in_place_of_speech_is_counted_and_never_loud() {
    let (mut pair, mut rng) = (Pair::new(), StdRng::seed_from_u64(1));
    for _ in 0..1000 {
        let frame = Vec::from_iter((0..rng.random_range(0..200)).map(|_| rng.random::<u8>()));
        pair.rooms[0].voice().speak(&frame, rng.random()).unwrap();
        for block in [pair.step(1.0), pair.step(1.0)] {
            assert!(block.as_flattened().iter().all(|it| it.abs() < 1.0) && rms(&block[0]) < 0.5);
        }
    }
    assert!((800..1000).contains(&pair.mixer.undecodable()), "{}", pair.mixer.undecodable());
}

#[test]
fn no_damage_to_a_frame_upsets_the_decoder() {
    let (mut encoder, mut decoder) = (Encoder::new().unwrap(), Decoder::new().unwrap());
    let (mut rng, mut decoded) = (StdRng::seed_from_u64(1), 0);
    let encode = |samples| encoder.encode(samples, rng.random_range(8000..32_000)).unwrap();
    let said = speech(1, 0.2);
    let frames = Vec::from_iter(said.chunks(FRAME).map(encode));
    for frame in frames.iter().cycle().take(5000) {
        let mut frame = frame.clone();
        for _ in 0..rng.random_range(1..4) {
            // The first byte picks the mode, and each switch of modes has code of its own.
            let at = rng.random_range(0..frame.len()) * rng.random_range(0..2);
            frame[at] = rng.random::<u8>() & if at == 0 { 0xF8 } else { 0xFF };
        }
        frame.truncate(rng.random_range(0..2 * frame.len()));
        let length = if frame.is_empty() && rng.random() { BLOCK } else { FRAME };
        decoded += u32::from(decoder.decode(&frame, &mut [0.0; FRAME][..length]));
    }
    assert!((1000..5000).contains(&decoded), "{decoded}");
}

fn clean(played: &[f32], recorded: &[f32], cancels_echo: bool) -> Vec<f32> {
    let mut cleaner = Cleaner::new(cancels_echo);
    let blocks = played.as_chunks().0.iter().zip(recorded.as_chunks().0);
    let clean = |(played, recorded): (&Block, _)| {
        cleaner.on_played(&[*played; 2]);
        cleaner.clean(recorded)
    };
    blocks.flat_map(clean).collect()
}

fn last_seconds(samples: &[f32]) -> f32 {
    decibels(&samples[samples.len() - 2 * RATE as usize..])
}

#[test]
fn the_echo_of_the_speakers_is_taken_out() {
    let played = speech(6, 0.1);
    let echo = |at: usize| {
        let paths = [(2000, 0.6), (2700, -0.3), (4100, 0.15), (7300, 0.05)];
        paths.iter().filter_map(|(delay, gain)| Some(played[at.checked_sub(*delay)?] * gain)).sum()
    };
    let recorded = Vec::from_iter((0..played.len()).map(echo));
    let [kept, cancelled] = [false, true].map(|it| last_seconds(&clean(&played, &recorded, it)));
    let recorded = last_seconds(&recorded);
    assert!(kept > recorded - 10.0 && cancelled < recorded - 30.0, "{recorded} {kept} {cancelled}");
}

#[test]
fn noise_is_suppressed() {
    let hiss = noise(4 * RATE as usize, 0.02);
    assert!(last_seconds(&clean(&hiss, &hiss, false)) < last_seconds(&hiss) - 9.0);
}

#[test]
fn a_file_of_any_usual_rate_keeps_its_length_and_its_pitch() {
    for rate in [8000, 11_025, 22_050, 44_100, 48_000, 96_000] {
        let tone = (0..rate).map(|at| (at as f32 * 440.0 * TAU / rate as f32).sin());
        let converted = Resampler::new(rate, RATE).unwrap().convert(tone);
        let rises = converted.windows(2).filter(|it| it[0] < 0.5 && it[1] >= 0.5).count();
        assert!(converted.len() == RATE as usize && rises.abs_diff(440) <= 1, "{rate}: {rises}");
    }
    assert!(Resampler::new(0, RATE).is_none());
}
