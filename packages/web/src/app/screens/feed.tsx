import { displayId } from "@openmates/protocol/vocabulary";
import type { FeedItem } from "@openmates/sdk";
import { Newspaper } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { pathTo } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { params, setParams, withParams } from "../data/route.ts";
import { Actor } from "../task/activity.tsx";
import { Named } from "../ui/entry.tsx";
import { StatusIcon } from "../ui/marks.tsx";
import { Button, Empty, More, Page, Problem, Tabs, Time } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";
import { withStatusName } from "../ui/vocabulary.ts";

const FIRST_TASKS = 30;
const SPANS = { today: "Today", yesterday: "Since yesterday", "7d": "A week" };

function useAuthors(typed: string) {
  const members = useQuery("projects.members", {}).data?.members ?? [];
  const names = [...new Set([...members.map(({ name }) => name), "codex", "claude-code", ...(typed ? [typed] : [])])];
  return [{ value: "", label: "Anyone" }, ...names.map((value) => ({ value, label: value }))];
}

async function chooseAuthor(anchor: Element): Promise<void> {
  const by = await pick({ label: "By", anchor, useOptions: useAuthors });
  if (by !== undefined) setParams({ by });
}

function Story({ item }: { item: FeedItem }): JSX.Element {
  const { task_id, short_id, status, title, project_id } = item;
  const heading = <Named id={displayId(item)} title={title} />;
  return (
    <li class="stack raised comment">
      <header>
        {status && <StatusIcon status={status} />}
        {status ? (
          <a class="grow clip" href={pathTo(`task/${short_id ?? task_id}`, project_id)}>
            {heading}
          </a>
        ) : (
          <span class="grow clip">{heading}</span>
        )}
        <span class="chip">{item.project}</span>
      </header>
      {item.earlier > 0 && <p class="muted">And {item.earlier} earlier</p>}
      {item.events.map((event) => (
        <p class="row">
          <span class="grow">
            <Actor {...event} /> {event.type === "updated" ? withStatusName(event.text) : event.text}
          </span>
          <Time at={event.created_at} />
        </p>
      ))}
    </li>
  );
}

export default function Feed(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_TASKS);
  const [since, by] = [params.value.get("since") ?? "yesterday", params.value.get("by") ?? undefined];
  const { data, error } = useQuery("feed", { project: undefined, since, by, limit }, { lazy: true, keep: true });
  const tabs = Object.entries(SPANS).map(([span, title]) => ({
    title,
    href: withParams({ since: span }),
    current: span === since,
  }));
  return (
    <Page title="Feed" above="">
      <div class="row wrap">
        <Tabs label="Since" tabs={tabs} />
        <Button class="small" onClick={chooseAuthor}>
          By {by ?? "anyone"}
        </Button>
      </div>
      <Problem error={error} />
      {data?.errors.map(({ project, message }) => (
        <Problem key={project} error={{ message: `${project}: ${message}` }} />
      ))}
      {data?.items.length === 0 && <Empty icon={Newspaper} title="Nothing has happened in that time" />}
      <ol class="stack timeline">
        {data?.items.map((item) => (
          <Story key={`${item.project_id} ${item.task_id ?? item.events[0]?.text}`} item={item} />
        ))}
      </ol>
      <More when={data && !data.complete} onClick={() => setLimit(limit * 3)} />
    </Page>
  );
}
