import { primitives } from "#primitives";

export const { toHex, fromHex, utf8, byteText, concat, randomBytes } = primitives;

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Throws on bytes that are not UTF-8. */
export function fromUtf8(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function encodeJson(value: unknown): Uint8Array {
  return utf8(JSON.stringify(value));
}

export function decodeJson<T = unknown>(bytes: Uint8Array): T {
  return JSON.parse(fromUtf8(bytes));
}

/** Text stands for its UTF-8, and a whole number for its decimal digits. */
export type Field = Uint8Array | string | number;

/** Text whose length, like itself, is the same as characters and as bytes. */
const SHORT_ASCII = /^[ -~]{0,127}$/;

/** Writes each field after its length (4 bytes, big-endian), so that no two lists give the same bytes. */
export function joinFields(fields: readonly Field[]): Uint8Array {
  const chunks: Uint8Array[] = [];
  // Most fields are short names. To encode a run of them at once saves most of the time.
  let run = "";
  for (const field of fields) {
    const value = typeof field === "number" ? String(field) : field;
    if (typeof value === "string" && SHORT_ASCII.test(value)) {
      run += `\0\0\0${String.fromCharCode(value.length)}${value}`;
      continue;
    }
    if (run) chunks.push(utf8(run));
    run = "";
    const bytes = typeof value === "string" ? utf8(value) : value;
    const { length } = bytes;
    chunks.push(Uint8Array.of(length >>> 24, length >>> 16, length >>> 8, length), bytes);
  }
  if (chunks.length === 0) return utf8(run);
  return concat(run ? [...chunks, utf8(run)] : chunks);
}

/** The reverse of `joinFields`. The fields are views of `bytes`. Throws if it is cut short or has over `most` fields. */
export function splitFields(bytes: Uint8Array, most = 100_000): Uint8Array[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const fields: Uint8Array[] = [];
  for (let offset = 0; offset < bytes.length; ) {
    const end = offset + 4 + view.getUint32(offset);
    if (end > bytes.length || fields.length === most) throw new RangeError("Malformed list of fields");
    fields.push(bytes.subarray(offset + 4, end));
    offset = end;
  }
  return fields;
}
