import type { Session } from "@openmates/sdk";

export interface Finding {
  name: string;
  /** A `note` is worth knowing, and nothing is broken. */
  status: "ok" | "note" | "fault";
  message: string;
  /** How to mend it, unless the message says. */
  fix: string | null;
}

export interface DoctorReport {
  /** False if any check found a fault. */
  ok: boolean;
  checks: Finding[];
}

/** An `OpenMatesError` that a check throws is reported as a fault. */
export type Check = (session: Session) => Promise<Finding[]>;

export function finding(name: string, status: Finding["status"], message: string, fix: string | null = null): Finding {
  return { name, status, message, fix };
}
