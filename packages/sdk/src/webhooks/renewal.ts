import { hasCode, OpenMatesError } from "@openmates/protocol";
import { rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { type Hook, hookSchema } from "./hook.ts";

const keys = () => import("./keys.ts");

interface Duty {
  mark: string;
  /** Someone has left, and the key that they know is still the newest. */
  needsEpoch: boolean;
  /** Every webhook that takes deliveries. */
  open: Hook[];
  /** Those whose key this device should give the relay. */
  own: Hook[];
}

async function dutyOf(view: ProjectView): Promise<Duty> {
  const [{ epoch, needsEpoch }, roster, id] = [await view.currentEpoch(), await rosterOf(view), view.device];
  const open = (await view.records("schedule")).flatMap(
    ({ value }) => (!value.paused && hookSchema().safeParse(value.hook).data) || [],
  );
  const writers = Object.values(roster).flatMap(({ role, devices }) => (role === "viewer" ? [] : devices));
  const startedHere = (await view.epochStart(epoch))?.device === id;
  // A receiver's key is the better one, so others step in only where the old one must not wait for a receiver.
  const isOwn = ({ secrets }: Hook): boolean =>
    id in secrets || startedHere || Object.keys(secrets).some((device) => !writers.includes(device));
  return { mark: await view.accessMark(), needsEpoch, open, own: writers.includes(id) ? open.filter(isOwn) : [] };
}

async function renew(project: Project): Promise<void> {
  let duty = await project.readConfirmed(dutyOf);
  while (duty.own.length > 0) {
    // The write comes back here once it has landed.
    if (duty.needsEpoch)
      return project.land(async (view) => ((await view.currentEpoch()).needsEpoch ? [{ type: "epoch" }] : []));
    const { closeHook, openHook } = await keys();
    const sent = duty;
    for (const hook of sent.own) await openHook(project, hook);
    // Another device may have changed a key or paused a webhook meanwhile, and this one must not undo that.
    if (!(await project.catchUp()).online) return;
    duty = await project.readConfirmed(dutyOf);
    for (const hook of sent.own) if (!duty.open.some(({ id }) => id === hook.id)) await closeHook(project, hook);
    const taken = new Set([...sent.own, ...duty.own].map(({ id }) => id));
    duty.own = duty.open.filter(({ id }) => taken.has(id));
    if (JSON.stringify(duty) === JSON.stringify(sent)) break;
  }
  await project.acknowledgeAccess(duty.mark);
}

/** Gives the relay the webhooks' keys for the newest epoch. It rides on other calls, and so must not fail them. */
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
