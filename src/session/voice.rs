//! Tells the room where everyone stands, which decides who hears whom.

use hobnob_net::{Area, PlayerId, Pose, Spot, Voice};

use super::presence::Presence;
use super::{Session, view_of};
use crate::games::script::listing::Shelf;
use crate::world::{FixtureId, TalkKind, World};

impl Session {
    /// The room's voice chat. From now on each tick says who may hear whom.
    pub fn voice(&mut self) -> Voice {
        self.has_voice = true;
        self.place_voices();
        self.room.voice()
    }

    /// The others count as standing where they last kept the rules, so nobody gets to a table unseen.
    pub(super) fn place_voices(&self) {
        if !self.has_voice {
            return;
        }
        let (world, presences) = (&*self.world, Presence::all(&self.room));
        let using = |id: PlayerId| presences.get(&id).and_then(|presence| presence.using);
        let mut at_screens = Shelf::Played.all(&self.room);
        at_screens.retain(|(_, listing)| listing.has_screen);
        // Those at a game's own screen are together, wherever their figures stand.
        let spot =
            |id: PlayerId, pose, using| match at_screens.iter().find(|(player, _)| *player == id) {
                Some((_, listing)) => {
                    Spot::at(0.0, 0.0).in_zone(u16::MAX).in_area(Area::Table(listing.key.0 as u32))
                }
                None => spot(world, pose, using),
            };
        let others = self.room.players().filter_map(|player| {
            let [_, pose] = self.watch.track(player)?.path?;
            Some((player.id(), spot(player.id(), pose, using(player.id()))))
        });
        let me = (self.room.me(), spot(self.room.me(), self.body.pose(), self.presence.using));
        // Until we have the room's map, we can't know where its tables are.
        let all = others.chain([me]).filter(|_| self.wait().is_none());
        let [width, _] = view_of(world);
        self.room.voice().set_spots(width as f32 / 2.0, all);
    }
}

fn spot(world: &World, pose: Pose, using: Option<FixtureId>) -> Spot {
    let map = world.map(pose.zone);
    let talk = map.and_then(|map| map.talk_area_at(pose.x, pose.y));
    let fixture = using.filter(|it| it.zone == pose.zone && world.game_at(using).is_some());
    let area = match (talk.map(|(number, area)| (number, area.kind)), fixture) {
        (Some((number, TalkKind::Table)), _) => Area::Table(number),
        (Some((_, TalkKind::Stage)), _) => Area::Stage,
        _ if map.is_some_and(|map| map.game().is_some()) => Area::Group(u32::MAX),
        (_, Some(fixture)) => Area::Group(fixture.index.into()),
        _ => Area::Open,
    };
    Spot::at(pose.x as f32, pose.y as f32).in_zone(pose.zone).in_area(area)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_town_has_tables_a_stage_and_games_whose_players_hear_each_other() {
        let world = World::town();
        let is_in = |pose: Pose, using, area| {
            let open = Spot::at(pose.x as f32, pose.y as f32).in_zone(pose.zone);
            spot(&world, pose, using) == open.in_area(area)
        };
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
