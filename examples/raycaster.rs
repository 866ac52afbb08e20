//! Tag in the first person. The arrows walk and turn, and Space tags whoever is in the middle of the view.
//! The target judges each tag by where it was when the other saw it. Run it twice:
//! `cargo run --example raycaster`.

use egui::{Align2, Color32, FontId, Key, Pos2, Rect, Vec2, pos2};
use hobnob_net::{Angle, Body, Config, Event, PlayerId, Refused, Room, RoomTime};
use hobnob_ui::{Canvas, is_struck, player_color, steering, theme};

const MAZE: [&[u8; 10]; 8] = [
    b"##########",
    b"#........#",
    b"#.##..#..#",
    b"#.....#..#",
    b"#........#",
    b"#..#..##.#",
    b"#........#",
    b"##########",
];
/// In squares of the maze.
const STEP: f32 = 0.02;
const RADIUS: f32 = 0.2;

/// Where a player stands, and which way it looks.
type Eye = ([f32; 2], Angle);

fn is_wall(at: Pos2) -> bool {
    MAZE.get(at.y as usize).and_then(|row| row.get(at.x as usize)) != Some(&b'.')
}

/// How far it is to the wall.
fn cast(from: Pos2, way: Vec2) -> f32 {
    (0..600_u16)
        .map(|step| f32::from(step) * STEP)
        .find(|&far| is_wall(from + way * far))
        .unwrap_or(0.0)
}

/// How far ahead a point is, and how far to the right.
fn locate((from, Angle(turn)): Eye, at: [f32; 2]) -> (f32, f32) {
    let (gap, ahead) = (Pos2::from(at) - Pos2::from(from), Vec2::angled(turn));
    (gap.dot(ahead), -gap.dot(ahead.rot90()))
}

fn hits(eye: Eye, target: [f32; 2]) -> bool {
    let (ahead, aside) = locate(eye, target);
    aside.abs() < RADIUS && (0.0..cast(eye.0.into(), Vec2::angled(eye.1.0))).contains(&ahead)
}

/// In the top or the bottom corridor, looking along it.
fn start(id: PlayerId, tags: u32) -> Eye {
    let x = 1.5 + ((u32::from(id.to_bytes()[0]) + tags * 3) % 8) as f32;
    let y = if tags.is_multiple_of(2) { 1.5 } else { 6.5 };
    ([x, y], Angle(if x < 5.0 { 0.0 } else { std::f32::consts::PI }))
}

struct Player {
    room: Room,
    eye: Eye,
    tags: u32,
}

// The netcode begins.
impl Player {
    /// Returns the others, as they are to be drawn.
    fn update(&mut self, fires: bool) -> Result<Vec<Body<Eye>>, Refused> {
        let (me, events) = (self.room.me(), self.room.events());
        let eyes = self.room.motion::<Eye>("eyes")?;
        for event in events {
            let Event::Message(message) = event else { continue };
            let Some((eye, time)) = message.read::<(Eye, RoomTime)>("tag") else { continue };
            if eyes.at(me, time).is_some_and(|(was, _)| hits(eye, was)) {
                self.tags += 1;
                self.eye = start(me, self.tags);
                eyes.teleport(&self.eye)?;
            }
        }
        eyes.set(&self.eye)?;
        let others = Vec::from_iter(eyes.iter());
        for target in others.iter().filter(|it| fires && hits(self.eye, it.state.0)) {
            self.room.send(target.player, "tag", &(self.eye, target.time))?;
        }
        Ok(others)
    }
}
// The netcode ends.

fn draw(canvas: &Canvas, eye @ (at, Angle(turn)): Eye, others: &[Body<Eye>]) {
    let (screen, painter, ahead) = (canvas.rect(), canvas.painter(), Vec2::angled(turn));
    let (middle, lens) = (screen.center(), screen.width() * 0.7);
    painter.rect_filled(screen, 0, theme::INK);
    painter.rect_filled(screen.with_min_y(middle.y), 0, theme::PANEL);
    for x in (screen.left() as i32..screen.right() as i32).step_by(3).map(|x| x as f32) {
        let slope = (x - middle.x) / lens;
        let way = ahead - ahead.rot90() * slope;
        let wall = cast(at.into(), way).max(STEP);
        let strip = |depth: f32, [top, bottom]: [f32; 2], color: Color32| {
            let heights = middle.y + top * lens / depth..=middle.y + bottom * lens / depth;
            let shaded = color.lerp_to_gamma(theme::INK, depth / (depth + 4.0));
            painter.rect_filled(Rect::from_x_y_ranges(x..=x + 3.5, heights), 0, shaded);
        };
        let hit = Pos2::from(at) + way * wall;
        strip(
            wall,
            [-0.5, 0.5],
            if (hit.x as i32 + hit.y as i32) % 2 == 0 { theme::MUTED } else { theme::BLUE },
        );
        let seen = others.iter().map(|it| (locate(eye, it.state.0), it.player));
        let seen = seen.filter(|((depth, aside), _)| {
            (STEP..wall).contains(depth) && (aside - slope * depth).abs() < RADIUS
        });
        if let Some(((depth, aside), id)) = seen.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            let dome = (RADIUS.powi(2) - (aside - slope * depth).powi(2)).sqrt();
            strip(depth, [-dome, 0.5], player_color(id));
        }
    }
    painter.circle_stroke(middle, 5.0, (1.5, theme::CREAM));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let room = Room::join(Config::new("raycaster"))?;
    let mut player = Player { eye: start(room.me(), 0), room, tags: 0 };
    hobnob_ui::run("Raycaster", move |ui| {
        let (push, (at, Angle(turn))) =
            (steering(ui) * ui.input(|it| it.stable_dt.min(0.1)), player.eye);
        let next = Pos2::from(at) - Vec2::angled(turn) * push.y * 2.5;
        let is_blocked = is_wall(next - Vec2::angled(turn) * RADIUS.copysign(push.y));
        player.eye = (if is_blocked { at } else { next.into() }, Angle(turn + push.x * 2.2));
        let canvas = Canvas::new(ui, "Maze");
        // A refusal means that the target has just left, and the next frame knows that.
        let others = player.update(is_struck(ui, Key::Space)).unwrap_or_default();
        draw(&canvas, player.eye, &others);
        let text = format!(
            "Arrows walk, Space tags. Others: {}. Times tagged: {}",
            others.len(),
            player.tags
        );
        canvas.painter().text(
            pos2(8.0, 8.0),
            Align2::LEFT_TOP,
            text,
            FontId::default(),
            theme::CREAM,
        );
        ui.request_repaint();
    })
}

#[test]
fn a_tag_counts_where_the_target_was_seen_though_it_has_run_on() {
    let mut sim = hobnob_net::sim::Sim::new(1);
    sim.set_all_links(hobnob_net::LinkConditions::default().delay(hobnob_net::TICK * 3));
    let [mut fox, mut owl] = [[1.5, 4.5], [8.5, 1.5]].map(|at| Player {
        room: sim.join(Config::new("raycaster")),
        eye: (at, Angle(0.0)),
        tags: 0,
    });
    let mut fired_at = None;
    for tick in 0..300 {
        owl.eye.0[1] += if tick > 240 && owl.tags == 0 { 0.1 } else { 0.0 };
        owl.update(false).unwrap();
        let is_in_sight = fox.update(false).unwrap().iter().any(|it| hits(fox.eye, it.state.0));
        if is_in_sight && fired_at.is_none() {
            fired_at = Some(owl.eye.0);
            fox.update(true).unwrap();
        }
        sim.step();
    }
    assert_eq!(owl.tags, 1);
    assert!(
        !hits(fox.eye, [8.5, fired_at.unwrap()[1] + 0.3]),
        "it was out of the line by the time it heard"
    );
}
