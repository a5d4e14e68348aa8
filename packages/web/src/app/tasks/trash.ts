import { computed } from "@preact/signals";
import { project } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { showDone, showNotice } from "../data/toasts.ts";
import { namesOf } from "../ui/vocabulary.ts";

/** A shared project has a trash once an owner has upgraded it. One on this computer is upgraded when it needs to be. */
export const hasTrash = computed(() => (project.value?.rules_version ?? 1) > 1 || project.value?.relay === "embedded");

export const ERASING = "This erases the text, comments and files for every member, and cannot be undone.";

export async function undelete(id: string[]): Promise<void> {
  const { tasks, warnings = [] } = (await act("tasks.undelete", { id })) ?? {};
  if (tasks?.length) showDone(`Brought back ${namesOf(tasks)}.`);
  if (warnings.length > 0) showNotice({ kind: "conflict", message: warnings.join(" ") });
}
