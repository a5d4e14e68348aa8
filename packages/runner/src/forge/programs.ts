import type { Environment } from "@openmates/agents/system";
import { fail } from "@openmates/sdk";
import type { Repository } from "../git/repository.ts";
import { exec } from "../system/exec.ts";

const QUIET = {
  NO_COLOR: "1",
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GLAB_CHECK_UPDATE: "false",
  GLAB_SEND_TELEMETRY: "false",
};

/** What a program prints, or nothing if it fails. */
export async function printed(
  { root, env }: Repository,
  [program = "", ...args]: string[],
  more?: Environment,
): Promise<string> {
  const { ok, bytes } = await exec(program, args, { cwd: root, env: { ...env, ...QUIET, ...more } });
  return ok ? bytes.toString().trim() : "";
}

/** Calls a forge's API through its own program, which holds the login. Both take the same arguments. */
export async function callApi(
  { root, env }: Repository,
  { program, host, tokens }: { program: "gh" | "glab"; host: string; tokens: Environment },
  method: string,
  endpoint: string,
  body?: object,
): Promise<string> {
  const sends = body ? ["--input=-", "--header=Content-Type: application/json"] : [];
  const args = ["api", endpoint, `--hostname=${host}`, `--method=${method}`, ...sends];
  const options = { cwd: root, env: { ...env, ...QUIET, ...tokens }, input: JSON.stringify(body) };
  const { ok, missing, bytes, tail } = await exec(program, args, options);
  if (missing) fail("NOT_CONFIGURED", `${program} is not installed.`);
  return ok ? bytes.toString() : fail("INVALID_STATE", `A request to ${host} failed: ${tail}`);
}
