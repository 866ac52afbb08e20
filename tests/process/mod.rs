//! Runs the real binary, and waits for what it prints.

#![allow(dead_code, reason = "each test binary uses a part of this")]

pub mod scripts;
pub mod wav;

use std::io::{BufRead, BufReader, PipeReader, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, UNIX_EPOCH};

use hobnob_net::Config;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hobnob");
pub const QUIC_ON_LOOPBACK: &str = "/ip4/127.0.0.1/udp/0/quic-v1";
pub const TCP_ON_LOOPBACK: &str = "/ip4/127.0.0.1/tcp/0";

/// Far beyond what anything needs, even on a machine that is busy with other work.
pub const DEADLINE: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(20);

/// Variables of the developer's own that would change what the binary does.
const NOT_INHERITED: [&str; 8] = [
    "HOBNOB_SECRET",
    "HOBNOB_INVITE",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "http_proxy",
    "HTTP_PROXY",
    "all_proxy",
    "ALL_PROXY",
];

/// The time, as events give it.
pub fn now_ms() -> i64 {
    UNIX_EPOCH.elapsed().expect("it is after 1970").as_millis() as i64
}

/// The first thing that `look` finds, unless the deadline comes first.
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match look() {
            None if began.elapsed() < DEADLINE => thread::sleep(POLL),
            found => return found,
        }
    }
}

/// Whether it comes true before the deadline.
pub fn comes_true(mut holds: impl FnMut() -> bool) -> bool {
    eventually(|| holds().then_some(())).is_some()
}

/// For a room that keeps to loopback.
pub fn on_loopback() -> Config {
    Config::new("test").local_discovery(false).listen(QUIC_ON_LOOPBACK)
}

pub fn t_ms(event: &Value) -> i64 {
    event["t_ms"].as_i64().expect("every event has a time")
}

/// What has come on a pipe: each line, and the event that it is, if any.
#[derive(Clone, Default)]
struct Lines(Arc<Mutex<Vec<(String, Value)>>>);

impl Lines {
    fn follow(&self, pipe: impl Read + Send + 'static) -> JoinHandle<()> {
        let lines = self.clone();
        thread::spawn(move || {
            for line in BufReader::new(pipe).lines().map_while(Result::ok) {
                let event = serde_json::from_str(&line).unwrap_or_default();
                lines.all().push((line, event));
            }
        })
    }

    fn all(&self) -> MutexGuard<'_, Vec<(String, Value)>> {
        self.0.lock().expect("no reader panics")
    }

    fn text(&self) -> String {
        self.all().iter().map(|(line, _)| format!("{line}\n")).collect()
    }
}

/// A running `hobnob`, with a home folder of its own. Dropping it kills it.
pub struct Process {
    child: Child,
    pub started_ms: i64,
    stdout: Lines,
    stderr: Lines,
    readers: Vec<JoinHandle<()>>,
    _home: TempDir,
}

impl Process {
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(Command::new(BINARY).args(args))
    }

    /// A bot that keeps to loopback.
    pub fn bot(args: &[&str]) -> Self {
        Self::bot_with(&[], args)
    }

    pub fn bot_with(variables: &[(&str, &str)], args: &[&str]) -> Self {
        let mut command = Command::new(BINARY);
        command.args(["bot", "--events", "--no-mdns"]).envs(variables.iter().copied());
        if !args.contains(&"--listen") {
            command.args(["--listen", QUIC_ON_LOOPBACK]);
        }
        Self::spawn(command.args(args))
    }

    pub fn node(listen: &str) -> Self {
        Self::start(&["rendezvous", "--events", "--listen", listen])
    }

    /// Variables that `command` sets itself are kept.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Self::unread(command.stdin(Stdio::null()));
        let stdout = process.child.stdout.take().expect("it is piped");
        process.readers.push(process.stdout.follow(stdout));
        process
    }

    /// One whose input and output are the caller's, and whose `events` come by another way.
    pub fn spawn_apart(
        command: &mut Command,
        events: PipeReader,
    ) -> (Self, ChildStdin, ChildStdout) {
        let mut process = Self::unread(command.stdin(Stdio::piped()));
        process.readers.push(process.stdout.follow(events));
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (stdin, stdout) = pipes.expect("both are piped");
        (process, stdin, stdout)
    }

    fn unread(command: &mut Command) -> Self {
        let home = tempfile::tempdir().expect("there is a temporary folder");
        let own: Vec<_> = command.get_envs().map(|(name, _)| name.to_owned()).collect();
        let is_free = |name: &&str| !own.iter().any(|own| own == name);
        for name in ["HOME", "XDG_CONFIG_HOME", "HOBNOB_SETTINGS_DIR"].into_iter().filter(is_free) {
            command.env(name, home.path());
        }
        for name in NOT_INHERITED.into_iter().filter(is_free) {
            command.env_remove(name);
        }
        let started_ms = now_ms();
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the binary starts");
        let (stdout, stderr) = (Lines::default(), Lines::default());
        let readers = vec![stderr.follow(child.stderr.take().expect("it is piped"))];
        Self { child, started_ms, stdout, stderr, readers, _home: home }
    }

    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// The events of this kind so far.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let lines = self.stdout.all();
        let events = lines.iter().map(|(_, event)| event);
        events.filter(|event| event["event"] == kind).cloned().collect()
    }

    /// The first event of this kind that passes the test.
    #[track_caller]
    pub fn wait_for(&self, kind: &str, test: impl Fn(&Value) -> bool) -> Value {
        let mut seen = 0;
        let found = eventually(|| {
            let lines = self.stdout.all();
            let new = &lines[std::mem::replace(&mut seen, lines.len())..];
            let mut events = new.iter().map(|(_, event)| event);
            events.find(|event| event["event"] == kind && test(event)).cloned()
        });
        let Some(found) = found else { panic!("no such `{kind}` event came\n{}", self.story()) };
        found
    }

    /// How long after `since_ms` it reported an event of this kind about `other`.
    #[track_caller]
    pub fn ms_until(&self, kind: &str, other: &Self, since_ms: i64) -> i64 {
        let id = other.id();
        t_ms(&self.wait_for(kind, |event| event["id"] == id && t_ms(event) >= since_ms)) - since_ms
    }

    #[track_caller]
    pub fn sees(&self, other: &Self) {
        self.ms_until("joined", other, 0);
    }

    /// Waits until it has this route to `other`, and returns when it got it.
    #[track_caller]
    pub fn routes(&self, other: &Self, via: &str) -> i64 {
        let id = other.id();
        t_ms(&self.wait_for("route", |event| event["id"] == id && event["via"] == via))
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        let has_said = comes_true(|| self.stderr().contains(words));
        assert!(has_said, "it never said \"{words}\"\n{}", self.story());
    }

    #[track_caller]
    pub fn has_printed(&self, words: &str) {
        assert!(self.stdout().contains(words), "it did not print \"{words}\"\n{}", self.story());
    }

    #[track_caller]
    pub fn ready(&self) -> Value {
        self.wait_for("ready", |_| true)
    }

    #[track_caller]
    pub fn id(&self) -> String {
        text(&self.ready()["me"])
    }

    #[track_caller]
    pub fn address(&self) -> String {
        text(&self.ready()["addrs"][0])
    }

    #[track_caller]
    pub fn invite(&self) -> String {
        text(&self.ready()["invite"])
    }

    #[track_caller]
    pub fn code(&self) -> String {
        text(&self.ready()["code"])
    }

    /// Sends a signal, such as `TERM`, and returns when that was.
    pub fn signal(&self, name: &str) -> i64 {
        let at = now_ms();
        let kill = format!("kill -{name} {}", self.child.id());
        let status = Command::new("sh").args(["-c", &kill]).status();
        assert!(status.is_ok_and(|status| status.success()));
        at
    }

    /// Ends it with no goodbye, and returns when that was.
    pub fn crash(&mut self) -> i64 {
        let _already_ended = self.child.kill();
        self.child.wait().expect("it is our child");
        now_ms()
    }

    /// Waits for it to end and for all that it printed, and returns its exit status.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        let status = eventually(|| self.child.try_wait().expect("it is our child"));
        let Some(status) = status else { panic!("it never ended\n{}", self.story()) };
        self.readers.drain(..).for_each(|reader| reader.join().expect("no reader panics"));
        status.code()
    }

    #[track_caller]
    pub fn ends_with(&mut self, code: i32) -> &Self {
        assert_eq!(self.exit_code(), Some(code), "{}", self.story());
        self
    }

    /// Sends SIGTERM, and sees it end well.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal("TERM");
        self.ends_with(0);
    }

    /// Stops a bot, and sees that it had counted bad packets.
    #[track_caller]
    pub fn has_dropped_packets(&mut self) {
        self.stop();
        assert!(self.events("summary")[0]["dropped"].as_u64() > Some(0));
    }

    /// All that it printed but the frames.
    pub fn story(&self) -> String {
        let is_frame = |line: &&str| line.contains(r#""shown""#) || line.contains(r#""moved""#);
        let stdout = self.stdout();
        let told = Vec::from_iter(stdout.lines().filter(|line| !is_frame(line)));
        format!("{}\n{}", told.join("\n"), self.stderr())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.crash();
    }
}

fn text(value: &Value) -> String {
    value.as_str().expect("the field is there, as text").to_owned()
}
