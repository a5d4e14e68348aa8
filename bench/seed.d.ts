import { type Intent } from "../packages/host/src/index.ts";
import type { SampleTask } from "./corpus.ts";
import type { Env } from "./harness.ts";
/** Writes intents to a user's default project, `perCommit` at a time. */
export declare function writeIntents(env: Env, intents: Intent[], perCommit?: number): Promise<void>;
export declare function createIntents(tasks: SampleTask[]): Extract<Intent, {
    type: "create";
}>[];
export declare function seedTasks(env: Env, tasks: SampleTask[]): Promise<void>;
