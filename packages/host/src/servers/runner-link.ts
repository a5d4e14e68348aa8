import { isRunning } from "@openmates/agents/system";
import { readPresence } from "@openmates/automation/computer/presence";
import { readSettings, updateSettings } from "@openmates/automation/computer/settings";
import { isInterrupted } from "@openmates/automation/records/interruption";
import { RunIndex } from "@openmates/automation/records/run-index";
import { approvalEdit, whyStranded } from "@openmates/automation/review/verdicts";
import { isActive, type RunState } from "@openmates/automation/states";
import { bridgeOrigin } from "@openmates/automation/trust/authors";
import type { RunnerHooks, Step } from "@openmates/bridges";
import { editIntents } from "@openmates/sdk";

/** A queued run has none, or a first sync would write to every card. */
const PHASES: Partial<Record<RunState, Step["phase"]>> = {
  needs_approval: "Needs approval",
  connecting: "Working",
  running: "Working",
  waiting: "Waiting on you",
};

/** Joins bridges to the runner. Neither package knows the other. */
export const runnerLink: RunnerHooks = {
  isRunning,

  async steps(project) {
    const runs = await RunIndex.use(project, false, (_, index) => index.open());
    const presence = runs.some(({ state }) => isActive(state)) ? await readPresence(project) : undefined;
    const steps = new Map<string, Step>();
    for (const run of runs) {
      const { id, task, state, computer } = run;
      const phase = presence && isActive(state) && isInterrupted(run, state, presence) ? "Interrupted" : PHASES[state];
      const detail = (isActive(state) && presence?.get(computer)?.runs[id]?.step) || undefined;
      if (phase) steps.set(task, { phase, detail });
    }
    return steps;
  },

  async approval(view, task, note, commentId) {
    // One task that cannot be finished must not stop the whole sync.
    const message = await whyStranded(view, task);
    const edit = {
      ...(message ? { message, set: { merge: "failed" as const } } : await approvalEdit(view, task, {})),
      note,
    };
    return editIntents(view, task, edit, { caller: undefined, newId: () => commentId });
  },

  async trusted(session, project, source) {
    const origins = (await readSettings(session)).projects[project]?.trust?.origins ?? [];
    const start = bridgeOrigin(source, "");
    return {
      all: origins.includes("bridge") || origins.includes(bridgeOrigin(source)),
      authors: origins.flatMap((origin) => (origin.startsWith(start) ? origin.slice(start.length) : [])),
    };
  },

  async setTrusted(session, project, source, { all, authors }) {
    await updateSettings(session, project, (own) => {
      const others = own.trust?.origins?.filter((origin) => !`${origin}/`.startsWith(bridgeOrigin(source, ""))) ?? [];
      const trusted = [...(all ? [undefined] : []), ...authors].map((author) => bridgeOrigin(source, author));
      own.trust = { ...own.trust, origins: [...others, ...trusted] };
    });
  },
};
