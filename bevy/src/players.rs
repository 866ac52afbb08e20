//! An entity for each player in the room.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hobnob_net::PlayerId;

use crate::Hobnob;

/// A player in the room, who may be us. Its entity is despawned when it leaves, or when we do.
#[derive(Component, Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Who.
    pub id: PlayerId,
    /// Its name, free of control characters.
    pub name: Arc<str>,
}

/// Marks our own [`Player`].
#[derive(Component, Debug, Clone, Copy)]
pub struct Me;

pub(crate) fn follow(
    room: Option<Res<Hobnob>>,
    players: Query<(Entity, &Player)>,
    mut commands: Commands,
) {
    let mut new = room.map(|room| room.roster()).unwrap_or_default();
    for (entity, player) in &players {
        match new.iter().position(|member| member.id == player.id) {
            Some(at) => drop(new.remove(at)),
            None => commands.entity(entity).despawn(),
        }
    }
    for member in new {
        commands.spawn(Player { id: member.id, name: member.name }).insert_if(Me, || member.is_me);
    }
}
