import type { Project } from "../project.ts";
import type { Replica } from "../replica/replica.ts";
import { soundKey } from "../writes/draft.ts";
import { followRename } from "./settings.ts";
import { shutOut } from "./standing.ts";

/** What `sync` does for a project beyond fetching: a new key if one is due, its name, and word of a removal. */
export async function upkeep(project: Project): Promise<void> {
  const { session, name } = project;
  const reason = await project.local.read(shutOut);
  if (reason) return session.notify("warning", `${name}: ${reason}`);
  const isDue = async (view: Replica): Promise<boolean> => !(await soundKey(view, session.now()));
  if (await project.local.read(isDue)) {
    await project.write({
      queue: false,
      plan: async (view) => ((await isDue(view)) ? [{ type: "epoch" }] : []),
      result: async () => {},
    });
  }
  await followRename(project);
}
