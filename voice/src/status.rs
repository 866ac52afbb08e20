//! What a player chooses about voice, and what there is to show of it.

use hobnob_net::tr;

/// When the player is heard.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Microphone {
    /// Never. The device is closed.
    #[default]
    Off,
    /// While the player speaks.
    OnSpeech,
    /// While [`VoiceChat::hold_key`](crate::VoiceChat::hold_key) is being called.
    OnKey,
}

/// Which kind of device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// A microphone.
    Input,
    /// Speakers or headphones.
    Output,
}

/// A microphone, or speakers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// The same from one run to the next.
    pub id: String,
    /// What the system calls it.
    pub name: String,
}

/// Why voice does not work, worded for the player. Where it can, it is tried again until it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trouble {
    /// None can be opened.
    #[error("{}", tr!("No microphone can be found. You can still listen."))]
    NoMicrophone,
    /// The player or the system has refused it.
    #[error("{}", tr!("The microphone is blocked. Allow it in your settings, and turn it on again."))]
    Denied,
    /// A page on plain http.
    #[error(
        "{}", tr!("You can listen here, but a browser gives its microphone only to a page on https. \
        To talk, join by an https link, or in the program.")
    )]
    InsecurePage,
    /// None can be opened.
    #[error("{}", tr!("No speakers or headphones can be found."))]
    NoSpeakers,
    /// A page can't fetch the codec.
    #[error("{}", tr!("Voice could not be loaded. Check your connection."))]
    NoCodec,
}

/// How far the microphone's test has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// The player should say something.
    Recording,
    /// It is being played back.
    Playing,
}

/// How things stand.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// As it was last set.
    pub microphone: Microphone,
    /// The microphone's level, from 0 to 1, for a meter.
    pub level: f32,
    /// Whether the room is being sent our voice.
    pub is_sending: bool,
    /// While a test lasts, nothing is sent.
    pub test: Option<Test>,
    /// Of the microphone, while it is wanted.
    pub input_trouble: Option<Trouble>,
    /// Of the speakers.
    pub output_trouble: Option<Trouble>,
}
