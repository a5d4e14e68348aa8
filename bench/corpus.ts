export interface SampleTask {
  title: string;
  description: string;
  labels: string[];
  priority: number;
  /** `YYYY-MM-DD` */
  due: string | undefined;
  /** The index of an earlier task. */
  dependsOn: number | undefined;
}

const words = (text: string): string[] => text.split(" ");
const VERBS = words(
  "Fix Add Remove Document Refactor Investigate Migrate Review Test Profile Rename Simplify Cache Validate",
);
const NOUNS = words(
  "login checkout invoice webhook sidebar scheduler importer dashboard session cursor tokenizer uploader digest " +
    "migration thumbnail permission timeline autocomplete ledger gateway résumé locale manifest snapshot onboarding",
);
const FILLER = words(
  "the a when after before on with for from because unless every some users customers request response error timeout " +
    "retry fails returns shows keeps drops stale empty slow large nightly mobile staging production should must never " +
    "always twice again queue worker browser database index config release branch build deploy report export header",
);
const LABELS = words("bug feature chore docs backend frontend infra security design support perf flaky");

/** One task in a hundred has this word in its title. */
export const SEARCH_WORD = "quarantine";

/** Mulberry32: the same numbers from the same seed. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Titles of about 50 characters and descriptions of about 300, with labels, priorities, dates and dependencies. */
export function sampleTasks(count: number, seed = 1): SampleTask[] {
  const random = seededRandom(seed);
  const upTo = (most: number): number => Math.floor(random() * most);
  const pick = (from: string[]): string => from[upTo(from.length)] as string;
  const phrase = (length: number): string =>
    Array.from({ length }, () => pick(random() < 0.2 ? NOUNS : FILLER)).join(" ");
  return Array.from({ length: count }, (_, index) => ({
    title: `${pick(VERBS)} ${index % 100 === 7 ? SEARCH_WORD : pick(NOUNS)} ${phrase(3 + upTo(5))}`,
    description: Array.from({ length: 1 + upTo(6) }, () => `${phrase(6 + upTo(14))}.`).join(" "),
    labels: [...new Set(Array.from({ length: upTo(3) }, () => pick(LABELS)))],
    priority: upTo(4),
    due: random() < 0.3 ? new Date(Date.UTC(2030, 0, 1 + upTo(365))).toISOString().slice(0, 10) : undefined,
    dependsOn: index > 0 && random() < 0.05 ? upTo(index) : undefined,
  }));
}
