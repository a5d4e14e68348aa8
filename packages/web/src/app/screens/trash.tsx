import { displayId } from "@openmates/protocol/vocabulary";
import { Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inBrowser } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { showDone } from "../data/toasts.ts";
import { currentFilter } from "../tasks/filters.tsx";
import { ERASING, hasTrash, undelete } from "../tasks/trash.ts";
import { confirmLoss } from "../ui/dialog.tsx";
import { Named } from "../ui/entry.tsx";
import { StatusIcon } from "../ui/marks.tsx";
import { Command } from "../ui/message.tsx";
import { Button, Content, Empty, More, Page, Problem, Section, Time } from "../ui/parts.tsx";
import { SearchBox } from "../ui/toolbar.tsx";
import { type Item, nameOf } from "../ui/vocabulary.ts";

const FIRST_TASKS = 50;

async function erase(task: Item): Promise<void> {
  if (!(await confirmLoss(`Erase ${nameOf(task)}?`, ERASING))) return;
  // Someone may have brought it back while the question stood.
  if (await act("tasks.delete", { id: task.task_id, confirm: true, onlyTrashed: true }))
    showDone(`Erased ${nameOf(task)}.`);
}

function Row({ task }: { task: Item }): JSX.Element {
  const name = nameOf(task);
  return (
    <li class="entry">
      <StatusIcon status={task.status} />
      <span class="grow">
        <Named id={displayId(task)} title={task.title} />
        <span class="muted clip">
          Deleted by {task.deleted_by} · <Time at={task.deleted_at as number} />
        </span>
      </span>
      {canWrite.value && (
        <>
          <Button class="small" label={`Restore ${name}`} onClick={() => undelete([task.task_id])}>
            Restore
          </Button>
          {!inBrowser() && (
            <Button class="small ghost" label={`Erase ${name}`} onClick={() => erase(task)}>
              Erase
            </Button>
          )}
        </>
      )}
    </li>
  );
}

function Nothing({ search }: { search?: string }): JSX.Element {
  return hasTrash.value ? (
    <Empty icon={Trash2} title={search ? "No deleted tasks match" : "The trash is empty"}>
      A deleted task stays here for 30 days, with its comments and files.
    </Empty>
  ) : (
    <Empty icon={Trash2} title="This project has no trash yet">
      Deleting erases at once. When all members have this release, an owner runs <Command name="projects.upgrade" />.
    </Empty>
  );
}

export default function Trash(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_TASKS);
  const { search } = currentFilter();
  const { data, error } = useQuery("tasks.list", { deleted: true, search, limit, total: true }, { keep: true });
  return (
    <Page title="Trash" fill>
      <div class="row toolbar">
        <SearchBox label="Search the trash" />
      </div>
      <Content>
        <Problem error={error} />
        {data?.total === 0 && <Nothing search={search} />}
        {!!data?.total && (
          <Section title="Erased after 30 days" count={data.total}>
            <ul class="rows">
              {data.tasks.map((task) => (
                <Row key={task.task_id} task={task} />
              ))}
            </ul>
            {canWrite.value && inBrowser() && <p class="muted">It takes a computer to erase a task sooner.</p>}
          </Section>
        )}
        <More when={data && !data.complete} onClick={() => setLimit(limit * 3)} />
      </Content>
    </Page>
  );
}
