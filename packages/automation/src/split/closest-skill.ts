import { fold } from "@openmates/sdk";
import type { Skill } from "../results/skills.ts";

const COMMON = new Set(
  "and any are can for from has into its not that the then this use when with you your".split(" "),
);
const STEM = 5;
/** A word of the name, or two of the description. */
const LEAST_SCORE = 2;

function stems(text: string): Set<string> {
  const words = (fold(text).match(/[\p{L}\p{N}]{3,}/gu) ?? []).filter((word) => !COMMON.has(word));
  return new Set(words.map((word) => word.replace(/(?<=.{3})(ing|ed|es|s|e)$/, "").slice(0, STEM)));
}

/** The skill that shares most words with `text`, if any shares enough. */
export function closestSkill(text: string, skills: Pick<Skill, "name" | "description">[]): string | undefined {
  const words = stems(text);
  const shared = (other: string): number => [...stems(other)].filter((stem) => words.has(stem)).length;
  return skills
    .map(({ name, description }) => ({ name, score: LEAST_SCORE * shared(name) + shared(description) }))
    .filter(({ score }) => score >= LEAST_SCORE)
    .sort((a, b) => b.score - a.score)[0]?.name;
}
