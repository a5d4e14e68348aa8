import { type Link, SYNC_NAMES, type SyncState, syncStateOf } from "../../shared/sync-state.ts";
import { connectionState, type OutputOf, projectStates } from "./connection.ts";
import { project } from "./projects.ts";
import { useQuery } from "./query.ts";
import { savingCount } from "./saving.ts";

/** Nothing announces that a request has begun to take long. */
const SLOW_POLL_MS = 1000;

const TONES: Partial<Record<SyncState, string>> = { removed: "", faulty: "bad", local: "good", synced: "good" };

interface Sync {
  health?: OutputOf<"projects.health"> & Link;
  /** Undefined while it is not known. */
  state?: SyncState;
  text: string;
  tone: string;
}

/** How the current project stands with its relay. Whatever says so on the board takes it from here. */
export function useSync(): Sync {
  const { project_id: id = "", relay } = project.value ?? {};
  const isOpen = connectionState.value === "open";
  const every = isOpen && relay !== "embedded" ? SLOW_POLL_MS : undefined;
  const { data } = useQuery("projects.health", id ? {} : null, { lazy: true, every });
  const link = projectStates.value[id];
  const health = data && { ...data, ...link };
  if (!isOpen) return { health, text: "Disconnected", tone: "bad" };
  const state = health && syncStateOf(health);
  // An archived project is not followed, so nothing tells whether its relay answers.
  if (!state || (state === "synced" && (!link || project.value?.archived)))
    return { health, text: "Encrypted", tone: "" };
  if (state === "synced" && savingCount.value > 0) return { health, text: "Saving…", tone: "" };
  return { health, state, text: SYNC_NAMES[state], tone: TONES[state] ?? "warn" };
}
