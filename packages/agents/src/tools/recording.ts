import { choice, fail, lazy, operation, optional, type ProjectView, RecordType } from "@openmates/sdk";
import * as z from "zod/mini";

const KEPT = ["no", "ask", "always"] as const;

/** When agents record requests as tasks. `for_now` is not stored, so it lasts for one conversation. */
export type Recording = (typeof KEPT)[number] | "for_now" | null;

const GUIDANCE = {
  no: "The user does not want their requests recorded as tasks. Create one only when they ask for it.",
  ask: "Before you record a request of the user's as a task, ask them.",
  always: "Record each new piece of work that the user asks for as a task, without asking.",
  for_now: "For the rest of this conversation, record each new piece of work that the user asks for as a task.",
  unset:
    "The user has not said whether their requests should be recorded as tasks in this project. Ask them once " +
    "(no, yes for now, ask each time, or always), and pass the answer to set_recording. Until then, record none unasked.",
};

export const guidanceFor = (recording: Recording): string => GUIDANCE[recording ?? "unset"];

/** Each member's choice, under their account's id. A version that another member wrote counts for nothing. */
export const recordingRecord = new RecordType<{ choice: (typeof KEPT)[number] | null }>({
  kind: "recording",
  schema: lazy(() => z.object({ choice: z.nullable(z.enum(KEPT)) })),
  believedFrom: (_view, id) => (version) => version.account === id,
  goesWithTask: false,
});

export async function readRecording(view: ProjectView): Promise<Recording> {
  return (await recordingRecord.read(view, view.account))?.value.choice ?? null;
}

/** Whether agents record your requests as tasks. */
export interface RecordingChoice {
  /** Null until you have chosen. */
  recording: Recording;
  /** What an agent is told about it. */
  guidance: string;
}

export const recordingOperations = {
  "projects.recording": operation({
    description: "Show or set whether agents record your requests as tasks in this project",
    access: "write",
    args: ["choice"],
    input: () => ({
      choice: optional(
        choice("choice", ["no", "for_now", "ask", "always", "forget"], {
          yes_for_now: "for_now",
          ask_each_time: "ask",
        }),
        "for_now lasts for one conversation with an agent, ask means each time, and forget has the agent ask again",
      ),
    }),
    async run({ choice }, { project, caller }): Promise<RecordingChoice> {
      if (choice === "for_now" && !caller) {
        fail("USAGE", "for_now lasts for one conversation, so tell the agent. Here, use no, ask, always or forget.");
      }
      const kept = KEPT.find((word) => word === choice) ?? null;
      const stored = await (choice === undefined
        ? (await project()).read(readRecording)
        : (await project()).write({
            plan: async (view) =>
              (await readRecording(view)) === kept ? [] : [recordingRecord.put(view.account, { choice: kept })],
            result: readRecording,
          }));
      const recording = choice === "for_now" ? choice : stored;
      return { recording, guidance: guidanceFor(recording) };
    },
  }),
};
