// It imports nothing, so that a page can tell what it was given before it loads any cryptography.

export type CodeKind = "invitation" | "pairing" | "token";

/** What a code is, by its prefix. */
export interface CodeForm {
  /** What it does. */
  kind: CodeKind;
  /** Whether it is a link's code, which makes a browser device of whoever answers it. */
  browser: boolean;
}

/** A code, as found in what someone typed, pasted or scanned. */
export interface ParsedCode extends CodeForm {
  /** The code alone. It may still be cut short, or mistyped. */
  code: string;
  /** What came before the `#` of a link. Null for a code alone. */
  app_url: string | null;
}

export const PREFIXES: Record<string, CodeForm> = {
  omi1_: { kind: "invitation", browser: false },
  omp1_: { kind: "pairing", browser: false },
  omt1_: { kind: "token", browser: false },
  oml1_: { kind: "invitation", browser: true },
  omb1_: { kind: "pairing", browser: true },
};

export const PREFIX_LENGTH = 5;
const LONGEST_CODE = 4096;

/**
 * Finds the code in a link, or takes one alone, as mail and chat programs leave it: folded over lines, quoted, or before
 * a full stop. Undefined if it is no kind of code.
 */
export function parseCode(typed: string): ParsedCode | undefined {
  // A code is handed out inside the command that takes it, and people paste all of that.
  const text = typed
    .slice(0, LONGEST_CODE)
    .replace(/^\W*openmates (projects join|login)\s/, "")
    .replace(/[\s"'`<>“”‘’\p{Cf}]/gu, "");
  const [, app_url = null, rest = text] = /^(.*)(?:#|%23)(om[a-z]1_.*)$/.exec(text) ?? [];
  const code = rest.replace(/[.)]/g, "");
  const prefix = code.slice(0, PREFIX_LENGTH);
  return Object.hasOwn(PREFIXES, prefix) ? { ...(PREFIXES[prefix] as CodeForm), code, app_url } : undefined;
}
