import { fail, OpenMatesError, type Transport } from "@openmates/protocol";
import type { Session } from "../project/session.ts";
import { EMBEDDED } from "../transport/address.ts";
import { copyBlobs, upload } from "./upload.ts";

/** A file that a damaged relay cannot give whole is one that it does not have. */
function forgiving(damaged: Transport): Transport {
  return {
    ...damaged,
    async *getBlob(...call) {
      try {
        yield* damaged.getBlob(...call);
      } catch (error) {
        if (!(error instanceof OpenMatesError || error instanceof SyntaxError)) throw error;
        fail("NOT_FOUND", "It cannot be read.");
      }
    },
  };
}

/** Replaces a damaged embedded relay with one that is made from the replica, and takes over the files that it can read. */
export async function rebuildEmbeddedRelay(session: Session): Promise<void> {
  const address = { url: EMBEDDED };
  const catalog = await session.catalog();
  const entries = [...catalog.projects, catalog.accountLog ?? []].flat().filter(({ relay }) => relay.url === EMBEDDED);
  await session.disconnect(address);
  // The lock keeps other processes from writing to the file while it is moved.
  const damaged = await session.platform.store.write(async () =>
    session.platform.setAsideDamagedRelay?.(session.device.id),
  );
  if (!damaged) return;
  let isWhole = true;
  try {
    const [source, target] = [damaged.transport && forgiving(damaged.transport), await session.transport(address)];
    for (const entry of entries) {
      const project = await session.openProject(catalog, { ...entry, founding: undefined });
      await upload(project, project.local, target);
      const { missing, upTo } = await copyBlobs(project, project.local, { source, target });
      if (missing.length > 0 || (upTo === 0 && !entry.founding)) isWhole = false;
    }
  } finally {
    await damaged.transport?.close();
  }
  const kept = damaged.dispose(!isWhole);
  const rest = kept ? ` Some of it could not be saved, so the old file is kept as ${kept}.` : "";
  session.notify("warning", `The relay on this computer was damaged, and has been made again.${rest}`);
}
