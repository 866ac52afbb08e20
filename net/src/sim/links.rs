//! What the native driver keeps for each of a host's links: whether gossipsub may run on it, and
//! what its other end subscribes to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::network::{Message, Topics};
use crate::PlayerId;
use crate::proto::Topic;

#[derive(Default)]
pub(super) struct Links {
    links: BTreeMap<PlayerId, Link>,
    topics: Topics,
}

#[derive(Default)]
struct Link {
    is_admitted: bool,
    /// As far as we have heard.
    audience: Topics,
    /// Gossip that came before the other end was admitted.
    unread: Vec<Message>,
}

impl Links {
    /// A connection that takes another's place is admitted if that one was. Returns whether it is.
    pub fn open(&mut self, id: PlayerId) -> bool {
        let link = self.links.entry(id).or_default();
        *link = Link { is_admitted: link.is_admitted, ..Link::default() };
        link.is_admitted
    }

    pub fn close(&mut self, id: PlayerId) {
        self.links.remove(&id);
    }

    /// Returns the gossip that has waited for this.
    pub fn admit(&mut self, id: PlayerId) -> Vec<Message> {
        let Some(link) = self.links.get_mut(&id) else { return Vec::new() };
        link.is_admitted = true;
        std::mem::take(&mut link.unread)
    }

    /// Returns the packet, if the message is one that the protocol is to have now.
    pub fn receive(&mut self, id: PlayerId, message: Message) -> Option<Arc<[u8]>> {
        let link = self.links.get_mut(&id)?;
        match message {
            Message::Direct(bytes) | Message::Datagram(bytes) => return Some(bytes),
            _ if !link.is_admitted => link.unread.push(message),
            Message::Gossip(bytes) => return Some(bytes),
            Message::Subscriptions(topics) => link.audience = topics,
        }
        None
    }

    pub fn subscribe(&mut self, topic: Topic, on: bool) {
        self.topics.set(topic, on);
    }

    pub fn subscriptions(&self) -> Message {
        Message::Subscriptions(self.topics)
    }

    pub fn admitted(&self) -> Vec<PlayerId> {
        self.links.iter().filter(|(_, link)| link.is_admitted).map(|(id, _)| *id).collect()
    }

    pub fn audience(&self, topic: Topic) -> Vec<PlayerId> {
        self.links.iter().filter(|(_, link)| link.audience.has(topic)).map(|(id, _)| *id).collect()
    }
}
