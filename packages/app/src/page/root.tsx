import { revision } from "@openmates/web/app/data/revision.ts";
import { App } from "@openmates/web/app/shell/app.tsx";
import { Problem } from "@openmates/web/app/ui/parts.tsx";
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Welcome } from "./welcome.tsx";
import { callWorker, startError } from "./worker.ts";

/** Undefined until the worker has said. */
const hasProject = signal<boolean>();

async function lookForProject(): Promise<void> {
  if (hasProject.peek()) return;
  try {
    hasProject.value = (await callWorker("app.status", {})).hasProject;
  } catch (error) {
    startError.value ??= error as Error;
  }
}

/** The board waits for a project, because its first call would otherwise try to found one. */
export function Root(): JSX.Element | null {
  useLayoutEffect(() => revision.subscribe(() => void lookForProject()), []);
  if (startError.value) return <Problem error={startError.value} />;
  if (hasProject.value === undefined) return null;
  return hasProject.value ? <App /> : <Welcome />;
}
