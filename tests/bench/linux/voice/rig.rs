//! A sound server with one sink, whose channels are two players' mouths and ears. A recording of that has what was
//! said and what was heard on one clock.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::run;
use crate::Fallible;
use crate::linux::trace::Process;

/// Names a WAV file of speech to use in place of eSpeak's.
const SPEECH: &str = "HOBNOB_BENCH_SPEECH";
const TEXT: &str = "Shall we meet by the fountain before the match begins? I left my blue scarf on the bench near the \
    bakery. Seven ducks crossed the bridge this morning, and nobody knows why. If you draw a giraffe again, I will \
    guess it at once. The windmill turns slowly when the evening is warm. Bring your sister, and choose a good table.";

/// Channels of the sink. Each ear is the left of two.
pub const MOUTHS: [&str; 2] = ["aux0", "aux3"];
pub const EARS: [&str; 2] = ["aux1", "aux4"];
const RAW: [&str; 4] = ["--raw", "--format=float32le", "--rate=48000", "--channels=1"];

pub struct Rig {
    _server: Process,
    folder: TempDir,
}

impl Rig {
    pub fn start() -> Fallible<Self> {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("socket");
        let mut modules = vec![
            format!("native-protocol-unix auth-anonymous=1 socket={}", socket.display()),
            "null-sink sink_name=all rate=48000 format=float32le norewinds=1 channels=6 channel_map=aux0,aux1,aux2,aux3,aux4,aux5".into(),
        ];
        for (player, first) in [(0, 0), (1, 3)] {
            let mouth =
                format!("channels=1 channel_map=mono master_channel_map=aux{first} remix=no");
            let ears = format!("master_channel_map=aux{},aux{} remix=no", first + 1, first + 2);
            modules.extend([
                format!("remap-sink sink_name=mouth{player} master=all {mouth}"),
                format!("remap-source source_name=mic{player} master=all.monitor {mouth}"),
                format!("remap-sink sink_name=ear{player} master=all channels=2 channel_map=left,right {ears}"),
            ]);
        }
        let mut server = Command::new("pulseaudio");
        server.args([
            "-n",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--disable-shm",
            "--log-level=0",
        ]);
        server.args(modules.iter().map(|module| format!("--load=module-{module}")));
        server.env("HOME", folder.path()).env("XDG_RUNTIME_DIR", folder.path());
        let server = server
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| format!("can't run pulseaudio: {error}"))?;
        let rig = Self { _server: Process(server), folder };
        rig.make_speech()?;
        for _ in 0..100 {
            if rig.command("pactl").args(["get-sink-mute", "ear1"]).output()?.status.success() {
                return Ok(rig);
            }
            thread::sleep(Duration::from_millis(100));
        }
        Err("pulseaudio did not start".into())
    }

    fn make_speech(&self) -> Fallible {
        let source =
            std::env::var_os(SPEECH).map_or_else(|| self.file("espeak.wav"), PathBuf::from);
        if std::env::var_os(SPEECH).is_none() {
            run(Command::new("espeak-ng").arg("-w").arg(&source).arg(TEXT))?;
        }
        let effects = ["gain", "-n", "-6", "rate", "48000", "repeat", "5", "trim", "0", "90"];
        run(Command::new("sox").arg(source).args(["-c", "1"]).arg(self.speech()).args(effects))
            .map(drop)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Long enough for any trial, at 48 kHz in 16 bits.
    pub fn speech(&self) -> PathBuf {
        self.file("speech.wav")
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("PULSE_SERVER", format!("unix:{}", self.file("socket").display()));
        command.env("HOME", self.folder.path());
        command
    }

    /// The first player speaks.
    pub fn speak(&self) -> Fallible<Process> {
        Ok(Process(self.command("paplay").arg("--device=mouth0").arg(self.speech()).spawn()?))
    }

    pub fn record(&self, channels: [&str; 2], span: Duration) -> Fallible<PathBuf> {
        let (path, mut recorder) = (self.file("recording.wav"), self.command("parec"));
        recorder.args(RAW).args([
            "--device=all.monitor",
            "--no-remix",
            "--channels=2",
            "--latency-msec=100",
        ]);
        let mut recorder = Process(
            recorder
                .arg(format!("--channel-map={}", channels.join(",")))
                .stdout(Stdio::piped())
                .spawn()?,
        );
        let mut bytes = vec![0; span.as_secs() as usize * 48_000 * 8];
        recorder.0.stdout.take().ok_or("no output")?.read_exact(&mut bytes)?;
        let format = hound::WavSpec {
            channels: 2,
            sample_rate: 48_000,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut file = hound::WavWriter::create(&path, format)?;
        bytes.as_chunks().0.iter().try_for_each(|it| file.write_sample(f32::from_le_bytes(*it)))?;
        file.finalize()?;
        Ok(path)
    }

    /// Plays the second player's speakers into its microphone, through a room whose sound dies by 60 dB in 250 ms.
    pub fn reverberate(&self) -> Fallible<[Process; 2]> {
        const LENGTH: usize = 12_000;
        let mut random = StdRng::seed_from_u64(1);
        let mut reflection = |at: usize| {
            let at = at + random.random_range(0..48);
            (at, random.random_range(-0.12..0.12_f32) * 0.001_f32.powf(at as f32 / LENGTH as f32))
        };
        let paths =
            Vec::from_iter((48..LENGTH - 48).step_by(48).map(&mut reflection).chain([(0, 0.4)]));
        let (mut ear, mut mouth) = (self.command("parec"), self.command("pacat"));
        ear.args(RAW).args(["--device=ear1.monitor", "--latency-msec=10"]).stdout(Stdio::piped());
        mouth.args(RAW).args(["--device=mouth1", "--latency-msec=80"]).stdin(Stdio::piped());
        let [mut ear, mut mouth] = [Process(ear.spawn()?), Process(mouth.spawn()?)];
        let (mut from, mut to) = ear.0.stdout.take().zip(mouth.0.stdin.take()).ok_or("no pipes")?;
        thread::spawn(move || {
            let (mut bytes, mut past) = ([0; 1920], VecDeque::from(vec![0.0; LENGTH]));
            while from.read_exact(&mut bytes).is_ok() {
                for sample in bytes.as_chunks_mut().0 {
                    past.pop_back();
                    past.push_front(f32::from_le_bytes(*sample));
                    *sample =
                        paths.iter().map(|&(at, gain)| past[at] * gain).sum::<f32>().to_le_bytes();
                }
                to.write_all(&bytes)?;
            }
            Fallible::Ok(())
        });
        Ok([ear, mouth])
    }
}
