//! One speaker and many listeners, who stand still, all in this process. Only the speaker's line may be thin.

use std::thread::sleep;
use std::time::{Duration, Instant};

use hobnob_net::{Config, Cue, Pose, Room};
use hobnob_voice::{BLOCK, Block, Cleaner, Mixer, RATE, Transmitter, Trigger};
use serde::{Deserialize, Serialize};

use super::rig::Rig;
use super::{MEASURED, WARM_UP, score};
use crate::Fallible;
use crate::linux::detour::Detour;
use crate::linux::line::Line;

const STEP: Duration = Duration::from_millis(10);
/// Two cores can't decode for a whole crowd.
const DECODING: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// The speaker's, and the most of any listener.
    pub upload_mbit: [f64; 2],
    pub least_stoi: f64,
    /// Of the frames that were sent, among those who don't decode.
    pub least_share: Option<f64>,
}

fn gather(detour: &Detour) -> Fallible<Vec<Room>> {
    let mut rooms: Vec<Room> = Vec::new();
    for ip in &detour.ips {
        let config =
            Config::new("bench").local_discovery(false).listen(&format!("/ip4/{ip}/udp/0/quic-v1"));
        let first = rooms.first().map(Room::addresses).unwrap_or_default();
        rooms.push(Room::join(first.iter().fold(config, |config, peer| config.peer(peer)))?);
        let began = Instant::now();
        while rooms.iter().any(|room| room.roster().len() < rooms.len()) {
            if began.elapsed() > MEASURED {
                return Err("the audience did not gather".into());
            }
            sleep(STEP);
            rooms.iter_mut().try_for_each(|room| room.update(Pose::default(), &()))?;
        }
    }
    rooms.iter().try_for_each(|room| room.voice().listen(true))?;
    Ok(rooms)
}

pub fn address(listeners: usize, line: Line) -> Fallible<Figures> {
    let (detour, rig) =
        (Detour::new(listeners + 1, Line { uplink_kbit: None, ..line })?, Rig::start()?);
    let mut rooms = gather(&detour)?;
    detour.set_line(0, Some(line));
    let said = hound::WavReader::open(rig.speech())?.into_samples::<i16>();
    let said = said.map(|it| Ok(f32::from(it?) / 32_768.0)).collect::<Fallible<Vec<_>>>()?;
    let [warm, all] = [WARM_UP, WARM_UP + MEASURED].map(|span| span.as_millis() as usize / 10);
    let (mut cleaner, mut transmitter) = (Cleaner::new(false), Transmitter::default());
    let mut ears = Vec::from_iter((0..DECODING).map(|_| (Mixer::default(), Vec::<Block>::new())));
    let (mut played, mut sent, mut before) = (vec![0; listeners], 0, Vec::new());
    let began = Instant::now();
    for (step, block) in said.as_chunks::<BLOCK>().0[..all].iter().enumerate() {
        sleep(began + STEP * step as u32 - Instant::now());
        if step == warm {
            (played, sent, before) = (vec![0; listeners], 0, detour.bytes_sent());
        }
        transmitter.feed(&rooms[0].voice(), &cleaner.clean(block), Trigger::OnSpeech);
        sent += u32::from(transmitter.is_sending());
        rooms.iter_mut().try_for_each(|room| room.update(Pose::default(), &()))?;
        for (at, room) in rooms[1..].iter().enumerate() {
            match ears.get_mut(at) {
                Some((mixer, heard)) => heard.push(mixer.mix(&room.voice(), |_| 1.0)[0]),
                None => {
                    played[at] += room
                        .voice()
                        .step()
                        .iter()
                        .filter(|it| matches!(it.cue, Some(Cue::Play(_) | Cue::Shorten(_))))
                        .count()
                }
            }
        }
    }
    let megabits =
        |(after, before): (u64, u64)| (after - before) as f64 * 8e-6 / MEASURED.as_secs_f64();
    let uploads = Vec::from_iter(detour.bytes_sent().into_iter().zip(before).map(megabits));
    rooms.into_iter().for_each(|room| drop(room.leave()));

    let mut least_stoi = f64::MAX;
    for (_, heard) in ears {
        let format = hound::WavSpec {
            channels: 2,
            sample_rate: RATE,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut file = hound::WavWriter::create(rig.file("heard.wav"), format)?;
        let both = said.iter().zip(heard.as_flattened()).skip(warm * BLOCK);
        both.flat_map(|(said, heard)| [said, heard]).try_for_each(|it| file.write_sample(*it))?;
        file.finalize()?;
        least_stoi = least_stoi.min(score(&rig.file("heard.wav"))?.stoi);
    }
    let shares = played.iter().skip(DECODING).map(|played| 2.0 * *played as f64 / f64::from(sent));
    let upload_mbit = [uploads[0], uploads[1..].iter().copied().fold(0.0, f64::max)];
    Ok(Figures { upload_mbit, least_stoi, least_share: shares.reduce(f64::min) })
}
