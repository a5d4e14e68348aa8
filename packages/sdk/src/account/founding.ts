import { randomBytes, toHex, utf8 } from "@openmates/crypto";
import {
  type Commit,
  EMPTY_HEAD,
  type LogRow,
  NO_HASH,
  needsComputer,
  projectId,
  RULES_VERSION,
} from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { PROFILE, SETTINGS } from "../people/records.ts";
import { addProject, type Catalog, findProject, type ProjectEntry, requireOwnAccount } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { raiseTo, sharedRules } from "../repair/rules-version.ts";

export function firstCommit(
  session: Session,
  catalog: Catalog,
  kind: LogRow["kind"],
): { id: string; founding: string } {
  const commit: Commit = {
    project: NO_HASH,
    account: catalog.account,
    device: session.device.id,
    time: session.now(),
    seen: EMPTY_HEAD,
    epoch: 0,
    intent: toHex(randomBytes(16)),
    changes: [{ type: "log.found", kind, proof: catalog.proof }],
  };
  const founding = JSON.stringify(commit);
  return { id: projectId(utf8(founding)), founding };
}

/** Lists a new project in the catalog. The relay hears of it when it is first opened. */
export function planProject(session: Session, catalog: Catalog, name: string): ProjectEntry {
  requireOwnAccount(session);
  if (catalog.browser) needsComputer("create a project");
  if (catalog.accountLog) catalog.reconcileAt = 0;
  return addProject(catalog, { ...firstCommit(session, catalog, "project"), name, relay: catalog.relay });
}

/** Lands a project's first commit, its rules, its key and its names. Safe to repeat, and to run in many processes at once. */
export async function finishFounding(session: Session, project: Project, userName: string): Promise<void> {
  const version = Math.min(await sharedRules(project), project.entry.foundingRules ?? RULES_VERSION);
  await project.writeSeries(async (write) => {
    // A first commit cannot name its rules: an older client would take that for tampering.
    await write(async (view) => (version > 1 && (await view.head()).seq === 1 ? [raiseTo(version)] : []));
    await write(
      async (view): Promise<Intent[]> =>
        (await SETTINGS.read(view, "project"))
          ? []
          : [SETTINGS.put("project", { name: project.name }), PROFILE.put(view.account, { name: userName })],
    );
  });
  await session.updateCatalog((catalog) => {
    delete findProject(catalog, project.id)?.founding;
  });
}
