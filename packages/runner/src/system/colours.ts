import { stripVTControlCharacters } from "node:util";

/** The start of a control sequence or of a link, which the next piece of text completes. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const UNFINISHED = /\x1b(?:\[[\d;:?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|\()?$/;

/** Takes a terminal's colour and cursor codes out of text that comes in pieces. Many tools print them even to a pipe. */
export function withoutColours(write: (text: string) => void): (text: string) => void {
  let held = "";
  return (piece) => {
    const text = held + piece;
    held = UNFINISHED.exec(text)?.[0] ?? "";
    write(stripVTControlCharacters(text.slice(0, text.length - held.length)));
  };
}
