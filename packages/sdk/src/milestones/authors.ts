import type { Author } from "../people/authors.ts";
import type { ProjectView } from "../replica/view.ts";
import { MILESTONE } from "./record.ts";

/** A milestone's name, with all who have a hand in it. As with a task's text, mending a name does not vouch for it. */
export async function milestoneText(
  view: ProjectView,
  id: string | null | undefined,
): Promise<{ name: string; authors: Author[] } | undefined> {
  if (!id) return undefined;
  let name: string | undefined;
  const authors = new Map<string, Author>();
  for await (const { value, account, seq } of MILESTONE.versions(view, id, { oldestFirst: true })) {
    if (value.name === name) continue;
    name = value.name;
    const author = { account, device: await view.signerOf(seq), ai: null, thread: null, origin: value.origin ?? null };
    authors.set(JSON.stringify(author), author);
  }
  return name === undefined ? undefined : { name, authors: [...authors.values()] };
}
