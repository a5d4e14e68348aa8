import { LogIn, LogOut, Plus } from "lucide-preact";
import { can, channel } from "../data/connection.ts";
import { loadProjects, pathTo, project, projects } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { navigate, route } from "../data/route.ts";
import { askForm, DialogBody, openDialog } from "../ui/dialog.tsx";
import { Input, TextArea } from "../ui/form.tsx";
import { Initial } from "../ui/parts.tsx";
import { menu, type Option } from "../ui/picker.tsx";
import { SCREENS } from "./screens.ts";

async function enter(projectId: string): Promise<void> {
  await loadProjects();
  navigate(pathTo("tasks", projectId));
}

async function createProject(): Promise<void> {
  const fields = <Input label="Name" name="name" required />;
  const created = await askForm(
    { title: "New project", text: "A project has its own tasks, members and keys.", fields, action: "Create" },
    ({ name = "" }) => act("projects.create", { name }),
  );
  if (created) await enter(created.project_id);
}

function showPending(confirmation: string | null): Promise<unknown> {
  return openDialog({ label: "Asked to join" }, (close) => (
    <DialogBody title="Asked to join" close={close} closeLabel="Done">
      <p class="muted">
        The project appears once the inviter has admitted you. If the inviter asks you for a code, give them this one:
      </p>
      <pre class="code">{confirmation}</pre>
    </DialogBody>
  ));
}

async function joinProject(): Promise<void> {
  const fields = (
    <>
      <TextArea label="Invitation code" name="code" class="mono" required />
      <Input label="Your name, as its members will see it" name="name" />
    </>
  );
  const joined = await askForm({ title: "Join a project", fields, action: "Join" }, ({ code = "", name }) =>
    act("projects.join", { code, name: name || undefined }),
  );
  if (joined?.project) await enter(joined.project.project_id);
  else if (joined) await showPending(joined.confirmation_code);
}

export function projectOptions(): Option<() => unknown>[] {
  const screen = SCREENS.find(({ path, icon }) => icon && path === route.value.screen)?.path ?? "overview";
  return [
    ...(projects.value ?? [])
      .toSorted((a, b) => Number(a.archived) - Number(b.archived))
      .map(({ project_id, name, archived }) => ({
        hint: archived && "Archived",
        label: name,
        icon: <Initial name={name} square />,
        checked: project_id === project.value?.project_id,
        value: () => navigate(pathTo(screen, project_id)),
      })),
    ...(can("projects.create") ? [{ label: "New project", icon: <Plus />, value: createProject }] : []),
    { label: "Join a project", icon: <LogIn />, value: channel.join ?? joinProject },
    ...(channel.signOut ? [{ label: "Sign out", icon: <LogOut />, value: channel.signOut }] : []),
  ];
}

export function switchProject(anchor?: Element): Promise<void> {
  return menu({ label: "Switch project", anchor, useOptions: projectOptions });
}
