// Runs on the browser's audio thread: hands the microphone's samples over as 16-bit PCM, 0.1 s at a time.

class Capture extends AudioWorkletProcessor {
  #samples = [];

  constructor() {
    super();
    this.port.onmessage = () => this.#send(true);
  }

  process([[channel]]) {
    for (const sample of channel ?? []) this.#samples.push(32767 * Math.max(-1, Math.min(1, sample)));
    if (this.#samples.length >= sampleRate / 10) this.#send(false);
    return true;
  }

  #send(last) {
    this.port.postMessage({ samples: Int16Array.from(this.#samples.splice(0)), last });
  }
}

registerProcessor("capture", Capture);
