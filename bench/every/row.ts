import type { Case, Job, Values } from "./case.ts";
import type { Computer } from "./computer.ts";
import type { Scene } from "./scene.ts";

/** One line of a table. */
export interface Row {
  name: string;
  /** The operation behind it, which `ROWS` may also name. */
  operation?: string;
  job: Job;
  shared?: true;
  once?: true;
  /** Prepares one turn, and gives the milliseconds that its timed part took. */
  turn(scene: Scene): Promise<number>;
}

/** Makes a call through one interface and times it. With `until`, the clock stops there and the call is stopped. */
export type Timer = (call: {
  scene: Scene;
  computer: Computer;
  input: Values;
  until: Promise<unknown> | undefined;
}) => Promise<number>;

export function rowOf(name: string, operation: string, own: Case, time: Timer): Row {
  return {
    ...own,
    name,
    operation,
    async turn(scene) {
      const input = (await own.input?.(scene, await scene.owner.client())) ?? {};
      const computer = (await own.on?.(scene)) ?? scene.owner;
      const ms = await time({ scene, computer, input, until: own.until?.(scene) });
      if (own.after) await own.after(scene, await scene.owner.client(), input);
      return ms;
    },
  };
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
