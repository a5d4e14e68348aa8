import type { ProjectInfo } from "@openmates/sdk";
import { computed, effect, signal } from "@preact/signals";
import { can, request } from "./connection.ts";
import { laterRevision } from "./revision.ts";
import { addressOf, route } from "./route.ts";

/** Undefined until they have loaded. */
export const projects = signal<ProjectInfo[]>();
export const projectsError = signal<Error>();
export const activeProjects = computed(() => projects.value?.filter(({ archived }) => !archived) ?? []);
const lastVisited = signal<string>();

const named = (key: string | undefined): ProjectInfo | undefined =>
  key ? projects.value?.find(({ project_id }) => project_id.startsWith(key)) : undefined;

/** The one in the address. On the home screen, the last one visited, or the one that the CLI would use. */
export const project = computed(() =>
  route.value.project
    ? named(route.value.project)
    : (named(lastVisited.value) ??
      activeProjects.value.find(({ current }) => current) ??
      activeProjects.value[0] ??
      projects.value?.[0]),
);

/** These only decide which controls to show. The rules decide what is allowed. */
export const mayWriteIn = (info?: ProjectInfo): boolean => !!info?.role && info.role !== "viewer";
export const canWrite = computed(() => mayWriteIn(project.value));
/** A browser has none of an owner's powers, even in an owner's seat. */
export const isOwner = computed(() => project.value?.role === "owner" && can("projects.role"));

const KEY_LENGTH = 10;

/** The address of a screen, such as `tasks` or `task/TASK-12`. */
export function pathTo(screen: string, projectId = project.value?.project_id ?? ""): string {
  return addressOf(`/${projectId.slice(0, KEY_LENGTH)}/${screen}`);
}

export async function loadProjects(): Promise<void> {
  try {
    const loaded = (await request("projects.list", { all: true })).projects;
    if (JSON.stringify(loaded) !== JSON.stringify(projects.peek())) projects.value = loaded;
  } catch (error) {
    projectsError.value = error as Error;
  }
}

export function followProjects(): () => void {
  effect(() => {
    if (route.value.project) lastVisited.value = route.value.project;
  });
  return laterRevision.subscribe(() => void loadProjects());
}
