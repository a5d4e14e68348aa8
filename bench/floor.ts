import { createRequire } from "node:module";
import { resolve } from "node:path";
import {
  against,
  type BenchOptions,
  EMPTY_NODE,
  type Invocation,
  milliseconds,
  newUserEnv,
  openmates,
  printTable,
  race,
  run,
  scratchFolder,
  serveRelay,
} from "./harness.ts";

/** The SQLite driver's own binary, so that the bare script spends nothing on finding it. */
function sqliteBinary(): string {
  const require = createRequire(resolve("package.json"));
  require("@photostructure/sqlite");
  return Object.keys(require.cache).find((file) => /sqlite.*\.node$/.test(file)) as string;
}

/** How much of a write's time no program in Node could save. */
export async function benchFloor({ runs }: BenchOptions): Promise<void> {
  const relay = await serveRelay();
  const [embedded, distant] = [newUserEnv(), newUserEnv()];
  run(openmates(distant, "relay", "use", relay.url, "--token", relay.token));
  const bare = (...args: string[]): Invocation => ({
    ...EMPTY_NODE,
    args: [resolve("bench/bare-write.cjs"), sqliteBinary(), scratchFolder(), ...args],
  });
  const contenders = {
    "`node -e 0`": EMPTY_NODE,
    "a bare write to two SQLite files": bare(),
    "`create`, embedded": openmates(embedded, "tasks", "create", "Check the retry"),
    "a bare write with two requests that the relay only answers": bare(relay.url),
    "`create`, over HTTP": openmates(distant, "tasks", "create", "Check the retry"),
  };
  const times = await race(
    4 * runs,
    Object.values(contenders).map((invocation) => () => invocation),
  );
  const rows = Object.keys(contenders).map((name, index) => {
    const time = times[index] as number;
    return [name, milliseconds(time), against(time / (times[0] as number), undefined, "×")];
  });
  printTable("The floor under a write", ["", "ms", "× `node -e 0`"], rows);
  await relay.stop();
}
