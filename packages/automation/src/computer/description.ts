import {
  ACTIVE_AIS,
  browserDevices,
  fail,
  keysOf,
  lazy,
  memberName,
  type ProjectView,
  RecordType,
  retryWith,
  rosterOf,
  suggest,
  untrustedBrowsers,
} from "@openmates/sdk";
import * as z from "zod/mini";
import type { LocalRunner } from "./local-runner.ts";

const computerSchema = lazy(() =>
  z.object({
    name: z.string(),
    agents: z.array(z.enum(ACTIVE_AIS)),
    folders: z.array(z.string()),
    /** The browsers that it trusts. Only for others to see: it goes by its own copy. */
    browsers: z.optional(z.array(z.string())),
  }),
);

const itsAccount =
  (view: ProjectView, device: string) =>
  async ({ account }: { account: string }): Promise<boolean> =>
    account === (await view.ownerOfDevice(device));

/** What a device on which a runner has been says of itself, under the device's id. */
export const COMPUTER = new RecordType({
  kind: "computer",
  schema: computerSchema,
  believedFrom: itsAccount,
  goesWithTask: false,
});

/** Which copy of a device's state folder may work as that computer, under the device's id. */
export const ACTIVE_COPY = new RecordType({
  kind: "active-copy",
  schema: lazy(() => z.object({ place: z.string() })),
  believedFrom: itsAccount,
  goesWithTask: false,
});

export type ComputerValue = z.output<ReturnType<typeof computerSchema>>;

export interface KnownComputer extends ComputerValue {
  id: string;
  owner: string;
  ownerName: string;
  /** False if its account has never described it. */
  described: boolean;
}

/** A device as its own account describes it. */
export async function readComputer(view: ProjectView, id: string): Promise<KnownComputer> {
  const owner = (await view.ownerOfDevice(id)) ?? "";
  let value: ComputerValue | undefined;
  for (const key of await keysOf(view, id)) value = (await COMPUTER.read(view, key))?.value ?? value;
  const unknown = { name: id.slice(0, 8), agents: [], folders: [] };
  return { ...(value ?? unknown), id, owner, ownerName: await memberName(view, owner), described: !!value };
}

/** The project's current devices on which a runner has been. */
export async function readComputers(view: ProjectView): Promise<KnownComputer[]> {
  const devices = Object.values(await rosterOf(view)).flatMap((member) => member.devices);
  const computers: KnownComputer[] = [];
  for (const device of devices) computers.push(await readComputer(view, device));
  return computers.filter(({ described }) => described);
}

export async function resolveComputer(view: ProjectView, typed: string): Promise<string> {
  const wanted = typed.trim().toLowerCase();
  const computers = await readComputers(view);
  const byId = computers.filter(({ id }) => wanted.length >= 8 && id.startsWith(wanted));
  const [found, ...others] = byId.length > 0 ? byId : computers.filter(({ name }) => name.toLowerCase() === wanted);
  if (found && others.length > 0) {
    const ids = [found, ...others].map(({ id, ownerName }) => `${id.slice(0, 8)} (${ownerName})`).join(", ");
    fail("AMBIGUOUS_ID", `Several computers are called "${typed}". Use an id: ${ids}.`);
  }
  return (
    found?.id ??
    fail("NOT_FOUND", `No runner has been on a computer called "${typed}".`, suggest("See", "runner.status"))
  );
}

/** Where a run goes when no computer is named: to this one or, from a browser, to the account's only one. */
export async function defaultComputer(view: ProjectView, runner: LocalRunner | undefined): Promise<string> {
  if (runner) return view.device;
  const own = (await readComputers(view)).filter(({ owner }) => owner === view.account);
  if (own[0] && own.length === 1) return own[0].id;
  const cause = own[0]
    ? `You have several computers: ${own.map(({ name }) => name).join(", ")}.`
    : "No runner has been on a computer of yours.";
  return fail("USAGE", cause, { field: "on", ...retryWith("To name one", { on: null }) });
}

/** Whether a computer takes orders from a device as it would from that device's account. */
export async function heedsDevice(view: ProjectView, computer: string, device: string): Promise<boolean> {
  if (!(await view.deviceState(device))?.browser) return true;
  if (computer === view.device) return !(await untrustedBrowsers(view)).has(device);
  return !!(await readComputer(view, computer)).browsers?.includes(device);
}

/** Refuses an order of this device's that the computer would pass over. */
export async function requireHeeded(view: ProjectView, computer: string): Promise<void> {
  if (await heedsDevice(view, computer, view.device)) return;
  fail(
    "FORBIDDEN",
    `${(await readComputer(view, computer)).name} does not trust this browser yet.`,
    suggest("To trust it, on that computer", "runner.trust", { device: view.device.slice(0, 8) }),
  );
}

/** The project's browsers that this computer trusts. */
export async function trustedBrowsers(view: ProjectView): Promise<string[]> {
  const untrusted = await untrustedBrowsers(view);
  return [...(await browserDevices(view)).keys()].filter((id) => !untrusted.has(id)).sort();
}
