import { decodeJson } from "@openmates/crypto";
import { LIMITS } from "./limits.ts";

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [0x22, 0x5c, 0x2c, 0x5b, 0x7b];

/** Counts commas and opening brackets outside text, since to parse tiny values takes fifty times their size. */
export function hasTooManyValues(json: Uint8Array): boolean {
  if (json.length <= LIMITS.jsonValues) return false;
  let count = 0;
  for (let at = 0, inText = false; at < json.length && count <= LIMITS.jsonValues; at++) {
    const byte = json[at];
    if (byte === QUOTE) inText = !inText;
    else if (inText && byte === BACKSLASH) at++;
    else if (!inText && (byte === COMMA || byte === BRACKET || byte === BRACE)) count++;
  }
  return count > LIMITS.jsonValues;
}

/** For JSON that someone else wrote, and that may be as large as a request. Throws if it is malformed. */
export function decodeForeignJson<T = unknown>(json: Uint8Array): T {
  if (hasTooManyValues(json)) throw new RangeError("Too many values");
  return decodeJson(json);
}
