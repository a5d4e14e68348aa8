import { Activity, House, type LucideIcon, Menu, SquareKanban, SquarePen } from "lucide-preact";
import type { JSX } from "preact";
import { sidebarOpen } from "../data/layout.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { addressOf } from "../data/route.ts";
import { useSync } from "../data/sync.ts";
import { newTask } from "../tasks/create.tsx";
import { shownScreen, waitingCount } from "./sidebar.tsx";

function Place(props: { path: string; title: string; icon: LucideIcon; waiting?: number }): JSX.Element {
  const { path, title, icon: Icon, waiting } = props;
  return (
    <a href={path ? pathTo(path) : addressOf("/")} aria-current={shownScreen() === path && "page"}>
      <Icon />
      {title}
      {!!waiting && (
        <span class="badge">
          {waiting > 99 ? "99+" : waiting} <span class="unseen">waiting</span>
        </span>
      )}
    </a>
  );
}

/** A phone's way about, where a thumb reaches it. The rest of the sidebar is behind Menu. */
export function BottomBar(): JSX.Element {
  const { tone, text } = useSync();
  return (
    <nav class="bottom-bar" aria-label="Places">
      <Place path="" title="Home" icon={House} waiting={waitingCount.value} />
      <Place path="tasks" title="Tasks" icon={SquareKanban} />
      {canWrite.value && (
        <button type="button" onClick={() => newTask()}>
          <SquarePen />
          New task
        </button>
      )}
      <Place path="runs" title="Runs" icon={Activity} />
      <button type="button" class={tone} title={text} onClick={() => (sidebarOpen.value = true)}>
        <Menu />
        Menu
      </button>
    </nav>
  );
}
