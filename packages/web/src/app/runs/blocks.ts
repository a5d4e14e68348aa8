export const KEPT_CHARACTERS = 200_000;
const BLOCK_CHARACTERS = 8000;

/** The end of a long text, in blocks of whole lines, so that the browser lays out only the last when more comes. */
export interface Blocks {
  kept: { start: number; text: string }[];
  /** The length of all the text so far, kept or not. */
  length: number;
}

export const NO_BLOCKS: Blocks = { kept: [], length: 0 };

export function withText(before: Blocks, more: string): Blocks {
  const length = before.length + more.length;
  const kept = before.kept.slice(0, -1);
  let rest = ((before.kept.at(-1)?.text ?? "") + more).slice(-KEPT_CHARACTERS);
  while (rest) {
    const end = rest.indexOf("\n", BLOCK_CHARACTERS) + 1 || rest.length;
    kept.push({ start: length - rest.length, text: rest.slice(0, end) });
    rest = rest.slice(end);
  }
  return { kept: kept.filter(({ start, text }) => start + text.length > length - KEPT_CHARACTERS), length };
}
