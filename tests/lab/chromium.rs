//! Real Chromium with one page, driven through its debugging pipe.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::ChildStdin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::network::Host;
use crate::process::{Process, comes_true, eventually, now_ms};

/// It reads commands from descriptor 3 and answers on 4. As root it has no sandbox to give.
const START: &str = r#"exec chromium --headless --no-sandbox --remote-debugging-pipe \
    --user-data-dir="$HOME/profile" --no-first-run --no-proxy-server --disable-background-networking \
    --disable-component-update --use-angle=swiftshader --enable-unsafe-swiftshader \
    --force-fieldtrials=WebRTC-NoSdpMangleUfrag/Enabled/ "$@" 3<&0 4>&1 </dev/null >&2"#;

#[derive(Clone, Copy)]
pub struct Screen {
    pub size: [u32; 2],
    pub is_phone: bool,
}

pub const PHONE: Screen = Screen { size: [360, 640], is_phone: true };
pub const PHONE_ON_ITS_SIDE: Screen = Screen { size: [640, 360], is_phone: true };
pub const DESKTOP: Screen = Screen { size: [1000, 640], is_phone: false };

pub struct Browser {
    /// Its output is the page's console, where `&trace` puts a bot's events.
    pub player: Process,
    commands: ChildStdin,
    replies: Receiver<Value>,
    sent: AtomicU64,
    session: Value,
}

impl Browser {
    pub fn start(host: &Host, screen: Screen, flags: &[&str]) -> Self {
        // Chromium gives up whatever it is loading when the host gains an address, as each does a
        // second or two after it is plugged in.
        let settled = || host.run("ip -6 address show eth0 scope link -tentative");
        assert!(comes_true(|| settled().contains("fe80")));
        let (reply, replies) = mpsc::channel();
        let (console, mut log) = std::io::pipe().unwrap();
        let mut command = host.command("sh");
        let (player, commands, messages) =
            Process::spawn_apart(command.args(["-c", START, "chromium"]).args(flags), console);
        std::thread::spawn(move || {
            for message in BufReader::new(messages).split(0).map_while(Result::ok) {
                let message: Value = serde_json::from_slice(&message).unwrap();
                let params = &message["params"];
                let _test_is_over = match message["method"].as_str() {
                    None => reply.send(message).is_err(),
                    Some("Runtime.consoleAPICalled") => {
                        let line = params["args"][0]["value"].as_str();
                        writeln!(log, "{}", line.map_or(params.to_string(), str::to_owned)).is_err()
                    }
                    Some("Runtime.exceptionThrown" | "Log.entryAdded") => {
                        writeln!(log, "{params}").is_err()
                    }
                    Some(_) => false,
                };
            }
        });
        let mut browser = Self { player, commands, replies, sent: 0.into(), session: Value::Null };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        browser.call("Runtime.enable", json!({}));
        browser.call("Log.enable", json!({}));
        browser.resize(screen);
        browser
    }

    /// A phone that has gone straight into the room of a link.
    pub fn playing(host: &Host, link: &str) -> Self {
        let browser = Self::start(host, PHONE, &[]);
        browser.open(&format!("{link}&play&trace"));
        browser.player.ready();
        browser
    }

    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        let id = self.sent.fetch_add(1, Ordering::Relaxed);
        let mut command = json!({ "id": id, "method": method, "params": params });
        if !method.starts_with("Target.") {
            command["sessionId"] = self.session.clone();
        }
        write!(&self.commands, "{command}\0").unwrap();
        let Ok(mut reply) = self.replies.recv_timeout(Duration::from_secs(60)) else {
            panic!("Chromium did not answer {method}; is it installed?\n{}", self.player.story())
        };
        assert!(reply["id"] == id && reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn resize(&self, Screen { size: [width, height], is_phone }: Screen) {
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.call("Emulation.setTouchEmulationEnabled", json!({ "enabled": is_phone }));
    }

    /// Returns when it began to.
    #[track_caller]
    pub fn open(&self, url: &str) -> i64 {
        let at = now_ms();
        let reply = self.call("Page.navigate", json!({ "url": url }));
        assert!(reply["errorText"].is_null(), "{url}: {reply}");
        at
    }

    pub fn evaluate(&self, script: &str) -> Value {
        let script = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        self.call("Runtime.evaluate", script)["result"]["value"].take()
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let is_so = comes_true(|| self.evaluate(condition) == true);
        assert!(is_so, "never so: {condition}\n{}", self.player.story());
    }

    /// Waits until the game has drawn what follows from all input so far.
    pub fn settle(&self) {
        self.wait_until("document.querySelector('main')?.hidden");
        self.evaluate(
            "(async () => { for (let n = 6; n--; ) await new Promise(requestAnimationFrame) })()",
        );
    }

    /// `phase` is `touchStart` or `touchMove` with a point, or `touchEnd` with none.
    pub fn touch(&self, phase: &str, point: Option<[u32; 2]>) {
        let points = Vec::from_iter(point.map(|[x, y]| json!({ "x": x, "y": y })));
        self.call("Input.dispatchTouchEvent", json!({ "type": phase, "touchPoints": points }));
    }

    pub fn tap(&self, point: [u32; 2]) {
        self.settle();
        self.touch("touchStart", Some(point));
        self.touch("touchEnd", None);
        self.settle();
    }

    /// Those that can be used now, by name. The page must be traced.
    pub fn controls(&self) -> BTreeMap<String, [u32; 2]> {
        self.settle();
        self.evaluate("window.hobnobControls = null");
        self.wait_until("hobnobControls !== null");
        let all: Vec<(String, f64, f64)> =
            serde_json::from_value(self.evaluate("JSON.parse(hobnobControls)")).unwrap();
        all.into_iter().map(|(name, x, y)| (name, [x as u32, y as u32])).collect()
    }

    /// Taps the control of this name, once there is one.
    #[track_caller]
    pub fn press(&self, name: &str) {
        let Some(point) = eventually(|| self.controls().remove(name)) else {
            panic!("no {name} among {:?}", self.controls())
        };
        self.tap(point);
    }

    /// Types as an on-screen keyboard does, and presses Enter.
    pub fn enter(&self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
        self.settle();
        for phase in ["rawKeyDown", "keyUp"] {
            let key = json!({ "type": phase, "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13 });
            self.call("Input.dispatchKeyEvent", key);
        }
    }

    /// Opens another tab in front of it.
    pub fn hide(&self) {
        self.call("Target.createTarget", json!({ "url": "about:blank" }));
        self.wait_until("document.hidden");
    }

    /// For a person to look at, in target/tmp.
    pub fn screenshot(&self, name: &str) {
        self.settle();
        let shot = self.call("Page.captureScreenshot", json!({}));
        let png = data_encoding::BASE64.decode(shot["data"].as_str().unwrap().as_bytes()).unwrap();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
        std::fs::write(path, png).unwrap();
    }
}
