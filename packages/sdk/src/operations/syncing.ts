import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Project } from "../project.ts";
import { EMBEDDED, type RelayAddress } from "../services.ts";
import { discard, queuedWrites, rejectedWrites } from "../writes/outbox.ts";
import { about, flag, optional } from "./fields.ts";
import { type Context, operation } from "./operation.ts";

/** The named project, or else all of them. */
async function projectsMeant(input: object, { session, project }: Context): Promise<Project[]> {
  const named = "project" in input && input.project !== undefined;
  return named || (await session.catalog()).projects.length === 0 ? [await project()] : session.projects();
}

function relayUrl(typed: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    fail("USAGE", `"${typed}" is not a relay's address. It looks like https://relay.example.com`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export const syncOperations = {
  sync: operation({
    description: "Fetch what is new in your projects, and send queued writes",
    access: "write",
    args: [],
    input: () => ({
      rebuild: flag("Build this device's index again from its verified log"),
      discardRejected: flag("Forget the queued writes that could no longer apply"),
    }),
    async run(input, context) {
      const { formatHead } = await import("../verify.ts");
      const projects = [];
      let failure: unknown;
      for (const project of await projectsMeant(input, context)) {
        if (input.rebuild) await project.local.write((replica) => replica.dropIndex());
        // One project's trouble must not keep the others from syncing.
        await project.sync().catch((error) => {
          failure ??= error;
        });
        const state = await project.local.write(async (replica) => {
          await replica.refreshIndex();
          if (input.discardRejected) for (const write of await rejectedWrites(replica)) await discard(replica, write);
          const rejected = (await rejectedWrites(replica)).map(({ time, error, intents }) => ({
            queued_at: time,
            error,
            intents,
          }));
          return { head: formatHead(await replica.log.head()), queued: (await queuedWrites(replica)).length, rejected };
        });
        projects.push({ project_id: project.id, name: project.name, relay: project.relay.url, ...state });
      }
      if (failure) throw failure;
      return { projects };
    },
  }),
  verify: operation({
    description: "Check the relay's whole copy of a project: every signature, part and lifecycle row",
    access: "read",
    args: [],
    input: () => ({
      head: optional(z.string(), "A head that verify printed on another device, which must be in this history"),
    }),
    async run(input, context) {
      const { formatHead, verifyProject } = await import("../verify.ts");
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
      const { moveProject } = await import("../move-relay.ts");
      const address: RelayAddress = { url: relayUrl(input.url), token: input.token, insecure: input.insecure };
      const named = "project" in input && input.project !== undefined;
      const moved: string[] = [];
      for (const project of await projectsMeant(input, context)) {
        if (!named && project.relay.url !== EMBEDDED && project.relay.url !== address.url) continue;
        await moveProject(project, address);
        moved.push(project.name);
      }
      if (!named) {
        await context.session.updateCatalog((catalog) => {
          catalog.relay = address;
        });
      }
      return { relay: address.url, projects: moved };
    },
  }),
};
