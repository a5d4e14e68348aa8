import { fail } from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Body } from "../model/content.ts";
import { type Metadata, mergeMetadata, metadataOf, metadataPatch } from "../model/metadata.ts";
import type { TaskListItem } from "../model/task.ts";
import { roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";

/** False in an agent's shell, and with an `agent` token. Agents' tools pick their fields, and this is not one. */
async function seesMetadata(view: ProjectView): Promise<boolean> {
  return !view.owner.inAgentShell && (await roleOf(view)) !== "agent";
}

/** The keys that an input changes on a task, or on a new one. The others are left to whoever else writes them. */
export async function metadataChanges(
  view: ProjectView,
  given: Metadata | undefined,
  task: string | null,
  caller: Caller | undefined,
): Promise<Metadata | undefined> {
  if (!given) return undefined;
  if (caller || !(await seesMetadata(view))) {
    const message = "Metadata is kept from agents. An app needs a person's device, or a token with the role member.";
    fail("FORBIDDEN", message, { field: "metadata" });
  }
  const current = task ? metadataOf((await view.current(task, "body")).content) : undefined;
  return metadataPatch(current, mergeMetadata(current, given));
}

/** Gives each task the metadata in its body, if this reader may see it. */
export async function addMetadata(
  view: ProjectView,
  tasks: TaskListItem[],
  bodies: { content?: Body }[],
): Promise<void> {
  const found = bodies.map(({ content }) => metadataOf(content));
  if (!found.some(Boolean) || !(await seesMetadata(view))) return;
  for (const [index, task] of tasks.entries()) if (found[index]) task.metadata = found[index];
}

/** Makes the function that gives a write which did not land as this reader may see it. */
export async function metadataFilter(view: ProjectView): Promise<<Change extends object>(change: Change) => Change> {
  if (await seesMetadata(view)) return (change) => change;
  return (change) => ({ ...change, metadata: undefined, body: undefined });
}
