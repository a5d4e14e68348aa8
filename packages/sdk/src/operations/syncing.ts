import { formatHead, type ProjectId } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, flag, optional } from "../input/fields.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { SyncResult } from "../upkeep/sync-all.ts";
import type { ProjectHealth } from "../upkeep/sync-report.ts";
import type { RelayChange } from "../upkeep/use-relay.ts";
import { operation } from "./operation.ts";

/** A project that passed every check. */
export interface Verification {
  /** Its id. */
  project_id: ProjectId;
  /** Its name. */
  name: string;
  /** How many entries were checked. */
  entries: number;
  /** The last of them. Another device can check that it has the same history. */
  head: string;
}

/** The named project, or else all that are in use, or with `archived` all. */
async function projectsMeant(
  input: { project?: string },
  { session, project }: Context,
  archived = false,
): Promise<Project[]> {
  const named = input.project !== undefined;
  const { projects, accountLog, joinings } = await session.attend();
  const isNew = projects.length === 0 && !accountLog && !joinings?.length;
  if (named || isNew) return [await project()];
  return archived ? session.allProjects() : (await import("../upkeep/archive.ts")).projectsToSync(session);
}

export const syncOperations = {
  sync: operation({
    description: "Fetch what is new in your projects, and send queued writes",
    access: "write",
    agentShell: ["repair", "token", "rebuild", "setAside", "retryRejected", "abandoned"],
    input: () => ({
      repair: flag("Give the relay back what it has lost, and mend a fork"),
      token: optional(z.string(), "With a repair: the sign-up token of a relay that came back empty"),
      branch: optional(z.string(), "With a repair: give up this branch, which another device named"),
      rebuild: flag("Mend this device's copy: fetch the log again, and rebuild the index"),
      setAside: flag("Take the queued writes out of line, and keep them with the rejected ones"),
      retryRejected: flag("Queue the rejected writes again"),
      discardRejected: flag("Forget the rejected writes"),
      ignoreHeads: flag("Go on in spite of the members who have signed a head that is not in the log"),
      abandoned: flag("Also list the changes that repairs have given up"),
    }),
    async run(input, context): Promise<SyncResult> {
      context.session.outages.forget();
      if (input.ignoreHeads) {
        const { ignoreHeads } = await import("../upkeep/ignore-heads.ts");
        await ignoreHeads(context.session, await projectsMeant(input, context), input.project === undefined);
      }
      const { syncWithAccount } = await import("../upkeep/sync-all.ts");
      return syncWithAccount(context.session, () => projectsMeant(input, context, input.repair), input);
    },
  }),
  "projects.health": operation({
    description: "Show a project's relay, last verified head, and queued and rejected writes, without syncing",
    access: "read",
    run: async (_, context): Promise<ProjectHealth> =>
      (await import("../upkeep/sync-report.ts")).health(await context.project()),
  }),
  verify: operation({
    description: "Check every signature, part and lifecycle row of a project, on the relay and on this device",
    access: "read",
    input: () => ({
      head: optional(z.string(), "A head that verify printed on another device, which must be in this history"),
    }),
    async run(input, context): Promise<Verification> {
      const { verifyProject } = await import("../repair/verify.ts");
      const project = await context.project();
      const head = await verifyProject(project, input.head);
      return { project_id: project.id, name: project.name, entries: head.seq, head: formatHead(head) };
    },
  }),
  "relay.use": operation({
    description: "Move your projects to a relay, history included",
    needsComputer: "move a project",
    args: ["url"],
    input: () => ({
      url: about(z.string(), "The relay's address"),
      token: optional(z.string(), "The relay's sign-up token"),
      insecure: flag("Allow plain HTTP to another computer"),
    }),
    async run(input, context): Promise<RelayChange> {
      context.session.outages.forget();
      const { relayBase } = await import("../transport/http.ts");
      const address = { url: relayBase(input), token: input.token, insecure: input.insecure };
      const { useRelay } = await import("../upkeep/use-relay.ts");
      return useRelay(context.session, await projectsMeant(input, context, true), address, input.project !== undefined);
    },
  }),
};
