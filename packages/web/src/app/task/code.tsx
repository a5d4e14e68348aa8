import { GitBranch, GitPullRequest, Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite } from "../data/projects.ts";
import { call } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";
import { IconButton, OutLink, Section } from "../ui/parts.tsx";
import type { Item } from "../ui/vocabulary.ts";

/** Undefined if it is as it was, so that someone else's change of that field stays. */
const changed = (typed = "", before: string | null): string | null | undefined =>
  typed.trim() === (before ?? "") ? undefined : typed.trim() || null;

function editCode({ task_id: id, pull_request_url: url, git_branch: name }: Item): Promise<unknown> {
  const fields = (
    <>
      <Input label="Pull request" name="pullRequest" type="url" defaultValue={url ?? ""} />
      <Input label="Branch" name="branch" defaultValue={name ?? ""} />
    </>
  );
  return askForm<unknown>({ title: "Where the code is", fields, action: "Save" }, async (typed) => {
    const [pullRequest, branch] = [changed(typed.pullRequest, url), changed(typed.branch, name)];
    return (pullRequest === undefined && branch === undefined) || call("tasks.edit", { id, pullRequest, branch });
  });
}

/** A task's pull request and branch. */
export function Code({ task }: { task: Item }): JSX.Element | null {
  const { pull_request_url: url, git_branch: branch } = task;
  if (!url && !branch && !canWrite.value) return null;
  const button = canWrite.value && (
    <IconButton icon={Pencil} label="Set the pull request or branch" onClick={() => editCode(task)} />
  );
  return (
    <Section title="Code" actions={button}>
      {url && (
        <OutLink class="button" href={url}>
          <GitPullRequest /> Open the pull request
        </OutLink>
      )}
      {branch && (
        <p class="row">
          <GitBranch /> <code class="clip">{branch}</code>
        </p>
      )}
    </Section>
  );
}
