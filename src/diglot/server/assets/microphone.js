// The microphone, streamed to the server, which keeps it as a job.

/** Resolves, once the stream is open, to a function that ends it. `onEvent` also gets "level" and "closed". */
async function streamMicrophone(query, onEvent) {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to localhost or HTTPS.");
  const audio = { channelCount: 1, echoCancellation: false, noiseSuppression: false };
  const source = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`The microphone cannot be used: ${error.message}`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/page/capture.js");
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  query.set("sample_rate", context.sampleRate);
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/v1/audio/live?${query}`);
  const release = () => {
    capture.port.onmessage = null;
    source.getTracks().forEach((track) => track.stop());
    if (context.state !== "closed") context.close();
  };
  const stop = () => capture.port.postMessage("stop");
  capture.port.onmessage = ({ data: { samples, last } }) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(samples);
    onEvent({ type: "level", level: samples.reduce((most, sample) => Math.max(most, sample), 0) / 32767 });
    if (!last) return;
    socket.send(JSON.stringify({ type: "end" }));
    release();
  };
  source.getTracks()[0].onended = stop;
  socket.onmessage = ({ data }) => onEvent(JSON.parse(data));
  return new Promise((resolve, reject) => {
    socket.onopen = () => {
      context.createMediaStreamSource(source).connect(capture);
      socket.addEventListener("close", () => onEvent({ type: "closed" }));
      resolve(stop);
    };
    socket.onclose = () => {
      release();
      reject(new Error("The server cannot take another live stream just now."));
    };
  });
}
