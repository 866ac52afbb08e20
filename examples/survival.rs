//! Slay slimes together, pick up the gems that they drop, and bring those to the chest. The arrows run, and Space
//! strikes or, at the chest, pays three gems for a heart. Run it twice: `cargo run --example survival`.
//!
//! Slimes move, so they are objects. Who has each gem must be final, so that is a match.

use std::collections::{BTreeMap, VecDeque};

use egui::{Key, Pos2, Rect, Vec2, pos2, vec2};
use hobnob_net::{Config, Illegal, Moment, ObjectId, PlayerId, Pose, Refused, Room, Rules};
use hobnob_ui::{Camera, Canvas, NameTag, player_color, steering, theme};
use serde::{Deserialize, Serialize};

const FIELD: Vec2 = vec2(320.0, 180.0);
const CHEST: Pos2 = pos2(160.0, 90.0);
const SLIMES: usize = 8;
const REACH: f32 = 16.0;
const HEARTS: u32 = 3;
const PRICE: u32 = 3;
/// Slimes that are remembered as slain. Far fewer die while a strike is on its way.
const REMEMBERED: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Loot {
    /// Each gem on the ground, by the slime that dropped it.
    gems: BTreeMap<ObjectId, [f32; 2]>,
    slain: VecDeque<ObjectId>,
    bags: BTreeMap<PlayerId, u32>,
    chest: u32,
    /// The hearts that each has bought.
    bought: BTreeMap<PlayerId, u32>,
}

#[derive(Serialize, Deserialize)]
enum Deed {
    Slay(ObjectId, [f32; 2]),
    PickUp(ObjectId),
    Deposit,
    BuyHeart,
}

impl Rules for Loot {
    type Action = Deed;
    type View = Self;

    fn act(&mut self, by: PlayerId, deed: Deed, _: &mut Moment) -> Result<(), Illegal> {
        match deed {
            Deed::Slay(slime, _) if self.slain.contains(&slime) => return Err("It is dead".into()),
            Deed::Slay(slime, at) => {
                self.gems.insert(slime, at);
                self.slain.truncate(REMEMBERED);
                self.slain.push_front(slime);
            }
            Deed::PickUp(gem) => {
                self.gems.remove(&gem).ok_or("Someone was quicker")?;
                *self.bags.entry(by).or_default() += 1;
            }
            Deed::Deposit => self.chest += self.bags.remove(&by).ok_or("Your bag is empty")?,
            Deed::BuyHeart => {
                self.chest = self.chest.checked_sub(PRICE).ok_or("The chest has too few")?;
                *self.bought.entry(by).or_default() += 1;
            }
        }
        Ok(())
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

#[derive(Default)]
struct Hero {
    at: Pos2,
    bites: u32,
    /// Ticks until a slime can bite again.
    safe_for: u32,
}

impl Hero {
    fn hearts(&self, me: PlayerId, loot: &Loot) -> u32 {
        (HEARTS + loot.bought.get(&me).unwrap_or(&0)).saturating_sub(self.bites)
    }

    /// With no hearts it can only limp.
    fn tick(&mut self, room: &mut Room, steering: Vec2, strikes: bool) -> Result<Loot, Refused> {
        let loot = room.play::<Loot>("loot")?.view().unwrap_or_default();
        let is_fit = self.hearts(room.me(), &loot) > 0;
        self.at = (self.at + steering * if is_fit { 2.5 } else { 0.8 })
            .clamp(Pos2::ZERO, FIELD.to_pos2());
        room.record(Pose::at(self.at.x as i32, self.at.y as i32), &())?;
        let slimes = move_slimes(room, self.at)?;
        let is_near = |at: [f32; 2], reach| self.at.distance(at.into()) < reach;
        let in_reach = slimes.iter().filter(|(_, at)| strikes && is_near(*at, REACH));
        let mut deeds = Vec::from_iter(in_reach.map(|&(id, at)| Deed::Slay(id, at)));
        deeds.extend(
            loot.gems.iter().filter(|(_, at)| is_near(**at, 8.0)).map(|(id, _)| Deed::PickUp(*id)),
        );
        if is_near(CHEST.into(), REACH) {
            deeds.extend([Deed::Deposit].into_iter().chain(strikes.then_some(Deed::BuyHeart)));
        }
        let is_bitten =
            is_fit && self.safe_for == 0 && slimes.iter().any(|(_, at)| is_near(*at, 5.0));
        (self.bites, self.safe_for) = (
            self.bites + u32::from(is_bitten),
            if is_bitten { 60 } else { self.safe_for.saturating_sub(1) },
        );
        share_loot(room, deeds)
    }
}

/// Somewhere on the edge of the field.
fn burrow(room: &Room) -> [f32; 2] {
    let [along, side, ..] = room.random_seed();
    [FIELD.x * f32::from(along) / 255.0, FIELD.y * f32::from(side % 2)]
}

fn creep(from: Pos2, heroes: &[Pos2]) -> [f32; 2] {
    let nearest = heroes.iter().min_by(|a, b| a.distance(from).total_cmp(&b.distance(from)));
    (from + (*nearest.unwrap_or(&from) - from).normalized() * 0.5).into()
}

/// Moves the slimes that are ours, and returns where each is drawn.
fn move_slimes(room: &Room, us: Pos2) -> Result<Vec<(ObjectId, [f32; 2])>, Refused> {
    let (slimes, loot) = (room.objects::<[f32; 2]>("slimes")?, room.play::<Loot>("loot")?);
    let heroes = Vec::from_iter(room.players().map(|it| Pos2::from(it.position(1.0))).chain([us]));
    let [slain, dead] = [loot.view(), loot.settled()].map(|it| it.unwrap_or_default().slain);
    if room.vip() == room.me() && room.is_caught_up() && slimes.iter().count() < SLIMES {
        slimes.spawn(&burrow(room))?;
    }
    for slime in slimes.iter().filter(|slime| slime.owner == Some(room.me())) {
        let next = creep(slime.state.into(), &heroes);
        if dead.contains(&slime.id) {
            slimes.despawn(slime.id)
        } else {
            slimes.set(slime.id, &next)
        }?;
    }
    let living = slimes.iter().filter(|slime| !slain.contains(&slime.id));
    Ok(living.filter_map(|slime| Some((slime.id, slimes.blended(slime.id)?))).collect())
}

fn share_loot(room: &Room, deeds: Vec<Deed>) -> Result<Loot, Refused> {
    let mut loot = room.play::<Loot>("loot")?;
    // What the rules forbid simply does not happen.
    deeds.iter().for_each(|deed| drop(loot.act(deed)));
    Ok(loot.view().unwrap_or_default())
}

fn draw(ui: &mut egui::Ui, room: &Room, hero: &Hero, loot: &Loot) -> Result<(), Refused> {
    let (bag, mut table) = (loot.bags.get(&room.me()).unwrap_or(&0), room.play::<Loot>("loot")?);
    let hearts = hero.hearts(room.me(), loot);
    ui.heading(format!("Hearts: {hearts}   Your gems: {bag}   In the chest: {}", loot.chest));
    ui.label("The arrows run. Space strikes, and at the chest it pays three gems for a heart.");
    if !table.waits_for().is_empty()
        && ui.button("Waiting for the others. Go on without them").clicked()
    {
        table.go_on();
    }
    let canvas = Canvas::new(ui, "Field");
    let (camera, painter) =
        (Camera::fit(canvas.rect(), FIELD, ui.pixels_per_point()), canvas.painter());
    let block = |at: Pos2, size: Vec2, color| {
        painter.rect_filled(camera.rect_to_screen(Rect::from_center_size(at, size)), 4, color)
    };
    block(CHEST, FIELD, theme::PANEL);
    block(CHEST, vec2(16.0, 10.0), theme::GOLD);
    loot.gems.values().for_each(|&at| _ = block(at.into(), Vec2::splat(4.0), theme::BLUE));
    let slimes = room.objects::<[f32; 2]>("slimes")?;
    let living = slimes.iter().filter(|slime| !loot.slain.contains(&slime.id));
    living
        .filter_map(|it| slimes.blended(it.id))
        .for_each(|at| _ = block(at.into(), vec2(8.0, 6.0), theme::GREEN));
    let others = room
        .players()
        .map(|it| (it.id(), it.name().into(), it.position(room.tick_fraction()).into()));
    for (id, name, at) in others.chain([(room.me(), room.name(), hero.at)]) {
        block(at, vec2(6.0, 10.0), player_color(id));
        NameTag::new(&name, player_color(id)).paint(painter, camera.to_screen(at - vec2(0.0, 5.0)));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut room = Room::join(Config::new("survival"))?;
    let (mut hero, mut loot, mut strikes) =
        (Hero { at: CHEST, ..Hero::default() }, Loot::default(), false);
    hobnob_ui::run("Survival", move |ui| {
        if ui.cumulative_frame_nr() == 0 {
            theme::install(ui);
        }
        strikes |= ui.input(|input| input.key_pressed(Key::Space));
        for _ in 0..room.ticks_due() {
            // A slime can pass to another player in mid-tick. The next tick sees how things stand.
            loot = hero
                .tick(&mut room, steering(ui), std::mem::take(&mut strikes))
                .unwrap_or(loot.clone());
        }
        egui::CentralPanel::default()
            .show(ui, |ui| draw(ui, &room, &hero, &loot).map_err(|it| ui.label(it.to_string())));
        ui.request_repaint();
    })
}

#[test]
fn each_slain_slime_is_one_gem_though_all_reach_for_it_and_one_player_crashes() {
    let mut sim = hobnob_net::sim::Sim::new(1);
    sim.set_all_links(hobnob_net::LinkConditions::default().delay(hobnob_net::TICK).loss(0.05));
    let mut players = Vec::from_iter(
        (0..4).map(|_| (sim.join(Config::new("survival")), Hero::default(), Loot::default())),
    );
    let mut slain = std::collections::BTreeSet::new();
    for tick in 0..1800 {
        if tick == 900 {
            players.sort_by_key(|(room, ..)| std::cmp::Reverse(room.me()));
            players.pop().unwrap().0.crash();
        }
        for (room, hero, loot) in &mut players {
            let goal = loot
                .gems
                .values()
                .next()
                .filter(|_| tick < 1650)
                .map_or(CHEST + vec2(0.0, if tick < 1650 { 30.0 } else { 0.0 }), |at| (*at).into());
            hero.bites = 0;
            *loot = hero.tick(room, (goal - hero.at).normalized(), tick < 1500).unwrap();
            slain.extend(room.play::<Loot>("loot").unwrap().settled().unwrap_or_default().slain);
        }
        sim.step();
    }
    let loot = &players[0].2;
    assert!(players.iter().all(|(.., theirs)| theirs == loot) && loot.chest > 0, "{loot:?}");
    let spent = PRICE * loot.bought.values().sum::<u32>();
    let gems = loot.gems.len() as u32 + loot.bags.values().sum::<u32>() + loot.chest + spent;
    assert!(gems > 20 && gems as usize == slain.len(), "{gems} gems of {} slimes", slain.len());
}
