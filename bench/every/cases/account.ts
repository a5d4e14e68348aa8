import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../packages/host/src/index.ts";
import { scratchFolder, serveRelay } from "../../harness.ts";
import type { Case, Cases } from "../case.ts";
import type { Computer } from "../computer.ts";
import { type Scene, TEXT } from "../scene.ts";

/** A computer that has been let in with `code`, and has not fetched the project yet. */
interface Admitted {
  computer: Computer;
  code: string;
  name: string;
}

export async function answerInvitation(scene: Scene, role: "owner" | "member") {
  const [computer, name, { projects }] = [scene.newComputer(), scene.name("Guest"), await scene.owner.client()];
  const { code } = await projects.invite({ role });
  const { confirmation_code } = await (await computer.client()).projects.join(code, { name });
  return { computer, code, name, confirmation: confirmation_code as string };
}

export async function admitMember(scene: Scene): Promise<Admitted> {
  const newcomer = await answerInvitation(scene, "member");
  await (await scene.owner.client()).projects.members();
  return newcomer;
}

/** It has a project of its own, called `notes`, from before. */
export async function admitDevice(scene: Scene): Promise<Admitted> {
  const [computer, name, owner] = [scene.newComputer(), scene.name("laptop"), await scene.owner.client()];
  const client = await computer.client();
  await client.projects.create("notes");
  await client.tasks.create({ title: TEXT, project: "notes" });
  const { code } = await owner.devices.pair();
  await client.login(code, { name });
  await owner.sync();
  return { computer, code, name };
}

/** Pairs a browser for the scene's project alone. */
async function pairedBrowser(scene: Scene): Promise<string> {
  const [name, owner] = [scene.name("phone"), await scene.owner.client()];
  const { link } = await owner.devices.pair({ appUrl: "http://localhost:4173/" });
  await (await scene.newComputer().client()).login(link as string, { name, asBrowser: true });
  await owner.sync();
  return name;
}

async function removedLaptop(scene: Scene): Promise<{ names: string }> {
  const { name } = await admitDevice(scene);
  await (await scene.owner.client()).devices.remove(name);
  return { names: name };
}

const guest = (scene: Scene): Promise<Admitted> => scene.once("guest", () => admitMember(scene));
const laptop = (scene: Scene): Promise<Admitted> => scene.once("laptop", () => admitDevice(scene));

async function joinedGuest(scene: Scene): Promise<Computer> {
  const { computer, code } = await guest(scene);
  await (await computer.client()).projects.join(code);
  return computer;
}

async function loggedInLaptop(scene: Scene): Promise<Computer> {
  const { computer, code } = await laptop(scene);
  await (await computer.client()).login(code);
  return computer;
}

/** While a code is open, every command looks for its answer. */
export async function withdrawInvitations({ projects }: Client): Promise<void> {
  for (const { invite_id } of (await projects.invites()).invites) await projects.invites({ revoke: invite_id });
}

const shared = { job: "fixed", shared: true } as const;

function withPhrase<Input>(input: () => Input): Case<Input>["input"] {
  return (scene, { recovery }) => scene.once("phrase", () => recovery.create()).then(input);
}

/** These come last, in this order, since they change what every later call does. */
export const accountCases: Cases = {
  "projects.list": { job: "fixed" },
  "projects.members": { job: "fixed" },
  "projects.heads": { job: "fixed" },
  "projects.settings": {
    job: "fixed",
    input: () => ({ autoClaim: "on" }),
    after: (_, { projects }) => projects.settings({ autoClaim: false }),
  },
  "projects.link": { job: "fixed", input: () => ({ name: "default" }) },
  "projects.upgrade": { job: "fixed" },
  rename: { job: "fixed", input: (scene) => ({ name: scene.name("Owner") }) },
  "projects.invites": { job: "fixed" },
  "projects.invite": { ...shared, after: (_, client) => withdrawInvitations(client) },
  "projects.admit": {
    ...shared,
    input: async (scene) => ({ code: (await answerInvitation(scene, "owner")).confirmation }),
  },
  "tokens.create": { ...shared, input: (scene) => ({ name: scene.name("ci") }) },
  "tokens.list": { job: "fixed" },
  "tokens.revoke": {
    ...shared,
    input: async (scene, { tokens }) => ({ token: (await tokens.create({ name: scene.name("ci") })).name }),
  },
  "projects.role": { ...shared, input: async (scene) => ({ member: (await admitMember(scene)).name, role: "viewer" }) },
  "projects.remove": { ...shared, input: async (scene) => ({ member: (await admitMember(scene)).name }) },
  "projects.join": {
    job: "project",
    shared: true,
    once: true,
    on: async (scene) => (await guest(scene)).computer,
    input: async (scene) => ({ code: (await guest(scene)).code }),
  },
  "projects.leave": { ...shared, once: true, on: joinedGuest },
  "devices.list": { job: "fixed" },
  "devices.remove": { ...shared, input: async (scene) => ({ name: (await admitDevice(scene)).name }) },
  "devices.removed": { ...shared, input: removedLaptop },
  "devices.vouch": { ...shared, input: removedLaptop },
  "devices.distrust": { ...shared, input: removedLaptop },
  login: {
    job: "project",
    shared: true,
    once: true,
    on: async (scene) => (await laptop(scene)).computer,
    input: async (scene) => ({ code: (await laptop(scene)).code }),
  },
  "projects.handOver": { ...shared, once: true, on: loggedInLaptop, input: () => ({ name: "notes" }) },
  logout: {
    job: "project",
    once: true,
    on: (scene) =>
      scene.relay ? loggedInLaptop(scene) : scene.owner.close().then(() => scene.newComputer(scene.owner.stateDir)),
    input: () => ({ force: true }),
  },
  "tasks.move": {
    job: "task",
    async input(scene, { projects }) {
      await scene.once("archive", async () => {
        await projects.link("default");
        await projects.create("archive");
      });
      return { id: scene.keep(await scene.newTask()), to: "archive" };
    },
  },
  "projects.create": {
    job: "fixed",
    input: (scene, { projects }) => projects.link("default").then(() => ({ name: scene.name("project") })),
  },
  "recovery.create": {
    job: "fixed",
    once: true,
    // The phrase that this makes is the one that the backup needs.
    after: (scene) => scene.once("phrase", async () => {}),
  },
  backup: {
    job: "project",
    input: withPhrase(() => ({ file: join(scratchFolder(), "tasks.backup") })),
    after: (_scene, _client, { file }) => rmSync(file),
  },
  "devices.allow": {
    ...shared,
    once: true,
    async input(scene) {
      const name = await pairedBrowser(scene);
      const project = await (await scene.owner.client()).projects.create(scene.name("side"));
      return { name, projects: [project.name], confirm: true };
    },
  },
  "devices.renew": { job: "project", once: true },
  "account.replace": { job: "project", once: true, input: () => ({ confirm: true }) },
  "devices.pair": { ...shared, once: true },
  "relay.use": {
    job: "project",
    once: true,
    async input(scene) {
      const folder = scratchFolder();
      const { url, token, stop } = await serveRelay(join(folder, "relay.db"));
      scene.atEnd(() => stop().then(() => rmSync(folder, { recursive: true })));
      return { url, token };
    },
  },
};
