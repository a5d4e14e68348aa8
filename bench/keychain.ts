import { openSession } from "../packages/host/src/index.ts";
import {
  type BenchOptions,
  EMPTY_NODE,
  milliseconds,
  newUserEnv,
  openmates,
  printTable,
  race,
  run,
} from "./harness.ts";

/** What the keychain adds to a command. It uses the keychain of whoever runs it, and takes its entry out again. */
export async function benchKeychain({ runs }: BenchOptions): Promise<void> {
  const file = newUserEnv();
  const { DBUS_SESSION_BUS_ADDRESS, HOME } = process.env;
  const keychain = { ...newUserEnv(), DBUS_SESSION_BUS_ADDRESS, HOME, OPENMATES_KEYSTORE: "keychain" };
  try {
    run(openmates(keychain, "whoami"));
  } catch {
    return console.log("\nThere is no unlocked keychain here, so its cost was not timed.");
  }
  const create = (env: typeof file) => () => openmates(env, "tasks", "create", "Check the retry");
  const [node, ...times] = (await race(runs, [() => EMPTY_NODE, create(file), create(keychain)])) as [
    number,
    number,
    number,
  ];
  const rows = times.map((time, index) => [
    index ? "keychain" : "file",
    milliseconds(time),
    `${(time / node).toFixed(2)}×`,
  ]);
  printTable("`create`, by key store", ["key store", "ms", "× `node -e 0`"], rows);
  const session = await openSession({ env: keychain });
  await session.platform.keyStore.destroy();
  await session.close();
}
