//! Where a player chooses its look.

use egui::{Color32, Image, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo};
use hobnob_ui::theme;

use super::art::{Art, area};
use crate::world::{Facing, Look, Outfit};
use crate::{palette, screen};

/// The player as the others see it, each of its pixels this many points across.
pub fn preview(ui: &mut Ui, art: &mut Art, outfit: Outfit, facing: Facing, scale: f32) {
    let millis = (screen::decorative_time(ui) * 1000.0) as u64;
    let wardrobe = art.wardrobe(ui);
    let uv =
        wardrobe.uv(Look::wearing(outfit), Look::frame(facing, facing != Facing::Down, millis));
    ui.add(
        Image::new((wardrobe.texture(), area(Look::SPRITE).size() * scale))
            .uv(uv)
            .bg_fill(theme::MUTED)
            .corner_radius(4)
            .alt_text("Your look"),
    );
}

pub fn show(ui: &mut Ui, art: &mut Art, outfit: &mut Outfit) {
    ui.horizontal_wrapped(|ui| {
        for facing in [Facing::Down, Facing::Right, Facing::Up] {
            preview(ui, art, *outfit, facing, 4.0);
        }
        if ui.button("Surprise").clicked() {
            *outfit = Outfit::random();
        }
    });
    let shirts =
        Vec::from_iter((0..palette::COUNT as u8).map(|number| palette::numbered(number).0));
    names(ui, "Hair", Outfit::HAIRSTYLES.iter().copied(), &mut outfit.hairstyle);
    swatches(ui, "Hair", Outfit::HAIRS, &mut outfit.hair);
    names(ui, "Hat", Outfit::hats(), &mut outfit.hat);
    for (part, colors, choice) in [
        ("Skin", Outfit::SKINS, &mut outfit.skin),
        ("Shirt", &shirts, &mut outfit.shirt),
        ("Trousers", Outfit::TROUSERS, &mut outfit.trousers),
    ] {
        ui.weak(part);
        swatches(ui, part, colors, choice);
    }
}

fn names(ui: &mut Ui, part: &str, names: impl Iterator<Item = &'static str>, choice: &mut u8) {
    ui.weak(part);
    ui.horizontal_wrapped(|ui| {
        for (number, name) in (0..).zip(names) {
            if ui.add(egui::Button::new(name).selected(*choice == number)).clicked() {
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
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Button, true, format!("{part} {}", number + 1))
            });
            let edge = if *choice == number || response.has_focus() {
                (3.0, theme::GOLD)
            } else {
                (1.0, theme::INK)
            };
            ui.painter().rect(
                rect,
                5,
                Color32::from_rgb(red, green, blue),
                edge,
                StrokeKind::Inside,
            );
            if response.clicked() {
                *choice = number;
            }
        }
    });
}
