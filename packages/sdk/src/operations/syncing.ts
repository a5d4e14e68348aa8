import { hasCode } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, flag, optional, type Parsed } from "../input/fields.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import { formatHead } from "../sync/heads.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { operation } from "./operation.ts";

/** The named project, or else all of them. */
async function projectsMeant(input: { project?: string }, { session, project }: Context): Promise<Project[]> {
  const named = input.project !== undefined;
  const { projects, accountLog, joinings } = await session.attend();
  const isNew = projects.length === 0 && !accountLog && !joinings?.length;
  return named || isNew ? [await project()] : session.projects();
}

function syncFields() {
  return {
    repair: flag("Give the relay back what it has lost, and mend a fork"),
    token: optional(z.string(), "With a repair: the sign-up token of a relay that came back empty"),
    branch: optional(z.string(), "With a repair: give up this branch, which another device named"),
    rebuild: flag("Mend this device's copy: fetch the log again, and rebuild the index"),
    setAside: flag("Take the queued writes out of line, and keep them with the rejected ones"),
    retryRejected: flag("Queue the rejected writes again"),
    discardRejected: flag("Forget the rejected writes"),
    abandoned: flag("Also list the changes that repairs have given up"),
  };
}

export type SyncOptions = Parsed<ReturnType<typeof syncFields>>;

export const syncOperations = {
  sync: operation({
    description: "Fetch what is new in your projects, and send queued writes",
    access: "write",
    agentShell: ["repair", "token", "rebuild", "setAside", "retryRejected", "abandoned"],
    args: [],
    input: syncFields,
    async run(input, context) {
      context.session.outages.forget();
      const { syncWithAccount } = await import("../upkeep/sync-all.ts");
      return syncWithAccount(context.session, () => projectsMeant(input, context), input);
    },
  }),
  "projects.health": operation({
    description: "Show a project's relay, last verified head, and queued and rejected writes, without syncing",
    access: "read",
    args: [],
    input: () => ({}),
    async run(_, context) {
      const { standing } = await import("../upkeep/sync-report.ts");
      const project = await context.project();
      return project.local.read((replica) => standing(project, replica));
    },
  }),
  verify: operation({
    description: "Check every signature, part and lifecycle row of a project, on the relay and on this device",
    access: "read",
    args: [],
    input: () => ({
      head: optional(z.string(), "A head that verify printed on another device, which must be in this history"),
    }),
    async run(input, context) {
      const { verifyProject } = await import("../repair/verify.ts");
      const project = await context.project();
      const head = await verifyProject(project, input.head);
      return { project_id: project.id, name: project.name, entries: head.seq, head: formatHead(head) };
    },
  }),
  "relay.use": operation({
    description: "Move your projects to a relay, history included",
    access: "person",
    args: ["url"],
    input: () => ({
      url: about(z.string(), "The relay's address"),
      token: optional(z.string(), "The relay's sign-up token"),
      insecure: flag("Allow plain HTTP to another computer"),
    }),
    async run(input, context) {
      context.session.outages.forget();
      const { hasLeftFor, moveProject } = await import("../repair/move-relay.ts");
      const { relayBase } = await import("../transport/http.ts");
      const address: RelayAddress = { url: relayBase(input), token: input.token, insecure: input.insecure };
      const named = input.project !== undefined;
      const meant = await projectsMeant(input, context);
      const home = (await context.session.catalog()).relay.url;
      const result = {
        relay: address.url,
        projects: [] as string[],
        unannounced: [] as string[],
        stayed: [] as string[],
      };
      let refusal: unknown;
      for (const project of meant) {
        try {
          const moves =
            named || [EMBEDDED, home, address.url].includes(project.relay.url) || (await hasLeftFor(project, address));
          if (moves && !(await moveProject(project, address))) result.unannounced.push(project.name);
          result[moves ? "projects" : "stayed"].push(project.name);
        } catch (error) {
          if (!hasCode(error, "FORBIDDEN")) throw error;
          refusal = error;
          result.stayed.push(project.name);
        }
      }
      if (refusal && result.projects.length === 0) throw refusal;
      if (!named) {
        await context.session.updateCatalog((catalog) => {
          catalog.relay = address;
        });
      }
      await (await import("../upkeep/sync-all.ts")).followWithAccount(context.session, named ? undefined : address);
      // Ends the codes that name the old relay.
      await (await import("../upkeep/pending.ts")).attendPending(context.session);
      return result;
    },
  }),
};
