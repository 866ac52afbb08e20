//! A player with a window's voice chat and no window, in a process of its own.

use std::io::{BufRead, BufReader};
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::sync::Arc;

use hobnob::session::{Input, Session, Steer};
use hobnob::world::World;
use hobnob_net::{Config, Room};
use hobnob_voice::{Direction, Microphone, VoiceChat};
use serde::{Deserialize, Serialize};

use super::rig::Rig;
use crate::Fallible;
use crate::linux::trace::Process;

/// Holds the talker that this process is to be.
const TALKER: &str = "HOBNOB_BENCH_TALKER";

#[derive(Serialize, Deserialize)]
pub struct Talker {
    ip: Ipv4Addr,
    /// Which of the rig's players it is.
    player: u8,
    peer: Option<String>,
    speaks: bool,
    holds_key: bool,
    has_headphones: bool,
    /// In a game, a friend is at its full level wherever it stands.
    is_in_game: bool,
}

impl Talker {
    pub(super) fn at(ip: Ipv4Addr, player: u8) -> Self {
        Self {
            ip,
            player,
            peer: None,
            speaks: false,
            holds_key: false,
            has_headphones: false,
            is_in_game: true,
        }
    }

    pub(super) fn joining(self, peer: String) -> Self {
        Self { peer: Some(peer), ..self }
    }

    pub(super) fn speaking(self) -> Self {
        Self { speaks: true, ..self }
    }

    pub(super) fn holding_key(self) -> Self {
        Self { holds_key: true, ..self }
    }

    pub(super) fn with_headphones(self) -> Self {
        Self { has_headphones: true, ..self }
    }

    pub(super) fn in_the_plaza(self) -> Self {
        Self { is_in_game: false, ..self }
    }

    /// Returns its address too.
    pub(super) fn start(self, rig: &Rig) -> Fallible<(Process, String)> {
        let mut command = rig.command(std::env::current_exe()?);
        command.env(TALKER, serde_json::to_string(&self)?).stdout(Stdio::piped());
        let mut process = Process(command.spawn()?);
        let output = BufReader::new(process.0.stdout.take().ok_or("no output")?);
        Ok((process, output.lines().next().ok_or("a talker did not start")??))
    }

    /// Plays until it is killed, if this process was started as a talker.
    pub fn play_if_asked() -> Fallible {
        let Ok(talker) = std::env::var(TALKER) else { return Ok(()) };
        serde_json::from_str::<Self>(&talker)?.play()
    }

    fn play(self) -> Fallible {
        let (world, listen) = (Arc::new(World::town()), format!("/ip4/{}/udp/0/quic-v1", self.ip));
        let config = Session::configure(
            Config::new("hobnob").local_discovery(false).listen(&listen),
            &world,
        );
        let room = Room::join(self.peer.iter().fold(config, |config, peer| config.peer(peer)))?;
        println!("{}", room.addresses().first().ok_or("it has no address")?);
        let (mut session, chat) =
            (Session::new(room, world, self.is_in_game.then_some("columns")), VoiceChat::open());
        chat.join(session.voice())?;
        chat.choose(Direction::Input, Some(&format!("mic{}", self.player)));
        chat.choose(Direction::Output, Some(&format!("ear{}", self.player)));
        chat.set_headphones(self.has_headphones);
        chat.set_microphone(match self {
            Self { holds_key: true, .. } => Microphone::OnKey,
            Self { speaks: true, .. } => Microphone::OnSpeech,
            _ => Microphone::Off,
        });
        loop {
            session.wait_for_tick();
            session.tick(Steer::Rest, None::<Input>);
            chat.hold_key();
        }
    }
}
