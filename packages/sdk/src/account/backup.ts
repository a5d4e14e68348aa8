import { type ByteStream, fromHex } from "@openmates/crypto";
import { decodeEntries, encodeEntry, fail, hasCode, retryWith, suggest, type Transport } from "@openmates/protocol";
import { rosterOf } from "../people/roster.ts";
import { findProject, requireOwnAccount } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { liveBlobs } from "../repair/upload.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { queued } from "../writes/outbox.ts";
import { currentPhrases, findAccountLog } from "./account-log.ts";
import { damaged, type Frame, openFrames, sealFrames, unlessDamaged } from "./backup-file.ts";
import { phraseSeed } from "./phrase.ts";
import { reconcileIfReachable } from "./reconcile.ts";
import { asPhrase, recover } from "./recovery.ts";

async function* blobFrames(project: Project): AsyncGenerator<Frame> {
  const transport = await project.transport();
  for (const { owner, blob } of (await liveBlobs(project.local, 0)).named) {
    let pieces = 0;
    try {
      for await (const piece of transport.getBlob(project.id, owner, blob)) {
        if (pieces++ === 0) yield [{ type: "blob", ...owner }, []];
        yield [{ type: "piece" }, [piece]];
      }
      yield [{ type: "blob-end" }, []];
    } catch (error) {
      if (pieces > 0 || !hasCode(error, "NOT_FOUND")) throw error;
      project.session.notify("warning", `The relay lacks a file of ${project.name}, so the backup does too.`);
    }
  }
}

/** Returns the number of the last entry that it gave. */
async function* logFrames(project: Project, online: boolean): AsyncGenerator<Frame, number> {
  const { id, name, relay, session, local } = project;
  yield [{ type: "log", id, url: relay.url, insecure: relay.insecure }, []];
  let sent = 0;
  for (let last = false; !last; ) {
    const [entries, head] = await local.read(
      async ({ log }) => [await log.entriesAfter(sent), await log.head()] as const,
    );
    sent += entries.length;
    last = sent >= head.seq;
    yield [{ type: "entries", last }, entries.map(encodeEntry)];
    session.progress(`Backing up ${name}`, sent, head.seq);
  }
  if (online) yield* blobFrames(project);
  else {
    const unsent = (await local.read((view) => queued.names(view))).length;
    const lacks = `its attachments${unsent > 0 ? ` and ${unsent} queued writes` : ""}`;
    session.notify(
      "warning",
      `The relay of ${name} is out of reach, so the backup has it as last seen, without ${lacks}.`,
    );
  }
  return sent;
}

/**
 * Gives `save` the bytes of a file that holds the account and its projects, and that only its phrases open.
 * @returns The names of the projects in it.
 */
export async function backUp(
  session: Session,
  save: (bytes: AsyncIterable<Uint8Array>) => Promise<void>,
): Promise<string[]> {
  requireOwnAccount(session);
  await reconcileIfReachable(session);
  const account = await findAccountLog(session);
  const phrases = (await account?.local.read(currentPhrases)) ?? [];
  if (!account || phrases.length === 0) {
    const advice = suggest("Make one", "recovery.create");
    fail("NOT_CONFIGURED", "A backup is opened by your recovery phrase, and you have none.", advice);
  }
  const covered = new Map<Project, number>();
  const frames = async function* (): AsyncGenerator<Frame> {
    yield* logFrames(account, true);
    for (const project of await session.allProjects()) {
      const { online } = await project.catchUp();
      const seat = await project.local.read(async (view) => (await rosterOf(view))[view.account]);
      if (phrases.every(({ id }) => seat?.devices.includes(id)))
        covered.set(project, yield* logFrames(project, online));
      else session.notify("warning", `${project.name} is not in the backup, because your phrase has no access to it.`);
    }
  };
  const wrapKeys = phrases.map(({ proof }) => fromHex(proof.wrapKey));
  await save(sealFrames(wrapKeys, frames()));
  await session.updateCatalog((catalog) => {
    for (const [{ id }, backedUp] of covered) Object.assign(findProject(catalog, id) ?? {}, { backedUp });
  });
  return [...covered.keys()].map(({ name }) => name);
}

async function* pieces(next: () => Promise<Frame>): AsyncGenerator<Uint8Array> {
  for (let [header, payloads] = await next(); header.type !== "blob-end"; [header, payloads] = await next()) {
    if (header.type !== "piece") damaged();
    yield* payloads;
  }
}

/** Puts on `embedded` the logs that lived on such a relay, or all of them. Returns where each log now is, in order. */
async function unpack(
  next: () => Promise<Frame>,
  embedded: Transport,
  all: boolean,
): Promise<[string, RelayAddress][]> {
  const logs: [string, RelayAddress][] = [];
  for (let [header, payloads] = await next(); header.type !== "end"; [header, payloads] = await next()) {
    if (header.type === "log")
      logs.push([header.id, all ? { url: EMBEDDED } : { url: header.url, insecure: header.insecure }]);
    const [id, { url }] = logs.at(-1) ?? damaged();
    if (url !== EMBEDDED) continue;
    if (header.type === "entries") {
      const entries = unlessDamaged(() => decodeEntries(payloads));
      await embedded.extend(id, entries, header.last);
    }
    if (header.type === "blob")
      await embedded.putBlob(id, { subject: header.subject, item: header.item }, pieces(next));
  }
  return logs;
}

/** Logs in from the relay in a state folder whose key is lost. False if `path` is no such folder. */
export async function restoreFolder(
  session: Session,
  typed: string,
  path: string,
  deviceName: string,
): Promise<boolean> {
  const seed = phraseSeed(typed);
  if (!(await session.platform.copyRelayFrom?.(path))) return false;
  await asPhrase(session, seed, async (phrase) => {
    if (!(await (await phrase.transport({ url: EMBEDDED })).home())) {
      const advice =
        "An account on a shared relay is recovered from there. Any other needs a state folder with no tasks.";
      fail("NOT_FOUND", `No account with this recovery phrase was found. ${advice}`);
    }
    await recover(session, phrase, { url: EMBEDDED }, { restored: "listed", deviceName });
  });
  return true;
}

/**
 * Logs in from a backup. A project on a shared relay is taken from there, which is newer.
 * @param local - Restore those to this computer too. Their teams go on without it, so it is for a relay that is gone.
 */
export function restoreBackup(
  session: Session,
  typed: string,
  bytes: ByteStream,
  { local = false, deviceName }: { local?: boolean; deviceName: string },
): Promise<void> {
  return asPhrase(session, phraseSeed(typed), async (phrase) => {
    const next = await openFrames(phrase.device.wrapSeed(), bytes);
    const [account, ...projects] = await unpack(next, await phrase.transport({ url: EMBEDDED }), local);
    const restored = projects.filter(([, { url }]) => url === EMBEDDED).map(([id]) => id);
    await recover(session, phrase, (account ?? damaged())[1], { restored, deviceName }).catch((error) => {
      if (local || !hasCode(error, "RELAY_UNREACHABLE", "NOT_FOUND")) throw error;
      const advice = retryWith("If that relay is gone and all is to be restored to this computer", { local: true });
      fail(error.code, error.message, advice);
    });
  });
}
