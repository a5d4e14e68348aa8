import { suggest } from "@openmates/protocol";
import { findAccountLog } from "../account/account-log.ts";
import { reconcile } from "../account/reconcile.ts";
import { confirmationFor } from "../codes/code.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";
import { followRename } from "../team/settings.ts";
import { soundKey } from "../writes/draft.ts";
import { type SyncOptions, type SyncReport, syncProjects } from "./sync-report.ts";

/** A finished sync. */
export interface SyncResult {
  /** One for each project that was synced. */
  projects: SyncReport[];
}

/** What `sync` does for a project beyond fetching: a new key if one is due, its name, and word of a removal. */
async function upkeep(project: Project): Promise<void> {
  const { session, name } = project;
  const reason = await project.local.read((view) => view.shutOut());
  if (reason)
    return session.notify("warning", `${name}: ${reason}`, suggest("To put it away", "projects.archive", { name }));
  const isDue = async (view: ProjectView): Promise<boolean> => !(await soundKey(view, session.now()));
  if (await project.local.read(isDue)) {
    await project.land(async (view) => ((await isDue(view)) ? [{ type: "epoch" }] : []));
  }
  await followRename(project);
}

/** Syncs the account's log, which may bring more projects, and then the projects that `meant` gives. */
export async function syncWithAccount(
  session: Session,
  meant: () => Promise<Project[]>,
  options: SyncOptions,
): Promise<SyncResult> {
  const { repair, token } = options;
  if (repair) await (await import("../repair/rebuild-relay.ts")).rebuildEmbeddedRelay(session);
  const account = await findAccountLog(session);
  if (account && repair) await syncProjects([account], { repair, token });
  let trouble: unknown;
  const align = (): Promise<unknown> =>
    reconcile(session).catch((error) => {
      trouble = error;
    });
  // A project that needs repair cannot be brought into line until it has had it.
  if (!repair) await align();
  const projects = await meant();
  const reports = await syncProjects(projects, options);
  if (repair) await align();
  for (const project of projects) await upkeep(project);
  if (trouble) throw trouble;
  const { joinings = [], proof } = await session.catalog();
  for (const { code } of joinings) {
    const [what, hint] =
      code.kind === "pairing"
        ? ["a pairing code", ""]
        : ["an invitation", ` If they ask you for a code, give them this one: ${confirmationFor(code, proof)}`];
    session.notify("info", `Your answer to ${what} waits for its maker's next command.${hint}`);
  }
  return { projects: reports };
}
