import { utf8 } from "@openmates/sdk";
import type { SkillFile } from "../computer/local-runner.ts";
import { MANIFEST } from "../records/skill-layout.ts";

export const READY_MADE: Record<string, { description: string; steps: string[] }> = {
  "fix-bug": {
    description:
      "Find the cause of a bug, crash or failing test and fix it, with a test that guards against its return.",
    steps: [
      "Reproduce the fault. If you cannot, say what you tried and ask for what is missing.",
      "Write a test that fails because of it.",
      "Trace it to its cause and fix that, not the symptom. Look for the same mistake nearby.",
      "Run the new test and the project's checks.",
      "Report the cause, the fix and how you verified it.",
    ],
  },
  "write-tests": {
    description: "Add tests for behaviour that has none, in the project's own test framework and style.",
    steps: [
      "Read the code and its existing tests, and list the behaviour that users depend on.",
      "Test through public interfaces: the usual case, the limits, and bad input.",
      "Break the code for a moment to see each new test fail, then restore it.",
      "If a test exposes a bug, report it. Do not make the wrong result the expected one.",
    ],
  },
  "review-code": {
    description:
      "Review a change or part of the code for bugs, security faults and needless complexity, without editing it.",
    steps: [
      "Work out what the code is meant to do, and read its callers.",
      "Look for wrong results, lost data, unchecked input, races and missing tests.",
      "Confirm each finding by running or tracing it, and drop those that you cannot.",
      "Report them, the worst first, each with its file, line, effect and a suggested fix. Change no files.",
    ],
  },
  "update-dependencies": {
    description: "Update the project's dependencies and lockfile, and mend what the updates break.",
    steps: [
      "List what is outdated, with the project's own package manager.",
      "Take patch and minor updates together. Take a major one only if the task asks for it, after reading its changelog.",
      "Run the project's checks. Mend what broke, or hold that package back and say why.",
      "Report each old and new version, and what you left.",
    ],
  },
  "update-docs": {
    description: "Bring the README and other documentation in line with what the code does now.",
    steps: [
      "Compare the documentation with the code and its recent changes.",
      "Run the commands and examples that it shows.",
      "Correct what is wrong, add what a user needs, and remove what no longer holds.",
      "Keep its voice and layout, and change no code.",
    ],
  },
};

export function readyMadeFiles(name: string): SkillFile[] | undefined {
  const skill = Object.hasOwn(READY_MADE, name) ? READY_MADE[name] : undefined;
  if (!skill) return undefined;
  const steps = skill.steps.map((step, index) => `${index + 1}. ${step}\n`).join("");
  const text = `---\nname: ${name}\ndescription: ${skill.description}\n---\n\n${steps}`;
  return [{ path: MANIFEST, bytes: utf8(text), executable: false }];
}
