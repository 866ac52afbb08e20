//! The game in a page. The link says which room to join, and the tab remembers it across a reload.

mod controls;
mod link;
mod storage;

use std::error::Error;
use std::sync::Arc;

use hobnob_net::{Config, Event, Identity, Invite, Notice, TICKS_PER_SECOND, tr};
use hobnob_ui::{Lobby, theme};

use self::link::Link;
use self::storage::Visit;
use crate::GAME;
use crate::bot::{Output, Report};
use crate::cache::Cache;
use crate::room_key::RoomKey;
use crate::session::{Runner, Session};
use crate::window::{App, Host, Joined};
use crate::world::World;

/// Starts the game on the page's canvas.
///
/// # Errors
/// If the page has no canvas.
pub fn run() -> Result<(), Box<dyn Error>> {
    let (link, world) = (Link::of_page(), Arc::new(World::town()));
    let mut lobby = Lobby::default();
    lobby.name = link.option("name").or_else(storage::name).unwrap_or(lobby.name);
    lobby.room = link.option("room").unwrap_or(lobby.room);
    (lobby.invite, lobby.rendezvous) = (link.invite(), link::rendezvous());
    (lobby.offers_host, lobby.is_hosting) = (true, link.option("host").is_some());
    let visit = Visit::load().filter(|visit| visit.fragment == link.fragment());
    let skips_lobby = visit.is_some() || link.option("play").is_some() || lobby.is_hosting;
    let was_alone = visit.as_ref().is_some_and(|visit| visit.is_alone);
    if let Some(visit) = visit {
        (lobby.name, lobby.invite, lobby.is_hosting) = (visit.name, visit.invite, false);
    }
    let (cache, is_traced) = (Cache::default(), link.option("trace").is_some());
    let tab = Tab { link, world: world.clone(), cache, skips_lobby, is_lan_only: false };
    let app =
        App::new(world, tab, lobby).with_store(storage::Site).with_system_language().with_sound();
    let mut app = app.with_page(Arc::new(link::to), false).reopening(was_alone);
    // Before the first frame, so that links are made while the graphics start.
    if skips_lobby && let Err(error) = app.play() {
        app.notify(&error.to_string());
    }
    let mut has_theme = false;
    hobnob_ui::run(GAME, move |ui| {
        if std::mem::replace(&mut has_theme, true) {
            return app.show(ui);
        }
        theme::install(ui);
        if is_traced {
            ui.add_plugin(controls::Controls);
        }
        ui.request_repaint();
    })
}

struct Tab {
    link: Link,
    world: Arc<World>,
    cache: Cache,
    /// Whether the next room is joined without the player having seen the lobby.
    skips_lobby: bool,
    /// Whether we are so in the present room. The bots that we call do likewise, since each names its caller.
    is_lan_only: bool,
}

impl Host for Tab {
    type Error = Box<dyn Error>;

    fn join(&mut self, lobby: &mut Lobby) -> Result<Joined, Self::Error> {
        if !std::mem::take(&mut self.skips_lobby) {
            storage::keep_name(&lobby.name);
        }
        let mut config = lobby.apply(Config::new(GAME))?;
        config =
            self.link.options("nostr").iter().fold(config, |config, relay| config.nostr(relay));
        config =
            self.link.options("stun").iter().fold(config, |config, server| config.stun(server));
        let key = RoomKey::recall(Identity::of_tab(), &config, &mut storage::Site);
        let config = config.identity(key.identity());
        let room_name = config.room_name().to_owned();
        // A page has no map of its own, so it takes the room's however it came.
        let start = self.link.option("start");
        let session = Session::join(config, &self.world, start.as_deref(), Some(&self.cache))?;
        self.is_lan_only = session.room().is_lan_only(session.room().me());
        let is_host = std::mem::take(&mut lobby.is_hosting);
        if is_host {
            lobby.invite = session.room().link().map(|link| link.to_string()).unwrap_or_default();
        }
        let (runner, handle) = Runner::by_hand(session);
        let output = match (self.link.option("trace"), self.link.option("events")) {
            (Some(_), _) => Output::Trace,
            (_, Some(_)) => Output::Events,
            _ => Output::Silent,
        };
        wasm_bindgen_futures::spawn_local(play(runner, output, Link::of_page(), key, is_host));
        Ok(Joined { handle, room_name, notice: None })
    }

    fn join_bot(&mut self, name: &str, invite: Option<&Invite>) -> Result<Session, String> {
        let config = invite.into_iter().fold(Config::new(GAME).name(name), Config::invite);
        Session::join(config.lan_only(self.is_lan_only), &self.world, None, Some(&self.cache))
            .map_err(|error| tr!("can't call a bot: {error}", error))
    }

    fn forget(&mut self, lobby: &mut Lobby, room: &Invite) {
        if let Err(trouble) = RoomKey::forget(room, &mut storage::Site) {
            lobby.error = Some(trouble);
        }
    }
}

/// Plays until the player leaves, whether or not the page is drawn. A host `is_in` its room from the start.
async fn play(
    mut runner: Runner,
    output: Output,
    mut link: Link,
    mut key: RoomKey,
    mut is_in: bool,
) {
    let room = runner.session().room();
    let mut report = Report::ready(room, output, room.link().as_ref().map(link::of));
    for played in 0u32.. {
        report.stamp();
        if !runner.step() {
            break;
        }
        let session = runner.session_mut();
        report.tick(session, session.last_tick());
        if session
            .events()
            .iter()
            .any(|event| matches!(event, Event::Notice(Notice::NewerVersion(_))))
        {
            link::update();
        }
        let mut lines = Vec::new();
        if report.flush(&mut lines).is_ok() && !lines.is_empty() {
            web_sys::console::log_1(&String::from_utf8_lossy(&lines).trim_end().into());
        }
        if played.is_multiple_of(TICKS_PER_SECOND)
            && let Some(invite) = session.room().link()
        {
            if let Err(trouble) = key.follow(&invite, &mut storage::Site) {
                tracing::warn!("{trouble}");
            }
            link.follow(&invite);
            let (name, fragment) = (session.room().name().to_string(), link.fragment().to_owned());
            let has_company = session.room().roster().len() > 1;
            is_in |= has_company;
            Visit { fragment, name, invite: invite.to_string(), is_alone: is_in && !has_company }
                .save();
        }
        session.next_tick().await;
    }
    Visit::forget();
}
