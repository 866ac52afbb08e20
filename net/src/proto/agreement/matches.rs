//! One name's match: finding or beginning it, waiting for it, and handing its work to the game.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use serde_bytes::ByteBuf;

use super::group::{Group, fresh_opening};
use super::match_save::Save;
use super::quorum::Tie;
use super::record::{Outcome, Prediction, Record, Step};
use super::replica::Replica;
use super::versions::Version;
use super::{leading, rivals};
use crate::proto::context::Effect;
use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_PENDING, MAX_REFUSALS};
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Ballot, Electorate, Fork, Name, Office, Part, Stamp, Stance, Standing};
use crate::{Event, Illegal, MatchId, Notice, Overturned, PlayerId, Refused, TICK};

/// How long we ask around before we begin a match, beside two round trips.
const ASKING: Duration = Duration::from_millis(300);
/// A game that has not asked for the match for this long is not running its rules.
const STALL: Duration = Duration::from_secs(1);
/// How long we stay in a match whose state nobody offers.
const UNSERVED: Duration = Duration::from_secs(2);

pub(crate) struct Match {
    pub(super) group: Group,
    name: Arc<str>,
    /// What the game is shown. It outlasts the match that it is of, until the next has a state.
    shown: Option<Arc<Shown>>,
    /// What we would begin a match from.
    held: Option<Held>,
    abandoned: Option<MatchId>,
    /// When we last entered a match or left one.
    moved_at: Instant,
    /// When the game last asked to play, and when it last ran the rules.
    used_at: Instant,
    stepped: Option<(Instant, Ballot)>,
    refused: VecDeque<(ByteBuf, Illegal)>,
}

/// A final version, with its record decoded once.
pub(crate) struct Shown {
    standing: Standing,
    version: Arc<Version>,
    record: Record,
    state_length: usize,
}

impl Shown {
    pub fn id(&self) -> MatchId {
        self.standing.0
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The bytes of the game's state, which are none until the rules have first run.
    pub fn state(&self) -> &[u8] {
        &self.version.body[self.version.body.len() - self.state_length..]
    }
}

struct Held {
    standing: Standing,
    /// `None` for a save.
    fork: Option<Fork>,
    version: Arc<Version>,
}

/// The game's calls.
impl Match {
    /// `is_foreign` says that the game can't read the state.
    pub fn attend(&mut self, scope: &mut Scope<'_>, plays: bool, is_foreign: bool) {
        let part = if plays && !is_foreign { Part::Plays } else { Part::Watches };
        self.used_at = scope.cx.now;
        if is_foreign {
            scope.cx.push(Effect::Notify(Notice::OtherState));
        }
        if self.group.part() != part {
            self.group.set_part(part);
            self.advance(scope);
        }
    }

    pub fn shown(&self) -> Option<Arc<Shown>> {
        self.shown.clone()
    }

    pub fn leader(&self) -> Option<PlayerId> {
        self.group.replica()?.leader()
    }

    pub fn awaited(&self, scope: &Scope<'_>) -> Vec<PlayerId> {
        self.group.awaited(scope)
    }

    pub fn prediction(&self, scope: &Scope<'_>) -> Prediction {
        let outbox = self.group.outbox();
        Prediction {
            me: scope.cx.me,
            author: outbox.author(),
            pending: outbox.waiting().map(|(number, body)| (number, body.clone())).collect(),
            next_number: outbox.next_number(),
            now: scope.time,
        }
    }

    pub fn check_room(&self, scope: &Scope<'_>) -> Result<(), Refused> {
        if self.group.part() == Part::Watches {
            Err(Refused::NotSeated)
        } else if !self.awaited(scope).is_empty() {
            Err(Refused::Waiting)
        } else if self.group.outbox().waiting().len() >= MAX_PENDING {
            Err(Refused::TooFast)
        } else {
            Ok(())
        }
    }

    pub fn propose(&mut self, scope: &mut Scope<'_>, body: Vec<u8>) {
        self.group.outbox_mut().push(body);
        self.group.tell(scope);
    }

    pub fn take_refused(&mut self) -> Vec<(ByteBuf, Illegal)> {
        self.refused.drain(..).collect()
    }

    /// The work for the game's rules, if we lead. What comes of it is for [`Self::finish`].
    pub fn take_step(&mut self, scope: &mut Scope<'_>) -> Option<Step> {
        let (replica, part, now) = (self.group.replica()?, self.group.part(), scope.cx.now);
        if replica.office() != Office::Leads || part != Part::Plays {
            return None;
        }
        let census = self.group.census(scope)?;
        if leading::heir(scope, replica, &census, part).is_some() {
            return None;
        }
        let (head, ballot, id) =
            (self.group.head()?.clone(), replica.promised(), self.group.standing()?.0);
        let (record, state) = match self.shown.as_deref() {
            Some(shown) if Arc::ptr_eq(&shown.version, &head) => {
                (shown.record.clone(), shown.state())
            }
            _ => Record::split(&head.body)?,
        };
        let players = leading::players(
            scope,
            (id, replica),
            self.group.directory(),
            &census,
            record.players(),
        );
        let proposals = self.group.take_proposals(scope.cx)?;
        if proposals.is_empty() && self.stepped.is_some_and(|(at, _)| now - at < TICK / 2) {
            return None;
        }
        self.stepped = Some((now, ballot));
        let seed = scope.cx.rng.random();
        Some(Step { record, state: state.to_vec(), players, proposals, now: scope.time, seed })
    }

    /// If we have lost the lead meanwhile, the proposals are sent to the next leader.
    pub fn finish(&mut self, scope: &mut Scope<'_>, Outcome { body, players, gain }: Outcome) {
        if self.group.replica().map(Replica::promised) != self.stepped.map(|(_, ballot)| ballot) {
            return;
        }
        let names_lan_only = players.into_iter().any(|id| scope.roster.is_lan_only(id));
        self.group.write(|next| {
            next.is_lan_only |= names_lan_only;
            (next.body, next.weight) = (body.into(), next.weight.saturating_add(gain));
        });
        self.advance(scope);
    }

    /// Stops waiting, if we wait.
    pub fn go_on(&mut self, scope: &mut Scope<'_>) {
        if !self.awaited(scope).is_empty() {
            self.abandon(scope);
            self.advance(scope);
        }
    }

    pub fn save(&self, scope: &Scope<'_>) -> Option<Save> {
        let shown = self.shown.as_ref().filter(|shown| !shown.state().is_empty())?;
        let (version, body) =
            (&shown.version, shown.record.clone().resumed(scope.time).join(shown.state()));
        Some(Save {
            weight: version.weight,
            is_lan_only: version.is_lan_only,
            body: ByteBuf::from(body),
        })
    }

    pub fn load(&mut self, scope: &mut Scope<'_>, save: &Save) -> Result<(), Refused> {
        let mut weight = save.weight;
        match &self.shown {
            Some(shown) if shown.record.has_begun() => return Err(Refused::UnderWay),
            Some(shown) => {
                weight = weight.max(shown.version.weight.saturating_mul(2).saturating_add(64))
            }
            None => {}
        }
        let (record, state) = Record::split(&save.body).ok_or(Refused::UnderWay)?;
        let body = record.resumed(scope.time).join(state);
        let version = Version {
            weight,
            is_lan_only: save.is_lan_only,
            ..first_version(scope, &self.group, body)
        };
        let standing = Standing(MatchId(scope.cx.rng.random()), None, weight);
        self.held = Some(Held { standing, fork: None, version: version.into() });
        self.seek(scope);
        self.advance(scope);
        Ok(())
    }
}

fn first_version(scope: &Scope<'_>, group: &Group, body: Vec<u8>) -> Version {
    Version {
        stamp: Stamp::default(),
        electorate: Electorate { voters: vec![group.voter(scope.cx)], outgoing: Vec::new() },
        weight: 0,
        is_lan_only: scope.cx.is_lan_only,
        body: body.into(),
    }
}

/// What the network does.
impl Match {
    pub(super) fn new(scope: &mut Scope<'_>, name: &str, plays: bool) -> Self {
        let (opening, part) =
            (fresh_opening(scope), if plays { Part::Plays } else { Part::Watches });
        let (shown, held, abandoned, stepped, refused) = Default::default();
        Self {
            group: Group::new(scope.cx, Name::Match(name.into()), opening, part),
            name: name.into(),
            shown,
            held,
            abandoned,
            moved_at: scope.cx.now,
            used_at: scope.cx.now,
            stepped,
            refused,
        }
    }

    pub(super) fn advance(&mut self, scope: &mut Scope<'_>) {
        let is_stalled = self.group.is_closing() || scope.cx.now - self.used_at > STALL;
        if is_stalled && self.group.part() == Part::Plays {
            self.group.set_part(Part::Idles);
        }
        self.keep_apart(scope);
        if self.group.replica().is_none() && !self.group.is_closing() {
            self.find(scope);
        }
        let part = self.group.part();
        self.group
            .decide(scope, |scope, replica, census| leading::lead(scope, replica, census, part));
        self.show(scope);
        if !self.group.is_closing() {
            self.review(scope);
        }
        self.keep_apart(scope);
        self.group.tell(scope);
    }

    fn keep_apart(&mut self, scope: &mut Scope<'_>) {
        self.group.keep_apart(scope, self.held.as_ref().map(|held| &*held.version));
    }

    /// Joins a match, or begins one.
    fn find(&mut self, scope: &mut Scope<'_>) {
        let directory = self.group.directory();
        let live = rivals::best(directory, scope, |office, _| office == Office::Leads);
        let found = match &self.held {
            Some(held) => {
                live.filter(|it| it.is_kin_of(held.standing) || it.outranks(held.standing))
            }
            None => live.or(rivals::best(directory, scope, |_, id| Some(id) != self.abandoned)),
        };
        if let Some(standing) = found {
            return self.join(scope, standing);
        }
        let round_trips = scope.roster.iter().map(|(id, _)| ASKING + scope.round_trip(id) * 2);
        let turns = 1 + 2 * rivals::founders_ahead(directory, scope, self.offer());
        let is_due = scope.cx.now - self.moved_at >= round_trips.max().unwrap_or_default() * turns;
        if is_due && scope.is_caught_up && self.group.part() != Part::Watches {
            self.begin(scope);
        } else if !scope.is_caught_up {
            self.moved_at = self.moved_at.max(scope.cx.now.earlier_by(ASKING));
        }
    }

    fn join(&mut self, scope: &mut Scope<'_>, Standing(id, fork, _): Standing) {
        tracing::debug!(name = &*self.name, %id, "joining a match");
        self.group.enter(id, fork, Replica::new(scope.cx, Tie::GoesToLowest, None));
        self.moved_at = scope.cx.now;
    }

    fn begin(&mut self, scope: &mut Scope<'_>) {
        let (id, fork) =
            (MatchId(scope.cx.rng.random()), self.held.as_ref().and_then(|held| held.fork));
        tracing::debug!(name = &*self.name, %id, ?fork, "beginning a match");
        let fresh = Record::new(scope.cx.rng.random(), scope.time).join(&[]);
        let mut first = first_version(scope, &self.group, fresh);
        if let Some(Held { version, .. }) = &self.held {
            (first.body, first.weight) = (version.body.clone(), version.weight);
            first.is_lan_only |= version.is_lan_only;
        }
        self.group.enter(id, fork, Replica::new(scope.cx, Tie::GoesToLowest, Some(first)));
        self.moved_at = scope.cx.now;
    }

    /// Leaves a match that another has replaced, or that can't go on.
    fn review(&mut self, scope: &mut Scope<'_>) {
        let (Some(replica), Some(ours)) = (self.group.replica(), self.group.standing()) else {
            return;
        };
        let (directory, now) = (self.group.directory(), scope.cx.now);
        if self.group.settled().is_none() {
            let is_offered = rivals::best(directory, scope, |_, id| id == ours.0).is_some();
            if !is_offered && now - self.moved_at >= UNSERVED {
                self.seek(scope);
            }
            return;
        } else if replica.office() == Office::Follows {
            return;
        }
        let rival =
            rivals::best(directory, scope, |office, id| office == Office::Leads && id != ours.0);
        if let Some(rival) = rival.filter(|rival| rival.outranks(ours)) {
            self.hold();
            self.seek(scope);
            return self.join(scope, rival);
        }
        let is_beyond_repair =
            self.group.census(scope).is_some_and(|it| replica.is_beyond_repair(&it));
        let is_abandoned =
            rivals::is_abandoned(directory, scope, ours.0) && !self.awaited(scope).is_empty();
        if is_beyond_repair || is_abandoned {
            self.abandon(scope);
        }
    }

    fn abandon(&mut self, scope: &Scope<'_>) {
        self.abandoned = self.group.standing().map(|standing| standing.0);
        self.hold();
        self.seek(scope);
    }

    /// Our latest version may be final elsewhere, so a match that goes on from ours begins with that.
    fn hold(&mut self) {
        if let Some((standing, version)) = self.group.standing().zip(self.group.head().cloned()) {
            let (fork, standing) = (
                Some(standing.fork_at(version.stamp)),
                Standing(standing.0, standing.1, version.weight),
            );
            self.held = Some(Held { standing, fork, version });
        }
    }

    fn seek(&mut self, scope: &Scope<'_>) {
        self.group.step_out(scope, Stance::Seeks { held: self.offer(), abandoned: self.abandoned });
        self.moved_at = scope.cx.now;
    }

    fn offer(&self) -> Option<(Standing, Stamp)> {
        self.held.as_ref().map(|held| (held.standing, held.version.stamp))
    }

    /// Gives the game the latest final version, and the verdicts on its actions.
    fn show(&mut self, scope: &mut Scope<'_>) {
        let (Some(standing), Some(version)) =
            (self.group.standing(), self.group.settled().cloned())
        else {
            return;
        };
        let old = self.shown.as_deref();
        // One who comes back to a match may be offered less than it has seen.
        let is_seen =
            |old: &Shown| old.standing.0 == standing.0 && old.version.stamp >= version.stamp;
        if old.is_some_and(is_seen) {
            return;
        }
        let Some((record, state)) = Record::split(&version.body) else { return };
        let state_length = state.len();
        let replaced = old.filter(|old| !standing.continues(old.standing.0, old.version.stamp));
        if replaced
            .is_some_and(|old| old.record.has_begun() || self.group.outbox().waiting().len() > 0)
        {
            scope.cx.emit(Event::Overturned(Overturned::Match { name: self.name.clone() }));
        }
        let (author, is_replaced) = (self.group.outbox().author(), replaced.is_some());
        let verdict = |number| {
            let lost =
                is_replaced.then(|| Err("Another match has taken the place of that one".into()));
            record.verdict(author, number).or(lost)
        };
        while let Some((number, body)) =
            self.group.outbox_mut().retire_if(|it| verdict(it).is_some())
        {
            if let Some(Err(illegal)) = verdict(number) {
                if self.refused.len() == MAX_REFUSALS {
                    self.refused.pop_front();
                }
                self.refused.push_back((body, illegal));
            }
        }
        self.shown = Some(Arc::new(Shown { standing, version, record, state_length }));
        (self.held, self.abandoned) = (None, None);
    }
}
