import { testDevice } from "../../../test/support/devices.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { force, pair, testTeam } from "../../../test/support/team.ts";
import { linkOperations } from "../../agents/src/links/operations.ts";
import { consentFor } from "../../automation/src/consent/consent.ts";
import { automationOperations } from "../../automation/src/index.ts";
import { newestRun, newRunIntent, orderIntent } from "../../automation/src/records/run.ts";
import { projectSettings } from "../../automation/src/trust/shared-records.ts";
import { createClient, resolveTask, sdkOperations } from "../../sdk/src/index.ts";
import { runnerOperations } from "../src/index.ts";
import { localRunner } from "../src/local-runner.ts";

const SERVICES = { runner: async () => localRunner };

const OPERATIONS = {
  ...sdkOperations,
  ...linkOperations,
  ...automationOperations,
  ...runnerOperations(),
};

/** A `testTeam` whose members each have a folder and the runner's operations. */
export async function automationTeam(roles, { services = {}, relay = undefined } = {}) {
  const folders = Object.fromEntries(Object.keys(roles).map((name) => [name, scratchFolder()]));
  const team = await testTeam(roles, {
    relay,
    services: (name) => ({
      folder: () => ({ root: folders[name], inRepository: false, lookup: [] }),
      computer: { stateDir: folders[name], cwd: folders[name], env: {}, program: [] },
      ...SERVICES,
      ...services,
    }),
  });
  for (const [name, folder] of Object.entries(folders)) {
    Object.assign(team[name], {
      folder,
      client: createClient(team[name].session, OPERATIONS),
    });
  }
  return team;
}

/** One more device of `user`'s account, with the runner's operations. */
export async function automationDevice(user, name, services = {}) {
  const device = await pair(user, name, await testDevice(user.network.relay, { ...SERVICES, ...services }));
  return Object.assign(device, { client: createClient(device.session, OPERATIONS) });
}

/** What of a task's text would reach a run on `user`'s computer, and what would wait. */
export async function consentOn({ session }, id) {
  const project = await session.project();
  const { trust } = await projectSettings(project);
  return project.read(async (view) => {
    const task = await resolveTask(view, id);
    return consentFor(view, task, await newestRun(view, task.id), trust);
  });
}

/** The texts of a task that would wait for approval before a run on `user`'s computer. */
export const pendingFor = async (user, id) => (await consentOn(user, id)).pending.map(({ text }) => text);

/** Sends a task to `computer` as `tasks run` does, with no repository needed. */
export async function sendRun(sender, computer, id, request = {}) {
  const intent = await (await sender.session.project()).read(async (view) =>
    newRunIntent(view, (await resolveTask(view, id)).id, {
      computer: computer.session.device.id,
      trigger: "sent",
      ...request,
    }),
  );
  await force(sender, [intent]);
}

/** Has `approver` approve all that waits on `computer`, as `runs approve` does, and returns it. */
export async function approvePending(approver, computer, id) {
  const { pending } = await consentOn(computer, id);
  const run = await (await approver.session.project()).read(async (view) =>
    newestRun(view, (await resolveTask(view, id)).id),
  );
  await force(approver, [orderIntent(run, { type: "approve", hashes: pending.map(({ hash }) => hash) })]);
  return pending;
}
