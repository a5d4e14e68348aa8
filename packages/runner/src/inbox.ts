import { operation } from "@openmates/sdk";
import { type Inbox, inboxOperation } from "@openmates/sdk/inbox/operation";

const withRuns = inboxOperation(async (...call) => (await import("./runs/inbox.ts")).runEntries(...call));

/** `inbox`, with the runs' entries. It keeps their index, or a device that asks for nothing else would read every run each time. */
export const inbox = operation({
  ...withRuns,
  async run(input, context): Promise<Inbox> {
    const found = await withRuns.run(input, context);
    const { RunIndex } = await import("./runs/run-index.ts");
    const isNamed = (input as { project?: string }).project !== undefined;
    for (const project of isNamed ? [await context.project()] : await context.session.projects())
      if (!found.errors.some((error) => error.project === project.name)) await RunIndex.keep(project);
    return found;
  },
});
