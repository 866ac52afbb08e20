// Cuts the microphone's sound into blocks of 10 ms. It runs on the audio thread, so a slow frame loses none.

const BLOCK = 480;

registerProcessor(
  "microphone",
  class extends AudioWorkletProcessor {
    block = new Float32Array(BLOCK);
    filled = 0;

    /** @param {Float32Array[][]} inputs */
    process(inputs) {
      for (const sample of inputs[0]?.[0] ?? []) {
        this.block[this.filled++] = sample;
        if (this.filled === BLOCK) {
          this.port.postMessage(this.block);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
