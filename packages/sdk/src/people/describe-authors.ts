import { AI_NAMES } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { shorten } from "../util/shorten.ts";
import type { Author } from "./authors.ts";
import { untrustedBrowsers } from "./browser-trust.ts";
import { removedDevices, signedByAny } from "./removed-devices.ts";
import { memberName } from "./roster.ts";

const NAME_CHARACTERS = 40;

/** The origins that this program writes. A member can write any other. */
const ORIGINS = ["import", "bridge", "webhook", "restore", "schedule", "split", "commit", "old-webhook-secret"];

/** The person or agent whom text is shown to. */
export interface Reader {
  view: ProjectView;
  /** An unattended agent gets only approved text. Nobody approves members' names, so it sees their ids instead. */
  unattended?: boolean;
}

export const shortName = (name: string): string => shorten(name, NAME_CHARACTERS);

export async function memberNameFor({ view, unattended }: Reader, account: string): Promise<string> {
  // A browser can change its account's name.
  const isHidden =
    unattended && (account !== view.account || signedByAny(await untrustedBrowsers(view), { account, device: null }));
  return isHidden ? account.slice(0, 8) : shortName(await memberName(view, account));
}

async function throughDevice(view: ProjectView, author: Author, member: string): Promise<string> {
  if (signedByAny(await removedDevices(view), author)) return `a removed device of ${member}`;
  const isUntrusted = author.device !== null && (await untrustedBrowsers(view)).has(author.device);
  return isUntrusted ? `an untrusted browser (${author.device?.slice(0, 8)}) of ${member}` : member;
}

/** A member picks their own name, so it never stands alone where it could pass for the user or an AI. */
export async function describeAuthor(reader: Reader, author: Author): Promise<string> {
  const { view, unattended } = reader;
  const { account, ai, origin } = author;
  const member = account === view.account ? "the user" : `another member (${await memberNameFor(reader, account)})`;
  const person = await throughDevice(view, author, member);
  if (origin === "runner" && !ai) return `the runner, for ${person}`;
  const writer = ai ? AI_NAMES[ai] : origin === "agent" && "an AI";
  const who = writer ? `${writer}, for ${person}` : person;
  if (origin === null || origin === "agent") return who;
  return `an outside source (${unattended && !ORIGINS.includes(origin) ? "unknown" : shortName(origin)}), through ${who}`;
}

/** Each description once. */
export async function describeAuthors(reader: Reader, authors: Author[]): Promise<string[]> {
  const names = new Set<string>();
  for (const author of authors) names.add(await describeAuthor(reader, author));
  return [...names];
}
