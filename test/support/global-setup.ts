import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../scripts/setup.mjs";
import { withoutAgents } from "./hide-agents.ts";

export async function setup() {
  await build();
  // A socket's path must fit in 104 bytes there, and the usual folder takes half of them.
  if (process.platform === "darwin") process.env.TMPDIR = "/private/var/tmp";
  const links = realpathSync(mkdtempSync(join(tmpdir(), "openmates-path-")));
  process.env.PATH = withoutAgents(process.env.PATH ?? "", links);
  return () => rmSync(links, { recursive: true });
}
