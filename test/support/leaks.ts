import { hash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { atEnd } from "./scratch.ts";

/** Hex, and Base64 at each of the three offsets at which `bytes` could stand in something longer. */
function spellings(bytes: Buffer) {
  const base64 = [0, 1, 2].flatMap((offset) =>
    (["base64", "base64url"] as const).map((alphabet) => bytes.subarray(offset).toString(alphabet).slice(0, -4)),
  );
  const hex = bytes.toString("hex");
  return [bytes, ...[hex, hex.toUpperCase(), bytes.join(), ...base64].map((text) => Buffer.from(text))];
}

/** The forms that a secret could take: any case, UTF-16, a plain hash, and up to two layers of encoding. */
function formsOf(secret: string | Uint8Array) {
  const plain =
    typeof secret === "string"
      ? [secret, secret.toLowerCase(), secret.toUpperCase()].flatMap((text) => [
          Buffer.from(text),
          Buffer.from(text, "utf16le").subarray(0, -1),
          hash("sha256", text, "buffer"),
        ])
      : [Buffer.from(secret)];
  return plain.flatMap(spellings).flatMap(spellings);
}

/** The names of the places that hold `secret` in some form. */
export function placesHolding(secret: string | Uint8Array, places: Record<string, string | Buffer>) {
  const forms = formsOf(secret);
  return Object.keys(places).filter((name) => {
    const content = Buffer.from(places[name]);
    return forms.some((form) => content.includes(form));
  });
}

/** Every file under `folder`, by its relative path, which counts as part of its content. */
export function filesUnder(folder: string) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(
    names.map((name) => [name, Buffer.concat([Buffer.from(name), readFileSync(join(folder, name))])]),
  );
}

/** A loopback proxy in front of a test's own relay, which keeps every byte that passes either way. */
export async function recordTraffic(relayUrl: string) {
  const streams: Buffer[][] = [];
  const proxy = createServer((client) => {
    const relay = connect(Number(new URL(relayUrl).port), "127.0.0.1");
    for (const [from, to] of [
      [client, relay],
      [relay, client],
    ]) {
      const chunks = [];
      streams.push(chunks);
      from.on("data", (chunk) => chunks.push(chunk)).on("error", () => to.destroy());
      from.pipe(to);
    }
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  atEnd(() => proxy.close());
  return { url: `http://127.0.0.1:${proxy.address().port}`, captured: () => Buffer.concat(streams.flat()) };
}
