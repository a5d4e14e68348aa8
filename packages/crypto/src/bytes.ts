import { primitives } from "#primitives";

export const { toHex, fromHex, utf8, concat, randomBytes } = primitives;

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

/** Writes each field after its length (4 bytes, big-endian), so that no two lists give the same bytes. */
export function joinFields(fields: readonly Field[]): Uint8Array {
  const chunks: Uint8Array[] = [];
  for (const field of fields) {
    const bytes = typeof field === "object" ? field : utf8(String(field));
    const { length } = bytes;
    chunks.push(Uint8Array.of(length >>> 24, length >>> 16, length >>> 8, length), bytes);
  }
  return concat(chunks);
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
