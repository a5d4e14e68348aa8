import { fstatSync, writeSync } from "node:fs";

const COLOURS = {
  bold: 1,
  dim: 2,
  red: 31,
  green: 32,
  yellow: 33,
  blue: 34,
  magenta: 35,
  cyan: 36,
  whiteOnBlack: "97;40",
} as const;
export type Colour = keyof typeof COLOURS;

/** Stdout or stderr. Node's own stream is used only for a terminal: making one for a pipe costs milliseconds. */
export class Output {
  readonly isTerminal: boolean;
  readonly #descriptor: 1 | 2;
  readonly #coloured: boolean;

  constructor(descriptor: 1 | 2) {
    this.#descriptor = descriptor;
    this.isTerminal = fstatSync(descriptor).isCharacterDevice() && this.#stream.isTTY === true;
    this.#coloured = this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  }

  get #stream(): NodeJS.WriteStream {
    return this.#descriptor === 1 ? process.stdout : process.stderr;
  }

  /** Piped output is never shortened. */
  get width(): number {
    return this.isTerminal ? this.#stream.columns || 80 : Number.POSITIVE_INFINITY;
  }

  paint(colour: Colour | undefined, text: string): string {
    return this.#coloured && colour && text ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
  }

  /** Returns once the reader has been handed everything. A reader of stdout that has gone ends the program quietly. */
  write(data: string | Uint8Array): void {
    if (this.isTerminal) return void this.#stream.write(data);
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    for (let written = 0; written < bytes.length; ) {
      try {
        written += writeSync(this.#descriptor, bytes, written);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
        else if (this.#descriptor === 2) return;
        else if (code === "EPIPE" || code === "ECONNRESET") process.exit();
        else throw error;
      }
    }
  }
}
