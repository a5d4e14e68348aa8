import { TestRunner } from "vitest";
import { works } from "./programs.ts";

/** What confines a check or a custom agent. macOS has its own. */
export const SANDBOX = process.platform === "darwin" ? [] : ["bwrap"];
/** What the real agents need to run a command. */
export const AGENT_TOOLS = ["git", "ps", "bash", ...(process.platform === "darwin" ? [] : ["bwrap", "socat"])];

/** Windows has no file modes, no scripts that start by their first line, and no signal but one that kills. */
export const IS_WINDOWS = process.platform === "win32";
/** `.ci/run` installs all that any suite needs. The other systems' jobs run what they can. */
export const MUST_HAVE_ALL = !!process.env.CI && process.platform === "linux";

/** For `describe.skipIf`. A suite may skip on a user's machine, but in CI on Linux what it lacks is a failure. */
export function lacks(what: string, present: boolean) {
  if (!present && MUST_HAVE_ALL) throw new Error(`CI must have ${what}`);
  return !present;
}

/** Names the first of the programs that is missing or does not work here. */
export function lacksPrograms(...programs: string[]) {
  return programs.find((program) => lacks(program, works(program)));
}

/** Skips the running test unless the programs work here. A helper calls it for what it starts, so no test can forget. */
export function need(...programs: string[]) {
  const missing = lacksPrograms(...programs);
  if (missing) TestRunner.getCurrentTest().context.skip(`${missing} is missing, too old, or cannot start here`);
}
