import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Environment } from "../system/environment.ts";
import { findProgram } from "./find-program.ts";
import { found, realPaths } from "./paths.ts";

const RESTRICTION = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PROFILE = "/etc/apparmor.d/bwrap";

/** Since 24.04, Ubuntu gives user namespaces only to programs with a profile. Says so if that stops bubblewrap. */
export function appArmorRefusal(env: Environment, restriction: string = RESTRICTION): string | undefined {
  const [setting] = found(() => [readFileSync(restriction, "utf8").trim()]);
  const [bwrap] = setting === "1" ? realPaths([findProgram("bwrap", env) ?? []].flat()) : [];
  if (!bwrap) return undefined;
  const trial = ["--unshare-all", "--ro-bind", "/", "/", "/bin/sh", "-c", ""];
  const { stderr } = spawnSync(bwrap, trial, { env: {}, encoding: "utf8" });
  if (!/Permission denied|Operation not permitted|No permissions/.test(stderr ?? "")) return undefined;
  const profile = `abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
  const remedy = `echo '${profile}' | sudo tee ${PROFILE} && sudo apparmor_parser -r ${PROFILE}`;
  return `AppArmor keeps bubblewrap from making a sandbox. To allow it, run \`${remedy}\`.`;
}
