import { fail, hasCode } from "@openmates/protocol";
import { decodeCode } from "../codes/code.ts";
import type { Session } from "../project/session.ts";
import { fetchLog, listProject } from "./fetch-log.ts";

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
