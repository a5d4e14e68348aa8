import type { Session } from "@openmates/sdk";
import type { Updates } from "@openmates/web/backend/updates";

/**
 * A tab follows the relay while it is on show, and one tab always does, to send the outbox and to notify. Each follower
 * holds a connection for each project, and over HTTP/1.1 a browser gives all of its tabs only six.
 * @returns The function to tell whether this tab is hidden.
 */
export function followWhileNeeded(session: Session, updates: Updates): (hidden: boolean) => void {
  let [isHidden, isChosen] = [false, false];
  const decide = (): void => updates.setFollowing(session, isChosen || !isHidden);
  // The lock passes to the next tab when this one closes.
  void navigator.locks.request("openmates/follower", () => {
    isChosen = true;
    decide();
    return new Promise(() => {});
  });
  return (hidden) => {
    isHidden = hidden;
    decide();
  };
}
