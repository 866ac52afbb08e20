//! What is final. Matches and logs rest on one mechanism, which agrees on one version of some bytes after another.
//! This file keeps those that are open, and takes each packet to its own.

mod census;
mod dice;
mod directory;
mod feed;
mod group;
mod leading;
mod ledger;
mod log;
pub(crate) mod match_save;
mod matches;
mod proposals;
mod quorum;
mod record;
mod replica;
mod rivals;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use sha2::{Digest as _, Sha256};

use self::group::Group;
pub(crate) use self::log::Log;
pub(crate) use self::matches::{Match, Shown};
pub(crate) use self::record::Prediction;
use crate::proto::limits::{MAX_KEY, MAX_OPEN, MAX_REMEMBERED, MAX_SEATS};
use crate::proto::members::scope::{RoundRobin, Scope};
use crate::proto::timers::Timer;
use crate::proto::wire::{LogId, Name, Report};
use crate::{Departure, PlayerId, Refused, Seats, cbor};

#[derive(Default)]
pub(crate) struct Agreements {
    logs: BTreeMap<String, Log>,
    /// The logs that another has taken the name of. We have forgotten our votes in them, and shown our dice.
    replaced: BTreeSet<LogId>,
    matches: BTreeMap<String, Match>,
    greetings: RoundRobin,
}

/// The game's calls.
impl Agreements {
    pub fn seats(scope: &mut Scope<'_>, players: Vec<PlayerId>) -> Result<Seats, Refused> {
        let incarnation = |id| match scope.roster.get(id).filter(|member| member.is_shown()) {
            _ if id == scope.cx.me => Ok((id, *scope.incarnations.end())),
            Some(member) => Ok((id, member.profile.incarnation)),
            None => Err(Refused::Absent(id)),
        };
        let mut seen = BTreeSet::new();
        let seats = players.into_iter().filter(|id| seen.insert(*id)).map(incarnation);
        let seats = seats.collect::<Result<Vec<_>, _>>()?;
        if seats.len() > MAX_SEATS {
            return Err(Refused::TooMany("seats"));
        }
        Ok(Seats::new(scope.cx.rng.random(), seats))
    }

    pub fn open_log(
        &mut self,
        scope: &mut Scope<'_>,
        name: &str,
        seats: &Seats,
    ) -> Result<(), Refused> {
        match self.logs.get(name) {
            Some(log) if log.seats() == seats => return Ok(()),
            Some(_) if self.replaced.len() >= MAX_REMEMBERED => {
                return Err(Refused::TooMany("logs"));
            }
            Some(_) => {}
            None if self.logs.len() >= MAX_OPEN => return Err(Refused::TooMany("logs")),
            None => cbor::within(name.len(), "a name", MAX_KEY)?,
        }
        let mut bytes = Vec::new();
        cbor::append(&mut bytes, &(name, seats));
        let id = LogId::new(Sha256::digest(bytes).as_chunks().0[0]);
        if self.replaced.contains(&id) {
            return Err(Refused::Replaced);
        }
        let mut log = Log::new(scope, id, seats);
        log.advance(scope);
        if let Some(old) = self.logs.insert(name.into(), log) {
            self.replaced.insert(old.id());
            old.group.say_goodbye(scope);
        }
        Ok(())
    }

    /// `None` if another log has taken the name.
    pub fn log(&mut self, name: &str, seats: &Seats) -> Option<&mut Log> {
        self.logs.get_mut(name).filter(|log| log.seats() == seats)
    }

    pub fn open_match(
        &mut self,
        scope: &mut Scope<'_>,
        name: &str,
        plays: bool,
    ) -> Result<&mut Match, Refused> {
        if !self.matches.contains_key(name) {
            cbor::within(name.len(), "a name", MAX_KEY)?;
            if self.matches.values().filter(|it| !it.group.is_closing()).count() >= MAX_OPEN {
                return Err(Refused::TooMany("matches"));
            }
            let mut opened = Match::new(scope, name, plays);
            opened.advance(scope);
            self.matches.insert(name.into(), opened);
        }
        let opened = self.get_match(name);
        opened.group.set_closing(scope.cx.now, false);
        Ok(opened)
    }

    pub fn get_match(&mut self, name: &str) -> &mut Match {
        self.matches.get_mut(name).expect("a match is used only while it is open")
    }

    pub fn close_match(&mut self, scope: &mut Scope<'_>, name: &str) {
        if let Some(open) = self.matches.get_mut(name) {
            open.group.set_closing(scope.cx.now, true);
            scope.wake_soon(Timer::Agreement);
        }
    }
}

/// What the network does.
impl Agreements {
    pub(super) fn poll(&mut self, scope: &mut Scope<'_>) {
        self.logs.values_mut().for_each(|log| log.advance(scope));
        self.matches.values_mut().for_each(|open| open.advance(scope));
        self.say_goodbyes(scope, Group::is_done);
        // A first greeting may have been lost.
        if self.groups().next().is_some()
            && let Some(id) = self.greetings.due(scope, Timer::Agreement, false)
        {
            let strangers = self.groups().filter(|group| !group.directory().ids().contains(&id));
            strangers.for_each(|group| group.greet(scope, id));
        }
    }

    pub(super) fn on_report(&mut self, scope: &mut Scope<'_>, from: PlayerId, report: Report) {
        if let Name::Match(name) = &report.0 {
            let Some(open) = self.matches.get_mut(name) else { return };
            open.group.on_report(scope, from, report, true);
            open.advance(scope);
        } else if let Some(log) = self.logs.values_mut().find(|it| *it.group.name() == report.0) {
            let (is_seated, mut report) = (log.is_seated(from), report);
            if !is_seated {
                report.1.demote();
            }
            log.group.on_report(scope, from, report, is_seated);
            log.advance(scope);
        }
    }

    pub(super) fn greet(&self, scope: &mut Scope<'_>, id: PlayerId) {
        self.groups().for_each(|group| group.greet(scope, id));
    }

    pub(super) fn forget(&mut self, scope: &mut Scope<'_>, id: PlayerId, reason: Departure) {
        self.groups_mut().for_each(|group| group.forget(scope, id, reason));
        scope.wake_soon(Timer::Agreement);
    }

    /// The game has left.
    pub(super) fn close_all(&mut self, scope: &mut Scope<'_>) {
        self.groups_mut().for_each(|group| group.set_closing(scope.cx.now, true));
        self.poll(scope);
    }

    #[cfg(target_family = "wasm")]
    pub(super) fn leave_at_once(&mut self, scope: &mut Scope<'_>) {
        self.say_goodbyes(scope, |_, _| true);
    }

    pub(super) fn closing_count(&self) -> usize {
        self.groups().filter(|group| group.is_closing()).count()
    }

    pub(super) fn watcher_count(&self) -> usize {
        self.groups().map(|group| group.directory().ids().len()).max().unwrap_or(0)
    }

    fn say_goodbyes(&mut self, scope: &mut Scope<'_>, is_due: fn(&Group, &Scope<'_>) -> bool) {
        let logs =
            self.logs.extract_if(.., |_, log| is_due(&log.group, scope)).map(|(_, log)| log.group);
        let matches = self.matches.extract_if(.., |_, open| is_due(&open.group, scope));
        for group in Vec::from_iter(logs.chain(matches.map(|(_, open)| open.group))) {
            group.say_goodbye(scope);
        }
    }

    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.logs.values().map(|log| &log.group).chain(self.matches.values().map(|it| &it.group))
    }

    fn groups_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        let logs = self.logs.values_mut().map(|log| &mut log.group);
        logs.chain(self.matches.values_mut().map(|it| &mut it.group))
    }
}
