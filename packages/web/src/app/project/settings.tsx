import { RULES_VERSION } from "@openmates/protocol/vocabulary";
import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { isOwner, loadProjects, project } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { askForm, confirm } from "../ui/dialog.tsx";
import { Entry, EntryContent } from "../ui/entry.tsx";
import { Input } from "../ui/form.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Problem, Section } from "../ui/parts.tsx";
import { saveEdit } from "../ui/save-edit.tsx";
import { Archive } from "./archive.tsx";

function rename(current: string): Promise<unknown> {
  const fields = <Input label="Name" name="name" defaultValue={current} required />;
  const save = (name?: string) =>
    saveEdit({
      began: current,
      changed: { Name: String },
      read: async () => (await call("projects.settings", {})).settings.name,
      write: () => call("projects.settings", { name }),
    });
  const form = { title: "Rename the project", fields, action: "Rename" };
  return askForm<unknown>(form, ({ name }) => name === current || save(name));
}

function changeKey(current = ""): Promise<unknown> {
  const text = "Ids then read as WEB-12. Those with TASK or an earlier key keep working.";
  const fields = <Input label="Key" name="key" defaultValue={current} placeholder="WEB" />;
  return askForm({ title: "Set the project's key", text, fields, action: "Save" }, ({ key }) =>
    call("projects.settings", { key: key?.trim() || "none" }),
  );
}

function changeAppUrl(current = ""): Promise<unknown> {
  const text =
    "Invitations then come with a link and a QR code. Whoever runs that address can read what its page shows.";
  const fields = (
    <Input label="Address" name="url" inputMode="url" defaultValue={current} placeholder="https://tasks.example.com" />
  );
  return askForm({ title: "Set the app's address", text, fields, action: "Save" }, ({ url }) =>
    call("projects.settings", { appUrl: url?.trim() || "none" }),
  );
}

async function upgrade(): Promise<void> {
  const text =
    "Whoever uses it with an older release must then upgrade openmates-tasks, and their queued changes wait until " +
    "they do. This cannot be undone.";
  const sure = await confirm({ title: "Upgrade the project?", text, action: "Upgrade" });
  if (sure && (await act("projects.upgrade", {}))) await loadProjects();
}

function Rules(): JSX.Element {
  const version = project.value?.rules_version ?? RULES_VERSION;
  if (version >= RULES_VERSION) return <Entry title="Rules" note={`Version ${version}, the newest`} />;
  return (
    <Entry title="Rules" note={`Version ${version}. An owner can upgrade the project, which gives it a trash.`}>
      {isOwner.value && (
        <Button class="small" onClick={upgrade}>
          Upgrade
        </Button>
      )}
    </Entry>
  );
}

export function Settings(): JSX.Element {
  const { data, error } = useQuery("projects.settings", {});
  if (!data) return <Problem error={error} />;
  const { name, key, review, app_url } = data.settings;
  return (
    <Section title="Settings">
      <ul class="rows">
        <Entry title="Name" note={name}>
          {isOwner.value && (
            <Button class="small" onClick={() => rename(name)}>
              Rename
            </Button>
          )}
        </Entry>
        <Entry title="Key" note={`Ids read ${key ?? "TASK"}-12`}>
          {isOwner.value && (
            <Button class="small" label="Change the key" onClick={() => changeKey(key)}>
              Change
            </Button>
          )}
        </Entry>
        <Entry title="App" note={app_url ?? "No address is set, so invitations have no link for phones and browsers"}>
          {isOwner.value && (
            <Button class="small" label="Change the app's address" onClick={() => changeAppUrl(app_url)}>
              Change
            </Button>
          )}
        </Entry>
        <li>
          <label class="entry">
            <EntryContent
              title="Review agents' work"
              note="A task that an AI finishes waits for a person's approval."
            />
            <input
              type="checkbox"
              class="switch"
              checked={review}
              disabled={!isOwner.value}
              onChange={() => act("projects.settings", { review: !review })}
            />
          </label>
        </li>
        <Rules />
        {can("projects.archive") && <Archive />}
      </ul>
      <NeedsComputer operation="projects.role" to="change a project's settings" />
    </Section>
  );
}
