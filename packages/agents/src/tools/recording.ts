import { choice, fail, operation, optional, type ProjectView } from "@openmates/sdk";

const KIND = "recording";
const KEPT = ["no", "ask", "always"] as const;

/** `for_now` is kept by nobody but the agent's conversation, so the next one asks again. */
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

/** Each member has a choice of their own. A version that another member wrote counts for nothing. */
export async function readRecording(view: ProjectView): Promise<Recording> {
  const record = await view.record(KIND, view.account);
  return (record?.account === view.account && KEPT.find((word) => word === record.value.choice)) || null;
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
    async run({ choice }, { project, caller }): Promise<{ recording: Recording; guidance: string }> {
      if (choice === "for_now" && !caller) {
        fail("USAGE", "for_now lasts for one conversation, so tell the agent. Here, use no, ask, always or forget.");
      }
      const kept = KEPT.find((word) => word === choice) ?? null;
      const stored = await (choice === undefined
        ? (await project()).read(readRecording)
        : (await project()).write({
            plan: async (view) =>
              (await readRecording(view)) === kept
                ? []
                : [{ type: "record", kind: KIND, id: view.account, value: { choice: kept } }],
            result: readRecording,
          }));
      const recording = choice === "for_now" ? choice : stored;
      return { recording, guidance: guidanceFor(recording) };
    },
  }),
};
