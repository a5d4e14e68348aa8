import type { AnchorHTMLAttributes, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { isTouch } from "../phone/screen.ts";
import { Progress } from "../runs/progress.tsx";
import { Chips, Holder, PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { type Item, nameOf, taskPath, workingAgent } from "../ui/vocabulary.ts";
import { ChipRow } from "./chip-row.tsx";
import { taskMenu } from "./commands.tsx";
import { handOverFocus, reclaimFocus } from "./focus.ts";
import { selectUpTo } from "./lanes.ts";
import { selected, shownTasks, targets, toggleSelected } from "./selection.ts";

type LinkProps = { task: Item; class?: string } & Omit<AnchorHTMLAttributes<HTMLAnchorElement>, "class" | "role">;

/** A task's link that can be selected, has a menu, and answers to shortcuts. */
export function TaskLink({ task, class: name, children, ...rest }: LinkProps): JSX.Element {
  const element = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    shownTasks.set(element.current as HTMLElement, task);
    reclaimFocus(element.current as HTMLElement);
  }, [task]);
  useLayoutEffect(() => {
    const own = element.current as HTMLElement;
    return () => handOverFocus(own);
  }, []);
  const isSelected = selected.value.has(task.task_id);
  return (
    <a
      {...rest}
      ref={element}
      href={taskPath(task)}
      class={`${name} ${isSelected ? "selected" : ""}`}
      data-task={task.task_id}
      onClick={(event) => {
        // A finger has no Shift, so once a card is selected a tap selects more.
        const isTap = isTouch.value && event.detail > 0 && selected.value.size > 0;
        if (!event.shiftKey && !isTap) return;
        event.preventDefault();
        if (isSelected || !event.shiftKey) toggleSelected(task);
        else void selectUpTo(task, event.currentTarget.closest("[data-lane]"));
      }}
      onContextMenu={(event) => {
        if (!canWrite.value) return;
        event.preventDefault();
        void taskMenu(isSelected ? targets() : [task], element.current);
      }}
    >
      {children}
      {isSelected && <span class="unseen">selected</span>}
    </a>
  );
}

export function TaskCard({ showStatus, ...props }: LinkProps & { showStatus?: boolean }): JSX.Element {
  const { task } = props;
  return (
    <TaskLink {...props} class={`raised card ${props.class ?? ""}`}>
      <span class="row">
        {showStatus && <StatusIcon status={task.status} named />}
        <span class="task-id">{nameOf(task)}</span>
        {workingAgent(task) && <Progress task={task} />}
        <Holder task={task} />
      </span>
      <span class={`card-title ${task.blocked_reason ? "one-line" : ""}`} dir="auto">
        {task.title}
      </span>
      {task.blocked_reason && <span class="card-reason clip">{task.blocked_reason.slice(0, 200)}</span>}
      <ChipRow>
        <PriorityIcon priority={task.priority} named />
        <Chips task={task} />
      </ChipRow>
    </TaskLink>
  );
}
