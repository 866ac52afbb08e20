//! The part of a walker that plays a match, and keeps saves from one run to the next.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rand::RngExt;
use rand::rngs::StdRng;
use serde::{Deserialize, Serialize};

use super::bot::Phase;
use super::referee::{Act, Deposit};
use crate::proto::save;
use crate::proto::wire::MapEntry;
use crate::{
    Illegal, MatchId, Moment, PlayerId, Refused, Room, Rules, TICKS_PER_SECOND, WorldId, cbor,
};

/// How many ticks a player waits before it goes on without the others.
const PATIENCE: std::ops::Range<u32> = TICKS_PER_SECOND..5 * TICKS_PER_SECOND;

/// Coins are put in and taken out. There are so few that two players often want the last.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Chest {
    coins: u32,
    deposits: Vec<Deposit>,
}

impl Rules for Chest {
    type Action = Deposit;
    type View = Self;

    fn act(&mut self, _: PlayerId, deposit: Deposit, _: &mut Moment<'_>) -> Result<(), Illegal> {
        self.deposits.push(deposit);
        self.coins = self.coins.checked_add_signed(deposit.2).ok_or("too few")?;
        Ok(())
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

/// Each player's saves: of the map, and of the match.
pub(super) type Disks = Rc<RefCell<BTreeMap<PlayerId, (Vec<u8>, Option<Vec<u8>>)>>>;

pub(super) struct Contestant {
    /// `None` in a run without saves.
    disks: Option<Disks>,
    has_loaded: bool,
    sent: u32,
    /// What the referee was last shown.
    shown: Option<(MatchId, usize)>,
    ticks_waited: u32,
    patience: u32,
}

impl Contestant {
    pub fn new(rng: &mut StdRng, disks: Option<Disks>) -> Self {
        let patience = rng.random_range(PATIENCE);
        Self { disks, has_loaded: false, sent: 0, shown: None, ticks_waited: 0, patience }
    }

    /// `wish` is the chance of acting at this tick.
    pub fn play(
        &mut self,
        (room, host): (&Room<u8>, usize),
        rng: &mut StdRng,
        (phase, wish): (Phase, f64),
        acts: &mut Vec<Act>,
    ) -> Result<(), Refused> {
        let mut table = room.play::<Chest>("chest")?;
        if let Some(disks) = &self.disks {
            let (mut disks, cells) = (disks.borrow_mut(), room.map::<String, u32>("cells")?);
            let (map, chest) = disks.entry(room.me()).or_insert_with(|| (first_world(), None));
            if !std::mem::replace(&mut self.has_loaded, true) {
                cells.load_bytes(map).expect("it is of the room's world");
                chest
                    .iter()
                    .for_each(|it| table.load_bytes(it).expect("nothing has been played yet"));
            } else if rng.random_ratio(1, 3 * TICKS_PER_SECOND) {
                (*map, *chest) = (cells.to_bytes(), table.to_bytes().or(chest.take()));
            }
        }
        if rng.random_bool(wish) {
            self.sent += 1;
            let deposit = Deposit(host, self.sent, rng.random_range(-3..=2));
            acts.extend(table.act(&deposit).is_ok().then_some(Act::Deposited(deposit)));
        }
        acts.extend(table.refused().into_iter().map(|(deposit, _)| Act::WasRefused(deposit)));
        let is_waiting = !table.waits_for().is_empty();
        self.ticks_waited = if is_waiting { self.ticks_waited + 1 } else { 0 };
        if self.ticks_waited >= self.patience {
            table.go_on();
        }
        if let Some((id, Chest { coins, deposits })) = table.id().zip(table.settled())
            && self.shown.replace((id, deposits.len())) != Some((id, deposits.len()))
        {
            acts.push(Act::Settled(id, coins, deposits));
        }
        if phase == Phase::Rest {
            let is_in = table.players().contains(&room.me());
            acts.push(Act::Rested { is_stuck: is_waiting || table.is_pending() || !is_in });
        }
        Ok(())
    }
}

/// All begin with a copy of it, so that their saves are of one world.
fn first_world() -> Vec<u8> {
    let [mut key, mut value] = [Vec::new(), Vec::new()];
    cbor::append(&mut key, &"first");
    cbor::append(&mut value, &0);
    save::encode(WorldId(1), [MapEntry(key.into(), 1, Some(value.into()))].iter())
}
