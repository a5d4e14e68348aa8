import { fail, STATUSES } from "@openmates/protocol";
import * as z from "zod/mini";
import { choice } from "../input/fields.ts";

export const PRIORITIES = ["none", "low", "medium", "high", "urgent"] as const;

/** How urgent a task is. */
export type Priority = (typeof PRIORITIES)[number];

export const BLOCK_CODES = [
  "needs_user_input",
  "waiting_for_approval",
  "missing_credentials",
  "ambiguous_requirement",
  "external_dependency",
  "environment_unavailable",
  "verification_failed",
  "other",
] as const;

/** The kind of reason for which a task is blocked. */
export type BlockCode = (typeof BLOCK_CODES)[number];

export const status = () => choice("status", STATUSES, { canceled: "cancelled" });

/** A name or a number from 0 to 4, as that number. */
export function priority() {
  const aliases = { normal: "medium", ...Object.fromEntries(PRIORITIES.entries()) } as const;
  const named = z.pipe(
    choice("priority", PRIORITIES, aliases),
    z.transform((name) => PRIORITIES.indexOf(name)),
  );
  return z.union([named, z.int().check(z.gte(0), z.lte(4))]);
}

export const LARGEST_ESTIMATE = 1_000_000;

export const estimateNumber = () => z.number().check(z.gte(0), z.lte(LARGEST_ESTIMATE));

/** A number, also as text. `none` gives null. */
export function estimate() {
  const typed = z.transform((text: string): number | null => {
    if (text.trim().toLowerCase() === "none") return null;
    const isNumber = /^\s*(\d+\.?\d*|\.\d+)\s*$/.test(text) && Number(text) <= LARGEST_ESTIMATE;
    return isNumber
      ? Number(text)
      : fail("USAGE", "An estimate is a number from 0 to 1000000 with no unit, such as 3 or 0.5.");
  });
  return z.union([estimateNumber(), z.pipe(z.string(), typed)]);
}

/** Labels are kept as typed, and match whatever their case, outer spaces or Unicode composition. */
export function labelKey(label: string): string {
  return label.trim().toLowerCase().normalize();
}
