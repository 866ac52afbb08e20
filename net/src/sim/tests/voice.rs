//! Who is sent speech, by which way, at what cost, and when it is played.

use std::cell::Cell;
use std::time::Duration;

use super::Party;
use crate::proto::wire::Packet;
use crate::sim::tampering::At;
use crate::{Area, Config, Cue, LinkConditions, Pose, Refused, Spot};

const STEP: Duration = Duration::from_millis(10);
const RANGE: f32 = 100.0;

/// What came of a speech by the first player.
struct Outcome {
    /// For each player, the share of frames that it played, and their median delay in milliseconds.
    shares: Vec<f32>,
    delays: Vec<u32>,
    upload_kbit: Vec<u64>,
    bitrate: u32,
}

impl Party {
    fn listening(count: u8) -> Self {
        let mut party = Self::of(count);
        party.players.iter().for_each(|guest| guest.room.voice().listen(true).unwrap());
        party.pass(1.0);
        party
    }

    fn stand(&mut self, spot_of: impl Fn(usize) -> Spot) {
        let spots = Vec::from_iter((0..self.players.len()).map(|it| (self.id(it), spot_of(it))));
        self.players.iter().for_each(|guest| guest.room.voice().set_spots(RANGE, spots.clone()));
    }

    fn uploaded(&self) -> Vec<u64> {
        (0..self.players.len()).map(|host| self.sim.0.wires().uploaded(host)).collect()
    }

    /// The first player speaks, while all walk. Each frame is as long as Opus would make it, and has its time in it.
    fn talk(&mut self, seconds: u32) -> Outcome {
        let (speaker, frames, before) = (self.room(0).voice(), seconds * 50, self.uploaded());
        let mut played = vec![Vec::new(); self.players.len()];
        for step in 0..2 * frames + 60 {
            if step < 2 * frames && step % 2 == 0 {
                let mut frame = step.to_be_bytes().to_vec();
                frame.resize(speaker.bitrate() as usize / 400, 0);
                speaker.speak(&frame, step % 80 >= 60).unwrap();
            } else if step == 2 * frames {
                speaker.pause();
            }
            self.sim.advance(STEP);
            for (guest, played) in self.players.iter_mut().zip(&mut played) {
                if !self.sim.is_running(guest.room.me()) {
                    continue;
                }
                guest.room.update(Pose::at(guest.x + step as i32 / 3, 0), &()).unwrap();
                for heard in guest.room.voice().step() {
                    if let Some(Cue::Play(frame) | Cue::Shorten(frame)) = heard.cue {
                        played.push(
                            10 * (step + 1 - u32::from_be_bytes(*frame.first_chunk().unwrap())),
                        );
                    }
                }
            }
        }
        played.iter_mut().for_each(|delays| delays.sort_unstable());
        let sent = self.uploaded().into_iter().zip(before).map(|(after, before)| after - before);
        Outcome {
            shares: played.iter().map(|it| it.len() as f32 / frames as f32).collect(),
            delays: played.iter().map(|it| it.get(it.len() / 2).copied().unwrap_or(0)).collect(),
            upload_kbit: sent.map(|bytes| bytes * 8 / u64::from(seconds) / 1000).collect(),
            bitrate: speaker.bitrate(),
        }
    }
}

impl Outcome {
    fn least_share(&self) -> f32 {
        self.shares[1..].iter().copied().fold(1.0, f32::min)
    }
}

thread_local! {
    /// A bit for each host that has had speech in a form that it can play.
    static TOLD: Cell<u64> = const { Cell::new(0) };
}

fn watch(at: At, _: usize, packet: &mut Packet) -> bool {
    let inner = match &*packet {
        Packet::Signed(signed) => Packet::decode(&signed.packet),
        Packet::PassOn(request) => Packet::decode(&request.1.packet),
        plain => Some(plain.clone()),
    };
    if let Some(Packet::Speech(_)) = inner {
        TOLD.set(TOLD.get() | 1 << at.host);
    }
    true
}

fn at_table() -> Spot {
    Spot::at(0.0, 0.0).in_area(Area::Table(1))
}

#[test]
fn speech_is_played_as_soon_as_it_can_come_and_is_sent_only_to_those_who_hear_it() {
    let mut party = Party::listening(5);
    party.room(4).voice().listen(false).unwrap();
    party.pass(1.0);
    party.stand(|it| Spot::at([0.0, 10.0, 90.0, 101.0, 0.0][it], 0.0));
    party.sim.0.tampering.packet = Some(watch);
    let outcome = party.talk(5);
    assert_eq!((outcome.shares, TOLD.get()), (vec![0.0, 1.0, 1.0, 0.0, 0.0], 0b110));
    assert!(outcome.delays[1] <= 30, "{:?}", outcome.delays);
}

#[test]
fn a_speaker_is_shown_as_one_until_it_stops() {
    let mut party = Party::listening(2);
    party.room(0).voice().speak(&[1], false).unwrap();
    party.pass(0.1);
    let speakers = |party: &mut Party| [0, 1].map(|it| party.room(it).voice().speakers());
    assert_eq!(speakers(&mut party), [[party.id(0)]; 2]);
    party.pass(0.4);
    assert_eq!(speakers(&mut party), [[]; 2]);
}

#[test]
fn a_helper_outside_a_table_carries_its_talk_and_cannot_play_it() {
    let mut party = Party::listening(3);
    party.split(&[0], &[1]);
    party.pass(6.0);
    party.stand(|it| if it < 2 { at_table() } else { Spot::at(0.0, 0.0) });
    party.sim.0.tampering.packet = Some(watch);
    assert_eq!((party.talk(5).shares, TOLD.get()), (vec![0.0, 1.0, 0.0], 0));

    // On a stream, what is lost would come late, and hold up the rest.
    let lossy = LinkConditions::default().delay(Duration::from_millis(20)).loss(0.1);
    party.sim.set_link(party.id(2), party.id(1), lossy);
    let outcome = party.talk(20);
    assert!((0.8..0.97).contains(&outcome.shares[1]), "{:?}", outcome.shares);
    assert!(outcome.delays[1] <= 90, "{:?}", outcome.delays);
}

#[test]
fn a_large_table_passes_its_talk_on_only_within_itself() {
    let mut party = Party::listening(16);
    party.stand(|it| if it < 13 { at_table() } else { Spot::at(0.0, 0.0) });
    party.sim.0.tampering.packet = Some(watch);
    assert_eq!(party.talk(2).shares[1..13], [1.0; 12]);
    assert_eq!(TOLD.get(), (1 << 13) - 2);
}

#[test]
fn what_was_said_at_a_table_is_not_repeated_on_leaving_it() {
    let mut party = Party::listening(2);
    party.sim.set_all_links(LinkConditions::default().loss(0.15));
    party.talk(5);
    party.sim.set_all_links(LinkConditions::default());
    party.stand(|it| if it == 0 { at_table() } else { Spot::at(0.0, 0.0) });
    party.room(0).voice().speak(b"secret", false).unwrap();
    party.stand(|_| Spot::at(0.0, 0.0));
    party.sim.0.tampering.packet = Some(|_, _, packet| {
        if let Packet::Speech(speech) = packet {
            assert_eq!(speech.2, [b"hello"]);
            TOLD.set(1);
        }
        true
    });
    party.room(0).voice().speak(b"hello", false).unwrap();
    party.pass(0.1);
    assert_eq!(TOLD.get(), 1);
}

#[test]
fn one_who_shouts_further_than_it_may_is_not_played() {
    let mut party = Party::listening(2);
    party.stand(|it| Spot::at(it as f32 * 500.0, 0.0));
    let lie = [0, 1].map(|it| (party.id(it), Spot::at(0.0, 0.0)));
    party.room(0).voice().set_spots(RANGE, lie);
    assert_eq!(party.talk(1).shares[1], 0.0);
}

#[test]
fn loss_and_jitter_cost_few_frames() {
    let mut party = Party::listening(2);
    let line = LinkConditions::default().delay(Duration::from_millis(50));
    party.sim.set_all_links(line.jitter(Duration::from_millis(20)).loss(0.05));
    party.talk(5);
    let outcome = party.talk(30);
    assert!(
        outcome.shares[1] > 0.99 && outcome.delays[1] <= 110,
        "{:?} {:?}",
        outcome.shares,
        outcome.delays
    );
}

#[test]
fn on_a_thin_line_eight_listeners_get_a_lower_bitrate_and_no_gaps() {
    let mut party = Party::listening(9);
    party.sim.set_uplink_kbit(party.id(0), Some(256));
    party.talk(5);
    let outcome = party.talk(60);
    assert!(outcome.least_share() > 0.98, "{:?}", outcome.shares);
    assert!(
        outcome.bitrate < 24_000 && outcome.delays.iter().all(|it| *it < 300),
        "{:?}",
        outcome.delays
    );
    assert!((0..9).all(|player| party.departures(player).is_empty()));
}

#[test]
fn a_stage_reaches_fifty_and_costs_nobody_a_megabit() {
    // Those who keep to the LAN, as a class does by default, must pass it on among themselves.
    let mut party = Party::empty();
    for player in 0..51 {
        let guest = party.add_stranger(Config::new("test").lan_only(player > 5));
        party.room(guest).voice().listen(true).unwrap();
    }
    party.until("all see all", |party| party.all_count(51));
    party.pass(6.0);
    party.stand(|it| {
        if it == 0 { Spot::at(0.0, 0.0).in_area(Area::Stage) } else { Spot::at(900.0, 0.0) }
    });
    let outcome = party.talk(10);
    assert_eq!(outcome.least_share(), 1.0);
    assert!(outcome.upload_kbit.iter().all(|kbit| *kbit <= 1000), "{:?}", outcome.upload_kbit);
}

#[test]
fn listeners_who_cannot_pass_speech_on_are_soon_replaced() {
    let mut party = Party::listening(14);
    let uploads = party.talk(2).upload_kbit;
    let busiest = |uploads: &[u64]| (1..14).max_by_key(|&it| uploads[it]).unwrap();
    let (first, all) = (busiest(&uploads), Vec::from_iter(1..14));
    party.split(&[first], &all);
    party.talk(4);
    let outcome = party.talk(4);
    assert_eq!(outcome.least_share(), 1.0);

    party.sim.heal();
    party.pass(10.0);
    let second = busiest(&party.talk(2).upload_kbit);
    party.sim.crash(party.id(second));
    let mut shares = party.talk(10).shares;
    shares.remove(second);
    assert!(
        shares[1..].iter().all(|share| *share > 0.94)
            && shares.iter().filter(|it| **it < 1.0).count() > 1,
        "{shares:?}"
    );
}

#[test]
fn speech_that_is_too_large_or_too_fast_is_refused() {
    let mut party = Party::listening(2);
    let voice = party.room(0).voice();
    assert!(matches!(voice.speak(&[0; 201], false), Err(Refused::TooLarge { limit: 200, .. })));
    assert_eq!((0..1000).filter(|_| voice.speak(&[0; 200], false).is_ok()).count(), 100);
}
