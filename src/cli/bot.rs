//! `hobnob bot`: one or more full players with no window.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hobnob_net::{Config, MAX_NAME_CHARS, Room, plain_text};
use hobnob_net::{Reach, TICK, Verdict};

use super::join::JoinArgs;
use super::{Failure, Stop};
use crate::bot::voice::{Recording, SoundCard, Speech};
use crate::bot::{self, Bot, Output, Walk};
use crate::events::note;
use crate::page_address;
use crate::session::Avatar;
use crate::web::Site;

/// The subjects of the checks on a node, and how long a link waits for them.
const NODE_CHECKS: [&str; 2] = ["Rendezvous node", "Relay"];
const NODE_PATIENCE: Duration = Duration::from_secs(3);

/// Each bot has threads and sockets of its own, and a link to every other.
const MAX_COUNT: i64 = 500;
/// Wanderers after this many begin all over the map: in one spot each would send to all.
const MAX_AT_THE_START: u16 = 10;
/// Later bots stay out of the DHT and map no port, so that a crowd can't fill a router's table.
const MAX_ON_THE_INTERNET: u16 = 8;
/// The next bot starts when the one this far before it has met the others.
const JOINING_AT_ONCE: usize = 6;
/// A wait ends when nobody has met for this long, so that one bot's trouble can't hold up the rest.
const LONGEST_LULL: Duration = Duration::from_secs(2);

/// Play without a window, and report what happens.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hobnob bot --count 5 --walk wander        five companions for the room \"lobby\"
  hobnob bot --start duel                   an opponent in the Duel House
  hobnob bot --host                         keep a room open, and print its code
  hobnob bot --room test --seconds 10 --events")]
pub struct BotArgs {
    #[command(flatten)]
    join: JoinArgs,
    /// How many players to run. Only the first takes --identity and the ports of --listen
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_COUNT))]
    count: u16,
    /// Leave after this long. Without it, play until stopped
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,
    /// How to move
    #[arg(long, value_enum, default_value_t)]
    walk: Walk,
    /// Say this in chat whenever someone joins
    #[arg(long, value_name = "TEXT")]
    say: Option<String>,
    /// Say this WAV file again and again, as if into a microphone
    #[arg(long, value_name = "FILE.wav")]
    speak: Option<PathBuf>,
    /// Write the voices that the first player hears to this WAV file
    #[arg(long, value_name = "FILE.wav")]
    hear: Option<PathBuf>,
    /// Print what happens as JSON, an object a line
    #[arg(long)]
    events: bool,
    /// Print those events, and also every frame recorded or shown
    #[arg(long)]
    trace: bool,
}

/// Plays until the time is up, a signal comes or standard output is closed.
///
/// # Errors
/// If the map or a sound file can't be used, or the room can't be joined.
pub fn run(args: BotArgs) -> Result<(), Failure> {
    // Until we take the signals over, one ends even the slowest load at once.
    let world = args.join.world()?;
    let speech = args.speak.as_deref().map(Speech::read).transpose().map_err(Failure::new)?;
    let mut recording =
        args.hear.as_deref().map(Recording::create).transpose().map_err(Failure::new)?;
    let stop = Stop::on_signal()?;
    let site = args.join.web.map(|at| args.join.serve(at)).transpose()?;
    let (mut link, mut sound_cards) = (None, Vec::new());
    let mut bots: Vec<Bot> = Vec::new();
    for number in (1..=args.count).take_while(|&number| number == 1 || !stop.is_requested()) {
        let config = match bots.first() {
            None => args.join.config()?,
            Some(first) => companion(&args.join, first.session().room(), number)?,
        };
        let output = match (args.trace, args.events) {
            (true, _) => Output::Trace,
            (_, true) => Output::Events,
            _ if number == 1 => Output::Text,
            _ => Output::Silent,
        };
        let mut session = args.join.session(config, &world, !args.join.invite.is_empty())?;
        session.share_world();
        if number == 1 {
            args.join.game_file()?.into_iter().for_each(|file| session.offer_file(file));
            link = link_to(session.room(), &args.join, site.as_ref());
        }
        if speech.is_some() || recording.is_some() {
            let card = SoundCard::start(session.voice(), speech.clone(), recording.take());
            sound_cards.push(card.map_err(Failure::new)?);
        }
        let mut bot = Bot::serving(session, args.walk, output, args.say.clone(), link.clone());
        if number > MAX_AT_THE_START {
            bot.scatter();
        }
        bots.push(bot);
        if let Err(error) = let_the_crowd_link_up(&mut bots, number == args.count) {
            return unreported(error);
        }
    }
    let began = Instant::now();
    let is_over = || {
        stop.is_requested()
            || args.seconds.is_some_and(|all| began.elapsed() >= all)
            || sound_cards.iter().any(SoundCard::has_failed)
    };
    let played = bot::play(bots, is_over).or_else(unreported);
    sound_cards.into_iter().try_for_each(SoundCard::stop).map_err(Failure::new).and(played)
}

/// The page that `--page` names comes first, then the one that we serve, and then the one that is built in.
fn link_to(room: &Room<Avatar>, join: &JoinArgs, site: Option<&Site>) -> Option<String> {
    let built_in = page_address::BUILT_IN.filter(|_| site.is_none() && join.uses_internet());
    let page = join.servers.page.as_deref().or(built_in);
    if page.is_none() && site.is_none() {
        if join.host {
            note("hobnob: this build knows no address for the page; give --page to get a link");
        }
        return None;
    }
    // A browser can dial a node only with its certificate, which the node has yet to tell us.
    let began = Instant::now();
    let is_pending = |reach: Reach| {
        reach
            .checks
            .iter()
            .any(|it| it.verdict == Verdict::Trying && NODE_CHECKS.contains(&&*it.subject))
    };
    while !join.rendezvous.is_empty()
        && room.reach().is_some_and(is_pending)
        && began.elapsed() < NODE_PATIENCE
    {
        std::thread::sleep(TICK);
    }
    match page {
        Some(page) => Some(room.link()?.link(page)),
        None => Some(site?.link_for_neighbours(&room.addresses(), &room.invite()?.to_string())),
    }
}

/// A reader that has seen enough is no failure.
fn unreported(error: io::Error) -> Result<(), Failure> {
    match error.kind() {
        ErrorKind::BrokenPipe => Ok(()),
        _ => Err(Failure::new(format!("can't go on playing or reporting: {error}"))),
    }
}

/// Every pair costs a handshake, and one machine that starts them all at once finishes none. Nor
/// does one whose crowd sets off before the last have met.
fn let_the_crowd_link_up(bots: &mut [Bot], is_complete: bool) -> io::Result<()> {
    let Some(earlier) = bots.len().checked_sub(JOINING_AT_ONCE) else { return Ok(()) };
    let (awaited, heads) =
        if is_complete { (0..bots.len(), bots.len()) } else { (earlier..earlier + 1, earlier + 1) };
    let unmet = |bot: &Bot| heads.saturating_sub(bot.session().room().roster().len());
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    while since.elapsed() < LONGEST_LULL {
        match bots[awaited.clone()].iter().map(unmet).sum() {
            0 => break,
            left if left < fewest => (fewest, since) = (left, Instant::now()),
            _ => {}
        }
        bots.iter_mut().try_for_each(|bot| bot.stand_by(&mut io::stdout()))?;
    }
    Ok(())
}

/// How a bot after the first joins its `room`.
fn companion(first: &JoinArgs, room: &Room<Avatar>, number: u16) -> Result<Config, Failure> {
    let mut join = first.beside(room.addresses());
    if std::mem::take(&mut join.host) {
        join.invite.extend(room.code().map(|code| code.to_string()));
    }
    let suffix = format!(" {number}");
    let stem = |name: &str| plain_text(name, MAX_NAME_CHARS - suffix.len());
    join.name = first.name.as_deref().map(|name| stem(name) + &suffix);
    let config = join.config()?.lan_only(room.is_lan_only(room.me()));
    Ok(config.internet(join.uses_internet() && number <= MAX_ON_THE_INTERNET))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    span.ok_or("give a number of seconds that is not negative, such as 10 or 0.5")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_are_finite_and_not_negative() {
        assert_eq!(seconds("0.5"), Ok(Duration::from_millis(500)));
        assert!(["-1", "NaN", "inf", "1e99", "soon"].into_iter().all(|bad| seconds(bad).is_err()));
    }
}
