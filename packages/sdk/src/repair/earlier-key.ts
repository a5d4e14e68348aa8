import { asKey, fromHex } from "@openmates/crypto";
import { accountId, type DeviceProof, EMPTY_HEAD } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { admitAccount, proofOf, succession } from "../people/enrolment.ts";
import { roleOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import { landThrough } from "../project/writing.ts";
import { storeAccess } from "../replica/access.ts";
import { Device } from "../replica/device.ts";
import type { ProjectView } from "../replica/view.ts";
import { memoryStore } from "../store/memory.ts";
import { pull } from "../sync/pull.ts";
import { headOn } from "./upload.ts";

async function enrolment(view: ProjectView, present: Device, proof: DeviceProof): Promise<Intent[]> {
  if ((await view.deviceState(present.id)) || (await view.shutOut())) return [];
  const handOn = await succession(view, present);
  if (accountId(proof.first) === view.account) return [{ type: "device", proof }, ...handOn];
  return (await roleOf(view)) === "owner" ? [...(await admitAccount(view, proof)), ...handOn] : [];
}

/**
 * Where the relay's branch is from before this computer replaced its key, has the key that it knows bring in the present
 * one. Otherwise a sole owner could never mend the fork. The repair then removes the earlier key, as on our branch.
 */
export async function enrolByEarlierKey(project: Project): Promise<void> {
  const { device, platform } = project.session;
  for (const seed of Object.values(device.carriedOver?.seeds ?? {}).reverse()) {
    const earlier = new Device(asKey(fromHex(seed)));
    const account = await project.local.read((view) => view.ownerOfDevice(earlier.id));
    if (!account) continue;
    const proof = await project.local.read((view) => proofOf(view, device.id));
    const transport = await platform.connect(project.relay, earlier.signer(), {});
    try {
      if ((await headOn(transport, project.id)).seq === 0) continue;
      const access = storeAccess(memoryStore(), { ...project.owner, account, device: earlier });
      const branch = { ...(await project.connect(access)), transport };
      await pull(branch, EMPTY_HEAD);
      return await landThrough(project, branch, (view) => enrolment(view, device, proof));
    } finally {
      await transport.close();
    }
  }
}
