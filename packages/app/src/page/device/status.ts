import { laterRevision, revision } from "@openmates/web/app/data/revision.ts";
import { signal } from "@preact/signals";
import { noteJoined, signingOut } from "./signing-out.ts";
import { callWorker, startError } from "./worker.ts";

/** What this browser holds. Undefined until the worker has said. */
export const status = signal<Awaited<ReturnType<typeof callWorker<"app.status">>>>();

export async function loadStatus(): Promise<void> {
  try {
    const loaded = await callWorker("app.status", {});
    if (signingOut.value || JSON.stringify(loaded) === JSON.stringify(status.value)) return;
    if (loaded.projects.length > 0) noteJoined();
    status.value = loaded;
  } catch (error) {
    // The board shows other faults itself. Storage that was cleared under it comes back only with a reload.
    if (!status.value || (error as { code?: string }).code === "STORAGE_ERROR") startError.value ??= error as Error;
  }
}

export function followStatus(): void {
  const hasBoard = (): boolean => !!status.peek()?.projects.length;
  revision.subscribe(() => void (hasBoard() || loadStatus()));
  laterRevision.subscribe(() => void (hasBoard() && loadStatus()));
}
