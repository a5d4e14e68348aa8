import { type Extensions, VOUCH } from "@openmates/sdk";
import { SCHEDULE_KIND } from "./records/schedule-kind.ts";

/** What the SDK must do for this package on every device. Add it to the services. It loads nothing until it is used. */
export const automationExtension = {
  timer: {
    kinds: [SCHEDULE_KIND, VOUCH.kind],
    ring: async (project) => (await import("./schedules/agenda.ts")).makeDueTasksInPassing(project),
  },
  accessChange: {
    kind: SCHEDULE_KIND,
    handle: async (project) => (await import("./webhooks/renewal.ts")).renewDeliveryKeys(project),
  },
  handInAgain: async (...call) => (await import("./review/hand-in-again.ts")).handInAgain(...call),
  inbox: () => import("./inbox/wakes.ts"),
  recordTypes: async () => (await import("./operations/record-types.ts")).RECORD_TYPES,
} satisfies Extensions;
