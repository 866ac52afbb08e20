//! The real binary, on loopback or on a host.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::Value;

use super::internet::Host;
use crate::Fallible;

/// Names another `hobnob` to measure, such as a released one.
const BINARY: &str = "HOBNOB_BENCH_BINARY";

fn binary() -> OsString {
    std::env::var_os(BINARY).unwrap_or(env!("CARGO_BIN_EXE_hobnob").into())
}

/// Killed when dropped, which to the others is a crash.
pub struct Process(Child);

impl Process {
    pub fn start(subcommand: &str, arguments: &[&str]) -> Fallible<Self> {
        let mut command = Command::new(binary());
        command.args([subcommand, "--listen", "/ip4/127.0.0.1/udp/0/quic-v1"]);
        if subcommand == "rendezvous" {
            // It states its limits there.
            command.stderr(Stdio::null());
        }
        Ok(Self(command.args(arguments).stdout(Stdio::piped()).spawn()?))
    }

    /// It listens as it does by default: on every address of the host, by QUIC and TCP.
    pub fn on(host: &Host, arguments: &[&str]) -> Fallible<Self> {
        Ok(Self(host.command(binary()).args(arguments).stdout(Stdio::piped()).spawn()?))
    }

    pub fn bot(walk: &str, arguments: &[&str]) -> Fallible<Self> {
        Self::start("bot", &[&["--no-mdns", "--walk", walk], arguments].concat())
    }

    /// A dancing bot that listens on this address, and keeps its files in `home`.
    pub fn traced_at(
        ip: std::net::Ipv4Addr,
        home: &std::path::Path,
        arguments: &[&str],
    ) -> Fallible<Self> {
        let mut command = Command::new(binary());
        command.args([
            "bot",
            "--no-mdns",
            "--trace",
            "--listen",
            &format!("/ip4/{ip}/udp/0/quic-v1"),
        ]);
        command.args(arguments).env("HOBNOB_SETTINGS_DIR", home).stderr(Stdio::null());
        Ok(Self(command.stdout(Stdio::piped()).spawn()?))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn output(&mut self) -> Fallible<BufReader<ChildStdout>> {
        Ok(BufReader::new(self.0.stdout.take().ok_or("no output")?))
    }

    /// Its address, and the events that follow `ready`. It must have been given `--events`.
    pub fn ready(&mut self) -> Fallible<(String, Receiver<Value>)> {
        let (ready, events) = self.events()?;
        Ok((ready["addrs"][0].as_str().ok_or("it gave no address")?.to_owned(), events))
    }

    /// `ready`, and the events that follow.
    pub fn events(&mut self) -> Fallible<(Value, Receiver<Value>)> {
        let lines = self.output()?.lines();
        let (sender, events) = mpsc::channel::<Value>();
        std::thread::spawn(move || {
            let mut events = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            events.try_for_each(|event| sender.send(event))
        });
        Ok((events.recv().map_err(|_| "it did not start")?, events))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
