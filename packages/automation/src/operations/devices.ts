import { about, type DeviceRemoval, deviceRemoval, operation, optional, several } from "@openmates/sdk";
import * as z from "zod/mini";
import type { HeldItem, RemovedDeviceInfo } from "../results/devices.ts";

const vouching = () => import("../devices/vouch.ts");
const names = () => several(z.string());
const NAMES = "The removed devices: their names, or the starts of their ids";

export const removedDeviceOperations = {
  "devices.remove": operation({
    ...deviceRemoval,
    async run(input, context): Promise<DeviceRemoval & { held: HeldItem[] }> {
      const removal = await deviceRemoval.run(input, context);
      const ids = removal.removed.map(({ device_id }) => device_id);
      return { ...removal, held: await (await vouching()).heldByRemoval(context.session, ids) };
    },
  }),
  "devices.removed": operation({
    description: "List what removed devices wrote that now waits for approval or is paused",
    access: "person",
    args: [],
    input: () => ({ names: optional(names(), NAMES) }),
    run: async (input, { session }): Promise<{ devices: RemovedDeviceInfo[] }> =>
      (await vouching()).listRemoved(session, input.names),
  }),
  "devices.vouch": operation({
    description: "Say that a removed device was only retired, so that all that it wrote counts again",
    access: "person",
    args: ["names"],
    input: () => ({ names: about(names(), NAMES) }),
    run: async (input, { session }): Promise<{ names: string[]; projects: string[] }> =>
      (await vouching()).vouch(session, input.names, true),
  }),
  "devices.distrust": operation({
    description: "Keep what a removed device wrote waiting for approval, and take its item out of the inbox",
    access: "person",
    args: ["names"],
    input: () => ({ names: about(names(), NAMES) }),
    run: async (input, { session }): Promise<{ names: string[]; projects: string[] }> =>
      (await vouching()).vouch(session, input.names, false),
  }),
};
