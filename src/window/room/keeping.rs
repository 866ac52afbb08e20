//! Stores what should outlast the evening, as it happens.

use std::sync::Arc;

use hobnob_net::Invite;

use crate::games::Scoreboard;
use crate::games::drawing::picture::Drawing;
use crate::keepsakes::{self, Champion, Keepsakes};
use crate::preferences::Preferences;
use crate::session::View;
use crate::window::saved_rooms;

#[derive(Default)]
pub struct Keeping {
    /// What the last look found.
    was_saved: bool,
    orders: Option<Arc<[u8]>>,
    drawings: Arc<Vec<Drawing>>,
    champion: Option<(String, u32)>,
}

pub fn now() -> u64 {
    (crate::events::now() / 1000) as u64
}

fn champion(board: &Scoreboard) -> Option<Champion> {
    let first = board.standings.first()?;
    let level = board.standings.iter().take_while(|it| it.points == first.points).take(4);
    let names = Vec::from_iter(level.map(|it| &*it.person.name)).join(", ");
    Some(Champion { names, outfit: first.outfit, points: first.points, at: now() })
}

impl Keeping {
    pub fn follow(&mut self, view: &View, room: &Invite, preferences: &mut Preferences) {
        let is_saved = saved_rooms::is_saved(preferences, room);
        let is_fresh = std::mem::replace(&mut self.was_saved, is_saved) != is_saved;
        let has_new_orders =
            std::mem::replace(&mut self.orders, view.orders_save.clone()) != self.orders;
        let save = self.orders.as_ref().filter(|save| !save.is_empty());
        if let Some(save) =
            save.filter(|_| (is_fresh || has_new_orders) && (is_saved || view.is_organiser()))
        {
            keepsakes::store_orders(view.me.id, room, save, now(), preferences);
        }
        let champion = champion(&view.scoreboard);
        let leading = champion.as_ref().map(|it| (it.names.clone(), it.points));
        let has_new_champion = std::mem::replace(&mut self.champion, leading) != self.champion;
        let has_new_drawing = !Arc::ptr_eq(
            &std::mem::replace(&mut self.drawings, view.drawings.clone()),
            &self.drawings,
        );
        if is_saved && (is_fresh || has_new_orders || has_new_champion || has_new_drawing) {
            let mut kept = Keepsakes::of(room, preferences);
            if !view.orders.organisers.is_empty() {
                kept.title.clone_from(&view.orders.title);
            }
            champion.into_iter().for_each(|champion| kept.crown(champion));
            view.drawings.iter().for_each(|drawing| kept.add(drawing));
            kept.store(room, preferences);
        }
    }
}
