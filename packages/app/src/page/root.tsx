import { parseCode } from "@openmates/sdk/code-kinds";
import { projects } from "@openmates/web/app/data/projects.ts";
import { App } from "@openmates/web/app/shell/app.tsx";
import { closeDialogs, Dialogs } from "@openmates/web/app/ui/dialog.tsx";
import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { CannotStart, Removed, SignedOut } from "./device/screens.tsx";
import { signingOut } from "./device/signing-out.ts";
import { followStatus, status } from "./device/status.ts";
import { startError } from "./device/worker.ts";
import { Joining } from "./joining/screens.tsx";
import { goTo, step } from "./joining/step.ts";

const isShutOut = computed(() => !!projects.value?.length && projects.value.every(({ role }) => role === null));
const readsLastCopy = signal(false);

/** What stands in place of the board, if anything does. */
function plainScreen(): JSX.Element | undefined {
  if (signingOut.value)
    return <SignedOut link={step.value?.at === "link" ? parseCode(step.value.text)?.code : undefined} />;
  if (startError.value) return <CannotStart error={startError.value} />;
  if (!status.value) return undefined;
  // The board waits for a project, because its first call would otherwise try to found one.
  if (step.value || status.value.projects.length === 0) return <Joining />;
  if (isShutOut.value && !readsLastCopy.value)
    return <Removed onLink={() => goTo({ at: "choose" })} onRead={() => (readsLastCopy.value = true)} />;
}

export function Root(): JSX.Element | null {
  useLayoutEffect(followStatus, []);
  const screen = plainScreen();
  // A dialog of the board would hide the news of a removal, and keep a task's text on show after signing out.
  useLayoutEffect(closeDialogs, [screen?.type]);
  if (!screen) return status.value ? <App /> : null;
  return (
    <>
      {screen}
      <Dialogs>{null}</Dialogs>
    </>
  );
}
