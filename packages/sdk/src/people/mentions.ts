// A mention is plain text. It means whoever had that name when it was written, so a rename changes nothing.
import type { ProjectView } from "../replica/view.ts";
import { PROFILE } from "./records.ts";
import { memberName, rosterOf } from "./roster.ts";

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
  /** The entries between which the account had it. */
  from: number;
  until: number;
}

/** Code is matched only so that it is passed over. An address has a letter before its `@`. */
const SIGN_OR_CODE = /```[\s\S]*?(?:```|$)|`[^`\n]{1,1000}`|(?<![\p{L}\p{N}_/.@-])@/gu;
const GOES_ON = /^(?:[\p{L}\p{N}\p{M}_]|[-/.@][\p{L}\p{N}])/u;
const MOST_MENTIONS = 200;
const NAMES_EACH = 20;

const histories = new WeakMap<ProjectView, Promise<Naming[]>>();

async function readNamings(view: ProjectView): Promise<Naming[]> {
  const namings: Naming[] = [];
  for (const account of Object.keys(await rosterOf(view))) {
    const own: Naming[] = [];
    for await (const { value, seq } of PROFILE.versions(view, account)) {
      const name = value.name?.trim().slice(0, 200) ?? "";
      if (own.push({ account, name, from: seq, until: own.at(-1)?.from ?? Infinity }) === NAMES_EACH) break;
    }
    namings.push(...own.filter(({ name }) => name));
  }
  return [...namings, ...firstNames(namings)];
}

/** People type only a first name. That counts if no other member's name starts with the same word. */
function firstNames(namings: Naming[]): Naming[] {
  const firsts = namings.map((naming) => ({ ...naming, name: naming.name.split(" ")[0] as string }));
  return firsts.filter(
    ({ account, name }, index) =>
      name !== namings[index]?.name &&
      !firsts.some((other) => other.account !== account && other.name.toLowerCase() === name.toLowerCase()),
  );
}

/** The longest name wins. A name that has been given up still counts while nobody has it, for a writer who was offline. */
function namedAt(text: string, at: number, seq: number, namings: Naming[]): Naming[] {
  const matches = namings.filter(({ name, from }) => {
    const end = at + name.length;
    return (
      from <= seq && text.slice(at, end).toLowerCase() === name.toLowerCase() && !GOES_ON.test(text.slice(end, end + 3))
    );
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
    for (const { account, name } of namedAt(text, start + 1, seq, namings))
      mentions.push({
        account_id: account,
        name: await memberName(view, account),
        start,
        end: start + 1 + name.length,
      });
  }
  return mentions;
}
