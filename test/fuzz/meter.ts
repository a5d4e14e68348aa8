import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { scratchFolder } from "../support/scratch.ts";

export const MIB = 2 ** 20;

/** `env` caps a program's heap, and has it say at its exit what it used. */
export function newMeter() {
  const folder = scratchFolder();
  const [usage, script] = [join(folder, "usage.json"), join(folder, "meter.cjs")];
  const report = `require("node:fs").writeFileSync(${JSON.stringify(usage)}, JSON.stringify(process.resourceUsage()))`;
  writeFileSync(script, `process.on("exit", () => ${report});`);
  return {
    env: { NODE_OPTIONS: `--max-old-space-size=96 --require ${JSON.stringify(script)}` },
    /** @param mayHold - Bytes of input that it must read before it can tell. */
    expectLittleUsed(mayHold = 0) {
      const { maxRSS, userCPUTime } = JSON.parse(readFileSync(usage, "utf8"));
      rmSync(usage);
      expect(maxRSS * 1024).toBeLessThan(200 * MIB + mayHold);
      expect(userCPUTime).toBeLessThan(5_000_000);
    },
  };
}

export function* endless() {
  for (const chunk = Buffer.alloc(MIB, "a"); ; ) yield chunk;
}
