//! What there is to hear at a tick, and how loudly.

use std::time::Duration;

use hobnob_net::{Event, PlayerId, TICKS_PER_SECOND};

use super::{Figure, Gait, Session, View, seed_of};
use crate::games::Sound;

/// Nothing that a player does carries further than this, in pixels.
const RANGE: f32 = 260.0;
/// Chat and arrivals are heard from anywhere, at least this loudly.
const FROM_AFAR: f32 = 0.35;
const STEP_TICKS: u32 = 8;
/// Only the nearest walkers are heard, or a crowd would rattle.
const MAX_STEPS: usize = 2;
/// Those who are there when we come don't each ring the bell.
const SETTLING_TICKS: u32 = 3 * TICKS_PER_SECOND;

pub(super) fn hear(session: &Session, before: &View, now: &View) -> Vec<(Sound, f32)> {
    let (tick, me) = (session.tick.0, now.me.pose);
    let figures = || now.others.iter().chain([&now.me]);
    let nearness = |figure: &Figure| {
        let gap = (figure.pose.x.abs_diff(me.x) as f32).hypot(figure.pose.y.abs_diff(me.y) as f32);
        if figure.pose.zone == me.zone { (1.0 - gap / RANGE).max(0.0).powi(2) } else { 0.0 }
    };
    let carried = |id| now.figure(id).map_or(0.0, nearness).max(FROM_AFAR);

    let is_stepping = |figure: &&Figure| {
        figure.gait != Gait::Still
            && tick.wrapping_add(seed_of(figure.id) as u32).is_multiple_of(STEP_TICKS)
    };
    let mut sounds =
        Vec::from_iter(figures().filter(is_stepping).map(|figure| (Sound::Step, nearness(figure))));
    sounds.sort_by(|a, b| b.1.total_cmp(&a.1));
    sounds.truncate(MAX_STEPS);

    let is_settled = tick > SETTLING_TICKS;
    sounds.extend(session.events.iter().filter_map(|event| match event {
        Event::Joined { id, .. } if is_settled => Some((Sound::Arrival, carried(*id).max(0.6))),
        Event::Left { .. } => Some((Sound::Departure, 0.6)),
        _ => None,
    }));
    sounds.extend(session.heard().iter().map(|(id, _)| (Sound::Chat, carried(*id))));
    for figure in figures() {
        if emote_age(now, figure.id) < emote_age(before, figure.id) {
            sounds.push((Sound::Pop, nearness(figure)));
        }
    }
    let proposal = |view: &View| view.asking.as_ref().map(|asking| asking.proposal.made);
    if now.call.is_some() && now.call != before.call
        || proposal(now) > proposal(before)
        || now.knocks.len() > before.knocks.len()
    {
        sounds.push((Sound::Call, 1.0));
    }
    let standings = now.scoreboard.standings.iter();
    let winners =
        standings.filter(|line| is_settled && line.total() > wins(before, line.person.id));
    if let Some(gain) = winners.map(|line| carried(line.person.id)).reduce(f32::max) {
        sounds.push((Sound::Win, gain));
    }
    sounds.extend(&session.sounds);
    sounds.retain(|(_, gain)| *gain > 0.0);
    sounds
}

fn emote_age(view: &View, id: PlayerId) -> Duration {
    view.figure(id).and_then(|figure| figure.emote).map_or(Duration::MAX, |(_, age)| age)
}

fn wins(view: &View, id: PlayerId) -> u32 {
    let mut standings = view.scoreboard.standings.iter();
    standings.find(|line| line.person.id == id).map_or(0, |line| line.total())
}
