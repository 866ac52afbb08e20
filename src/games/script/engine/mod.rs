//! Runs a script within its limits. All that passes in or out is plain data, so a script never touches the room or the window.

#[cfg(not(target_family = "wasm"))]
mod binding;
mod excess;
mod mistake;
#[cfg(target_family = "wasm")]
mod page;
#[cfg(not(target_family = "wasm"))]
mod vm;

use ciborium::Value as Data;
use hobnob_net::{plain_text, tr};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::mistake::Mistake;
#[cfg(target_family = "wasm")]
use self::page::Vm;
#[cfg(target_family = "wasm")]
pub use self::page::is_ready;
#[cfg(not(target_family = "wasm"))]
use self::vm::Vm;
use super::ground::Ground;
use super::source::Script;

pub const MAX_TITLE_CHARS: usize = 28;
const MAX_ABOUT_CHARS: usize = 600;
/// One call in this many is checked, when calls are.
const AUDIT_PERIOD: u32 = 23;

/// The program has its engine built in.
#[cfg(not(target_family = "wasm"))]
pub fn is_ready() -> bool {
    true
}

/// What a script says of itself.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Cover {
    pub title: String,
    pub about: String,
    pub fewest: usize,
    pub has_screen: bool,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Opening<'a> {
    Load { source: &'a str },
    Map { map: &'a Ground },
}

pub struct Engine {
    script: Script,
    cover: Cover,
    ground: Option<Ground>,
    /// `None` after a mistake, which may have left it in any state.
    vm: Option<Vm>,
    /// Counts the calls, if some are to be made again on a fresh state.
    audited: Option<u32>,
}

fn data_of(request: &impl Serialize) -> Data {
    Data::serialized(request).expect("a request is plain data")
}

fn read<T: DeserializeOwned>(reply: &Data) -> Result<T, Mistake> {
    reply.deserialized().map_err(|error| {
        Mistake::new(&tr!("The game gave something that can't be used: {error}.", error))
    })
}

fn ask(vm: &mut Vm, request: &Data) -> Result<Data, Mistake> {
    vm.call(request).map_err(|error| Mistake::of_lua(&error))
}

fn start(script: &Script, ground: Option<&Ground>) -> Result<(Vm, Cover), Mistake> {
    let mut vm = Vm::new().map_err(|error| Mistake::of_lua(&error))?;
    let cover = read(&ask(&mut vm, &data_of(&Opening::Load { source: script.text() }))?)?;
    if let Some(map) = ground {
        ask(&mut vm, &data_of(&Opening::Map { map }))?;
    }
    Ok((vm, cover))
}

impl Engine {
    /// Call it once the engine [`is_ready`].
    pub fn load(script: Script) -> Result<Self, Mistake> {
        let (vm, mut cover) = start(&script, None)?;
        cover.title = plain_text(&cover.title, MAX_TITLE_CHARS);
        let paragraphs = cover.about.lines().map(|line| plain_text(line, MAX_ABOUT_CHARS));
        cover.about = Vec::from_iter(paragraphs.filter(|line| !line.is_empty()).take(8)).join("\n");
        Ok(Self { script, cover, ground: None, vm: Some(vm), audited: None })
    }

    pub fn cover(&self) -> &Cover {
        &self.cover
    }

    pub fn script(&self) -> &Script {
        &self.script
    }

    pub fn zone(&self) -> Option<u16> {
        self.ground.as_ref().map(Ground::zone)
    }

    pub fn set_ground(&mut self, map: Ground) {
        self.vm.take_if(|vm| ask(vm, &data_of(&Opening::Map { map: &map })).is_err());
        self.ground = Some(map);
    }

    /// From now on, finds a script that remembers something outside `game`. Another leader would lack that.
    pub fn audit(&mut self) {
        self.audited.get_or_insert(0);
    }

    pub fn call<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T, Mistake> {
        let (fresh, request) =
            (|| Ok(start(&self.script, self.ground.as_ref())?.0), data_of(request));
        let mut vm = self.vm.take().map_or_else(fresh, Ok)?;
        let reply = ask(&mut vm, &request)?;
        self.audited = self.audited.map(|count| count.wrapping_add(1));
        // By their text, since a float that is no number equals nothing.
        if self.audited.is_some_and(|count| count.is_multiple_of(AUDIT_PERIOD))
            && format!("{:?}", ask(&mut fresh()?, &request)?) != format!("{reply:?}")
        {
            return Err(Mistake::new(tr!(
                "Players would disagree: the game changes a variable or a table that is outside its functions. \
                Keep all that changes in `game`."
            )));
        }
        self.vm = Some(vm);
        read(&reply)
    }
}
