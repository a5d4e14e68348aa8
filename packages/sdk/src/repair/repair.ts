import {
  DEFAULT_KEY,
  fail,
  hasCode,
  OpenMatesError,
  parseHead,
  rowKey,
  shortId,
  type Transport,
} from "@openmates/protocol";
import { filesOf } from "../blobs/files.ts";
import type { Project } from "../project/project.ts";
import { HeadDispute } from "../sync/heads.ts";
import { suggestRepair } from "../sync/pull.ts";
import { enrolByEarlierKey } from "./earlier-key.ts";
import { mendFork, repairIntents } from "./mend.ts";
import { copyBlobs, headOn, type NamedBlob, upload } from "./upload.ts";

/** What a repair did. */
export interface RepairReport {
  /** How many entries the relay was given back. */
  uploaded: number;
  /** Whether a fork was mended. */
  forked: boolean;
  /** Attachments that the relay lost. Devices keep no copy of them. */
  missing_files: MissingFile[];
}

/** An attachment that is lost. */
export interface MissingFile {
  /** The task that it was on. */
  short_id: string;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** The file's name. */
  name: string;
}

/** Others may write between any two steps, and each such write can call for another. */
const ROUNDS = 4;

async function restoreLog(project: Project): Promise<Omit<RepairReport, "missing_files">> {
  const report = { uploaded: 0, forked: false };
  for (let round = 0; ; round++) {
    try {
      await project.sync();
      return report;
    } catch (error) {
      // In a dispute the relay has all that this device has, so there is nothing to give back.
      if (round === ROUNDS || !hasCode(error, "INTEGRITY_ERROR") || error instanceof HeadDispute) throw error;
    }
    const transport = await project.transport();
    const uploaded = await upload(project, project.local, transport).catch(async (error) => {
      if (!hasCode(error, "UNKNOWN_HEAD")) throw error;
      const knowsUs = async (): Promise<boolean> => (await headOn(transport, project.id)).seq > 0;
      if (!(await knowsUs())) await enrolByEarlierKey(project);
      if (await knowsUs()) return 0;
      return fail(
        "FORBIDDEN",
        `The history of ${project.name} has forked, and the relay's branch is from before this device joined.`,
        suggestRepair("Ask an owner to run"),
      );
    });
    report.uploaded += uploaded;
    if (uploaded > 0) continue;
    await mendFork(project);
    report.forked = true;
  }
}

/** Gives up a branch that only another device holds. That device checks the repair before it follows. */
async function abandonUnseen(project: Project, name: string): Promise<boolean> {
  const [first, last, ...rest] = name.split("..").map(parseHead);
  if (!first || !last || rest.length > 0)
    fail("USAGE", "A branch is two heads with .. between them, as sync prints it.");
  return project.write({
    queue: false,
    async plan({ log }) {
      if (await log.row(rowKey.repair(first.hash))) return [];
      const ours = await log.hashAt(first.seq);
      if (ours !== undefined && ours !== first.hash) return repairIntents({ first, last });
      fail("INVALID_STATE", "That branch has not forked from this project.", suggestRepair("On its device, run again"));
    },
    result: async (_view, changes) => changes.length > 0,
  });
}

async function formerRelay(project: Project): Promise<Transport | undefined> {
  try {
    const transport = project.entry.formerRelay && (await project.session.transport(project.entry.formerRelay));
    return transport && (await headOn(transport, project.id)).seq > 0 ? transport : undefined;
  } catch (error) {
    if (error instanceof OpenMatesError) return undefined;
    throw error;
  }
}

function nameFiles(project: Project, missing: NamedBlob[]): Promise<MissingFile[]> {
  return project.local.read(async (view) => {
    const named: MissingFile[] = [];
    for (const { owner, blob } of missing) {
      const event = await view.comment(owner.subject, owner.item);
      const file = event && (await filesOf(view, event)).find((other) => other.blob.hash === blob.hash);
      const task = await view.log.row(rowKey.task(owner.subject));
      if (file && task)
        named.push({
          short_id: shortId(task.number),
          ...((await view.loadTaskKeys()).taskKeys[0] !== DEFAULT_KEY && { display_id: view.taskName(task.number) }),
          name: file.attachment.name,
        });
    }
    return named;
  });
}

/** Gives the relay back what it lost, and mends a fork if others have written since. */
export async function repairProject(
  project: Project,
  { token, branch }: { token?: string; branch?: string },
): Promise<RepairReport> {
  if (token !== undefined && !project.isEmbedded) await project.settleAt({ ...project.relay, token });
  const [source, target] = [await formerRelay(project), await project.transport()];
  // A write that is sent again needs its files to be there first.
  if (source?.embedded) await copyBlobs(project, project.local, { source, target });
  const report = await restoreLog(project);
  if (branch !== undefined && (await abandonUnseen(project, branch))) report.forked = true;
  const { missing } = await copyBlobs(project, project.local, { source, target: await project.transport() });
  // No deletion would ever reach the copy that is left on this computer.
  if (source?.embedded && !project.isEmbedded) await source.forget?.(project.id);
  return { ...report, missing_files: await nameFiles(project, missing) };
}
