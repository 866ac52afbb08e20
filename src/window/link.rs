//! The room's link, and a QR code of it.

use std::sync::Arc;
use std::task::Poll;

use egui::{Color32, ColorImage, Image, TextureHandle, TextureOptions, Ui, Vec2};
use hobnob_net::{Invite, tr};
use hobnob_ui::theme;
use qrcode::{Color, EcLevel, QrCode};

use super::checks::sentence;
use crate::widgets::aside;

/// The white border that scanners need, in modules.
const QUIET_ZONE: usize = 4;
/// The most of the window's height that the code takes, so that the text stays in sight.
const HEIGHT_SHARE: f32 = 0.55;
/// A module of this many points is large enough for any camera.
const LARGEST_MODULE: f32 = 4.0;

/// Gives the link to the page for an invite, or why there is none. It may start to serve the page.
/// It is asked at each frame, since a link may stop working.
pub(crate) type Linker = Arc<dyn Fn(&Invite) -> Poll<Result<String, String>> + Send + Sync>;

#[derive(Default)]
pub struct LinkView {
    shown: Option<Link>,
}

struct Link {
    url: String,
    /// `None` if the link is too long for one.
    code: Option<TextureHandle>,
}

impl LinkView {
    /// Returns the link, if there is one.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        url: Poll<Result<String, String>>,
        advice: &str,
    ) -> Option<String> {
        let Poll::Ready(url) = url else {
            ui.spinner();
            return None;
        };
        let url = url.inspect_err(|why| drop(ui.colored_label(theme::RED, sentence(why)))).ok()?;
        self.shown.take_if(|shown| shown.url != url);
        let upload = |image| ui.ctx().load_texture("link", image, TextureOptions::NEAREST);
        let Link { url, code } =
            &*self.shown.get_or_insert_with(|| Link { code: qr_code(&url).map(upload), url });
        ui.label(advice);
        if let Some(code) = code {
            let room = ui.available_width().min(ui.content_rect().height() * HEIGHT_SHARE);
            let room = room.min(code.resolution_vec2().x * LARGEST_MODULE);
            // A whole number of pixels to a module, or some would be wider than others.
            let least = code.resolution_vec2().x / ui.pixels_per_point();
            let side = least * (room / least).floor().max(1.0);
            let image = Image::new((code.id(), Vec2::splat(side))).alt_text(tr!("QR code"));
            ui.vertical_centered(|ui| ui.add(image));
        }
        // Its tooltip would cover the buttons below.
        let text = egui::Label::new(aside(url));
        ui.add(text.truncate().show_tooltip_when_elided(false));
        Some(url.clone())
    }
}

fn qr_code(text: &str) -> Option<ColorImage> {
    // A screen gets no scratches, and less redundancy makes for larger modules.
    let code = QrCode::with_error_correction_level(text, EcLevel::L).ok()?;
    let mut image = ColorImage::filled([code.width() + 2 * QUIET_ZONE; 2], Color32::WHITE);
    for (at, _) in code.to_colors().iter().enumerate().filter(|(_, it)| **it == Color::Dark) {
        image[(at % code.width() + QUIET_ZONE, at / code.width() + QUIET_ZONE)] = Color32::BLACK;
    }
    Some(image)
}
