import { type DeviceProof, fail } from "@openmates/protocol";
import type { RelayAddress } from "../services.ts";

export interface ProjectEntry {
  id: string;
  /** What this device calls it. Unique here, ignoring case. */
  name: string;
  /** Its replica is stored under this number. */
  slot: number;
  relay: RelayAddress;
  /** Where it was before, in case files were left there. */
  formerRelay?: RelayAddress;
  /** The first commit, as text, until the relay has it. It lets any process finish a founding that was cut short. */
  founding?: string;
}

/** What a device knows of its account, sealed in its store. */
export interface Catalog {
  account: string;
  proof: DeviceProof;
  userName: string;
  /** Where new projects go. */
  relay: RelayAddress;
  projects: ProjectEntry[];
  slotsUsed: number;
  defaultProject: string | null;
  /** Folder → project id. */
  links: Record<string, string>;
}

export const CATALOG_KEY = "catalog";
export const DEFAULT_PROJECT_NAME = "default";

export function findProject({ projects }: Catalog, nameOrId: string): ProjectEntry | undefined {
  const wanted = nameOrId.normalize().toLowerCase();
  return (
    projects.find(({ id }) => id === wanted) ?? projects.find(({ name }) => name.normalize().toLowerCase() === wanted)
  );
}

export function requireProject(catalog: Catalog, nameOrId: string): ProjectEntry {
  return (
    findProject(catalog, nameOrId) ??
    fail("PROJECT_NOT_FOUND", `There is no project named "${nameOrId}". See them with: openmates projects list`)
  );
}

export function addProject(catalog: Catalog, project: Omit<ProjectEntry, "slot">): ProjectEntry {
  if (findProject(catalog, project.name)) fail("ALREADY_EXISTS", `There is already a project named "${project.name}".`);
  const entry = { ...project, slot: ++catalog.slotsUsed };
  catalog.projects.push(entry);
  return entry;
}
