import { Bookmark, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite, pathTo, project } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { navigate, params, route } from "../data/route.ts";
import { showDone, showError } from "../data/toasts.ts";
import { askForm, confirm } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";
import { Button, IconButton } from "../ui/parts.tsx";
import { clearFilters, type Filter, isFiltered, queryOf, type SavedView } from "./filter-params.ts";

const useViews = (): SavedView[] => useQuery("views.list", {}, { lazy: true }).data?.views ?? [];
const pathOf = (view: SavedView): string => `${pathTo("tasks")}?${queryOf(view)}`;

/** The name of the view that the tasks on show started from. */
export const openView = (): string | null => (route.value.screen === "tasks" ? params.value.get("saved") : null);

export function ViewLinks(): JSX.Element {
  const views = useViews();
  return (
    <>
      {views.length > 0 && <p class="group">Views</p>}
      {views.map((view) => (
        <a key={view.name} class="row item" href={pathOf(view)} aria-current={view.name === openView() && "page"}>
          <Bookmark />
          <span class="grow clip" dir="auto">
            {view.name}
          </span>
        </a>
      ))}
    </>
  );
}

/** Whether the name is free, is that of the open view, or may be taken from another. */
async function mayTake(name: string): Promise<boolean> {
  const { views } = await call("views.list", {});
  const other = views.find((view) => view.name.toLowerCase() === name.trim().toLowerCase());
  if (!other || other.name === openView()) return true;
  return confirm({
    title: `Replace ${other.name}?`,
    text: "It changes for everyone in the project.",
    action: "Replace",
  });
}

async function save(filter: Filter): Promise<void> {
  const order = { sort: params.value.get("sort") ?? undefined, reverse: params.value.has("reverse") || undefined };
  // The board's search takes in finished tasks.
  const all = filter.all || !!filter.search || undefined;
  const fields = <Input label="Name" name="name" defaultValue={openView() ?? ""} required />;
  const text = "Everyone in the project gets it. Dates in words stay relative, and “you” is whoever looks.";
  const saved = await askForm({ title: "Save the view", text, fields, action: "Save" }, async ({ name = "" }) =>
    (await mayTake(name).catch(showError)) ? act("views.save", { name, ...filter, all, ...order }) : undefined,
  );
  if (saved) navigate(pathOf(saved), { replace: true });
}

async function remove(name: string): Promise<void> {
  // The toast outlasts a switch to another project.
  const own = { name, project: project.value?.project_id };
  const deleted = await act("views.delete", own);
  if (!deleted) return;
  clearFilters();
  showDone(`Deleted the view ${name}.`, { label: "Undo", run: () => act("views.save", { ...own, ...deleted.filter }) });
}

export function ViewControls({ filter }: { filter: Filter }): JSX.Element | null {
  const open = useViews().find(({ name }) => name === openView());
  if (!canWrite.value) return null;
  return (
    <>
      {isFiltered(filter) && (
        <Button class="small ghost" icon={Bookmark} onClick={() => save(filter)}>
          Save view
        </Button>
      )}
      {open && <IconButton icon={Trash2} label={`Delete the view ${open.name}`} onClick={() => remove(open.name)} />}
    </>
  );
}
