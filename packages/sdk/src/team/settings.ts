import { DEFAULT_KEY, fail } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { SETTINGS } from "../people/records.ts";
import { findProject, requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import { readTaskKeys } from "../replica/task-keys.ts";
import type { ProjectView } from "../replica/view.ts";

/** A project's settings. All but `review`, which the rules need, are sealed. */
export interface ProjectSettings {
  /** Its owners' name for it. */
  name: string;
  /** Whether an AI's finished work waits for a person. */
  review: boolean;
  /** Whether new tasks with no assignee are offered to any free runner. */
  auto_claim?: boolean;
  /** What its tasks' ids start with, such as `WEB`, if an owner has chosen that. */
  key?: string;
  /** The keys that it had before, newest first. Ids with them still work. */
  former_keys?: string[];
  /** Where the app is served. Invitations and pairing codes then come with a link to it. */
  app_url?: string;
  /** Other features keep their settings here too. */
  [setting: string]: unknown;
}

export async function sharedName(view: ProjectView): Promise<string | undefined> {
  const name = (await SETTINGS.read(view, "project"))?.value.name;
  return name?.trim().slice(0, 200) || undefined;
}

export async function readSettings(view: ProjectView): Promise<ProjectSettings> {
  const { key: _, former_keys: __, app_url, ...sealed } = (await SETTINGS.read(view, "project"))?.value ?? {};
  const [key, ...others] = await readTaskKeys(view);
  const former = others.filter((own) => own !== DEFAULT_KEY);
  const appUrl = app_url === undefined ? undefined : await (await import("./app-url.ts")).appUrlOf(view);
  return {
    ...sealed,
    ...(appUrl && { app_url: appUrl }),
    name: (await sharedName(view)) ?? "project",
    review: (await view.state()).review,
    ...(key !== DEFAULT_KEY && { key }),
    ...(former.length > 0 && { former_keys: former }),
  };
}

interface SettingsPatch extends Partial<Pick<ProjectSettings, "name" | "review" | "key">> {
  [setting: string]: unknown;
}

/** Sets the keys that `patch` defines, clears those that are null, and keeps all others. */
export async function changeSettings(project: Project, patch: SettingsPatch): Promise<ProjectSettings> {
  const { review, key, ...sealed } = patch;
  const namesake = sealed.name === undefined ? undefined : findProject(await project.session.catalog(), sealed.name);
  if (namesake && namesake.id !== project.id)
    fail("ALREADY_EXISTS", `There is already a project named "${sealed.name}".`);
  return project.write({
    queue: false,
    async plan(view) {
      const intents: Intent[] = [];
      const current = (await SETTINGS.read(view, "project"))?.value ?? {};
      const keys = key === undefined ? {} : (await import("./project-key.ts")).keySettings(current, key);
      const given = Object.entries({ ...sealed, ...keys }).filter(([, item]) => item !== undefined);
      const value: Record<string, unknown> = { ...current, ...Object.fromEntries(given) };
      for (const [key, item] of given) if (item === null) delete value[key];
      if (JSON.stringify(value) !== JSON.stringify(current)) intents.push(SETTINGS.put("project", value));
      if (review !== undefined && review !== (await view.state()).review) {
        intents.push({ type: "change", change: { type: "log.policy", review } });
      }
      return intents;
    },
    result: readSettings,
  });
}

/** Calls the project here what its owners have renamed it to, unless another project has that name. */
export async function followRename(project: Project): Promise<void> {
  const { session, id } = project;
  const name = await project.local.read(sharedName);
  if (!name || name === (project.entry.sharedName ?? project.name)) return;
  const known = requireProject(await session.catalog(), id);
  if (name === (known.sharedName ?? known.name)) return;
  const renamed = await session.updateCatalog((catalog) => {
    const entry = requireProject(catalog, id);
    entry.sharedName = name;
    if ((findProject(catalog, name) ?? entry) !== entry) return false;
    entry.name = name;
    return true;
  });
  if (renamed && name !== known.name) session.notify("info", `The project ${known.name} is now called ${name}.`);
}
