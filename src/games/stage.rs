//! What the three views draw with: a small world of big pixels, sprites written as rows of
//! letters, and a bar above and below.

use egui::{
    Align2, Color32, Frame, Key, Label, Mesh, Painter, Panel, Pos2, Rect, RichText, Ui, Vec2,
};
use egui::{pos2, vec2};
use hobnob_ui::{Camera, theme};

use crate::screen;

/// The width in points from which every game's bars fit in full.
const WIDE_BAR: f32 = 480.0;

/// Rows of letters, each a colour of [`ink`]. A space is clear.
pub(super) type Sprite = &'static [&'static str];

/// `t` is the tint, `l` a lighter one and `d` a darker one. The rest are fixed.
fn ink(letter: u8, tint: Color32) -> Option<Color32> {
    Some(match letter {
        b't' => tint,
        b'l' => light(tint),
        b'd' => dark(tint),
        b'k' => theme::INK,
        b'w' => theme::CREAM,
        b'm' => theme::MUTED,
        b'g' => theme::GOLD,
        b'r' => theme::RED,
        _ => return None,
    })
}

pub(super) fn light(color: Color32) -> Color32 {
    color.lerp_to_gamma(theme::CREAM, 0.5)
}

pub(super) fn dark(color: Color32) -> Color32 {
    color.lerp_to_gamma(theme::INK, 0.35)
}

/// Collects pixels into one mesh, which is painted beneath whatever is added while it lives.
pub(super) struct Stage {
    camera: Camera,
    painter: Painter,
    mesh: Mesh,
    place: egui::layers::ShapeIdx,
}

impl Stage {
    /// A world of this size, in the middle of `screen`. What is drawn beyond it shows as far as
    /// `screen` goes.
    pub fn new(ui: &Ui, screen: Rect, world: Vec2) -> Self {
        let painter = ui.painter_at(screen);
        let camera = Camera::fit(screen, world, ui.pixels_per_point());
        Self { camera, place: painter.add(egui::Shape::Noop), painter, mesh: Mesh::default() }
    }

    pub fn camera(&self) -> Camera {
        self.camera
    }

    pub fn block(&mut self, [x, y]: [f32; 2], [width, height]: [f32; 2], color: Color32) {
        self.fill(Rect::from_min_size(pos2(x, y), vec2(width, height)), color);
    }

    pub fn fill(&mut self, rect: Rect, color: Color32) {
        self.mesh.add_colored_rect(self.camera.rect_to_screen(rect), color);
    }

    /// A block as wide as the screen.
    pub fn band(&mut self, top: f32, bottom: f32, color: Color32) {
        let visible = self.camera.visible();
        self.block([visible.left(), top], [visible.width() + 1.0, bottom - top], color);
    }

    /// Draws a sprite around `middle`, each of its pixels `size` of the world's across.
    pub fn sprite(&mut self, sprite: Sprite, middle: [f32; 2], size: f32, tint: Color32) {
        let width = sprite.iter().map(|row| row.len()).max().unwrap_or(0);
        let corner = Pos2::from(middle) - vec2(width as f32, sprite.len() as f32) * size / 2.0;
        // Rounded once, so that a sprite in motion keeps its shape.
        let (corner, side) = (self.camera.to_screen(corner), size * self.camera.scale());
        for (y, row) in sprite.iter().enumerate() {
            let mut x = 0.0;
            for run in row.as_bytes().chunk_by(|a, b| a == b) {
                let length = run.len() as f32;
                if let Some(color) = ink(run[0], tint) {
                    let rect = Rect::from_min_size(
                        corner + vec2(x, y as f32) * side,
                        vec2(length, 1.0) * side,
                    );
                    self.mesh.add_colored_rect(rect, color);
                }
                x += length;
            }
        }
    }

    /// A line of text around `middle`, cut short at `width` pixels of the world. It is a widget,
    /// so that a screen reader has it too.
    pub fn label(&self, ui: &mut Ui, middle: [f32; 2], width: f32, text: RichText) {
        let size = vec2(width * self.camera.scale(), 0.0);
        let rect = Align2::CENTER_CENTER.anchor_size(self.camera.to_screen(middle.into()), size);
        ui.place(rect.expand2(vec2(0.0, 20.0)), Label::new(text).truncate());
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.painter.set(self.place, std::mem::take(&mut self.mesh));
    }
}

fn bar() -> Frame {
    Frame::new().fill(theme::INK).inner_margin(vec2(12.0, 8.0))
}

/// Whether a bar has room for more than it must say.
pub(super) fn is_wide(ui: &Ui) -> bool {
    ui.max_rect().width() >= WIDE_BAR
}

/// A row above the game.
pub(super) fn header(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let panel = Panel::top("game header").frame(bar()).show_separator_line(false);
    panel.show(ui, |ui| ui.horizontal(contents));
}

/// A strip below the game, which ends with its keys.
pub(super) fn footer(ui: &mut Ui, keys: &[(&str, &str)], contents: impl FnOnce(&mut Ui)) {
    Panel::bottom("game footer").frame(bar()).show_separator_line(false).show(ui, |ui| {
        contents(ui);
        if !screen::is_small(ui) {
            hobnob_ui::key_help(ui, keys);
        }
    });
}

/// The keyboard, unless the chat has it.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub are_enabled: bool,
}

impl Keys {
    pub fn pressed(self, ui: &Ui, key: Key) -> bool {
        self.are_enabled && hobnob_ui::is_struck(ui, key)
    }

    /// Whether the key is down, or was within this frame.
    pub fn held(self, ui: &Ui, key: Key) -> bool {
        self.are_enabled && ui.input(|input| input.key_down(key) || input.key_pressed(key))
    }
}
