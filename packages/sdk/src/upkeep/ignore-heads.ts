import { findAccountLog } from "../account/account-log.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { ignoreDisputes } from "../sync/disputes.ts";

/** Lets this device go on in spite of the heads that are in dispute now, and says whose they are. */
export async function ignoreHeads(session: Session, projects: Project[], withAccount: boolean): Promise<void> {
  const account = withAccount ? await findAccountLog(session) : undefined;
  for (const { local, name } of account ? [account, ...projects] : projects) {
    const names = await local.write(ignoreDisputes, { durable: true });
    if (names.length === 0) continue;
    session.notify(
      "warning",
      `In ${name}, this device no longer stops for heads that are signed by ${names.join(", ")}.`,
    );
  }
}
