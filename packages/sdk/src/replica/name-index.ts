// What the members are and were called. One `@` in a text needs all their names, so those are kept in one sealed value.
import type { ProjectView } from "./view.ts";

/** A name, which may be empty, and the entry from which it held. */
export type HeldName = [name: string, from: number];

/** `newest` is the place of the last version that was read, so that one which has been outdated is not believed. */
type Names = { newest?: string; held: HeldName[] };

const NAME = "names";
const NAMES_EACH = 20;

async function namesOf(view: ProjectView, account: string): Promise<Names> {
  const names: Names = { held: [] };
  for await (const event of view.log.events(`profile:${account}`, { reverse: true, limit: NAMES_EACH })) {
    names.newest ??= String(event.at);
    const profile = await view.open(event, "record");
    const name = typeof profile?.name === "string" ? profile.name.trim().slice(0, 200) : "";
    if (profile && names.held.push([name, event.at[0]]) === NAMES_EACH) break;
  }
  return names;
}

/** Each account's latest names, newest first. It opens only the profiles that have changed since they were indexed. */
export async function readNames(view: ProjectView): Promise<Map<string, Names>> {
  const indexed = new Map(await view.derived.get<[string, Names][]>(NAME));
  const all = new Map<string, Names>();
  for (const [account, { at }] of await view.recordIds("profile")) {
    const known = indexed.get(account);
    all.set(account, known?.newest === String(at) ? known : await namesOf(view, account));
  }
  return all;
}

export async function indexNames(view: ProjectView): Promise<void> {
  await view.derived.set(NAME, [...(await readNames(view))]);
}
