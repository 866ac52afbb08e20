//! Who the organisers are, and which of their orders are in force. Both follow from the latest that each has signed,
//! so members who hold the same agree, in whatever order it came.

use std::collections::BTreeMap;

use crate::PlayerId;
use crate::proto::limits::{MAX_LET_IN, MAX_ORDER_BYTES, MAX_ORGANISERS, MAX_REMOVED};
use crate::proto::wire::{Orders, SignedOrders};

#[derive(Default)]
pub(super) struct Grants {
    /// The founder's key, and then the organisers, each after the one who named it.
    chain: Vec<PlayerId>,
    signed: BTreeMap<PlayerId, SignedOrders>,
    in_force: Orders,
}

impl Grants {
    pub fn from_founder(founder: PlayerId) -> Self {
        Self { chain: vec![founder], ..Self::default() }
    }

    pub fn organisers(&self) -> &[PlayerId] {
        self.chain.get(1..).unwrap_or_default()
    }

    pub fn in_force(&self) -> &Orders {
        &self.in_force
    }

    pub fn signed_by(&self, id: PlayerId) -> Option<&SignedOrders> {
        self.signed.get(&id)
    }

    /// In an order in which another member can check them.
    pub fn all(&self) -> impl Iterator<Item = &SignedOrders> {
        self.chain.iter().filter_map(|id| self.signed.get(id))
    }

    /// Whether it would count, if its signature were good.
    pub fn is_news(&self, new: &SignedOrders) -> bool {
        let rank = |signed: &SignedOrders| (signed.orders.stamp, *signed.signature);
        self.chain.contains(&new.author)
            && self.signed.get(&new.author).is_none_or(|known| rank(known) < rank(new))
    }

    pub fn insert(&mut self, signed: SignedOrders) {
        self.signed.insert(signed.author, signed);
        self.chain.truncate(1);
        for at in 0..=MAX_ORGANISERS {
            let signed = self.chain.get(at).and_then(|id| self.signed.get(id));
            for id in signed.into_iter().flat_map(|signed| signed.named.keys()) {
                if !self.chain.contains(id) && self.chain.len() <= MAX_ORGANISERS {
                    self.chain.push(*id);
                }
            }
        }
        self.signed.retain(|id, _| self.chain.contains(id));
        let mut in_force = Orders::default();
        self.all().for_each(|signed| merge(&mut in_force, &signed.orders));
        in_force.removed.retain(|id, _| !self.chain.contains(id));
        trim(&mut in_force);
        self.in_force = in_force;
    }
}

/// Of two with one stamp, that of the organiser who is nearer to the founder stands.
fn merge(into: &mut Orders, from: &Orders) {
    into.stamp = into.stamp.max(from.stamp);
    if from.door.map(|(stamp, ..)| stamp) > into.door.map(|(stamp, ..)| stamp) {
        into.door = from.door;
    }
    for (&id, &stamp) in &from.let_in {
        into.let_in.entry(id).and_modify(|known| *known = stamp.max(*known)).or_insert(stamp);
    }
    for (&id, &removal) in &from.removed {
        into.removed.entry(id).or_insert(removal);
    }
    for (key, value) in &from.values {
        if into.values.get(key).is_none_or(|(stamp, _)| *stamp < value.0) {
            into.values.insert(key.clone(), value.clone());
        }
    }
}

/// The oldest make way.
pub(super) fn trim(orders: &mut Orders) {
    fn drop_oldest<K: Ord + Clone, V>(map: &mut BTreeMap<K, V>, stamp: fn(&V) -> u64) {
        let oldest = map.iter().min_by_key(|(_, value)| stamp(value)).map(|(key, _)| key.clone());
        oldest.and_then(|key| map.remove(&key));
    }
    while orders.let_in.len() > MAX_LET_IN {
        drop_oldest(&mut orders.let_in, |stamp| *stamp);
    }
    while orders.removed.len() > MAX_REMOVED {
        drop_oldest(&mut orders.removed, |(stamp, _)| *stamp);
    }
    while orders.value_bytes() > MAX_ORDER_BYTES {
        let first =
            orders.values.iter().min_by_key(|(key, (stamp, _))| (!key.contains('/'), *stamp));
        first.map(|(key, _)| key.clone()).and_then(|key| orders.values.remove(&key));
    }
}
