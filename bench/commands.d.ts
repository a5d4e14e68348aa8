import { type BenchOptions } from "./harness.ts";
/** Whole commands of the built CLI on the embedded relay, beside `node -e 0` and the peers that are installed. */
export declare function benchCommands({ sizes, runs }: BenchOptions): Promise<void>;
