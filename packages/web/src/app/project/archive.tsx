import type { JSX } from "preact";
import { loadProjects, project } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { Entry } from "../ui/entry.tsx";
import { Button } from "../ui/parts.tsx";

export function Archive(): JSX.Element {
  const { project_id: name = "", archived } = project.value ?? {};
  async function change(): Promise<void> {
    if (await act(archived ? "projects.unarchive" : "projects.archive", { name })) await loadProjects();
  }
  const note = "An archived project leaves your home, inbox and runners, on all your devices. Other members keep it.";
  return (
    <Entry title={archived ? "Archived" : "In use"} note={note}>
      <Button class="small" onClick={change}>
        {archived ? "Unarchive" : "Archive"}
      </Button>
    </Entry>
  );
}
