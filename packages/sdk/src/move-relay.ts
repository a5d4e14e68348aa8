import {
  blobsOf,
  type Change,
  EMPTY_HEAD,
  fail,
  type Head,
  hasCode,
  ownerOf,
  type Transport,
} from "@openmates/protocol";
import { requireProject } from "./account/catalog.ts";
import type { Project } from "./project.ts";
import { type Access, heldAccess } from "./replica/access.ts";
import type { RelayAddress } from "./services.ts";
import { type Link, pull } from "./sync.ts";

const PAST_ANY_LOG = 2 ** 31 - 1;

async function headOn(target: Transport, project: string): Promise<Head> {
  try {
    return (await target.pull(project, PAST_ANY_LOG)).head;
  } catch (error) {
    if (hasCode(error, "PROJECT_NOT_FOUND")) return EMPTY_HEAD;
    throw error;
  }
}

/** Sends a relay the entries that it lacks, byte for byte. */
export async function upload(project: Project, access: Access, target: Transport): Promise<void> {
  const pin = await access.read(({ log }) => log.head());
  const theirs = await headOn(target, project.id);
  if (theirs.seq <= pin.seq && theirs.hash !== (await access.read(({ log }) => log.hashAt(theirs.seq)))) {
    fail("INTEGRITY_ERROR", `That relay holds another history of ${project.name}.`);
  }
  for (let sent = theirs.seq, last = sent >= pin.seq; !last; ) {
    const [entries, head] = await access.read(
      async ({ log }) => [await log.entriesAfter(sent), await log.head()] as const,
    );
    sent += entries.length;
    last = sent >= head.seq;
    await target.extend(project.id, entries, last);
    project.session.progress(`Uploading ${project.name}`, sent, head.seq);
  }
}

/** Copies the blobs that the entries after `after` name. Returns the last entry that it covered. */
async function copyBlobs({ project, access, transport }: Link, target: Transport, after: number): Promise<number> {
  const { named, upTo } = await access.read(async ({ log }) => {
    const changes: Change[] = [];
    for await (const page of log.commitsAfter(after)) {
      for (const [, commit] of page) changes.push(...commit.changes.filter((change) => blobsOf(change).length > 0));
    }
    return { named: changes, upTo: (await log.head()).seq };
  });
  for (const change of named) {
    const owner = ownerOf(change);
    for (const blob of blobsOf(change)) {
      await target.putBlob(project, owner, transport.getBlob(project, owner, blob)).catch((error) => {
        // It went with its deleted comment or record.
        if (!hasCode(error, "NOT_FOUND")) throw error;
      });
    }
  }
  return upTo;
}

/** Copies a project's log to another relay, and follows it there from then on. */
export async function moveProject(project: Project, address: RelayAddress): Promise<void> {
  const { session } = project;
  const target = await session.transport(address);
  const source = await project.link();
  if (source.transport.embedded) await project.sync();
  await upload(project, project.local, target);
  const copied = source.transport.embedded ? await copyBlobs(source, target, 0) : 0;
  // With other processes shut out, nothing can land on the embedded relay between the last upload and the switch.
  await session.updateCatalog(async (catalog, transaction) => {
    const access = heldAccess(transaction, project.owner);
    const pin = (): Promise<Head> => access.read(({ log }) => log.head());
    if (source.transport.embedded) await pull({ ...source, access }, await pin());
    await upload(project, access, target);
    if (source.transport.embedded) await copyBlobs({ ...source, access }, target, copied);
    await pull({ ...source, access, transport: target }, await pin());
    requireProject(catalog, project.id).relay = address;
  });
  await source.transport.forget?.(project.id);
}
