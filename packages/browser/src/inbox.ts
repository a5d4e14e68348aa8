import { inboxOperations } from "@openmates/automation/operations/inbox";
import { callOperation, type Inbox, type Session } from "@openmates/sdk";

/** The inbox for a program that reads it by itself. A bundle that calls only this holds no other operation. */
export function glanceAtInbox(session: Session, project?: string): Promise<Inbox> {
  return callOperation(session, inboxOperations.inbox, { project }, { refreshing: true }) as Promise<Inbox>;
}
