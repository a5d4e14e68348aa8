import { useState } from "preact/hooks";

/**
 * Whether what is up for approval has changed since it was first shown, so that the next click must not approve it,
 * and the function that marks it read. Undefined stands for nothing.
 */
export function useUnread(version: string | null | undefined): [unread: boolean, markRead: () => void] {
  const [seen, setSeen] = useState(version);
  if ((seen === undefined) !== (version === undefined)) setSeen(version);
  return [seen !== undefined && version !== undefined && seen !== version, () => setSeen(version)];
}
