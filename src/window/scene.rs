//! Draws a map and whoever is on it: scenery and walkers by depth, then names, then speech.

use egui::{Align2, Color32, Painter, Pos2, Rect, Vec2, pos2, vec2};
use hobnob_net::PlayerId;
use hobnob_ui::{Camera, NameTag, SpriteBatch, paint_bubbles, paint_crown, theme};

use super::art::{Art, area};
use crate::session::{Figure, Gait, Snapshot, Strides, VIEW, facing_of, seed_of};
use crate::world::{self, Look, Map, Stamp};

/// Beside a game the map has little room, and shows this much of the view so that faces stay large.
const BESIDE_GAME: f32 = 0.6;
/// How high a dancer hops, in pixels, and how long a hop takes.
const HOP: f32 = 2.0;
const HOP_MILLIS: u64 = 300;

/// Someone on the map, at this frame.
struct Actor<'a> {
    feet: Pos2,
    look: Look,
    /// The part of the look's sheet to draw.
    frame: world::Rect,
    opacity: f32,
    tag: Option<NameTag<'a>>,
    speech: Option<&'a str>,
}

/// The players, a `fraction` of the way from the snapshot's tick to the next.
#[derive(Clone, Copy)]
pub struct Players<'a> {
    pub snapshot: &'a Snapshot,
    pub strides: &'a Strides,
    pub fraction: f32,
}

impl Players<'_> {
    fn feet(&self, figure: &Figure) -> Pos2 {
        self.strides.position(figure, self.fraction).into()
    }
}

/// A map at one moment.
pub struct Scene<'a> {
    pub map: &'a Map,
    /// The room's clock.
    pub millis: u64,
    pub players: Option<Players<'a>>,
    pub is_beside_game: bool,
}

impl<'a> Scene<'a> {
    /// Fills the painter's area with the part of the map around `target`.
    pub fn paint(&self, painter: &Painter, art: &mut Art, screen: Rect, target: Pos2) -> Camera {
        let mut view = Vec2::from(VIEW.map(|side| side as f32));
        if self.is_beside_game {
            view *= BESIDE_GAME;
        }

        let may_look_aside =
            self.players.is_none_or(|players| players.snapshot.hears_all_at_full_rate);
        let bounds = if may_look_aside { area(self.map.bounds()) } else { Rect::EVERYTHING };
        let camera = Camera::follow(screen, view, target, bounds, painter.pixels_per_point());
        if let Some(background) = self.map.background() {
            painter.rect_filled(screen, 0, straight(background));
        }
        let reach = camera.visible().expand(Look::SPRITE.height as f32);
        let mut actors = self.actors(reach);
        actors.sort_by(|a, b| a.feet.y.total_cmp(&b.feet.y));
        self.paint_sprites(painter, art, &camera, &actors);

        for (text, middle) in self.map.annexes.iter().map(|annex| annex.sign) {
            paint_sign(painter, &camera, middle.into(), text);
        }

        let mut speeches = Vec::new();
        let in_sight = camera.visible();
        for actor in &actors {
            let head = camera.to_screen(actor.feet + vec2(0.0, Look::SPRITE.y as f32));
            let top = actor.tag.map_or(head, |tag| tag.paint(painter, head));
            let is_seen = in_sight.intersects(area(Look::SPRITE).translate(actor.feet.to_vec2()));
            speeches.extend(actor.speech.filter(|_| is_seen).map(|speech| (top, speech)));
        }
        if let Some(Players { snapshot, .. }) = self.players {
            // Ours goes over the others', so that we can find ourselves in a crowd.
            let head = camera.to_screen(target + vec2(0.0, Look::SPRITE.y as f32));
            let top = tag(&snapshot.me, snapshot.vip).ours(true).paint(painter, head);
            speeches.extend(snapshot.me.bubble.as_deref().map(|speech| (top, speech)));
        }
        // From the front, so that it is those further back that make way.
        speeches.sort_by(|a, b| b.0.y.total_cmp(&a.0.y));
        paint_bubbles(painter, speeches);
        camera
    }

    /// Paints the whole map small in the middle of `screen`, with a dot for each player on it.
    pub fn paint_minimap(&self, painter: &Painter, art: &mut Art, screen: Rect) {
        let size = area(self.map.bounds()).size();
        let scale = (screen.size() / size).min_elem();
        let rect = Align2::CENTER_CENTER.anchor_size(screen.center(), size * scale);
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
        if let Some(picture) = art.minimap(painter.ctx(), self.map.zone()) {
            painter.image(picture, rect, whole, Color32::WHITE);
        }
        let Some(players @ Players { snapshot, .. }) = self.players else {
            return;
        };
        let spot = |figure: &Figure| rect.min + players.feet(figure).to_vec2() * scale;
        let mut dots = egui::Mesh::default();
        let mut dot = |at: Pos2, side: f32, color| {
            dots.add_colored_rect(Rect::from_center_size(at, Vec2::splat(side)), color);
        };
        for figure in self.others(snapshot) {
            dot(spot(figure), 7.0, theme::INK);
            dot(spot(figure), 5.0, figure.color.into());
        }
        // Those who are behind a door wait on its mat.
        for figure in snapshot.others.iter().filter(|figure| figure.pose.zone != self.map.zone()) {
            let mut doors = self.map.doors().iter();
            if let Some(door) = doors.find(|door| door.arrival.zone == figure.pose.zone) {
                let aside = f32::from(seed_of(figure.id) as i8) / 16.0;
                let at = rect.min + area(door.area).center().to_vec2() * scale + vec2(aside, -4.0);
                dot(at, 6.0, figure.color.into());
                dot(at, 3.0, theme::INK);
            }
        }
        for (side, color) in
            [(11.0, theme::INK), (9.0, theme::CREAM), (5.0, snapshot.me.color.into())]
        {
            dot(spot(&snapshot.me), side, color);
        }
        painter.add(dots);
        if let Some(vip) =
            self.others(snapshot).chain([&snapshot.me]).find(|f| f.id == snapshot.vip)
        {
            paint_crown(
                painter,
                Rect::from_center_size(spot(vip) - vec2(0.0, 9.0), vec2(9.0, 7.0)),
            );
        }
    }

    fn others(&self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Figure> {
        snapshot.others.iter().filter(|figure| figure.pose.zone == self.map.zone())
    }

    fn actors(&self, reach: Rect) -> Vec<Actor<'a>> {
        let me = self.players.map(|players| players.snapshot.me.pose);
        let townsfolk = self.map.townsfolk(self.millis).map(|person| {
            let greets = me.is_some_and(|me| person.greets(me.x, me.y));
            let is_named = greets && !person.name.is_empty();
            Actor {
                feet: pos2(person.x as f32, person.y as f32),
                look: person.look,
                frame: Look::frame(person.facing, person.walking, self.millis),
                opacity: 1.0,
                tag: is_named.then(|| NameTag::new(person.name, theme::MUTED)),
                speech: greets.then_some(person.line),
            }
        });
        let mut actors: Vec<_> = townsfolk.collect();
        if let Some(players @ Players { snapshot, .. }) = self.players {
            actors.push(self.actor(&snapshot.me, players));
            actors.extend(self.others(snapshot).map(|figure| Actor {
                tag: Some(tag(figure, snapshot.vip)),
                speech: figure.bubble.as_deref(),
                ..self.actor(figure, players)
            }));
        }
        actors.retain(|actor| reach.contains(actor.feet));
        actors
    }

    fn actor(&self, figure: &Figure, players: Players<'_>) -> Actor<'a> {
        let seed = seed_of(figure.id);
        // Each has its own step, or a crowd would march.
        let millis = self.millis.wrapping_add(seed);
        let is_aloft = figure.gait == Gait::Dancing && millis % HOP_MILLIS < HOP_MILLIS / 2;
        Actor {
            feet: players.feet(figure) - vec2(0.0, if is_aloft { HOP } else { 0.0 }),
            look: Look::new(figure.color.0, seed),
            frame: Look::frame(facing_of(figure.pose), figure.gait != Gait::Still, millis),
            opacity: if figure.is_faded { theme::FADED } else { 1.0 },
            tag: None,
            speech: None,
        }
    }

    /// `actors` are in order of depth.
    fn paint_sprites(
        &self,
        painter: &Painter,
        art: &mut Art,
        camera: &Camera,
        actors: &[Actor<'_>],
    ) {
        let visible = camera.visible().expand(1.0);
        let [x, y, width, height] =
            [visible.left(), visible.top(), visible.width(), visible.height()];
        let view = world::Rect::new(x as i32, y as i32, width as i32 + 1, height as i32 + 1);
        let mut stamps = self.map.stamps(view, self.millis);
        stamps.sort_by_key(|stamp| stamp.depth);

        let wardrobe = art.wardrobe(painter.ctx());
        let walkers = wardrobe.texture();
        let frames: Vec<_> =
            actors.iter().map(|actor| wardrobe.uv(actor.look, actor.frame)).collect();
        let mut actors = actors.iter().zip(frames).peekable();
        let mut batch = SpriteBatch::new(painter);
        let mut walk_up_to = |depth: i32, batch: &mut SpriteBatch<'_>| {
            while let Some((actor, uv)) = actors.next_if(|(actor, _)| (actor.feet.y as i32) < depth)
            {
                let rect =
                    camera.rect_to_screen(area(Look::SPRITE).translate(actor.feet.to_vec2()));
                batch.sprite(walkers, rect, uv, Color32::WHITE.gamma_multiply(actor.opacity));
            }
        };
        for run in stamps.chunk_by(|a, b| a.image == b.image) {
            let (texture, size) = art.image(painter.ctx(), run[0].image);
            for stamp in run {
                walk_up_to(stamp.depth, &mut batch);
                let source = area(stamp.source);
                let uv = [
                    source.left_top(),
                    source.right_top(),
                    source.right_bottom(),
                    source.left_bottom(),
                ];
                let uv = uv.map(|corner| pos2(corner.x / size.x, corner.y / size.y));
                let corners = stamp.corners.map(|corner| camera.to_screen(corner.into()));
                batch.quad(texture, corners, uv, straight(stamp.tint));
            }
        }
        walk_up_to(Stamp::OVERHEAD, &mut batch);
    }
}

fn paint_sign(painter: &Painter, camera: &Camera, middle: Pos2, text: &str) {
    let board = Rect::from_center_size(middle, vec2(text.len() as f32 * 5.0 + 8.0, 10.0));
    for (grown, color) in [(1.0, theme::INK), (0.0, theme::CREAM), (-1.0, theme::PANEL)] {
        painter.rect_filled(camera.rect_to_screen(board.expand(grown)), 0, color);
    }
    let font = egui::FontId::monospace(8.0 * camera.scale());
    painter.text(camera.to_screen(middle), Align2::CENTER_CENTER, text, font, theme::GOLD);
}

fn tag(figure: &Figure, vip: PlayerId) -> NameTag<'_> {
    let tag = NameTag::new(&figure.name, figure.color.into());
    tag.crowned(figure.id == vip).faded(figure.is_faded)
}

fn straight([red, green, blue, alpha]: [u8; 4]) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}
