import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./programs.ts";

const FOLDER = process.env.OPENMATES_TEST_FORGES ?? join(homedir(), ".cache", "openmates-tasks", "forges");

/** The copy that `.ci/install-forges` installed, or else the machine's own. */
export function findForgeProgram(name: "gitea" | "glab") {
  const installed = join(FOLDER, "programs", "bin", name);
  return existsSync(installed) ? installed : findProgram(name);
}
