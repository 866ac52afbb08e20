//! A component that each player sets for itself.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_app::{App, Plugin, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use hobnob_net::Refused;

use crate::players::{self, Me, Player};
use crate::{Hobnob, Synced, Teleport, report};

/// Shares the `T` on our own [`Player`], and puts each other player's on its entity, blended.
pub struct MotionPlugin<T>(&'static str, PhantomData<T>);

impl<T> MotionPlugin<T> {
    /// All players must give the same name.
    pub fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

#[derive(Resource)]
struct SetName<T>(&'static str, PhantomData<T>);

impl<T: Synced> Plugin for MotionPlugin<T> {
    fn build(&self, app: &mut App) {
        app.insert_resource(SetName::<T>(self.0, PhantomData))
            .add_systems(
                PreUpdate,
                receive::<T>.map(report).after(players::follow).run_if(resource_exists::<Hobnob>),
            )
            .add_systems(PostUpdate, send::<T>.map(report).run_if(resource_exists::<Hobnob>));
    }
}

fn receive<T: Synced>(
    room: Res<Hobnob>,
    name: Res<SetName<T>>,
    others: Query<(Entity, &Player), Without<Me>>,
    mut commands: Commands,
) -> Result<(), Refused> {
    let mut states =
        BTreeMap::from_iter(room.motion::<T>(name.0)?.iter().map(|it| (it.player, it.state)));
    for (entity, player) in &others {
        match states.remove(&player.id) {
            Some(state) => commands.entity(entity).insert(state),
            None => commands.entity(entity).remove::<T>(),
        };
    }
    Ok(())
}

fn send<T: Synced>(
    room: Res<Hobnob>,
    name: Res<SetName<T>>,
    ours: Query<(Entity, &T, Has<Teleport>), With<Me>>,
    mut commands: Commands,
) -> Result<(), Refused> {
    let motion = room.motion::<T>(name.0)?;
    match ours.single() {
        Ok((_, state, false)) => motion.set(state)?,
        Ok((entity, state, true)) => {
            commands.entity(entity).remove::<Teleport>();
            motion.teleport(state)?;
        }
        Err(_) => motion.clear(),
    }
    Ok(())
}
