//! A hosted room's organisers and their orders. Every member holds all the records and checks each signature, so
//! orders stay in force when their authors have gone. Each shows a digest of its records as a value, and asks one
//! whose digest differs.

mod grants;
mod porter;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_bytes::{ByteBuf, Bytes};
use sha2::{Digest, Sha256};

use self::grants::Grants;
use self::porter::Porter;
use super::context::{Effect, To};
use super::guest_list::GuestList;
use super::instant::{Cooldown, Instant, WallTime};
use super::limits::MAX_ORGANISERS;
use super::members::scope::Scope;
use super::table::{Key, Table};
use super::timers::Timer;
use super::wire::{Entry, OrderRecord, OrderTime, Orders, Packet, Signature, SignedOrders, Value};
use crate::find::charter::{ChainLink, Charter, Founding, LAST_GENERATION, Proven, Seed};
use crate::find::code::Code;
use crate::player::sealed::{Seal, Sealed};
use crate::{Config, Door, DropReason, Identity, Knock, PlayerId, Refused, cbor};

/// The value that holds the digest, and the purpose of what is sealed.
const RECORDS: &str = "hobnob/organisers";
const SAVE_LABEL: &[u8] = b"hobnob-orders 1\n";

const POLL: Duration = Duration::from_millis(200);
/// How often one member is asked, answered, or has a charter checked, which is slow.
const EXCHANGE: Duration = Duration::from_secs(1);
const SLOW_CHECK: Duration = Duration::from_secs(2);
const KNOCK_REPORT: Duration = Duration::from_secs(2);
/// Time for a removal to reach the player that it puts out, and then for all to have shut that player out.
const NOTICE: Duration = Duration::from_secs(1);
const RENEWAL: Duration = Duration::from_millis(1600);
/// An organiser who comes back looks for the room under the old secret before it renews that, since nobody could
/// follow it otherwise. If there are other organisers, it gives up after this long: they may have renewed it.
const SEARCH: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Organisers {
    /// The room's name, if it has a code and the game has asked for organisers.
    room: Option<String>,
    /// Until we have named ourselves.
    founding: Option<Founding>,
    proven: Option<Proven>,
    grants: Grants,
    porter: Porter,
    /// What the links have been told.
    guest_list: Option<GuestList>,
    /// When we learnt of each removal, and those that we have carried out.
    removals: BTreeMap<PlayerId, Instant>,
    shut_out: BTreeSet<PlayerId>,
    /// `None` once we have found the room.
    search_ends: Option<Instant>,
    members: BTreeMap<PlayerId, Exchange>,
    reporting: Cooldown,
    digest: [u8; 8],
    is_alone: bool,
}

#[derive(Default)]
struct Exchange {
    asking: Cooldown,
    answering: Cooldown,
    checking: Cooldown,
}

/// What the game asks.
impl Organisers {
    /// The one who pressed Host comes first.
    pub fn all(&self) -> &[PlayerId] {
        self.grants.organisers()
    }

    pub fn has_named(&self, by: PlayerId, id: PlayerId) -> bool {
        self.grants.signed_by(by).is_some_and(|signed| signed.named.contains_key(&id))
    }

    pub fn is_removed(&self, id: PlayerId) -> bool {
        self.grants.in_force().removed.contains_key(&id)
    }

    pub fn value(&self, key: &str) -> Option<&[u8]> {
        self.grants.in_force().values.get(key).map(|(_, value)| &value[..])
    }

    pub fn door(&self) -> Door {
        self.porter.door(&self.grants)
    }

    pub fn lets_in(&self, id: PlayerId) -> bool {
        self.guest_list.as_ref().is_some_and(|list| list.ids.contains(&id))
    }

    pub fn digest(&self) -> u64 {
        u64::from_be_bytes(self.digest)
    }

    /// Those whom we may let in.
    pub fn knocks(&self, me: PlayerId) -> Vec<Knock> {
        let is_organiser = self.all().contains(&me);
        let shows = |list: &&GuestList| self.may_answer(me) && !(list.is_locked && is_organiser);
        let list = self.guest_list.as_ref().filter(shows);
        list.map(|list| self.porter.knocks(list)).unwrap_or_default()
    }

    fn may_answer(&self, me: PlayerId) -> bool {
        self.all().contains(&me) || self.porter.ordered(&self.grants).is_none() || self.is_alone
    }
}

/// What an organiser does.
impl Organisers {
    pub fn name(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        id: PlayerId,
    ) -> Result<(), Refused> {
        let seed = self.seed(scope).ok_or(Refused::NotOrganiser)?;
        if self.all().contains(&id) {
            return Ok(());
        } else if self.all().len() >= MAX_ORGANISERS {
            return Err(Refused::TooMany("organisers"));
        }
        let me = scope.cx.identity().clone();
        let sealed = seal(scope, &me, id, &seed).filter(|_| scope.roster.is_shown(id));
        let sealed = sealed.ok_or(Refused::Absent(id))?;
        self.order(scope, wall.millis(), |signed, _| drop(signed.named.insert(id, sealed)))
    }

    pub fn dismiss(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        id: PlayerId,
    ) -> Result<(), Refused> {
        self.order(scope, wall.millis(), |signed, stamp| {
            if signed.named.remove(&id).is_some() {
                signed.orders.let_in.insert(id, stamp);
            }
        })
    }

    pub fn remove(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        id: PlayerId,
    ) -> Result<(), Refused> {
        if self.all().contains(&id) {
            return Err(Refused::IsOrganiser(id));
        }
        let generation = self.proven.map_or(0, |proven| proven.charter.link.generation);
        // With no new secret left, only the door can keep it from coming back under another key.
        if generation == LAST_GENERATION && self.door() == Door::Open {
            self.set_door(scope, wall, Door::Knock)?;
        }
        self.order(scope, wall.millis(), |signed, stamp| {
            signed.orders.removed.entry(id).or_insert((stamp, generation));
        })
    }

    pub fn set_door(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        door: Door,
    ) -> Result<(), Refused> {
        self.porter.follow(scope);
        let present = Vec::from_iter(self.porter.present().filter(|_| door != Door::Open));
        let overrules = self.porter.has_had_many_guesses();
        self.order(scope, wall.millis(), |signed, stamp| {
            signed.orders.door = Some((stamp, door, overrules));
            signed.orders.let_in.extend(present.into_iter().map(|id| (id, stamp)));
        })
    }

    pub fn let_in(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        ids: &[PlayerId],
    ) -> Result<(), Refused> {
        if self.door() == Door::Open {
            return Ok(());
        } else if self.may_answer(scope.cx.me) && !self.all().contains(&scope.cx.me) {
            ids.iter().for_each(|&id| self.porter.let_in(scope.cx.now, &self.grants, id));
            self.publish(scope);
            return Ok(());
        }
        self.order(scope, wall.millis(), |signed, stamp| {
            signed.orders.let_in.extend(ids.iter().map(|&id| (id, stamp)));
        })
    }

    pub fn set_value(
        &mut self,
        scope: &mut Scope<'_>,
        wall: WallTime,
        key: &str,
        value: Vec<u8>,
    ) -> Result<(), Refused> {
        self.order(scope, wall.millis(), |signed, stamp| {
            signed.orders.values.insert(key.into(), (stamp, value.into()));
        })
    }

    /// Signs all that is in force, with a change. So nothing lapses when another organiser is dismissed.
    fn order(
        &mut self,
        scope: &mut Scope<'_>,
        earliest: OrderTime,
        change: impl FnOnce(&mut SignedOrders, OrderTime),
    ) -> Result<(), Refused> {
        let me = scope.cx.identity().clone();
        if !self.all().contains(&me.id()) {
            return Err(Refused::NotOrganiser);
        }
        let in_force = self.grants.in_force();
        let stamp = earliest.max(in_force.stamp.saturating_add(1));
        let named = self.grants.signed_by(me.id()).map(|ours| ours.named.clone());
        let mut signed =
            unsigned(me.id(), named.unwrap_or_default(), Orders { stamp, ..in_force.clone() });
        change(&mut signed, stamp);
        grants::trim(&mut signed.orders);
        self.sign(scope, &me, signed);
        Ok(())
    }

    fn sign(&mut self, scope: &mut Scope<'_>, key: &Identity, mut signed: SignedOrders) {
        signed.signature = (scope.cx.signatures.sign)(key, &signed.signed_bytes(scope.cx.room));
        self.grants.insert(signed);
        self.publish(scope);
    }

    fn publish(&mut self, scope: &mut Scope<'_>) {
        for record in self.records() {
            scope.cx.send(To::Room, Packet::Record(Box::new(record)).encode());
        }
        self.carry_out(scope);
    }

    /// The chain's seed, if an organiser has handed it to us.
    fn seed(&self, scope: &Scope<'_>) -> Option<Seed> {
        let (me, link) = (scope.cx.identity(), self.proven?.charter.link);
        self.grants.all().find_map(|signed| {
            let seal = Seal { purpose: RECORDS, from: signed.author, to: me.id() };
            let seed = seal.open(me, signed.named.get(&me.id())?)?.try_into().ok()?;
            (ChainLink::of(seed, link.generation) == link).then_some(seed)
        })
    }
}

/// Keeping the records from one evening to the next.
impl Organisers {
    pub fn save(&self, scope: &mut Scope<'_>) -> Option<Vec<u8>> {
        self.room.as_ref()?;
        let (mut plain, mut save, me) =
            (Vec::new(), SAVE_LABEL.to_vec(), scope.cx.identity().clone());
        cbor::append(&mut plain, &self.records());
        cbor::append(&mut save, &seal(scope, &me, me.id(), &plain)?);
        Some(save)
    }

    pub fn restore(&mut self, scope: &mut Scope<'_>, save: &[u8]) -> Option<()> {
        self.room.as_ref()?;
        let (me, sealed) = (scope.cx.me, cbor::decode(save.strip_prefix(SAVE_LABEL)?)?);
        let plain = Seal { purpose: RECORDS, from: me, to: me }.open(scope.cx.identity(), &sealed);
        self.porter.follow(scope);
        for record in cbor::decode::<Vec<OrderRecord>>(&plain?)? {
            self.take(scope, me, record);
        }
        self.search_ends = Some(scope.cx.now + SEARCH);
        self.carry_out(scope);
        Some(())
    }
}

/// Packets and timers.
impl Organisers {
    pub(super) fn new(config: &Config) -> Self {
        let code = config.code().filter(|_| config.has_organisers);
        let founding = config.founding.as_deref().filter(|it| Some(it.proven.code()) == code);
        Self { room: code.map(Code::room), founding: founding.cloned(), ..Self::default() }
    }

    pub(super) fn on_record(&mut self, scope: &mut Scope<'_>, from: PlayerId, record: OrderRecord) {
        if self.room.is_none() {
            return;
        }
        let (now, exchange) = (scope.cx.now, self.members.entry(from).or_default());
        match record {
            OrderRecord::Query if exchange.answering.is_ready(now, EXCHANGE / 2) => {
                for record in self.records() {
                    scope.send(from, &Packet::Record(Box::new(record)));
                }
            }
            OrderRecord::Charter(_) if !exchange.checking.is_ready(now, SLOW_CHECK) => {}
            record => {
                self.take(scope, from, record);
                self.carry_out(scope);
            }
        }
    }

    fn take(&mut self, scope: &mut Scope<'_>, from: PlayerId, record: OrderRecord) {
        match record {
            OrderRecord::Charter(charter) if self.proven.is_none() => {
                self.take_charter(scope, from, charter)
            }
            OrderRecord::Orders(signed) if self.grants.is_news(&signed) => {
                let bytes = signed.signed_bytes(scope.cx.room);
                match scope.cx.verify(signed.author, &bytes, &signed.signature) {
                    true => self.grants.insert(signed),
                    false => scope.cx.strike(from, DropReason::Forged),
                }
            }
            OrderRecord::Latest(link, guesswork) => {
                link.into_iter().for_each(|link| self.advance(scope, link));
                self.porter.merge(guesswork);
            }
            OrderRecord::Knocks(knocks) => self.porter.hear_knocks(scope.cx.now, knocks),
            OrderRecord::Query | OrderRecord::Charter(_) | OrderRecord::Orders(_) => {}
        }
    }

    fn take_charter(&mut self, scope: &mut Scope<'_>, from: PlayerId, charter: Charter) {
        let code = self.room.as_ref().and_then(|room| Code::of(room, scope.secret()));
        self.proven = code.and_then(|code| Proven::check(charter, code));
        let Some(proven) = self.proven else { return scope.cx.discard(from, DropReason::Forged) };
        self.grants = Grants::from_founder(charter.founder);
        if Some(proven.code()) != code {
            scope.cx.push(Effect::ChangeSecret(proven.code().secret()));
        }
    }

    fn advance(&mut self, scope: &mut Scope<'_>, link: ChainLink) {
        let Some(proven) = &mut self.proven else { return };
        if proven.advance(link) {
            let removed = self.grants.in_force().removed.keys();
            let new = removed.filter(|id| self.shut_out.insert(**id));
            new.for_each(|&id| scope.cx.push(Effect::ShutOut(id)));
            scope.cx.push(Effect::ChangeSecret(proven.code().secret()));
        }
    }

    fn records(&self) -> Vec<OrderRecord> {
        let charter = self.proven.map(|proven| proven.charter);
        let latest =
            OrderRecord::Latest(charter.map(|it| it.link), self.porter.guesswork().clone());
        let orders = self.grants.all().cloned().map(OrderRecord::Orders);
        charter.map(OrderRecord::Charter).into_iter().chain(orders).chain([latest]).collect()
    }

    /// Has the links do as the records now say.
    fn carry_out(&mut self, scope: &mut Scope<'_>) {
        let (now, removed) = (scope.cx.now, &self.grants.in_force().removed);
        self.removals.retain(|id, _| removed.contains_key(id));
        self.shut_out.retain(|id| removed.contains_key(id));
        for &id in removed.keys() {
            let since = *self.removals.entry(id).or_insert(now);
            let is_due = now - since >= NOTICE || !scope.roster.contains(id);
            if is_due && self.shut_out.insert(id) {
                scope.cx.push(Effect::ShutOut(id));
            }
        }
        let list = self.porter.guest_list(&self.grants);
        if list != self.guest_list {
            self.guest_list.clone_from(&list);
            scope.cx.push(Effect::GuestList(list));
        }
    }

    pub(super) fn poll(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        if self.room.is_none() {
            return;
        }
        scope.cx.set_timer(Timer::Organisers, scope.cx.now + POLL);
        self.is_alone = scope.members().is_empty();
        self.porter.follow(scope);
        self.found(scope);
        self.carry_out(scope);
        self.renew_secret(scope);
        self.report_knocks(scope);
        self.compare(table, scope);
    }

    fn found(&mut self, scope: &mut Scope<'_>) {
        let Some(Founding { key, seed, proven }) = self.founding.take() else { return };
        (self.proven, self.grants) = (Some(proven), Grants::from_founder(key.id()));
        let me = scope.cx.me;
        let named = BTreeMap::from_iter(seal(scope, &key, me, &seed).map(|sealed| (me, sealed)));
        self.sign(scope, &key, unsigned(key.id(), named, Orders::default()));
    }

    /// Any organiser does it, in case the one who removed a player has gone since. All come to the same secret.
    fn renew_secret(&mut self, scope: &mut Scope<'_>) {
        let Some(generation) = self.proven.map(|it| it.charter.link.generation) else { return };
        if !self.is_alone && self.search_ends.take().is_some() {
            self.removals.values_mut().for_each(|since| *since = scope.cx.now);
        }
        if self.search_ends.is_some_and(|ends| scope.cx.now < ends || self.all().len() == 1) {
            return;
        }
        let removed = self.grants.in_force().removed.iter();
        let knowing = removed.filter(|(_, (_, known))| *known >= generation);
        let latest = knowing.filter_map(|(id, _)| self.removals.get(id)).max();
        if latest.is_some_and(|since| scope.cx.now - *since >= RENEWAL)
            && generation < LAST_GENERATION
            && let Some(seed) = self.seed(scope)
        {
            self.advance(scope, ChainLink::of(seed, generation + 1));
            self.publish(scope);
        }
    }

    /// A newcomer may have reached only us.
    fn report_knocks(&mut self, scope: &mut Scope<'_>) {
        let knocks = scope.knocks();
        if self.door() != Door::Knock
            || knocks.is_empty()
            || !self.reporting.is_ready(scope.cx.now, KNOCK_REPORT)
        {
            return;
        }
        let report = Packet::Record(Box::new(OrderRecord::Knocks(knocks)));
        let is_for_anyone = self.porter.ordered(&self.grants).is_none();
        for id in scope.members().into_iter().filter(|id| is_for_anyone || self.all().contains(id))
        {
            scope.send(id, &report);
        }
    }

    fn compare(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        let (mut bytes, mut value) = (Vec::new(), Vec::new());
        let signatures = Vec::from_iter(self.grants.all().map(|signed| signed.signature));
        let charter = self.proven.map(|proven| proven.charter);
        cbor::append(&mut bytes, &(charter, signatures, self.porter.guesswork()));
        self.digest = Sha256::digest(bytes).as_chunks().0[0];
        cbor::append(&mut value, &Bytes::new(&self.digest));
        let ours = Entry::Value(Value(RECORDS.into(), Some(ByteBuf::from(value))));

        let (now, mut members) = (scope.cx.now, scope.members());
        self.members.retain(|id, _| scope.roster.contains(*id));
        members.retain(|&id| {
            table.entry_of(id, Key::value(RECORDS)).is_some_and(|theirs| *theirs != ours)
                && self.members.get(&id).is_none_or(|it| it.asking.ends() <= now)
        });
        if let Some(&id) = members.choose(&mut scope.cx.rng) {
            self.members.entry(id).or_default().asking.is_ready(now, EXCHANGE);
            scope.send(id, &Packet::Record(Box::new(OrderRecord::Query)));
        }
        if let Err(refused) = table.set_own(scope.cx, ours) {
            tracing::debug!("can't show which orders we hold: {refused}");
        }
    }
}

fn unsigned(author: PlayerId, named: BTreeMap<PlayerId, Sealed>, orders: Orders) -> SignedOrders {
    SignedOrders { author, named, orders, signature: Signature::new([0; 64]) }
}

fn seal(scope: &mut Scope<'_>, key: &Identity, to: PlayerId, plain: &[u8]) -> Option<Sealed> {
    Seal { purpose: RECORDS, from: key.id(), to }.close(key, scope.cx.rng.random(), plain)
}
