import type { Wake } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import type { Unsent } from "../sync/pull.ts";
import type { Catalog, Invitation, ProjectEntry } from "./catalog.ts";
import type { Project } from "./project.ts";
import type { Session } from "./session.ts";
import type { ProjectUpdate, WatchOptions } from "./updates.ts";

/** The rarer work that a session or a project sets off and higher layers do. Each entry loads its code when called. */
export interface Hooks {
  founding(): Promise<{
    planProject(session: Session, catalog: Catalog, name: string): ProjectEntry;
    finishFounding(session: Session, project: Project, userName: string): Promise<void>;
  }>;
  restoring(): Promise<{
    restoreCatalog(session: Session): Promise<Catalog>;
    keepNewerCatalog(session: Session): Promise<void>;
    listEmbeddedProjects(session: Session): Promise<void>;
  }>;
  reconciling(): Promise<{ reconcileIfReachable(session: Session): Promise<void> }>;
  pending(): Promise<{ attendPending(session: Session, admits: (invitation: Invitation) => boolean): Promise<void> }>;
  joining(): Promise<{ refuseWhileJoining(session: Session, catalog: Catalog): Promise<void> }>;
  moving(): Promise<{ followMove(project: Project): Promise<void>; finishLeaving(project: Project): Promise<void> }>;
  repairing(): Promise<{ adoptRepair(project: Project): Promise<boolean> }>;
  raising(): Promise<{ requireRules(project: Project, version: number, feature: string): Promise<void> }>;
  expiring(): Promise<{ expireTrash(project: Project): Promise<void> }>;
  watching(): Promise<{ watchProject(project: Project, options: WatchOptions): AsyncGenerator<ProjectUpdate> }>;
  waking(): Promise<{
    wakesFor(session: Session, replica: Replica, unsent: Unsent, accounts: string[]): Promise<Wake[]>;
  }>;
  offline(): Promise<typeof import("../writes/offline.ts")>;
}
