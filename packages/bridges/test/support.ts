import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newUser } from "../../../test/support/cli.ts";
import { atEnd, scratchFolder } from "../../../test/support/scratch.ts";
import { openClient } from "../../host/src/index.ts";

export async function newBoard(options = {}) {
  const client = await openClient({ env: newUser().env, ...options });
  atEnd(() => client.close());
  return client.tasks;
}

export function saved(name, content, folder = scratchFolder()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const beads = (...issues) => saved("issues.jsonl", issues.map((issue) => JSON.stringify(issue)).join("\n"));
export const link = (type, target) => ({ type, depends_on_id: target });
export const seconds = (iso) => Date.parse(iso) / 1000;
export const everything = async (board) => (await board.list({ all: true, sort: "id", full: true })).tasks;
export const comments = async (board, id) =>
  (await board.activity.list(id)).entries.filter(({ kind }) => kind === "comment");
