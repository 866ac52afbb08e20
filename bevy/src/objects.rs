//! An entity for each object of a set.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_app::{App, Plugin, PostUpdate, PreUpdate};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use hobnob_net::{ObjectId, PlayerId, Refused};

use crate::players::Player;
use crate::{Hobnob, Synced, Teleport, report};

/// Keeps an entity with a `T` for each object of a set.
///
/// Spawn a `T` with [`Owned`] to make an object, insert `Owned` to take one, and despawn an owned entity to
/// remove its object. Simulate the entities that are `Owned`. The rest are blended for you.
pub struct ObjectsPlugin<T>(&'static str, PhantomData<T>);

impl<T> ObjectsPlugin<T> {
    /// All players must give the same name.
    pub fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

/// An entity whose `T` is an object in the room. Give an entity one shared component: with two, other players
/// would get two entities.
#[derive(Component, Debug)]
pub struct Shared<T: Synced> {
    /// For the calls of [`hobnob_net::Objects`], such as `lock`.
    pub id: ObjectId,
    /// Who simulates it.
    pub owner: Option<PlayerId>,
    state: PhantomData<T>,
}

/// Marks an object that we simulate. It is removed when another player takes the object, and inserted when
/// we inherit one.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct Owned;

#[derive(Resource)]
struct Index<T> {
    name: &'static str,
    entities: BTreeMap<ObjectId, Entity>,
    state: PhantomData<T>,
}

impl<T: Synced> Plugin for ObjectsPlugin<T> {
    fn build(&self, app: &mut App) {
        app.insert_resource(Index::<T> {
            name: self.0,
            entities: BTreeMap::new(),
            state: PhantomData,
        })
        .add_systems(PreUpdate, receive::<T>.map(report))
        .add_systems(PostUpdate, send::<T>.map(report).run_if(resource_exists::<Hobnob>));
    }
}

fn receive<T: Synced>(
    room: Option<Res<Hobnob>>,
    mut index: ResMut<Index<T>>,
    known: Query<(&Shared<T>, Has<Owned>), Allow<Disabled>>,
    mut commands: Commands,
) -> Result<(), Refused> {
    let mut gone = std::mem::take(&mut index.entities);
    if let Some(room) = room {
        let objects = room.objects::<T>(index.name)?;
        for object in objects.iter() {
            let (id, owner, me) = (object.id, object.owner, Some(room.me()));
            let entity = gone.remove(&id).unwrap_or_else(|| commands.spawn_empty().id());
            index.entities.insert(id, entity);
            // If the game has despawned it, `send` sees to that.
            let Ok(mut commands) = commands.get_entity(entity) else { continue };
            let (was_ours, is_wanted) = known
                .get(entity)
                .map_or((false, false), |(it, is_owned)| (it.owner == me, is_owned));
            if is_wanted && !was_ours {
                // The game is taking it, and `send` sees to that too.
                continue;
            } else if owner != me {
                commands.insert(objects.blended(id).unwrap_or(object.state)).remove::<Owned>();
            } else if !was_ours {
                commands.insert((object.state, Owned));
            }
            commands.insert(Shared::<T> { id, owner, state: PhantomData });
        }
    }
    gone.into_values().for_each(|entity| commands.entity(entity).try_despawn());
    Ok(())
}

type Ours<'a, T> = (Entity, &'a T, Option<&'a Shared<T>>, Has<Teleport>);

fn send<T: Synced>(
    room: Res<Hobnob>,
    mut index: ResMut<Index<T>>,
    ours: Query<Ours<'_, T>, (With<Owned>, Without<Player>)>,
    alive: Query<(), Allow<Disabled>>,
    mut commands: Commands,
) -> Result<(), Refused> {
    let (objects, owner) = (room.objects::<T>(index.name)?, Some(room.me()));
    for (id, _) in index.entities.extract_if(.., |_, entity| !alive.contains(*entity)) {
        report(objects.despawn(id));
    }
    for (entity, state, shared, is_teleport) in &ours {
        let mut send = || {
            let id = match shared {
                Some(shared) if shared.owner == owner => shared.id,
                Some(shared) => objects.take(shared.id).map(|()| shared.id).inspect_err(|_| {
                    commands.entity(entity).remove::<Owned>();
                })?,
                None => objects.spawn(state)?,
            };
            index.entities.insert(id, entity);
            commands
                .entity(entity)
                .insert(Shared::<T> { id, owner, state: PhantomData })
                .remove::<Teleport>();
            if is_teleport { objects.teleport(id, state) } else { objects.set(id, state) }
        };
        report(send());
    }
    Ok(())
}
