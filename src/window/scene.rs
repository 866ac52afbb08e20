//! Draws a map and whoever is on it: scenery and walkers by depth, then names, then speech.

use std::time::Duration;

use egui::{Align2, Color32, Painter, Pos2, Rect, Vec2, pos2, vec2};
use hobnob_net::text::translate;
use hobnob_ui::{Camera, NameTag, SpriteBatch, paint_bubbles, paint_name_tags, theme};

use super::art::{Art, area};
use super::{crowd, emotes, scoreboard, script, voice};
use crate::presence::look_of;
use crate::session::{Emote, Figure, Gait, VIEW, View, facing_of, seed_of};
use crate::world::{self, Look, Map, Stamp};
use crate::{screen, wardrobe};

/// Beside a game the map has little room, and shows this much of the view so that faces stay large.
const BESIDE_GAME: f32 = 0.6;
/// How high a dancer hops, in pixels, and how long a hop takes.
const HOP: f32 = 2.0;
const HOP_MILLIS: u64 = 300;
/// How far up a sitter is drawn, onto the bench, and which rows of its legs are folded away.
const SEAT_HEIGHT: f32 = 4.0;
const LAP: [f32; 2] = [19.0, 21.0];

/// Someone on the map, at this frame.
struct Actor<'a> {
    feet: Pos2,
    look: Look,
    /// The part of the look's sheet to draw.
    frame: world::Rect,
    /// How far above its feet it is drawn.
    lift: f32,
    is_seated: bool,
    is_speaking: bool,
    has_hand_up: bool,
    is_organiser: bool,
    /// What a scripted game puts under its feet.
    mark: Option<Color32>,
    opacity: f32,
    /// Whose name tag keeps its place: the lowest.
    rank: usize,
    emote: Option<(Emote, Duration)>,
    tag: Option<NameTag<'a>>,
    speech: Option<&'a str>,
}

/// The players, a `fraction` of the way from the view's tick to the next.
#[derive(Clone, Copy)]
pub struct Players<'a> {
    pub view: &'a View,
    pub fraction: f32,
}

/// A map at one moment.
pub struct Scene<'a> {
    pub map: &'a Map,
    /// The room's clock.
    pub millis: u64,
    pub players: Option<Players<'a>>,
    pub is_beside_game: bool,
    /// The player's own, from 1.
    pub zoom: f32,
}

impl<'a> Scene<'a> {
    /// With no players on it.
    pub fn of(map: &'a Map, millis: u64) -> Self {
        Self { map, millis, players: None, is_beside_game: false, zoom: 1.0 }
    }

    /// Fills the painter's area with the part of the map around `target`.
    pub fn paint(&self, painter: &Painter, art: &mut Art, screen: Rect, target: Pos2) -> Camera {
        let scale = self.map.scale() as f32;
        let mut span = Vec2::from(VIEW.map(|side| side as f32 * scale));
        span *= if self.is_beside_game { BESIDE_GAME } else { self.zoom.recip() };

        let may_look_aside = self.players.is_none_or(|players| players.view.hears_all_at_full_rate);
        let bounds = if may_look_aside { area(self.map.bounds()) } else { Rect::EVERYTHING };
        let camera = Camera::follow(screen, span, target, bounds, painter.pixels_per_point());
        if let Some(background) = self.map.background() {
            painter.rect_filled(screen, 0, straight(background));
        }
        let reach = camera.visible().expand(Look::SPRITE.height as f32 * scale);
        let mut actors = self.actors(reach, screen::is_calm(painter.ctx()));
        self.paint_sprites(painter, art, &camera, &actors);

        if let Some(Players { view, .. }) = self.players {
            scoreboard::paint_writing(painter, &camera, self.map, &view.scoreboard);
            voice::paint_area(painter, &camera, screen, self.map, view);
        }

        // Ours first, so that it keeps its place, and then in an order that lasts.
        actors.retain(|actor| actor.tag.is_some() || actor.speech.is_some());
        actors.sort_by_key(|actor| actor.rank);
        self.thin_out_tags(
            &mut actors,
            painter.ctx().pointer_latest_pos().map(|it| camera.to_world(it)),
        );
        let head = |actor: &Actor<'_>| {
            camera.to_screen(actor.feet + vec2(0.0, Look::SPRITE.y as f32 - actor.lift) * scale)
        };
        let tags = actors.iter().filter_map(|actor| Some((head(actor), actor.tag?)));
        let mut tops = paint_name_tags(painter, tags).into_iter();
        if let Some((ours, tag)) =
            actors.first().filter(|_| self.players.is_some()).and_then(|it| Some((it, it.tag?)))
        {
            // Again, since in a great crowd the others cover it.
            tag.paint(painter, head(ours));
        }
        let (mut speeches, in_sight) = (Vec::new(), camera.visible());
        for actor in &actors {
            let top = actor.tag.and_then(|_| tops.next()).unwrap_or_else(|| head(actor));
            let top = if actor.has_hand_up && actor.emote.is_none() {
                emotes::paint_hand(painter, top)
            } else {
                top
            };
            let top =
                actor.emote.map_or(top, |(emote, age)| emotes::paint(painter, emote, age, top));
            let is_seen =
                in_sight.intersects((area(Look::SPRITE) * scale).translate(actor.feet.to_vec2()));
            speeches.extend(actor.speech.filter(|_| is_seen).map(|speech| (top, speech)));
        }
        // From the front, so that it is those further back that make way.
        speeches.sort_by(|a, b| b.0.y.total_cmp(&a.0.y));
        paint_bubbles(painter, speeches);
        camera
    }

    /// `actors` are in the order of their ranks.
    fn thin_out_tags(&self, actors: &mut [Actor<'_>], pointer: Option<Pos2>) {
        let scale = self.map.scale() as f32;
        let players = actors.iter().take_while(|actor| actor.rank != usize::MAX);
        let middle = area(Look::SPRITE).center().to_vec2() * scale;
        let named =
            crowd::are_named(&Vec::from_iter(players.map(|it| it.feet + middle)), pointer, scale);
        for (actor, is_named) in actors.iter_mut().zip(named) {
            let stands_out = actor.is_speaking
                || actor.speech.is_some()
                || actor.has_hand_up
                || actor.is_organiser;
            actor.tag.take_if(|_| !is_named && !stands_out && actor.rank > 0);
        }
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
        let Some(players @ Players { view, .. }) = self.players else {
            return;
        };
        let spot =
            |figure: &Figure| rect.min + Vec2::from(figure.position(players.fraction)) * scale;
        let mut dots = egui::Mesh::default();
        let mut dot = |at: Pos2, side: f32, color| {
            dots.add_colored_rect(Rect::from_center_size(at, Vec2::splat(side)), color);
        };
        for figure in self.others(view) {
            dot(spot(figure), 7.0, theme::INK);
            dot(spot(figure), 5.0, figure.color.into());
        }
        // Those who are behind a door wait on its mat.
        for figure in view.others.iter().filter(|figure| figure.pose.zone != self.map.zone()) {
            let mut doors = self.map.doors().iter();
            if let Some(door) = doors.find(|door| door.arrival.zone == figure.pose.zone) {
                let aside = f32::from(seed_of(figure.id) as i8) / 16.0;
                let at = rect.min + area(door.area).center().to_vec2() * scale + vec2(aside, -4.0);
                dot(at, 6.0, figure.color.into());
                dot(at, 3.0, theme::INK);
            }
        }
        for (side, color) in [(11.0, theme::INK), (9.0, theme::CREAM), (5.0, view.me.color.into())]
        {
            dot(spot(&view.me), side, color);
        }
        painter.add(dots);
    }

    fn others(&self, view: &'a View) -> impl Iterator<Item = &'a Figure> {
        let is_hidden = |id| {
            view.script
                .as_ref()
                .and_then(|game| game.look_of(id))
                .is_some_and(|look| look.is_hidden)
        };
        view.others
            .iter()
            .filter(move |figure| figure.pose.zone == self.map.zone() && !is_hidden(figure.id))
    }

    fn actors(&self, reach: Rect, is_calm: bool) -> Vec<Actor<'a>> {
        let me = self.players.map(|players| players.view.me.pose);
        let townsfolk = self.map.townsfolk(self.millis).map(|person| {
            let greets = me.is_some_and(|me| person.greets(me.x, me.y));
            let is_named = greets && !person.name.is_empty();
            Actor {
                feet: pos2(person.x as f32, person.y as f32),
                look: person.look,
                frame: Look::frame(person.facing, person.walking, self.millis),
                lift: 0.0,
                is_seated: false,
                is_speaking: false,
                has_hand_up: false,
                is_organiser: false,
                mark: None,
                opacity: 1.0,
                rank: usize::MAX,
                emote: None,
                tag: is_named.then(|| NameTag::new(translate(person.name), theme::MUTED)),
                speech: greets.then(|| translate(person.line)),
            }
        });
        let mut actors: Vec<_> = townsfolk.collect();
        if let Some(players @ Players { view, .. }) = self.players {
            let figures = [&view.me].into_iter().chain(self.others(view)).enumerate();
            actors.extend(figures.map(|(rank, figure)| self.actor(figure, players, rank, is_calm)));
        }
        actors.retain(|actor| reach.contains(actor.feet));
        actors
    }

    fn actor(
        &self,
        figure: &'a Figure,
        players: Players<'_>,
        rank: usize,
        is_calm: bool,
    ) -> Actor<'a> {
        let seed = seed_of(figure.id);
        // Each has its own step, or a crowd would march.
        let millis = self.millis.wrapping_add(seed);
        let is_aloft = figure.gait == Gait::Dancing && millis % HOP_MILLIS < HOP_MILLIS / 2;
        let seat = figure.seat.filter(|_| figure.gait == Gait::Still);
        let seat = seat.map(|seat| pos2(seat.x as f32, seat.y as f32));
        let hop = if is_aloft && !is_calm { HOP } else { 0.0 };
        Actor {
            feet: seat.unwrap_or_else(|| figure.position(players.fraction).into()),
            lift: if seat.is_some() { SEAT_HEIGHT } else { hop },
            is_seated: seat.is_some(),
            mark: players
                .view
                .script
                .as_ref()
                .and_then(|game| game.look_of(figure.id)?.ring)
                .map(script::color_of),
            is_speaking: players.view.speakers.contains(&figure.id),
            rank,
            emote: figure.emote,
            look: look_of(figure.id, figure.color, figure.outfit),
            frame: Look::frame(facing_of(figure.pose), figure.gait != Gait::Still, millis),
            opacity: if figure.is_faded { theme::FADED } else { 1.0 },
            tag: Some(
                NameTag::new(&figure.name, figure.color.into())
                    .faded(figure.is_faded)
                    .ours(rank == 0),
            ),
            has_hand_up: figure.hand.is_some(),
            is_organiser: players.view.orders.is_organiser(figure.id),
            speech: figure.bubble.as_deref(),
        }
    }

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
        let mut stamps =
            self.map.stamps(view, if screen::is_calm(painter.ctx()) { 0 } else { self.millis });
        stamps.sort_by_key(|stamp| stamp.depth);

        let (mut quads, mut walkers) = (Vec::new(), Default::default());
        for actor in actors {
            let ((texture, uv), whole) =
                (wardrobe::sprite(painter.ctx(), actor.look, actor.frame), area(Look::SPRITE));
            walkers = texture;
            let parts: &[[f32; 3]] = match actor.is_seated {
                true => &[[0.0, LAP[0], 0.0], [LAP[1], whole.height() - 1.0, LAP[0] - LAP[1]]],
                false => &[[0.0, whole.height(), 0.0]],
            };
            for &[top, bottom, shift] in parts {
                let rows = |rect: Rect| {
                    let y = |row: f32| rect.top() + rect.height() * row / whole.height();
                    Rect::from_x_y_ranges(rect.x_range(), y(top)..=y(bottom))
                };
                let rect =
                    rows(whole).translate(vec2(0.0, shift - actor.lift)) * self.map.scale() as f32;
                let (depth, rect) = (actor.feet.y as i32, rect.translate(actor.feet.to_vec2()));
                quads.push((depth, rect, rows(uv), Color32::WHITE.gamma_multiply(actor.opacity)));
            }
        }
        quads.sort_by_key(|&(depth, ..)| depth);
        let mut quads = quads.into_iter().peekable();
        let mut batch = SpriteBatch::new(painter);
        let mut walk_up_to = |depth: i32, batch: &mut SpriteBatch<'_>| {
            while let Some((_, rect, uv, tint)) = quads.next_if(|quad| quad.0 < depth) {
                batch.sprite(walkers, camera.rect_to_screen(rect), uv, tint);
            }
        };
        let (ground, standing) =
            stamps.split_at(stamps.partition_point(|it| it.depth == Stamp::GROUND));
        for stamp in ground {
            paint_stamp(painter, art, camera, stamp, &mut batch);
        }
        drop(batch);
        for (actor, color) in actors.iter().filter_map(|actor| Some((actor, actor.mark?))) {
            let (feet, radius) = (
                camera.to_screen(actor.feet),
                vec2(13.0, 6.5) * camera.scale() * self.map.scale() as f32,
            );
            painter.add(egui::Shape::ellipse_filled(feet, radius, color.gamma_multiply(0.6)));
            painter.add(egui::Shape::ellipse_stroke(feet, radius, (2.5, color)));
        }
        for speaker in actors.iter().filter(|actor| actor.is_speaking) {
            voice::paint_ring(
                painter,
                camera.to_screen(speaker.feet),
                camera.scale() * self.map.scale() as f32,
            );
        }
        let mut batch = SpriteBatch::new(painter);
        for stamp in standing {
            walk_up_to(stamp.depth, &mut batch);
            paint_stamp(painter, art, camera, stamp, &mut batch);
        }
        walk_up_to(Stamp::OVERHEAD, &mut batch);
    }
}

fn paint_stamp(
    painter: &Painter,
    art: &mut Art,
    camera: &Camera,
    stamp: &Stamp,
    batch: &mut SpriteBatch<'_>,
) {
    art.quads(painter.ctx(), stamp, |texture, corners, uv| {
        let corners = corners.map(|corner| camera.to_screen(corner));
        batch.quad(texture, corners, uv, straight(stamp.tint));
    });
}

fn straight([red, green, blue, alpha]: [u8; 4]) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}
