import { fail, hasCode, NO_HASH } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, flag, shortText } from "../input/fields.ts";
import { roleOf } from "../people/roster.ts";
import { accessTo, type Catalog, type ProjectEntry, requireProject } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import type { Identity, ProjectInfo, ProjectList } from "./account-results.ts";
import { operation } from "./operation.ts";

async function presentProject(session: Session, catalog: Catalog, entry: ProjectEntry): Promise<ProjectInfo> {
  const { id, name, relay } = entry;
  const access = accessTo(session, catalog, entry);
  return {
    project_id: id,
    name,
    relay: relay.url,
    role: await access.read(roleOf),
    default: id === catalog.defaultProject,
    current: id === session.selectProject(catalog)?.id,
    folders: Object.keys(catalog.links).filter((folder) => catalog.links[folder] === id),
  };
}

export async function describeProject(session: Session, id: string): Promise<ProjectInfo> {
  const catalog = await session.catalog();
  return presentProject(session, catalog, requireProject(catalog, id));
}

/** Links the repository that the caller is in, unless it has a link, and says so. */
async function linkIfUnlinked(session: Session, { id, name }: ProjectEntry): Promise<void> {
  const folder = session.services.folder?.();
  if (!folder?.inRepository) return;
  const linked = await session.updateCatalog(({ links }) => {
    if (folder.lookup.some((path) => Object.hasOwn(links, path))) return false;
    links[folder.root] = id;
    return true;
  });
  if (linked) session.notify("info", `Linked ${folder.root} to ${name}, so commands there use it.`);
}

export const projectOperations = {
  "projects.create": operation({
    description: "Create a project",
    access: "person",
    agentShell: ["name"],
    args: ["name"],
    envelope: "project",
    input: () => ({ name: about(shortText("project's name", 100), "Its name") }),
    async run({ name }, { session }): Promise<ProjectInfo> {
      const { planProject } = await import("../account/founding.ts");
      // Fails before anything is listed if the relay is out of reach.
      await reach(session, await session.catalog());
      const entry = await session.updateCatalog((catalog) => planProject(session, catalog, name.trim()));
      await session.project(entry.id);
      if (!session.actsOnlyWhenAsked) await linkIfUnlinked(session, entry);
      return describeProject(session, entry.id);
    },
  }),
  "projects.list": operation({
    description: "List your projects",
    access: "read",
    args: [],
    input: () => ({}),
    async run(_, { session, project }): Promise<ProjectList> {
      const { accountLog, joinings } = await session.attend();
      if (accountLog) await (await import("../account/reconcile.ts")).reconcileIfReachable(session);
      if ((await session.catalog()).projects.length === 0 && !joinings?.length) await project();
      const catalog = await session.catalog();
      const projects: ProjectInfo[] = [];
      for (const entry of catalog.projects) projects.push(await presentProject(session, catalog, entry));
      return { projects };
    },
  }),
  "projects.link": operation({
    description: "Use a project for commands in this folder or git repository",
    access: "person",
    args: ["name"],
    envelope: "project",
    input: () => ({
      name: about(z.string(), "The project's name"),
      default: flag("Make it the default project instead"),
    }),
    async run(input, { session }): Promise<ProjectInfo> {
      const { id } = await session.project(input.name);
      await session.updateCatalog((catalog) => {
        if (input.default) catalog.defaultProject = id;
        else
          catalog.links[session.services.folder?.().root ?? fail("INVALID_STATE", "There is no folder to link here.")] =
            id;
      });
      return describeProject(session, id);
    },
  }),
  whoami: operation({
    description: "Show this account, device and project",
    access: "read",
    args: [],
    input: () => ({}),
    async run(_, { session, project }): Promise<Identity> {
      const { id } = await project();
      const { account, userName } = await session.catalog();
      return {
        account_id: account,
        name: userName,
        device_id: session.device.id,
        key_store: session.keyStoreKind,
        state_dir: session.services.computer?.stateDir ?? null,
        project: await describeProject(session, id),
      };
    },
  }),
};

async function reach(session: Session, { relay }: Catalog): Promise<void> {
  try {
    await (await session.transport(relay)).pull(NO_HASH, 0);
  } catch (error) {
    if (!hasCode(error, "PROJECT_NOT_FOUND")) throw error;
  }
}
