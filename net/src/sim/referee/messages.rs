//! Rule 9: a message is read once and in order by each player that it was sent to, unless the
//! sender has since dropped that player or rejoined, or one of the two has gone.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{Rule, Violations};
use crate::sim::world::World;
use crate::{Event, PlayerId};

#[derive(Default)]
pub(super) struct Messages {
    /// By the sender's host: the recipient and number of each message that has yet to be read.
    unread: Vec<BTreeSet<(PlayerId, u64)>>,
    /// By the reader's host and the sender's.
    last_read: BTreeMap<[usize; 2], u64>,
}

impl Messages {
    pub fn add_host(&mut self) {
        self.unread.push(BTreeSet::new());
    }

    pub fn sent(&mut self, host: usize, number: u64, recipients: &BTreeSet<PlayerId>) {
        self.unread[host].extend(recipients.iter().map(|&id| (id, number)));
    }

    pub fn event(&mut self, host: usize, event: &Event) {
        match event {
            Event::Left { id, .. } => self.unread[host].retain(|(to, _)| to != id),
            Event::Rejoined => self.unread[host].clear(),
            _ => {}
        }
    }

    pub fn read(
        &mut self,
        world: &World,
        hosts: [usize; 2],
        number: u64,
        violations: &mut Violations,
    ) {
        let [me, sender] = hosts.map(|host| world.hosts()[host].id());
        self.unread[hosts[1]].remove(&(me, number));
        if let Some(last) = self.last_read.insert(hosts, number).filter(|&last| last >= number) {
            let what = format_args!("{me} read message {number} of {sender} after message {last}");
            violations.flag(world, Rule::Messages, what);
        }
    }

    pub fn settled(&self, world: &World, violations: &mut Violations) {
        let is_here = |id| world.host_of(id).is_some_and(|host| !world.hosts()[host].is_gone());
        let senders = world.hosts().iter().zip(&self.unread).filter(|(host, _)| !host.is_gone());
        for (sender, unread) in senders {
            if let Some((to, number)) = unread.iter().find(|(to, _)| is_here(*to)) {
                let what = format_args!("{to} never read message {number} of {}", sender.id());
                violations.flag(world, Rule::Messages, what);
            }
        }
    }
}
