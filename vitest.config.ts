import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["packages/*/test/**/*.test.ts", "test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // Vitest would leave a core idle. More than one for each core starves the suites that start many processes.
    maxWorkers: Math.min(availableParallelism(), 8),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
