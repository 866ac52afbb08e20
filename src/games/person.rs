//! Puts names and colours to the IDs that the rules deal in.

use std::collections::HashMap;
use std::sync::Arc;

use hobnob_net::{Member, PlayerId, Room, tr};

use crate::names::Names;
use crate::palette::{Color, Palette};
use crate::presence::{Presence, look_of};
use crate::world::Look;

/// A player, as a game's view shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    /// Who.
    pub id: PlayerId,
    /// Its name.
    pub name: Arc<str>,
    /// Its colour.
    pub color: Color,
    /// Whether this is us.
    pub is_me: bool,
    /// Whether it has gone silent, or has left.
    pub is_faded: bool,
}

impl Person {
    pub(crate) fn you_or_name(&self) -> &str {
        if self.is_me { tr!("you") } else { &self.name }
    }
}

/// The roster at one moment.
pub struct People<'a> {
    name_of: Box<dyn Fn(PlayerId) -> Option<Arc<str>> + 'a>,
    roster: Vec<Member>,
    palette: Palette,
}

impl<'a> People<'a> {
    /// Everyone's name and colour, for a snapshot.
    pub fn of<S>(room: &'a Room<S>) -> Self {
        let (mut roster, palette) = (room.roster(), Palette::read(room));
        let names = Names::of(room);
        roster.iter_mut().for_each(|member| member.name = names.shown(member.id, &member.name));
        // Two can still share one, before either has claimed it.
        tell_apart(&mut roster, |id| {
            format!("#{}", u16::from_be_bytes(id.to_bytes().as_chunks().0[8]))
        });
        Self { name_of: Box::new(|id| room.name_of(id)), roster, palette }
    }

    /// In the order of their IDs, and no two with one name.
    pub(crate) fn into_roster(self) -> Vec<Member> {
        self.roster
    }

    /// How many are in the room.
    pub fn count(&self) -> usize {
        self.roster.len()
    }

    /// One player. A score outlasts its player, whose name the room forgets in time.
    pub fn get(&self, id: PlayerId) -> Person {
        let unknown = if id.is_stand_in() { tr!("Someone") } else { tr!("(left)") };
        self.get_or(id, (self.name_of)(id).as_deref().unwrap_or(unknown))
    }

    /// The same, with this name for one who is not in the room.
    pub fn get_or(&self, id: PlayerId, unknown: &str) -> Person {
        let color = self.palette.of(id);
        match self.roster.binary_search_by_key(&id, |member| member.id) {
            Ok(at) => {
                let Member { name, is_me, is_faded, .. } = &self.roster[at];
                Person { id, name: name.clone(), color, is_me: *is_me, is_faded: *is_faded }
            }
            Err(_) => Person { id, name: unknown.into(), color, is_me: false, is_faded: true },
        }
    }
}

/// How each of a room's players is drawn.
pub(crate) fn looks<S>(room: &Room<S>) -> impl Fn(&Person) -> Look + use<S> {
    let presences = Presence::all(room);
    move |it| look_of(it.id, it.color, presences.get(&it.id).and_then(|presence| presence.outfit))
}

/// Adds a mark to each name that another player has too.
fn tell_apart(roster: &mut [Member], mark: impl Fn(PlayerId) -> String) {
    let names = Vec::from_iter(roster.iter().map(|member| member.name.to_lowercase()));
    let mut counts = HashMap::<&str, u32>::new();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    for (member, _) in roster.iter_mut().zip(&names).filter(|(_, name)| counts[name.as_str()] > 1) {
        member.name = format!("{} {}", member.name, mark(member.id)).into();
    }
}
