//! Lines of chat that begin with `/`. Each does what a button does.

use hobnob_net::{Door, Knock, Member, PlayerId, tr};

use super::chat::Line;
use super::input::Input;
use crate::names::likeness;
use crate::orders::{MAX_SLOW_SECONDS, Order, Orders, Switch};

/// For `/slow` with no number.
pub(crate) const USUAL_SLOW_SECONDS: u16 = 10;

const FOR_ANYONE: &str = "/name NAME, /table TEXT, /hand, /admit NAME";
const FOR_ORGANISERS: &str = "/lock, /knock, /unlock, /remove NAME, /silence NAME, /unsilence NAME, \
    /delete NAME, /slow SECONDS, /filter on|off, /pin TEXT, /unpin, /gather, /stage NAME, /stage on|off, \
    /start organisers|anyone, /bring organisers|anyone, /organiser NAME, /dismiss NAME, /lower NAME, /title TEXT";

/// What a command can refer to.
pub(super) struct Context<'a> {
    pub me: PlayerId,
    pub roster: &'a [Member],
    pub knocks: &'a [Knock],
    pub orders: &'a Orders,
    pub lines: &'a [Line],
}

/// `None` for a line that is no command. The error is for the player.
pub(super) fn parse(line: &str, cx: &Context<'_>) -> Option<Result<Input, String>> {
    let line = line.trim().strip_prefix('/')?;
    let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (verb, rest) = (verb.to_lowercase(), rest.trim());
    let is_organiser = cx.orders.is_organiser(cx.me);
    Some(match &*verb {
        "name" => Ok(Input::Rename(rest.into())),
        "table" => Ok(Input::SayAtTable(rest.into())),
        "hand" => Ok(Input::ToggleHand),
        "admit" if rest.is_empty() => Ok(Input::LetIn(cx.knocks.iter().map(|it| it.id).collect())),
        "admit" => find(rest, cx.knocks.iter().map(|it| (it.id, &*it.name)))
            .map(|id| Input::LetIn(vec![id])),
        "help" if is_organiser => Err(format!("{FOR_ANYONE}, {FOR_ORGANISERS}")),
        "help" => Err(FOR_ANYONE.into()),
        _ => match for_organisers(&verb, rest, cx)? {
            _ if !is_organiser => Err(tr!("Only an organiser can do that.").into()),
            result => result,
        },
    })
}

fn for_organisers(verb: &str, rest: &str, cx: &Context<'_>) -> Option<Result<Input, String>> {
    let player = || find(rest, cx.roster.iter().map(|member| (member.id, &*member.name)));
    let switch = |switch, [on, off]: [&str; 2]| match &*rest.to_lowercase() {
        word if word == on || word.is_empty() => Ok(Order::Switch(switch, true)),
        word if word == off => Ok(Order::Switch(switch, false)),
        _ => Err(format!("/{verb} {on}|{off}")),
    };
    let order = match (verb, rest) {
        ("gather", _) => return Some(Ok(Input::Gather)),
        ("lower", _) => return Some(player().map(Input::LowerHand)),
        ("lock", _) => Ok(Order::Door(Door::Locked)),
        ("knock", _) => Ok(Order::Door(Door::Knock)),
        ("unlock", _) => Ok(Order::Door(Door::Open)),
        ("remove", _) => player().map(Order::Remove),
        ("silence" | "unsilence", _) => player().map(|id| Order::Silence(id, verb == "silence")),
        ("organiser" | "organizer" | "dismiss", _) => {
            player().map(|id| Order::Organiser(id, verb != "dismiss"))
        }
        ("delete", _) => player().and_then(|id| {
            let last = cx.lines.iter().rfind(|line| line.is_by(id));
            last.map(|line| Order::Delete(line.key))
                .ok_or(tr!("That player has said nothing.").into())
        }),
        ("slow", "") => Ok(Order::Slow(USUAL_SLOW_SECONDS)),
        ("slow", "off") => Ok(Order::Slow(0)),
        ("slow", _) => {
            let seconds = rest.parse().ok().filter(|seconds| *seconds <= MAX_SLOW_SECONDS);
            seconds.map(Order::Slow).ok_or(format!("/slow 0…{MAX_SLOW_SECONDS}"))
        }
        ("filter", _) => switch(Switch::Filter, ["on", "off"]),
        ("pin", _) => Ok(Order::Pin(rest.into())),
        ("unpin", _) => Ok(Order::Pin(String::new())),
        ("title", _) => Ok(Order::Title(rest.into())),
        ("stage", "" | "on" | "off") => switch(Switch::ClosedStage, ["on", "off"]),
        ("stage", _) => player().map(|id| Order::Stage(id, !cx.orders.on_stage.contains(&id))),
        ("start", _) => switch(Switch::OnlyOrganisersStart, ["organisers", "anyone"]),
        ("bring", _) => switch(Switch::OnlyOrganisersBring, ["organisers", "anyone"]),
        _ => return None,
    };
    Some(order.map(Input::Order))
}

/// A name as it is shown, or else the one that looks like it.
fn find<'a>(
    name: &str,
    all: impl Iterator<Item = (PlayerId, &'a str)> + Clone,
) -> Result<PlayerId, String> {
    let like = likeness(name);
    let found = all.clone().find(|(_, known)| *known == name);
    let found = found.or_else(|| all.clone().find(|(_, known)| likeness(known) == like));
    found.map(|(id, _)| id).ok_or_else(|| tr!("Nobody here is called “{name}”.", name))
}
