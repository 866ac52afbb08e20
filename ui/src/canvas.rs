//! A surface to draw a game on, and a batch that draws many sprites in few calls.

use egui::epaint::Vertex;
use egui::{Color32, Mesh, Painter, Pos2, Rect, Response, Role, Sense, TextureId, Ui, WidgetInfo};

use crate::theme;

/// All the space that is left in a `Ui`, cleared and ready to paint.
pub struct Canvas {
    response: Response,
    painter: Painter,
    held_pointer: Option<Pos2>,
}

impl Canvas {
    /// Takes the space. Screen readers and tests know the canvas by its `label`.
    pub fn new(ui: &mut Ui, label: &str) -> Self {
        // Not focusable, or the arrow keys would move the focus as well as the player.
        let sense = Sense::CLICK | Sense::DRAG;
        let (response, painter) = ui.allocate_painter(ui.available_size(), sense);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, label));
        painter.rect_filled(response.rect, 0, theme::INK);
        Self { held_pointer: held_pointer(ui, &response), response, painter }
    }

    /// Where it is on the screen.
    pub fn rect(&self) -> Rect {
        self.response.rect
    }

    /// Paints on it, and nowhere else.
    pub fn painter(&self) -> &Painter {
        &self.painter
    }

    /// Where the pointer is, while a press that began on the canvas lasts.
    pub fn held_pointer(&self) -> Option<Pos2> {
        self.held_pointer
    }

    /// For clicks, hovering and whatever else egui knows of it.
    pub fn response(&self) -> &Response {
        &self.response
    }
}

/// egui takes a resting finger for a long press and lets go of it, so that press is remembered by when it began.
fn held_pointer(ui: &Ui, response: &Response) -> Option<Pos2> {
    let (at, since) =
        ui.input(|input| input.pointer.interact_pos().zip(input.pointer.press_start_time()))?;
    let id = response.id.with("long press");
    if response.long_touched() {
        ui.data_mut(|data| data.insert_temp(id, since));
    }
    let is_held =
        response.is_pointer_button_down_on() || ui.data(|data| data.get_temp(id)) == Some(since);
    let from_screen = ui.layer_transform_from_global(response.layer_id).unwrap_or_default();
    is_held.then(|| from_screen * at)
}

/// Collects sprites into one mesh for as long as they share a texture. They are painted in the
/// order given, the last of them when the batch is dropped.
pub struct SpriteBatch<'a> {
    painter: &'a Painter,
    mesh: Mesh,
}

impl<'a> SpriteBatch<'a> {
    /// An empty batch.
    pub fn new(painter: &'a Painter) -> Self {
        Self { painter, mesh: Mesh::default() }
    }

    /// Draws the part `uv` of a texture, from 0 to 1 each way, on `rect` of the screen.
    pub fn sprite(&mut self, texture: TextureId, rect: Rect, uv: Rect, tint: Color32) {
        let corners = |r: Rect| [r.left_top(), r.right_top(), r.right_bottom(), r.left_bottom()];
        self.quad(texture, corners(rect), corners(uv), tint);
    }

    /// Like [`Self::sprite`], corner by corner round the edge, for one that is flipped or turned.
    pub fn quad(&mut self, texture: TextureId, corners: [Pos2; 4], uv: [Pos2; 4], tint: Color32) {
        if texture != self.mesh.texture_id {
            self.flush(texture);
        }
        let first = self.mesh.vertices.len() as u32;
        self.mesh.indices.extend_from_slice(&[first, first + 1, first + 2]);
        self.mesh.indices.extend_from_slice(&[first, first + 2, first + 3]);
        let vertex = |at: usize| Vertex { pos: corners[at], uv: uv[at], color: tint };
        self.mesh.vertices.extend_from_slice(&[vertex(0), vertex(1), vertex(2), vertex(3)]);
    }

    fn flush(&mut self, next: TextureId) {
        let mesh = std::mem::replace(&mut self.mesh, Mesh::with_texture(next));
        if !mesh.is_empty() {
            self.painter.add(mesh);
        }
    }
}

impl Drop for SpriteBatch<'_> {
    fn drop(&mut self) {
        self.flush(TextureId::default());
    }
}
