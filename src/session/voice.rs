//! Tells the room where everyone stands, which decides who hears whom.

use hobnob_net::{Area, PlayerId, Pose, Spot, Voice};

use super::{Session, view_of};
use crate::games::script::listing::Shelf;
use crate::orders::Switch;
use crate::presence::Presence;
use crate::world::{FixtureId, TalkKind, World};

impl Session {
    /// The room's voice chat. From now on each tick says who may hear whom.
    pub fn voice(&mut self) -> Voice {
        self.has_voice = true;
        self.place_voices();
        self.room.voice()
    }

    pub(super) fn place_voices(&self) {
        if !self.has_voice {
            return;
        }
        let spots = self.spots().into_iter().map(|(id, pose, area)| {
            let spot = Spot::at(pose.x as f32, pose.y as f32).in_zone(pose.zone).in_area(area);
            (id, if self.orders.silenced.contains(&id) { spot.silenced() } else { spot })
        });
        let [width, _] = view_of(&self.world);
        self.room.voice().set_spots(width as f32 / 2.0, spots);
    }

    /// The others at our table or in our game, if we are at one.
    pub(super) fn table(&self) -> Option<Vec<PlayerId>> {
        let mut spots = self.spots();
        let (_, pose, area) =
            spots.pop().filter(|(.., area)| matches!(area, Area::Table(_) | Area::Group(_)))?;
        spots.retain(|(_, theirs, their_area)| (theirs.zone, *their_area) == (pose.zone, area));
        Some(spots.into_iter().map(|(id, ..)| id).collect())
    }

    /// We come last. The others count as standing where they last kept the rules, so nobody gets to a table unseen.
    fn spots(&self) -> Vec<(PlayerId, Pose, Area)> {
        // Until we have the room's map, we can't know where its tables are.
        if self.wait().is_some() {
            return Vec::new();
        }
        let (orders, presences) = (&self.orders, Presence::all(&self.room));
        let mut at_screens = Shelf::Played.all(&self.room);
        at_screens.retain(|(_, listing)| listing.has_screen);
        let place = |(id, pose): (PlayerId, Pose)| {
            // Those at a game's own screen are together, wherever their figures stand.
            if let Some((_, listing)) = at_screens.iter().find(|(player, _)| *player == id) {
                return (id, Pose::default().in_zone(u16::MAX), Area::Table(listing.key.0 as u32));
            }
            let area = match area_at(&self.world, pose, presences.get(&id).and_then(|it| it.using))
            {
                // What is said at a table stays there, whoever says it.
                Area::Open | Area::Stage if orders.on_stage.contains(&id) => Area::Stage,
                Area::Stage if orders.has(Switch::ClosedStage) && !orders.is_organiser(id) => {
                    Area::Open
                }
                area => area,
            };
            (id, pose, area)
        };
        let others =
            self.room.players().filter_map(|it| Some((it.id(), self.watch.track(it)?.path?[1])));
        others.chain([(self.room.me(), self.body.pose())]).map(place).collect()
    }
}

fn area_at(world: &World, pose: Pose, using: Option<FixtureId>) -> Area {
    let map = world.map(pose.zone);
    let talk = map.and_then(|map| map.talk_area_at(pose.x, pose.y));
    let fixture = using.filter(|it| it.zone == pose.zone && world.game_at(using).is_some());
    match (talk.map(|(number, area)| (number, area.kind)), fixture) {
        (Some((number, TalkKind::Table)), _) => Area::Table(number),
        (Some((_, TalkKind::Stage)), _) => Area::Stage,
        _ if map.is_some_and(|map| map.game().is_some()) => Area::Group(u32::MAX),
        (_, Some(fixture)) => Area::Group(fixture.index.into()),
        _ => Area::Open,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_town_has_tables_a_stage_and_games_whose_players_hear_each_other() {
        let world = World::town();
        let is_in = |pose: Pose, using, area| area_at(&world, pose, using) == area;
        let (town, plaza) = (&world.maps()[0], world.spawn(0));
        let plaza = Pose::at(plaza.x, plaza.y);
        assert!(is_in(plaza, None, Area::Open));
        let mut kinds = Vec::new();
        for (area, number) in town.talk_areas().iter().zip(0..) {
            let (x, y) = (area.bounds.centre().0, area.bounds.bottom() - 6);
            let expected =
                if area.kind == TalkKind::Stage { Area::Stage } else { Area::Table(number) };
            assert!(town.is_free(x, y) && is_in(Pose::at(x, y), None, expected), "{area:?}");
            assert!(is_in(Pose::at(area.bounds.x, area.bounds.y), None, Area::Open), "{area:?}");
            kinds.push(area.kind);
        }
        let count = |kind| kinds.iter().filter(|it| **it == kind).count();
        assert_eq!([TalkKind::Table, TalkKind::Stage].map(count), [4, 1]);

        let easel = world.fixture_of("easel").unwrap();
        assert!(is_in(plaza, Some(easel), Area::Group(easel.index.into())));
        let pitch = world.start("football", 0).unwrap();
        assert!(is_in(Pose::at(pitch.x, pitch.y).in_zone(pitch.zone), None, Area::Group(u32::MAX)));
    }
}
