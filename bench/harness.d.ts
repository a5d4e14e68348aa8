export declare const PROGRAM: string;
export interface BenchOptions {
    sizes: number[];
    /** How often each command is timed. */
    runs: number;
}
export type Env = Record<string, string | undefined>;
export interface Invocation {
    program: string;
    args: string[];
    env: Env;
    cwd?: string;
}
export declare function scratchFolder(): string;
/** A user with an empty state folder. Nothing else is inherited: `NODE_EXTRA_CA_CERTS` alone adds 55 ms to a start. */
export declare function newUserEnv(): Env;
export declare function openmates(env: Env, ...args: string[]): Invocation;
export declare const EMPTY_NODE: Invocation;
/** Runs a program to its end, reading its output through a pipe. It must succeed. */
export declare function run({ program, args, env, cwd }: Invocation): {
    ms: number;
    stdout: Buffer;
    stderr: Buffer;
};
/** Peak resident memory in MB, where GNU time is installed. */
export declare function peakMegabytes({ program, args, ...rest }: Invocation): number | undefined;
export declare function percentile(values: number[], share: number): number;
export declare function median(values: number[]): number;
/** The median time of each contender, after one untimed turn. They take turns, so that noise falls on all alike. */
export declare function race(runs: number, contenders: ((turn: number) => Invocation)[]): number[];
/** The time of each of `runs` calls in this process. */
export declare function timeCalls(runs: number, call: (turn: number) => Promise<unknown>): Promise<number[]>;
export interface BenchRelay {
    url: string;
    token: string;
    pid: number;
    stop(): Promise<void>;
}
/** The built CLI's `relay serve`, in a process of its own on loopback. */
export declare function serveRelay(database?: string, ...flags: string[]): Promise<BenchRelay>;
export declare function milliseconds(ms: number | undefined): string;
/** A figure with its target, and whether it meets it. */
export declare function against(value: number, most: number | undefined, unit: string, digits?: number): string;
export declare function printTable(title: string, headings: string[], rows: (string | number | undefined)[][]): void;
