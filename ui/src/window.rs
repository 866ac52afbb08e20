//! One way to show a game, in a window or in a page.

#[cfg(target_family = "wasm")]
mod page;

/// Calls `show` for each frame, in a window with this title, until the player closes it.
///
/// In a browser it fills the page's `<canvas>` instead, and returns at once. It reports to the page
/// with an event on that canvas: `started`, or `failed` if there is no WebGL.
///
/// # Errors
/// If no window can be opened, or the page has no canvas.
pub fn run(
    title: &str,
    mut show: impl FnMut(&mut egui::Ui) + 'static,
) -> Result<(), Box<dyn std::error::Error>> {
    let show = move |ui: &mut egui::Ui, _: &mut eframe::Frame| show(ui);
    #[cfg(target_family = "wasm")]
    page::run(title, show)?;
    #[cfg(not(target_family = "wasm"))]
    eframe::run_ui_native(title, eframe::NativeOptions::default(), show)?;
    Ok(())
}
