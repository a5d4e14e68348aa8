import type { Cli } from "./cli.ts";

export async function askSecret(cli: Cli, prompt: string): Promise<string> {
  const { createInterface } = await import("node:readline/promises");
  // With no output, the terminal is raw and nothing is echoed.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  cli.err.write(`${prompt}: `);
  const { value = "" } = await reader[Symbol.asyncIterator]().next();
  reader.close();
  cli.err.write("\n");
  return value;
}
