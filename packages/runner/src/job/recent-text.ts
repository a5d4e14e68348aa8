import { StringDecoder } from "node:string_decoder";

const PIECE_BYTES = 32 * 1024;
/** Each UTF-16 unit takes two bytes. */
const UNIT = 2;

/**
 * The end of a stream of text. It is copied into one buffer, because strings that are held for a while reach the old
 * heap, which then grows with all that is printed.
 */
export class RecentText {
  /** How many characters have been lost from its start. */
  dropped = 0;
  length = 0;
  readonly #most: number;
  readonly #bytes: Buffer;

  /** It holds at least the last `most` characters, and at most twice that. */
  constructor(most: number) {
    this.#most = most;
    this.#bytes = Buffer.allocUnsafeSlow(2 * most * UNIT);
  }

  append(text: string): void {
    const end = text.slice(-2 * this.#most);
    this.dropped += text.length - end.length;
    if (this.length + end.length > 2 * this.#most) this.keepEnd(Math.max(0, this.#most - end.length));
    this.length += this.#bytes.write(end, this.length * UNIT, "utf16le") / UNIT;
  }

  /** Adds all that `later` has seen. */
  appendAll(later: RecentText): void {
    if (later.dropped > 0) this.keepEnd(0);
    this.dropped += later.dropped;
    for (const piece of later.pieces()) this.append(piece);
  }

  keepEnd(characters: number): void {
    const lost = Math.max(0, this.length - characters);
    this.#bytes.copyWithin(0, lost * UNIT, this.length * UNIT);
    this.dropped += lost;
    this.length -= lost;
  }

  clear(): void {
    [this.length, this.dropped] = [0, 0];
  }

  /** A little at a time, since one long string would go straight to the old heap. */
  *pieces(): Generator<string> {
    const decoder = new StringDecoder("utf16le");
    const held = this.#bytes.subarray(0, this.length * UNIT);
    for (let at = 0; at < held.length; at += PIECE_BYTES) yield decoder.write(held.subarray(at, at + PIECE_BYTES));
    yield decoder.end();
  }

  toString(): string {
    return [...this.pieces()].join("");
  }
}
