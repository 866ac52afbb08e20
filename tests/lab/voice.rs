//! Real speech between bots, a real sound server and Chromium.

use std::path::PathBuf;
use std::process::Command;

use hobnob_net::{Config, Pose, Room};
use hobnob_voice::{Direction, Microphone, Trouble, VoiceChat};
use tempfile::TempDir;

use crate::browser::{WEB, link, party};
use crate::chromium::{Browser, PHONE};
use crate::network::Lab;
use crate::play::all_see_all;
use crate::process::wav::{ends_with_part_of, ends_with_silence, levels, levels_of};
use crate::process::{Process, comes_true};
use crate::world::fixture;

/// Keeps the voices that the page plays, at their times. The town's own sounds have one channel.
const KEEP_VOICES: &str = "{
    const { prototype } = AudioBufferSourceNode, { start } = prototype;
    window.heard = new Float32Array(48000 * 300);
    window.heardTo = 0;
    prototype.start = function (when) {
        if (this.buffer.numberOfChannels == 2) {
            heard.set(this.buffer.getChannelData(0), Math.round(when * 48000));
            heardTo = Math.round(when * 48000) + this.buffer.length;
        }
        start.call(this, when);
    };
}";
const LAST_HEARD: &str =
    "[...heard.subarray(Math.max(0, heardTo - 96000), heardTo).filter((_, at) => at % 6 == 0)]";
const HAS_CODEC: &str =
    "performance.getEntriesByType('resource').some(({ name }) => name.endsWith('codec.bin'))";

struct Sounds(TempDir);

impl Sounds {
    fn new() -> Self {
        let sounds = Self(tempfile::tempdir().unwrap());
        for (name, text) in [
            (
                "first",
                "Shall we meet by the fountain before the match begins? I left my blue scarf on the bench.",
            ),
            (
                "second",
                "Seven ducks crossed the bridge this morning, and nobody in the whole town knows why.",
            ),
        ] {
            let made = Command::new("espeak-ng").args(["-w", &sounds.path(name), text]).status();
            assert!(made.is_ok_and(|it| it.success()), "this test needs espeak-ng");
        }
        sounds
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).with_extension("wav").display().to_string()
    }

    fn levels(&self, name: &str) -> Vec<f32> {
        levels(self.path(name))
    }
}

fn heard_by(page: &Browser) -> Vec<f32> {
    levels_of(&serde_json::from_value::<Vec<f32>>(page.evaluate(LAST_HEARD)).unwrap(), 8000)
}

#[test]
#[ignore = "needs root, Chromium, espeak-ng and the page"]
fn a_browser_on_https_and_a_program_hear_each_other_only_while_they_mean_to() {
    let (lab, sounds) = (Lab::new(), Sounds::new());
    let [laptop, phone, server] = party(&lab);
    let listener = laptop.bot(&["--secret", "ours", "--hear", &sounds.path("heard")]);
    let folder = std::env::var("HOBNOB_PAGE").expect("HOBNOB_PAGE names the page's folder");
    let site = fixture(&server, "https.py", &[folder]);
    let microphone = format!("--use-file-for-fake-audio-capture={}", sounds.path("second"));
    let flags = [
        "--ignore-certificate-errors",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        &microphone,
    ];
    let guest = Browser::start(&phone, PHONE, &flags);
    guest.open(&format!("https://{}/games/#{}&play&trace", server.ip, listener.invite()));
    all_see_all(&[&listener, &guest.player]);
    guest.evaluate(KEEP_VOICES);
    guest.wait_until("Boolean(navigator.serviceWorker.controller)");
    // A first tap lets the page sound. One on the ground could walk it through a door, and out of earshot.
    guest.press("Chat");
    guest.enter("hello");
    assert!(
        sounds.levels("heard").iter().all(|level| *level == 0.0)
            && !site.stderr().contains("codec.bin")
    );

    guest.press("Turn the microphone on");
    assert!(comes_true(|| ends_with_part_of(&sounds.levels("heard"), &sounds.levels("second"))));
    guest.screenshot("phone-talking");
    assert_eq!(guest.evaluate("heardTo"), 0, "nobody hears itself");
    guest.press("Turn the microphone off");
    assert!(comes_true(|| ends_with_silence(&sounds.levels("heard"), 3)));

    let _speaker = laptop.bot(&["--invite", &listener.invite(), "--speak", &sounds.path("first")]);
    assert!(comes_true(|| ends_with_part_of(&heard_by(&guest), &sounds.levels("first"))));
    assert!(!ends_with_part_of(&heard_by(&guest), &sounds.levels("second")));
}

#[test]
#[ignore = "needs root, Chromium, espeak-ng and the page"]
fn a_browser_on_plain_http_listens_and_is_not_played_what_is_said_elsewhere() {
    let (lab, sounds) = (Lab::new(), Sounds::new());
    let [laptop, phone] = party(&lab);
    let elsewhere =
        laptop.bot(&[WEB[0], WEB[1], "--start", "columns", "--speak", &sounds.path("second")]);
    let guest = Browser::playing(&phone, &link(&elsewhere));
    all_see_all(&[&elsewhere, &guest.player]);
    guest.evaluate(KEEP_VOICES);
    guest.press("Turn the microphone on");
    crate::play::let_play(&elsewhere, 2);
    guest.screenshot("phone-cannot-talk");
    assert_eq!([guest.evaluate("heardTo > 0"), guest.evaluate(HAS_CODEC)], [false; 2]);

    phone.filter("input", "meta l4proto udp numgen random mod 100 < 5 drop");
    let _speaker = laptop.bot(&["--speak", &sounds.path("first")]);
    assert!(comes_true(|| ends_with_part_of(&heard_by(&guest), &sounds.levels("first"))));
    assert_eq!(guest.evaluate(HAS_CODEC), true);
    guest.screenshot("phone-listening");
}

/// Names the folder of the test below, once that runs in a process with its own sound server.
const SOUND_FOLDER: &str = "HOBNOB_TEST_SOUND_FOLDER";

fn sound_server(folder: &std::path::Path) -> Process {
    let socket =
        format!("native-protocol-unix auth-anonymous=1 socket={}", folder.join("socket").display());
    let mut server = Command::new("pulseaudio");
    server
        .args(["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"])
        .env("XDG_RUNTIME_DIR", folder);
    let modules = [
        "null-sink sink_name=speakers norewinds=1",
        "null-sink sink_name=mouth norewinds=1",
        &socket,
    ];
    Process::spawn(server.args(modules.map(|module| format!("--load=module-{module}"))))
}

fn pactl(arguments: &str) -> Option<String> {
    let output = Command::new("pactl")
        .args(arguments.split(' '))
        .output()
        .expect("this test needs pulseaudio-utils");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[test]
#[ignore = "needs pulseaudio and espeak-ng"]
fn sound_comes_back_by_itself_after_headphones_are_unplugged_or_the_server_restarts() {
    let Some(folder) = std::env::var_os(SOUND_FOLDER).map(PathBuf::from) else {
        let (folder, thread) = (tempfile::tempdir().unwrap(), std::thread::current());
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--ignored", "--exact", thread.name().unwrap()])
            .env(SOUND_FOLDER, folder.path());
        let output = test
            .env("PULSE_SERVER", format!("unix:{}/socket", folder.path().display()))
            .output()
            .unwrap();
        return assert!(
            String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"),
            "{output:?}"
        );
    };
    let sounds = Sounds::new();
    let bot = Process::bot(&[
        "--speak",
        &sounds.path("first"),
        "--hear",
        &sounds.path("heard"),
        "--walk",
        "still",
    ]);
    let world = hobnob::world::World::town();
    let config =
        Config::new("hobnob").local_discovery(false).listen(crate::process::QUIC_ON_LOOPBACK);
    let mut room =
        Room::join(hobnob::session::Session::configure(config, &world).peer(&bot.address()))
            .unwrap();
    let chat = VoiceChat::open();
    chat.join(room.voice()).unwrap();
    let mut until = |holds: &dyn Fn() -> bool| {
        comes_true(|| {
            room.update(Pose::at(800, 580), &hobnob::session::Avatar::default()).is_ok() && holds()
        })
    };
    let plays_on = |sink: &str, until: &mut dyn FnMut(&dyn Fn() -> bool) -> bool| {
        assert!(until(&|| pactl(&format!("get-sink-mute {sink}")).is_some()));
        let (path, mut recorder) = (folder.join("played"), Command::new("parec"));
        recorder.args([
            "--raw",
            "--format=float32le",
            "--rate=8000",
            "--channels=1",
            "--latency-msec=50",
        ]);
        let _recorder = Process::spawn(recorder.arg(format!("--device={sink}.monitor")).arg(&path));
        let played = || {
            let bytes = std::fs::read(&path).unwrap_or_default();
            levels_of(
                &Vec::from_iter(bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it))),
                8000,
            )
        };
        assert!(until(&|| ends_with_part_of(&played(), &sounds.levels("first"))), "{sink}");
        std::fs::remove_file(path).unwrap();
    };
    assert!(until(&|| chat.status().output_trouble == Some(Trouble::NoSpeakers)));
    let mut server = sound_server(&folder);
    chat.set_microphone(Microphone::OnSpeech);
    plays_on("speakers", &mut until);
    assert_eq!(
        chat.status().input_trouble,
        Some(Trouble::NoMicrophone),
        "what the speakers play is no microphone"
    );

    chat.choose(Direction::Output, Some("headphones"));
    let headphones =
        pactl("load-module module-null-sink sink_name=headphones norewinds=1").unwrap();
    plays_on("headphones", &mut until);
    pactl(&format!("unload-module {headphones}")).unwrap();
    plays_on("speakers", &mut until);
    server.crash();
    let _server = sound_server(&folder);
    plays_on("speakers", &mut until);

    assert!(sounds.levels("heard").iter().all(|level| *level == 0.0));
    pactl("load-module module-remap-source source_name=mic master=mouth.monitor").unwrap();
    pactl("set-default-source mic").unwrap();
    let again = format!(
        "while paplay --device=mouth --latency-msec=50 {}; do :; done",
        sounds.path("second")
    );
    let _speech = Process::spawn(Command::new("sh").args(["-c", &again]));
    assert!(until(&|| ends_with_part_of(&sounds.levels("heard"), &sounds.levels("second"))));
    chat.set_microphone(Microphone::Off);
    assert!(
        until(&|| pactl("list short source-outputs").is_some_and(|all| all.lines().count() == 1)),
        "only the remapping still records"
    );
}
