// A project's key, such as the WEB of WEB-12. It is a sealed setting, and changes only how ids read.

import { DEFAULT_KEY, KEY_PATTERN, rowKey } from "@openmates/protocol";
import type { Device } from "./device.ts";
import type { ProjectView } from "./view.ts";

/** The key, and then all others that the project has had. Commits and comments still hold those. */
export type TaskKeys = readonly [current: string, ...former: string[]];

export const NO_KEY: TaskKeys = [DEFAULT_KEY];
export const MOST_FORMER_KEYS = 20;

const isKey = (value: unknown): value is string => typeof value === "string" && KEY_PATTERN.test(value);

/** An owner can seal anything, and a key is printed unescaped, so only a well-formed one counts. */
export function keysIn({ key, former_keys: former }: Record<string, unknown> = {}): TaskKeys {
  const earlier = Array.isArray(former) ? former.slice(0, MOST_FORMER_KEYS).filter(isKey) : [];
  return [...new Set([isKey(key) ? key : DEFAULT_KEY, ...earlier, DEFAULT_KEY])] as [string, ...string[]];
}

/** By the hash of the entry that holds the settings, so that they are opened once and not for each read. */
const opened = new WeakMap<Device, Map<string, TaskKeys>>();

export async function readTaskKeys(view: ProjectView): Promise<TaskKeys> {
  const row = await view.log.row(rowKey.record("settings", "project"));
  const entry = row && (await view.log.hashAt(row.at[0]));
  if (!entry) return NO_KEY;
  const known = opened.get(view.owner.device) ?? new Map<string, TaskKeys>();
  opened.set(view.owner.device, known);
  const settings = known.has(entry) ? undefined : await view.record("settings", "project");
  if (settings) known.set(entry, keysIn(settings.value));
  return known.get(entry) ?? NO_KEY;
}
