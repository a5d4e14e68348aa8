import { OpenMatesError, type Session } from "@openmates/sdk";
import { openSession } from "../session/open.ts";
import type { ClientOptions } from "../session/options.ts";
import { checkAgents } from "./agents.ts";
import { checkAssistant } from "./assistant.ts";
import { checkCopies, checkKeyChange, checkKeys, checkProjects } from "./board.ts";
import { checkBridges } from "./bridges.ts";
import { type Check, type DoctorOptions, type DoctorReport, type Finding, finding } from "./check.ts";

/** In the order in which they are shown. */
const CHECKS: Record<string, Check> = {
  keys: checkKeys,
  projects: checkProjects,
  "key change": checkKeyChange,
  copies: checkCopies,
  agents: checkAgents,
  assistant: checkAssistant,
  bridges: checkBridges,
};

function faultOf(name: string, error: unknown): Finding {
  if (!(error instanceof OpenMatesError)) throw error;
  return finding(name, "fault", error.message, error);
}

function report(checks: Finding[]): DoctorReport {
  return { ok: checks.every(({ status }) => status !== "fault"), checks };
}

export async function examine(session: Session, options: DoctorOptions = {}): Promise<DoctorReport> {
  const findings: Finding[] = [];
  for (const [name, check] of Object.entries(CHECKS)) {
    findings.push(...(await check(session, options).catch((error) => [faultOf(name, error)])));
  }
  return report(findings);
}

/** As `examine`, where a state folder or key store that does not open is a finding too. */
export async function examineComputer(options?: ClientOptions & DoctorOptions): Promise<DoctorReport> {
  let session: Session;
  try {
    session = await openSession(options);
  } catch (error) {
    return report([faultOf("keys", error)]);
  }
  return examine(session, options).finally(() => session.close());
}
