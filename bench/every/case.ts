import type * as z from "zod/mini";
import type { Client, Operations } from "../../packages/host/src/index.ts";
import type { Computer } from "./computer.ts";
import type { Scene } from "./scene.ts";

/**
 * What an operation's time may depend on.
 * - `task`: it works on a single task, so its time stays flat and its command within the limit.
 * - `fixed`: it does some other work that is the same at any size.
 * - `rows`: it gives a row for each task, or for a share of them.
 * - `project`: it has to go through the whole project.
 */
export type Job = "task" | "fixed" | "rows" | "project";

export type Values = Record<string, unknown>;
export type NoInput = Record<string, never>;

export interface Case<Input = Values> {
  job: Job;
  /** Prepares one turn, untimed, and gives the operation's input. `client` is the owner's. */
  input?(scene: Scene, client: Client): Input | Promise<Input>;
  /** The computer that makes the call, if not the owner's. */
  on?(scene: Scene): Computer | Promise<Computer>;
  /** Takes back, untimed, what would get in the way of the next turn or slow later cases. */
  after?(scene: Scene, client: Client, input: Input): unknown;
  /** The command's values, where they are not the operation's. */
  command?(input: Input): Values;
  /** For an operation that does not end by itself: the clock stops with this, and then the operation is stopped. */
  until?(scene: Scene): Promise<unknown>;
  /** The embedded relay cannot do it. */
  shared?: true;
  /** It can be done only once in a scene. */
  once?: true;
}

export type Cases = {
  [Name in keyof Operations]?: Case<z.input<z.ZodMiniObject<ReturnType<Operations[Name]["input"]>>>>;
};
