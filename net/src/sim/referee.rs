//! The protocol's promises, checked against what the players were shown and what really happened.
//! The referee is given plain facts, so a test can feed it a history that breaks each rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Micros, micros};
use crate::{Claim, Departure, Event, Member, PlayerId, Pose, RoomTime, Route, TICK, Tick};

/// The 5 s timeout, and a turn of housekeeping.
const GHOST_LIFE: Micros = 5_300_000;
/// A packet that is passed on may be this much older than it looks.
const CARRIED_SLACK: Micros = 2_500_000;
const MAX_VIOLATIONS: usize = 20;

#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    Roster,
    Ghost,
    FalseReap,
    Claims,
    Positions,
    Leak,
    Clock,
    Facts,
    Messages,
}

impl Rule {
    fn text(self) -> &'static str {
        match self {
            Self::Roster => "rule 1, one roster and one VIP",
            Self::Ghost => "rule 2, no ghosts",
            Self::FalseReap => "rule 3, no false reaps",
            Self::Claims => "rule 4, one live holder a key",
            Self::Positions => "rule 5, true positions in order",
            Self::Leak => "rule 6, no leaks",
            Self::Clock => "rule 7, one clock",
            Self::Facts => "rule 8, the same facts",
            Self::Messages => "rule 9, messages once and in order",
        }
    }
}

#[derive(Default)]
pub(super) struct Referee {
    pub now: Micros,
    pub violations: Vec<String>,
    pub false_reaps: u64,
    /// By host.
    logs: Vec<Log>,
    hosts_by_id: BTreeMap<PlayerId, Vec<usize>>,
}

/// What one host has recorded and been told.
struct Log {
    id: PlayerId,
    recorded: Vec<(Pose, Micros)>,
    /// By slot: whose frames it is showing, and the last of them.
    watching: Vec<Option<Watched>>,
    holders: BTreeMap<Arc<str>, PlayerId>,
    time: RoomTime,
}

#[derive(Clone, Copy)]
struct Watched {
    id: PlayerId,
    host: usize,
    tick: Tick,
}

/// One live player's state once the faults have stopped.
#[derive(Clone)]
pub(super) struct View {
    pub id: PlayerId,
    pub roster: Vec<PlayerId>,
    pub vip: PlayerId,
    pub claims: Vec<Claim>,
    pub facts: Vec<u32>,
    pub time: RoomTime,
    /// After all that is remembered for a while has had its while.
    pub tables: Vec<(&'static str, usize)>,
}

impl Referee {
    pub fn flag(&mut self, rule: Rule, what: impl std::fmt::Display) {
        if self.violations.len() < MAX_VIOLATIONS {
            self.violations.push(format!(
                "{}: at {:.2} s, {what}",
                rule.text(),
                self.now as f64 / 1e6
            ));
        }
    }

    pub fn add_host(&mut self, id: PlayerId) {
        self.hosts_by_id.entry(id).or_default().push(self.logs.len());
        let log = Log {
            id,
            recorded: Vec::new(),
            watching: Vec::new(),
            holders: BTreeMap::new(),
            time: RoomTime::default(),
        };
        self.logs.push(log);
    }

    pub fn recorded(&mut self, host: usize, pose: Pose) {
        self.logs[host].recorded.push((pose, self.now));
    }

    /// Returns how long ago the frame was recorded.
    pub fn shown(
        &mut self,
        observer: usize,
        slot: usize,
        id: PlayerId,
        tick: Tick,
        pose: Pose,
    ) -> Option<Micros> {
        let watched = self.logs[observer]
            .watching
            .get(slot)
            .copied()
            .flatten()
            .filter(|watched| watched.id == id);
        let recorded_at = |host: usize| {
            let (recorded, at) = self.logs[host].recorded.get(tick.0 as usize)?;
            (*recorded == pose).then_some((host, *at))
        };
        let source = match watched {
            Some(watched) => recorded_at(watched.host),
            None => self
                .hosts_by_id
                .get(&id)
                .and_then(|hosts| hosts.iter().rev().find_map(|&host| recorded_at(host))),
        };
        let me = self.logs[observer].id;
        let Some((host, at)) = source.filter(|_| id != me) else {
            self.flag(
                Rule::Positions,
                format_args!("{me} showed {id} at {pose:?}, which is not its frame {tick}"),
            );
            return None;
        };
        if let Some(last) = watched.filter(|last| last.tick >= tick) {
            self.flag(
                Rule::Positions,
                format_args!("{me} showed frame {tick} of {id} after frame {}", last.tick),
            );
        }
        let watching = &mut self.logs[observer].watching;
        if watching.len() <= slot {
            watching.resize(slot + 1, None);
        }
        watching[slot] = Some(Watched { id, host, tick });
        Some(self.now - at)
    }

    /// `is_reachable` says whether a player has been running, with a working link to the observer.
    pub fn event(
        &mut self,
        observer: usize,
        event: &Event,
        is_reachable: impl Fn(PlayerId) -> bool,
    ) {
        let log = &mut self.logs[observer];
        let me = log.id;
        match event {
            Event::Left { id, reason, .. } => {
                for slot in &mut log.watching {
                    slot.take_if(|watched| watched.id == *id);
                }
                if let Some((key, _)) = log.holders.iter().find(|(_, holder)| *holder == id) {
                    let key = key.clone();
                    self.flag(
                        Rule::Claims,
                        format_args!("{me} dropped {id} and left it holding {key}"),
                    );
                }
                if *reason == Departure::Misbehaved
                    || (*reason != Departure::Quit && is_reachable(*id))
                {
                    self.false_reaps += 1;
                    self.flag(
                        Rule::FalseReap,
                        format_args!(
                            "{me} dropped {id} ({reason:?}), which was running and in reach"
                        ),
                    );
                }
            }
            Event::Claimed(key, holder) => {
                if let Some(other) = log.holders.insert(key.clone(), *holder) {
                    self.flag(
                        Rule::Claims,
                        format_args!("{me} gave {key} to {holder} while {other} held it"),
                    );
                }
            }
            Event::Released(key, holder) => {
                let known = log.holders.remove(key);
                if known != Some(*holder) {
                    self.flag(
                        Rule::Claims,
                        format_args!("{me} released {key} from {holder}, which did not hold it"),
                    );
                }
            }
            Event::Rejoined => log.time = RoomTime::default(),
            _ => {}
        }
    }

    pub fn clock(&mut self, observer: usize, time: RoomTime) {
        let log = &mut self.logs[observer];
        let (me, before) = (log.id, std::mem::replace(&mut log.time, time));
        if time < before {
            self.flag(
                Rule::Clock,
                format_args!("the clock of {me} went back by {:?}", before - time),
            );
        }
    }

    /// `gone_since` says when a player that is gone could last have been heard by the observer.
    pub fn roster(
        &mut self,
        observer: usize,
        roster: &[Member],
        gone_since: impl Fn(PlayerId) -> Option<Micros>,
    ) {
        let me = self.logs[observer].id;
        let lowest_heard = roster.iter().find(|member| !member.is_faded);
        if !lowest_heard.is_some_and(|member| member.is_vip) {
            self.flag(
                Rule::Roster,
                format_args!("the VIP of {me} is not the lowest ID that it hears"),
            );
        }
        for member in roster {
            let allowed =
                GHOST_LIFE + if member.route == Some(Route::Gossip) { CARRIED_SLACK } else { 0 };
            if gone_since(member.id).is_some_and(|since| self.now - since > allowed) {
                self.flag(Rule::Ghost, format_args!("{me} still lists {}", member.id));
            }
        }
    }

    pub fn settled(&mut self, views: &[View]) {
        let live: BTreeSet<_> = views.iter().map(|view| view.id).collect();
        let Some(first) = views.first() else { return };
        for view in views {
            let me = view.id;
            if !view.roster.iter().eq(&live) || Some(&view.vip) != live.first() {
                let (listed, vip) = (view.roster.len(), view.vip);
                self.flag(
                    Rule::Roster,
                    format_args!(
                        "{me} lists {listed} of {} players, with {vip} as VIP",
                        live.len()
                    ),
                );
            }
            if let Some(claim) = view.claims.iter().find(|claim| !live.contains(&claim.holder)) {
                self.flag(
                    Rule::Claims,
                    format_args!(
                        "for {me}, {} is held by {}, which is gone",
                        claim.key, claim.holder
                    ),
                );
            }
            if view.claims != first.claims {
                self.flag(
                    Rule::Claims,
                    format_args!("{me} and {} disagree on who holds what", first.id),
                );
            }
            if view.facts != first.facts {
                self.flag(Rule::Facts, format_args!("{me} and {} know different facts", first.id));
            }
            for &(table, size) in &view.tables {
                let expected =
                    if ["links", "members", "slots"].contains(&table) { live.len() - 1 } else { 0 };
                if size != expected {
                    self.flag(Rule::Leak, format_args!("{me} has {size} {table}, not {expected}"));
                }
            }
        }
        let times = || views.iter().map(|view| view.time);
        let spread = times().max().unwrap_or_default() - times().min().unwrap_or_default();
        tracing::info!(?spread, "how far apart the clocks ended");
        if micros(spread) > micros(TICK) {
            self.flag(Rule::Clock, format_args!("clocks differ by {spread:?}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u8) -> PlayerId {
        PlayerId::from_bytes([number; 32])
    }

    fn referee() -> Referee {
        let mut referee = Referee::default();
        (0..2).for_each(|number| referee.add_host(id(number)));
        referee
    }

    fn member(number: u8, is_vip: bool) -> Member {
        Member {
            id: id(number),
            name: "".into(),
            is_me: false,
            is_vip,
            is_faded: false,
            route: Some(Route::Direct),
            round_trip: None,
            buffered_frames: 0,
        }
    }

    fn claim(holder: u8) -> Claim {
        Claim {
            key: "key".into(),
            holder: id(holder),
            since: RoomTime::default(),
            value: Vec::new(),
        }
    }

    /// The rules that two agreeing views break once the second has been changed.
    fn broken_by(change: impl FnOnce(&mut View)) -> Vec<String> {
        let view = |number| View {
            id: id(number),
            roster: vec![id(0), id(1)],
            vip: id(0),
            claims: vec![claim(1)],
            facts: vec![7],
            time: RoomTime::from_millis(1000),
            tables: vec![("members", 1), ("tombstones", 0)],
        };
        let mut views = [view(0), view(1)];
        change(&mut views[1]);
        let mut referee = referee();
        referee.settled(&views);
        rules(&referee)
    }

    fn rules(referee: &Referee) -> Vec<String> {
        referee.violations.iter().map(|text| text[..6].to_owned()).collect()
    }

    #[test]
    fn views_that_agree_break_no_rule() {
        assert_eq!(broken_by(|_| {}), [""; 0]);
    }

    #[test]
    fn a_missing_player_or_a_wrong_vip_breaks_rule_1() {
        assert_eq!(broken_by(|view| view.roster.truncate(1)), ["rule 1"]);
        assert_eq!(broken_by(|view| view.vip = id(1)), ["rule 1"]);
        let mut referee = referee();
        referee.roster(0, &[member(0, false), member(1, true)], |_| None);
        assert_eq!(rules(&referee), ["rule 1"]);
    }

    #[test]
    fn a_player_listed_past_the_timeout_breaks_rule_2() {
        let mut referee = referee();
        for now in [5_000_000, 6_000_000] {
            referee.now = now;
            referee.roster(0, &[member(0, true), member(1, false)], |other| {
                (other == id(1)).then_some(0)
            });
        }
        assert_eq!(rules(&referee), ["rule 2"]);
    }

    #[test]
    fn reaping_a_player_in_reach_breaks_rule_3() {
        let mut referee = referee();
        let reaped = Event::Left { id: id(1), name: "".into(), reason: Departure::Reaped };
        referee.event(0, &reaped, |_| false);
        referee.event(0, &reaped, |_| true);
        assert_eq!((rules(&referee), referee.false_reaps), (vec!["rule 3".to_owned()], 1));
    }

    #[test]
    fn two_holders_a_dead_holder_or_a_double_release_breaks_rule_4() {
        assert_eq!(broken_by(|view| view.claims = vec![claim(0)]), ["rule 4"]);
        assert_eq!(broken_by(|view| view.claims = vec![claim(9)]), ["rule 4", "rule 4"]);
        let mut referee = referee();
        let [claimed, released] =
            [Event::Claimed, Event::Released].map(|event| event("key".into(), id(1)));
        for event in [&claimed, &released, &released] {
            referee.event(0, event, |_| false);
        }
        assert_eq!(rules(&referee), ["rule 4"]);
    }

    #[test]
    fn an_invented_or_reordered_position_breaks_rule_5() {
        let mut referee = referee();
        (0..3).for_each(|x| referee.recorded(1, Pose::at(x, 0)));
        for (tick, x) in [(1, 1), (0, 0), (2, 5), (2, 2)] {
            referee.shown(0, 0, id(1), Tick(tick), Pose::at(x, 0));
        }
        assert_eq!(rules(&referee), ["rule 5", "rule 5"]);
    }

    #[test]
    fn a_table_that_stays_large_breaks_rule_6() {
        assert_eq!(broken_by(|view| view.tables[0].1 = 2), ["rule 6"]);
        assert_eq!(broken_by(|view| view.tables[1].1 = 1), ["rule 6"]);
    }

    #[test]
    fn clocks_that_differ_or_go_back_and_facts_that_differ_are_flagged() {
        assert_eq!(broken_by(|view| view.time = RoomTime::from_millis(1040)), ["rule 7"]);
        assert_eq!(broken_by(|view| view.facts = vec![8]), ["rule 8"]);
        let mut referee = referee();
        [5, 4].into_iter().for_each(|millis| referee.clock(0, RoomTime::from_millis(millis)));
        assert_eq!(rules(&referee), ["rule 7"]);
    }
}
