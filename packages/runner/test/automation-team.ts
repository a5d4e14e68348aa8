import { scratchFolder } from "../../../test/support/scratch.ts";
import { testTeam } from "../../../test/support/team.ts";
import { createClient, resolveTask, sdkOperations } from "../../sdk/src/index.ts";
import { consentFor } from "../src/consent/consent.ts";
import { projectSettings } from "../src/consent/records.ts";
import { removedDeviceOperations, runnerOperations } from "../src/index.ts";
import { newestRun } from "../src/runs/store.ts";

/** A `testTeam` whose members each have a folder and the runner's operations. */
export async function automationTeam(roles, { services = {}, relay = undefined } = {}) {
  const folders = Object.fromEntries(Object.keys(roles).map((name) => [name, scratchFolder()]));
  const team = await testTeam(roles, {
    relay,
    services: (name) => ({
      folder: () => ({ root: folders[name], inRepository: false, lookup: [] }),
      computer: { stateDir: folders[name], cwd: folders[name], env: {}, program: [] },
      ...services,
    }),
  });
  for (const [name, folder] of Object.entries(folders)) {
    Object.assign(team[name], {
      folder,
      client: createClient(team[name].session, { ...sdkOperations, ...runnerOperations, ...removedDeviceOperations }),
    });
  }
  return team;
}

/** The texts of a task that would wait for approval before a run on `user`'s computer. */
export async function pendingFor({ session }, id) {
  const project = await session.project();
  const { trust } = await projectSettings(project);
  return project.read(async (view) => {
    const task = await resolveTask(view, id);
    const { pending } = await consentFor(view, task, await newestRun(view, task.id), trust);
    return pending.map(({ text }) => text);
  });
}
