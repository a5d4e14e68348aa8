import { fail, hasCode, lazy, OpenMatesError, suggest, type Transport } from "@openmates/protocol";
import * as z from "zod/mini";
import { textOrNone } from "../people/records.ts";
import { isBrowser, rosterOf } from "../people/roster.ts";
import { requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import { landThrough } from "../project/writing.ts";
import { heldAccess } from "../replica/access.ts";
import { RecordType } from "../replica/records.ts";
import { pull, suggestRepair } from "../sync/pull.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { ignoring } from "../util/ignoring.ts";
import { fetchBranch, firstAbandoned } from "./branches.ts";
import { repairProject } from "./repair.ts";
import { requireRelayRules, rulesOf } from "./rules-version.ts";
import { copyBlobs, headOn, upload } from "./upload.ts";

/** The address that a `log.move` leads to, under the id `relay`. */
const DESTINATION = new RecordType({
  kind: "settings",
  schema: lazy(() => z.object({ url: textOrNone() })),
  believedFrom: "writers",
  goesWithTask: false,
});

function markLeaving({ session, id }: Project, leaving: true | undefined): Promise<void> {
  return session.updateCatalog((catalog) => {
    requireProject(catalog, id).leaving = leaving;
  });
}

/** Erases the copy that a project left on the embedded relay, where no deletion would ever reach it. */
export async function finishLeaving(project: Project): Promise<void> {
  await (await project.session.transport({ url: EMBEDDED })).forget?.(project.id);
  await markLeaving(project, undefined);
}

/** Whether the project went to that relay from another copy of this state folder, and both have been written to since. */
async function hasForkedFrom(project: Project, target: Transport): Promise<boolean> {
  if ((await headOn(target, project.id)).seq === 0) return false;
  const { access } = await fetchBranch(project, target);
  return !!(await access.read((theirs) => project.local.read((ours) => firstAbandoned(ours, theirs))));
}

/** Goes over to that relay's history, and sends this copy's own writes again. If it is cut short, a repair finishes it. */
async function rejoin(project: Project, address: RelayAddress): Promise<void> {
  await project.session.updateCatalog((catalog) => {
    requireProject(catalog, project.id).formerRelay = project.relay;
  });
  const connection = await project.connect();
  await project.settleAt(address, (transaction) =>
    pull({ ...connection, access: heldAccess(transaction, project.owner) }),
  );
  await repairProject(project, {});
}

async function leaveEmbedded(project: Project, address: RelayAddress, target: Transport): Promise<void> {
  await project.sync();
  if (await hasForkedFrom(project, target)) return rejoin(project, address);
  const connection = await project.connect();
  const source = connection.transport;
  await upload(project, project.local, target);
  const { upTo } = await copyBlobs(project, project.local, { source, target });
  await markLeaving(project, true);
  // With other processes shut out, nothing can land on the embedded relay between the last upload and the switch.
  await project.settleAt(address, async (transaction) => {
    const access = heldAccess(transaction, project.owner);
    await pull({ ...connection, access });
    await upload(project, access, target);
    await copyBlobs(project, access, { source, target, after: upTo });
    await pull({ ...connection, access, transport: target });
  });
  await finishLeaving(project);
  await project.catchUp();
}

function warnOfFiles({ session, name }: Project, message: string, purpose: string): void {
  session.notify("warning", message, suggestRepair(purpose, { project: name }));
}

/** Finishes the move that entry `moving` began. Any computer may, so the one that began it can crash at any point. */
async function arrive(project: Project, address: RelayAddress, moving: number): Promise<void> {
  const target = await project.session.transport(address);
  const { seq } = await headOn(target, project.id);
  if (seq <= moving && (await project.local.read(isBrowser)))
    fail("RELAY_UNREACHABLE", "The move is not finished, and that needs a computer.");
  if (seq < moving) {
    const source = await project.transport();
    // Before the entries, so that a relay which has those has the blobs too. A repair fetches any that fail here.
    await copyBlobs(project, project.local, { source, target, after: seq }).catch((error) => {
      if (!(error instanceof OpenMatesError)) throw error;
      warnOfFiles(project, `Some files were not moved: ${error.message}`, "To fetch them");
    });
    await upload(project, project.local, target);
  }
  await project.settleAt(address);
  const connection = await project.connect();
  await pull(connection);
  await landThrough(project, connection, async (view) =>
    (await view.state()).moving === moving ? [{ type: "change", change: { type: "log.arrive" } }] : [],
  );
}

/** Goes where an owner's `log.move` says. */
export async function followMove(project: Project): Promise<void> {
  const [{ moving }, record] = await project.local.read(
    async (view) => [await view.state(), await DESTINATION.read(view, "relay")] as const,
  );
  if (!moving) return;
  const { url } = record?.value ?? {};
  const from = project.relay;
  try {
    if (!url || !/^https?:/.test(url)) fail("INVALID_INPUT", "Its new address cannot be read.");
    // An owner picks the relay, but only this device's user can allow plain HTTP.
    await arrive(project, url === from.url ? from : { url, insecure: from.insecure }, moving);
  } catch (error) {
    if (!hasCode(error, "RELAY_UNREACHABLE", "INVALID_INPUT", "UNAUTHORIZED")) throw error;
    const advice = suggest("To give its address, run", "relay.use", { url: null });
    fail("RELAY_UNREACHABLE", `${project.name} has moved to another relay. ${error.message}`, advice);
  }
  if (url !== from.url)
    project.session.notify("info", `${project.name} has moved to ${url}, and this device followed.`);
}

/** Whether the relay that a project is leaving still answers, with its log intact. */
export async function stillServes(project: Project): Promise<boolean> {
  const contact = await project.catchUp().catch(ignoring("INTEGRITY_ERROR", "RELAY_UNREACHABLE", "PROJECT_NOT_FOUND"));
  return contact?.online ?? false;
}

/** Whether the project's own relay has gone, and the one at `address` has it. */
export async function hasLeftFor(project: Project, address: RelayAddress): Promise<boolean> {
  const { seq } = await headOn(await project.session.transport(address), project.id);
  return seq > 0 && !(await stillServes(project));
}

/** Closes the log on its old relay, where every other device then finds the way to the new one. */
async function announce(project: Project, address: RelayAddress, target: Transport): Promise<void> {
  await upload(project, project.local, target);
  await copyBlobs(project, project.local, { source: await project.transport(), target });
  const relayRules = await target.rulesVersion();
  const { moving } = await project.write({
    queue: false,
    async plan(view) {
      // Another owner may have raised it during the upload.
      requireRelayRules(relayRules, await rulesOf(view), project.name);
      return [DESTINATION.put("relay", { url: address.url }), { type: "change", change: { type: "log.move" } }];
    },
    result: (view) => view.state(),
  });
  await (moving ? arrive(project, address, moving) : project.settleAt(address));
}

/** Follows the project to a relay with no word from the old one, and gives that relay what it lacks. */
async function switchAlone(project: Project, address: RelayAddress, target: Transport): Promise<void> {
  // The sync below takes up a repair of a fork, or says how to make one.
  await upload(project, project.local, target).catch(ignoring("UNKNOWN_HEAD"));
  await project.settleAt(address);
  await project.sync();
}

/** Copies a project to another relay and follows it there. Returns false if its other devices must be told by hand. */
export async function moveProject(project: Project, address: RelayAddress): Promise<boolean> {
  const target = await project.session.transport(address);
  if ((await project.transport()).embedded) return leaveEmbedded(project, address, target).then(() => true);
  const known = (await headOn(target, project.id)).seq > 0;
  const answers = await stillServes(project);
  const [state, roster] = await project.local.read(async (view) => [await view.state(), await rosterOf(view)] as const);
  const isOwner = roster[project.account]?.role === "owner";
  const stays = project.relay.url === address.url;
  if (!isOwner && !known && (answers || state?.moving)) {
    fail("FORBIDDEN", `Only an owner can move ${project.name} to another relay. This device follows when one does.`);
  }
  if (state?.moving && (isOwner || !stays)) await arrive(project, address, state.moving);
  else if (answers && isOwner && !stays) await announce(project, address, target);
  else {
    await switchAlone(project, address, target);
    if (known || stays) return true;
    const { missing } = await copyBlobs(project, project.local, { source: undefined, target });
    if (missing.length > 0) {
      const lost = `${missing.length} of the files of ${project.name} stayed on the old relay.`;
      warnOfFiles(project, lost, "If that comes back, fetch them with");
    }
    return Object.values(roster).flatMap(({ devices }) => devices).length === 1;
  }
  await project.sync();
  return true;
}
