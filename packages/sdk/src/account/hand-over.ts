import { fail } from "@openmates/protocol";
import { requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { thenReconcile } from "./reconcile.ts";

/** Gives the account a project that this computer had before it logged in. */
export async function handOverProject(session: Session, { id, name }: Project): Promise<void> {
  const [, stragglers] = await thenReconcile(session, () =>
    session.updateCatalog((catalog) => delete requireProject(catalog, id).heldBack),
  );
  const straggler = stragglers.find(({ project }) => project === name);
  if (straggler) throw straggler.error;
  if (!requireProject(await session.catalog(), id).account) return;
  fail(
    "FORBIDDEN",
    `${name} stays with this computer's earlier identity: the account is a member of it already, or that identity has a recovery phrase.`,
  );
}
