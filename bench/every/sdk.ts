import { CASES } from "./cases/all.ts";
import { builtSdk } from "./computer.ts";
import { type Row, rowOf, type Timer, timed } from "./row.ts";
import { TEXT } from "./scene.ts";

function method(name: string): Timer {
  return async ({ computer, input, until }) => {
    const client: unknown = await computer.client();
    const call = name.split(".").reduce((group, word) => (group as Record<string, unknown>)[word], client);
    const stopping = new AbortController();
    let called: Promise<unknown> | undefined;
    const ms = await timed(() => {
      called = (call as (options: object) => Promise<unknown>)({ ...input, signal: stopping.signal });
      return until ? Promise.race([called, until]) : called;
    });
    stopping.abort();
    await called;
    return ms;
  };
}

const OWN_ROWS: Row[] = [
  {
    name: "openClient",
    job: "fixed",
    async turn({ owner }) {
      await owner.close();
      return timed(() => owner.client().then(() => owner.close()));
    },
  },
  {
    // From the start of another client's write to its event.
    name: "watch",
    job: "fixed",
    async turn(scene) {
      const { env, cwd } = scene.owner;
      const [writer, watcher] = [await scene.owner.client(), await builtSdk().openClient({ env, cwd })];
      const stream = watcher.watch();
      await stream.ready;
      const heard = stream[Symbol.asyncIterator]().next();
      const ms = await timed(() =>
        Promise.all([heard, writer.tasks.activity.add(scene.seededTask(), { message: TEXT })]),
      );
      await watcher.close();
      return ms;
    },
  },
];

/** Warm calls to the built SDK, in this process. */
export function sdkRows(): Row[] {
  return [...OWN_ROWS, ...Object.entries(CASES).map(([name, own]) => rowOf(name, name, own, method(name)))];
}
