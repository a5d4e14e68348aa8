import { runnerOperations } from "@openmates/runner";

const plain = runnerOperations["runner.start"];

/** A runner also keeps this computer's bridges going, those of projects with no repository here too. */
export const startRunner: typeof plain = {
  ...plain,
  async run(input, context) {
    const { session } = context;
    const { liveLease, RUNNER_LEASE } = await import("@openmates/runner/system/leases");
    if (input.background || (await liveLease(session, RUNNER_LEASE))) return plain.run(input, context);
    const { serveBridges } = await import("@openmates/bridges/sync");
    const { runnerLink } = await import("./runner-link.ts");
    const ending = new AbortController();
    const bridging = serveBridges(session, runnerLink, ending.signal).catch(({ message }) =>
      session.notify("warning", `The bridges have stopped. ${message}`),
    );
    return plain.run(input, context).finally(() => {
      ending.abort();
      return bridging;
    });
  },
};
