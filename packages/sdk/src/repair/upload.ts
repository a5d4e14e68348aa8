import {
  type BlobRef,
  blobsOf,
  EMPTY_HEAD,
  fail,
  type Head,
  hasCode,
  ownerOf,
  type PartOwner,
  type Transport,
} from "@openmates/protocol";
import { hasBlob } from "../blobs/transfer.ts";
import type { Project } from "../project/project.ts";
import type { Access } from "../replica/access.ts";
import type { ProjectView } from "../replica/view.ts";
import { ignoring } from "../util/ignoring.ts";
import { requireRelayRules, rulesOf } from "./rules-version.ts";

const PAST_ANY_LOG = 2 ** 31 - 1;

export async function headOn(target: Transport, project: string): Promise<Head> {
  const page = await target.pull(project, PAST_ANY_LOG).catch(ignoring("PROJECT_NOT_FOUND"));
  return page?.head ?? EMPTY_HEAD;
}

/** Sends a relay the entries that it lacks, byte for byte, and counts them. `UNKNOWN_HEAD` means that it has forked. */
export async function upload(project: Project, access: Access, target: Transport): Promise<number> {
  const theirs = await headOn(target, project.id);
  const relayRules = await target.rulesVersion();
  // Asked again with each page, since the log may be raised meanwhile.
  const requireJudged = async (view: ProjectView): Promise<void> =>
    requireRelayRules(relayRules, await rulesOf(view), project.name);
  await access.read(requireJudged);
  const [pin, ours] = await access.read(async ({ log }) => [await log.head(), await log.hashAt(theirs.seq)] as const);
  if (theirs.seq <= pin.seq && theirs.hash !== ours) {
    fail("UNKNOWN_HEAD", `That relay holds another history of ${project.name}.`);
  }
  let sent = theirs.seq;
  for (let last = sent >= pin.seq; !last; ) {
    const [entries, head] = await access.read(async (view) => {
      await requireJudged(view);
      return [await view.log.entriesAfter(sent), await view.head()] as const;
    });
    sent += entries.length;
    last = sent >= head.seq;
    await target.extend(project.id, entries, last);
    project.session.progress(`Uploading ${project.name}`, sent, head.seq);
  }
  return sent - theirs.seq;
}

export interface NamedBlob {
  owner: PartOwner;
  blob: BlobRef;
}

/** The blobs that the entries after `after` name and nothing has erased, and the last entry that this covers. */
export function liveBlobs(access: Access, after: number): Promise<{ named: NamedBlob[]; upTo: number }> {
  return access.read(async ({ log }) => {
    const named: NamedBlob[] = [];
    for await (const page of log.commitsAfter(after)) {
      for (const [seq, { changes }] of page) {
        for (const [index, change] of changes.entries()) {
          const owner = ownerOf(change);
          const isLive = blobsOf(change).length > 0 && (await log.event(owner.subject, [seq, index]))?.parts.length;
          if (isLive) named.push(...blobsOf(change).map((blob) => ({ owner, blob })));
        }
      }
    }
    return { named, upTo: (await log.head()).seq };
  });
}

/** Gives `target` the blobs that it lacks. `missing` are those that `source` cannot give either. */
export async function copyBlobs(
  project: Project,
  access: Access,
  { source, target, after = 0 }: { source: Transport | undefined; target: Transport; after?: number },
): Promise<{ missing: NamedBlob[]; upTo: number }> {
  const { named, upTo } = await liveBlobs(access, after);
  const missing: NamedBlob[] = [];
  for (const [index, { owner, blob }] of named.entries()) {
    project.session.progress(`Copying the files of ${project.name}`, index, named.length);
    if (await hasBlob(target, project.id, owner, blob)) continue;
    try {
      if (source) await target.putBlob(project.id, owner, source.getBlob(project.id, owner, blob));
      else missing.push({ owner, blob });
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND", "PROJECT_NOT_FOUND", "INTEGRITY_ERROR")) throw error;
      missing.push({ owner, blob });
    }
  }
  return { missing, upTo };
}
