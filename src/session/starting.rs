//! Takes those who are ready to the game that was proposed, and starts it when they are all there.

use hobnob_net::{TICKS_PER_SECOND, tr};

use super::Session;
use super::proposal::{Asking, Choice, Journey, Proposal};
use crate::games::{self, AnyIntent, arcade, script};
use crate::orders;

const REVIEW_TICKS: u32 = 3;
/// Time for bots to answer, which nobody waits for otherwise.
const LEAST_ASKING: std::time::Duration = std::time::Duration::from_secs(1);
/// The game starts without whoever has not come by then.
const JOURNEY_TICKS: u32 = 25 * TICKS_PER_SECOND;
/// Time to find the match once all are there, and for a scripted game also to read its rules.
const SETTLING_TICKS: u32 = 2 * TICKS_PER_SECOND;
const READING_TICKS: u32 = 10 * TICKS_PER_SECOND;

impl Session {
    pub(super) fn propose(&mut self, choice: Choice, start: Vec<AnyIntent>) {
        if !orders::may_start(&self.room) {
            return self.chat.remark(tr!("Only an organiser can start a game here."), self.tick);
        }
        let proposal = Proposal { made: self.room.now(), choice, is_on: false };
        Proposal::publish(Some(&proposal), &mut self.room);
        proposal.answer(&mut self.room, true);
        self.proposing.own = Some((proposal, start));
    }

    pub(super) fn answer_proposal(&mut self, is_ready: bool) {
        let Some(asking) = &self.proposing.asking else { return };
        asking.proposal.answer(&mut self.room, is_ready);
        if !is_ready && asking.by == self.room.me() {
            self.withdraw_proposal();
        }
    }

    /// Whether the room waits for our answer.
    pub(crate) fn is_asked(&self) -> bool {
        self.proposing.asking.as_ref().is_some_and(|it| !it.answers.contains_key(&self.room.me()))
    }

    pub(super) fn is_on_journey(&self) -> bool {
        self.proposing.journey.is_some()
    }

    pub(super) fn start_proposal(&mut self) {
        if let Some((proposal, _)) = &mut self.proposing.own {
            proposal.is_on = true;
            Proposal::publish(Some(proposal), &mut self.room);
        }
    }

    fn withdraw_proposal(&mut self) {
        self.proposing.own = None;
        Proposal::publish(None, &mut self.room);
    }

    /// Call it before the game's tick.
    pub(super) fn follow_proposal(&mut self) {
        if !self.tick.0.is_multiple_of(REVIEW_TICKS) {
            return;
        }
        let me = self.room.me();
        let asking = Asking::read(&self.room, |id| self.chat.ignores(id));
        match asking.as_ref().filter(|asking| asking.by == me) {
            None if self.proposing.own.is_some() => self.withdraw_proposal(),
            Some(own)
                if own.undecided == 0 && self.room.now() - own.proposal.made >= LEAST_ASKING =>
            {
                self.start_proposal()
            }
            _ => {}
        }
        if let Some(asking) =
            asking.as_ref().filter(|it| it.proposal.is_on && it.ready().contains(&me))
            && self.proposing.followed.replace(asking.proposal.made) != Some(asking.proposal.made)
        {
            self.set_off(asking);
        }
        self.proposing.asking = asking;
        self.travel();
    }

    fn set_off(&mut self, asking: &Asking) {
        let choice = asking.proposal.choice.clone();
        match &choice {
            Choice::Script(listing) => self.join_script(listing.clone()),
            Choice::Town(_) if self.is_at(&choice) => {}
            Choice::Town(game) => {
                self.leave_script();
                self.go_to_game(game);
                self.is_led = true;
            }
        }
        self.proposing.journey =
            Some(Journey { choice, company: asking.ready(), ticks: 0, ticks_together: 0 });
    }

    fn is_at(&self, choice: &Choice) -> bool {
        match choice {
            Choice::Script(listing) => {
                self.scripted().is_some_and(|it| it.listing().text == listing.text)
            }
            Choice::Town(game) => games::game_room::game_of(&self.room) == *game,
        }
    }

    fn travel(&mut self) {
        let Some(mut journey) = self.proposing.journey.take() else { return };
        let (is_there, there) = (self.is_at(&journey.choice), games::players(&self.room));
        journey.ticks += REVIEW_TICKS;
        journey.company.retain(|id| self.room.contains(*id));
        let is_late = journey.ticks >= JOURNEY_TICKS;
        if is_there && (is_late || journey.company.iter().all(|id| there.contains(id))) {
            journey.ticks_together += REVIEW_TICKS;
        }
        let is_script = matches!(journey.choice, Choice::Script(_));
        if journey.ticks_together < if is_script { READING_TICKS } else { SETTLING_TICKS } {
            if is_there || !is_late {
                self.proposing.journey = Some(journey);
            } else if self.proposing.own.as_ref().is_some_and(|(own, _)| own.is_on) {
                self.withdraw_proposal();
            }
            return;
        }
        // Each pilot joins the Arcade's game for itself.
        self.intend(arcade::Intent::Play);
        if let Some((_, start)) = self.proposing.own.take_if(|(own, _)| own.is_on) {
            self.intents.extend(start);
            if self.scripted().is_some_and(|game| !game.is_on()) {
                self.intend(script::Intent::Start);
            }
            self.withdraw_proposal();
        }
    }
}
