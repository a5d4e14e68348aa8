import { lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { RecordType } from "../replica/records.ts";

/** A bad value counts as none, so that it hides neither the record's other fields nor its newest version. */
export const textOrNone = () => z.catch(z.optional(z.string()), undefined);

const named = lazy(() => z.looseObject({ name: textOrNone() }));
const common = { believedFrom: "writers", goesWithTask: false } as const;

/** What a member calls themselves, by their account's id. */
export const PROFILE = new RecordType({ kind: "profile", schema: named, ...common });

/** A project's name and its other sealed settings, under the id `project`. Only owners can write it. */
export const SETTINGS = new RecordType({ kind: "settings", schema: named, ...common });

/** In an account's log: what a device is called, by its id. */
export const DEVICE_NAME = new RecordType({ kind: "device", schema: named, ...common });

/** In an account's log, by a browser's id: the app that it was paired for, and the projects that it may enter. */
export const BROWSER_ACCESS = new RecordType({
  kind: "browser",
  schema: lazy(() => z.object({ app_url: textOrNone(), projects: z.array(z.string()) })),
  ...common,
});

/** One account's word on a removed device, by the device's id. `removedDevices` weighs the versions. */
export const VOUCH = new RecordType({
  kind: "vouch",
  schema: lazy(() => z.object({ vouched: z.boolean() })),
  ...common,
});
