import { signal } from "@preact/signals";
import { project } from "../data/projects.ts";

/** A run's step and tokens travel outside the log, so no change announces them. */
export const RUN_POLL_MS = 2000;

export interface RunAddress {
  project?: string;
  /** A run, or a task for its newest. */
  id: string;
}

/** The run in the live panel, which stays open from screen to screen. */
export const watched = signal<RunAddress>();

// On a phone the panel covers the page, so a link in it must close it.
addEventListener("click", ({ target }) => {
  const panel = (target as Element).closest("a[href]:not([target])")?.closest(".dock");
  if (panel && getComputedStyle(panel).position === "fixed") watched.value = undefined;
});

export function watchRun(id: string, projectId = project.value?.project_id): void {
  watched.value = { project: projectId, id };
}
