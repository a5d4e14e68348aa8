import { about, deviceRemoval, operation, optional, several } from "@openmates/sdk";
import * as z from "zod/mini";
import type { DeviceRemovalResult, RemovedDeviceList, VouchResult } from "../results/devices.ts";

const vouching = () => import("../devices/vouch.ts");
const names = () => about(several(z.string()), "The removed devices: their names, or the starts of their ids");

const verdict = (vouched: boolean, description: string) =>
  operation({
    description,
    needsComputer: "decide about a removed device",
    args: ["names"],
    input: () => ({ names: names() }),
    run: async (input, { session }): Promise<VouchResult> => (await vouching()).vouch(session, input.names, vouched),
  });

export const deviceOperations = {
  "devices.remove": operation({
    ...deviceRemoval,
    async run(input, context): Promise<DeviceRemovalResult> {
      const removal = await deviceRemoval.run(input, context);
      const ids = removal.removed.map(({ device_id }) => device_id);
      return { ...removal, held: await (await vouching()).heldByRemoval(context.session, ids) };
    },
  }),
  "devices.removed": operation({
    description: "List what removed devices wrote that now waits for approval or is paused",
    input: () => ({ names: optional(names(), "Only these removed devices: their names, or the starts of their ids") }),
    run: async (input, { session }): Promise<RemovedDeviceList> => (await vouching()).listRemoved(session, input.names),
  }),
  "devices.vouch": verdict(true, "Say that a removed device was only retired, so that all that it wrote counts again"),
  "devices.distrust": verdict(
    false,
    "Keep what a removed device wrote waiting for approval, and take its item out of the inbox",
  ),
};
