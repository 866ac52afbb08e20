//! Linux: streams to PulseAudio, or to PipeWire, which answers on the same socket. Each has a connection and a thread.
//! The crate's own client is not used, since it clears a megabyte for each read, and does not tell when a stream is killed.

use std::collections::VecDeque;
use std::ffi::{CStr, CString};
use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, ChannelMap, Command, CommandReply, SampleFormat, SampleSpec};

use super::callbacks::Fallible;
use crate::status::{Device, Direction};
use crate::{RATE, Stereo};

/// A server that says nothing for this long has hung. A Bluetooth headset takes a few seconds to wake.
const PATIENCE: Duration = Duration::from_secs(5);
/// Far more than any message that we ask for.
const MAX_MESSAGE: u32 = 4 << 20;
const BYTES_PER_MS: u32 = RATE / 1000 * size_of::<f32>() as u32;
/// These are in milliseconds: how much is sent at a time, and the least and the most that waits to be played.
const FRAGMENT: u32 = 5;
const LATENCY: [u32; 2] = [25, 150];
/// Two gaps within the first lengthen the latency, and the second with none shortens it.
const TROUBLED: Duration = Duration::from_secs(5);
const CALM: Duration = Duration::from_secs(30);

enum Message {
    Command(Box<Command>),
    Samples(Vec<u8>),
}

struct Connection {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl Connection {
    fn open() -> Fallible<Self> {
        let path = pulseaudio::socket_path_from_env().ok_or("no sound server is running")?;
        let socket = UnixStream::connect(path)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let mut server = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let reply: protocol::AuthReply = server.ask(&Command::Auth(protocol::AuthParams {
            version: server.version,
            supports_shm: false,
            supports_memfd: false,
            // A server of our own user takes any of the right length.
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        server.version = server.version.min(reply.version);
        let mut name = protocol::Props::new();
        name.set(protocol::Prop::ApplicationName, c"hobnob");
        server.ask::<protocol::SetClientNameReply>(&Command::SetClientName(name))?;
        Ok(server)
    }

    fn tell(&mut self, command: &Command) -> Fallible<()> {
        Ok(protocol::write_command_message(self.socket.get_mut(), 0, command, self.version)?)
    }

    fn ask<T: CommandReply>(&mut self, command: &Command) -> Fallible<T> {
        self.tell(command)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    /// Commands that we can't read are none of our concern.
    fn read(&mut self) -> Fallible<Message> {
        loop {
            let header = protocol::read_descriptor(&mut self.socket)?;
            if header.length > MAX_MESSAGE {
                return Err("the sound server's message is too long".into());
            }
            let mut bytes = vec![0; header.length as usize];
            self.socket.read_exact(&mut bytes)?;
            if header.channel != u32::MAX {
                return Ok(Message::Samples(bytes));
            }
            match Command::read_tag_prefixed(&mut &bytes[..], self.version) {
                Ok((_, Command::PlaybackStreamKilled(_) | Command::RecordStreamKilled(_))) => {
                    return Err("the device has gone".into());
                }
                Ok((_, command)) => return Ok(Message::Command(Box::new(command))),
                Err(_) => {}
            }
        }
    }
}

pub fn list(direction: Direction) -> Fallible<Vec<Device>> {
    let device = |id: &CStr, name: Option<&CStr>| Device {
        id: id.to_string_lossy().into(),
        name: name.unwrap_or(id).to_string_lossy().into(),
    };
    let mut server = Connection::open()?;
    Ok(match direction {
        Direction::Input => {
            let all: Vec<protocol::SourceInfo> = server.ask(&Command::GetSourceInfoList)?;
            let real = all.iter().filter(|it| it.monitor_of_sink_index.is_none());
            real.map(|it| device(&it.name, it.description.as_deref())).collect()
        }
        Direction::Output => {
            let all: Vec<protocol::SinkInfo> = server.ask(&Command::GetSinkInfoList)?;
            all.iter().map(|it| device(&it.name, it.description.as_deref())).collect()
        }
    })
}

pub struct Stream {
    socket: UnixStream,
    thread: JoinHandle<()>,
}

fn format(channels: u8) -> SampleSpec {
    SampleSpec { format: SampleFormat::Float32Le, channels, sample_rate: RATE }
}

fn playback_buffer(latency: u32) -> BufferAttr {
    BufferAttr {
        target_length: 2 * BYTES_PER_MS * latency,
        minimum_request_length: 2 * BYTES_PER_MS * FRAGMENT,
        ..BufferAttr::default()
    }
}

impl Stream {
    pub fn record(
        device: Option<&str>,
        mut take: impl FnMut(&[f32]) + Send + 'static,
    ) -> Fallible<Self> {
        let (mut server, source_name) =
            (Connection::open()?, device.map(CString::new).transpose()?);
        // With no microphone the default is what the speakers play, which is not the player's to send.
        let name = source_name.clone().or(Some(protocol::DEFAULT_SOURCE.into()));
        let query = Command::GetSourceInfo(protocol::GetSourceInfo { name, index: None });
        if server.ask::<protocol::SourceInfo>(&query)?.monitor_of_sink_index.is_some() {
            return Err("the default source is no microphone".into());
        }
        let params = protocol::RecordStreamParams {
            sample_spec: format(1),
            channel_map: ChannelMap::mono(),
            source_name,
            buffer_attr: BufferAttr {
                fragment_size: BYTES_PER_MS * FRAGMENT,
                ..BufferAttr::default()
            },
            flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
            ..protocol::RecordStreamParams::default()
        };
        server.ask::<protocol::CreateRecordStreamReply>(&Command::CreateRecordStream(params))?;
        Self::run(server, move |server| match server.read()? {
            Message::Samples(bytes) => {
                take(&Vec::from_iter(bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it))));
                Ok(())
            }
            // Opening it afresh sees whether it is still a microphone.
            Message::Command(command) if matches!(*command, Command::RecordStreamMoved(_)) => {
                Err("the stream has been moved".into())
            }
            Message::Command(_) => Ok(()),
        })
    }

    pub fn play(
        device: Option<&str>,
        mut next: impl FnMut() -> Stereo + Send + 'static,
    ) -> Fallible<Self> {
        let (mut server, mut latency) = (Connection::open()?, Latency::default());
        let params = protocol::PlaybackStreamParams {
            sample_spec: format(2),
            channel_map: ChannelMap::stereo(),
            sink_name: device.map(CString::new).transpose()?,
            buffer_attr: playback_buffer(latency.millis),
            flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
            ..protocol::PlaybackStreamParams::default()
        };
        let stream: protocol::CreatePlaybackStreamReply =
            server.ask(&Command::CreatePlaybackStream(params))?;
        let (mut wanted, mut ready) = (stream.requested_bytes, VecDeque::new());
        Self::run(server, move |server| {
            let length = std::mem::take(&mut wanted).min(MAX_MESSAGE) as usize;
            while ready.len() < length {
                let [left, right] = next();
                let samples = left.into_iter().zip(right).flat_map(<[f32; 2]>::from);
                ready.extend(samples.flat_map(f32::to_le_bytes));
            }
            if length > 0 {
                let bytes = Vec::from_iter(ready.drain(..length));
                protocol::write_memblock(server.socket.get_mut(), stream.channel, &bytes, 0)?;
            }
            let Message::Command(command) = server.read()? else { return Ok(()) };
            if let Command::Request(request) = *command {
                wanted = request.length;
            }
            let Some(millis) = latency.review(matches!(*command, Command::Underflow(_))) else {
                return Ok(());
            };
            tracing::debug!(millis, "the speakers' latency changes");
            server.tell(&Command::SetPlaybackStreamBufferAttr(
                protocol::SetPlaybackStreamBufferAttrParams {
                    index: stream.channel,
                    buffer_attr: playback_buffer(millis),
                    adjust_latency: true,
                    early_requests: false,
                },
            ))
        })
    }

    fn run(
        mut server: Connection,
        mut turn: impl FnMut(&mut Connection) -> Fallible<()> + Send + 'static,
    ) -> Fallible<Self> {
        let socket = server.socket.get_ref().try_clone()?;
        let thread = std::thread::Builder::new().name("hobnob-sound".into()).spawn(move || {
            if let Some(error) = std::iter::repeat_with(|| turn(&mut server)).find_map(Result::err)
            {
                tracing::debug!(%error, "a stream of sound has ended");
            }
        })?;
        Ok(Self { socket, thread })
    }

    pub fn is_broken(&self) -> bool {
        self.thread.is_finished()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _it_is_closed_already = self.socket.shutdown(Shutdown::Both);
    }
}

/// The least latency that this machine keeps up with.
struct Latency {
    millis: u32,
    gap_at: Option<Instant>,
    calm_since: Instant,
}

impl Default for Latency {
    fn default() -> Self {
        Self { millis: LATENCY[0], gap_at: None, calm_since: Instant::now() }
    }
}

impl Latency {
    /// Returns the new one, if it has changed.
    fn review(&mut self, is_gap: bool) -> Option<u32> {
        let (now, before) = (Instant::now(), self.millis);
        if is_gap && self.gap_at.replace(now).is_some_and(|last| now - last < TROUBLED) {
            (self.millis, self.gap_at) = (LATENCY[1].min(before + 2 * FRAGMENT), None);
        }
        if is_gap {
            self.calm_since = now;
        } else if now - self.calm_since > CALM {
            (self.millis, self.calm_since) = (LATENCY[0].max(before - 2 * FRAGMENT), now);
        }
        Some(self.millis).filter(|millis| *millis != before)
    }
}
