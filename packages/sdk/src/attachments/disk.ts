import { fail } from "@openmates/protocol";
import type { Context } from "../project/context.ts";
import type { Files } from "../project/services.ts";

/** This computer's files. An agent's tool call gets none, since it would reach past the agent's sandbox. */
export async function diskOf({ session, caller }: Context): Promise<Files> {
  if (caller?.certain) fail("FORBIDDEN", "An agent's tool call cannot name a path. Use a shell.");
  return session.services.files?.() ?? fail("USAGE", "There is no file system here. Pass the bytes, not a path.");
}
