import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { isatty } from "node:tty";
import { OpenMatesError } from "@openmates/sdk";
import type { Env } from "./state-folder.ts";

const SERVICE = "openmates-tasks";
const UNATTENDED_WAIT_MS = 10_000;
/** Long enough to type a password into the keychain's own prompt. */
const ATTENDED_WAIT_MS = 30_000;

// keytar runs in a process of its own. A call that waits on a prompt nobody sees cannot be cancelled, and Node
// cannot even exit until it returns. The secret travels by pipe, since arguments are visible to every user.
const CALL_KEYTAR = `
const [keytar, method, ...args] = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
(async () => ({ value: await require(keytar)[method](...args) }))()
  .catch((error) => ({ error: error.message.split("\\n")[0] }))
  .then((reply) => process.stdout.write(JSON.stringify(reply)));
`;

function unavailable(reason: string): OpenMatesError {
  return new OpenMatesError("KEYSTORE_UNAVAILABLE", `The system keychain is locked or unavailable (${reason}).`);
}

let hasHung = false;

function call(env: Env, method: string, ...args: string[]): Promise<unknown> {
  const timeout = isatty(0) ? ATTENDED_WAIT_MS : UNATTENDED_WAIT_MS;
  return new Promise((resolve, reject) => {
    const request = JSON.stringify([createRequire(import.meta.url).resolve("keytar"), method, SERVICE, ...args]);
    const child = spawn(process.execPath, ["-e", CALL_KEYTAR], {
      env: { ...env, NODE_OPTIONS: undefined, NODE_EXTRA_CA_CERTS: undefined, ELECTRON_RUN_AS_NODE: "1" },
      stdio: ["pipe", "pipe", "ignore"],
      timeout,
      killSignal: "SIGKILL",
      windowsHide: true,
    });
    let reply = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      reply += text;
    });
    // A child that dies early is reported once, on `close`.
    child.stdin.on("error", () => {}).end(request);
    child.on("error", (error) => reject(unavailable(error.message)));
    child.on("close", (status, signal) => {
      hasHung = child.killed;
      if (child.killed) return reject(unavailable(`no answer in ${timeout / 1000} seconds`));
      if (status !== 0 || !reply) return reject(unavailable(`its library ended with ${signal ?? status}`));
      const { value, error } = JSON.parse(reply);
      if (error === undefined) resolve(value);
      else reject(unavailable(error));
    });
  });
}

export async function readSecret(env: Env, account: string): Promise<string> {
  const secret = await call(env, "getPassword", account);
  // A locked keyring answers just as if the entry were not there.
  if (typeof secret !== "string") throw unavailable(`it did not give out the entry ${SERVICE}/${account}`);
  return secret;
}

export async function writeSecret(env: Env, account: string, secret: string): Promise<void> {
  await call(env, "setPassword", account, secret);
  if ((await readSecret(env, account)) !== secret) throw unavailable("it did not keep what it was given");
}

/** Says whether the keychain took it. One that has just hung is not waited for again. */
export async function offerSecret(env: Env, account: string, secret: string): Promise<boolean> {
  if (hasHung) return false;
  return writeSecret(env, account, secret).then(
    () => true,
    () => false,
  );
}

export async function deleteSecret(env: Env, account: string): Promise<void> {
  await call(env, "deletePassword", account);
}
