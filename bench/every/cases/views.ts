import type { Client } from "../../../packages/host/src/index.ts";
import type { Cases } from "../case.ts";
import type { Scene } from "../scene.ts";

async function labelInUse(scene: Scene): Promise<string> {
  const label = scene.name("label");
  await scene.newTask({ labels: [label] });
  return label;
}

async function savedView(scene: Scene, { views }: Client): Promise<{ name: string }> {
  return { name: (await views.save(scene.name("view"), { labels: "bug" })).name };
}

export const viewCases: Cases = {
  "views.save": {
    job: "fixed",
    input: (scene) => ({ name: scene.name("view"), assign: "me", labels: "bug" }),
    after: (_, { views }, { name }) => views.delete(name),
  },
  "views.list": {
    job: "fixed",
    input: (scene, client) => scene.once("a view", () => savedView(scene, client)).then(() => ({})),
  },
  "views.delete": { job: "fixed", input: savedView },
  "labels.list": { job: "project" },
  "labels.rename": {
    job: "project",
    input: async (scene) => ({ label: await labelInUse(scene), name: scene.name("renamed") }),
  },
  "labels.delete": { job: "project", input: async (scene) => ({ label: await labelInUse(scene) }) },
  "projects.archive": {
    job: "fixed",
    input: () => ({ name: "default" }),
    after: (_, { projects }) => projects.unarchive("default"),
  },
  "projects.unarchive": {
    job: "fixed",
    input: async (_, { projects }) => ({ name: (await projects.archive("default")).name }),
  },
};
