const SMALLEST_BUCKET = 256;
const MARKER = 0x80;

/** The bucket for `length` bytes and the marker: multiples of 256 up to 2 KiB, then eight steps to each doubling. */
export function paddedLength(length: number): number {
  const step = Math.max(SMALLEST_BUCKET, 2 ** (28 - Math.clz32(length)));
  return (Math.floor(length / step) + 1) * step;
}

/** ISO/IEC 7816-4: the byte 0x80, then zeros up to the bucket. */
export function pad(plaintext: Uint8Array): Uint8Array {
  const padded = new Uint8Array(paddedLength(plaintext.length));
  padded.set(plaintext);
  padded[plaintext.length] = MARKER;
  return padded;
}

/** Returns null unless `padded` is exactly what `pad` writes. */
export function unpad(padded: Uint8Array): Uint8Array | null {
  let end = padded.length - 1;
  while (end >= 0 && padded[end] === 0) end--;
  return padded[end] === MARKER && paddedLength(end) === padded.length ? padded.subarray(0, end) : null;
}
