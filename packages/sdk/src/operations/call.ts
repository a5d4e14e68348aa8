import { fail } from "@openmates/protocol";
import type { Project } from "../project.ts";
import type { Session } from "../session.ts";
import { parseInput } from "./input.ts";
import type { Context, Operation } from "./operation.ts";

export type CallOptions = Partial<Pick<Context, "caller" | "signal" | "onText" | "onTasks">> & {
  /** Hears which project the call used, if it used one. */
  onProject?(project: Project): void;
};

/** For what widens an agent's reach, which text that it has read could talk it into from its own shell. */
export function refuseAgent({ caller }: Pick<Context, "caller">, deed: string): void {
  if (caller) fail("FORBIDDEN", `An agent cannot ${deed}. Run this in a terminal of your own.`);
}

/** Checks `input` against an operation's schema, and runs it. Every interface calls operations through this. */
export async function callOperation(
  session: Session,
  operation: Operation,
  input: Record<string, unknown>,
  options: CallOptions = {},
): Promise<unknown> {
  const parsed = parseInput(operation.input(), input);
  const caller = options.caller ?? session.services.caller;
  if (caller?.certain && operation.access === "person") fail("FORBIDDEN", "Only a person can do this.");
  let project: Promise<Project> | undefined;
  return operation.run(parsed, {
    ...options,
    session,
    caller,
    project() {
      project ??= session.project(parsed.project).then((opened) => {
        options.onProject?.(opened);
        return opened;
      });
      return project;
    },
  });
}
