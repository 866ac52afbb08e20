// The codec, the speakers and the microphone of a page. hobnob-voice imports this from beside the game's own script.

const RATE = 48000;
const BLOCK = 480;
/** How long we wait before we try a failed fetch or a missing microphone again. */
const RETRY_MS = 2000;

// The codec. Each user has an instance of its own, so a frame that upsets one spoils no other voice.

/** @type {WebAssembly.Module | undefined} */
let codecModule;
let isFetchingCodec = false;
let codecFailedAt = -Infinity;

async function fetchCodec() {
  isFetchingCodec = true;
  try {
    const response = await fetch(new URL("codec.bin", import.meta.url));
    codecModule = await WebAssembly.compile(await response.arrayBuffer());
  } catch (error) {
    console.warn("The codec can't be loaded.", error);
    codecFailedAt = performance.now();
  }
  isFetchingCodec = false;
}

/** Gives `undefined` until the codec has come. */
export function openCodec() {
  if (codecModule) return new Codec(codecModule);
  if (!isFetchingCodec && performance.now() - codecFailedAt > RETRY_MS) fetchCodec();
}

export function hasCodecFailed() {
  return !codecModule && codecFailedAt > -Infinity;
}

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {() => number} samples
 * @property {() => number} bytes
 * @property {() => void} reset
 * @property {(bitrate: number) => number} encode
 * @property {(bytes: number, samples: number) => number} decode
 */

class Codec {
  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.start = () => /** @type {Exports} */ (new WebAssembly.Instance(module).exports);
    /** @type {Exports | undefined} Nothing after a trap, until the next reset. */
    this.exports = this.start();
  }

  /**
   * @template T
   * @param {(exports: Exports) => T} work
   */
  run(work) {
    try {
      return this.exports && work(this.exports);
    } catch (error) {
      console.warn("The codec has failed.", error);
      this.exports = undefined;
    }
  }

  reset() {
    this.exports ??= this.start();
    this.run(({ reset }) => reset());
  }

  /**
   * @param {Float32Array} input
   * @param {number} bitrate
   */
  encode(input, bitrate) {
    return this.run(({ memory, samples, bytes, encode }) => {
      new Float32Array(memory.buffer, samples(), input.length).set(input);
      const length = encode(bitrate);
      return new Uint8Array(memory.buffer, bytes(), length).slice();
    });
  }

  /**
   * @param {Uint8Array} frame
   * @param {Float32Array} output
   */
  decode(frame, output) {
    const isDone = this.run(({ memory, samples, bytes, decode }) => {
      new Uint8Array(memory.buffer, bytes(), frame.length).set(frame);
      const isSound = decode(frame.length, output.length);
      output.set(new Float32Array(memory.buffer, samples(), output.length));
      return isSound;
    });
    return Boolean(isDone);
  }
}

// The devices.

/** Blocks of the microphone that may wait for the game: a second. */
const MAX_UNREAD = 100;
/** In samples: the least and the most by which we play ahead, and by how much less at each block that is in time. */
const LEAD = [4 * BLOCK, 25 * BLOCK];
const LEAD_FALL = 2;

export function openSound() {
  try {
    return new Sound();
  } catch (error) {
    console.warn("There is no sound.", error);
  }
}

/** @param {"playback" | "play-and-record"} type Either plays through an iPhone's silent switch. */
function setSession(type) {
  const { audioSession } = /** @type {{ audioSession?: { type: string } }} */ (/** @type {unknown} */ (navigator));
  if (audioSession) audioSession.type = type;
}

class Sound {
  context = new AudioContext({ sampleRate: RATE, latencyHint: "interactive" });
  music = new GainNode(this.context);
  /** Up to which sample the speakers have been given sound. */
  playedTo = 0;
  lead = LEAD[0];
  wasSilent = true;
  outputId = "";

  /** @type {string | undefined} The device and the settings that were last asked for. */
  wanted;
  /** @type {(() => void) | undefined} */
  stop;
  /** @type {string | undefined} */
  trouble;
  retryAt = Infinity;
  /** @type {Promise<AudioWorkletNode> | undefined} */
  recorder;
  /** @type {Float32Array[]} */
  unread = [];
  /** @type {MediaDeviceInfo[]} */
  known = [];
  listeners = new AbortController();

  constructor() {
    setSession("playback");
    this.music.connect(this.context.destination);
    const { signal } = this.listeners;
    // A browser lets a page sound only from the player's first tap or key on.
    for (const event of ["pointerup", "touchend", "keydown"]) {
      addEventListener(event, () => this.context.resume(), { capture: true, signal });
    }
    // A better device may have come, or ours may have come back.
    navigator.mediaDevices?.addEventListener("devicechange", () => this.reopen(), { signal });
  }

  reopen() {
    this.outputId = "?";
    if (this.trouble !== "denied") this.retryAt = 0;
  }

  /** The game mixes on the page's own thread, so we play as far ahead as that has lately been held up. */
  blocksDue() {
    if (this.context.state !== "running") return 0;
    const now = Math.ceil((this.context.currentTime + this.context.baseLatency) * RATE);
    if (this.playedTo < now) {
      if (!this.wasSilent) this.lead = Math.min(LEAD[1], this.lead + now - this.playedTo);
      this.playedTo = Math.max(this.playedTo, now - (this.wasSilent ? LEAD[1] : 0));
    }
    const blocks = Math.max(0, Math.floor((now + this.lead - this.playedTo) / BLOCK));
    this.lead = Math.max(LEAD[0], this.lead - blocks * LEAD_FALL);
    return blocks;
  }

  /**
   * @param {Float32Array} left
   * @param {Float32Array} right
   * @param {number} musicGain
   */
  play(left, right, musicGain) {
    this.music.gain.value = musicGain;
    this.wasSilent = left.every((sample) => sample === 0);
    if (!this.wasSilent) {
      const buffer = new AudioBuffer({ numberOfChannels: 2, length: left.length, sampleRate: RATE });
      [left, right].forEach((samples, side) => buffer.getChannelData(side).set(samples));
      const source = new AudioBufferSourceNode(this.context, { buffer });
      source.connect(this.context.destination);
      this.playedTo = Math.max(this.playedTo, Math.ceil(this.context.currentTime * RATE));
      source.start(this.playedTo / RATE);
    }
    this.playedTo += left.length;
  }

  /** @param {string} id */
  setOutput(id) {
    if (id === this.outputId) return;
    this.outputId = id;
    const context = /** @type {{ setSinkId?(id: string): Promise<void> }} */ (this.context);
    context.setSinkId?.(id).catch(() => context.setSinkId?.("").catch(() => {}));
  }

  /**
   * Opens the microphone, or with no ID closes it. Gives the reason why it does not work, if any.
   * @param {string | undefined} id
   * @param {boolean} echoCancellation
   */
  setInput(id, echoCancellation) {
    const wanted = id === undefined ? undefined : `${echoCancellation} ${id}`;
    if (wanted !== this.wanted || performance.now() >= this.retryAt) {
      if (wanted !== this.wanted) this.trouble = undefined;
      this.stop?.();
      Object.assign(this, { wanted, stop: undefined, retryAt: Infinity, unread: [] });
      setSession(id === undefined ? "playback" : "play-and-record");
      if (id !== undefined) this.openInput(id, echoCancellation);
    }
    return this.trouble;
  }

  /**
   * @param {string} id
   * @param {boolean} echoCancellation
   */
  async openInput(id, echoCancellation) {
    if (!navigator.mediaDevices) return void (this.trouble = "insecure");
    // The player may turn it off again while the browser is still asking.
    const opening = new AbortController();
    const { signal } = opening;
    this.stop = () => opening.abort();
    try {
      const audio = { echoCancellation, noiseSuppression: true, autoGainControl: true, channelCount: 1 };
      const ask = (/** @type {object} */ more) => navigator.mediaDevices.getUserMedia({ audio: { ...audio, ...more } });
      const isThere = id && (await navigator.mediaDevices.enumerateDevices()).some(({ deviceId }) => deviceId === id);
      const stream = await ask(isThere ? { deviceId: { exact: id } } : {});
      const end = () => stream.getTracks().forEach((track) => track.stop());
      if (signal.aborted) return end();
      signal.addEventListener("abort", end);
      stream.getTracks().forEach((track) => track.addEventListener("ended", () => this.reopen(), { signal }));
      const recorder = await (this.recorder ??= this.startRecorder());
      if (signal.aborted) return;
      const source = this.context.createMediaStreamSource(stream);
      source.connect(recorder);
      signal.addEventListener("abort", () => source.disconnect());
      this.context.resume();
      this.trouble = undefined;
    } catch (error) {
      if (signal.aborted) return;
      opening.abort();
      const isDenied = error instanceof DOMException && error.name === "NotAllowedError";
      this.trouble = isDenied ? "denied" : "missing";
      if (!isDenied) this.retryAt = performance.now() + RETRY_MS;
    }
  }

  async startRecorder() {
    await this.context.audioWorklet.addModule(new URL("microphone.js", import.meta.url)).catch((error) => {
      this.recorder = undefined;
      throw error;
    });
    const recorder = new AudioWorkletNode(this.context, "microphone", { channelCount: 1, channelCountMode: "explicit" });
    // Its output is silence, but Safari runs only what leads to the speakers.
    recorder.connect(this.context.destination);
    recorder.port.onmessage = ({ data }) => this.unread.push(data) > MAX_UNREAD && this.unread.shift();
    return recorder;
  }

  /** @param {Float32Array} block */
  read(block) {
    const next = this.unread.shift();
    if (next) block.set(next);
    return Boolean(next);
  }

  /**
   * Each device's ID and then its name, as of the last call. A browser names them once it has given the microphone.
   * @param {boolean} isInput
   */
  devices(isInput) {
    navigator.mediaDevices?.enumerateDevices().then((all) => (this.known = all), () => {});
    const wanted = isInput ? "audioinput" : "setSinkId" in this.context ? "audiooutput" : "";
    const named = this.known.filter(({ kind, label, deviceId }) => kind === wanted && label && deviceId !== "default");
    return named.flatMap(({ deviceId, label }) => [deviceId, label]);
  }

  close() {
    this.setInput(undefined, false);
    this.listeners.abort();
    this.context.close();
  }
}
