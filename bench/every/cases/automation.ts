import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../packages/host/src/index.ts";
import { scratchFolder } from "../../harness.ts";
import type { Case, Cases, NoInput } from "../case.ts";
import { type Scene, TEXT } from "../scene.ts";

/** Once a year, so that none falls due while others are timed. */
const RHYTHM = { cron: "0 3 1 7 *" };

async function newSchedule(scene: Scene, { schedules }: Client, fields: object = RHYTHM): Promise<string> {
  const title = scene.name("Tidy");
  await schedules.create({ title, ...fields });
  return title;
}

function onSchedule<Input = object>(
  prepare: (id: string, client: Client) => Promise<Input>,
  fields?: object,
): Case<Input & { id: string }> {
  return {
    job: "fixed",
    async input(scene, client) {
      const id = await newSchedule(scene, client, fields);
      return { id, ...(await prepare(id, client)) };
    },
    after: (_, { schedules }, { id }) => schedules.delete(id),
  };
}

const noInput = (): NoInput => ({});
const asItIs = async (): Promise<object> => ({});

function skillFolder(scene: Scene): string {
  const folder = join(scratchFolder(), "tidy");
  mkdirSync(folder);
  writeFileSync(join(folder, "SKILL.md"), `---\nname: tidy\ndescription: ${TEXT}\n---\n${scene.name("Step")}\n`);
  return folder;
}

const newSkill = async (scene: Scene, { skills }: Client) => (await skills.add(skillFolder(scene))).skill;
const newMemory = async (scene: Scene, { memory }: Client) => (await memory.edit({ text: scene.name(TEXT) })).memory;

export const automationCases: Cases = {
  "memory.edit": { job: "fixed", input: (scene) => ({ text: scene.name(TEXT) }) },
  "memory.show": { job: "fixed" },
  "memory.approve": { job: "fixed", input: async (...call) => ({ hash: (await newMemory(...call)).hash as string }) },
  "memory.sync": { job: "fixed", input: (...call) => newMemory(...call).then(noInput) },
  "skills.add": { job: "fixed", input: (scene) => ({ source: skillFolder(scene) }) },
  "skills.list": { job: "fixed" },
  "skills.show": { job: "fixed", input: async (...call) => ({ name: (await newSkill(...call)).name }) },
  "skills.approve": { job: "fixed", input: (...call) => newSkill(...call).then(({ name, hash }) => ({ name, hash })) },
  "skills.sync": { job: "fixed", input: (...call) => newSkill(...call).then(noInput) },
  "skills.delete": { job: "fixed", input: async (...call) => ({ name: (await newSkill(...call)).name }) },
  "schedules.create": {
    job: "fixed",
    input: (scene) => ({ title: scene.name("Tidy"), ...RHYTHM }),
    after: (_, { schedules }, { title }) => schedules.delete(title),
  },
  "schedules.list": {
    job: "fixed",
    input: (...call) => call[0].once("schedule", () => newSchedule(...call).then(noInput)),
  },
  "schedules.show": onSchedule(asItIs),
  "schedules.edit": onSchedule(async () => ({ description: TEXT })),
  "schedules.pause": onSchedule(asItIs),
  "schedules.resume": onSchedule((id, { schedules }) => schedules.pause(id).then(asItIs)),
  "schedules.run": onSchedule(asItIs),
  "schedules.history": onSchedule((id, { schedules }) => schedules.run(id).then(asItIs)),
  "schedules.approve": onSchedule(async (id, { schedules }) => ({ hash: (await schedules.show(id)).schedule.hash })),
  "schedules.rotate": { ...onSchedule(asItIs, { webhook: true }), shared: true },
  "schedules.delete": { ...onSchedule(asItIs), after: undefined },
};
