import type { IncomingMessage } from "node:http";
import { OpenMatesError } from "@openmates/protocol";

/** Null as soon as it passes `most` bytes. The rest is then dropped as it comes, so that a reply can still be sent. */
export function readBody(incoming: IncomingMessage, most: number): Promise<Uint8Array | null> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const cutShort = (): void => reject(new OpenMatesError("INVALID_INPUT", "The request was cut short."));
    if (incoming.destroyed) cutShort();
    incoming.on("data", (chunk) => {
      size += chunk.length;
      if (size > most) resolve(null);
      else chunks.push(chunk);
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    incoming.on("close", () => incoming.readableEnded || cutShort());
  });
}
