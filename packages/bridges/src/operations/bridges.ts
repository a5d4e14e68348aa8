import { about, flag, operation, optional, shortText, taskIds } from "@openmates/sdk";
import type { RunnerHooks } from "../sync/bridge.ts";
import type { BridgeList, BridgeResult, BridgeSyncResult, StoppedBridges } from "../sync/health.ts";
import { choiceFields, newBridgeFields } from "../sync/inputs.ts";
import type { AddedBridge, RemovedBridge } from "../sync/manage.ts";
import type { PublishedTasks } from "../sync/publish.ts";

const name = () => about(shortText("bridge name", 100), "The bridge");
const anyName = (otherwise: string) => optional(shortText("bridge name", 100), `The bridge (default: ${otherwise})`);
const manage = () => import("../sync/manage.ts");
const health = () => import("../sync/health.ts");

/** @param runner - Loads what bridges ask of the runner, which this package does not know. */
export function liveBridgeOperations(runner: () => Promise<RunnerHooks>) {
  const trusting = (trusts: boolean, description: string) =>
    operation({
      description,
      agentShell: trusts ? undefined : ["name", "author"],
      args: ["name"],
      input: () => ({ name: name(), author: optional(shortText("name"), "Only this person: a name or email address") }),
      run: async (input, context): Promise<BridgeResult> =>
        (await import("../sync/trust.ts")).trustBridge(input, trusts, context, await runner()),
    });
  return {
    "bridges.add": operation({
      description: "Connect a Linear team or a Notion database to the project",
      args: ["service", "source"],
      input: newBridgeFields,
      run: async (input, context): Promise<AddedBridge> => (await manage()).addBridge(input, context),
    }),
    "bridges.configure": operation({
      description: "Change a bridge's token, statuses or rights",
      args: ["name"],
      input: () => ({ name: anyName("the only one"), ...choiceFields() }),
      run: async (input, context): Promise<BridgeResult> =>
        (await manage()).configureBridge(input, context, await runner()),
    }),
    "bridges.list": operation({
      description: "List this computer's bridges",
      agentShell: [],
      run: async (_, { session }): Promise<BridgeList> =>
        (await health()).describeBridges(session, undefined, await runner()),
    }),
    "bridges.status": operation({
      description: "Show how bridges are set up, and what is out of step",
      agentShell: ["name"],
      args: ["name"],
      input: () => ({ name: anyName("all") }),
      run: async (input, { session }): Promise<BridgeList> =>
        (await health()).describeBridges(session, input.name, await runner()),
    }),
    "bridges.sync": operation({
      description: "Bring cards and tasks into line once",
      agentShell: ["name", "dryRun"],
      args: ["name"],
      input: () => ({
        name: anyName("all"),
        dryRun: flag("Count what would change, but write nothing on either side"),
      }),
      run: async (input, { session, signal }): Promise<BridgeSyncResult> =>
        (await health()).syncBridges(session, input, await runner(), signal),
    }),
    "bridges.start": operation({
      description: "Keep bridges going until interrupted. A runner does this too",
      agentShell: [],
      async run(_, { session, signal }): Promise<StoppedBridges> {
        await (await import("../sync/serve.ts")).serveBridges(session, await runner(), signal);
        return {};
      },
    }),
    "bridges.publish": operation({
      description: "Give tasks cards of their own, unencrypted, at the next sync",
      args: ["id"],
      input: () => ({ id: taskIds(), to: anyName("the only one") }),
      run: async (input, context): Promise<PublishedTasks> =>
        (await import("../sync/publish.ts")).publishTasks(input, context),
    }),
    "bridges.trust": trusting(true, "Let a bridge's text reach agents on this computer without approval"),
    "bridges.untrust": trusting(false, "Ask for approval of a bridge's text again"),
    "bridges.remove": operation({
      description: "Erase a bridge and its token. Tasks and cards stay",
      args: ["name"],
      input: () => ({ name: name() }),
      run: async (input, { session }): Promise<RemovedBridge> =>
        (await manage()).removeBridge(input.name, session, await runner()),
    }),
  };
}
