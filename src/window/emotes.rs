//! The emotes, and the wheel to pick one from.

use std::f32::consts::TAU;
use std::time::Duration;

use egui::{Align2, Area, Button, Color32, FontId, Id, Key, Order, Painter, Pos2, Rect, Role};
use egui::{Sense, Ui, Vec2, WidgetInfo, vec2};
use hobnob_net::text::translate;
use hobnob_net::{msg, tr};
use hobnob_ui::{NameTag, is_struck, theme};

use crate::screen;
use crate::session::{Emote, View};
use crate::sprite::{self, Sprite};
use crate::widgets::name_button;

const RADIUS: f32 = 84.0;
const BUTTON: f32 = 27.0;
/// How long an emote takes to spring up.
const SPRING: Duration = Duration::from_millis(180);

/// An emote's number is its place here, so add only at the end.
const EMOTES: [(&str, Key, Color32, Sprite); 8] = [
    (
        msg!("Wave"),
        Key::Num1,
        theme::GOLD,
        &[
            "    kk kk   ",
            " kkktkktk   ",
            " ktktkktkkk ",
            " ktktkktktk ",
            " ktttttttdk ",
            "kkktttttttk ",
            "ktktttttttk ",
            "kttttttttdk ",
            " ktttttttdk ",
            "  ktttttdk  ",
            "   kddddk   ",
            "   kkkkkk   ",
        ],
    ),
    (
        msg!("Laugh"),
        Key::Num2,
        theme::GOLD,
        &[
            "   kkkkkk   ",
            "  kttttttk  ",
            " kttttttttk ",
            "kttkttttkttk",
            "ktktkttktktk",
            "kbttttttttbk",
            "kbkkkkkkkkbk",
            "ktkwwwwwwktk",
            "kttkkrrkkttk",
            " kttkkkkttk ",
            "  kddddddk  ",
            "   kkkkkk   ",
        ],
    ),
    (
        msg!("Love"),
        Key::Num3,
        theme::RED,
        &[
            "  kkk  kkk  ",
            " ktttkktttk ",
            "ktwlttttttdk",
            "ktltttttttdk",
            "ktttttttttdk",
            "ktttttttttdk",
            " ktttttttdk ",
            "  ktttttdk  ",
            "   ktttdk   ",
            "    ktdk    ",
            "     kk     ",
        ],
    ),
    (
        msg!("Wow"),
        Key::Num4,
        theme::GOLD,
        &[
            "   kkkkkk   ",
            "  kttttttk  ",
            " kttttttttk ",
            "ktwwwttwwwtk",
            "ktwkwttwkwtk",
            "ktwwwttwwwtk",
            "kttttkkttttk",
            "ktttkkkktttk",
            "ktttkkkktttk",
            " ktttkktttk ",
            "  kddddddk  ",
            "   kkkkkk   ",
        ],
    ),
    (
        msg!("Yes"),
        Key::Num5,
        theme::GREEN,
        &[
            "         kk ",
            "        kltk",
            "       klttk",
            "      klttk ",
            " kk  klttk  ",
            "kltkklttk   ",
            "ktttlttk    ",
            " kttttk     ",
            "  kddk      ",
            "   kk       ",
        ],
    ),
    (
        msg!("No"),
        Key::Num6,
        theme::RED,
        &[
            " kk     kk ",
            "kltk   kltk",
            "ktttk ktttk",
            " ktttktttk ",
            "  ktttttk  ",
            "   ktttk   ",
            "  ktttttk  ",
            " ktttktttk ",
            "kttdk kttdk",
            "ktdk   kddk",
            " kk     kk ",
        ],
    ),
    (
        msg!("Sad"),
        Key::Num7,
        theme::GOLD,
        &[
            "   kkkkkk   ",
            "  kttttttk  ",
            " kttttttttk ",
            "kttttttttttk",
            "ktkkkttkkktk",
            "kttbttttbttk",
            "kttbttttbttk",
            "kttbkkkkbttk",
            "kttkttttkttk",
            " kttttttttk ",
            "  kddddddk  ",
            "   kkkkkk   ",
        ],
    ),
    (
        msg!("What?"),
        Key::Num8,
        theme::BLUE,
        &[
            "  kkkkk  ",
            " kllttttk",
            "kltkkkttk",
            "kttk kttk",
            " kk kttdk",
            "   kttdk ",
            "   kttk  ",
            "   kddk  ",
            "    kk   ",
            "   kttk  ",
            "   kddk  ",
            "    kk   ",
        ],
    ),
];

/// Paints an emote above `anchor`, and returns its top. One of a later version is left out.
pub fn paint(painter: &Painter, Emote(number): Emote, age: Duration, anchor: Pos2) -> Pos2 {
    let Some(&(.., tint, picture)) = EMOTES.get(usize::from(number)) else { return anchor };
    let grown =
        if screen::is_calm(painter.ctx()) { 1.0 } else { age.div_duration_f32(SPRING).min(1.0) };
    let middle = anchor - vec2(0.0, 20.0);
    painter.circle(middle, 18.0 * grown, theme::CREAM, (1.5, theme::INK));
    sprite::paint(painter, picture, middle, 2.0 * grown, tint);
    middle - vec2(0.0, 16.0)
}

/// A raised hand is the wave, held still.
pub fn paint_hand(painter: &Painter, anchor: Pos2) -> Pos2 {
    paint(painter, Emote(0), SPRING, anchor)
}

/// The emotes of those who are in the same place as we, with their names, for when no map shows.
pub fn show_of_company(ui: &Ui, over: Rect, view: &View) {
    const SLOT: Vec2 = vec2(84.0, 64.0);
    let painter = ui.layer_painter(egui::LayerId::new(Order::Middle, Id::unique("company")));
    let figures = [&view.me].into_iter().chain(&view.others);
    let company = figures.filter(|figure| figure.whereabouts == view.me.whereabouts);
    let emoting = company.filter_map(|figure| Some((figure, figure.emote?)));
    // Down the right edge, below the game's own bar.
    let first = Rect::from_min_size(over.right_top() + vec2(-SLOT.x, 48.0), SLOT);
    let slots = (0_u8..).map(|row| first.translate(vec2(0.0, SLOT.y * f32::from(row))));
    for ((figure, (emote, age)), slot) in
        emoting.zip(slots.take_while(|slot| over.contains_rect(*slot)))
    {
        let Some((name, ..)) = EMOTES.get(usize::from(emote.0)) else { continue };
        let short = hobnob_net::plain_text(&figure.name, 10);
        NameTag::new(&short, figure.color.into()).paint(&painter, slot.center_bottom());
        paint(&painter, emote, age, slot.center_bottom() - vec2(0.0, 20.0));
        let response = ui.interact(slot, Id::unique(("emote of", figure.id)), Sense::hover());
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Label, true, format!("{}: {}", figure.name, translate(name)))
        });
    }
}

pub enum Choice {
    Emote(Emote),
    Dance,
    Nothing,
}

/// Shows the wheel, and returns what closed it.
pub fn wheel(ui: &Ui, over: Rect) -> Option<Choice> {
    let reach = Vec2::splat(RADIUS + BUTTON + 4.0);
    let area =
        Area::new(Id::unique("emotes")).order(Order::Foreground).fixed_pos(over.center() - reach);
    let shown = area.show(ui, |ui| {
        let middle = ui.allocate_exact_size(2.0 * reach, Sense::hover()).0.center();
        ui.painter().circle_filled(middle, reach.x, theme::INK.gamma_multiply(0.7));
        let dance =
            ui.place(Rect::from_center_size(middle, vec2(76.0, 40.0)), Button::new(tr!("Dance")));
        let mut choice = dance.clicked().then_some(Choice::Dance);
        for (number, (name, key, tint, picture)) in (0..).zip(EMOTES) {
            let at = middle + Vec2::angled((f32::from(number) / 8.0 - 0.25) * TAU) * RADIUS;
            let rect = Rect::from_center_size(at, Vec2::splat(2.0 * BUTTON));
            let response = ui.interact(rect, Id::unique(name), Sense::CLICK);
            name_button(&response, translate(name));
            let edge = if response.hovered() { theme::GOLD } else { theme::RAISED };
            ui.painter().circle(at, BUTTON, theme::CREAM, (3.0, edge));
            sprite::paint(ui.painter(), picture, at, 3.0, tint);
            if !screen::is_for_fingers(ui) {
                let corner = at + vec2(19.0, 19.0);
                ui.painter().circle_filled(corner, 9.0, theme::RAISED);
                let font = FontId::proportional(12.0);
                ui.painter().text(corner, Align2::CENTER_CENTER, number + 1, font, theme::CREAM);
            }
            if response.clicked() || is_struck(ui, key) {
                choice = Some(Choice::Emote(Emote(number)));
            }
        }
        choice
    });
    let is_dismissed = shown.response.clicked_elsewhere() || is_struck(ui, Key::Escape);
    shown.inner.or(is_dismissed.then_some(Choice::Nothing))
}
