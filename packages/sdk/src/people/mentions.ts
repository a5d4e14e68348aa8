// A mention is plain text. It means whoever had that name when it was written, so a rename changes nothing.
import { readNames } from "../replica/name-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { rosterOf } from "./roster.ts";

/** A member whom a text names with `@`. */
export interface Mention {
  /** Their account. */
  account_id: string;
  /** What they are called now. */
  name: string;
  /** Where the `@` stands in the text, in UTF-16 units. */
  start: number;
  /** Where the name that was typed ends. */
  end: number;
}

interface Naming {
  account: string;
  name: string;
  lowerCase: string;
  /** What the account is called now. */
  present: string;
  /** The entries between which the account had it. */
  from: number;
  until: number;
}

/** Code is matched only so that it is passed over. An address has a letter before its `@`. */
const SIGN_OR_CODE = /```[\s\S]*?(?:```|$)|`[^`\n]{1,1000}`|(?<![\p{L}\p{N}_/.@-])@/gu;
const GOES_ON = /^(?:[\p{L}\p{N}\p{M}_]|[-/.@][\p{L}\p{N}])/u;
const MOST_MENTIONS = 200;

const histories = new WeakMap<ProjectView, Promise<Naming[]>>();

async function readNamings(view: ProjectView): Promise<Naming[]> {
  const [namings, names] = [[] as Naming[], await readNames(view)];
  for (const account of Object.keys(await rosterOf(view))) {
    const held = names.get(account)?.held ?? [];
    const present = held[0]?.[0] || account.slice(0, 8);
    let until = Infinity;
    for (const [name, from] of held) {
      if (name) namings.push({ account, name, lowerCase: name.toLowerCase(), present, from, until });
      until = from;
    }
  }
  return [...namings, ...firstNames(namings)];
}

const firstWord = (name: string): string => name.split(" ", 1)[0] as string;

/** People type only a first name. That counts if no other member's name starts with the same word. */
function firstNames(namings: Naming[]): Naming[] {
  const shared = new Set<string>();
  const holders = new Map<string, string>();
  for (const { account, lowerCase } of namings) {
    const word = firstWord(lowerCase);
    if ((holders.get(word) ?? account) !== account) shared.add(word);
    holders.set(word, account);
  }
  return namings
    .filter(({ lowerCase }) => lowerCase.includes(" ") && !shared.has(firstWord(lowerCase)))
    .map((naming) => ({ ...naming, name: firstWord(naming.name), lowerCase: firstWord(naming.lowerCase) }));
}

/** The longest name wins. A name that has been given up still counts while nobody has it, for a writer who was offline. */
function namedAt(text: string, at: number, seq: number, namings: Naming[]): Naming[] {
  const typed: string[] = [];
  const matches = namings.filter(({ name: { length }, lowerCase, from }) => {
    const end = at + length;
    typed[length] ??= text.slice(at, end).toLowerCase();
    return typed[length] === lowerCase && from <= seq && !GOES_ON.test(text.slice(end, end + 3));
  });
  const length = Math.max(...matches.map(({ name }) => name.length));
  const longest = matches.filter(({ name }) => name.length === length);
  const last = Math.max(...longest.map(({ until }) => until));
  return longest.filter(({ until }) => until > seq || until === last);
}

/** @param seq - The entry in which the text was written. */
export async function mentionsIn(view: ProjectView, text: string, seq: number): Promise<Mention[]> {
  if (!histories.has(view)) histories.set(view, readNamings(view));
  const namings = await (histories.get(view) as Promise<Naming[]>);
  const mentions: Mention[] = [];
  let signs = 0;
  for (const { 0: found, index: start } of text.matchAll(SIGN_OR_CODE)) {
    if (found !== "@") continue;
    if (++signs > MOST_MENTIONS) break;
    for (const { account, name, present } of namedAt(text, start + 1, seq, namings))
      mentions.push({ account_id: account, name: present, start, end: start + 1 + name.length });
  }
  return mentions;
}
