import {
  fail,
  fullDevices,
  type Head,
  hasCode,
  headSchema,
  isMainPhrase,
  lazy,
  OpenMatesError,
  type RepairRow,
  rowKey,
  suggest,
} from "@openmates/protocol";
import * as z from "zod/mini";
import type { Intent } from "../model/intents.ts";
import { lastRemoval } from "../people/last-removal.ts";
import { deviceRows, rosterOf } from "../people/roster.ts";
import { type Catalog, DEFAULT_PROJECT_NAME, findProject, requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { RecordType } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { EMBEDDED } from "../transport/address.ts";
import { ignoring } from "../util/ignoring.ts";
import { type AccountDevice, accountDevices, findAccountLog, firstInLineage } from "./account-log.ts";
import { alignArchive } from "./archive.ts";
import { fetchLog, freeProjectName, listProject } from "./fetch-log.ts";
import { takeOverFrom } from "./take-over.ts";

/** How long plain commands leave a project alone that could not be brought into line. */
const RETRY_SECONDS = 60;

const listingSchema = lazy(() =>
  z.object({
    url: z.string(),
    insecure: z.optional(z.boolean()),
    /** A relay that shows a new device less than this has rolled back. */
    head: headSchema(),
    default: z.optional(z.boolean()),
  }),
);

/** Where one of the account's projects is. */
type Listing = z.output<ReturnType<typeof listingSchema>>;

/** In an account's log, by the project's id. */
const LISTING = new RecordType<Listing>({
  kind: "project",
  schema: listingSchema,
  believedFrom: "writers",
  goesWithTask: false,
});

export async function listings(view: ProjectView): Promise<Map<string, Listing>> {
  return new Map((await LISTING.readAll(view)).map(({ id, value }) => [id, value]));
}

/** A project that could not be brought into line. The next commands try again. */
export interface Straggler {
  project: string;
  error: OpenMatesError;
}

/** What makes the account's seat in a project hold the account's devices, and none that a removed one brought in. */
async function deviceChanges(view: ProjectView, devices: AccountDevice[]): Promise<Intent[]> {
  const seat = (await rosterOf(view))[view.account];
  if (!seat || !fullDevices(seat).includes(view.device)) return [];
  const knowsBrowsers = (await view.state()).rules > 1;
  const rows = await deviceRows(view);
  const known = new Map(devices.map((device) => [device.id, device]));
  const intents: Intent[] = [];
  let hasPhrase = false;
  for (const device of seat.devices) {
    // A thief can add a device to one project and leave the account's log alone.
    const answerable = known.get(firstInLineage(rows, device, (id) => known.has(id)) ?? "");
    const release = known.get(device)?.release;
    const isPhrase = device === seat.phrase;
    const goes = !!answerable && answerable.removedAt !== null && device !== view.device;
    if (goes && (release || !isPhrase))
      intents.push({ type: "change", change: { type: "device.remove", device, release } });
    else hasPhrase ||= isPhrase;
  }
  if (intents.length > 0) intents.push({ type: "epoch" });
  for (const { id, proof, removedAt, browser, projects } of devices) {
    const fits =
      (!browser || (knowsBrowsers && projects?.includes(view.project))) &&
      !rows.get(id)?.removedAt &&
      (rows.get(id)?.account ?? view.account) === view.account &&
      !(isMainPhrase(proof) && hasPhrase);
    if (removedAt === null && !seat.devices.includes(id) && fits) intents.push({ type: "device", proof, browser });
  }
  return intents;
}

async function alignDevices(project: Project, devices: AccountDevice[]): Promise<void> {
  await project.write({
    queue: false,
    plan: (view) => deviceChanges(view, devices),
    async result(view) {
      const phrase = (await rosterOf(view))[view.account]?.phrase;
      if (!phrase || devices.some(({ id }) => id === phrase) || (await view.shutOut())) return;
      project.session.notify(
        "warning",
        `One of your devices gave ${project.name} a recovery phrase that is not your account's, which you cannot remove. ` +
          "Have an owner remove you and invite you again.",
      );
    },
  });
}

/** Hands a project from before this computer's login over to the account. Where the rules refuse, it stays as it is. */
async function handOver(project: Project, { proof, userName, account }: Catalog): Promise<void> {
  try {
    await project.land(async () => [{ type: "device", proof, moves: true }], ["hand over", account]);
  } catch (error) {
    if (hasCode(error, "FORBIDDEN", "ALREADY_EXISTS")) return;
    throw error;
  }
  const former = project.account;
  await project.session.updateCatalog((catalog) => {
    delete requireProject(catalog, project.id).account;
  });
  await takeOverFrom(await project.session.openById(project.id), former, userName);
}

/**
 * Whether a new device must be told to expect another head: one past a later removal, or one on the branch that stands.
 * @param isNew - This device has only just been let in, so it has not yet compared the listing with the log.
 */
async function isOutdated(view: ProjectView, head: Head, isNew: boolean): Promise<boolean> {
  if (((await lastRemoval(view))?.at[0] ?? 0) > head.seq) return true;
  if (await view.contains(head)) return false;
  // Otherwise the relay may be hiding that head from this device, and the listing must stay to prove it.
  const repairs = await view.log.rowRange<RepairRow>(withPrefix(rowKey.repair("")));
  return isNew || repairs.some(([, { first }]) => first <= head.seq);
}

/** Tells the account of a project that this device made, joined, saw move, or saw someone removed from. */
async function alignListing(log: Project, id: string, listing: Listing | undefined): Promise<void> {
  const { session } = log;
  const { relay, listedUrl } = requireProject(await session.catalog(), id);
  const { local } = await session.openById(id);
  // A project on this computer comes back only from a backup, which may well be older than its last removal.
  const isShared = relay.url !== EMBEDDED;
  const isStale =
    listing && isShared && (await local.read((view) => isOutdated(view, listing.head, listedUrl === undefined)));
  if (listing && listedUrl === relay.url && !isStale) return;
  if (listing?.url !== relay.url || isStale) {
    const head = await local.read((view) => view.head());
    const isDefault = listing ? listing.default : (await session.catalog()).defaultProject === id;
    const value: Listing = { url: relay.url, insecure: relay.insecure, head, default: isDefault };
    await log.land(async (view) => {
      // Another device may have listed a later removal meanwhile.
      const latest = (await LISTING.read(view, id))?.value;
      const isOvertaken =
        latest?.url === relay.url && latest.head.hash !== listing?.head.hash && latest.head.seq > head.seq;
      return isOvertaken ? [] : [LISTING.put(id, value)];
    });
  }
  await session.updateCatalog((catalog) => Object.assign(requireProject(catalog, id), { listedUrl: relay.url }));
}

/** Fetches a project that another of the account's devices made or joined. */
export async function adoptProject(
  session: Session,
  id: string,
  { url, insecure, ...listing }: Listing,
): Promise<void> {
  const fetched = await fetchLog(session, { id, relay: { url, insecure }, head: listing.head });
  await session.updateCatalog(async (catalog, transaction) => {
    const entry = await listProject(catalog, transaction, fetched);
    if (listing.default) catalog.defaultProject ??= id;
    if (!catalog.defaultProject && entry.name === DEFAULT_PROJECT_NAME)
      entry.name = freeProjectName(catalog, entry.name);
  });
}

/** The listed projects that this device lacks and could fetch. The default one has the first claim to its name. */
function toAdopt(catalog: Catalog, listed: Map<string, Listing>): [string, Listing][] {
  return [...listed]
    .filter(([id, { url }]) => !findProject(catalog, id) && url !== EMBEDDED)
    .sort(([, a], [, b]) => Number(!!b.default) - Number(!!a.default));
}

/** Fetches each project that the account's log lists, as this device last saw it, and changes none of their devices. */
export async function adoptListed({ session, local }: Project): Promise<void> {
  for (const [id, listing] of toAdopt(await session.catalog(), await local.read(listings)))
    await adoptProject(session, id, listing).catch(ignoring("PROJECT_NOT_FOUND"));
}

async function alignAll(log: Project): Promise<Straggler[]> {
  const { session } = log;
  const stragglers: Straggler[] = [];
  const attempt = async (project: string, job: () => Promise<void>): Promise<void> => {
    try {
      await job();
    } catch (error) {
      if (!(error instanceof OpenMatesError)) throw error;
      // The account has left it, or the device that made it has yet to let this one in.
      if (error.code !== "PROJECT_NOT_FOUND") stragglers.push({ project, error });
    }
  };
  const [devices, listed] = await log.local.read(
    async (view) => [await accountDevices(view), await listings(view)] as const,
  );
  const own = devices.find(({ id }) => id === session.device.id);
  if (own?.removedAt !== null) return [];

  const before = await session.catalog();
  for (const [id, listing] of toAdopt(before, listed))
    if (own.projects?.includes(id) ?? true) await attempt(id.slice(0, 8), () => adoptProject(session, id, listing));
  await alignArchive(log, !own.browser);
  // The rest is for the account's computers.
  if (own.browser) return stragglers;
  const removed = devices.filter(({ removedAt }) => removedAt !== null);
  // Each project that a browser is let into counts as a device that has come.
  const deviceState = `${log.id} ${devices.flatMap(({ projects = [] }) => [0, ...projects]).length} ${removed.length}`;
  for (const { id, name, account, heldBack, archived, alignedWith } of (await session.catalog()).projects) {
    // An archived project's relay may be gone for good, so it is asked only when a device has come or gone.
    if (archived && alignedWith === deviceState && listed.has(id)) continue;
    await attempt(name, async () => {
      if (account && !heldBack) await handOver(await session.openById(id), before);
      if (requireProject(await session.catalog(), id).account) return;
      await alignDevices(await session.openById(id), devices);
      await alignListing(log, id, listed.get(id));
      if (alignedWith !== deviceState)
        await session.updateCatalog((catalog) =>
          Object.assign(requireProject(catalog, id), { alignedWith: deviceState }),
        );
    });
  }
  return stragglers;
}

/** Brings this device's list of projects, and each project's devices, into line with the account's log. */
export async function reconcile(session: Session): Promise<Straggler[]> {
  const log = await findAccountLog(session);
  if (!log) return [];
  const roster = async (): Promise<string> => {
    await log.sync();
    return JSON.stringify(await log.local.read(rosterOf));
  };
  let stragglers: Straggler[] = [];
  // Another device may add or remove one meanwhile, before it knows of a project that is listed only now.
  for (let aligned = "", latest = await roster(); aligned !== latest; latest = await roster()) {
    aligned = latest;
    stragglers = await alignAll(log);
  }
  const reconcileAt = stragglers.length > 0 ? session.now() + RETRY_SECONDS : undefined;
  if (reconcileAt !== (await session.catalog()).reconcileAt) {
    await session.updateCatalog((catalog) => Object.assign(catalog, { reconcileAt }));
  }
  for (const { project, error } of stragglers) {
    const advice = suggest("To try again, run", "sync");
    session.notify("warning", `The devices of ${project} are not up to date. ${error.message}`, advice);
  }
  return stragglers;
}

/** Runs `change` on the account's log and carries it to every project. If cut short, the next command goes on. */
export async function thenReconcile<T>(session: Session, change: () => Promise<T>): Promise<[T, Straggler[]]> {
  await session.updateCatalog((catalog) => Object.assign(catalog, { reconcileAt: 0 }));
  return [await change(), await reconcile(session)];
}

/**
 * Runs a removal from a project, and has the account's log record the head that it leaves, so that a recovery refuses
 * an older roster. If that is cut short, the next command goes on.
 */
export async function thenListHead<T>(project: Project, remove: () => Promise<T>): Promise<T> {
  const { session } = project;
  if (!(await session.catalog()).accountLog) return remove();
  await session.updateCatalog((catalog) => Object.assign(catalog, { reconcileAt: 0 }));
  const result = await remove();
  await reconcile(session).catch((error) => {
    if (!(error instanceof OpenMatesError)) throw error;
    const message = `Your account has yet to record this removal. ${error.message}`;
    session.notify("warning", message, suggest("To try again, run", "sync"));
  });
  return result;
}

/** Gives the account a project that this computer had before it logged in. */
export async function handOverProject(session: Session, { id, name }: Project): Promise<void> {
  const [, stragglers] = await thenReconcile(session, () =>
    session.updateCatalog((catalog) => delete requireProject(catalog, id).heldBack),
  );
  const straggler = stragglers.find(({ project }) => project === name);
  if (straggler) throw straggler.error;
  if (!requireProject(await session.catalog(), id).account) return;
  fail(
    "FORBIDDEN",
    `${name} stays with this computer's earlier identity: the account is a member of it already, or that identity has a recovery phrase.`,
  );
}

/** For commands that show or look up projects, and should still work offline. */
export async function reconcileIfReachable(session: Session): Promise<void> {
  await reconcile(session).catch(ignoring("RELAY_UNREACHABLE"));
}
