import { request } from "@openmates/web/app/data/connection.ts";
import { refresh } from "@openmates/web/app/data/revision.ts";
import { Problem } from "@openmates/web/app/ui/parts.tsx";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

/** Stands in place of the board until this browser is in a project. */
export function Welcome(): JSX.Element {
  const [error, setError] = useState<Error>();
  function join(event: SubmitEvent): void {
    event.preventDefault();
    const code = String(new FormData(event.currentTarget as HTMLFormElement).get("code"));
    request("projects.join", { code }).then(refresh, setError);
  }
  return (
    <main class="alone">
      <h1>Join a project</h1>
      <form onSubmit={join}>
        <input name="code" aria-label="Code" required />
        <button type="submit" class="button primary">
          Join
        </button>
      </form>
      <Problem error={error} />
    </main>
  );
}
