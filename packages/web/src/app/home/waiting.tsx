import type { Inbox } from "@openmates/sdk";
import {
  CalendarX,
  CheckCheck,
  CircleAlert,
  Eye,
  KeyRound,
  LaptopMinimal,
  type LucideIcon,
  MessageCircleQuestion,
  Moon,
  ShieldQuestion,
  Undo2,
} from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { pathTo } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { reviewRemoval } from "../project/removed-device.tsx";
import { watchRun } from "../runs/watched.ts";
import { Kind, Named } from "../ui/entry.tsx";
import { dotted, inWords } from "../ui/format.ts";
import { Empty, More, Note, Problem, Section, Time } from "../ui/parts.tsx";

const FIRST_ITEMS = 8;

const KINDS: Record<string, [name: string, icon: LucideIcon, tone: string]> = {
  review: ["Review", Eye, "note"],
  question: ["Question", MessageCircleQuestion, "warn"],
  run_approval: ["Run approval", ShieldQuestion, "warn"],
  run_failed: ["Failed run", CircleAlert, "bad"],
  queue_paused: ["Queue paused", CircleAlert, "bad"],
  removed_device: ["Removed device", LaptopMinimal, "warn"],
  rejected: ["Sent back", Undo2, "warn"],
  overdue: ["Overdue", CalendarX, "bad"],
  quiet_claim: ["Gone quiet", Moon, ""],
};

type Waits = Inbox["items"][number] & { run_id?: string; device_ids?: string[] };

function Item({ item, showProject }: { item: Waits; showProject: boolean }): JSX.Element {
  const { kind, short_id, task_id, project_id, run_id, device_ids } = item;
  const [name, icon, tone] = KINDS[kind] ?? [inWords(kind), CircleAlert, "warn"];
  const task = short_id ?? task_id;
  const screen = task ? `${kind === "review" || kind === "queue_paused" ? "review" : "task"}/${task}` : "overview";
  const content = (
    <>
      <Kind icon={icon} tone={tone} />
      <span class="grow">
        <Named id={short_id} title={item.title} />
        <span class="muted clip">{dotted(name, item.detail?.slice(0, 300))}</span>
      </span>
      {showProject && <span class="chip">{item.project}</span>}
      <Time at={item.since} />
    </>
  );
  return (
    <li>
      {device_ids ? (
        <button type="button" class="entry" onClick={() => reviewRemoval(device_ids)}>
          {content}
        </button>
      ) : (
        <a class="entry" href={pathTo(screen, project_id)} onClick={() => run_id && watchRun(run_id, project_id)}>
          {content}
        </a>
      )}
    </li>
  );
}

/** @param props.only - A project, in place of all. */
export function Waiting({ only }: { only?: string }): JSX.Element {
  const [most, setMost] = useState(FIRST_ITEMS);
  const { data, error } = useQuery("inbox", { project: only, limit: most }, { lazy: true, keep: true });
  const { items = [], total = 0 } = data ?? {};
  return (
    <Section title="Waiting for you" count={total}>
      <Problem error={error} />
      {data?.errors.map(({ project, message }) => (
        <Problem key={project} error={{ message: `${project}: ${message}` }} />
      ))}
      {items.length > 0 && (
        <ul class="rows">
          {items.map((item) => (
            <Item key={`${item.kind} ${item.task_id ?? item.title}`} item={item} showProject={!only} />
          ))}
        </ul>
      )}
      <More when={total > most} class="small" onClick={() => setMost(most * 5)} />
      {data && items.length === 0 && (
        <Empty icon={CheckCheck} title="Nothing is waiting for you">
          Reviews, questions from agents, failed runs and overdue work appear here.
        </Empty>
      )}
      <Note tone="note" icon={KeyRound} text={data?.recovery?.message} next={data?.recovery?.next} />
    </Section>
  );
}
