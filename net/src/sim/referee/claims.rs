//! Rule 4: a key has one holder at a time, is released once, and is not held by the dead.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::rules::{Rule, Violations};
use crate::sim::world::World;
use crate::{Claim, Event, PlayerId};

/// By host: who holds each key, by the events that its game has had.
#[derive(Default)]
pub(super) struct Claims(Vec<BTreeMap<Arc<str>, PlayerId>>);

impl Claims {
    pub fn add_host(&mut self) {
        self.0.push(BTreeMap::new());
    }

    pub fn event(
        &mut self,
        world: &World,
        host: usize,
        event: &Event,
        violations: &mut Violations,
    ) {
        let (me, holders) = (world.hosts()[host].id(), &mut self.0[host]);
        let fault = match event {
            Event::Left { id, .. } => {
                let kept = holders.iter().find(|(_, holder)| *holder == id);
                kept.map(|(key, _)| format!("{me} dropped {id} and left it holding {key}"))
            }
            Event::Claimed(key, holder) => {
                let other = holders.insert(key.clone(), *holder);
                other.map(|other| format!("{me} gave {key} to {holder} while {other} held it"))
            }
            Event::Released(key, holder) => (holders.remove(key) != Some(*holder))
                .then(|| format!("{me} released {key} from {holder}, which did not hold it")),
            _ => None,
        };
        fault.into_iter().for_each(|fault| violations.flag(world, Rule::Claims, fault));
    }
}

/// `views` has each live player, and the claims that it knows.
pub(super) fn settled(
    world: &World,
    views: &[(PlayerId, Vec<Claim>)],
    violations: &mut Violations,
) {
    let live: BTreeSet<_> = views.iter().map(|(id, _)| *id).collect();
    for (me, claims) in views {
        let (first, expected) = &views[0];
        if let Some(Claim { key, holder, .. }) =
            claims.iter().find(|claim| !live.contains(&claim.holder))
        {
            let what = format_args!("for {me}, {key} is held by {holder}, which is gone");
            violations.flag(world, Rule::Claims, what);
        }
        if claims != expected {
            let what = format_args!("{me} and {first} disagree on who holds what");
            violations.flag(world, Rule::Claims, what);
        }
    }
}
