import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

const FRAME_MS = 150;
/** A link makes a dense code, which the default of 640 pixels blurs. */
const CAMERA = { video: { facingMode: "environment", width: { ideal: 1280 } } };

const REASONS: Record<string, string> = {
  NotAllowedError: "The camera is not allowed for this site. Allow it in the browser's settings, or paste the link.",
  NotFoundError: "This device has no camera. Paste the link instead.",
};

async function scan(video: HTMLVideoElement, signal: AbortSignal): Promise<string | undefined> {
  const { decodeQR } = await import("qr/decode.js");
  const stream = await navigator.mediaDevices.getUserMedia(CAMERA);
  try {
    video.srcObject = stream;
    if (!signal.aborted) await video.play();
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
    while (!signal.aborted) {
      [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
      try {
        context.drawImage(video, 0, 0);
        return decodeQR(context.getImageData(0, 0, canvas.width, canvas.height));
      } catch {
        // Most frames show no code.
        await new Promise((resolve) => setTimeout(resolve, FRAME_MS));
      }
    }
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

/** Shows the camera until it sees a QR code. No picture is kept or sent. */
export function Scanner({ onText, onError }: { onText(text: string): void; onError(text: string): void }): JSX.Element {
  const video = useRef<HTMLVideoElement>(null);
  useEffect(() => {
    const stop = new AbortController();
    scan(video.current as HTMLVideoElement, stop.signal).then(
      (text) => text !== undefined && onText(text),
      ({ name }) =>
        stop.signal.aborted || onError(REASONS[name] ?? "The camera did not start. Paste the link instead."),
    );
    return () => stop.abort();
  }, []);
  return <video ref={video} muted playsInline aria-label="The camera's picture" />;
}
