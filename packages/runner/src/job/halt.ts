/** Why a job ends before its agent has. */
export class Halt extends Error {
  readonly why: "stopped" | "finish" | "timed_out" | "shutdown" | "interrupted" | "tokens" | "asking" | "consent";

  constructor(why: Halt["why"]) {
    super(why);
    this.why = why;
  }
}

/** Whether a job was only told to finish early, which cuts its agent short and still hands in the work. */
export const isFinish = (reason: unknown): boolean => reason instanceof Halt && reason.why === "finish";

/** Text came after the agent's last turn, as during the check. The agent hears it before the work is handed in. */
export class UnheardText extends Error {}
