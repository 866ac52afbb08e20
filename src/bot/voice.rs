//! A bot's microphone and speakers, which are WAV files.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use hobnob_net::Voice;
use hobnob_voice::{BLOCK, Block, Cleaner, Mixer, RATE, Resampler, Transmitter, Trigger};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

const STEP: Duration = Duration::from_millis(10);
/// Of a file that is spoken.
const MAX_SECONDS: u32 = 600;
/// In blocks: how often a recording's header is brought up to date, so that a bot that is killed leaves a sound file,
/// and how long a recording may be. A WAV file ends at 4 GiB.
const FLUSH_PERIOD: u32 = 25;
const MAX_RECORDED: u32 = 6 * 3600 * 100;

/// What a bot says, again and again.
#[derive(Clone)]
pub struct Speech(Arc<[Block]>);

impl Speech {
    /// The error is for the user.
    pub fn read(path: &Path) -> Result<Self, String> {
        let blocks = WavReader::open(path).map_err(|error| error.to_string()).and_then(blocks_of);
        blocks.map(Self).map_err(|why| {
            format!("can't speak {}: {why}; give a WAV file with speech in it", path.display())
        })
    }
}

fn blocks_of(file: WavReader<impl std::io::Read>) -> Result<Arc<[Block]>, String> {
    let WavSpec { channels, sample_rate, bits_per_sample, sample_format } = file.spec();
    let mut resampler = Resampler::new(sample_rate, RATE)
        .ok_or(format!("it has {sample_rate} samples a second"))?;
    let (channels, is_whole) =
        (usize::from(channels), |error: &hound::Error| !matches!(error, hound::Error::IoError(_)));
    let full_scale = f32::from(bits_per_sample - 1).exp2();
    let samples: Box<dyn Iterator<Item = hound::Result<f32>>> = match sample_format {
        SampleFormat::Float => Box::new(file.into_samples()),
        SampleFormat::Int => {
            Box::new(file.into_samples::<i32>().map(|it| Ok(it? as f32 / full_scale)))
        }
    };
    // A program that writes to a pipe can't go back to give the length, so the samples may end before they should.
    let mut samples = samples.take_while(|sample| sample.as_ref().err().is_none_or(is_whole));
    let mut sound = Vec::new();
    for _ in 0..=MAX_SECONDS {
        let second = samples
            .by_ref()
            .take(sample_rate as usize * channels)
            .collect::<hound::Result<Vec<_>>>();
        let second = second.map_err(|error| error.to_string())?;
        if second.is_empty() {
            let (blocks, _) = sound.as_chunks::<BLOCK>();
            return if blocks.is_empty() {
                Err("it has no sound".into())
            } else {
                Ok(blocks.into())
            };
        }
        sound.extend(
            resampler.convert(
                second.chunks(channels).map(|it| it.iter().sum::<f32>() / channels as f32),
            ),
        );
    }
    Err(format!("it is longer than {MAX_SECONDS} s"))
}

/// What a bot hears, in two channels.
pub struct Recording {
    path: PathBuf,
    file: WavWriter<BufWriter<File>>,
    blocks: u32,
}

impl Recording {
    /// The error is for the user.
    pub fn create(path: &Path) -> Result<Self, String> {
        let format = WavSpec {
            channels: 2,
            sample_rate: RATE,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let file = WavWriter::create(path, format).map_err(|error| unwritten(path, &error))?;
        Ok(Self { path: path.into(), file, blocks: 0 })
    }

    fn add(&mut self, [left, right]: &[Block; 2]) -> Result<(), String> {
        self.blocks += 1;
        if self.blocks > MAX_RECORDED {
            return Err(unwritten(&self.path, &"it is full, after six hours"));
        }
        let mut samples = left.iter().zip(right).flat_map(|(left, right)| [left, right]);
        let mut written =
            samples.try_for_each(|it| self.file.write_sample((it * f32::from(i16::MAX)) as i16));
        if self.blocks.is_multiple_of(FLUSH_PERIOD) {
            written = written.and_then(|()| self.file.flush());
        }
        written.map_err(|error| unwritten(&self.path, &error))
    }
}

fn unwritten(path: &Path, why: &dyn std::fmt::Display) -> String {
    format!("can't write what is heard to {}: {why}", path.display())
}

/// Speaks and listens on a thread of its own, at the pace of a sound card.
pub struct SoundCard {
    /// Dropping it ends the thread.
    is_on: mpsc::Sender<()>,
    thread: JoinHandle<Result<(), String>>,
}

impl SoundCard {
    /// The error is for the user.
    pub fn start(
        voice: Voice,
        speech: Option<Speech>,
        recording: Option<Recording>,
    ) -> Result<Self, String> {
        voice.listen(recording.is_some()).map_err(|refused| format!("can't listen: {refused}"))?;
        let (is_on, is_off) = mpsc::channel();
        let thread = std::thread::Builder::new().name("hobnob-sound".into());
        let thread = thread.spawn(move || run(&voice, speech, recording, &is_off));
        Ok(Self {
            is_on,
            thread: thread.map_err(|error| format!("can't start on sound: {error}"))?,
        })
    }

    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn stop(self) -> Result<(), String> {
        drop(self.is_on);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn run(
    voice: &Voice,
    speech: Option<Speech>,
    mut recording: Option<Recording>,
    is_off: &mpsc::Receiver<()>,
) -> Result<(), String> {
    let mut said = speech.iter().flat_map(|speech| speech.0.iter().cycle());
    let (mut cleaner, mut transmitter, mut mixer) =
        (Cleaner::new(false), Transmitter::default(), Mixer::default());
    let mut due = Instant::now();
    while is_off.recv_timeout(due - Instant::now()) == Err(RecvTimeoutError::Timeout) {
        due += STEP;
        if let Some(block) = said.next() {
            transmitter.feed(voice, &cleaner.clean(block), Trigger::OnSpeech);
        }
        if let Some(recording) = &mut recording {
            recording.add(&mixer.mix(voice, |_| 1.0))?;
        }
    }
    let Some(Recording { path, file, .. }) = recording else { return Ok(()) };
    file.finalize().map_err(|error| unwritten(&path, &error))
}
