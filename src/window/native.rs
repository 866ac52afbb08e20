//! Puts the app in a real window.

use egui::{Context, Ui, Vec2, ViewportBuilder, ViewportCommand, vec2};
use hobnob_net::TICK;
use hobnob_ui::theme;

use super::{App, Host};
use crate::screen::FULL_LAYOUT;
use crate::world::{Facing, Look};

/// The window's size at first: the map then shows at twice its size, and it fits a small laptop.
pub const SIZE: Vec2 = vec2(1180.0, 720.0);
/// A larger one that was remembered is taken for a mistake.
const LARGEST: Vec2 = vec2(5120.0, 2880.0);

struct Native<H: Host, F> {
    app: App<H>,
    should_close: F,
}

impl<H: Host, F: Fn() -> bool> eframe::App for Native<H, F> {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.app.show(ui);
        self.app.shell.note_window_size(ui);
    }

    /// Unlike `ui`, this runs while the window is minimised.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        if (self.should_close)() {
            // The others hear of it now, however long the window takes to go.
            self.app.leave();
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
        self.app.listen();
        ctx.request_repaint_after(TICK);
    }
}

/// On Cmd-Q the process ends without `run` returning, but eframe drops this first.
impl<H: Host, F> Drop for Native<H, F> {
    fn drop(&mut self) {
        self.app.leave();
    }
}

/// Why no window could be opened, in a player's words: eframe's own name its source files.
#[derive(Debug, thiserror::Error)]
#[error("can't open a window: {0}; start it on a desktop, or play without one with `hobnob bot`")]
pub struct NoWindow(&'static str);

impl From<eframe::Error> for NoWindow {
    fn from(error: eframe::Error) -> Self {
        tracing::debug!("{error}");
        Self(match error {
            eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => "there is no display",
            _ => "the display has no working OpenGL driver",
        })
    }
}

/// Opens the window, and only then calls `start`, so that no room is joined in vain. Returns when
/// the player closes it or `should_close` says so.
///
/// # Errors
/// If there is no display or no OpenGL on it, or if `start` fails.
pub fn run<H: Host, E: From<NoWindow>>(
    start: impl FnOnce() -> Result<App<H>, E>,
    should_close: impl Fn() -> bool,
) -> Result<(), E> {
    let viewport = ViewportBuilder::default().with_app_id("hobnob").with_icon(icon());
    let viewport = viewport.with_inner_size(SIZE).with_min_inner_size(FULL_LAYOUT);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let mut failure = None;
    let ran = eframe::run_native(
        "hobnob",
        options,
        Box::new(|creation| {
            theme::install(&creation.egui_ctx);
            match start() {
                Ok(app) => {
                    if let Some(size) = app.shell.keeper.current.window {
                        let size = Vec2::from(size.map(f32::from)).clamp(FULL_LAYOUT, LARGEST);
                        creation.egui_ctx.send_viewport_cmd(ViewportCommand::InnerSize(size));
                    }
                    Ok(Box::new(Native {
                        app: app.with_system_language().with_sound(),
                        should_close,
                    }))
                }
                Err(error) => {
                    failure = Some(error);
                    Err("the game did not start".into())
                }
            }
        }),
    );
    ran.map_err(|error| failure.unwrap_or_else(|| NoWindow::from(error).into()))
}

/// A walker's head and shoulders.
fn icon() -> egui::IconData {
    const SIDE: u32 = 64;
    let [red, green, blue, _] = theme::GOLD.to_array();
    let sheet = Look::new([red, green, blue], 0).sheet();
    let frame = Look::frame(Facing::Down, false, 0);
    let (left, top, width) = (frame.x as u32, frame.y as u32, frame.width as u32);
    let pixel = |x, y| *sheet.get_pixel(left + x * width / SIDE, top + y * width / SIDE);
    let rgba = image::RgbaImage::from_fn(SIDE, SIDE, pixel).into_raw();
    egui::IconData { rgba, width: SIDE, height: SIDE }
}
