import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cleanUp } from "../bench/harness.ts";
import { soakLanding } from "../soak/landing.ts";
import { checkLanding } from "../soak/landing-check.ts";
import { lacksPrograms, SANDBOX } from "./support/needs.ts";

describe.skipIf(lacksPrograms("git", "ps", ...SANDBOX))(
  "two runners that share a base, are killed, and race a person",
  () => {
    let seen: Awaited<ReturnType<typeof soakLanding>>;
    beforeAll(async () => {
      seen = await soakLanding({ seed: 1, runners: 2, tasks: 6 });
    }, 200_000);
    afterAll(cleanUp);

    test("the base is never red, and all work lands once, in order, on one approval of its commit", () => {
      expect(checkLanding(seen)).toEqual([]);
      // One of each conflicting pair went back.
      expect(seen.approvals).toHaveLength(8);
      expect(Math.min(seen.kills, seen.pushes)).toBeGreaterThan(0);
    });

    const withWork = ({ commits }) => commits.filter(({ tasks }) => tasks.length > 0);
    test.for([
      ["red", ({ commits }) => Object.assign(commits[1], { passes: false })],
      ["unfinished", ({ tasks }) => Object.assign(tasks[0], { status: "failed" })],
      ["lost", (all) => withWork(all)[0].tasks.pop()],
      ["doubled", ({ sharedLines, sharing }) => sharedLines.push(sharing[0])],
      ["approved twice", ({ approvals }) => approvals.push(approvals.at(-1))],
      ["out of order", ({ commits }) => commits.reverse()],
      ["stray commit", ({ commits }) => commits.push({ passes: true, tasks: [] })],
    ])("the checker reports a planted fault: %s", ([kind, plant]) => {
      const planted = structuredClone(seen);
      plant(planted);
      expect(checkLanding(planted).map((violation) => violation.kind)).toContain(kind);
    });
  },
);
