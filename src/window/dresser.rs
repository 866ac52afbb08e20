//! Where a player chooses its look.

use egui::{Color32, Image, Sense, StrokeKind, Ui, Vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::theme;

use super::art::area;
use crate::widgets::name_button;
use crate::world::outfit::{HAIRS, HAIRSTYLES, HATS, SKINS, TROUSERS};
use crate::world::{Facing, Look, Outfit};
use crate::{palette, screen, wardrobe};

/// The player as the others see it, each of its pixels this many points across.
pub fn preview(ui: &mut Ui, outfit: Outfit, facing: Facing, scale: f32) {
    let millis = (screen::decorative_time(ui) * 1000.0) as u64;
    let frame = Look::frame(facing, facing != Facing::Down, millis);
    let (texture, uv) = wardrobe::sprite(ui, Look::wearing(outfit), frame);
    let image = Image::new((texture, area(Look::SPRITE).size() * scale)).uv(uv);
    ui.add(image.bg_fill(theme::MUTED).corner_radius(4).alt_text(tr!("Your look")));
}

pub fn show(ui: &mut Ui, outfit: &mut Outfit) {
    ui.horizontal_wrapped(|ui| {
        for facing in [Facing::Down, Facing::Right, Facing::Up] {
            preview(ui, *outfit, facing, 4.0);
        }
        if ui.button(tr!("Surprise")).clicked() {
            *outfit = Outfit::random();
        }
    });
    let shirts =
        Vec::from_iter((0..palette::COUNT as u8).map(|number| palette::numbered(number).0));
    names(ui, tr!("Hair"), &HAIRSTYLES, &mut outfit.hairstyle);
    swatches(ui, tr!("Hair"), &HAIRS, &mut outfit.hair);
    names(ui, tr!("Hat"), &HATS.map(|(name, _)| name), &mut outfit.hat);
    for (part, colors, choice) in [
        (tr!("Skin"), &SKINS[..], &mut outfit.skin),
        (tr!("Shirt"), &shirts, &mut outfit.shirt),
        (tr!("Trousers"), &TROUSERS, &mut outfit.trousers),
    ] {
        ui.weak(part);
        swatches(ui, part, colors, choice);
    }
}

fn names(ui: &mut Ui, part: &str, names: &[&str], choice: &mut u8) {
    ui.weak(part);
    ui.horizontal_wrapped(|ui| {
        for (number, &name) in (0..).zip(names) {
            if ui.add(egui::Button::new(translate(name)).selected(*choice == number)).clicked() {
                *choice = number;
            }
        }
    });
}

fn swatches(ui: &mut Ui, part: &str, colors: &[[u8; 3]], choice: &mut u8) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        for (number, &[red, green, blue]) in (0..).zip(colors) {
            let (rect, response) = ui.allocate_exact_size(Vec2::splat(28.0), Sense::click());
            name_button(&response, format_args!("{part} {}", number + 1));
            let is_lit = *choice == number || response.has_focus();
            let edge = if is_lit { (3.0, theme::GOLD) } else { (1.0, theme::INK) };
            let fill = Color32::from_rgb(red, green, blue);
            ui.painter().rect(rect, 5, fill, edge, StrokeKind::Inside);
            if response.clicked() {
                *choice = number;
            }
        }
    });
}
