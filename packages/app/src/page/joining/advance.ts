import { loadProjects, pathTo } from "@openmates/web/app/data/projects.ts";
import { navigate } from "@openmates/web/app/data/route.ts";
import { toasts } from "@openmates/web/app/data/toasts.ts";
import type { Joining } from "../../worker/joining.ts";
import { loadStatus, status } from "../device/status.ts";
import { goTo } from "./step.ts";

/** Moves to the screen for how far a link's answer has got. */
export async function advance(joining: Joining): Promise<void> {
  if (joining.state === "waiting") return goTo({ at: "waiting", log: joining.log });
  await loadStatus();
  // The worker says as a warning why it gave a link up. Its other notices of joining are about a terminal.
  const warnings = toasts.value.filter(({ tone }) => tone === "warn");
  toasts.value = joining.state === "joined" ? warnings : [];
  if (joining.state === "ended") return goTo({ at: "spent", reason: warnings.at(-1)?.message });
  if (status.value?.projects.length) await loadProjects();
  navigate(joining.project ? pathTo("tasks", joining.project) : "/", { replace: true });
  goTo(undefined);
}
