//! One match or log on the network. It tells the others our status, feeds them versions, and takes our
//! proposals to the leader. What the bytes mean is for `log.rs` and `matches.rs`.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;

use super::census::{Census, Colleague};
use super::directory::Directory;
use super::feed::{Assembly, Feed, Malformed};
use super::proposals::{Inbox, Outbox, Proposed};
use super::replica::Replica;
use super::versions::Version;
use crate::proto::budget::Priority;
use crate::proto::context::Context;
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::limits::{MAX_LOG_BYTES, MAX_MATCH_BYTES};
use crate::proto::members::scope::Scope;
use crate::proto::timers::Timer;
use crate::proto::wire::{
    Author, Enclosure, Fork, Name, Office, Opening, Packet, Part, PatchPage, Report, Stance,
    Standing, Status, Vote, Voter,
};
use crate::{Departure, DropReason, MatchId, PlayerId};

/// How often we look for a leader that has fallen silent.
const CHECK_PERIOD: Duration = Duration::from_millis(45);
/// How often a status is repeated in case a link has lost it, and how often a follower's is.
const REPEAT_PERIOD: Duration = Duration::from_secs(1);
const FOLLOWERS_PERIOD: Duration = Duration::from_secs(3);
/// With no leader for this long, whoever has the latest final version hands it on.
const INTERREGNUM: Duration = Duration::from_secs(1);
/// Versions go to one player no more often than this for each that is fed, which bounds the leader's upload.
const PAUSE_FOR_EACH: Duration = Duration::from_millis(4);
/// How long closing waits for what we have proposed or written to arrive.
const LONGEST_CLOSING: Duration = Duration::from_secs(3);

pub(super) struct Group {
    name: Name,
    opening: Opening,
    part: Part,
    place: Place,
    directory: Directory,
    outbox: Outbox,
    /// Our status, as we last told it.
    told: Option<Status>,
    repeating: Cooldown,
    closing_since: Option<Instant>,
}

enum Place {
    Outside(Stance),
    Inside(Box<Inside>),
}

struct Inside {
    id: MatchId,
    fork: Option<Fork>,
    replica: Replica,
    feeds: BTreeMap<Voter, Feed>,
    assembly: Assembly,
    inbox: Inbox,
}

/// Who we are in it.
impl Group {
    pub fn new(cx: &mut Context, name: Name, opening: Opening, part: Part) -> Self {
        Self {
            name,
            opening,
            part,
            place: Place::Outside(Stance::Seeks { held: None, abandoned: None }),
            directory: Directory::default(),
            outbox: Outbox::new(Author(cx.rng.random())),
            told: None,
            repeating: Cooldown::default(),
            closing_since: None,
        }
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn part(&self) -> Part {
        self.part
    }

    pub fn set_part(&mut self, part: Part) {
        self.part = part;
    }

    pub fn voter(&self, cx: &Context) -> Voter {
        Voter(cx.me, self.opening)
    }

    pub fn enter(&mut self, id: MatchId, fork: Option<Fork>, replica: Replica) {
        let (feeds, assembly, inbox) = Default::default();
        self.place = Place::Inside(Box::new(Inside { id, fork, replica, feeds, assembly, inbox }));
    }

    /// Gives up our votes for good, which makes us another voter.
    pub fn step_out(&mut self, scope: &Scope<'_>, stance: Stance) {
        let next = Opening(self.opening.0, self.opening.1 + 1);
        self.opening = next.max(fresh_opening(scope));
        self.place = Place::Outside(stance);
    }

    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Those who are shut out are told at once, or they would wait for a state that never comes.
    pub fn keep_apart(&mut self, scope: &mut Scope<'_>, held: Option<&Version>) {
        let (id, head) = (self.standing().map(|it| it.0), self.head().cloned());
        for player in self.directory.set_barrier(scope, id, head.as_deref().or(held)) {
            self.send(scope, player, None);
        }
    }

    pub fn replica(&self) -> Option<&Replica> {
        Some(&self.inside()?.replica)
    }

    pub fn head(&self) -> Option<&Arc<Version>> {
        self.replica()?.versions().head()
    }

    pub fn settled(&self) -> Option<&Arc<Version>> {
        self.replica()?.versions().settled()
    }

    pub fn standing(&self) -> Option<Standing> {
        let Inside { id, fork, .. } = *self.inside()?;
        Some(Standing(id, fork, self.settled().map_or(0, |version| version.weight)))
    }

    pub fn census(&self, scope: &Scope<'_>) -> Option<Census<'_>> {
        Some(self.directory.census(scope, self.voter(scope.cx), self.inside()?.id))
    }

    pub fn awaited(&self, scope: &Scope<'_>) -> Vec<PlayerId> {
        let both = self.replica().zip(self.census(scope));
        both.map(|(replica, census)| replica.awaited(scope.cx.now, &census)).unwrap_or_default()
    }

    fn inside(&self) -> Option<&Inside> {
        if let Place::Inside(inside) = &self.place { Some(inside) } else { None }
    }

    fn status(&self) -> Status {
        let stance = match &self.place {
            Place::Outside(stance) => *stance,
            Place::Inside(inside) => {
                let (replica, versions) = (&inside.replica, inside.replica.versions());
                let weight = versions.settled().map_or(0, |version| version.weight);
                Stance::Votes(Vote {
                    standing: Standing(inside.id, inside.fork, weight),
                    office: replica.office(),
                    promised: replica.promised(),
                    accepted: versions.head().map(|version| version.stamp),
                    settled: versions.settled().map(|version| version.stamp),
                    received: inside.assembly.received(),
                })
            }
        };
        Status(self.opening, self.part, stance)
    }
}

/// One that is later than any that this player has had.
pub(super) fn fresh_opening(scope: &Scope<'_>) -> Opening {
    Opening(*scope.incarnations.end(), scope.cx.now.micros() + 1)
}

/// Agreeing.
impl Group {
    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub fn outbox_mut(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Takes the next steps in electing and settling. If we lead, `lead` takes those of a leader.
    pub fn decide(
        &mut self,
        scope: &mut Scope<'_>,
        lead: impl Fn(&Scope<'_>, &mut Replica, &Census<'_>),
    ) {
        let me = self.voter(scope.cx);
        let Place::Inside(inside) = &mut self.place else { return };
        let (census, replica) = (self.directory.census(scope, me, inside.id), &mut inside.replica);
        replica.elect(scope, &census, self.part);
        replica.settle(&census);
        // A leader who is a quorum by itself can end a change of voters as soon as it has begun it.
        for _ in 0..2 {
            if replica.office() == Office::Leads {
                lead(scope, replica, &census);
                replica.settle(&census);
            }
        }
    }

    /// What waits to be written, if we lead and have room for another version.
    pub fn take_proposals(&mut self, cx: &Context) -> Option<Vec<Proposed>> {
        let Place::Inside(inside) = &mut self.place else { return None };
        let (replica, ballot) = (&inside.replica, inside.replica.promised());
        if replica.office() != Office::Leads || replica.versions().is_full() {
            return None;
        }
        while let Some(own) = self.outbox.take_due(cx.now, ballot, Duration::ZERO) {
            inside.inbox.add(ballot, cx.me, own);
        }
        Some(inside.inbox.take(ballot))
    }

    pub fn write(&mut self, change: impl FnOnce(&mut Version)) {
        if let Place::Inside(inside) = &mut self.place {
            inside.replica.write(change);
        }
    }
}

/// Telling and hearing.
impl Group {
    /// Sends all that has changed or is due.
    pub fn tell(&mut self, scope: &mut Scope<'_>) {
        let (status, now, others) = (self.status(), scope.cx.now, self.directory.ids());
        let (before, leader) =
            (self.told.replace(status), self.replica().and_then(Replica::leader));
        let followed = leader.filter(|leader| *leader != scope.cx.me);
        let is_repeated =
            self.repeating.is_ready(now, followed.map_or(REPEAT_PERIOD, |_| FOLLOWERS_PERIOD));
        let mut informed = self.feed(scope);
        informed.extend(self.propose(scope));
        if let Some(leader) = followed.filter(|_| is_repeated) {
            self.greet(scope, leader);
        }
        let is_due = |id: PlayerId| {
            let theirs = self.directory.get(id).and_then(Status::vote).zip(status.vote());
            let is_follower = theirs.is_some_and(|(theirs, ours)| {
                theirs.standing.0 == ours.standing.0 && theirs.office == Office::Follows
            });
            match leader {
                _ if before.is_some_and(|before| outline(before) != outline(status)) => true,
                None => is_repeated || before != Some(status),
                Some(_) => followed.is_none() && !is_follower && is_repeated,
            }
        };
        let due = Vec::from_iter(others.iter().filter(|id| !informed.contains(id) && is_due(**id)));
        // What we know of the others may be from before a split, and a follower repeats itself only to its leader.
        let enclosure = (leader.is_none() && is_repeated).then_some(Enclosure::Ask);
        due.into_iter().for_each(|id| self.send(scope, *id, enclosure.clone()));
        if before.is_none() {
            scope.members().into_iter().for_each(|id| self.greet(scope, id));
        }
        let is_alone = others.is_empty() && self.replica().is_some();
        let period = if is_alone { REPEAT_PERIOD } else { CHECK_PERIOD };
        scope.cx.set_timer(Timer::Agreement, now + period);
    }

    pub fn greet(&self, scope: &mut Scope<'_>, id: PlayerId) {
        self.send(scope, id, Some(Enclosure::Ask));
    }

    /// `is_trusted` says whether it may send us versions.
    pub fn on_report(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        report: Report,
        is_trusted: bool,
    ) {
        let Report(_, status, enclosure) = report;
        let is_new = self.directory.insert(from, status).is_none_or(|old| old.0 != status.0);
        if is_new || enclosure == Some(Enclosure::Ask) {
            self.send(scope, from, None);
        }
        let ours = self.standing().map(|standing| standing.0);
        let vote = status.vote().filter(|vote| Some(vote.standing.0) == ours);
        let Some(vote) = vote.filter(|_| self.directory.may_meet(scope, from)) else { return };
        match (enclosure, &mut self.place) {
            (Some(Enclosure::Page(page)), _) if is_trusted => {
                self.decide(scope, |_, _, _| {});
                if self.on_page(from, vote, page).is_err() {
                    scope.cx.strike(from, DropReason::Malformed);
                }
                self.decide(scope, |_, _, _| {});
                self.send(scope, from, None);
            }
            (Some(Enclosure::Page(_)), _) => scope.cx.strike(from, DropReason::Forged),
            (Some(Enclosure::Proposals(proposals)), Place::Inside(inside))
                if matches!(inside.replica.office(), Office::Leads | Office::Stands)
                    && status.1 != Part::Watches =>
            {
                let has_room = inside.inbox.add(inside.replica.promised(), from, proposals);
                if !has_room {
                    scope.cx.discard(from, DropReason::QueueFull);
                }
            }
            _ => {}
        }
    }

    pub fn forget(&mut self, scope: &Scope<'_>, id: PlayerId, reason: Departure) {
        self.directory.on_departure(id, reason);
        let head = self.head().cloned();
        self.directory.prune(scope, head.as_deref());
        if let Place::Inside(inside) = &mut self.place {
            inside.inbox.forget(id);
        }
    }

    fn on_page(&mut self, from: PlayerId, sender: &Vote, page: PatchPage) -> Result<(), Malformed> {
        let Place::Inside(inside) = &mut self.place else { return Ok(()) };
        let limit = if matches!(self.name, Name::Log(_)) { MAX_LOG_BYTES } else { MAX_MATCH_BYTES };
        let stamp = page.stamp;
        let Some(patch) = inside.assembly.add(from, page, limit)? else { return Ok(()) };
        let base = match patch.base.map(|base| inside.replica.versions().get(base)) {
            // We have moved on since, and our answer says where to.
            Some(None) => return Ok(()),
            base => base.flatten().map(Arc::as_ref),
        };
        let version = Version::patched(base, stamp, patch, limit).ok_or(Malformed)?;
        inside.replica.receive(version.into(), sender);
        Ok(())
    }

    /// Voters get the latest version, and the rest only final ones. Returns who has been sent our status.
    fn feed(&mut self, scope: &mut Scope<'_>) -> Vec<PlayerId> {
        let (me, now, status) = (self.voter(scope.cx), scope.cx.now, self.status());
        let Place::Inside(inside) = &mut self.place else { return Vec::new() };
        let Inside { id, replica, feeds, .. } = &mut **inside;
        let leads = replica.office() == Office::Leads;
        if !leads && (replica.time_without_leader(now) < INTERREGNUM || self.part == Part::Watches)
        {
            feeds.clear();
            return Vec::new();
        }
        let (census, versions) = (self.directory.census(scope, me, *id), replica.versions());
        let settled = versions.settled().map(|version| version.stamp);
        let is_better = |it: &Colleague<'_>| {
            it.part != Part::Watches && (it.vote.settled, it.id()) > (settled, me.0)
        };
        if !leads && census.heard().iter().any(is_better) {
            return Vec::new();
        }
        feeds.retain(|voter, _| scope.roster.contains(voter.0) && !census.has_gone(*voter));
        let (mut fed, pause) = (Vec::new(), PAUSE_FOR_EACH * census.heard().len() as u32);
        for &Colleague { voter, vote, .. } in census.heard() {
            let wanted = match versions.head().filter(|head| leads && head.electorate.has(voter)) {
                Some(head) => Some(head).filter(|head| vote.accepted < Some(head.stamp)),
                None => versions.settled().filter(|_| vote.settled < settled),
            };
            let feed = feeds.entry(voter).or_default();
            let page = feed.next_page(now, vote, wanted, versions);
            let priority = Priority::of_message(page.as_ref().map_or(0, |page| page.bytes.len()));
            let has_page = page.is_some();
            if !has_page && !feed.lacks_word_of(settled, vote) {
                continue;
            }
            let report = Report(self.name.clone(), status, page.map(Enclosure::Page));
            if scope.try_send(voter.0, Packet::Report(report.into()).encode(), priority).is_ok() {
                feed.note_told(settled);
                if has_page {
                    feed.note_sent(now, scope.round_trip(voter.0), pause);
                }
                fed.push(voter.0);
            }
        }
        fed
    }

    /// Returns the leader, if it has been sent anything.
    fn propose(&mut self, scope: &mut Scope<'_>) -> Option<PlayerId> {
        // Until we have a match's state, what waits may have been meant for another.
        self.settled()?;
        let replica = self.replica()?;
        let ballot = replica.promised();
        // A candidate is sent them with our promise, which saves a round trip.
        let leader = match replica.office() {
            Office::Follows => replica.leader()?,
            Office::Waits if self.outbox.waiting().len() > 0 => {
                let is_promised = |it: &&Colleague<'_>| {
                    (it.vote.office, it.vote.promised) == (Office::Stands, ballot)
                };
                self.census(scope)?.heard().iter().find(is_promised)?.id()
            }
            _ => return None,
        };
        let proposals = self.outbox.take_due(scope.cx.now, ballot, scope.round_trip(leader))?;
        self.send(scope, leader, Some(Enclosure::Proposals(proposals)));
        Some(leader)
    }

    fn send(&self, scope: &mut Scope<'_>, to: PlayerId, enclosure: Option<Enclosure>) {
        let report = match self.directory.may_meet(scope, to) {
            true => Report(self.name.clone(), self.status(), enclosure),
            false => {
                Report(self.name.clone(), Status(self.opening, self.part, Stance::Apart), None)
            }
        };
        scope.send(to, &Packet::Report(report.into()));
    }
}

/// The part of a status that everyone is told of at once.
fn outline(status: Status) -> impl PartialEq {
    let vote =
        status.vote().map(|it| (it.standing.0, it.office, it.promised, it.accepted.is_some()));
    (status.0, status.1, discriminant(&status.2), vote)
}

/// Closing.
impl Group {
    pub fn is_closing(&self) -> bool {
        self.closing_since.is_some()
    }

    pub fn set_closing(&mut self, now: Instant, is_closing: bool) {
        self.closing_since = is_closing.then(|| self.closing_since.unwrap_or(now));
    }

    /// Whether we are closing, and all that we have proposed or written is with the others.
    pub fn is_done(&self, scope: &Scope<'_>) -> bool {
        let Some(since) = self.closing_since else { return false };
        let Some((replica, census)) = self.replica().zip(self.census(scope)) else { return true };
        let head = self.head().map(|head| head.stamp);
        let is_behind = |it: &Colleague<'_>| it.vote.accepted < head;
        let is_needed = match replica.office() {
            Office::Leads => census.heard().iter().any(is_behind),
            _ => false,
        };
        let is_pending = self.outbox.waiting().len() > 0 && !census.heard().is_empty();
        !is_needed && !is_pending || scope.cx.now - since >= LONGEST_CLOSING
    }

    /// Tells the others that we will never vote again, so that they need not wait for us.
    pub fn say_goodbye(mut self, scope: &mut Scope<'_>) {
        let last = self
            .standing()
            .map(|it| (it.0, self.head().map(|head| head.stamp).unwrap_or_default()));
        self.place = Place::Outside(Stance::Left(last));
        self.directory.ids().into_iter().for_each(|id| self.send(scope, id, None));
    }
}
