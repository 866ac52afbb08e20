//! `hobnob play` where no window can be opened.

use std::net::UdpSocket;
use std::process::Command;

#[test]
fn play_fails_before_it_listens_or_touches_the_settings() {
    // A join would fail on this port, and say so.
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let listen = format!("/ip4/127.0.0.1/udp/{}/quic-v1", taken.local_addr().unwrap().port());
    let config = tempfile::tempdir().unwrap();
    let settings = config.path().join("hobnob/settings.json");
    std::fs::create_dir(config.path().join("hobnob")).unwrap();
    std::fs::write(&settings, "damaged").unwrap();

    let mut play = Command::new(env!("CARGO_BIN_EXE_hobnob"));
    play.env_clear().env("XDG_CONFIG_HOME", config.path());
    let output = play.args(["play", "--no-mdns", "--listen", &listen]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no display"), "{output:?}");
    assert_eq!(output.status.code(), Some(1));
    assert!(settings.exists(), "it was moved aside, with nobody told");
}
