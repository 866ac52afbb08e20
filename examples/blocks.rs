//! A world of blocks that everyone builds, and that is there tomorrow: each player keeps it in a file.
//! Run it twice: `cargo run --example blocks -- my.blocks`.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::ErrorKind;
use std::path::PathBuf;

use egui::{Color32, Rect, Vec2, pos2, vec2};
use hobnob_net::{Config, Progress, Room};
use hobnob_ui::{Camera, Canvas, theme};

const SIZE: Vec2 = vec2(48.0, 30.0);
const COLORS: [Color32; 5] = [theme::GREEN, theme::GOLD, theme::RED, theme::BLUE, theme::CREAM];

type Cell = [u8; 2];

struct World {
    room: Room,
    file: PathBuf,
    /// What is drawn: each block's colour.
    blocks: BTreeMap<Cell, u8>,
}

// The netcode begins.
impl World {
    fn open(room: Room, file: PathBuf) -> Result<Self, Box<dyn Error>> {
        match room.map::<Cell, u8>("blocks")?.load(&file) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(Self { room, file, blocks: BTreeMap::new() }),
        }
    }

    /// Makes our edit, takes in everyone's, and saves them.
    fn update(
        &mut self,
        edit: Option<(Cell, Option<u8>)>,
    ) -> Result<Option<Progress>, Box<dyn Error>> {
        let map = self.room.map::<Cell, u8>("blocks")?;
        if let Some((cell, color)) = edit {
            color.map_or_else(|| map.remove(&cell), |color| map.set(&cell, &color))?;
        }
        let mut changes = map.changes().peekable();
        let has_changed = changes.peek().is_some();
        for (cell, color) in changes {
            self.blocks.remove(&cell);
            self.blocks.extend(color.map(|color| (cell, color)));
        }
        has_changed.then(|| map.save(&self.file)).transpose()?;
        Ok(map.progress())
    }
}
// The netcode ends.

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).unwrap_or("world.blocks".into());
    let mut world = World::open(Room::join(Config::new("blocks"))?, file.into())?;
    let (mut brush, mut status) = (Some(0), String::new());

    hobnob_ui::run("Blocks", move |ui| {
        ui.horizontal(|ui| {
            for (number, color) in (0..).zip(COLORS) {
                ui.selectable_value(
                    &mut brush,
                    Some(number),
                    egui::RichText::new("■■").color(color),
                );
            }
            ui.selectable_value(&mut brush, None, "Erase");
            ui.label(&status);
        });
        let canvas = Canvas::new(ui, "Blocks");
        let camera = Camera::fit(canvas.rect(), SIZE, ui.pixels_per_point());
        let ground = Rect::from_min_size(pos2(0.0, 0.0), SIZE);
        let held =
            canvas.held_pointer().map(|at| camera.to_world(at)).filter(|&at| ground.contains(at));
        status = match world.update(held.map(|at| ([at.x as u8, at.y as u8], brush))) {
            Ok(Some(Progress { done, total, .. })) => format!("Fetching: {done} of {total}"),
            Ok(None) => format!("{} blocks, kept in {}", world.blocks.len(), world.file.display()),
            Err(error) => error.to_string(),
        };
        canvas.painter().rect_filled(camera.rect_to_screen(ground), 0, theme::PANEL);
        for (&[x, y], &color) in &world.blocks {
            let block =
                camera.rect_to_screen(Rect::from_min_size(pos2(x.into(), y.into()), Vec2::ONE));
            canvas.painter().rect_filled(
                block.shrink(0.5),
                2,
                COLORS[usize::from(color) % COLORS.len()],
            );
        }
        ui.request_repaint();
    })
}

#[test]
fn what_a_friend_built_is_there_tomorrow_without_that_friend() {
    let folder = tempfile::tempdir().unwrap();
    let open = |sim: &mut hobnob_net::sim::Sim, name| {
        World::open(sim.join(Config::new("blocks")), folder.path().join(name)).unwrap()
    };
    let mut today = hobnob_net::sim::Sim::new(1);
    let [mut fox, mut owl] = ["fox", "owl"].map(|name| open(&mut today, name));
    for tick in 0..90 {
        fox.update(Some(([tick % 3, 0], (tick < 3 || tick % 3 > 0).then_some(2)))).unwrap();
        owl.update(None).unwrap();
        today.step();
    }
    let mut tomorrow = open(&mut hobnob_net::sim::Sim::new(2), "owl");
    tomorrow.update(None).unwrap();
    assert_eq!(tomorrow.blocks, [([1, 0], 2), ([2, 0], 2)].into());
}
