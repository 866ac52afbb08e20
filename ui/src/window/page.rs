//! Runs egui on a page's canvas.

use eframe::wasm_bindgen::{JsCast, JsValue};
use egui::{Context, FullOutput, OutputCommand, Plugin, Ui};
use web_sys::{Event, HtmlCanvasElement, HtmlDocument, HtmlTextAreaElement};

/// A phone's faster screen would only cost battery.
const MAX_FPS: u32 = 60;

struct Page<F>(F);

impl<F: FnMut(&mut Ui, &mut eframe::Frame)> eframe::App for Page<F> {
    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        (self.0)(ui, frame);
    }
}

fn document() -> Option<HtmlDocument> {
    web_sys::window()?.document()?.dyn_into().ok()
}

fn canvas(title: &str) -> Option<HtmlCanvasElement> {
    let document = document()?;
    document.set_title(title);
    document.query_selector("canvas").ok()??.dyn_into().ok()
}

pub(super) fn run(
    title: &str,
    show: impl FnMut(&mut Ui, &mut eframe::Frame) + 'static,
) -> Result<(), &'static str> {
    let canvas = canvas(title).ok_or("the page has no canvas")?;
    let options = eframe::WebOptions { max_fps: Some(MAX_FPS), ..Default::default() };
    wasm_bindgen_futures::spawn_local(async move {
        let create: eframe::AppCreator<'static> = Box::new(|creation| {
            creation.egui_ctx.add_plugin(Clipboard);
            Ok(Box::new(Page(show)))
        });
        let started = eframe::WebRunner::new().start(canvas.clone(), options, create).await;
        let outcome = Event::new(if started.is_ok() { "started" } else { "failed" });
        let _unheard = outcome.map(|outcome| canvas.dispatch_event(&outcome));
    });
    Ok(())
}

/// Copies where eframe can't: a page on plain http has no `navigator.clipboard`.
struct Clipboard;

impl Plugin for Clipboard {
    fn debug_name(&self) -> &'static str {
        "hobnob clipboard"
    }

    fn output_hook(&mut self, _: &Context, output: &mut FullOutput) {
        if web_sys::window().is_some_and(|window| !window.is_secure_context()) {
            output.platform_output.commands.retain(|command| match command {
                OutputCommand::CopyText(text) => copy(text).is_err(),
                _ => true,
            });
        }
    }
}

fn copy(text: &str) -> Result<(), JsValue> {
    let document = document().ok_or("no document")?;
    let focused = document.active_element().and_then(|it| it.dyn_into().ok());
    let field: HtmlTextAreaElement = document.create_element("textarea")?.dyn_into()?;
    field.set_value(text);
    // Or a phone would bring up its keyboard.
    field.set_read_only(true);
    document.body().ok_or("no body")?.append_child(&field)?;
    field.select();
    let copied = document.exec_command("copy");
    field.remove();
    focused.as_ref().map(web_sys::HtmlElement::focus);
    copied.map(drop)
}
