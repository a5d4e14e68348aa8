import { useState } from "preact/hooks";

/**
 * Tells whether the content to approve has changed since it was first shown, so that nobody approves it unread.
 * Also returns a function that marks it as read. Pass undefined while there is nothing to approve.
 */
export function useUnread(version: string | null | undefined): [unread: boolean, markRead: () => void] {
  const [seen, setSeen] = useState(version);
  if ((seen === undefined) !== (version === undefined)) setSeen(version);
  return [seen !== undefined && version !== undefined && seen !== version, () => setSeen(version)];
}
