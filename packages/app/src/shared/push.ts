// What the tab's worker and the service worker both know of push. It is kept sealed, in this device's store.
import {
  type ErrorData,
  type InboxItem,
  isPushOn,
  OpenMatesError,
  type Project,
  roleOf,
  type Session,
  subscribe,
  toHex,
  unsubscribe,
} from "@openmates/sdk";

export interface PushSettings {
  on: boolean;
  /** The projects that it is turned off for. */
  off: string[];
  /** This device's VAPID pair, in hex. */
  publicKey: string;
  key: string;
}

const [SETTINGS, TOLD] = ["push/settings", "push/told"];
/** An item may leave the inbox and come back, as when a later comment is deleted. */
const FORMER_ITEMS = 500;

async function newSettings(): Promise<PushSettings> {
  const { subtle } = crypto;
  const pair = await subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  const { d = "" } = await subtle.exportKey("jwk", pair.privateKey);
  const key = Uint8Array.from(atob(d.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  const publicKey = new Uint8Array(await subtle.exportKey("raw", pair.publicKey));
  return { on: false, off: [], publicKey: toHex(publicKey), key: toHex(key) };
}

export const storedSettings = (session: Session): Promise<PushSettings | undefined> =>
  session.readDevice((data) => data.get<PushSettings>(SETTINGS));

/** The first call makes the pair. */
export async function changeSettings(
  session: Session,
  change: (settings: PushSettings) => Partial<PushSettings> = () => ({}),
): Promise<PushSettings> {
  const first = (await storedSettings(session)) ?? (await newSettings());
  return session.updateDevice(async (data) => {
    const settings = (await data.get<PushSettings>(SETTINGS)) ?? first;
    const changed = { ...settings, ...change(settings) };
    await data.set(SETTINGS, changed);
    return changed;
  });
}

/**
 * Makes each project's relay and log agree with the settings, and gives the failures by project. A relay may have lost
 * or dropped a subscription, so each is sent again.
 * @param endpoint - Absent if the browser has no subscription.
 */
export async function applySettings(session: Session, endpoint?: string): Promise<Record<string, ErrorData>> {
  const settings = await storedSettings(session);
  const failures: Record<string, ErrorData> = {};
  const inUse = new Set((await session.projects()).map(({ id }) => id));
  async function apply(project: Project): Promise<void> {
    if (!settings || !(await project.readLocal((view) => roleOf(view)))) return;
    const { on, off, key } = settings;
    // Apple refuses a push that names no contact.
    if (on && endpoint && !off.includes(project.id) && inUse.has(project.id))
      await subscribe(project, { endpoint, key, contact: `https://${location.hostname}` });
    else if (await isPushOn(project)) await unsubscribe(project);
  }
  await Promise.all(
    (await session.allProjects()).map((project) =>
      apply(project).catch((error) => {
        if (!(error instanceof OpenMatesError)) throw error;
        failures[project.id] = error.data;
      }),
    ),
  );
  return failures;
}

export async function toldItems(session: Session): Promise<Set<string>> {
  return new Set(await session.readDevice((data) => data.get<string[]>(TOLD)));
}

/** No later push tells of these. */
export function noteTold(session: Session, items: InboxItem[]): Promise<void> {
  const ids = new Set(items.map(({ item_id }) => item_id));
  return session.updateDevice(async (data) => {
    const former = ((await data.get<string[]>(TOLD)) ?? []).filter((id) => !ids.has(id));
    await data.set(TOLD, [...ids, ...former.slice(0, FORMER_ITEMS)]);
  });
}
