import { fail, OpenMatesError, type Transport } from "@openmates/protocol";
import { findProject } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { pull } from "../sync/pull.ts";
import { EMBEDDED } from "../transport/address.ts";
import { copyBlobs, upload } from "./upload.ts";

const isDamage = (error: unknown): boolean => error instanceof OpenMatesError || error instanceof SyntaxError;

/** Whether a reading of a damaged relay got to its end. */
async function succeeds(reading: Promise<unknown>): Promise<boolean> {
  try {
    await reading;
    return true;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return false;
  }
}

/** A file that a damaged relay cannot give whole is one that it does not have. */
function forgiving(damaged: Transport): Transport {
  return {
    ...damaged,
    async *getBlob(...call) {
      try {
        yield* damaged.getBlob(...call);
      } catch (error) {
        if (!isDamage(error)) throw error;
        fail("NOT_FOUND", "It cannot be read.");
      }
    },
  };
}

/** Replaces a damaged embedded relay with one that is made from the replica, and takes over all that it can read. */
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
      // The replica may be behind, after a crash or a restore, and then the old relay alone has the newest entries.
      if (!source || !(await succeeds(pull({ ...(await project.connect()), transport: source })))) isWhole = false;
      await upload(project, project.local, target);
      const { missing } = await copyBlobs(project, project.local, { source, target });
      if (missing.length > 0) isWhole = false;
    }
    // A restored catalog may never have heard of some of its projects.
    const held = await source?.projects?.().catch((error) => (isDamage(error) ? undefined : Promise.reject(error)));
    if (!held?.every((id) => findProject(catalog, id) || catalog.passedOver?.includes(id))) isWhole = false;
  } finally {
    await damaged.transport?.close();
  }
  const kept = damaged.dispose(!isWhole);
  const rest = kept ? ` The old file may hold more than could be saved, so it is kept as ${kept}.` : "";
  session.notify("warning", `The relay on this computer was damaged, and has been made again.${rest}`);
}
