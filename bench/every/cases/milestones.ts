import type { Client } from "../../../packages/host/src/index.ts";
import type { Cases } from "../case.ts";
import { type Scene, TEXT } from "../scene.ts";

const TASKS = 10;

async function emptyMilestone(scene: Scene, { milestones }: Client): Promise<string> {
  return (await milestones.create(scene.name("Sprint"))).name;
}

async function filledMilestone(scene: Scene, client: Client): Promise<string> {
  const milestone = await emptyMilestone(scene, client);
  const ids = new Set(Array.from({ length: TASKS }, () => scene.seededTask()));
  await client.tasks.edit([...ids], { milestone, estimate: 3 });
  return milestone;
}

/** The owner's own client sets it up, since an agent cannot. */
const lasting = (scene: Scene, client: Client): Promise<string> =>
  scene.once("milestone", () => filledMilestone(scene, client));

const erase = (_scene: Scene, { milestones }: Client, { milestone }: { milestone: string }): Promise<unknown> =>
  milestones.delete(milestone, { confirm: true });

/** Each but `delete` answers with progress, for which it goes through the list's pages. */
export const milestoneCases: Cases = {
  "milestones.create": {
    job: "project",
    input: (scene) => ({ name: scene.name("Release"), due: "2030-03-14" }),
    after: (scene, client, { name }) => erase(scene, client, { milestone: name }),
  },
  "milestones.list": { job: "project", input: (scene, client) => lasting(scene, client).then(() => ({})) },
  "milestones.show": { job: "project", input: async (scene, client) => ({ milestone: await lasting(scene, client) }) },
  "milestones.edit": {
    job: "project",
    input: async (scene, client) => ({ milestone: await lasting(scene, client), description: scene.name(TEXT) }),
  },
  "milestones.close": {
    job: "project",
    input: async (scene, client) => ({ milestone: await filledMilestone(scene, client), carryTo: "none" }),
    after: erase,
  },
  "milestones.reopen": {
    job: "project",
    async input(scene, client) {
      return { milestone: (await client.milestones.close(await emptyMilestone(scene, client))).name };
    },
    after: erase,
  },
  "milestones.delete": {
    job: "fixed",
    input: async (scene, client) => ({ milestone: await emptyMilestone(scene, client), confirm: true }),
  },
};
