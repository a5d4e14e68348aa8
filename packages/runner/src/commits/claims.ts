// What a commit's message says that it finishes.

const ID = "[a-z][a-z\\d]{0,19}-[\\da-f]{1,15}(?![\\w-]|\\.\\d)";
const VERB = "(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)";
const HEDGE = "(?:not|n['’]t|never|partly|partially|almost)(?: yet| fully| quite)? ";
/** `#12` is left to the forge, which gives it to an issue of its own. */
const CLAIM = new RegExp(
  `(?<![\\w/-]|${HEDGE})${VERB}:?[ \\t]{1,9}(${ID}(?:(?:, and |, ?| and | & | )${ID}){0,49})`,
  "gi",
);

/** What git writes as the subject of a revert, also where a squash lists it. */
const REVERT = /^[\s*-]{0,9}((?:Revert "|Reapply ")+)(.*)$/;
const REVERTED = /^\s{0,9}This reverts commit ([\da-f]{40,64})\b/gm;
const LONGEST_LINE = 2000;

const bare = (line: string): string => line.replace(/^[\s*-]+/, "").replace(/[\s"]+$/, "");

/** The ids after "Fixes", "Closes" and "Resolves", in lower case. A revert claims nothing of what it takes back. */
export function claimsIn(message: string): string[] {
  const lines: string[] = [];
  for (const whole of message.split(/\r?\n/)) {
    const line = whole.slice(0, LONGEST_LINE);
    const [, quotes = "", subject = ""] = REVERT.exec(line) ?? [];
    const takesBack = quotes.split("Revert").length % 2 === 0;
    if (!takesBack) lines.push(line);
    const undone = takesBack ? lines.findLastIndex((earlier) => bare(earlier) === bare(subject)) : -1;
    if (undone >= 0) lines.splice(undone, 1);
  }
  const lists = Array.from(lines.join("\n").matchAll(CLAIM), ([, ids]) => (ids as string).toLowerCase());
  return [...new Set(lists.flatMap((ids) => ids.match(new RegExp(ID, "g")) ?? []))];
}

/** The commits that a message says it reverts. */
export function revertsIn(message: string): string[] {
  return Array.from(message.matchAll(REVERTED), ([, commit]) => commit as string);
}
