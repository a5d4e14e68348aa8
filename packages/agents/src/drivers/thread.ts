import { fail, OpenMatesError, UUID_PATTERN } from "@openmates/sdk";

const TITLE_CHARACTERS = 120;

/** A link is another member's data, so it passes here before it reaches a command line or a path. */
export function parseThreadId(text: string): string {
  if (!UUID_PATTERN.test(text.toLowerCase()))
    fail("INVALID_INPUT", `A thread id is a UUID, and ${JSON.stringify(text.slice(0, 60))} is not.`);
  return text.toLowerCase();
}

export function threadNotFound(agentName: string, threadId: string): OpenMatesError {
  return new OpenMatesError(
    "THREAD_NOT_FOUND",
    `${agentName} has no thread ${threadId} on this computer. Check the id.`,
  );
}

/** An unnamed thread goes by the start of its first prompt. */
export function titleFrom(text: string | null | undefined): string | null {
  const [line = ""] = (text ?? "").trim().split(/[\r\n]/, 1);
  return (
    Array.from(line.slice(0, 2 * TITLE_CHARACTERS))
      .slice(0, TITLE_CHARACTERS)
      .join("") || null
  );
}
