import { hasCode, OpenMatesError, type Project, type ProjectView, rosterOf } from "@openmates/sdk";
import { type Hook, SCHEDULE } from "../records/schedule.ts";
import { closeHook, currentKeys, openHook } from "./keys.ts";

interface Renewal {
  mark: string;
  /** Someone has left, and the key that they know is still the newest. */
  needsEpoch: boolean;
  /** Every webhook that takes deliveries. */
  open: Hook[];
  /** Those whose key this device should give the relay. */
  own: Hook[];
}

async function renewalOf(view: ProjectView): Promise<Renewal> {
  const [{ epoch, needsEpoch }, roster, id] = [await view.currentEpoch(), await rosterOf(view), view.device];
  const open = (await SCHEDULE.readAll(view)).flatMap(({ value }) => (!value.paused && value.hook) || []);
  const writers = Object.values(roster).flatMap(({ role, devices, browsers }) =>
    role === "viewer" ? [] : devices.filter((device) => !browsers?.includes(device)),
  );
  const startedHere = (await view.epochStart(epoch))?.device === id;
  const own: Hook[] = [];
  for (const hook of writers.includes(id) ? open : []) {
    const receivers = await currentKeys(view, Object.keys(hook.secrets));
    // A receiver's key is the better one, so others step in only where the old one must not wait for a receiver.
    if (receivers.includes(id) || startedHere || receivers.some((device) => !writers.includes(device))) own.push(hook);
  }
  return { mark: await view.accessMark(), needsEpoch, open, own };
}

async function renew(project: Project): Promise<void> {
  let renewal = await project.readConfirmed(renewalOf);
  while (renewal.own.length > 0) {
    // The write comes back here once it has landed.
    if (renewal.needsEpoch)
      return project.land(async (view) => ((await view.currentEpoch()).needsEpoch ? [{ type: "epoch" }] : []));

    const sent = renewal;
    for (const hook of sent.own) await openHook(project, hook);
    // Another device may have changed a key or paused a webhook meanwhile, and this one must not undo that.
    if (!(await project.catchUp()).online) return;
    renewal = await project.readConfirmed(renewalOf);
    for (const hook of sent.own) if (!renewal.open.some(({ id }) => id === hook.id)) await closeHook(project, hook);
    const taken = new Set([...sent.own, ...renewal.own].map(({ id }) => id));
    renewal.own = renewal.open.filter(({ id }) => taken.has(id));
    if (JSON.stringify(renewal) === JSON.stringify(sent)) break;
  }
  await project.acknowledgeAccess(renewal.mark);
}

/** Gives the relay the webhooks' keys for the newest epoch. It runs during other calls, and so must not fail them. */
export async function renewDeliveryKeys(project: Project): Promise<void> {
  try {
    await renew(project);
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
    const retry = hasCode(error, "RELAY_UNREACHABLE") ? " The next command tries again." : "";
    project.session.notifyOnce(
      "warning",
      `The webhooks of ${project.name} may still use an earlier key. ${error.message}${retry}`,
    );
  }
}
