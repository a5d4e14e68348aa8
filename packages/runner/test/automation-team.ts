import { scratchFolder } from "../../../test/support/scratch.ts";
import { testTeam } from "../../../test/support/team.ts";
import { createClient, sdkOperations } from "../../sdk/src/index.ts";
import { runnerOperations } from "../src/index.ts";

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
      client: createClient(team[name].session, { ...sdkOperations, ...runnerOperations }),
    });
  }
  return team;
}
