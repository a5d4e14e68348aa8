/** Measures and shortens text in terminal cells. */
export interface Ruler {
  /** Every character takes one cell. */
  isPlain: boolean;
  width(text: string): number;
  /** Ends in "…" if it had to be cut, and never splits a character. */
  shorten(text: string, cells: number): string;
}

// Latin, Greek and Cyrillic letters and common punctuation: one cell each, and none combines with another.
const NOT_PLAIN =
  /[^\n -~\u00a1-\u00ac\u00ae-\u024f\u0391-\u03c9\u0400-\u045f\u2010-\u2027\u2190-\u2193\u2400-\u241f\u2514\u251c\u2500\u2502]/;

const plain: Ruler = {
  isPlain: true,
  width: (text) => text.length,
  shorten: (text, cells) => (text.length > cells ? `${text.slice(0, cells - 1)}…` : text),
};

/** A ruler that can measure all of `texts`. Unicode's tables are loaded only if one of them needs it. */
export async function rulerFor(texts: string[]): Promise<Ruler> {
  if (!texts.some((text) => NOT_PLAIN.test(text))) return plain;
  const { default: stringWidth } = await import("string-width");
  const segmenter = new Intl.Segmenter();
  const width = (text: string): number => (NOT_PLAIN.test(text) ? stringWidth(text) : text.length);
  return {
    isPlain: false,
    width,
    shorten(text, cells) {
      if (!NOT_PLAIN.test(text)) return plain.shorten(text, cells);
      if (width(text) <= cells) return text;
      let kept = "";
      let used = 1;
      for (const { segment } of segmenter.segment(text)) {
        used += width(segment);
        if (used > cells) break;
        kept += segment;
      }
      return `${kept}…`;
    },
  };
}
