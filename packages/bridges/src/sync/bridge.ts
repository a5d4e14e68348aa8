import type { Intent, Note, Project, ProjectView, Session, TaskSummary } from "@openmates/sdk";
import type { Adapter, ServiceAccess, Step } from "../tracker/service.ts";
import type { BridgeSettings } from "./settings.ts";

/** Whose bridged text may reach an agent on this computer with no approval. */
export interface BridgeTrust {
  /** Everyone's. */
  all: boolean;
  /** These people's, by the service's ids for them. */
  authors: string[];
}

/** What bridges ask of the runner. */
export interface RunnerHooks {
  /** By task, for those with an open run. */
  steps(project: Project): Promise<Map<string, Step>>;
  /** Accepts a task's submitted work, and has it merged if it is code. */
  approval(view: ProjectView, task: TaskSummary, note: Note, commentId: string): Promise<Intent[]>;
  trusted(session: Session, project: string, source: string): Promise<BridgeTrust>;
  setTrusted(session: Session, project: string, source: string, trusted: BridgeTrust): Promise<void>;
  /** Whether this computer has a live process with this id. */
  isRunning(pid: number): boolean;
}

/** One bridge at work. */
export interface Bridge {
  settings: BridgeSettings;
  project: Project;
  adapter: Adapter;
  runner: RunnerHooks;
}

/** Loads the service's SDK. */
export async function connect(session: Session, connection: ServiceAccess, signal?: AbortSignal): Promise<Adapter> {
  const options = { env: session.services.computer?.env ?? {}, signal };
  return connection.service === "linear"
    ? new (await import("../linear/adapter.ts")).LinearAdapter(connection, options)
    : new (await import("../notion/adapter.ts")).NotionAdapter(connection, options);
}
