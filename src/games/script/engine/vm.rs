//! One Lua state with the interface for scripts in it, which takes plain data and gives plain data. `web/lua` builds this
//! same file for pages, over another `binding`.

use std::sync::{Arc, Mutex, PoisonError};

use ciborium::Value as Data;

use super::binding::{self, Function, Lua, Value};
use super::excess::{NOT_PLAIN, TOO_DEEP, TOO_LARGE, TOO_MANY_STEPS, TOO_SLOW};

const INTERFACE: [&str; 4] = [
    include_str!("sandbox.lua"),
    include_str!("world.lua"),
    include_str!("drawing.lua"),
    include_str!("host.lua"),
];

/// The budget is looked at after this many instructions. One of them may copy megabytes, so they are few.
const CHECK_PERIOD: u32 = 32;
/// For one call. The milliseconds are for instructions that are slow, and leave out the longest wait between two looks,
/// in which the machine may have slept.
const MAX_INSTRUCTIONS: u32 = 1_000_000;
const MAX_MILLIS: f64 = 400.0;
/// Of what one call returns. A table that is in it twice counts twice.
const MAX_VALUES: usize = 60_000;
const MAX_TEXT_BYTES: usize = 256 * 1024;
const MAX_DEPTH: usize = 24;

#[derive(Default)]
struct Budget {
    instructions: u32,
    checked_at: f64,
    millis: f64,
    longest_wait: f64,
}

impl Budget {
    fn spend(&mut self) -> Result<(), &'static str> {
        let now = binding::millis();
        let wait = now - std::mem::replace(&mut self.checked_at, now);
        self.instructions += CHECK_PERIOD;
        (self.millis, self.longest_wait) = (self.millis + wait, self.longest_wait.max(wait));
        if self.instructions > MAX_INSTRUCTIONS {
            Err(TOO_MANY_STEPS)
        } else if self.millis - self.longest_wait > MAX_MILLIS {
            Err(TOO_SLOW)
        } else {
            Ok(())
        }
    }
}

pub struct Vm {
    answer: Function,
    budget: Arc<Mutex<Budget>>,
    lua: Lua,
}

impl Vm {
    /// An error is in Lua's own words.
    pub fn new() -> Result<Self, String> {
        let (lua, budget) =
            (binding::open().map_err(binding::describe)?, Arc::new(Mutex::new(Budget::default())));
        let mut last = Value::Nil;
        for part in INTERFACE {
            last = lua.load(part).set_name("=hobnob").eval().map_err(binding::describe)?;
        }
        let Value::Function(answer) = last else {
            return Err("the interface gives no function".into());
        };
        let ours = budget.clone();
        let check = move || ours.lock().unwrap_or_else(PoisonError::into_inner).spend();
        binding::set_hook(&lua, CHECK_PERIOD, check).map_err(binding::describe)?;
        Ok(Self { answer, budget, lua })
    }

    pub fn call(&mut self, request: &Data) -> Result<Data, String> {
        *self.budget.lock().unwrap_or_else(PoisonError::into_inner) =
            Budget { checked_at: binding::millis(), ..Budget::default() };
        let reply = self.value_of(request).and_then(|request| self.answer.call(request));
        Reading { values: 0, text_bytes: 0 }.data_of(reply.map_err(binding::describe)?, 0)
    }

    fn value_of(&self, data: &Data) -> binding::Result<Value> {
        Ok(match data {
            Data::Bool(truth) => Value::Boolean(*truth),
            Data::Integer(number) => Value::Integer(i128::from(*number) as i64),
            Data::Float(number) => Value::Number(*number),
            Data::Text(text) => Value::String(self.lua.create_string(text)?),
            Data::Array(items) => {
                let table = self.lua.create_table()?;
                for (item, at) in items.iter().zip(1_i64..) {
                    table.raw_set(at, self.value_of(item)?)?;
                }
                Value::Table(table)
            }
            Data::Map(entries) => {
                let table = self.lua.create_table()?;
                for (key, value) in entries {
                    table.raw_set(self.value_of(key)?, self.value_of(value)?)?;
                }
                Value::Table(table)
            }
            _ => Value::Nil,
        })
    }
}

/// What has been read of one reply.
struct Reading {
    values: usize,
    text_bytes: usize,
}

impl Reading {
    /// A table whose keys are 1, 2, 3 and so on is a list. Any other has its keys in order, so that equal tables
    /// give equal bytes.
    fn data_of(&mut self, value: Value, depth: usize) -> Result<Data, String> {
        self.values += 1;
        if self.values > MAX_VALUES || self.text_bytes > MAX_TEXT_BYTES {
            return Err(TOO_LARGE.into());
        }
        let table = match value {
            Value::Nil => return Ok(Data::Null),
            Value::Boolean(truth) => return Ok(truth.into()),
            Value::Integer(number) => return Ok(number.into()),
            Value::Number(number) => return Ok(number.into()),
            Value::String(text) => {
                let text = binding::text_of(&text);
                self.text_bytes += text.len();
                return Ok(text.into());
            }
            Value::Table(_) if depth == MAX_DEPTH => return Err(TOO_DEEP.into()),
            Value::Table(table) => table,
            _ => return Err(NOT_PLAIN.into()),
        };
        let mut entries = Vec::new();
        for entry in binding::entries(&table) {
            let (key, value) = entry.map_err(binding::describe)?;
            if !matches!(key, Value::Integer(_) | Value::String(_)) {
                return Err(NOT_PLAIN.into());
            }
            entries.push((self.data_of(key, depth)?, self.data_of(value, depth + 1)?));
        }
        entries.sort_by(|(a, _), (b, _)| {
            (a.as_text(), a.as_integer()).cmp(&(b.as_text(), b.as_integer()))
        });
        let is_list = entries.iter().zip(1_i64..).all(|((key, _), at)| *key == Data::from(at));
        Ok(if is_list {
            Data::Array(entries.into_iter().map(|(_, it)| it).collect())
        } else {
            Data::Map(entries)
        })
    }
}
