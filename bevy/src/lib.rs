//! A hobnob room in Bevy: the room is a resource, players and objects are entities, and events are messages.
//!
//! Add [`HobnobPlugin`], and a [`MotionPlugin`] or an [`ObjectsPlugin`] for each component that is shared.
//! Insert [`Hobnob`] to be in a room, and remove it to leave. What others did is there after `PreUpdate`, and
//! what we did is sent in `PostUpdate`.

mod motion;
mod objects;
mod players;

use std::ops::{Deref, DerefMut};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
pub use hobnob_net;
use hobnob_net::{Blend, Event, Refused, Room};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::motion::MotionPlugin;
pub use self::objects::{ObjectsPlugin, Owned, Shared};
pub use self::players::{Me, Player};

/// The room that we are in. Use it directly for messages, maps, blobs and logs.
#[derive(Resource)]
pub struct Hobnob(Room);

impl From<Room> for Hobnob {
    fn from(room: Room) -> Self {
        Self(room)
    }
}

impl Deref for Hobnob {
    type Target = Room;

    fn deref(&self) -> &Room {
        &self.0
    }
}

impl DerefMut for Hobnob {
    fn deref_mut(&mut self) -> &mut Room {
        &mut self.0
    }
}

/// Something that has happened in the room.
#[derive(Message, Debug, Clone)]
pub struct RoomEvent(pub Event);

/// Insert it with a change that should not be blended. It is removed once that is sent.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct Teleport;

/// A component that can be shared. Any that has these traits is one.
pub trait Synced: Component + Serialize + DeserializeOwned + Blend {}

impl<T: Component + Serialize + DeserializeOwned + Blend> Synced for T {}

/// Keeps an entity for each [`Player`], and writes each [`RoomEvent`].
#[derive(Debug, Default)]
pub struct HobnobPlugin;

impl Plugin for HobnobPlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<RoomEvent>()
            .add_systems(PreUpdate, (write_events, players::follow).chain());
    }
}

fn write_events(room: Option<ResMut<Hobnob>>, mut messages: MessageWriter<RoomEvent>) {
    if let Some(mut room) = room {
        messages.write_batch(room.events().into_iter().map(RoomEvent));
    }
}

/// Those that pass by themselves are not worth a word. The rest are the game's to mend.
fn report(result: Result<(), Refused>) {
    match result {
        Ok(())
        | Err(
            Refused::CatchingUp | Refused::NotOwner | Refused::NoSuchObject | Refused::Taken(_),
        ) => {}
        Err(refused) => tracing::warn!("a component can't be shared: {refused}"),
    }
}
