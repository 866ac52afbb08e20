//! Tells a script where the controls are. The game is one canvas, so the page itself shows none of them.

use std::collections::BTreeMap;
use std::time::Duration;

use egui::accesskit::{Action, Node, Role, TreeUpdate};
use egui::{Context, FullOutput, Plugin};
use wasm_bindgen::JsValue;
use web_sys::js_sys::{Reflect, global};

/// A script sets this to `null`, and we then make it JSON: each control's name, with its middle.
const VARIABLE: &str = "hobnobControls";
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub struct Controls;

impl Plugin for Controls {
    fn debug_name(&self) -> &'static str {
        VARIABLE
    }

    fn output_hook(&mut self, ctx: &Context, output: &mut FullOutput) {
        ctx.request_repaint_after(LOOK_EVERY);
        if let Some(tree) = output.platform_output.accesskit_update.take() {
            ctx.disable_accesskit();
            let json = serde_json::json!(middles(&tree, ctx.zoom_factor().into())).to_string();
            let _frozen_by_the_script = Reflect::set(&global(), &VARIABLE.into(), &json.into());
        } else if Reflect::get(&global(), &VARIABLE.into()) == Ok(JsValue::NULL) {
            ctx.enable_accesskit();
        }
    }
}

fn middles(tree: &TreeUpdate, zoom: f64) -> Vec<(&str, f64, f64)> {
    let nodes = BTreeMap::from_iter(tree.nodes.iter().map(|(id, node)| (*id, node)));
    let is_usable = |node: &&Node| {
        [Action::Click, Action::Focus].into_iter().any(|it| node.supports_action(it))
            && !node.is_disabled()
            && node.role() != Role::Label
    };
    let controls = nodes.values().copied().filter(is_usable).filter_map(|node| {
        let name = node.label().or_else(|| nodes.get(node.labelled_by().first()?)?.value())?;
        let at = node.bounds()?;
        Some((name, zoom * at.x0.midpoint(at.x1), zoom * at.y0.midpoint(at.y1)))
    });
    controls.collect()
}
