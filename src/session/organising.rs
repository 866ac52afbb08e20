//! Gives the organisers' orders if we are one, and follows them in any case.

use std::sync::Arc;

use hobnob_net::{Door, Event, PlayerId, Refused, tr};

use super::Session;
use super::commands::{self, Context};
use crate::games::People;
use crate::orders::{Order, Orders};
use crate::presence::Presence;

impl Session {
    /// Takes a line that the player has typed.
    pub(super) fn take_line(&mut self, line: &str) {
        let command = line.starts_with('/').then(|| {
            let cx = Context {
                me: self.room.me(),
                roster: &People::of(&self.room).into_roster(),
                knocks: &self.room.organisers().knocks(),
                orders: &Orders::read(&self.room),
                lines: self.chat.lines.make_contiguous(),
            };
            commands::parse(line, &cx)
        });
        match command.flatten() {
            Some(Ok(input)) => self.apply(input),
            Some(Err(why)) => self.chat.remark(&why, self.tick),
            None => match self.game.as_ref().and_then(|game| game.intent_of_line(line)) {
                Some(intent) => self.intents.push(intent),
                None => self.say(line),
            },
        }
    }

    pub(super) fn give(&mut self, order: &Order) {
        let given = order.give(&self.room);
        if let (Order::Remove(id), Ok(())) = (order, &given) {
            // Its bots would learn the new code for it.
            let bots =
                Presence::all(&self.room).into_iter().filter(|(_, it)| it.bot_of == Some(*id));
            bots.for_each(|(bot, _)| drop(Order::Remove(bot).give(&self.room)));
        }
        self.report(given);
        self.read_orders();
    }

    pub(super) fn let_in(&mut self, ids: &[PlayerId]) {
        let done = self.room.organisers().let_in(ids);
        self.report(done);
    }

    fn report(&mut self, done: Result<(), Refused>) {
        let why = match done {
            Ok(()) => return,
            Err(Refused::IsOrganiser(_)) => tr!("That can't be done to an organiser.").into(),
            Err(Refused::NotOrganiser) => tr!("Only an organiser can do that.").into(),
            Err(why) => tr!("Not sent: {why}", why),
        };
        self.chat.remark(&why, self.tick);
    }

    /// From now on the view has a save of the orders. It has none before, which would replace this one.
    pub(super) fn restore_orders(&mut self, save: Option<&[u8]>) {
        if save.is_some_and(|save| !self.room.organisers().restore(save)) {
            tracing::warn!("what was kept of this room's organisers can't be read");
        }
        (self.orders_save, self.orders_version) = (Some(Arc::default()), None);
    }

    /// Call it before the tick's events are heard.
    pub(super) fn follow_orders(&mut self) {
        let version = Some(self.room.organisers().version());
        let is_new = std::mem::replace(&mut self.orders_version, version) != version;
        if is_new || self.events.iter().any(|event| matches!(event, Event::Joined { .. })) {
            self.read_orders();
        }
        if let Some(save) = self.orders_save.as_mut().filter(|_| is_new) {
            *save = self.room.organisers().save().unwrap_or_default().into();
        }
    }

    fn read_orders(&mut self) {
        let (me, new) = (self.room.me(), Arc::new(Orders::read(&self.room)));
        let old = std::mem::replace(&mut self.orders, new.clone());
        self.chat.obey(&self.room, new.clone());
        let turned = |of: fn(&Orders) -> &Vec<PlayerId>| {
            Some(of(&new).contains(&me)).filter(|is_so| *is_so != of(&old).contains(&me))
        };
        let news = [
            turned(|orders| &orders.organisers).map(|is_one| match is_one {
                true => tr!("You are an organiser. Type /help to see the commands."),
                false => tr!("You are no longer an organiser"),
            }),
            turned(|orders| &orders.on_stage).map(|is_on| match is_on {
                true => tr!("You are on the stage: the whole map can hear you"),
                false => tr!("You are no longer on the stage"),
            }),
            (new.door != old.door).then(|| match new.door {
                Door::Locked => tr!("The room is locked"),
                Door::Knock => tr!("Newcomers must knock now"),
                _ => tr!("The room is open to anyone with its code"),
            }),
        ];
        news.into_iter().flatten().for_each(|news| self.chat.remark(news, self.tick));
        let secret = self.room.secret();
        if std::mem::replace(&mut self.secret, secret.clone()) != secret
            && !new.organisers.is_empty()
        {
            self.remark_on_new_secret();
        }
    }

    pub(super) fn remark_on_new_secret(&mut self) {
        let news = tr!("The room has a new secret, so earlier codes and invites no longer work");
        self.chat.remark(news, self.tick);
    }
}
