import type { Key } from "@openmates/crypto";
import { fail, hasCode } from "@openmates/protocol";
import type { Session } from "../session.ts";
import { type Code, codeKey, decodeCode } from "../team/code.ts";
import { fetchLog, listProject } from "./take-on.ts";

export function tokenSeed(code: Pick<Code, "secret" | "log">): Key {
  return codeKey(code, "token seed");
}

/** The seed of the device that a token is. */
export function seedOfToken(token: string): Key {
  return tokenSeed(decodeCode("token", token));
}

/** Fetches a token's one project, on its first use with this store. */
export async function takeOnToken(session: Session, token: string): Promise<void> {
  const { log, head, url } = decodeCode("token", token);
  // Whoever made the token had allowed its relay, and passing it on is the same choice.
  const fetched = await fetchLog(session, { id: log, head, relay: { url, insecure: true } }).catch((error) => {
    if (hasCode(error, "PROJECT_NOT_FOUND"))
      fail("FORBIDDEN", "The relay does not know this token. Ask for a new one.");
    throw error;
  });
  await session.updateCatalog(async (catalog, transaction) => {
    catalog.defaultProject = (await listProject(catalog, transaction, fetched)).id;
  });
}
