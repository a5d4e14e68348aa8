import { fail, NO_HASH, type ProjectId, type Role, rowKey } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, flag, shortText } from "../input/fields.ts";
import { isBrowser, roleOf } from "../people/roster.ts";
import { accessTo, type Catalog, type ProjectEntry, requireProject } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { readTaskKeys } from "../replica/task-keys.ts";
import type { Upgrade } from "../upkeep/upgrade.ts";
import { ignoring } from "../util/ignoring.ts";
import { operation } from "./operation.ts";

/** A project that this device has. */
export interface ProjectInfo {
  /** Its id. */
  project_id: ProjectId;
  /** What this device calls it. */
  name: string;
  /** What its tasks' ids may start with: the key that is shown, and then any others that it has had. */
  keys: string[];
  /** `embedded`, or a URL. */
  relay: string;
  /** Your role. Null if this account is no longer a member, or this device was removed from it. */
  role: Role | null;
  /** The version of the rules that it is at. `projects.upgrade` raises it. */
  rules_version: number;
  /** Whether it is used where no folder is linked. */
  default: boolean;
  /** Whether commands use it here when they name no project. */
  current: boolean;
  /** Whether you have put it away. */
  archived: boolean;
  /** The folders that are linked to it. */
  folders: string[];
}

/** Your projects. */
export interface ProjectList {
  /** In the order in which this device got them. */
  projects: ProjectInfo[];
}

/** Who and where you are. */
export interface Identity {
  /** Your account's id. */
  account_id: string;
  /** The name that new projects know you by. */
  name: string;
  /** This device's public key, in hex. */
  device_id: string;
  /** Whether it is marked as a browser in this project, and so has fewer powers. */
  browser: boolean;
  /** Where this device's key is kept. */
  key_store: string;
  /** The state folder. Null in a browser. */
  state_dir: string | null;
  /** The project that this call used. */
  project: ProjectInfo;
}

async function presentProject(session: Session, catalog: Catalog, entry: ProjectEntry): Promise<ProjectInfo> {
  const { id, name, relay } = entry;
  const access = accessTo(session, catalog, entry);
  return {
    project_id: id,
    name,
    keys: [...(await access.read(readTaskKeys))],
    relay: relay.url,
    role: await access.read(async (view) => ((await view.shutOut()) ? null : roleOf(view))),
    rules_version: await access.read(async ({ log }) => (await log.row(rowKey.log))?.rules ?? 1),
    default: id === catalog.defaultProject,
    current: id === session.selectProject(catalog)?.id,
    archived: !!entry.archived,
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

function archiving(description: string, archived: boolean) {
  return operation({
    description,
    args: ["name"],
    envelope: "project",
    input: () => ({ name: about(z.string(), "The project's name") }),
    run: async ({ name }, { session }): Promise<ProjectInfo> =>
      describeProject(session, await (await import("../upkeep/archive.ts")).setArchived(session, name, archived)),
  });
}

export const projectOperations = {
  "projects.create": operation({
    description: "Create a project",
    needsComputer: "create a project",
    agentShell: ["name"],
    args: ["name"],
    envelope: "project",
    input: () => ({ name: about(shortText("project's name", 100), "Its name") }),
    async run({ name }, { session }): Promise<ProjectInfo> {
      const { planProject } = await import("../account/founding.ts");
      // Fails before anything is listed if the relay is out of reach.
      const transport = await session.transport((await session.catalog()).relay);
      await transport.pull(NO_HASH, 0).catch(ignoring("PROJECT_NOT_FOUND"));
      await session.findUnlisted();
      const entry = await session.updateCatalog((catalog) => planProject(session, catalog, name.trim()));
      await session.project(entry.id);
      if (!session.actsOnlyWhenAsked) await linkIfUnlinked(session, entry);
      return describeProject(session, entry.id);
    },
  }),
  "projects.list": operation({
    description: "List your projects",
    access: "read",
    input: () => ({ all: flag("Include archived projects") }),
    async run({ all }, { session, project }): Promise<ProjectList> {
      await session.findUnlisted();
      const { accountLog, joinings } = await session.attendInPassing();
      const reconcile = async (): Promise<void> =>
        (await import("../account/reconcile.ts")).reconcileIfReachable(session);
      if (accountLog && !(await session.background.inPassing("account", reconcile)))
        session.notify(
          "offline",
          "The relay did not answer in time, so your other devices' new projects may be missing.",
        );
      if ((await session.catalog()).projects.length === 0 && !joinings?.length) await project();
      const catalog = await session.catalog();
      const projects: ProjectInfo[] = [];
      for (const entry of catalog.projects)
        if (all || !entry.archived) projects.push(await presentProject(session, catalog, entry));
      return { projects };
    },
  }),
  "projects.link": operation({
    description: "Use a project for commands in this folder or git repository",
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
  "projects.archive": archiving("Put a project away on all your devices, also one that you are no longer in", true),
  "projects.unarchive": archiving("Bring an archived project back", false),
  "projects.upgrade": operation({
    description: "Raise a project to the newest rules, which older releases cannot use",
    needsComputer: "upgrade a project",
    input: () => ({ account: flag("Raise the log of your account's devices instead") }),
    run: async ({ account }, context): Promise<Upgrade> =>
      (await import("../upkeep/upgrade.ts")).upgrade(context, account),
  }),
  whoami: operation({
    description: "Show this account, device and project",
    access: "read",
    async run(_, { session, project }): Promise<Identity> {
      const { id, local } = await project();
      const { account, userName } = await session.catalog();
      return {
        account_id: account,
        name: userName,
        device_id: session.device.id,
        browser: await local.read(isBrowser),
        key_store: session.keyStoreKind,
        state_dir: session.services.computer?.stateDir ?? null,
        project: await describeProject(session, id),
      };
    },
  }),
};
