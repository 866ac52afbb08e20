//! Two apps with no window, on the simulator.

#![allow(clippy::unwrap_used, reason = "a harness fails its test by panicking")]

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use hobnob_bevy::*;
use hobnob_net::sim::Sim;
use hobnob_net::{Blend, Config, Event};
use serde::{Deserialize, Serialize};

#[derive(Component, Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Place(f32);

impl Blend for Place {
    fn blend(&self, to: &Self, fraction: f32) -> Self {
        Self(self.0.blend(&to.0, fraction))
    }
}

#[derive(Resource, Default)]
struct Heard(Vec<Event>);

struct Pair(Sim, [App; 2]);

impl Pair {
    fn new() -> Self {
        let mut sim = Sim::new(1);
        let apps = ["Fox", "Owl"].map(|name| {
            let hear = |mut events: MessageReader<RoomEvent>, mut heard: ResMut<Heard>| {
                heard.0.extend(events.read().map(|event| event.0.clone()));
            };
            let mut app = App::new();
            app.add_plugins((
                HobnobPlugin,
                MotionPlugin::<Place>::new("a"),
                ObjectsPlugin::<Place>::new("b"),
            ))
            .insert_resource(Hobnob::from(sim.join(Config::new("test").name(name))))
            .init_resource::<Heard>()
            .add_systems(Update, hear);
            app
        });
        let mut pair = Self(sim, apps);
        (0..4).for_each(|_| pair.settle());
        pair
    }

    fn settle(&mut self) {
        for _ in 0..30 {
            self.1.iter_mut().for_each(App::update);
            self.0.step();
        }
    }

    fn world(&mut self, app: usize) -> &mut World {
        self.1[app].world_mut()
    }

    fn find<F: QueryFilter>(&mut self, app: usize) -> Vec<(Entity, Option<Place>)> {
        let mut query = self.world(app).query_filtered::<(Entity, Option<&Place>), F>();
        query.iter(self.world(app)).map(|(entity, place)| (entity, place.copied())).collect()
    }
}

#[test]
fn players_are_entities_that_move_and_leave_and_events_are_messages() {
    let mut pair = Pair::new();
    let fox = pair.find::<With<Me>>(0)[0].0;
    pair.world(0).entity_mut(fox).insert(Place(1.5));
    pair.settle();
    let [(seen, place)] = pair.find::<(With<Player>, Without<Me>)>(1)[..] else { panic!() };
    assert_eq!(
        (&*pair.world(1).get::<Player>(seen).unwrap().name.clone(), place),
        ("Fox", Some(Place(1.5)))
    );

    pair.world(0).remove_resource::<Hobnob>();
    pair.settle();
    assert_eq!([0, 1].map(|app| pair.find::<With<Player>>(app).len()), [0, 1]);
    assert!(pair.world(1).resource::<Heard>().0.iter().any(|it| matches!(it, Event::Left { .. })));
}

#[test]
fn an_object_is_spawned_taken_inherited_and_despawned_as_an_entity() {
    let mut pair = Pair::new();
    let ours = pair.world(0).spawn((Place(2.0), Owned)).id();
    pair.settle();
    let [(theirs, Some(Place(2.0)))] = pair.find::<(With<Shared<Place>>, Without<Owned>)>(1)[..]
    else {
        panic!()
    };
    pair.world(1).entity_mut(theirs).insert((Place(7.0), Owned, Teleport));
    pair.settle();
    assert_eq!(pair.find::<(With<Shared<Place>>, Without<Owned>)>(0), [(ours, Some(Place(7.0)))]);

    let second = pair.world(1).spawn((Place(3.0), Owned)).id();
    pair.settle();
    assert_eq!(pair.find::<With<Shared<Place>>>(0).len(), 2);
    pair.world(1).entity_mut(second).insert(bevy_ecs::entity_disabling::Disabled);
    pair.settle();
    assert_eq!(pair.find::<With<Shared<Place>>>(0).len(), 2);
    pair.world(1).despawn(second);
    pair.settle();
    pair.world(1).remove_resource::<Hobnob>();
    pair.settle();
    assert_eq!(pair.find::<With<Shared<Place>>>(1), []);
    assert_eq!(pair.find::<With<Shared<Place>>>(0), pair.find::<With<Owned>>(0));
    assert_eq!(pair.find::<With<Owned>>(0), [(ours, Some(Place(7.0)))]);
}
