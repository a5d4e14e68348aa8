import type { ChildProcess, SpawnOptions } from "node:child_process";
import spawn from "cross-spawn";
import { commandFor } from "../sandbox/find-program.ts";
import type { Environment } from "../system/environment.ts";

/** As Node's `spawn`, which on Windows neither finds nor starts a program that is installed as a batch file. */
export function startProgram(name: string, args: string[], options: SpawnOptions & { env: Environment }): ChildProcess {
  const [program, ...first] = commandFor(name, options.env);
  // No quoting takes a line break through `cmd.exe`.
  const passed = /\.(bat|cmd)$/i.test(program) ? args.map((arg) => arg.replace(/[\r\n]+/g, " ")) : args;
  return spawn(program, [...first, ...passed], options);
}
