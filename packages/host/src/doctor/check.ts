import type { NextStep, Session } from "@openmates/sdk";

/** The outcome of one of `doctor`'s checks. */
export interface Finding {
  /** What was checked, such as `keys` or `project website`. */
  name: string;
  /** A `note` is worth knowing, and nothing is broken. */
  status: "ok" | "note" | "fault";
  /** What was found. */
  message: string;
  /** What to do about it outside this program, unless the message says. */
  fix: string | null;
  /** The operation that mends it, or says more. */
  next?: NextStep;
}

/** What `doctor` found. */
export interface DoctorReport {
  /** False if any check found a fault. */
  ok: boolean;
  /** Every finding, good or bad. */
  checks: Finding[];
}

export interface DoctorOptions {
  tryModel?: boolean;
}

/** An `OpenMatesError` that a check throws is reported as a fault. */
export type Check = (session: Session, options: DoctorOptions) => Promise<Finding[]>;

export type Remedy = Partial<Pick<Finding, "fix" | "next">>;

export function finding(name: string, status: Finding["status"], message: string, remedy: Remedy = {}): Finding {
  return { name, status, message, fix: remedy.fix ?? null, next: remedy.next };
}
