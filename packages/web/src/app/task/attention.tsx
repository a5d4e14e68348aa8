import { Bell, BellOff } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { act, useQuery } from "../data/query.ts";
import { Button } from "../ui/parts.tsx";
import type { ShownTask } from "./properties.tsx";

/** Marks a task as read while its page can be seen, and so whatever comes to it meanwhile. */
export function useMarkAsRead(id: string): void {
  const { data: task } = useQuery("tasks.show", { id, peek: true });
  useEffect(() => {
    if (!task?.unread) return;
    const mark = (): unknown => document.hidden || act("inbox.read", { id: task.task_id });
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [task]);
}

export function FollowButton({ task: { task_id: id, following } }: { task: ShownTask }): JSX.Element {
  return (
    <Button
      class="small ghost"
      icon={following ? BellOff : Bell}
      onClick={() => act(following ? "tasks.unfollow" : "tasks.follow", { id })}
    >
      {following ? "Unfollow" : "Follow"}
    </Button>
  );
}
