//! Mumble's server and two of its clients. They send all the time, since their gate needs setting by hand, and otherwise
//! have their default settings.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::rig::Rig;
use super::run;
use crate::Fallible;
use crate::linux::trace::Process;

/// Mumble waits at a dialog unless it has a certificate of its own, and knows the server's.
const CERTIFICATES: &str = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -keyout key.pem -out cert.pem 2>/dev/null
    openssl x509 -in cert.pem -outform der | sha1sum | cut -c1-40";
const OWN_CERTIFICATE: &str =
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=player -keyout - 2>/dev/null |
    openssl pkcs12 -export -passout pass:";

pub fn start(rig: &Rig, server: Ipv4Addr) -> Fallible<Vec<Process>> {
    let shell = |script| run(Command::new("sh").args(["-ec", script]).current_dir(rig.file("")));
    let digest = String::from_utf8(shell(CERTIFICATES)?)?;
    let settings = format!(
        "host={server}\nsslCert=cert.pem\nsslKey=key.pem\ndatabase=server.sqlite\nbonjour=false\nuname=root\n"
    );
    fs::write(rig.file("server.ini"), settings)?;
    let quiet = |command: &mut Command| {
        Fallible::Ok(Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    };
    let mut all = vec![quiet(
        rig.command("murmurd").args(["-fg", "-ini", "server.ini"]).current_dir(rig.file("")),
    )?];

    let mut screen = Command::new("Xvfb");
    screen
        .args(["-displayfd", "1", "-nolisten", "unix"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut screen = Process(screen.spawn()?);
    let display = BufReader::new(screen.0.stdout.take().ok_or("no output")?)
        .lines()
        .next()
        .ok_or("Xvfb did not start")??;
    sleep(Duration::from_secs(2));
    for player in [0, 1] {
        let home = rig.file(&format!("mumble{player}"));
        fs::create_dir_all(home.join(".config/Mumble"))?;
        let certificate =
            String::from_iter(shell(OWN_CERTIFICATE)?.iter().map(|byte| format!("\\x{byte:x}")));
        let database = home.join("mumble.sqlite");
        let known = format!(
            "create table cert (id integer primary key autoincrement, hostname text, port integer, digest text);
            insert into cert values (1, '{server}', 64738, '{}')",
            digest.trim()
        );
        run(Command::new("sqlite3").arg(&database).arg(known))?;
        let settings = format!(
            "[General]\nlastupdate=2\ndatabaselocation={}\n[audio]\ninput=PulseAudio\noutput=PulseAudio\ntransmit=0\nmute={}\n\
            [pulseaudio]\ninput=mic{player}\noutput=ear{player}\n[net]\ncertificate=\"@ByteArray({certificate})\"\n\
            [tts]\nenable=false\n[ui]\nupdatecheck=false\nplugincheck=false\nusage=false\ndisablepubliclist=true\n",
            database.display(),
            player == 1
        );
        fs::write(home.join(".config/Mumble/Mumble.conf"), settings)?;
        let mut client = rig.command("mumble");
        client
            .env("HOME", &home)
            .env("XDG_RUNTIME_DIR", &home)
            .env("DISPLAY", format!(":{display}"));
        all.push(quiet(client.args(["--multiple", &format!("mumble://player{player}@{server}")]))?);
    }
    all.push(screen);
    sleep(Duration::from_secs(8));
    Ok(all)
}
